//! The host's physical constants, as C passes them.

use std::ffi::c_int;
use std::mem::transmute;

use super::boundary::{guarded, status};
use super::size_versioned::SizeVersioned;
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

/// The same memory. A test holds the header to the order of [`Constants`].
#[repr(C)]
struct WithSize(usize, Constants);

impl Default for CConstants {
    fn default() -> Self {
        // SAFETY: both are a size and then doubles.
        unsafe { transmute::<WithSize, Self>(WithSize(size_of::<Self>(), Constants::WRF)) }
    }
}

impl From<CConstants> for Constants {
    fn from(given: CConstants) -> Self {
        // SAFETY: both are a size and then doubles.
        let WithSize(_, mut constants) = unsafe { transmute::<CConstants, WithSize>(given) };
        // A program that knows nothing of the bounds of the radii leaves them 0.
        let or_wrfs = |value: f64, wrfs| if value == 0.0 { wrfs } else { value };
        constants.re_cloud_max = or_wrfs(constants.re_cloud_max, Self::WRF.re_cloud_max);
        constants.re_ice_max = or_wrfs(constants.re_ice_max, Self::WRF.re_ice_max);
        constants.re_snow_max = or_wrfs(constants.re_snow_max, Self::WRF.re_snow_max);
        constants
    }
}

// SAFETY: a size and then doubles.
unsafe impl SizeVersioned for CConstants {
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
    status(guarded(|| Ok(unsafe { CConstants::write_default(constants, size) }?)))
}
