//! The order in which a block's falls take its levels. Each leaves its species' `Fallen` profile filled.

use wsm5_physics::Water::{self, Ice, Rain, Snow};
use wsm5_physics::number::Mask;
use wsm5_physics::sedimentation::{self, AirLayer, Extent, Interfaces, Layer, SubSteps, kilograms};
use wsm5_physics::{Amounts, Cell, Coefficients, Column, FallGroup, Profile, Species};

use super::scratch::{Scratch, Slots};
use crate::simd::Lanes;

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
        let (cell, layer) = (Cell::read(column, k), AirLayer::read(column, k));
        let mut held = sedimentation::prepare_level(column, k, &cell, layer, c);
        each!(S::FALL_GROUPS, |group| {
            if let Some(companion) = group.companion {
                held[group.lead] |= held[companion];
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
    each!(S::FALL_GROUPS, |group| {
        if let Some(extent) = extents[group.lead] {
            if group.has_trial() {
                correct(column, group, extent, c);
            }
            // What has fallen of the lead takes the place of the distances, so its companion goes first.
            if let Some(companion) = group.companion
                && let Some(own) = extents[companion]
            {
                landed[companion] = spread(column, companion, Extent { bottom: own.bottom, ..extent }, c);
            }
            landed[group.lead] = spread(column, group.lead, extent, c);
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
        let received = sedimentation::received(column, species, k, c);
        column.set(Profile::Fallen(species), k, received);
    }
    if lowest == 0 { sedimentation::landed(column, species, c) } else { V::zero() }
}

#[inline(always)]
fn correct<V: Lanes, S: Species>(column: &mut Scratch<V, S>, group: FallGroup, extent: Extent, c: &Coefficients<V>) {
    let mut interfaces = Interfaces::above(column, group.lead, extent.top);
    for k in (extent.bottom..extent.top + 1).rev() {
        let (top, bottom) = (interfaces.last, interfaces.descend(column, k));
        if sedimentation::needs_correction(group, sedimentation::mixing_ratios(group, &Cell::read(column, k))).any() {
            column.set(
                Profile::Distance(group.lead),
                k,
                sedimentation::corrected_distance(column, group, k, bottom - top, c),
            );
        }
    }
}

/// Carries the layers down, and returns the lowest level that they may reach.
#[inline(always)]
fn carry<V: Lanes, S: Species>(column: &mut Scratch<V, S>, species: Water, extent: Extent) -> usize {
    let (distances, mut interfaces) =
        (Profile::InterfaceDistance(species), Interfaces::above(column, S::lead(species), extent.top));
    column.set(distances, extent.top + 2, V::zero());
    column.set(distances, extent.top + 1, interfaces.last);
    column.set(Profile::Content(species), extent.top + 1, V::zero());

    for k in (extent.bottom..extent.top + 1).rev() {
        carry_layer(column, species, k, &mut interfaces);
    }
    // Then the empty layers below. `reach` is how much further the cloud's base may fall, m, with a margin for rounding.
    let (mut k, mut reach) = (extent.bottom, interfaces.last * 1.01);
    while k > 0 {
        k -= 1;
        carry_layer(column, species, k, &mut interfaces);
        reach = reach - column.get(Profile::Thickness, k);
        // Under a companion its lead may make an interface rise, and a level then gets from the layer below it.
        if !(reach.gt(0.0) | interfaces.last.lt(0.0)).any() {
            break;
        }
    }
    k
}

#[inline(always)]
fn carry_layer<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    species: Water,
    k: usize,
    interfaces: &mut Interfaces<V>,
) {
    column.set(Profile::InterfaceDistance(species), k, interfaces.descend(column, k));
    let mass = AirLayer::read(column, k).mass_of(column.get(Profile::Water(species), k));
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
        (landed[Ice], refused) = sedimentation::upwind_ice(column, extent.top, c);
    }
    if let Some(top) = extents[Rain].into_iter().chain(extents[Snow]).map(|extent| extent.top).max() {
        let mut warm_levels = top + 1;
        while warm_levels > 0 && !column.get(Profile::Temperature, warm_levels - 1).gt(c.melting_point).any() {
            warm_levels -= 1;
        }
        let (mut steps, mut rain, mut snow) = (SubSteps::of_rain_and_snow(column, levels), V::zero(), V::zero());
        while let Some(share) = steps.next_share() {
            let through = sedimentation::upwind_step(column, top, share, c);
            (rain, snow) = (rain + through[0], snow + through[1]);
            for k in 0..top + 1 {
                column.look_ahead();
                if k < warm_levels {
                    sedimentation::melt(column, k, share, c);
                }
            }
        }
        (landed[Rain], landed[Snow], refused) = (kilograms(rain), kilograms(snow), refused | steps.refused);
    }
    (landed, refused)
}
