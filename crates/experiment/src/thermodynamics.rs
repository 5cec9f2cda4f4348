//! Moist air, with WRF's constants. Like all that feeds an answer, these use no libm.

use std::f64::consts::LOG2_E;

use wsm5::Constants;
use wsm5_physics::number::fixed::{exp2, pow};

/// The acceleration of gravity, m s⁻².
pub const GRAVITY: f64 = 9.81;
/// The gas constant of dry air, J kg⁻¹ K⁻¹.
pub const RD: f64 = 287.0;
/// The heat capacity of dry air, J kg⁻¹ K⁻¹.
pub const CP: f64 = Constants::WRF.cpd;
/// The pressure at which θ is the temperature, Pa.
pub const BASE_PRESSURE: f64 = 1e5;

/// 1 + Rv/Rd·q: the pressure of moist air over that of its dry part, for the mixing ratio `q`.
pub fn moistening(q: f64) -> f64 {
    1.0 + Constants::WRF.rv / RD * q
}

/// The density of the dry part of the air, kg m⁻³.
pub fn dry_density(p: f64, pii: f64, th: f64, q: f64) -> f64 {
    p / (RD * pii * th * moistening(q))
}

/// The Exner function Π at a pressure in Pa.
pub fn exner(p: f64) -> f64 {
    pow(p / BASE_PRESSURE, RD / CP)
}

/// The pressure at a value of the Exner function, Pa.
pub fn pressure(pii: f64) -> f64 {
    BASE_PRESSURE * pow(pii, CP / RD)
}

/// The saturation vapour pressure over water, Pa. It is the schemes' own, so that they find 100 % to be saturated.
pub fn saturation_pressure(temperature: f64) -> f64 {
    let Constants { cpv, cliq, rv, xlv0, t0c, psat, .. } = Constants::WRF;
    let (triple_point, power) = (t0c + 0.01, (cliq - cpv) / rv);
    let ratio = triple_point / temperature;
    psat * pow(ratio, power) * exp2(LOG2_E * (power + xlv0 / (rv * triple_point)) * (1.0 - ratio))
}

/// The mixing ratio of vapour whose own pressure is `e` in air at the pressure `p`.
pub fn mixing_ratio(e: f64, p: f64) -> f64 {
    Constants::WRF.ep2 * e / (p - e).max(0.0)
}
