//! The processes that compete for a cell's water, and the limits that keep them within it.

use super::Coefficients;
use super::air::{Air, Heat};
use super::cell::Cell;
use super::cloud::cloud_to_rain;
use super::ice::{Crystals, ice_to_snow, nucleation_demand};
use super::rain::{Rain, vapour_to_rain};
use super::saturation::{Saturation, half_way_at_most};
use super::snow::{Snow, snow_collects_ice};
use super::spectrum::Spectrum;
use crate::number::{Mask, Real, select};

/// What each process moves in a minor step, kg kg⁻¹. Those from vapour may be negative.
pub struct Transfers<R> {
    /// `praut`.
    pub cloud_to_rain: R,
    /// `pracw`.
    pub rain_collects_cloud: R,
    /// `prevp`.
    pub vapour_to_rain: R,
    /// `psacw` at or below T0, where the collected cloud freezes on the snow.
    pub riming: R,
    /// `psacw` above T0, where it runs off as rain.
    pub shedding: R,
    /// `psaci`.
    pub snow_collects_ice: R,
    /// `psaut`.
    pub ice_to_snow: R,
    /// `pidep`.
    pub vapour_to_ice: R,
    /// `psdep`.
    pub vapour_to_snow: R,
    /// `pigen`.
    pub nucleation: R,
}

/// What the processes read besides the cell's water.
pub struct Surroundings<R> {
    pub air: Air<R>,
    /// 1/ρ, m³ kg⁻¹.
    pub per_density: R,
    pub heat: Heat<R>,
    /// From before the fall.
    pub saturation: Saturation<R>,
    /// The supercooling that sets the number of snowflakes, K.
    pub snow_supercooling: R,
}

impl<R: Real> Transfers<R> {
    /// What each process would move if it were alone.
    #[inline(always)]
    pub fn new(cell: &Cell<R>, around: &Surroundings<R>, c: &Coefficients<R>) -> Self {
        let Surroundings { air, per_density, heat, saturation, snow_supercooling } = around;
        let zero = R::zero();
        let resistance = air.resistance(c);
        let cold = air.supercooling.gt(0.0);

        let (rain_collects_cloud, vapour_to_rain) = if cell.rain.gt(0.0).any() {
            let drops = Spectrum::<R, Rain>::new(cell.rain, air.density, air.supercooling, c);
            let over_water = saturation.over_water(c);
            let growth = resistance.growth(cell.vapour, over_water, heat.vaporisation, c);
            let excess = cell.vapour.max(c.least) - over_water;
            (drops.collects_cloud(cell.rain, cell.cloud, c), vapour_to_rain(cell.rain, &drops, air, growth, excess))
        } else {
            (zero, zero)
        };

        let flakes = Spectrum::<R, Snow>::new(cell.snow, air.density, *snow_supercooling, c);
        let collected = flakes.collects_cloud(cell.snow, cell.cloud, c);
        let shedding = collected.only_if(air.supercooling.lt(0.0));
        let mut moved = Self {
            cloud_to_rain: cloud_to_rain(cell.cloud, c),
            rain_collects_cloud,
            vapour_to_rain,
            riming: collected - shedding,
            shedding,
            snow_collects_ice: zero,
            ice_to_snow: zero,
            vapour_to_ice: zero,
            vapour_to_snow: zero,
            nucleation: zero,
        };
        if !cold.any() {
            return moved;
        }

        // Ice, snow and new crystals draw on the supersaturation in that order.
        let over_ice = saturation.over_ice(c);
        let growth = resistance.growth(cell.vapour, over_ice, c.sublimation, c);
        let mut supply =
            VapourSupply { excess: cell.vapour.max(c.least) - over_ice, taken: vapour_to_rain, open: cold };
        if (cold & cell.ice.gt(0.0)).any() {
            let crystals = Crystals::new(cell.ice, air.density.value);
            moved.snow_collects_ice = snow_collects_ice(cell.snow, &flakes, cell.ice, &crystals, air.supercooling, c);
            moved.ice_to_snow = ice_to_snow(cell.ice, *per_density).only_if(cold);
            moved.vapour_to_ice = supply.deposit_on(cell.ice, growth * crystals.capacity());
        }
        if (cold & cell.snow.gt(0.0)).any() {
            moved.vapour_to_snow = supply.deposit_on(cell.snow, growth * flakes.capacity(air));
        }
        let nucleating = supply.open & supply.excess.gt(0.0);
        if nucleating.any() {
            let demand = nucleation_demand(cell.ice, *per_density, air.supercooling);
            moved.nucleation = demand.min(supply.excess).min(supply.left()).only_if(nucleating);
        }
        moved
    }

    /// Scales the processes down where together they would take more than there is, then moves the
    /// water and its latent heat. A species may end below 0 by rounding, or by up to qmin.
    #[inline(always)]
    pub fn apply(&mut self, cell: &mut Cell<R>, heat: Heat<R>, c: &Coefficients<R>) {
        let no_cloud = limit(cell.cloud, self.cloud_loss(), c, self.of_cloud());
        let no_ice = limit(cell.ice, self.ice_loss(), c, self.of_ice());
        // These two bind only in wrf3.0, where the saturation vapour pressure exceeds the pressure.
        let rescaled = limit(cell.rain, self.rain_loss(), c, self.of_rain())
            | limit(cell.snow, self.snow_loss(), c, self.of_snow());

        // A species that was used up ends at exactly 0: a residue would count as cloud in the next step.
        cell.cloud = (cell.cloud - self.cloud_loss()).only_if(!no_cloud | rescaled);
        cell.ice = (cell.ice - self.ice_loss()).only_if(!no_ice | rescaled);
        cell.rain = cell.rain - self.rain_loss();
        cell.snow = cell.snow - self.snow_loss();

        let deposited = self.vapour_to_snow + self.vapour_to_ice + self.nucleation;
        cell.vapour = cell.vapour - (deposited + self.vapour_to_rain);
        let freezing = (c.sublimation - heat.vaporisation) * self.riming;
        let released = c.sublimation.mul_add(deposited, heat.vaporisation.mul_add(self.vapour_to_rain, freezing));
        cell.temperature = heat.warmed(cell.temperature, released);
    }

    #[inline(always)]
    fn cloud_loss(&self) -> R {
        self.cloud_to_rain + self.rain_collects_cloud + (self.riming + self.shedding)
    }

    #[inline(always)]
    fn of_cloud(&mut self) -> [&mut R; 4] {
        [&mut self.cloud_to_rain, &mut self.rain_collects_cloud, &mut self.riming, &mut self.shedding]
    }

    #[inline(always)]
    fn ice_loss(&self) -> R {
        self.ice_to_snow + self.snow_collects_ice - (self.nucleation + self.vapour_to_ice)
    }

    #[inline(always)]
    fn of_ice(&mut self) -> [&mut R; 4] {
        [&mut self.ice_to_snow, &mut self.snow_collects_ice, &mut self.nucleation, &mut self.vapour_to_ice]
    }

    #[inline(always)]
    fn rain_loss(&self) -> R {
        -(self.cloud_to_rain + self.rain_collects_cloud + self.shedding + self.vapour_to_rain)
    }

    #[inline(always)]
    fn of_rain(&mut self) -> [&mut R; 4] {
        [&mut self.cloud_to_rain, &mut self.rain_collects_cloud, &mut self.shedding, &mut self.vapour_to_rain]
    }

    #[inline(always)]
    fn snow_loss(&self) -> R {
        -(self.ice_to_snow + self.snow_collects_ice + self.riming + self.vapour_to_snow)
    }

    #[inline(always)]
    fn of_snow(&mut self) -> [&mut R; 4] {
        [&mut self.ice_to_snow, &mut self.snow_collects_ice, &mut self.riming, &mut self.vapour_to_snow]
    }
}

/// Scales a species' processes alike where their net `loss` exceeds what it `holds`, and says where.
#[inline(always)]
fn limit<R: Real>(holds: R, loss: R, c: &Coefficients<R>, processes: [&mut R; 4]) -> R::Mask {
    let available = holds.max(c.least);
    let overdrawn = loss.gt(available);
    if overdrawn.any() {
        let share = available / loss.max(available);
        for amount in processes {
            *amount = *amount * share;
        }
    }
    overdrawn
}

/// The vapour above saturation over ice, as the cold processes share it out.
struct VapourSupply<R: Real> {
    /// Negative in dry air, kg kg⁻¹.
    excess: R,
    /// By the processes so far, kg kg⁻¹.
    taken: R,
    /// Where the air is cold and they have not yet brought it to saturation.
    open: R::Mask,
}

impl<R: Real> VapourSupply<R> {
    #[inline(always)]
    fn left(&self) -> R {
        self.excess - self.taken
    }

    /// Deposition on a species, or its sublimation if negative, kg kg⁻¹. It goes at most half way to
    /// saturation. WRF's `pidep` for ice (HDC 9), and `psdep` for snow (HDC 14).
    #[inline(always)]
    fn deposit_on(&mut self, holds: R, unlimited: R) -> R {
        let active = self.open & holds.gt(0.0);
        let limited = half_way_at_most(unlimited, self.excess, holds);
        let amount = select(unlimited.lt(0.0), limited.max(self.left()), limited.min(self.left())).only_if(active);
        self.taken = self.taken + amount;
        self.open = self.open & !(active & self.taken.abs().ge(self.excess.abs()));
        amount
    }
}
