//! The processes that compete for a cell's water in WSM6.

use super::collection::{Collider, efficiency, ice_collects_rain};
use super::graupel::{evaporates_as_it_melts, melted_by_water, snow_to_graupel};
use crate::cell::Cell;
use crate::cloud::cloud_to_rain;
use crate::coefficients::Coefficients;
use crate::column::Column;
use crate::deposition::VapourSupply;
use crate::field::Field;
use crate::ice::{Crystals, ice_to_snow, nucleation, sticking};
use crate::mixture::Mixture;
use crate::number::{Mask, Real};
use crate::process_set::ProcessSet;
use crate::rain::{rain_collects_cloud, vapour_to_rain};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::snow::riming_efficiency;
use crate::spectrum::Spectrum;
use crate::step::Background;
use crate::transfers::Transfers;
use crate::water::Water::{Cloud, Graupel, Ice, Rain, Snow, Vapour};

transfers! {
    /// Under WRF's names. Those from vapour may be negative.
    Processes {
        praut: CloudToRain,
        pracw: RainCollectsCloud,
        paacw: MeanRiming,
        paacw_snow: MeanRimingToSnow,
        paacw_shed: MeanShedding,
        psaut: IceToSnow,
        praci: RainCollectsIce,
        praci_snow: RainCollectsIceToSnow,
        psaci: SnowCollectsIce,
        pgaci: GraupelCollectsIce,
        piacr: IceCollectsRain,
        piacr_snow: IceCollectsRainToSnow,
        psacr: SnowCollectsRain,
        psacr_snow: SnowCollectsRainToSnow,
        pgacr: GraupelCollectsRain,
        pracs: RainCollectsSnow,
        pgaut: SnowToGraupel,
        pseml: EnhancedSnowMelting,
        pgeml: EnhancedGraupelMelting,
        prevp: VapourToRain,
        pidep: VapourToIce,
        psdep: VapourToSnow,
        pgdep: VapourToGraupel,
        pigen: Nucleation,
        psevp: VapourToMeltingSnow,
        pgevp: VapourToMeltingGraupel,
    }
}

/// Below this mixing ratio rain, or snow, is too light to make graupel when it freezes, kg kg⁻¹.
const LIGHT: f64 = 1e-4;

/// The cloud water that snow and graupel would each collect, kg kg⁻¹. Only their mean acts.
#[derive(Clone, Copy)]
pub struct Riming<R> {
    psacw: R,
    pgacw: R,
}

/// The precipitation of a cell.
struct Precipitation<'a, R: Real> {
    drops: Spectrum<'a, R>,
    flakes: Spectrum<'a, R>,
    pellets: Spectrum<'a, R>,
    mixture: Mixture<R>,
}

impl<R: Real> Processes<R> {
    /// What each would move if it were alone.
    #[inline(always)]
    pub fn new<S>(
        cell: &Cell<R, S>,
        glaciated: bool,
        background: &Background<R>,
        c: &Coefficients<R>,
    ) -> (Self, Riming<R>) {
        let air = background.air(cell.temperature, c);
        let (resistance, u) = (air.resistance(c), air.supercooling);
        let (cold, warm) = (u.gt(0.0), u.lt(0.0));
        let falling = Precipitation {
            drops: Spectrum::new(Rain, cell[Rain], air.density, u, c),
            flakes: Spectrum::new(Snow, cell[Snow], air.density, u, c),
            pellets: Spectrum::new(Graupel, cell[Graupel], air.density, u, c),
            mixture: Mixture::new(cell[Snow], cell[Graupel]),
        };
        let Precipitation { drops, flakes, pellets, mixture } = &falling;
        let crystals = Crystals::new(cell[Ice], air.density.value, c);
        let mut moved = Self::none(glaciated);

        // Snow and graupel each gain their mean riming, which above T0 runs off as rain.
        let riming = falling.riming(cell[Cloud], glaciated, c);
        let paacw = mixture.mean(riming.psacw, riming.pgacw);
        (moved.paacw, moved.paacw_snow) = (paacw.only_if(!warm), paacw.only_if(!warm));
        moved.paacw_shed = (paacw + paacw).only_if(warm);
        if !glaciated {
            moved.praut = cloud_to_rain(cell[Cloud], c);
            moved.pracw = rain_collects_cloud(drops, cell[Cloud], c);
        }
        moved.collide(&falling, &crystals, glaciated, u, c);

        // Above T0 the rain that snow and graupel collect stays rain, but helps to melt them.
        let melting = warm & (cell[Snow] + cell[Graupel]).gt(0.0);
        if !glaciated && (melting | cell[Rain].gt(0.0)).any() {
            let over_water =
                resistance.against(cell[Vapour], background.saturation.over_water(c), background.heat.vaporisation, c);
            moved.prevp = vapour_to_rain(drops, &air, over_water, c);
            if melting.any() {
                let (by_snow, by_graupel) = (paacw + moved.psacr, paacw + moved.pgacr);
                moved.pseml = melted_by_water(cell[Snow], by_snow, &air, c.factor(Rate::EnhancedSnowMelting), c);
                moved.pgeml =
                    melted_by_water(cell[Graupel], by_graupel, &air, c.factor(Rate::EnhancedGraupelMelting), c);
                moved.psevp = evaporates_as_it_melts(flakes, &air, over_water, c.factor(Rate::VapourToMeltingSnow));
                moved.pgevp = evaporates_as_it_melts(pellets, &air, over_water, c.factor(Rate::VapourToMeltingGraupel));
            }
        }
        (moved.psacr, moved.pgacr) = (moved.psacr.only_if(!warm), moved.pgacr.only_if(!warm));
        moved.divide(cell[Rain].lt(LIGHT), cell[Snow].lt(LIGHT));
        if !cold.any() {
            return (moved, riming);
        }

        moved.psaut = ice_to_snow(cell[Ice], &air, c);
        moved.pgaut = snow_to_graupel(cell[Snow], u, c);

        // Ice, snow, graupel and new crystals draw on the supersaturation in that order.
        let over_ice = resistance.against(cell[Vapour], background.saturation.over_ice(c), c.heat.sublimation, c);
        let mut supply = VapourSupply::new(over_ice, moved.prevp, cold);
        if (cold & cell[Ice].gt(0.0)).any() {
            let capacitance = crystals.capacitance(crystals.capped_diameter);
            moved.pidep = supply.deposit_on(capacitance, cell[Ice], c.factor(Rate::VapourToIce));
        }
        if (cold & cell[Snow].gt(0.0)).any() {
            moved.psdep = supply.deposit_on(flakes.capacitance(&air), cell[Snow], c.factor(Rate::VapourToSnow));
        }
        if (cold & cell[Graupel].gt(0.0)).any() {
            moved.pgdep = supply.deposit_on(pellets.capacitance(&air), cell[Graupel], c.factor(Rate::VapourToGraupel));
        }
        moved.pigen = nucleation(cell[Ice], &air, &supply, c);
        (moved, riming)
    }

    /// The collisions among ice, rain, snow and graupel, as if all that froze made graupel.
    #[inline(always)]
    fn collide(
        &mut self,
        falling: &Precipitation<R>,
        crystals: &Crystals<R>,
        glaciated: bool,
        supercooling: R,
        c: &Coefficients<R>,
    ) {
        let Precipitation { drops, flakes, pellets, mixture } = falling;
        let (cold, frozen) = (supercooling.gt(0.0), flakes.present | pellets.present);
        let icy = cold & crystals.mixing_ratio.gt(c.qmin);
        if !((drops.present & (frozen | icy)) | (frozen & icy)).any() {
            return;
        }
        let (one, mean_speed) = (R::from(1.0), mixture.mean(flakes.fall_speed().value(), pellets.fall_speed().value()));
        let snow = Collider::new(flakes, flakes.intercept_factor.value(), mean_speed);
        let graupel = Collider::new(pellets, one, mean_speed);
        if (frozen & icy).any() {
            let sticking = sticking(supercooling).value();
            self.psaci = snow.collects_ice(crystals, cold, sticking * c.factor(Rate::SnowCollectsIce), c);
            self.pgaci = graupel.collects_ice(crystals, cold, sticking * c.factor(Rate::GraupelCollectsIce), c);
        }
        if glaciated || !drops.present.any() {
            return;
        }
        let rain = Collider::new(drops, one, drops.fall_speed().value());
        self.psacr = snow.collects(&rain, c.factor(Rate::SnowCollectsRain), c);
        self.pgacr = graupel.collects(&rain, c.factor(Rate::GraupelCollectsRain), c);
        if (cold & drops.present).any() {
            let holds = efficiency(drops.mixing_ratio, crystals.mixing_ratio, drops.present, c);
            self.praci = rain.collects_ice(crystals, cold, holds * c.factor(Rate::RainCollectsIce), c);
            self.piacr = ice_collects_rain(crystals, drops, cold, c);
            self.pracs =
                rain.collects(&snow, c.snow.collected_density * c.factor(Rate::RainCollectsSnow), c).only_if(cold);
        }
    }

    /// Light rain freezes into snow rather than graupel: on ice, and on snow that is light too and so stays snow.
    #[inline(always)]
    fn divide(&mut self, light_rain: R::Mask, light_snow: R::Mask) {
        let both_light = light_rain & light_snow;
        (self.praci_snow, self.praci) = (self.praci.only_if(light_rain), self.praci.only_if(!light_rain));
        (self.piacr_snow, self.piacr) = (self.piacr.only_if(light_rain), self.piacr.only_if(!light_rain));
        (self.psacr_snow, self.psacr) = (self.psacr.only_if(both_light), self.psacr.only_if(!both_light));
        self.pracs = self.pracs.only_if(!both_light);
    }

    /// Records the riming of snow and of graupel, and the sums that WRF-Chem's scavenging reads.
    #[inline(always)]
    pub fn record_scavenging(
        &self,
        Riming { psacw, pgacw }: Riming<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
    ) {
        recorder.record(Rate::Riming, psacw);
        recorder.record(Rate::GraupelRiming, pgacw);
        let from_cloud = self.praut + self.pracw + psacw + pgacw + self.paacw_shed.mul_add(0.5, self.paacw);
        let from_ice = self.praci + self.praci_snow + self.psaci + self.pgaci + self.psaut;
        recorder.scavenging(Field::Rainprod, from_cloud + from_ice);
        recorder.scavenging(Field::Evapprod, -(self.prevp + self.psevp + self.pgevp + self.psdep + self.pgdep));
    }
}

impl<R: Real> Precipitation<'_, R> {
    #[inline(always)]
    fn riming(&self, cloud: R, glaciated: bool, c: &Coefficients<R>) -> Riming<R> {
        let Self { flakes, pellets, .. } = self;
        if glaciated || !(cloud.gt(c.qmin) & (flakes.present | pellets.present)).any() {
            return Riming { psacw: R::zero(), pgacw: R::zero() };
        }
        let by_snow = efficiency(flakes.mixing_ratio, cloud, flakes.present, c) * riming_efficiency(c);
        let by_graupel = efficiency(pellets.mixing_ratio, cloud, pellets.present, c) * c.factor(Rate::GraupelRiming);
        Riming { psacw: flakes.collects_cloud(cloud, by_snow, c), pgacw: pellets.collects_cloud(cloud, by_graupel, c) }
    }
}
