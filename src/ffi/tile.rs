//! The arrays of one call as C passes them, and their checks.

use std::ffi::{c_char, c_int};
use std::slice;

use super::boundary::{null, string};
use super::bounds::Bounds;
use super::constants::CConstants;
use super::growable::Growable;
use super::overlap::Claims;
use crate::{Constants, Error, Field, Rate, RawArrays, Scheme};

/// A request for one process rate.
#[repr(C)]
pub struct CRate<T> {
    /// Its name, such as "praut".
    pub name: *const c_char,
    /// Output: a volume of its means over the step, which are 0 if the scheme lacks it.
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
    /// WSM6: mixing ratio of graupel, kg kg-1.
    pub qg: *mut T,
    /// WSM6, surface, optional: running total of graupel, mm of water.
    pub graupel: *mut T,
    /// WSM6, surface output, optional: this step's graupel, mm of water.
    pub graupelncv: *mut T,
    /// WSM6, optional output: production of precipitation, for WRF-Chem's scavenging, kg kg-1 s-1.
    pub rainprod: *mut T,
    /// WSM6, optional output: evaporation of precipitation, for the same, kg kg-1 s-1.
    pub evapprod: *mut T,
    /// Temperature, K, for a host that has it in place of `th` and `pii`. Those are then null.
    pub t: *mut T,
    /// Surface, optional, only for captures: latitude, degrees north.
    pub lat: *const T,
    /// Surface, optional, only for captures: longitude, degrees east.
    pub lon: *const T,
    /// Only for captures: the number of the nest, or 0.
    pub nest: c_int,
    /// Only for captures: the model's time at the start of the step, as in "2019-05-01_12:00:00", or null.
    pub time: *const c_char,
}

impl<T> Default for CTile<T> {
    fn default() -> Self {
        // SAFETY: it holds only integers and raw pointers.
        unsafe { std::mem::zeroed() }
    }
}

// SAFETY: a size, ints, and pointers.
unsafe impl<T> Growable for CTile<T> {
    const NAME: &str = "tile";
    const FIRST_SIZE: usize = 232;
}

/// A call whose arrays are all there, within their bounds and apart. None has been touched yet.
pub(super) struct Call<T> {
    pub bounds: Bounds,
    pub arrays: RawArrays<T>,
    pub constants: Constants,
    /// Elements from the start of a surface field to the tile's first.
    pub surface_offset: usize,
}

impl<T> CTile<T> {
    fn array(&self, field: Field) -> *mut T {
        match field {
            Field::Th => self.th,
            Field::Q => self.q,
            Field::Qc => self.qc,
            Field::Qi => self.qi,
            Field::Qr => self.qr,
            Field::Qs => self.qs,
            Field::Qg => self.qg,
            Field::Pii => self.pii.cast_mut(),
            Field::Den => self.den.cast_mut(),
            Field::P => self.p.cast_mut(),
            Field::Delz => self.delz.cast_mut(),
            Field::Rain => self.rain,
            Field::Snow => self.snow,
            Field::Graupel => self.graupel,
            Field::Rainncv => self.rainncv,
            Field::Snowncv => self.snowncv,
            Field::Graupelncv => self.graupelncv,
            Field::Sr => self.sr,
            Field::ReCloud => self.re_cloud,
            Field::ReIce => self.re_ice,
            Field::ReSnow => self.re_snow,
            Field::Refl10cm => self.refl_10cm,
            Field::Rainprod => self.rainprod,
            Field::Evapprod => self.evapprod,
            Field::T => self.t,
        }
    }

    fn needs(&self, field: Field, scheme: Scheme) -> bool {
        let is_replaced = matches!(field, Field::Th | Field::Pii) && !self.t.is_null();
        field.is_in(scheme) && !field.is_optional() && !is_replaced
    }

    /// Checks the tile without following a pointer to an array. An empty tile gives `None`.
    ///
    /// # Safety
    /// `constants`, `rates` and the rates' names are each null or readable.
    pub(super) unsafe fn checked(&self, scheme: Scheme) -> Result<Option<Call<T>>, Error> {
        if self.bounds.is_empty() {
            return Ok(None);
        }
        let (mut arrays, volume, surface) = self.bounds.locate()?;
        let mut claims = Claims::new();
        for &field in Field::ALL.iter().filter(|&&field| self.needs(field, scheme) || !self.array(field).is_null()) {
            let span = if field.is_volume() { volume } else { surface };
            arrays[field] = claims.claim(field.name(), self.array(field), span, field.is_written())?;
        }
        if Field::RADII.iter().any(|&radius| arrays[radius].is_null() != self.re_cloud.is_null()) {
            return Err(Error::Argument("give all of re_cloud, re_ice and re_snow, or none".into()));
        }
        // SAFETY: passed on.
        for request in unsafe { self.requests() }? {
            // SAFETY: passed on.
            let rate = unsafe { request.rate() }?;
            if !arrays[rate].is_null() {
                return Err(Error::Argument(format!("the rate {} is asked for twice", rate.name())));
            }
            arrays[rate] = claims.claim(rate.name(), request.values, volume, true)?;
        }
        // SAFETY: passed on.
        let constants = unsafe { CConstants::read_or_default(self.constants) }?.into();
        Ok(Some(Call { bounds: self.bounds, arrays, constants, surface_offset: surface.first }))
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
        // SAFETY: passed on.
        let name = unsafe { string(self.name) }.ok_or_else(|| null("a rate's name"))?;
        name.to_str().ok().and_then(Rate::named).ok_or_else(|| {
            let names: Vec<_> = Rate::ALL.iter().map(|rate| rate.name()).collect();
            Error::Argument(format!("unknown rate {name:?}; use one of {}", names.join(", ")))
        })
    }
}
