//! Parameters that differ from column to column, for a run of many steps.

use ndarray::{Array2, ArrayView2};
use wsm5::{Arrays, Constants, Float, Options, Parameters, with_default_arithmetic};
use wsm5_physics::{Coefficients, Parameter, Setup};

/// What each column's parameters imply. Unlike a step's own arrays of parameters, these are not rounded to `T`,
/// and are derived only once.
pub struct ColumnParameters<T: Float> {
    setups: Array2<Setup>,
    derived: Option<Derived<T>>,
}

struct Derived<T: Float> {
    /// The constants and the time step that they are for.
    step: (Constants, f64),
    coefficients: Array2<Coefficients<T::Scalar>>,
}

impl<T: Float> ColumnParameters<T> {
    /// For the physics of `options`, with the `parameters` of each column `(j, i)`.
    pub fn new(options: &Options, parameters: ArrayView2<Parameters>) -> Self {
        with_default_arithmetic(|| {
            // Each column starts from its neighbour, so that gamma functions are found only where they change.
            let mut setup = Setup::new(options.scheme, options.edition, options.conserve, &options.parameters);
            let setups = Array2::from_shape_fn(parameters.dim(), |column| {
                Parameter::all().for_each(|parameter| setup.set(parameter, parameters[column].get(parameter)));
                setup
            });
            Self { setups, derived: None }
        })
    }

    /// Gives each column of `arrays` its own parameters for a step of `dt` seconds. Set their constants first.
    pub fn apply<'a>(&'a mut self, arrays: &mut Arrays<'a, T>, dt: f64) {
        arrays.with_coefficients(self.coefficients(arrays.constants, dt).view());
    }

    /// Each column's coefficients for a step of `dt` seconds.
    pub(crate) fn coefficients(&mut self, constants: Constants, dt: f64) -> &Array2<Coefficients<T::Scalar>> {
        self.derived.take_if(|derived| derived.step != (constants, dt));
        let derive = || self.setups.map(|setup| Coefficients::new(setup, &constants, dt));
        let derived = || Derived { step: (constants, dt), coefficients: with_default_arithmetic(derive) };
        &self.derived.get_or_insert_with(derived).coefficients
    }
}
