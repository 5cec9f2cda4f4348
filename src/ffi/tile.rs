//! The arrays of one call as C passes them, and their checks.

use std::ffi::{c_char, c_int};
use std::slice;

use super::boundary::{null, string};
use super::bounds::Bounds;
use super::constants::CConstants;
use super::location::Location;
use super::overlap::AddressRanges;
use super::size_versioned::SizeVersioned;
use super::text::FixedText;
use crate::{Constants, Error, Field, Float, Parameter, Rate, RawArrays, Scheme};

/// A request for one process rate.
#[repr(C)]
pub struct CRate<T> {
    /// Its name, such as "praut".
    pub name: *const c_char,
    /// Output: a volume of its means over the step, which are 0 if the scheme lacks it.
    pub values: *mut T,
}

/// A parameter that has a value in each column.
#[repr(C)]
pub struct CParameter<T> {
    /// Its name, such as "xncr". One that the scheme lacks is ignored.
    pub name: *const c_char,
    /// Surface: its values. One that is out of range makes its column a bad one.
    pub values: *const T,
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
    /// Surface, optional, for error messages and captures: latitude, degrees north.
    pub lat: *const T,
    /// Surface, optional, for the same: longitude, degrees east.
    pub lon: *const T,
    /// For the same: the number of the domain or nest, or 0.
    pub nest: c_int,
    /// For the same: the model's time at the start of the step, as in "2019-05-01_12:00:00", or null.
    pub time: *const c_char,
    /// Optional: the parameters that vary by column, in any order. All others are the handle's.
    pub parameters: *const CParameter<T>,
    /// The number of `parameters`.
    pub parameter_count: usize,
}

impl<T> Default for CTile<T> {
    fn default() -> Self {
        // SAFETY: it holds only integers and raw pointers.
        unsafe { std::mem::zeroed() }
    }
}

// SAFETY: a size, ints, and pointers.
unsafe impl<T> SizeVersioned for CTile<T> {
    const NAME: &str = "tile";
    const FIRST_SIZE: usize = 232;
}

/// A tile whose arrays are all present, hold its bounds and do not overlap. None has been read yet.
pub(super) struct CheckedTile<T> {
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
    /// `constants`, `rates`, `parameters` and the names in those two are each null or readable.
    pub(super) unsafe fn checked(&self, scheme: Scheme) -> Result<Option<CheckedTile<T>>, Error> {
        if self.bounds.is_empty() {
            return Ok(None);
        }
        let (mut arrays, volume, surface) = self.bounds.locate()?;
        let mut claims = AddressRanges::new();
        for &field in Field::ALL.iter().filter(|&&field| self.needs(field, scheme) || !self.array(field).is_null()) {
            let span = if field.is_volume() { volume } else { surface };
            arrays[field] = claims.claim(field.name(), self.array(field), span, field.is_written())?;
        }
        if Field::RADII.iter().any(|&radius| arrays[radius].is_null() != self.re_cloud.is_null()) {
            return Err(Error::Argument("give all of re_cloud, re_ice and re_snow, or none".into()));
        }
        // SAFETY: passed on.
        for request in unsafe { list("rate", self.rates, self.rate_count, Rate::COUNT) }? {
            // SAFETY: passed on.
            let rate = unsafe { named("rate", request.name, Rate::ALL.iter().copied(), Rate::name) }?;
            if !arrays[rate].is_null() {
                return Err(Error::Argument(format!("the rate {} is asked for twice", rate.name())));
            }
            arrays[rate] = claims.claim(rate.name(), request.values, volume, true)?;
        }
        // SAFETY: passed on.
        for given in unsafe { list("parameter", self.parameters, self.parameter_count, Parameter::COUNT) }? {
            // SAFETY: passed on.
            let parameter = unsafe { named("parameter", given.name, Parameter::all(), Parameter::name) }?;
            if !arrays[parameter].is_null() {
                return Err(Error::Argument(format!("the parameter {} is given twice", parameter.name())));
            }
            if parameter.is_in(scheme) {
                arrays[parameter] = claims.claim(parameter.name(), given.values.cast_mut(), surface, false)?;
            }
        }
        // SAFETY: passed on.
        let constants = unsafe { CConstants::read_or_default(self.constants) }?.into();
        Ok(Some(CheckedTile { bounds: self.bounds, arrays, constants, surface_offset: surface.first }))
    }
}

impl<T: Float> CTile<T> {
    /// Where a step of this tile met `error`, whose indices count from 0 in the tile.
    ///
    /// # Safety
    /// `checked` is what this tile gave. Its arrays are in host memory, and its time is null or a C string.
    pub(super) unsafe fn locate(&self, checked: &CheckedTile<T>, error: &Error) -> Location {
        let position = match error {
            Error::BadColumns(bad) if !self.lat.is_null() && !self.lon.is_null() => {
                let column = checked.surface_offset + bad.j as usize * checked.arrays.surface_stride + bad.i as usize;
                // SAFETY: the column is in the tile.
                Some([self.lat, self.lon].map(|array| unsafe { array.add(column).read_unaligned() }.into() as f32))
            }
            _ => None,
        };
        // SAFETY: passed on.
        let time = unsafe { string(self.time) }.and_then(|time| time.to_str().ok());
        Location { nest: self.nest, time: FixedText::of(time.unwrap_or_default()), position }
    }
}

/// The caller's list of rates or of parameters, as `kind` says.
///
/// # Safety
/// `items` is null, or holds `count` of them for `'a`.
unsafe fn list<'a, Item>(kind: &str, items: *const Item, count: usize, most: usize) -> Result<&'a [Item], Error> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(&format!("{kind}s"))),
        // SAFETY: passed on.
        _ if count <= most => Ok(unsafe { slice::from_raw_parts(items, count) }),
        _ => Err(Error::Argument(format!("{kind}_count is {count}, but there are only {most} {kind}s"))),
    }
}

/// The one of `all` that has the caller's name, in any letter case.
///
/// # Safety
/// `name` is null or a C string.
unsafe fn named<Item: Copy>(
    kind: &str,
    name: *const c_char,
    all: impl Iterator<Item = Item> + Clone,
    name_of: fn(Item) -> &'static str,
) -> Result<Item, Error> {
    // SAFETY: passed on.
    let name = unsafe { string(name) }.ok_or_else(|| null(&format!("a {kind}'s name")))?;
    all.clone().find(|&item| name_of(item).as_bytes().eq_ignore_ascii_case(name.to_bytes())).ok_or_else(|| {
        let names: Vec<_> = all.map(name_of).collect();
        Error::Argument(format!("unknown {kind} {name:?}; use one of {}", names.join(", ")))
    })
}
