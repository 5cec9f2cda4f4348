//! What is known of an input before its arrays are read.

use super::small_variables::SmallVariables;
use crate::input::{Conversion, FileVariable, Header};

/// A WRF file or a case, without its arrays.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its variables and attributes.
    pub header: Header,
    /// The values of its time axes and parameters.
    pub small: SmallVariables,
    /// The way from its variables to the inputs of a step.
    pub conversion: Conversion,
}

impl Description {
    /// The variables from which the inputs of a step follow.
    pub(super) fn air(&self) -> impl Iterator<Item = &FileVariable> {
        self.conversion.needed().map(|needed| &needed.variable)
    }

    /// The variable of exactly this name. WRF's `Time` is not a history's `time`.
    pub(super) fn exactly(&self, name: &str) -> Option<&FileVariable> {
        self.header.variables.iter().find(|variable| variable.name == name)
    }
}
