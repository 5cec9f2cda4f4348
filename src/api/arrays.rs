//! Views of the arrays of one call, by [`Field`].

use std::marker::PhantomData;

use ndarray::{ArrayView, ArrayView2, ArrayView3, ArrayViewMut, ArrayViewMut3, Dimension, LayoutRef};
use wsm5_physics::Coefficients;

use crate::{Constants, Error, Field, Float, Parameter, Rate, RawArrays};

/// Views of the arrays that a step of either scheme reads and writes.
///
/// Volumes are indexed `(j, k, i)` with k = 0 at the ground, and surface fields `(j, i)` or `(j, 0, i)`,
/// which is WRF's order in memory. They may be windows of larger arrays, but `i` must be contiguous, and
/// all volumes must have the same strides, as must all surface fields. The step refuses any that do not.
///
/// ```
/// use wsm5::ndarray::{Array3, s};
/// use wsm5::{Arrays, Field};
///
/// // A model's arrays, with a halo of two columns. Give every field of the scheme in the same way.
/// let (mut vapour, pressure) = (Array3::<f32>::zeros((14, 40, 24)), Array3::zeros((14, 40, 24)));
/// let inside = s![2..12, .., 2..22];
/// let mut arrays = Arrays::default();
/// arrays.write(Field::Q, vapour.slice_mut(inside)).read(Field::P, pressure.slice(inside));
/// ```
#[derive(Debug)]
pub struct Arrays<'a, T> {
    raw: RawArrays<T>,
    /// Those of the first volume, and of the first surface field.
    geometry: [Option<Geometry>; 2],
    refusal: Option<Error>,
    /// The host model's physical constants.
    pub constants: Constants,
    views: PhantomData<ArrayViewMut3<'a, T>>,
}

// SAFETY: it stands for the views that it was given.
unsafe impl<T: Send + Sync> Send for Arrays<'_, T> {}

impl<T> Default for Arrays<'_, T> {
    /// No arrays yet, and WRF's constants.
    fn default() -> Self {
        let raw = RawArrays::new(0, 0, 0);
        Self { raw, geometry: [None; 2], refusal: None, constants: Constants::WRF, views: PhantomData }
    }
}

impl<'a, T> Arrays<'a, T> {
    /// Gives a field that a step only reads.
    pub fn read(&mut self, field: Field, view: ArrayView3<'a, T>) -> &mut Self {
        if field.is_written() {
            self.refuse(format!("{} is written, so it needs a mutable view", field.name()));
        }
        self.admit(field.name(), true, view.as_ref());
        self.raw[field] = view.as_ptr().cast_mut();
        self
    }

    /// Gives any field.
    pub fn write<D: Dimension>(&mut self, field: Field, mut view: ArrayViewMut<'a, T, D>) -> &mut Self {
        self.admit(field.name(), field.is_volume(), view.as_ref());
        self.raw[field] = view.as_mut_ptr();
        self
    }

    /// Asks for `rate`, as a mean over the step, to be written to `into`.
    pub fn request(&mut self, rate: Rate, mut into: ArrayViewMut3<'a, T>) -> &mut Self {
        self.admit(rate.name(), true, into.as_ref());
        self.raw[rate] = into.as_mut_ptr();
        self
    }

    /// Gives a parameter a value for each column, shaped as a surface field. Others keep the handle's values.
    pub fn vary<D: Dimension>(&mut self, parameter: Parameter, view: ArrayView<'a, T, D>) -> &mut Self {
        self.admit(parameter.name(), false, view.as_ref());
        self.raw[parameter] = view.as_ptr().cast_mut();
        self
    }

    /// Gives each column its coefficients, which a run of many steps derives only once. They must be those of the
    /// handle's scheme and of this step's length and constants.
    #[doc(hidden)]
    pub fn with_coefficients(&mut self, view: ArrayView2<'a, Coefficients<T::Scalar>>) -> &mut Self
    where
        T: Float,
    {
        self.admit("the coefficients", false, view.as_ref());
        self.raw.coefficients = view.as_ptr().cast();
        self
    }

    /// The same arrays as pointers, if they all lie alike.
    pub(super) fn raw(&self) -> Result<RawArrays<T>, Error> {
        match (&self.refusal, self.geometry) {
            (Some(refusal), _) => Err(refusal.clone()),
            (None, [Some(volume), Some(surface)]) => {
                let ([rows, levels, width], [row_stride, level_stride, _]) = (volume.shape, volume.strides);
                let surface_stride = surface.strides[0];
                Ok(RawArrays { rows, levels, width, row_stride, level_stride, surface_stride, ..self.raw })
            }
            _ => Err(Error::Argument("a step needs both volumes and surface fields".into())),
        }
    }

    fn refuse(&mut self, cause: String) {
        self.refusal.get_or_insert(Error::Argument(cause));
    }

    fn admit<U, D: Dimension>(&mut self, name: &str, is_volume: bool, view: &LayoutRef<U, D>) {
        let (shape, strides) = (view.shape(), view.strides());
        let Some(own) = Geometry::of(is_volume, shape, strides) else {
            let axes = if is_volume { "(j, k, i)" } else { "(j, i)" };
            return self.refuse(format!("{name} has shape {shape:?}, not one on {axes}"));
        };
        let [rows, _, width] = self.geometry.iter().flatten().next().unwrap_or(&own).shape;
        let first = *self.geometry[usize::from(!is_volume)].get_or_insert(own);
        let wanted = [rows, first.shape[1], width];
        if own.shape != wanted {
            let wanted: &[usize] = if shape.len() == 3 { &wanted } else { &[rows, width] };
            self.refuse(format!("{name} has shape {shape:?}, not {wanted:?}"));
        } else if own.strides[2] != 1 || own.strides.contains(&0) {
            self.refuse(format!("{name} has strides {strides:?}: all must be positive, and the last 1"));
        } else if own.strides != first.strides {
            self.refuse(format!("{name} has strides {strides:?}, but the other arrays have {:?}", first.strides));
        }
    }
}

/// The shape and strides of an array, on `(j, k, i)`. An axis that is never stepped along has the stride
/// of a packed array, whatever its view says.
#[derive(Clone, Copy, Debug)]
struct Geometry {
    shape: [usize; 3],
    strides: [usize; 3],
}

impl Geometry {
    fn of(is_volume: bool, shape: &[usize], strides: &[isize]) -> Option<Self> {
        let (shape, given) = match (shape, strides) {
            (&[j, k, i], &[row, level, next]) if is_volume || k == 1 => ([j, k, i], [row, level, next]),
            (&[j, i], &[row, next]) if !is_volume => ([j, 1, i], [row, 0, next]),
            _ => return None,
        };
        let (mut strides, mut packed) = ([1; 3], 1);
        for axis in (0..3).rev() {
            let stepped = shape[axis] > 1 && !shape.contains(&0);
            strides[axis] = if stepped { given[axis].max(0) as usize } else { packed };
            packed = strides[axis].saturating_mul(shape[axis].max(1));
        }
        Some(Self { shape, strides })
    }
}
