//! Melting snow and graupel, which reflect far more than when dry: water around ice, with air inside.

use super::complex::Complex;
use crate::number::fixed::{exp2, log2};
use crate::number::{Log, Real, select};

/// Relative permittivities at 10 cm and 0 °C.
const WATER: (f64, f64) = (79.77199018740387, -25.08965340022276);
const ICE: (f64, f64) = (3.1884, -4.8156773328384e-4);
/// Densities, kg m⁻³.
pub const ICE_DENSITY: f64 = 900.0;
const WATER_DENSITY: f64 = 1000.0;

/// How much more a melting particle reflects than a drop of the dry one's size, given the share of
/// its mass that is `meltwater` and the dry one's `density`, kg m⁻³.
#[inline(always)]
pub fn amplification<R: Real>(meltwater: R, density: R) -> R {
    let one = R::from(1.0);
    // Volumes, over the dry particle's. It shrinks as it melts, until there is no air left in it.
    let ice = density * (one - meltwater) * (1.0 / ICE_DENSITY);
    let water = density * meltwater * (1.0 / WATER_DENSITY);
    let outside = meltwater.mul_add(0.1, 0.9);
    let soaked =
        (one - density * (1.0 / ICE_DENSITY)) / (outside + density * (1.0 / WATER_DENSITY - 1.0 / ICE_DENSITY));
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

/// One term of the sum over the sizes of melting particles.
#[derive(Clone, Copy)]
pub struct Bin {
    /// D, m.
    pub diameter: f64,
    /// w·ΔD·D⁶ in m mm⁶, where w is the bin's weight in Simpson's rule.
    pub weight: Log<f64>,
}

/// Evenly spaced in log D, from 0.1 mm to the `largest` diameter, m.
pub const fn bins(largest: f64) -> [Bin; 50] {
    let mut bins = [Bin { diameter: 0.0, weight: Log::from_log2(0.0) }; 50];
    let spacing = log2(largest / 1e-4) / bins.len() as f64;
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
            weight: Log::from_log2(log2(simpson * relative_width * 1e18) + 7.0 * log_diameter),
        };
        j += 1;
    }
    bins
}
