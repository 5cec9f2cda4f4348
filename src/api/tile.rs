//! The arrays of one call of WSM5, as a struct with a member for each.

use ndarray::{ArrayView3, ArrayViewMut2, ArrayViewMut3};

use crate::{Arrays, Constants, Field, Rate};

/// Views of the arrays that a step reads and writes, under WRF's names.
///
/// Volumes are indexed `(j, k, i)` with k = 0 at the ground, and surface fields `(j, i)`, which is
/// WRF's order in memory. They may be windows of larger arrays, but `i` must be contiguous, and all
/// volumes must have the same strides, as must all surface fields.
///
/// For WSM6, or to pass temperature, turn it into [`Arrays`] or start from those.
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

impl<'a, T> From<Tile<'a, T>> for Arrays<'a, T> {
    fn from(tile: Tile<'a, T>) -> Self {
        let mut arrays = Self::default();
        arrays.constants = tile.constants;
        arrays.write(Field::Th, tile.th).write(Field::Q, tile.q).write(Field::Qc, tile.qc);
        arrays.write(Field::Qi, tile.qi).write(Field::Qr, tile.qr).write(Field::Qs, tile.qs);
        arrays.read(Field::Pii, tile.pii).read(Field::Den, tile.den).read(Field::P, tile.p);
        arrays.read(Field::Delz, tile.delz);
        arrays.write(Field::Rain, tile.rain).write(Field::Rainncv, tile.rainncv).write(Field::Sr, tile.sr);
        tile.snow.map(|view| arrays.write(Field::Snow, view));
        tile.snowncv.map(|view| arrays.write(Field::Snowncv, view));
        tile.refl_10cm.map(|view| arrays.write(Field::Refl10cm, view));
        if let Some(Radii { cloud, ice, snow }) = tile.radii {
            arrays.write(Field::ReCloud, cloud).write(Field::ReIce, ice).write(Field::ReSnow, snow);
        }
        for (&rate, view) in Rate::ALL.iter().zip(tile.rates.0) {
            view.map(|view| arrays.request(rate, view));
        }
        arrays
    }
}
