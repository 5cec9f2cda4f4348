//! What an input knows of its past, which decides some of a run's defaults and is handed on to its result.

use wsm5::Error;

use super::description::Description;
use super::stamp::Stamp;
use crate::input::{Attributes, Value};

/// The variable in which a case keeps WRF's `W` until it is asked for. One named `w` would always lift the air.
pub(super) const WRF_WIND: &str = "w_wrf";

/// WRF's attribute for the model's number of interfaces, which a file that is cut to fewer levels still has.
const MODEL_INTERFACES: &str = "BOTTOM-TOP_GRID_DIMENSION";

#[derive(Clone, Copy, Debug)]
pub(super) struct Provenance {
    /// Whether the air is as WRF wrote it, with no step taken since.
    pub is_wrf_state: bool,
    /// The model's number of interfaces, if the input is known to have them all.
    complete_interfaces: Option<i32>,
    /// Whether the input is known to lack some.
    is_cut: bool,
    /// The time that earlier runs have covered, s.
    pub elapsed: f64,
    /// How long the input is meant to be run, s. Only a sounding and KiD's cases say so.
    pub own_duration: Option<f64>,
}

impl Provenance {
    pub fn of(Description { header, conversion, .. }: &Description) -> Result<Self, Error> {
        let is_marked = header.attributes.flag("from_wrf")? == Some(true);
        let is_wrf_state = conversion.is_wrf() || is_marked || header.has(WRF_WIND);
        let interfaces = header.attributes.number(MODEL_INTERFACES).ok().flatten().filter(|_| is_wrf_state);
        let is_complete = |interfaces: &f64| *interfaces == (conversion.levels() + 1) as f64;
        Ok(Self {
            is_wrf_state,
            complete_interfaces: interfaces.filter(is_complete).map(|interfaces| interfaces as i32),
            is_cut: interfaces.is_some_and(|interfaces| !is_complete(&interfaces)),
            elapsed: elapsed(&header.attributes).unwrap_or(0.0),
            own_duration: header.attributes.number("duration").ok().flatten().filter(|_| !conversion.is_wrf()),
        })
    }

    /// Whether sedimentation conserves water unless the user says, given the input's attribute `conserve`.
    ///
    /// WRF's own empties the top two levels. That is harmless under a model's top, but not under a lower one.
    pub fn conserves(&self, attribute: Option<bool>) -> bool {
        self.is_cut || attribute.unwrap_or(self.is_wrf_state && self.complete_interfaces.is_none())
    }

    /// The attributes that hand this on to the result of a run of `duration` seconds.
    pub fn attributes_after(&self, duration: f64) -> Vec<(&'static str, Value)> {
        let mut attributes = vec![("elapsed", Value::Number(self.elapsed + duration))];
        attributes.extend(self.own_duration.filter(|_| duration == 0.0).map(|own| ("duration", Value::Number(own))));
        if self.is_wrf_state && duration == 0.0 {
            attributes.push(("from_wrf", Value::Int(1)));
            attributes.extend(self.complete_interfaces.map(|interfaces| (MODEL_INTERFACES, Value::Int(interfaces))));
        }
        attributes
    }
}

/// The time that all the runs which led to a result have covered, s. Formats 1 and 2 know only the last run.
pub fn elapsed(attributes: &Attributes) -> Option<f64> {
    attributes.number("elapsed").ok().flatten().or_else(|| last_duration(attributes))
}

/// The length of the run that gave a result, s.
pub(super) fn last_duration(attributes: &Attributes) -> Option<f64> {
    Some(attributes.number("steps").ok()?? * attributes.number("delt").ok()??)
}

/// The date from which [`elapsed`] counts in a result or a capture.
pub(super) fn start_time(attributes: &Attributes) -> Option<Stamp> {
    ["start_time", "input_time", "model_time"].iter().find_map(|name| Stamp::parse(attributes.text(name).ok()??))
}
