//! Terminal velocities. A speed appears as a *distance*: how far it takes something in a minor step, m.

use super::mass::AirLayer;
use crate::air::{Density, supercooling};
use crate::cell::{Cell, least_kept, zero_if_tiny};
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment, Profile, Term};
use crate::ice::Crystals;
use crate::mixture::{LEAST_MIXTURE, Mixture};
use crate::number::{Level, Mask, Real};
use crate::species::{Amounts, FallGroup, Species};
use crate::spectrum::Spectrum;
use crate::water::Water;

/// The air through which particles fall.
#[derive(Clone, Copy)]
pub struct AmbientAir<R> {
    pub density: Density<R>,
    /// T0 − T, K.
    pub supercooling: R,
}

impl<R: Real> AmbientAir<R> {
    #[inline(always)]
    pub fn new(density: R, temperature: R, c: &Coefficients<R>) -> Self {
        Self { density: Density::new(density), supercooling: supercooling(temperature, c) }
    }

    /// That of level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, k: Level, c: &Coefficients<R>) -> Self {
        Self { density: column.density(k), supercooling: supercooling(column.get(Profile::Temperature, k), c) }
    }

    /// The speed of a species at a mixing ratio `q`, m s⁻¹. Precipitation has one even where there is none.
    #[inline(always)]
    pub fn speed(self, species: Water, q: R, c: &Coefficients<R>) -> R {
        if species == Water::Ice {
            Crystals::new(zero_if_tiny(q), self.density.value, c).fall_speed().value()
        } else {
            Spectrum::new(species, q, self.density, self.supercooling, c).fall_speed().value()
        }
    }

    /// The distance of a fall, given the mixing ratios of its lead and of any companion. It is 0 where there is
    /// nothing to fall.
    #[inline(always)]
    pub fn distance(self, group: FallGroup, [q, with]: [R; 2], c: &Coefficients<R>) -> R {
        let speed = self.speed(group.lead, q, c);
        let Some(companion) = group.companion else { return (speed * c.step).only_if(q.ge(least_kept::<R>())) };
        Mixture::new(zero_if_tiny(q), zero_if_tiny(with)).mean(speed, self.speed(companion, with, c)) * c.step
    }
}

/// The mixing ratios of a fall's lead and of its companion, or 0 if it has none.
#[inline(always)]
pub fn mixing_ratios<R: Real, S>(group: FallGroup, cell: &Cell<R, S>) -> [R; 2] {
    [cell[group.lead], if let Some(companion) = group.companion { cell[companion] } else { R::zero() }]
}

/// Stores how far each species at level `k` would fall in a minor step. Returns which are present there in any column.
#[inline(always)]
pub fn prepare_level<R: Real, S: Species>(
    column: &mut impl Column<R, Species = S>,
    k: Level,
    cell: &Cell<R, S>,
    layer: AirLayer<R>,
    c: &Coefficients<R>,
) -> Amounts<bool> {
    let (mut held, mut falling) = (Amounts::all(false), Amounts::all(false));
    let (mut anything, upwind) = (false, S::edition(c.edition).falls_upwind());
    each!(S::FALLING, |species| {
        held[species] = cell[species].gt(0.0).any();
        falling[S::lead(species)] |= held[species];
        anything |= held[species];
    });

    let mut distances = Amounts::zero();
    if upwind || anything {
        let ambient = AmbientAir::new(layer.density, cell.temperature, c);
        each!(S::FALL_GROUPS, |group| {
            // Upwind, empty layers have speeds too: they count in the number of steps, and melted snow falls at them.
            if upwind && group.lead != Water::Ice {
                distances[group.lead] = ambient.speed(group.lead, cell[group.lead], c) * c.step;
            } else if falling[group.lead] {
                distances[group.lead] = ambient.distance(group, mixing_ratios(group, cell), c);
            }
        });
    }

    if upwind {
        each!(S::FALLING, |species| {
            column.set(Profile::Fallen(species), k, layer.mass_of(cell[species]));
            column.set(Profile::Courant(species), k, distances[species] * layer.thickness.recip());
        });
        column.set(Profile::Environment(Environment::Melted), k, R::zero());
    } else {
        each!(S::FALL_GROUPS, |group| column.set(Profile::Distance(group.lead), k, distances[group.lead]));
    }
    clear_scavenging(column, k);
    held
}

/// Zeroes the [`Term::SCAVENGING`] of level `k`, before a minor step.
#[inline(always)]
pub fn clear_scavenging<R: Real, S: Species>(column: &mut impl Column<R, Species = S>, k: Level) {
    each!(Term::SCAVENGING, |field| {
        if field.is_in(S::SCHEME) && column.keeps_terms() {
            column.clear_term(Term::Field(field), k);
        }
    });
}

/// Where a group's [distance](AmbientAir::distance) may be more than 0, given its [`mixing_ratios`].
#[inline(always)]
pub fn has_speed<R: Real>(group: FallGroup, [q, with]: [R; 2]) -> R::Mask {
    if group.companion.is_some() { q.max(with).gt(0.49 * LEAST_MIXTURE) } else { q.gt(0.0) }
}
