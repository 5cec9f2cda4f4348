//! wrf3.0's fall: upwind steps at speeds that are found once, as many steps as keep anything from
//! crossing more than one layer in each.

use super::{Level, MASS_UNIT, Medium, drop_of, kilograms};
use crate::number::{Mask, Real};
use crate::scheme::air::{Air, Heat};
use crate::scheme::column::{Column, Profile, Species};
use crate::scheme::snow::melting_rate;
use crate::scheme::spectrum::Spectrum;
use crate::scheme::{Coefficients, MAX_FALL_STEPS};

/// Lets ice fall for a minor step. `top` is the highest level with any, or a higher one. Returns what
/// reaches the ground in kg m⁻², and where the fall was refused for needing too many steps.
#[inline(always)]
pub fn upwind_ice<R: Real, C: Column<R>>(column: &mut C, top: usize, c: &Coefficients<R>) -> (R, R::Mask) {
    let mut courant = R::zero();
    for k in 0..top as u32 + 1 {
        courant = courant.max(column.get(Profile::Courant(Species::Ice), k as usize));
    }

    let mut steps = Steps::new(courant, courant.gt(0.0));
    let mut landed = R::zero();
    while let Some(share) = steps.next_share() {
        let mut flow = R::zero();
        for k in downwards(top) {
            flow = pass_on(column, Species::Ice, k, flow, share, c);
        }
        landed = landed + flow;
    }
    (kilograms(landed), steps.refused)
}

/// One step of rain and snow from `top` down, after which snow must [`melt`] at each warm level.
/// Returns the masses of rain and snow that land.
#[inline(always)]
pub fn upwind_step<R: Real>(column: &mut impl Column<R>, top: usize, share: R, c: &Coefficients<R>) -> [R; 2] {
    let (mut rain, mut snow) = (R::zero(), R::zero());
    for k in downwards(top) {
        column.between_levels();
        rain = pass_on(column, Species::Rain, k, rain, share, c);
        snow = pass_on(column, Species::Snow, k, snow, share, c);
    }
    [rain, snow]
}

/// Tells the empty layers that are too thick for their speeds to add a step.
pub struct Calm<R> {
    /// The least ρ·Δz² of such a layer, kg m⁻¹.
    least: R,
}

impl<R: Real> Calm<R> {
    #[inline(always)]
    pub fn new(c: &Coefficients<R>) -> Self {
        // Rain is the faster, and its drop goes with 1/sqrt(ρ).
        let drop = drop_of(Species::Rain, R::zero(), Medium::new(R::from(1.0), c.melting_point, c), c);
        Self { least: drop * drop * 1.01 }
    }

    #[inline(always)]
    pub fn holds(&self, [density, thickness]: [R; 2]) -> R::Mask {
        (density * thickness * thickness).gt(self.least)
    }
}

/// The steps that each column has left.
pub struct Steps<R: Real> {
    left: R,
    /// The share of the minor step that one of them takes.
    share: R,
    /// Where it would need too many.
    pub refused: R::Mask,
}

impl<R: Real> Steps<R> {
    /// Rain and snow take their steps together. Above the lowest `levels` all must be empty and [calm](Calm).
    #[inline(always)]
    pub fn of_rain_and_snow(column: &impl Column<R>, levels: usize) -> Self {
        let (mut courant, mut most) = (R::zero(), R::zero());
        for k in 0..levels as u32 {
            for species in [Species::Rain, Species::Snow] {
                courant = courant.max(column.get(Profile::Courant(species), k as usize));
                most = most.max(column.get(Profile::Fallen(species), k as usize));
            }
        }
        Self::new(courant, most.gt(0.0))
    }

    /// From the largest Courant number, for the columns in which something is `falling`.
    #[inline(always)]
    fn new(courant: R, falling: R::Mask) -> Self {
        let affordable = courant.lt(f64::from(MAX_FALL_STEPS));
        let count = courant.only_if(affordable).max(0.0).floor() + 1.0;
        Self { left: count.only_if(falling & affordable), share: count.recip(), refused: falling & !affordable }
    }

    /// The next step's share, which is 0 in the columns that have finished, until all have.
    #[inline(always)]
    pub fn next_share(&mut self) -> Option<R> {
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
    let outflow = mass * (column.get(Profile::Courant(species), k) * share).min(1.0);
    column.set(Profile::Fallen(species), k, mass - outflow + inflow);
    column.record(species.flux(), k, outflow * MASS_UNIT, c);
    outflow
}

/// Melts snow for one step. The flakes keep their sizes from before the fall, but the air cools.
#[inline(always)]
pub fn melt<R: Real>(column: &mut impl Column<R>, k: usize, share: R, c: &Coefficients<R>) {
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

/// The levels from `top` down, counted in 32 bits, which a GPU does twice as fast.
#[inline(always)]
fn downwards(top: usize) -> impl Iterator<Item = usize> {
    (0..top as u32 + 1).rev().map(|k| k as usize)
}
