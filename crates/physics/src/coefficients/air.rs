//! The coefficients of moist air, which follow from the host model's constants.

use crate::constants::Constants;
use crate::number::{Log, Real, exp};
use crate::variant::Edition;

/// Water vapour, and its pressure at [saturation](crate::saturation).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vapour<R> {
    /// Ttp, K.
    pub triple_point: R,
    /// exp(1/Ttp). To the power Ttp − T it is a lower bound on Ttp/T, for the test of clear air.
    pub growth_of_ratio: Log<R>,
    /// e0: the saturation vapour pressure at the triple point, Pa.
    pub triple_pressure: R,
    pub log_triple_pressure: Log<R>,
    pub over_water: ClausiusClapeyron<R>,
    pub over_ice: ClausiusClapeyron<R>,
    /// The largest saturation vapour pressure, as a fraction of the pressure.
    pub pressure_cap: R,
    /// ε = Rd/Rv.
    pub epsilon: R,
    /// 1/Rv.
    pub per_gas_constant: R,
}

impl<R: Real> Vapour<R> {
    #[inline(always)]
    pub(super) fn new(host: &Constants, edition: Edition) -> Self {
        let triple_point = host.t0c + 0.01;
        Self {
            triple_point: triple_point.into(),
            growth_of_ratio: exp(1.0 / triple_point),
            triple_pressure: host.psat.into(),
            log_triple_pressure: host.psat.into(),
            over_water: ClausiusClapeyron::new(host.cliq, host.xlv0, triple_point, host),
            over_ice: ClausiusClapeyron::new(host.cice, host.xls, triple_point, host),
            pressure_cap: if edition.lets_water_boil() { 2.0 } else { 0.99 }.into(),
            epsilon: host.ep2.into(),
            per_gas_constant: (1.0 / host.rv).into(),
        }
    }
}

/// The two coefficients of the saturation vapour pressure over water or over ice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClausiusClapeyron<R> {
    /// A = (c − cpv)/Rv, from the heat capacity c of the condensate.
    pub power: R,
    /// exp(−(A + L/(Rv·Ttp))), from its latent heat L.
    pub decay: Log<R>,
}

impl<R: Real> ClausiusClapeyron<R> {
    #[inline(always)]
    fn new(heat_capacity: f64, latent_heat: f64, triple_point: f64, host: &Constants) -> Self {
        let power = (heat_capacity - host.cpv) / host.rv;
        Self { power: power.into(), decay: exp(-(power + latent_heat / (host.rv * triple_point))) }
    }
}

/// Heat capacities, J kg⁻¹ K⁻¹, and latent heats, J kg⁻¹.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Heats<R> {
    /// cpd.
    pub dry_capacity: R,
    /// cpv − cpd.
    pub vapour_extra_capacity: R,
    /// cpv − cliq: the change of the heat of vaporisation with temperature.
    pub vaporisation_slope: R,
    /// Lv0.
    pub vaporisation: R,
    /// Ls.
    pub sublimation: R,
    /// Lf0.
    pub fusion: R,
    /// cliq/Lf0: the ice that water melts by cooling one kelvin, for each kilogram.
    pub melting_by_water: R,
}

impl<R: Real> Heats<R> {
    #[inline(always)]
    pub(super) fn new(host: &Constants) -> Self {
        Self {
            dry_capacity: host.cpd.into(),
            vapour_extra_capacity: (host.cpv - host.cpd).into(),
            vaporisation_slope: (host.cpv - host.cliq).into(),
            vaporisation: host.xlv0.into(),
            sublimation: host.xls.into(),
            fusion: host.xlf0.into(),
            melting_by_water: (host.cliq / host.xlf0).into(),
        }
    }
}
