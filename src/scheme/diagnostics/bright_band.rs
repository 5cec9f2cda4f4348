//! Melting snow, which reflects far more than dry snow: water around ice, with air inside.

use super::complex::Complex;
use crate::number::fixed::{exp2, log2};
use crate::number::{Real, select};
use crate::scheme::Coefficients;

/// Relative permittivities at 10 cm and 0 °C.
const WATER: (f64, f64) = (79.77199018740387, -25.08965340022276);
const ICE: (f64, f64) = (3.1884, -4.8156773328384e-4);
/// Densities, kg m⁻³.
const ICE_DENSITY: f64 = 900.0;
const WATER_DENSITY: f64 = 1000.0;

/// How much more a melting flake reflects than a drop of the dry flake's size, given the share of
/// its mass that is `meltwater`.
#[inline(always)]
pub fn amplification<R: Real>(meltwater: R, c: &Coefficients<R>) -> R {
    let one = R::from(1.0);
    // Volumes, over the dry flake's. It shrinks as it melts, until there is no air left in it.
    let ice = c.snow_density * (one - meltwater) * (1.0 / ICE_DENSITY);
    let water = c.snow_density * meltwater * (1.0 / WATER_DENSITY);
    let outside = meltwater.mul_add(0.1, 0.9);
    let soaked = (one - c.snow_density * (1.0 / ICE_DENSITY))
        / (outside + c.snow_density * (1.0 / WATER_DENSITY - 1.0 / ICE_DENSITY));
    let volume = select(meltwater.le(soaked), one - outside * meltwater, ice + water);

    let wet_ice = mixture(Complex::of(WATER), Complex::of(ICE), ice / (ice + water));
    let flake = mixture(wet_ice, Complex::of((1.0, 0.0)), one - (ice + water) / volume);
    dielectric_factor(flake) / dielectric_factor(Complex::<R>::of(WATER)) * volume * volume
}

/// The permittivity of a `matrix` with spheroidal `inclusions` in a `share` of its volume, by the
/// rule of Maxwell Garnett.
#[inline(always)]
fn mixture<R: Real>(matrix: Complex<R>, inclusions: Complex<R>, share: R) -> Complex<R> {
    let one = Complex::of((1.0, 0.0));
    let contrast = inclusions - matrix;
    let shape = (matrix + matrix) / contrast * (inclusions / contrast * (inclusions / matrix).ln() - one);
    let (of_matrix, of_inclusions) = (Complex::real(R::from(1.0) - share), shape * Complex::real(share));
    (of_matrix * matrix + of_inclusions * inclusions) / (of_matrix + of_inclusions)
}

/// |K|² = |(ε − 1)/(ε + 2)|².
#[inline(always)]
fn dielectric_factor<R: Real>(permittivity: Complex<R>) -> R {
    (permittivity - Complex::of((1.0, 0.0))).norm_squared() / (permittivity + Complex::of((2.0, 0.0))).norm_squared()
}

/// One term of the sum over the sizes of melting flakes.
#[derive(Clone, Copy)]
pub struct Bin {
    /// D, m.
    pub diameter: f64,
    /// Of w·ΔD·D⁶ in m mm⁶, where w is the bin's weight in Simpson's rule.
    pub log_weight: f64,
}

/// Evenly spaced in log D, from 0.1 to 20 mm.
pub const BINS: [Bin; 50] = {
    let mut bins = [Bin { diameter: 0.0, log_weight: 0.0 }; 50];
    let spacing = log2(0.02 / 1e-4) / bins.len() as f64;
    let mut j = 0;
    while j < bins.len() {
        let log_diameter = log2(1e-4) + (j as f64 + 0.5) * spacing;
        let relative_width = exp2(spacing / 2.0) - exp2(-spacing / 2.0);
        let simpson = if j == 0 {
            1.0
        } else if j % 2 == 1 {
            4.0
        } else {
            2.0
        } / 3.0;
        bins[j] = Bin {
            diameter: exp2(log_diameter),
            log_weight: log2(simpson * relative_width * 1e18) + 7.0 * log_diameter,
        };
        j += 1;
    }
    bins
};
