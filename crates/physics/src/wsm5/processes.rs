//! The processes that compete for a cell's water in WSM5.

use core::f64::consts::PI;

use crate::cell::Cell;
use crate::cloud::cloud_to_rain;
use crate::coefficients::Coefficients;
use crate::column::Column;
use crate::deposition::VapourSupply;
use crate::ice::{Crystals, ice_to_snow, nucleation, sticking};
use crate::number::{Mask, Real};
use crate::process_set::ProcessSet;
use crate::rain::{rain_collects_cloud, vapour_to_rain};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::snow::riming_efficiency;
use crate::spectrum::Spectrum;
use crate::step::Background;
use crate::transfers::Transfers;
use crate::water::Water::{Cloud, Ice, Rain, Snow, Vapour};

transfers! {
    /// Under WRF's names. Those from vapour may be negative.
    Processes {
        praut: CloudToRain,
        pracw: RainCollectsCloud,
        psaut: IceToSnow,
        psaci: SnowCollectsIce,
        psacw: Riming,
        psacw_shed: Shedding,
        psdep: VapourToSnow,
        pidep: VapourToIce,
        pigen: Nucleation,
        prevp: VapourToRain,
    }
}

impl<R: Real> Processes<R> {
    /// What each would move if it were alone. `snow_supercooling` sets the number of snowflakes, K.
    #[inline(always)]
    pub fn new<S>(
        cell: &Cell<R, S>,
        glaciated: bool,
        background: &Background<R>,
        snow_supercooling: R,
        c: &Coefficients<R>,
    ) -> Self {
        let air = background.air(cell.temperature, c);
        let (resistance, cold) = (air.resistance(c), air.supercooling.gt(0.0));
        let mut moved = Self::none(glaciated);

        if !glaciated && cell[Rain].gt(0.0).any() {
            let drops = Spectrum::new(Rain, cell[Rain], air.density, air.supercooling, c);
            let over_water =
                resistance.against(cell[Vapour], background.saturation.over_water(c), background.heat.vaporisation, c);
            moved.pracw = rain_collects_cloud(&drops, cell[Cloud], c);
            moved.prevp = vapour_to_rain(&drops, &air, over_water, c);
        }

        let flakes = Spectrum::new(Snow, cell[Snow], air.density, snow_supercooling, c);
        if !glaciated {
            // The cloud that snow collects freezes on it, or above T0 runs off as rain.
            let collected = flakes.collects_cloud(cell[Cloud], riming_efficiency(c), c);
            moved.psacw_shed = collected.only_if(air.supercooling.lt(0.0));
            moved.psacw = collected - moved.psacw_shed;
            moved.praut = cloud_to_rain(cell[Cloud], c);
        }
        if !cold.any() {
            return moved;
        }

        // Ice, snow and new crystals draw on the supersaturation in that order.
        let over_ice = resistance.against(cell[Vapour], background.saturation.over_ice(c), c.heat.sublimation, c);
        let mut supply = VapourSupply::new(over_ice, moved.prevp, cold);
        if (cold & cell[Ice].gt(0.0)).any() {
            let crystals = Crystals::new(cell[Ice], air.density.value, c);
            moved.psaci = snow_collects_ice(&flakes, &crystals, air.supercooling, c);
            moved.psaut = ice_to_snow(cell[Ice], &air, c);
            moved.pidep =
                supply.deposit_on(crystals.capacitance(crystals.diameter), cell[Ice], c.factor(Rate::VapourToIce));
        }
        if (cold & cell[Snow].gt(0.0)).any() {
            moved.psdep = supply.deposit_on(flakes.capacitance(&air), cell[Snow], c.factor(Rate::VapourToSnow));
        }
        moved.pigen = nucleation(cell[Ice], &air, &supply, c);
        moved
    }
}

/// Cloud ice that falling snow overtakes and holds, kg kg⁻¹: π/4·Ei·N0s·F·|Vs − Vi|·S(Rs)·qi·δt.
/// WRF's `psaci` (HDC 10).
#[inline(always)]
fn snow_collects_ice<R: Real>(flakes: &Spectrum<R>, crystals: &Crystals<R>, supercooling: R, c: &Coefficients<R>) -> R {
    let meeting = supercooling.gt(0.0) & flakes.present & crystals.mixing_ratio.gt(c.qmin);
    if !meeting.any() {
        return R::zero();
    }
    let (ice, intercept) = (crystals.mixing_ratio.only_if(meeting), flakes.particles.intercept);
    let efficiency = sticking(supercooling) * flakes.intercept_factor;
    let closing = ((efficiency * flakes.fall_speed()).value() - (efficiency * crystals.fall_speed()).value()).abs();
    let area = crystals.cross_section(flakes.size.value());
    closing * area * (intercept * (PI / 4.0) * c.step) * ice * c.factor(Rate::SnowCollectsIce)
}
