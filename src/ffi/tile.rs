//! The arrays of one call as C passes them, their checks, and views of them.

use std::ffi::{CStr, c_char};
use std::slice;

use ndarray::{ArrayView3, ArrayViewMut2, ArrayViewMut3, ShapeBuilder};

use super::boundary::null;
use super::bounds::Bounds;
use super::constants::CConstants;
use super::growable::Growable;
use super::overlap::Claims;
use crate::{Constants, Error, Radii, Rate, Rates, RawTile, Tile};

/// A request for one process rate.
#[repr(C)]
pub struct CRate<T> {
    /// Its name, such as "praut".
    pub name: *const c_char,
    /// Output: a volume of its means over the step.
    pub values: *mut T,
}

/// The arrays of one step, under WRF's names. Zero the struct, then set what is needed.
///
/// Each pointer is to the start of a whole array, halos included. An array that is written must
/// not overlap any other.
#[repr(C)]
pub struct CTile<T> {
    /// The size of this struct.
    pub size: usize,
    /// The bounds of the arrays, and of the part to compute.
    pub bounds: Bounds,
    /// Potential temperature, K.
    pub th: *mut T,
    /// Mixing ratio of vapour, kg kg-1.
    pub q: *mut T,
    /// Mixing ratio of cloud water, kg kg-1.
    pub qc: *mut T,
    /// Mixing ratio of cloud ice, kg kg-1.
    pub qi: *mut T,
    /// Mixing ratio of rain, kg kg-1.
    pub qr: *mut T,
    /// Mixing ratio of snow, kg kg-1.
    pub qs: *mut T,
    /// Exner function.
    pub pii: *const T,
    /// Density of dry air, kg m-3.
    pub den: *const T,
    /// Pressure, Pa.
    pub p: *const T,
    /// Thickness of the layer, m.
    pub delz: *const T,
    /// Surface: running total of all precipitation, mm.
    pub rain: *mut T,
    /// Surface output: this step's precipitation, mm.
    pub rainncv: *mut T,
    /// Surface output: the frozen share of this step's precipitation.
    pub sr: *mut T,
    /// Surface, optional: running total of snow and ice, mm of water.
    pub snow: *mut T,
    /// Surface output, optional: this step's snow and ice, mm of water.
    pub snowncv: *mut T,
    /// Optional output: effective radius of cloud droplets, m. Give all three radii or none.
    pub re_cloud: *mut T,
    /// Optional output: effective radius of cloud ice, m.
    pub re_ice: *mut T,
    /// Optional output: effective radius of snow, m.
    pub re_snow: *mut T,
    /// Optional output: radar reflectivity at 10 cm, dBZ.
    pub refl_10cm: *mut T,
    /// Optional: the process rates wanted, in any order.
    pub rates: *const CRate<T>,
    /// The number of `rates`.
    pub rate_count: usize,
    /// The host's constants, or null for WRF's.
    pub constants: *const CConstants,
}

impl<T> Default for CTile<T> {
    fn default() -> Self {
        // SAFETY: it holds only integers and raw pointers.
        unsafe { std::mem::zeroed() }
    }
}

// SAFETY: a size, twelve ints and then words.
unsafe impl<T> Growable for CTile<T> {
    const NAME: &str = "tile";
    const FIRST_SIZE: usize = 232;
}

/// A call whose arrays are all there, within their bounds and apart. None has been touched yet.
pub(super) struct Call<T> {
    pub bounds: Bounds,
    pub raw: RawTile<T>,
    pub constants: Constants,
}

impl<T> CTile<T> {
    /// Checks the tile without following a pointer to an array. An empty tile gives `None`.
    ///
    /// # Safety
    /// `constants`, `rates` and the rates' names are each null or readable.
    pub(super) unsafe fn checked(&self) -> Result<Option<Call<T>>, Error> {
        if self.bounds.is_empty() {
            return Ok(None);
        }
        let (mut raw, volume, surface) = self.bounds.locate()?;
        let mut claims = Claims::new();
        raw.state = [
            claims.output("th", self.th, volume)?,
            claims.output("q", self.q, volume)?,
            claims.output("qc", self.qc, volume)?,
            claims.output("qi", self.qi, volume)?,
            claims.output("qr", self.qr, volume)?,
            claims.output("qs", self.qs, volume)?,
        ];
        raw.air = [
            claims.input("pii", self.pii, volume)?,
            claims.input("den", self.den, volume)?,
            claims.input("p", self.p, volume)?,
            claims.input("delz", self.delz, volume)?,
        ];
        raw.surface = [
            claims.output("rain", self.rain, surface)?,
            claims.optional("snow", self.snow, surface)?,
            claims.output("rainncv", self.rainncv, surface)?,
            claims.optional("snowncv", self.snowncv, surface)?,
            claims.output("sr", self.sr, surface)?,
        ];
        raw.diagnostics = [
            claims.optional("re_cloud", self.re_cloud, volume)?,
            claims.optional("re_ice", self.re_ice, volume)?,
            claims.optional("re_snow", self.re_snow, volume)?,
            claims.optional("refl_10cm", self.refl_10cm, volume)?,
        ];
        if self.re_ice.is_null() != self.re_cloud.is_null() || self.re_snow.is_null() != self.re_cloud.is_null() {
            return Err(Error::Argument("give all of re_cloud, re_ice and re_snow, or none".into()));
        }
        // SAFETY: passed on.
        for request in unsafe { self.requests() }? {
            // SAFETY: passed on.
            let rate = unsafe { request.rate() }?;
            if !raw.rates[rate as usize].is_null() {
                return Err(Error::Argument(format!("the rate {} is asked for twice", rate.name())));
            }
            raw.rates[rate as usize] = claims.output(rate.name(), request.values, volume)?;
        }
        // SAFETY: passed on.
        let constants = unsafe { CConstants::read_or_default(self.constants) }?.into();
        Ok(Some(Call { bounds: self.bounds, raw, constants }))
    }

    /// # Safety
    /// `rates` is null or holds `rate_count` requests.
    unsafe fn requests(&self) -> Result<&[CRate<T>], Error> {
        match self.rate_count {
            0 => Ok(&[]),
            _ if self.rates.is_null() => Err(null("rates")),
            // SAFETY: passed on.
            count if count <= Rate::COUNT => Ok(unsafe { slice::from_raw_parts(self.rates, count) }),
            count => Err(Error::Argument(format!("rate_count is {count}, but there are only {} rates", Rate::COUNT))),
        }
    }
}

impl<T> CRate<T> {
    /// # Safety
    /// `name` is null or a C string.
    unsafe fn rate(&self) -> Result<Rate, Error> {
        if self.name.is_null() {
            return Err(null("a rate's name"));
        }
        // SAFETY: passed on.
        let name = unsafe { CStr::from_ptr(self.name) };
        let found = Rate::ALL.iter().find(|rate| rate.name().as_bytes().eq_ignore_ascii_case(name.to_bytes()));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Rate::ALL.iter().map(|rate| rate.name()).collect();
            Error::Argument(format!("unknown rate {name:?}; use one of {}", names.join(", ")))
        })
    }
}

impl<T> Call<T> {
    /// Views of the tile's part of each array.
    ///
    /// # Safety
    /// The arrays are in host memory and as large as the bounds say, and nothing else uses the
    /// tile's elements while the views live.
    pub unsafe fn views(&mut self) -> Tile<'_, T> {
        let raw = &self.raw;
        let solid = (raw.rows, raw.levels, raw.width).strides((raw.row_stride, raw.level_stride, 1));
        let flat = (raw.rows, raw.width).strides((raw.surface_stride, 1));
        // SAFETY: the caller vouches for the memory, and `checked` has shown that the pointers are
        // aligned and not null, that no offset overflows, and that what is written is not shared.
        let (input, volume, surface) = unsafe {
            (
                |first| ArrayView3::from_shape_ptr(solid, first),
                |first| ArrayViewMut3::from_shape_ptr(solid, first),
                |first| ArrayViewMut2::from_shape_ptr(flat, first),
            )
        };
        let given = |first: *mut T| (!first.is_null()).then_some(first);

        let [th, q, qc, qi, qr, qs] = raw.state.map(volume);
        let [pii, den, p, delz] = raw.air.map(input);
        let [rain, snow, rainncv, snowncv, sr] = raw.surface;
        let [rain, rainncv, sr] = [rain, rainncv, sr].map(surface);
        let [snow, snowncv] = [snow, snowncv].map(|first| given(first).map(surface));
        let [cloud, ice, flakes, refl_10cm] = raw.diagnostics.map(|first| given(first).map(volume));
        let radii = cloud.zip(ice).zip(flakes).map(|((cloud, ice), snow)| Radii { cloud, ice, snow });
        let mut rates = Rates::default();
        for (&rate, first) in Rate::ALL.iter().zip(raw.rates) {
            if let Some(first) = given(first) {
                rates.request(rate, volume(first));
            }
        }
        let constants = self.constants;
        Tile {
            th,
            q,
            qc,
            qi,
            qr,
            qs,
            pii,
            den,
            p,
            delz,
            rain,
            snow,
            rainncv,
            snowncv,
            sr,
            radii,
            refl_10cm,
            rates,
            constants,
        }
    }
}
