//! The few variables whose values, and not only their shapes, decide what a run does.

use std::collections::BTreeMap;

use wsm5::Parameter;

use crate::input::{Direction, FileVariable};

/// After a parameter's name, that of a variable which is 1 in a result that has the parameter as a coordinate. xarray
/// hands a coordinate on to the other results that it concatenates, but gives them NaN for this.
pub const IS_SET: &str = "_is_set";

/// All the values of a variable, in the order in which it stores them.
#[derive(Clone, Debug)]
pub enum SmallValues {
    /// Decoded, in the variable's own units, with NaN for those that are missing.
    Numbers(Vec<f64>),
    /// Time stamps.
    Texts(Vec<String>),
}

/// An input's time axes, its parameters of one value and their flags, by their names.
#[derive(Clone, Debug, Default)]
pub struct SmallVariables(pub BTreeMap<String, SmallValues>);

impl SmallVariables {
    /// Whether a variable with this name and so many values is one of them.
    pub fn include(name: &str, length: usize) -> bool {
        let is_time = matches!(Direction::of(name), Some(Direction::Time | Direction::ForcingTime));
        let is_flag = name.strip_suffix(IS_SET).and_then(Parameter::named).is_some();
        is_time || is_flag || (length == 1 && Parameter::named(name).is_some())
    }

    pub(super) fn get(&self, variable: &FileVariable) -> Option<&SmallValues> {
        self.0.get(&variable.name)
    }

    pub(super) fn numbers(&self, variable: &FileVariable) -> Option<&[f64]> {
        if let Some(SmallValues::Numbers(numbers)) = self.get(variable) { Some(numbers) } else { None }
    }
}
