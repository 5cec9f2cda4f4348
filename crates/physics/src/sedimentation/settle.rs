//! Giving each cell what sedimentation has left in it.

use super::mass::{MASS_UNIT, kilograms, kilograms_or_a_trace};
use crate::cell::GridPoint;
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment};
use crate::number::Real;
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::species::{Amounts, Species};
use crate::water::Water::Rain;

/// Gives a cell the `masses` that sedimentation has left in its layer of some `thickness`. `dry` is what
/// [`Cell::is_dry`](crate::Cell::is_dry) says of it. Returns where a step may change the cell.
/// Elsewhere it is now clear air, and would keep its bits.
#[inline(always)]
pub fn settle<R: Real, S: Species>(
    point: &mut GridPoint<R, S>,
    masses: Amounts<R>,
    thickness: R,
    dry: R::Mask,
    recorder: &mut RateRecorder<R, impl Column<R>>,
    c: &Coefficients<R>,
) -> R::Mask {
    let (before, melted) = (point.cell, point[Environment::Melted]);
    let (start, per_air_mass) = (before.cleaned(), (point[Environment::Density] * thickness).recip());
    let mut landed = start;
    if S::edition(c.edition).falls_upwind() {
        each!(S::FALLING, |species| landed[species] = kilograms_or_a_trace(masses[species] * per_air_mass));
    } else {
        each!(S::FALLING, |species| landed[species] = kilograms(masses[species] * per_air_mass));
    }

    // In dry air a trace would evaporate and change neither vapour nor temperature, so it is just zeroed.
    // WRF's advection leaves nothing but traces in a third of a storm's cloudy cells.
    let stays = landed.has_more_than_a_trace(c) | melted.has_bits() | !dry;
    point.cell = landed.with_condensate_only_if(stays);
    point[Environment::RainBeforeFall] = start[Rain];

    if recorder.is_recording() {
        let mut fallen = start;
        each!(S::FALLING, |species| fallen[species] = masses[species] * per_air_mass * MASS_UNIT);
        let mut change = fallen;
        each!(S::FALLING, |species| change[species] = fallen[species] - start[species]);
        // What melted on the way is recorded when the cell is stepped.
        change.convert(Rate::SnowMelting, -melted);
        recorder.zeroing(&before, &start);
        recorder.sedimentation(&change);
        recorder.zeroing(&fallen, &point.cell);
    }
    stays
}
