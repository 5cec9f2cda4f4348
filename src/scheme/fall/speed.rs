//! How fast things fall. A speed appears as a *distance*: how far it takes something in a minor step, m.

use super::mass::Slab;
use crate::number::{Level, Mask, Real};
use crate::scheme::air::{Density, supercooling};
use crate::scheme::cell::{Cell, least_kept, zero_if_tiny};
use crate::scheme::coefficients::Coefficients;
use crate::scheme::column::{Around, Column, Profile, Term};
use crate::scheme::ice::Crystals;
use crate::scheme::mixture::Mixture;
use crate::scheme::species::{Amounts, Fall, Species};
use crate::scheme::spectrum::Spectrum;
use crate::scheme::water::Water;

/// The air that something falls through.
#[derive(Clone, Copy)]
pub struct Medium<R> {
    pub density: Density<R>,
    /// T0 − T, K.
    pub supercooling: R,
}

impl<R: Real> Medium<R> {
    #[inline(always)]
    pub fn new(density: R, temperature: R, c: &Coefficients<R>) -> Self {
        Self { density: Density::new(density), supercooling: supercooling(temperature, c) }
    }

    /// That of level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, k: Level, c: &Coefficients<R>) -> Self {
        Self::new(column.get(Profile::Around(Around::Density), k), column.get(Profile::Temperature, k), c)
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
    pub fn distance(self, fall: Fall, [q, with]: [R; 2], c: &Coefficients<R>) -> R {
        let speed = self.speed(fall.lead, q, c);
        let Some(companion) = fall.companion else { return (speed * c.step).only_if(q.ge(least_kept::<R>())) };
        Mixture::new(zero_if_tiny(q), zero_if_tiny(with)).mean(speed, self.speed(companion, with, c)) * c.step
    }
}

/// The mixing ratios of a fall's lead and of its companion, or 0 if it has none.
#[inline(always)]
pub fn load<R: Real, S>(fall: Fall, cell: &Cell<R, S>) -> [R; 2] {
    [cell[fall.lead], if let Some(companion) = fall.companion { cell[companion] } else { R::zero() }]
}

/// Readies level `k` for a minor step's falls. Says which species any of the columns holds there.
#[inline(always)]
pub fn ready<R: Real, S: Species>(
    column: &mut impl Column<R, Species = S>,
    k: Level,
    cell: &Cell<R, S>,
    slab: Slab<R>,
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
        let medium = Medium::new(slab.density, cell.temperature, c);
        each!(S::FALLS, |fall| {
            // Upwind, empty layers have speeds too: they count in the number of steps, and melted snow falls at them.
            if upwind && fall.lead != Water::Ice {
                distances[fall.lead] = medium.speed(fall.lead, cell[fall.lead], c) * c.step;
            } else if falling[fall.lead] {
                distances[fall.lead] = medium.distance(fall, load(fall, cell), c);
            }
        });
    }

    if upwind {
        each!(S::FALLING, |species| {
            column.set(Profile::Fallen(species), k, slab.mass_of(cell[species]));
            column.set(Profile::Courant(species), k, distances[species] * slab.thickness.recip());
        });
        column.set(Profile::Around(Around::Melted), k, R::zero());
    } else {
        each!(S::FALLS, |fall| column.set(Profile::Distance(fall.lead), k, distances[fall.lead]));
    }
    each!(Term::SCAVENGING, |field| {
        if field.is_in(S::SCHEME) && column.keeps_terms() {
            column.clear_term(Term::Field(field), k);
        }
    });
    held
}
