//! What the physics asks of a back end: somewhere to keep a column's profiles.

use super::{Coefficients, Rate};
use crate::number::Real;

/// The kinds of condensate that fall.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Species {
    Ice,
    Rain,
    Snow,
}

impl Species {
    pub const ALL: [Self; 3] = [Self::Ice, Self::Rain, Self::Snow];
}

/// The optional outputs that describe the state at the end of a call.
#[derive(Clone, Copy)]
pub enum Diagnostic {
    CloudRadius,
    IceRadius,
    SnowRadius,
    Reflectivity,
}

/// A quantity with a value at each level.
#[derive(Clone, Copy)]
pub enum Profile {
    /// Potential temperature, K. It keeps its input until the last minor step is over.
    Theta,
    /// Vapour, kg kg⁻¹.
    Vapour,
    /// Cloud water, kg kg⁻¹.
    Cloud,
    /// The mixing ratio of a species that falls, kg kg⁻¹.
    Falling(Species),
    /// The Exner function.
    Exner,
    /// Density of dry air, kg m⁻³.
    Density,
    /// Pressure, Pa.
    Pressure,
    /// Thickness of the layer, m.
    Thickness,
    /// Temperature, K. It starts as `Theta` times `Exner`.
    Temperature,
    /// `Temperature` at the start of the call.
    InitialTemperature,
    /// `Vapour` at the start of the call.
    InitialVapour,
    /// What a layer holds after the fall, in [`fall::MASS_UNIT`](super::fall::MASS_UNIT)s. The back
    /// end zeroes it before each minor step.
    Fallen(Species),
    /// wrf3.0 only: snow that melted during the fall, kg kg⁻¹. Zeroed like `Fallen`.
    Melted,
    /// How far a species falls in a minor step: in m for wrf4, and in thicknesses of the layer for wrf3.0.
    Drop(Species),
    /// An output, only ever written.
    Diagnostic(Diagnostic),
    /// An output that the back end zeroes before the call.
    Rate(Rate),
}

/// The profiles of the columns that are computed together. Level 0 is at the ground.
pub trait Column<R: Real> {
    /// Whether process rates are kept. If not, they are never computed.
    const KEEPS_RATES: bool;

    /// Whether reading the state takes so long that a fall should ask for each level early.
    const IS_DISTANT: bool = false;

    /// The number of levels.
    fn levels(&self) -> usize;

    /// A profile's value at level `k`.
    fn get(&self, profile: Profile, k: usize) -> R;

    /// Changes a profile's value at level `k`.
    fn set(&mut self, profile: Profile, k: usize, value: R);

    /// Whether the caller asked for a diagnostic.
    #[inline(always)]
    fn wants(&self, _: Diagnostic) -> bool {
        false
    }

    /// Called once for each level of a fall, for a back end that has something to do meanwhile.
    #[inline(always)]
    fn between_levels(&self) {}

    /// Adds to a profile's value at level `k`.
    #[inline(always)]
    fn add(&mut self, profile: Profile, k: usize, value: R) {
        self.set(profile, k, self.get(profile, k) + value);
    }

    /// Counts an amount from one minor step towards a mean rate over the whole call.
    #[inline(always)]
    fn record(&mut self, rate: Rate, k: usize, amount: R, c: &Coefficients<R>) {
        if Self::KEEPS_RATES {
            self.add(Profile::Rate(rate), k, amount * c.per_second);
        }
    }
}

/// The least mixing ratio that is kept, kg kg⁻¹. Any trace switches deposition on, so this is as
/// low as stays clear of subnormal numbers, which are slow and which WRF's advection breeds.
#[inline(always)]
pub const fn least_trace<R: Real>() -> f64 {
    if R::SINGLE { 1e-30 } else { 1e-100 }
}

/// A mixing ratio, or 0 if it is negative or below the least trace.
#[inline(always)]
pub fn without_trace<R: Real>(mixing_ratio: R) -> R {
    mixing_ratio.only_if(mixing_ratio.ge(least_trace::<R>()))
}
