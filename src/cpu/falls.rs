//! The order in which a block's falls take its levels. Each leaves its species' `Fallen` profile filled.

use super::scratch::{Scratch, Slots};
use crate::number::{Lanes, Mask};
use crate::scheme::Water::{self, Ice, Rain, Snow};
use crate::scheme::fall::{self, Extent, Faces, Layer, Slab, Steps, kilograms};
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
    find_slopes(column, species, lowest, extent.top);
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
    let (distances, mut faces) = (Profile::FaceDistance(species), Faces::above(column, S::lead(species), extent.top));
    column.set(distances, extent.top + 2, V::zero());
    column.set(distances, extent.top + 1, faces.last);
    column.set(Profile::Content(species), extent.top + 1, V::zero());

    for k in (extent.bottom..extent.top + 1).rev() {
        carry_layer(column, species, k, &mut faces);
    }
    // Then the empty layers below. `reach` is how much further the cloud's base may fall, m, with a margin for rounding.
    let (mut k, mut reach) = (extent.bottom, faces.last * 1.01);
    while k > 0 {
        k -= 1;
        carry_layer(column, species, k, &mut faces);
        reach = reach - column.get(Profile::Thickness, k);
        // Under a companion its lead may make a face rise, and a level then gets from the layer below it.
        if !(reach.gt(0.0) | faces.last.lt(0.0)).any() {
            break;
        }
    }
    k
}

#[inline(always)]
fn carry_layer<V: Lanes, S: Species>(column: &mut Scratch<V, S>, species: Water, k: usize, faces: &mut Faces<V>) {
    column.set(Profile::FaceDistance(species), k, faces.descend(column, k));
    let mass = Slab::read(column, k).mass_of(column.get(Profile::Water(species), k));
    let Layer { thickness, content } = Layer::carried(column, species, k, mass);
    column.put(Slots::<S>::STRETCHED, k, thickness);
    column.set(Profile::Content(species), k, content);
}

/// Gives the layers from the `lowest` to the one above the `top` their slopes. The lowest is flat.
#[inline(always)]
fn find_slopes<V: Lanes, S: Species>(column: &mut Scratch<V, S>, species: Water, lowest: usize, top: usize) {
    let lid = Layer::read(column, species, top + 1);
    column.put(Slots::<S>::STRETCHED, top + 1, lid.thickness);
    let (mut above, mut layer) = (lid, lid);
    for k in (lowest..top + 1).rev() {
        column.look_ahead();
        let below =
            Layer { thickness: column.at(Slots::<S>::STRETCHED, k), content: column.get(Profile::Content(species), k) };
        column.put(Slots::<S>::SLOPE, k + 1, layer.slope(above, below));
        (above, layer) = (layer, below);
    }
    column.put(Slots::<S>::SLOPE, lowest, V::zero());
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
