//! A handle's choice of physics.

use crate::parameters::{Parameter, Parameters};
use crate::particles::Moments;
use crate::variant::{Edition, Scheme};

/// The scheme, edition and parameters of a handle, with the gamma functions that are too costly to derive in each call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Setup {
    pub scheme: Scheme,
    pub edition: Edition,
    /// Whether the semi-Lagrangian fall, and WSM6's limits on melting snow and graupel, conserve water.
    pub conserve: bool,
    pub(crate) parameters: Parameters,
    pub(crate) rain: Moments,
    pub(crate) snow: Moments,
    pub(crate) graupel: Moments,
}

impl Setup {
    pub fn new(scheme: Scheme, edition: Edition, conserve: bool, parameters: &Parameters) -> Self {
        Self {
            scheme,
            edition: if scheme == Scheme::Wsm5 { edition } else { Edition::Wrf4 },
            conserve,
            parameters: *parameters,
            rain: Moments::new(parameters.bvtr()),
            snow: Moments::new(parameters.bvts()),
            graupel: Moments::new(parameters.bvtg()),
        }
    }

    /// Changes one parameter to a value that it [admits](Parameter::admits).
    #[inline(always)]
    pub fn set(&mut self, parameter: Parameter, value: f64) {
        self.parameters.put(parameter, value);
        match parameter {
            Parameter::BVTR => self.rain.update(value),
            Parameter::BVTS => self.snow.update(value),
            Parameter::BVTG => self.graupel.update(value),
            _ => {}
        }
    }
}
