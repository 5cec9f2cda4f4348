//! wrf3.0's fall: upwind steps at speeds that are found once, as many steps as keep anything from
//! crossing more than one layer in each.

use super::{Level, MASS_UNIT, kilograms};
use crate::number::{Mask, Real};
use crate::scheme::air::{Air, Heat};
use crate::scheme::column::{Column, Profile, Species};
use crate::scheme::snow::melting_rate;
use crate::scheme::spectrum::Spectrum;
use crate::scheme::{Coefficients, MAX_FALL_STEPS};

/// Finds the mass and the drop of the ice at level `k`.
#[inline(always)]
pub fn prepare_ice<R: Real>(column: &mut impl Column<R>, k: usize, c: &Coefficients<R>) {
    let level = Level::read(column, Species::Ice, k);
    let present = level.mixing_ratio().gt(0.0);
    let speed = if present.any() {
        Species::Ice.speed(level.mixing_ratio(), level.medium(c), c).only_if(present)
    } else {
        R::zero()
    };
    prepare(column, Species::Ice, k, &level, speed * (c.step / level.thickness));
}

/// The same for rain and snow. Empty layers have speeds too: they count in the number of steps, and
/// melted snow falls at them.
#[inline(always)]
pub fn prepare_rain_and_snow<R: Real>(column: &mut impl Column<R>, k: usize, c: &Coefficients<R>) {
    let rain = Level::read(column, Species::Rain, k);
    let snow = Level { stored: column.get(Profile::Falling(Species::Snow), k), ..rain };
    let (medium, per_speed) = (rain.medium(c), c.step / rain.thickness);
    prepare(column, Species::Rain, k, &rain, Species::Rain.speed(rain.mixing_ratio(), medium, c) * per_speed);
    prepare(column, Species::Snow, k, &snow, Species::Snow.speed(snow.mixing_ratio(), medium, c) * per_speed);
}

/// Lets ice fall for a minor step, once [`prepare_ice`] has had each level up to `top`. Returns what
/// reaches the ground in kg m⁻², and where the fall was refused for needing too many steps.
#[inline(always)]
pub fn upwind_ice<R: Real, C: Column<R>>(column: &mut C, top: usize, c: &Coefficients<R>) -> (R, R::Mask) {
    let mut courant = R::zero();
    for k in 0..top + 1 {
        courant = courant.max(column.get(Profile::Drop(Species::Ice), k));
    }

    let mut steps = Steps::new(courant, courant.gt(0.0));
    let mut landed = R::zero();
    while let Some(share) = steps.next_share() {
        let mut flow = R::zero();
        for k in (0..top + 1).rev() {
            flow = pass_on(column, Species::Ice, k, flow, share, c);
        }
        landed = landed + flow;
    }
    (kilograms(landed), steps.refused)
}

/// Lets rain and snow fall for a minor step, once [`prepare_rain_and_snow`] has had every level. `top`
/// is the highest level with either, and snow melts on its way in the lowest `warm_levels`. Wider
/// bounds give the same bits. Returns as [`upwind_ice`] does, rain first.
#[inline(always)]
pub fn upwind_rain_and_snow<R: Real, C: Column<R>>(
    column: &mut C,
    top: usize,
    warm_levels: usize,
    c: &Coefficients<R>,
) -> ([R; 2], R::Mask) {
    let (mut courant, mut most) = (R::zero(), R::zero());
    for k in 0..column.levels() {
        for species in [Species::Rain, Species::Snow] {
            courant = courant.max(column.get(Profile::Drop(species), k));
            most = most.max(column.get(Profile::Fallen(species), k));
        }
    }

    let mut steps = Steps::new(courant, most.gt(0.0));
    let (mut landed_rain, mut landed_snow) = (R::zero(), R::zero());
    while let Some(share) = steps.next_share() {
        let (mut rain, mut snow) = (R::zero(), R::zero());
        for k in (0..top + 1).rev() {
            column.between_levels();
            rain = pass_on(column, Species::Rain, k, rain, share, c);
            snow = pass_on(column, Species::Snow, k, snow, share, c);
            if k < warm_levels {
                melt(column, k, share, c);
            }
        }
        (landed_rain, landed_snow) = (landed_rain + rain, landed_snow + snow);
    }
    ([kilograms(landed_rain), kilograms(landed_snow)], steps.refused)
}

/// Stores a level's mass, and its Courant number for the whole minor step.
#[inline(always)]
fn prepare<R: Real>(column: &mut impl Column<R>, species: Species, k: usize, level: &Level<R>, courant: R) {
    column.set(Profile::Fallen(species), k, level.mixing_ratio() * level.air_mass());
    column.set(Profile::Drop(species), k, courant);
}

/// The steps that each column has left.
struct Steps<R: Real> {
    left: R,
    /// The share of the minor step that one of them takes.
    share: R,
    refused: R::Mask,
}

impl<R: Real> Steps<R> {
    /// From the largest Courant number, for the columns in which something is `falling`.
    #[inline(always)]
    fn new(courant: R, falling: R::Mask) -> Self {
        let affordable = courant.lt(f64::from(MAX_FALL_STEPS));
        let count = courant.only_if(affordable).max(0.0).floor() + 1.0;
        Self { left: count.only_if(falling & affordable), share: count.recip(), refused: falling & !affordable }
    }

    /// The next step's share, which is 0 in the columns that have finished, until all have.
    #[inline(always)]
    fn next_share(&mut self) -> Option<R> {
        let going = self.left.gt(0.0);
        self.left = self.left - 1.0;
        if going.any() { Some(self.share.only_if(going)) } else { None }
    }
}

/// One upwind step of one layer: takes in the mass from above, and returns the mass that leaves.
#[inline(always)]
fn pass_on<R: Real, C: Column<R>>(
    column: &mut C,
    species: Species,
    k: usize,
    inflow: R,
    share: R,
    c: &Coefficients<R>,
) -> R {
    let mass = column.get(Profile::Fallen(species), k);
    let outflow = mass * (column.get(Profile::Drop(species), k) * share).min(1.0);
    column.set(Profile::Fallen(species), k, mass - outflow + inflow);
    column.record(species.flux(), k, outflow * MASS_UNIT, c);
    outflow
}

/// Melts snow for one step. The flakes keep their sizes from before the fall, but the air cools.
#[inline(always)]
fn melt<R: Real>(column: &mut impl Column<R>, k: usize, share: R, c: &Coefficients<R>) {
    let snow = column.get(Profile::Fallen(Species::Snow), k);
    if !snow.gt(0.0).any() {
        return;
    }
    let level = Level::read(column, Species::Snow, k);
    let medium = level.medium(c);
    let temperature = Heat::held(column, k, c).warmed(level.temperature, -c.fusion * column.get(Profile::Melted, k));
    let air = Air::new(temperature, column.get(Profile::Pressure, k), medium.density, c);
    let flakes = Spectrum::new(level.mixing_ratio(), medium.density, medium.supercooling, c);

    let melted = (melting_rate(&flakes, &air, c) * c.step * level.air_mass()).min(snow) * share;
    column.set(Profile::Fallen(Species::Snow), k, snow - melted);
    column.add(Profile::Fallen(Species::Rain), k, melted);
    column.add(Profile::Melted, k, melted * level.air_mass().recip());
}
