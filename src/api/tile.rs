//! The arrays of one call.

use ndarray::{ArrayView3, ArrayViewMut2, ArrayViewMut3, Dimension, LayoutRef};

use crate::{Constants, Error, Rate, RawTile};

/// Views of the arrays that a step reads and writes, under WRF's names.
///
/// Volumes are indexed `(j, k, i)` with k = 0 at the ground, and surface fields `(j, i)`, which is
/// WRF's order in memory. They may be windows of larger arrays, but `i` must be contiguous, and all
/// volumes must have the same strides, as must all surface fields.
#[derive(Debug)]
pub struct Tile<'a, T> {
    /// Potential temperature, K.
    pub th: ArrayViewMut3<'a, T>,
    /// Mixing ratio of vapour, kg kg⁻¹.
    pub q: ArrayViewMut3<'a, T>,
    /// Mixing ratio of cloud water, kg kg⁻¹.
    pub qc: ArrayViewMut3<'a, T>,
    /// Mixing ratio of cloud ice, kg kg⁻¹.
    pub qi: ArrayViewMut3<'a, T>,
    /// Mixing ratio of rain, kg kg⁻¹.
    pub qr: ArrayViewMut3<'a, T>,
    /// Mixing ratio of snow, kg kg⁻¹.
    pub qs: ArrayViewMut3<'a, T>,
    /// Exner function.
    pub pii: ArrayView3<'a, T>,
    /// Density of dry air, kg m⁻³.
    pub den: ArrayView3<'a, T>,
    /// Pressure, Pa.
    pub p: ArrayView3<'a, T>,
    /// Thickness of the layer, m.
    pub delz: ArrayView3<'a, T>,
    /// Running total of all precipitation, mm.
    pub rain: ArrayViewMut2<'a, T>,
    /// Running total of snow and ice, mm of water.
    pub snow: Option<ArrayViewMut2<'a, T>>,
    /// Output: this step's precipitation, mm.
    pub rainncv: ArrayViewMut2<'a, T>,
    /// Output: this step's snow and ice, mm of water.
    pub snowncv: Option<ArrayViewMut2<'a, T>>,
    /// Output: the frozen share of this step's precipitation.
    pub sr: ArrayViewMut2<'a, T>,
    /// Output: effective radii at the end of the step.
    pub radii: Option<Radii<'a, T>>,
    /// Output: radar reflectivity at 10 cm at the end of the step, dBZ.
    pub refl_10cm: Option<ArrayViewMut3<'a, T>>,
    /// Output: process rates.
    pub rates: Rates<'a, T>,
    /// The host model's physical constants.
    pub constants: Constants,
}

/// Effective radii, m.
#[derive(Debug)]
pub struct Radii<'a, T> {
    /// Of cloud droplets. WRF's `re_cloud`.
    pub cloud: ArrayViewMut3<'a, T>,
    /// Of cloud ice. WRF's `re_ice`.
    pub ice: ArrayViewMut3<'a, T>,
    /// Of snow. WRF's `re_snow`.
    pub snow: ArrayViewMut3<'a, T>,
}

/// The process rates that a step is asked for. The default is none.
#[derive(Debug)]
pub struct Rates<'a, T>([Option<ArrayViewMut3<'a, T>>; Rate::COUNT]);

impl<T> Default for Rates<'_, T> {
    fn default() -> Self {
        Self([const { None }; Rate::COUNT])
    }
}

impl<'a, T> Rates<'a, T> {
    /// Asks for `rate`, as a mean over the step, to be written to `into`.
    pub fn request(&mut self, rate: Rate, into: ArrayViewMut3<'a, T>) {
        self.0[rate as usize] = Some(into);
    }
}

impl<T> Tile<'_, T> {
    /// The same arrays as pointers, if they all lie alike.
    pub(super) fn raw(&mut self) -> Result<RawTile<T>, Error> {
        let (rows, levels, width) = self.th.dim();
        let volume = Geometry::of("th", self.th.as_ref(), [rows, levels, width])?;
        let plane = Geometry::of("rain", self.rain.as_ref(), [rows, width])?;
        let input = |name, view: &ArrayView3<T>| volume.admit(name, view.as_ref()).map(|()| view.as_ptr());
        let output = |name, view: Option<&mut ArrayViewMut3<T>>| match view {
            Some(view) => volume.admit(name, view.as_ref()).map(|()| view.as_mut_ptr()),
            None => Ok(std::ptr::null_mut()),
        };
        let surface = |name, view: Option<&mut ArrayViewMut2<T>>| match view {
            Some(view) => plane.admit(name, view.as_ref()).map(|()| view.as_mut_ptr()),
            None => Ok(std::ptr::null_mut()),
        };

        let mut raw = RawTile::new(rows, levels, width);
        [raw.row_stride, raw.level_stride, _] = volume.strides;
        [raw.surface_stride, _] = plane.strides;
        raw.state = [
            output("th", Some(&mut self.th))?,
            output("q", Some(&mut self.q))?,
            output("qc", Some(&mut self.qc))?,
            output("qi", Some(&mut self.qi))?,
            output("qr", Some(&mut self.qr))?,
            output("qs", Some(&mut self.qs))?,
        ];
        raw.air =
            [input("pii", &self.pii)?, input("den", &self.den)?, input("p", &self.p)?, input("delz", &self.delz)?];
        raw.surface = [
            surface("rain", Some(&mut self.rain))?,
            surface("snow", self.snow.as_mut())?,
            surface("rainncv", Some(&mut self.rainncv))?,
            surface("snowncv", self.snowncv.as_mut())?,
            surface("sr", Some(&mut self.sr))?,
        ];
        raw.diagnostics = [
            output("re_cloud", self.radii.as_mut().map(|radii| &mut radii.cloud))?,
            output("re_ice", self.radii.as_mut().map(|radii| &mut radii.ice))?,
            output("re_snow", self.radii.as_mut().map(|radii| &mut radii.snow))?,
            output("refl_10cm", self.refl_10cm.as_mut())?,
        ];
        for (&rate, view) in Rate::ALL.iter().zip(&mut self.rates.0) {
            raw.rates[rate as usize] = output(rate.name(), view.as_mut())?;
        }
        Ok(raw)
    }
}

/// The shape and strides that a group of arrays shares. An axis that is never stepped along has
/// the stride of a packed array, whatever its view says.
#[derive(PartialEq)]
struct Geometry<const N: usize> {
    shape: [usize; N],
    strides: [usize; N],
}

impl<const N: usize> Geometry<N> {
    fn of<T, D: Dimension>(name: &str, view: &LayoutRef<T, D>, shape: [usize; N]) -> Result<Self, Error> {
        if view.shape() != shape {
            return Err(Error::Argument(format!("{name} has shape {:?}, not {shape:?}", view.shape())));
        }
        let mut strides = [1; N];
        let mut packed = 1;
        for axis in (0..N).rev() {
            let stepped = shape[axis] > 1 && !view.is_empty();
            strides[axis] = if stepped { view.strides()[axis].max(0) as usize } else { packed };
            packed = strides[axis].saturating_mul(shape[axis].max(1));
        }
        if strides[N - 1] != 1 || strides.contains(&0) {
            let strides = view.strides();
            return Err(Error::Argument(format!(
                "{name} has strides {strides:?}: all must be positive, and the last 1"
            )));
        }
        Ok(Self { shape, strides })
    }

    fn admit<T, D: Dimension>(&self, name: &str, view: &LayoutRef<T, D>) -> Result<(), Error> {
        if Self::of(name, view, self.shape)? == *self {
            return Ok(());
        }
        Err(Error::Argument(format!(
            "{name} has strides {:?}, but the other arrays have {:?}",
            view.strides(),
            self.strides
        )))
    }
}
