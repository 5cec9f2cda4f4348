//! The host's physical constants, as C passes them.

use std::ffi::c_int;
use std::mem::transmute;

use super::boundary::{shielded, status};
use super::growable::Growable;
use crate::Constants;

/// The host model's physical constants, under WRF's names. Start from `wsm5_constants_init`.
#[repr(C)]
pub struct CConstants {
    /// The size of this struct.
    pub size: usize,
    /// Heat capacity of dry air, J kg-1 K-1.
    pub cpd: f64,
    /// Heat capacity of vapour, J kg-1 K-1.
    pub cpv: f64,
    /// Gas constant of vapour, J kg-1 K-1.
    pub rv: f64,
    /// The gas constant of dry air over that of vapour.
    pub ep2: f64,
    /// Heat capacity of liquid water, J kg-1 K-1.
    pub cliq: f64,
    /// Heat capacity of ice, J kg-1 K-1.
    pub cice: f64,
    /// The melting point T0, K.
    pub t0c: f64,
    /// Saturation vapour pressure at the triple point, Pa.
    pub psat: f64,
    /// Latent heat of vaporisation at T0, J kg-1.
    pub xlv0: f64,
    /// Latent heat of sublimation, J kg-1.
    pub xls: f64,
    /// Latent heat of fusion at T0, J kg-1.
    pub xlf0: f64,
    /// The smallest mixing ratio that counts, kg kg-1.
    pub qmin: f64,
    /// Reference density of air, kg m-3.
    pub den0: f64,
    /// Density of liquid water, kg m-3.
    pub denr: f64,
    /// Density of snow, kg m-3.
    pub dens: f64,
    /// Effective radius where there is no cloud water, m.
    pub re_cloud_background: f64,
    /// Effective radius where there is no cloud ice, m.
    pub re_ice_background: f64,
    /// Effective radius where there is no snow, m.
    pub re_snow_background: f64,
    /// The largest effective radius of cloud droplets, m. 0 means WRF's.
    pub re_cloud_max: f64,
    /// The largest effective radius of cloud ice, m. 0 means WRF's.
    pub re_ice_max: f64,
    /// The largest effective radius of snow, m. 0 means WRF's.
    pub re_snow_max: f64,
}

/// The same memory as a list, which is in the order of [`Constants::named`].
#[repr(C)]
struct Listed {
    size: usize,
    values: [f64; (size_of::<CConstants>() - size_of::<usize>()) / size_of::<f64>()],
}

impl Default for CConstants {
    fn default() -> Self {
        let mut listed = Listed { size: size_of::<Self>(), values: [0.0; _] };
        listed.values.iter_mut().zip(Constants::WRF.named()).for_each(|(place, (_, value))| *place = value);
        // SAFETY: both are a size and then doubles.
        unsafe { transmute::<Listed, Self>(listed) }
    }
}

impl From<CConstants> for Constants {
    fn from(given: CConstants) -> Self {
        // SAFETY: both are a size and then doubles.
        let listed = unsafe { transmute::<CConstants, Listed>(given) };
        let mut constants = Self::WRF;
        for ((name, _), value) in Self::WRF.named().zip(listed.values) {
            // A program that knows nothing of the bounds of the radii leaves them 0.
            if value != 0.0 || !name.ends_with("_max") {
                *constants.get_mut(name).expect("it has just been named") = value;
            }
        }
        constants
    }
}

// SAFETY: a size and then doubles.
unsafe impl Growable for CConstants {
    const NAME: &str = "constants";
    const FIRST_SIZE: usize = 152;
}

/// Fills `constants` with WRF's values.
///
/// # Safety
/// `size` is `sizeof *constants`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_constants_init(constants: *mut CConstants, size: usize) -> c_int {
    // SAFETY: passed on.
    status(shielded(|| Ok(unsafe { CConstants::write_default(constants, size) }?)))
}
