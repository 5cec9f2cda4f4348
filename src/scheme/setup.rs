//! What a handle has chosen, and what follows from its parameters. It is worked out once.

use core::f64::consts::PI;

use super::parameters::{Parameters, Values};
use super::particles::{PLATE, Particles, SPHERE, g};
use super::variant::{Edition, Scheme};
use crate::number::Log;
use crate::number::fixed::pow;

/// The most that snow's intercept grows to in the cold, m⁻⁴.
const MOST_FLAKES: f64 = 1e11;

/// The physics of a handle.
#[derive(Clone, Copy)]
pub struct Setup {
    pub scheme: Scheme,
    pub edition: Edition,
    /// Whether the semi-Lagrangian fall, and WSM6's limits on melting snow and graupel, conserve water.
    pub conserve: bool,
    pub(super) values: Values,
    pub(super) rain: Particles<f64>,
    pub(super) snow: Particles<f64>,
    pub(super) graupel: Particles<f64>,
    /// The bound on F.
    pub(super) most_enrichment: Log<f64>,
    /// 20π²·N0r.
    pub(super) drop_freezing: Log<f64>,
    /// π/24·ar·G(6 + br).
    pub(super) drop_sweep: Log<f64>,
    pub(super) crystal_diameter: Log<f64>,
    pub(super) largest_crystal: Log<f64>,
    /// The content of ice when all its crystals are of the largest size, kg m⁻³.
    pub(super) most_ice: f64,
}

impl Setup {
    pub fn new(scheme: Scheme, edition: Edition, conserve: bool, parameters: &Parameters) -> Self {
        let values = parameters.values();
        let Values { n0r, avtr, bvtr, n0s, avts, bvts, n0g, avtg, bvtg, .. } = values;
        Self {
            scheme,
            edition: if scheme == Scheme::Wsm5 { edition } else { Edition::Wrf4 },
            conserve,
            values,
            rain: Particles::new(SPHERE, n0r, [avtr, bvtr], 8e4),
            snow: Particles::new(PLATE, n0s, [avts, bvts], 1e5),
            graupel: Particles::new(SPHERE, n0g, [avtg, bvtg], if values.hail_opt == 1.0 { 2e4 } else { 6e4 }),
            most_enrichment: (MOST_FLAKES / n0s).into(),
            drop_freezing: (20.0 * PI * PI * n0r).into(),
            drop_sweep: (PI / 24.0 * avtr * g(6.0 + bvtr)).into(),
            crystal_diameter: values.dicon.into(),
            largest_crystal: values.dimax.into(),
            most_ice: 2.08e22 * pow(values.dimax, 8.0),
        }
    }
}
