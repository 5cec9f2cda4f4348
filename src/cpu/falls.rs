//! The order in which a block's falls take its levels. Each leaves its species' `Fallen` profile filled.

use super::scratch::{Scratch, Slots};
use crate::number::{Lanes, Mask};
use crate::scheme::Water::{self, Ice, Rain, Snow};
use crate::scheme::fall::{self, Extent, Faces, Layer, Reach, Slab, Steps, kilograms};
use crate::scheme::{Amounts, Cell, Coefficients, Column, Fall, Profile, Species};

/// Where each species is. A lead's extent takes in that of its companion.
#[derive(Clone, Copy)]
pub struct Extents(Amounts<Option<Extent>>);

impl Extents {
    #[inline(always)]
    pub fn none() -> Self {
        Self(Amounts::all(None))
    }

    /// Takes in level `k`, which is higher than those before, and readies it for the falls.
    #[inline(always)]
    pub fn ready<V: Lanes, S: Species>(&mut self, column: &mut Scratch<V, S>, k: usize, c: &Coefficients<V>) {
        let (cell, slab) = (Cell::read(column, k), Slab::read(column, k));
        let mut held = fall::ready(column, k, &cell, slab, c);
        each!(S::FALLS, |fall| {
            if let Some(companion) = fall.companion {
                held[fall.lead] |= held[companion];
                column.set(Profile::Fallen(companion), k, V::zero());
            }
        });
        each!(S::FALLING, |species| {
            if held[species] {
                self.0[species].get_or_insert(Extent { bottom: k, top: k }).top = k;
            }
        });
    }
}

/// The semi-Lagrangian falls. Returns what reaches the ground, kg m⁻².
#[inline(always)]
pub fn semi_lagrangian<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    Extents(extents): Extents,
    c: &Coefficients<V>,
) -> Amounts<V> {
    let mut landed = Amounts::zero();
    each!(S::FALLS, |fall| {
        if let Some(extent) = extents[fall.lead] {
            if fall.has_trial() {
                correct(column, fall, extent, c);
            }
            // What has fallen of the lead takes the place of the distances, so its companion goes first.
            if let Some(companion) = fall.companion
                && let Some(own) = extents[companion]
            {
                landed[companion] = spread(column, companion, Extent { bottom: own.bottom, ..extent }, c);
            }
            landed[fall.lead] = spread(column, fall.lead, extent, c);
        }
    });
    landed
}

/// Carries a species down and spreads it over the levels. Returns what lands.
#[inline(always)]
fn spread<V: Lanes, S: Species>(column: &mut Scratch<V, S>, species: Water, extent: Extent, c: &Coefficients<V>) -> V {
    let lowest = carry(column, species, extent);
    for k in lowest..extent.top + 1 {
        let received = fall::received(column, species, k, c);
        column.set(Profile::Fallen(species), k, received);
    }
    if lowest == 0 { fall::landed(column, species, c) } else { V::zero() }
}

#[inline(always)]
fn correct<V: Lanes, S: Species>(column: &mut Scratch<V, S>, fall: Fall, extent: Extent, c: &Coefficients<V>) {
    let mut faces = Faces::above(column, fall.lead, extent.top);
    for k in (extent.bottom..extent.top + 1).rev() {
        let (top, bottom) = (faces.last, faces.descend(column, k));
        if fall::needs_correction(fall, fall::load(fall, &Cell::read(column, k))).any() {
            column.set(Profile::Distance(fall.lead), k, fall::corrected_distance(column, fall, k, bottom - top, c));
        }
    }
}

/// Carries the layers down, and returns the lowest level that they may reach.
#[inline(always)]
fn carry<V: Lanes, S: Species>(column: &mut Scratch<V, S>, species: Water, extent: Extent) -> usize {
    let (distances, contents) = (Profile::FaceDistance(species), Profile::Content(species));
    let mut faces = Faces::above(column, S::lead(species), extent.top);
    column.set(distances, extent.top + 2, V::zero());
    column.set(distances, extent.top + 1, faces.last);
    column.set(contents, extent.top + 1, V::zero());

    let mut layer = Layer::read(column, species, extent.top + 1);
    let (mut k, mut above, mut reach) = (extent.top, layer, Reach::new(V::zero()));
    loop {
        column.look_ahead();
        column.set(distances, k, faces.descend(column, k));
        let mass = Slab::read(column, k).mass_of(column.get(Profile::Water(species), k));
        let below = Layer::carried(column, species, k, mass);
        column.set(contents, k, below.content);
        column.put(Slots::<S>::SLOPE, k + 1, layer.slope(above, below));
        if k <= extent.bottom {
            // Under a companion its lead may make a face rise, and a level then gets from the layer below it.
            let rises = faces.last.lt(0.0).any();
            if k == 0 || (k < extent.bottom && !reach.passes(column.get(Profile::Thickness, k)) && !rises) {
                column.put(Slots::<S>::SLOPE, k, Layer::slope_at(column, species, k, k));
                return k;
            } else if k == extent.bottom {
                reach = Reach::new(faces.last);
            }
        }
        (k, above, layer) = (k - 1, layer, below);
    }
}

/// The upwind falls, in the lowest `levels`. Returns what reaches the ground, and where a fall was refused.
#[inline(always)]
pub fn upwind<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    Extents(extents): Extents,
    levels: usize,
    c: &Coefficients<V>,
) -> (Amounts<V>, V::Mask) {
    let (mut landed, mut refused) = (Amounts::zero(), V::nowhere());
    if let Some(extent) = extents[Ice] {
        (landed[Ice], refused) = fall::upwind_ice(column, extent.top, c);
    }
    if let Some(top) = extents[Rain].into_iter().chain(extents[Snow]).map(|extent| extent.top).max() {
        let mut warm_levels = top + 1;
        while warm_levels > 0 && !column.get(Profile::Temperature, warm_levels - 1).gt(c.melting_point).any() {
            warm_levels -= 1;
        }
        let (mut steps, mut rain, mut snow) = (Steps::of_rain_and_snow(column, levels), V::zero(), V::zero());
        while let Some(share) = steps.next_share() {
            let through = fall::upwind_step(column, top, share, c);
            (rain, snow) = (rain + through[0], snow + through[1]);
            for k in 0..top + 1 {
                column.look_ahead();
                if k < warm_levels {
                    fall::melt(column, k, share, c);
                }
            }
        }
        (landed[Rain], landed[Snow], refused) = (kilograms(rain), kilograms(snow), refused | steps.refused);
    }
    (landed, refused)
}
