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
#[allow(dead_code, reason = "only the GPU keeps the layers of several species at once")]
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
    /// wrf4: how far a layer of a species falls in a minor step, m.
    Drop(Species),
    /// wrf4: how far the face at the bottom of a layer falls, m.
    FaceDrop(Species),
    /// wrf4: the mean of what a layer holds where it has come to rest, in
    /// [`MASS_UNIT`](super::fall::MASS_UNIT)s a metre.
    Content(Species),
    /// wrf4: half of the upward gradient of that content within the layer.
    Slope(Species),
    /// wrf3.0: how many times its layer's thickness a species falls in a minor step.
    Courant(Species),
    /// What a level holds during and after the fall, in [`MASS_UNIT`](super::fall::MASS_UNIT)s.
    Fallen(Species),
    /// wrf3.0: snow that melted during the fall, kg kg⁻¹.
    Melted,
    /// wrf3.0: the rain that gives the drops their sizes, kg kg⁻¹.
    RainBeforeFall,
    /// An output, only ever written.
    Diagnostic(Diagnostic),
    /// An output that the back end zeroes before the call.
    Rate(Rate),
}

/// The levels above a column's top at which wrf4's fall reads `Thickness`, `FaceDrop` and `Content`.
/// All are 0 there, but for the drop of the top layer's upper face.
pub const LID: usize = 2;

/// The profiles of the columns that are computed together. Level 0 is at the ground.
pub trait Column<R: Real> {
    /// Whether process rates are kept. If not, they are never computed.
    const KEEPS_RATES: bool;

    /// The number of levels.
    fn levels(&self) -> usize;

    /// A profile's value at level `k`.
    fn get(&self, profile: Profile, k: usize) -> R;

    /// Changes a profile's value at level `k`.
    fn set(&mut self, profile: Profile, k: usize, value: R);

    /// The `Slope` at level `k`, which a back end may work out anew rather than keep.
    #[inline(always)]
    fn slope(&self, species: Species, k: usize) -> R {
        self.get(Profile::Slope(species), k)
    }

    /// Whether the caller asked for a diagnostic.
    #[inline(always)]
    fn wants(&self, _: Diagnostic) -> bool {
        false
    }

    /// Called once for each level of a pass, for a back end that has something to do meanwhile.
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
