//! Radar reflectivity at 10 cm, from Rayleigh scattering by rain and snow.
//!
//! As in WRF, it has its own gas constant, melting point and density of air.

use core::f64::consts::{LOG2_E, LOG10_2};

use super::bright_band;
use crate::number::fixed::log2;
use crate::number::{Mask, Real, select};
use crate::scheme::Coefficients;
use crate::scheme::air::Density;
use crate::scheme::column::{Column, Diagnostic, Profile, Species};
use crate::scheme::rain::Rain;
use crate::scheme::snow::Snow;
use crate::scheme::spectrum::{PRESENT, Precipitation, log_size};

const MELTING_POINT: f64 = 273.15;
/// What an absent species reflects, mm⁶ m⁻³.
const ABSENT: f64 = 1e-4;
/// The least reflectivity that is reported, dBZ.
const FLOOR: f64 = -35.0;

/// Fills the column's reflectivity, dBZ, from the top down.
#[inline(always)]
pub fn fill<R: Real>(column: &mut impl Column<R>, c: &Coefficients<R>) {
    // The snow in the level above, and that above the bright band, kg m⁻³: 0 if there is none.
    let (mut snow_above, mut snow_entering) = (R::zero(), R::zero());
    for k in (0..column.levels()).rev() {
        let rain = column.get(Profile::Falling(Species::Rain), k);
        let snow = column.get(Profile::Falling(Species::Snow), k);
        let (has_rain, has_snow) = (rain.gt(PRESENT), snow.gt(PRESENT));
        if !(has_rain | has_snow).any() {
            column.set(Profile::Diagnostic(Diagnostic::Reflectivity), k, R::from(FLOOR));
            snow_above = R::zero();
            continue;
        }
        let temperature = super::temperature(column, k);
        let vapour = column.get(Profile::Vapour, k).max(1e-10);
        let density = column.get(Profile::Pressure, k) * 0.622 / (temperature.max(1.0) * 287.0 * (vapour + 0.622));
        let (rain, snow) = (density * rain.max(PRESENT), density * snow.max(PRESENT));

        // The band starts in the highest warm level with rain that has snow just above it.
        let starts = temperature.gt(MELTING_POINT) & has_rain & snow_entering.le(0.0);
        snow_entering = select(starts, snow_above, snow_entering);
        snow_above = snow.only_if(has_snow);

        let drops = Sizes::new::<Rain>(rain, R::zero(), c);
        let flakes = Sizes::new::<Snow>(snow, (R::from(MELTING_POINT) - temperature).max(0.001), c);
        // Dry snow reflects as ice spheres of the same mass would.
        let solid = c.snow_density * (1.0 / 900.0);
        let mut of_snow = flakes.sixth_moment() * (solid * solid * (0.176 / 0.93));
        let melting = has_snow & snow_entering.gt(0.0);
        if melting.any() {
            let meltwater = (R::from(1.0) - snow / select(melting, snow_entering, snow)).clamp(0.005, 0.99);
            of_snow = select(melting, bright_band::amplification(meltwater, c) * flakes.binned_sixth_moment(), of_snow);
        }
        let total = select(has_rain, drops.sixth_moment(), ABSENT) + select(has_snow, of_snow, ABSENT);
        column.set(Profile::Diagnostic(Diagnostic::Reflectivity), k, (total.log2() * (10.0 * LOG10_2)).max(FLOOR));
    }
}

/// An exponential spread of sizes.
struct Sizes<R> {
    /// Of the intercept, m⁻⁴.
    log_intercept: R,
    /// Of 1/λ, m.
    log_size: R,
}

impl<R: Real> Sizes<R> {
    /// From the content, kg m⁻³.
    #[inline(always)]
    fn new<P: Precipitation>(content: R, supercooling: R, c: &Coefficients<R>) -> Self {
        let log_size = log_size::<R, P>(content, Density { value: R::from(1.0), log: R::zero() }, supercooling, c);
        Self { log_intercept: P::log_enrichment(supercooling) + const { log2(P::INTERCEPT) }, log_size }
    }

    /// 720·N0·λ⁻⁷, mm⁶ m⁻³.
    #[inline(always)]
    fn sixth_moment(&self) -> R {
        self.log_size.mul_add(7.0, self.log_intercept + const { log2(720.0 * 1e18) }).exp2()
    }

    /// The same, summed over the bins of the bright band.
    #[inline(always)]
    fn binned_sixth_moment(&self) -> R {
        let decay = (-self.log_size).exp2() * -LOG2_E;
        let mut sum = R::zero();
        for bin in &bright_band::BINS {
            sum = sum + decay.mul_add(bin.diameter, self.log_intercept + bin.log_weight).max(-80.0).exp2();
        }
        sum
    }
}
