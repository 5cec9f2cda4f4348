//! wrf3.0's fall: upwind steps at speeds that are found once, as many steps as keep anything from
//! crossing more than one layer in each.

use super::mass::{AirLayer, MASS_UNIT, kilograms};
use super::speed::AmbientAir;
use crate::air::{Air, Heat};
use crate::bounds::MAX_FALL_STEPS;
use crate::cell::zero_if_tiny;
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment, Profile};
use crate::number::{Level, Mask, Real};
use crate::recorder::RateRecorder;
use crate::snow::snow_melts;
use crate::spectrum::Spectrum;
use crate::water::Water::{self, Ice, Rain, Snow};

/// Lets ice fall for a minor step. `top` is the highest level with any, or a higher one. Returns what
/// reaches the ground in kg m⁻², and where the fall was refused for needing too many steps.
#[inline(always)]
pub fn upwind_ice<R: Real>(column: &mut impl Column<R>, top: Level, c: &Coefficients<R>) -> (R, R::Mask) {
    let mut courant = R::zero();
    for k in 0..top + 1 {
        courant = courant.max(column.get(Profile::Courant(Ice), k));
    }

    let mut steps = SubSteps::new(courant, courant.gt(0.0));
    let mut landed = R::zero();
    while let Some(share) = steps.next_share() {
        let mut flow = R::zero();
        for k in (0..top + 1).rev() {
            flow = pass_on(column, Ice, k, flow, share, c);
        }
        landed = landed + flow;
    }
    (kilograms(landed), steps.refused)
}

/// One step of rain and snow from `top` down, after which snow must [`melt`] at each warm level.
/// Returns the masses of rain and snow that land.
#[inline(always)]
pub fn upwind_step<R: Real>(column: &mut impl Column<R>, top: Level, share: R, c: &Coefficients<R>) -> [R; 2] {
    let (mut rain, mut snow) = (R::zero(), R::zero());
    for k in (0..top + 1).rev() {
        rain = pass_on(column, Rain, k, rain, share, c);
        snow = pass_on(column, Snow, k, snow, share, c);
    }
    [rain, snow]
}

/// A test for empty layers that are so thick that their fall speeds cannot add a sub-step.
pub struct ThickLayers<R> {
    /// The least ρ·Δz² of such a layer, kg m⁻¹.
    least: R,
}

impl<R: Real> ThickLayers<R> {
    #[inline(always)]
    pub fn new(c: &Coefficients<R>) -> Self {
        // Either species may be the faster. Both speeds go with 1/sqrt(ρ).
        let ambient = AmbientAir::new(R::from(1.0), c.melting_point, c);
        let distance = ambient.speed(Rain, R::zero(), c).max(ambient.speed(Snow, R::zero(), c)) * c.step;
        Self { least: distance * distance * 1.01 }
    }

    #[inline(always)]
    pub fn holds(&self, AirLayer { density, thickness }: AirLayer<R>) -> R::Mask {
        (density * thickness * thickness).gt(self.least)
    }
}

/// The steps that each column has left.
pub struct SubSteps<R: Real> {
    left: R,
    /// The share of the minor step that one of them takes.
    share: R,
    /// Where it would need too many.
    pub refused: R::Mask,
}

impl<R: Real> SubSteps<R> {
    /// Rain and snow take their steps together. Above the lowest `levels` all must be empty and [thick](ThickLayers).
    #[inline(always)]
    pub fn of_rain_and_snow(column: &impl Column<R>, levels: Level) -> Self {
        let (mut courant, mut most) = (R::zero(), R::zero());
        for k in 0..levels {
            for species in [Rain, Snow] {
                courant = courant.max(column.get(Profile::Courant(species), k));
                most = most.max(column.get(Profile::Fallen(species), k));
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
fn pass_on<R: Real>(
    column: &mut impl Column<R>,
    species: Water,
    k: Level,
    inflow: R,
    share: R,
    c: &Coefficients<R>,
) -> R {
    let mass = column.get(Profile::Fallen(species), k);
    let outflow = mass * (column.get(Profile::Courant(species), k) * share).min(1.0);
    column.set(Profile::Fallen(species), k, mass - outflow + inflow);
    if column.keeps_terms() {
        RateRecorder { column, k, c }.flux(species, outflow * MASS_UNIT);
    }
    outflow
}

/// Melts snow for one step. The flakes keep their sizes from before the fall, but the air cools.
#[inline(always)]
pub fn melt<R: Real>(column: &mut impl Column<R>, k: Level, share: R, c: &Coefficients<R>) {
    let snow = column.get(Profile::Fallen(Snow), k);
    if !snow.gt(0.0).any() {
        return;
    }
    let (AmbientAir { density, supercooling }, air_mass) =
        (AmbientAir::read(column, k, c), AirLayer::read(column, k).mass());
    let heat = Heat::held(
        column.get(Profile::Environment(Environment::InitialTemperature), k),
        column.get(Profile::Environment(Environment::InitialVapour), k),
        c,
    );
    let temperature = heat.cooled_by_melting(
        column.get(Profile::Temperature, k),
        column.get(Profile::Environment(Environment::Melted), k),
        c,
    );
    let air = Air::new(temperature, column.get(Profile::Environment(Environment::Pressure), k), density, c);
    let flakes = Spectrum::new(Snow, zero_if_tiny(column.get(Profile::Water(Snow), k)), density, supercooling, c);

    let melted = (snow_melts(&flakes, &air, c) * air_mass).min(snow) * share;
    column.set(Profile::Fallen(Snow), k, snow - melted);
    column.add(Profile::Fallen(Rain), k, melted);
    column.add(Profile::Environment(Environment::Melted), k, melted * air_mass.recip());
}
