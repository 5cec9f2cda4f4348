//! The scheme's processes, fall speeds and size distributions at single points, where nothing falls in or out.

use wsm5::{Constants, Edition, Field, InvalidSetting, Parameter, Parameters, Rate, Scheme};
use wsm5_physics::diagnostics::{Radar, radii};
use wsm5_physics::number::Scalar;
use wsm5_physics::plain::{LevelData, Profiles};
use wsm5_physics::sedimentation::AmbientAir;
use wsm5_physics::{
    Cell, Coefficients, Column, Density, Environment, GHOST_LEVELS, GridPoint, Physics, Profile, RateRecorder, Setup,
    Species, Spectrum, Term, Water, Wsm5, Wsm6,
};

use crate::term::substance;
use crate::thermodynamics::dry_density;

/// One of the results at a point.
#[derive(Clone, Copy, Debug)]
pub enum Quantity {
    /// A process's rate, or the latent heating.
    Rate(Rate),
    /// An effective radius, or the reflectivity.
    Diagnostic(Field),
    /// A species' mass-weighted fall speed.
    Speed(Water),
    /// λ in a species' size distribution N0·exp(−λ·D).
    Slope(Water),
    /// N0 in the same.
    Intercept(Water),
}

impl Quantity {
    /// Those of a scheme.
    pub fn of(scheme: Scheme) -> Vec<Self> {
        let falling = if scheme == Scheme::Wsm5 { Wsm5::FALLING } else { Wsm6::FALLING }.iter().copied();
        let is_flux = |rate: Rate| rate.units() == Rate::RainFlux.units();
        let rates = Rate::of(scheme).filter(|&rate| !(rate.is_fall() || rate.is_zeroing() || is_flux(rate)));
        let diagnostics = Field::RADII.into_iter().chain([Field::Refl10cm]).map(Self::Diagnostic);
        let exponential = falling.clone().filter(|&species| species != Water::Ice);
        let sizes = exponential.flat_map(|species| [Self::Slope(species), Self::Intercept(species)]);
        rates.map(Self::Rate).chain(diagnostics).chain(falling.map(Self::Speed)).chain(sizes).collect()
    }

    /// Its name, what it is, and its units.
    pub fn labels(self) -> [String; 3] {
        let of = |species: Water, prefix: &str, what: &str, units: &str| {
            let field = species.field();
            [format!("{prefix}_{}", field.name()), format!("{what} of {}", substance(field)), units.to_owned()]
        };
        match self {
            Self::Rate(rate) => [rate.name(), rate.description(), rate.units()].map(str::to_owned),
            Self::Diagnostic(field) => [field.name(), field.description(), field.units()].map(str::to_owned),
            Self::Speed(species) => of(species, "speed", "mass-weighted fall speed", "m s-1"),
            Self::Slope(species) => of(species, "slope", "slope of the size distribution", "m-1"),
            Self::Intercept(species) => of(species, "intercept", "intercept of the size distribution", "m-4"),
        }
    }
}

/// A scheme with its parameters and a time step, ready for any number of points.
pub struct Processes {
    setup: Setup,
    dt: f64,
    c: Coefficients<Scalar<f64>>,
    quantities: Vec<Quantity>,
}

impl Processes {
    /// The fields of a point. Only the temperature and the pressure are required.
    pub const INPUTS: [Field; 9] =
        [Field::T, Field::P, Field::Den, Field::Q, Field::Qc, Field::Qi, Field::Qr, Field::Qs, Field::Qg];

    /// The rates are means over `dt` seconds, so none takes more water than there is in that time.
    pub fn new(scheme: Scheme, dt: f64) -> Self {
        let setup = Setup::new(scheme, Edition::Wrf4, false, &Parameters::default());
        Self { setup, dt, c: Coefficients::new(&setup, &Constants::WRF, dt), quantities: Quantity::of(scheme) }
    }

    /// Changes a parameter for the points that follow.
    ///
    /// # Errors
    /// If the value is out of range.
    pub fn set(&mut self, parameter: Parameter, value: f64) -> Result<(), InvalidSetting> {
        Parameters::default().set(parameter.name(), value)?;
        self.setup.set(parameter, value);
        self.c.update([parameter].into_iter(), &self.setup, &Constants::WRF, self.dt);
        Ok(())
    }

    /// The scheme's [quantities](Quantity::of) at a point, given those of the [inputs](Self::INPUTS) that it has.
    ///
    /// # Errors
    /// If a value is beyond the scheme's limits.
    pub fn at(&self, given: &dyn Fn(Field) -> Option<f64>) -> Result<Vec<f64>, String> {
        let or_zero = |field| given(field).unwrap_or(0.0);
        let get = |field| match field {
            Field::Den => {
                given(field).unwrap_or(dry_density(or_zero(Field::P), 1.0, or_zero(Field::T), or_zero(Field::Q)))
            }
            Field::Qs if self.setup.scheme == Scheme::Wsm5 => or_zero(field) + or_zero(Field::Qg),
            _ => or_zero(field),
        };
        // The density comes last, since it may follow from the others.
        for field in Self::INPUTS.into_iter().filter(|&field| field != Field::Den).chain([Field::Den]) {
            let (value, (low, high)) = (get(field), field.bounds().expect("a step reads it"));
            if !(low..=high).contains(&value) {
                return Err(format!("{} = {value} is outside {low} to {high} {}", field.name(), field.units()));
            }
        }
        Ok(match self.setup.scheme {
            Scheme::Wsm5 => self.evaluate::<Wsm5>(&get),
            _ => self.evaluate::<Wsm6>(&get),
        })
    }

    fn evaluate<S: Physics>(&self, get: &dyn Fn(Field) -> f64) -> Vec<f64> {
        let (c, [temperature, pressure, density]) = (&self.c, [Field::T, Field::P, Field::Den].map(get).map(Scalar));
        let mut cell = Cell::<_, S>::empty(temperature);
        S::WATERS.iter().for_each(|&water| cell[water] = Scalar(get(water.field())));
        let cell = cell.cleaned();

        // The point is a column of one level, which takes the scheme's minor steps without their sedimentation.
        let mut scratch = [LevelData::zero(); 1 + GHOST_LEVELS];
        let column = &mut Profiles::<_, S>::new(&mut scratch, 1, true);
        cell.write(column, 0);
        column.set(Profile::Environment(Environment::Density), 0, density);
        column.set(Profile::Environment(Environment::Pressure), 0, pressure);
        column.set(Profile::Environment(Environment::InitialTemperature), 0, temperature);
        column.set(Profile::Environment(Environment::InitialVapour), 0, cell[Water::Vapour]);
        for _ in 0..c.minor_steps {
            let point = GridPoint::read(column, 0, c);
            S::step_cell(&point, &mut RateRecorder { column, k: 0, c }, c).write(column, 0);
        }

        let (air, radii) = (AmbientAir::new(density, temperature, c), radii(&cell, Density::new(density), c));
        let spectrum = |species| Spectrum::new(species, cell[species], air.density, air.supercooling, c);
        let value = |&quantity: &Quantity| match quantity {
            Quantity::Rate(rate) => column.term(Term::Rate(rate), 0).0,
            Quantity::Diagnostic(field) => match Field::RADII.iter().position(|&radius| radius == field) {
                Some(n) => radii[n].0,
                None => Radar::at_top().descend(&cell, pressure, c).0,
            },
            Quantity::Speed(species) if cell[species].0 == 0.0 => 0.0,
            Quantity::Speed(species) => air.speed(species, cell[species], c).0,
            Quantity::Slope(species) => 1.0 / spectrum(species).size.value().0,
            Quantity::Intercept(species) => {
                c.particles(species).intercept.0 * spectrum(species).intercept_factor.value().0
            }
        };
        self.quantities.iter().map(value).collect()
    }
}
