//! Radar reflectivity at 10 cm, from Rayleigh scattering by rain, snow and graupel.
//!
//! As in WRF, it has its own gas constant, melting point and density of air.

use core::f64::consts::LOG10_2;

use super::bright_band::{Bin, ICE_DENSITY, amplification, bins};
use crate::cell::Cell;
use crate::coefficients::Coefficients;
use crate::number::fixed::power_of_two;
use crate::number::{Log, Mask, Real, exp, select};
use crate::species::{Amounts, Species};
use crate::spectrum::{PRESENT, intercept_factor, size};
use crate::water::Water::{self, Graupel, Rain, Snow, Vapour};

const MELTING_POINT: f64 = 273.15;
/// What an absent species reflects, mm⁶ m⁻³.
const ABSENT: f64 = 1e-4;
/// The least reflectivity that is reported, which is that of clear air, dBZ.
pub const NO_ECHO: f64 = -35.0;

/// The species that may be melting.
const FROZEN: &[Water] = &[Snow, Graupel];

/// The reflectivity of a cell, dBZ. `entering` is the [snow and graupel](frozen_contents) just above the bright band if
/// the cell is in or under that band, and otherwise 0.
#[inline(always)]
pub fn reflectivity<R: Real, S: Species>(
    cell: &Cell<R, S>,
    pressure: R,
    entering: Amounts<R>,
    c: &Coefficients<R>,
) -> R {
    let has_rain = cell[Rain].gt(PRESENT);
    if !(has_rain | has_frozen_precipitation(cell)).any() {
        return R::from(NO_ECHO);
    }
    let supercooling = (R::from(MELTING_POINT) - cell.temperature).max(0.001);
    let mut total = R::from(ABSENT);
    if has_rain.any() {
        let drops = Sizes::new(Rain, content(Rain, cell, pressure), supercooling, c);
        total = select(has_rain, drops.sixth_moment(), ABSENT);
    }
    each!(FROZEN, |species| {
        if species.field().is_in(S::SCHEME) {
            let (present, content) = (cell[species].gt(PRESENT), content(species, cell, pressure));
            let echo = frozen_echo(species, content, entering[species].only_if(present), supercooling, c);
            total = total + select(present, echo, ABSENT);
        }
    });
    (Log::of(total).log2() * (10.0 * LOG10_2)).max(NO_ECHO)
}

/// The bright band starts in the highest level that has warm rain, and frozen precipitation just above it.
#[inline(always)]
pub fn has_warm_rain<R: Real, S>(cell: &Cell<R, S>) -> R::Mask {
    cell.temperature.gt(MELTING_POINT) & cell[Rain].gt(PRESENT)
}

/// Where there is snow or graupel.
#[inline(always)]
pub fn has_frozen_precipitation<R: Real, S>(cell: &Cell<R, S>) -> R::Mask {
    cell[Snow].max(cell[Graupel]).gt(PRESENT)
}

/// The snow and graupel in a cell, kg m⁻³; 0 where absent.
#[inline(always)]
pub fn frozen_contents<R: Real, S>(cell: &Cell<R, S>, pressure: R) -> Amounts<R> {
    let mut contents = Amounts::zero();
    each!(FROZEN, |species| contents[species] = content(species, cell, pressure).only_if(cell[species].gt(PRESENT)));
    contents
}

/// A look down a column, from above its highest precipitation, which finds the bright band on the way.
pub struct Radar<R: Real> {
    /// The snow and graupel in the level above, kg m⁻³.
    above: Amounts<R>,
    /// The same just above the bright band, once that has been met.
    entering: Amounts<R>,
}

impl<R: Real> Radar<R> {
    #[inline(always)]
    pub fn at_top() -> Self {
        Self { above: Amounts::zero(), entering: Amounts::zero() }
    }

    /// The reflectivity of the next cell down, dBZ.
    #[inline(always)]
    pub fn descend<S: Species>(&mut self, cell: &Cell<R, S>, pressure: R, c: &Coefficients<R>) -> R {
        let starts = has_warm_rain(cell) & (self.entering[Snow] + self.entering[Graupel]).le(0.0);
        each!(FROZEN, |species| self.entering[species] = select(starts, self.above[species], self.entering[species]));
        self.above =
            if has_frozen_precipitation(cell).any() { frozen_contents(cell, pressure) } else { Amounts::zero() };
        reflectivity(cell, pressure, self.entering, c)
    }
}

/// The mass of a species in a cubic metre, kg m⁻³. Where it is absent, that at which it would be present.
#[inline(always)]
fn content<R: Real, S>(species: Water, cell: &Cell<R, S>, pressure: R) -> R {
    let vapour = cell[Vapour].max(1e-10);
    let density = pressure * 0.622 / (cell.temperature.max(1.0) * 287.0 * (vapour + 0.622));
    density * cell[species].max(PRESENT)
}

/// What a `content` of snow or graupel reflects, mm⁶ m⁻³. It is melting where some is `entering` the bright band.
#[inline(always)]
fn frozen_echo<R: Real>(species: Water, content: R, entering: R, supercooling: R, c: &Coefficients<R>) -> R {
    let (sizes, density) = (Sizes::new(species, content, supercooling, c), c.particles(species).density);
    // Dry particles reflect as ice spheres of the same mass would.
    let solid = density * (1.0 / ICE_DENSITY);
    let dry = sizes.sixth_moment() * (solid * solid * (0.176 / 0.93));
    let melting = entering.gt(0.0);
    if !melting.any() {
        return dry;
    }
    let meltwater = (R::from(1.0) - content / select(melting, entering, content)).clamp(0.005, 0.99);
    let bins = if species == Snow { const { &bins(0.02) } } else { const { &bins(0.05) } };
    select(melting, amplification(meltwater, density) * sizes.binned_sixth_moment(bins), dry)
}

/// An exponential spread of sizes.
struct Sizes<R> {
    /// N0·F, m⁻⁴.
    intercept: Log<R>,
    /// R = 1/λ, m.
    size: Log<R>,
}

impl<R: Real> Sizes<R> {
    /// From the content, kg m⁻³.
    #[inline(always)]
    fn new(species: Water, content: R, supercooling: R, c: &Coefficients<R>) -> Self {
        let (particles, intercept_factor) = (c.particles(species), intercept_factor(species, supercooling, c));
        Self {
            intercept: intercept_factor * particles.log_intercept,
            size: size(content, Log::one(), particles, intercept_factor),
        }
    }

    /// 720·N0·F·R⁷, mm⁶ m⁻³.
    #[inline(always)]
    fn sixth_moment(&self) -> R {
        (720.0 * 1e18 * self.intercept * self.size.powf(7.0)).clamp(power_of_two(-120), power_of_two(120)).value()
    }

    /// The same as a sum over bins of N0·F·exp(−λ·D)·D⁶·ΔD.
    #[inline(always)]
    fn binned_sixth_moment(&self, bins: &[Bin]) -> R {
        let decay = Log::from(exp::<R>(-1.0).powf(self.size.recip().value()));
        let mut sum = R::zero();
        for bin in bins {
            let term = self.intercept * bin.weight.spread() * decay.powf(bin.diameter);
            sum = sum + term.max(power_of_two(-80)).value();
        }
        sum
    }
}
