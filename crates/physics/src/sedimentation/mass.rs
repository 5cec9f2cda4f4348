//! The unit of mass in sedimentation, and the mass of a layer.

use crate::cell::{least_kept, zero_if_tiny};
use crate::column::{Column, Environment, Profile};
use crate::number::fixed::power_of_two;
use crate::number::{Level, Real};

/// The unit in which sedimentation counts mass, kg m⁻². It is so small that a trace which falls a hair's
/// breadth is still a normal number; and a power of two, so that using it rounds nothing.
pub const MASS_UNIT: f64 = power_of_two(-60);

/// The dry air of one layer.
#[derive(Clone, Copy)]
pub struct AirLayer<R> {
    /// kg m⁻³.
    pub density: R,
    /// m.
    pub thickness: R,
}

impl<R: Real> AirLayer<R> {
    /// That of level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, k: Level) -> Self {
        Self {
            density: column.get(Profile::Environment(Environment::Density), k),
            thickness: column.get(Profile::Thickness, k),
        }
    }

    /// Its own mass, in `MASS_UNIT`s.
    #[inline(always)]
    pub fn mass(self) -> R {
        self.density * self.thickness * (1.0 / MASS_UNIT)
    }

    /// The mass of a species that has the mixing ratio `q` in it, likewise.
    #[inline(always)]
    pub fn mass_of(self, q: R) -> R {
        zero_if_tiny(q) * self.mass()
    }
}

/// From `MASS_UNIT`s to kilograms, or to 0 for the faintest trace, without passing through subnormals.
#[inline(always)]
pub fn kilograms<R: Real>(mass: R) -> R {
    mass.only_if(mass.ge(least_kept::<R>() / MASS_UNIT)) * MASS_UNIT
}

/// The same for a mixing ratio that upwind steps have left. They thin a trace by decades at each level, yet what
/// WRF still keeps of it can seed moist air. So that is raised to the least that is kept.
#[inline(always)]
pub fn kilograms_or_a_trace<R: Real>(mass: R) -> R {
    let least_subnormal = if R::SINGLE { f32::from_bits(1) as f64 } else { f64::from_bits(1) };
    mass.max(least_kept::<R>() / MASS_UNIT).only_if(mass.ge(least_subnormal / MASS_UNIT)) * MASS_UNIT
}
