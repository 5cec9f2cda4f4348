//! The order in which a pack's sedimentation takes its levels. It leaves each species' `Fallen` profile filled.
//!
//! Each stage is a short loop of its own over just the levels that hold the species, so that the processor can overlap
//! several levels. The physics gives the same bits over any wider range of levels.

use std::ops::Range;

use wsm5_physics::Water::{self, Ice, Rain, Snow};
use wsm5_physics::number::Mask;
use wsm5_physics::sedimentation::{self, AirLayer, AmbientAir, Interfaces, Layer, SubSteps, kilograms, mixing_ratios};
use wsm5_physics::{Amounts, Cell, Coefficients, Column, Edition, FallGroup, Profile, Species};

use super::extents::{Extents, hull};
use super::scratch::{Scratch, TwoLevels, slot};
use crate::simd::{Lanes, Pair};

/// Takes the interfaces down through an extent, and runs the body for each level `k`, with the distance of the
/// interface `above` it. The ends of the column have formulas of their own, and are kept out of the inner loop.
macro_rules! descend {
    ($interfaces:ident, $column:ident, $extent:ident, |$k:ident, $above:ident| $body:expr) => {
        let mut $k = $extent.end;
        while $k > $extent.start {
            $k -= 1;
            let $above = $interfaces.last;
            $interfaces.descend($column, $k);
            $body;
            while $k > $extent.start.max(2) {
                $k -= 1;
                let $above = $interfaces.last;
                $interfaces.descend_inside($column, $k);
                $body;
            }
        }
    };
}

/// Zeroes the distances at level `k`, and with them what has fallen there, for the case that no stage visits it.
#[inline(always)]
pub fn clear_fallen<V: Lanes, S: Species>(column: &mut Scratch<V, S>, k: usize) {
    each!(S::FALLING, |species| column.set(Profile::Fallen(species), k, V::zero()));
}

/// Readies the lowest `levels` for a further minor step, and finds where the condensates are.
#[inline(always)]
pub fn prepare<V: Lanes, S: Species>(column: &mut Scratch<V, S>, levels: usize) -> Extents {
    let mut extents = Extents::default();
    for k in 0..levels {
        extents.include(k, &Cell::read(column, k));
        clear_fallen(column, k);
    }
    if column.keeps_terms() {
        for k in 0..levels {
            sedimentation::clear_scavenging(column, k);
        }
    }
    extents
}

/// Semi-Lagrangian sedimentation. Returns what reaches the ground, kg m⁻².
#[inline(always)]
pub fn semi_lagrangian<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    extents: &Extents,
    c: &Coefficients<V>,
    paired: &Coefficients<Pair<V>>,
) -> Amounts<V> {
    let (mut landed, mut alone) = (Amounts::zero(), Amounts::all(false));
    each!(S::FALL_GROUPS, |group| {
        let of_companion = if let Some(companion) = group.companion { extents.of(companion) } else { 0..0 };
        let extent = hull(extents.of(group.lead), of_companion.clone());
        if !extent.is_empty() {
            find_distances(column, group, extent.clone(), paired);
            if group.has_trial() {
                correct_distances(column, group, extent.clone(), paired);
            }
            if group.companion.is_some() && !of_companion.is_empty() {
                remap(column, group, extent, &mut landed, c);
            } else {
                alone[group.lead] = true;
            }
        }
    });
    // One copy of the code serves all the species that fall alone.
    for &species in S::FALLING {
        if alone[species] {
            remap(column, FallGroup::alone(species), extents.of(species), &mut landed, c);
        }
    }
    landed
}

/// How far each layer would fall at its own speed.
#[inline(always)]
fn find_distances<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    group: FallGroup,
    extent: Range<usize>,
    c: &Coefficients<Pair<V>>,
) {
    let prefetcher = column.prefetcher;
    for mut two in TwoLevels::of(column, extent) {
        prefetcher.advance::<V>(4);
        let q = mixing_ratios(group, &Cell::read(&two, 0));
        if sedimentation::has_speed(group, q).any() {
            two.set(Profile::Distance(group.lead), 0, AmbientAir::read(&two, 0, c).distance(group, q, c));
        }
    }
}

/// The trial fall, which stretches the layers and so changes their speeds.
#[inline(always)]
fn correct_distances<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    group: FallGroup,
    extent: Range<usize>,
    c: &Coefficients<Pair<V>>,
) {
    let mut interfaces = Interfaces::above(column, group.lead, extent.end - 1);
    descend!(interfaces, column, extent, |k, above| column.values[k][slot::STRETCHED] = interfaces.last - above);
    let prefetcher = column.prefetcher;
    for mut two in TwoLevels::of(column, extent) {
        prefetcher.advance::<V>(2);
        if sedimentation::needs_correction(group, mixing_ratios(group, &Cell::read(&two, 0))).any() {
            let distance = sedimentation::corrected_distance(&two, group, 0, two.at(slot::STRETCHED), c);
            two.set(Profile::Distance(group.lead), 0, distance);
        }
    }
}

/// Carries a group's layers down, and spreads them back over the fixed levels.
#[inline(always)]
fn remap<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    group: FallGroup,
    extent: Range<usize>,
    landed: &mut Amounts<V>,
    c: &Coefficients<V>,
) {
    let reached = carry(column, group, extent.clone())..extent.end;
    let mut wants_flux = false;
    each_member!(group, |species| {
        wants_flux |= sedimentation::records_flux(column, species);
        column.values[reached.start][slot::slope::<S>(species)] = V::zero();
    });

    // Most levels get water only from their own layer and its neighbours. The others wait until all slopes are known.
    let local = if wants_flux { 0 } else { column.levels() - 2 };
    let mut waiting = 0..0;
    for k in reached.clone() {
        column.prefetcher.advance::<V>(2);
        let [below, level, above] = &mut column.values[k..k + 3] else { unreachable!() };
        each_member!(group, |species| {
            let slope =
                layer::<V, S>(level, species).slope(layer::<V, S>(above, species), layer::<V, S>(below, species));
            level[slot::slope::<S>(species)] = slope;
        });
        if k < local && sedimentation::is_fed_locally(column, group.lead, k) {
            let mut received = Amounts::zero();
            each_member!(group, |species| received[species] = sedimentation::received_locally(column, species, k));
            each_member!(group, |species| column.set(Profile::Fallen(species), k, received[species]));
        } else {
            waiting = hull(waiting, k..k + 1);
        }
    }
    each_member!(group, |species| {
        for k in waiting.clone() {
            if k >= local || !sedimentation::is_fed_locally(column, species, k) {
                let received = sedimentation::received(column, species, k, c);
                column.set(Profile::Fallen(species), k, received);
            }
        }
        if reached.start == 0 {
            landed[species] = sedimentation::landed(column, species, c);
        }
    });
}

/// A species' layer after its fall, from the values of its level.
#[inline(always)]
fn layer<V: Lanes, S: Species>(level: &[V; slot::COUNT], species: Water) -> Layer<V> {
    Layer { thickness: level[slot::STRETCHED], content: level[slot::of::<S>(Profile::Content(species))] }
}

/// Carries the layers down, and returns the lowest level that they may reach.
#[inline(always)]
fn carry<V: Lanes, S: Species>(column: &mut Scratch<V, S>, group: FallGroup, extent: Range<usize>) -> usize {
    // Two empty layers lie on top.
    let (over, mut interfaces) = (extent.end, Interfaces::above(column, group.lead, extent.end - 1));
    (column.values[over][slot::INTERFACE], column.values[over + 1][slot::INTERFACE]) = (interfaces.last, V::zero());
    let thickness = Layer::read(column, group.lead, over).thickness;
    for k in [over, over + 1] {
        column.values[k][slot::STRETCHED] = thickness;
        each_member!(group, |species| column.set(Profile::Content(species), k, V::zero()));
    }

    descend!(interfaces, column, extent, |k, _above| carry_layer(column, group, k, interfaces.last));
    // Then the empty layers below. `reach` is how much further the cloud's base may fall, m, with a margin for
    // rounding.
    let (mut k, mut reach) = (extent.start, interfaces.last * 1.01);
    while k > 0 {
        k -= 1;
        carry_layer(column, group, k, interfaces.descend(column, k));
        reach = reach - column.get(Profile::Thickness, k);
        // Where an interface rises, a level gets water from the layer below it.
        if !(reach.gt(0.0) | interfaces.last.lt(0.0)).any() {
            break;
        }
    }
    k
}

/// Carries layer `k` down, given the distance of its `bottom` interface.
#[inline(always)]
fn carry_layer<V: Lanes, S: Species>(column: &mut Scratch<V, S>, group: FallGroup, k: usize, bottom: V) {
    column.prefetcher.advance::<V>(2);
    column.set(Profile::InterfaceDistance(group.lead), k, bottom);
    each_member!(group, |species| {
        let mass = AirLayer::read(column, k).mass_of(column.get(Profile::Water(species), k));
        let Layer { thickness, content } = Layer::carried(column, species, k, mass);
        column.values[k][slot::STRETCHED] = thickness;
        column.set(Profile::Content(species), k, content);
    });
}

/// Upwind sedimentation in the lowest `levels`. Returns what reaches the ground, kg m⁻², and the columns that would
/// need too many sub-steps.
#[inline(always)]
pub fn upwind<V: Lanes, S: Species>(
    column: &mut Scratch<V, S>,
    extents: &Extents,
    levels: usize,
    c: &Coefficients<V>,
) -> (Amounts<V>, V::Mask) {
    let c = &c.in_edition(Edition::Wrf30);
    for k in 0..levels {
        column.prefetcher.advance::<V>(4);
        let (cell, layer) = (Cell::read(column, k), AirLayer::read(column, k));
        sedimentation::prepare_level(column, k, &cell, layer, c);
    }

    let (mut landed, mut refused) = (Amounts::zero(), V::nowhere());
    if let Some(top) = extents.of(Ice).end.checked_sub(1) {
        (landed[Ice], refused) = sedimentation::upwind_ice(column, top, c);
    }
    if let Some(top) = extents.of(Rain).end.max(extents.of(Snow).end).checked_sub(1) {
        let mut warm_levels = top + 1;
        while warm_levels > 0 && !column.get(Profile::Temperature, warm_levels - 1).gt(c.melting_point).any() {
            warm_levels -= 1;
        }
        let (mut steps, mut rain, mut snow) = (SubSteps::of_rain_and_snow(column, levels), V::zero(), V::zero());
        while let Some(share) = steps.next_share() {
            let through = sedimentation::upwind_step(column, top, share, c);
            (rain, snow) = (rain + through[0], snow + through[1]);
            for k in 0..warm_levels {
                column.prefetcher.advance::<V>(4);
                sedimentation::melt(column, k, share, c);
            }
        }
        (landed[Rain], landed[Snow], refused) = (kilograms(rain), kilograms(snow), refused | steps.refused);
    }
    (landed, refused)
}
