//! One variable to be read, and the way from its values to ours.

use ndarray::Array3;
use wsm5::{Error, Field};

use super::units::Scale;
use super::{Direction, Encoding, Flaw, Variable, refuse};

/// Where a variable's values lie in the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// One in each layer.
    Levels,
    /// One below and one above each layer.
    Faces,
    /// One for the column.
    Surface,
    /// The same, but it may hold for all the columns along a dimension, as a latitude does.
    Map,
}

impl Placing {
    /// That of a field.
    pub fn of(field: Field) -> Self {
        if field.is_volume() { Self::Levels } else { Self::Surface }
    }

    /// How many values that makes in a column of so many layers.
    pub fn count(self, layers: usize) -> usize {
        match self {
            Self::Levels => layers,
            Self::Faces => layers + 1,
            Self::Surface | Self::Map => 1,
        }
    }
}

/// A variable that the caller is to read.
#[derive(Clone, Debug)]
pub struct Needed {
    /// The variable.
    pub variable: Variable,
    /// Where its values lie.
    pub placing: Placing,
    /// How they are stored.
    pub encoding: Encoding,
    pub(super) scale: Scale,
}

impl Needed {
    /// A variable whose values are wanted in these `units`.
    pub fn new(variable: &Variable, placing: Placing, units: &str) -> Result<Self, Error> {
        let encoding = Encoding::of(variable)?;
        // Units that are not text, such as the number 1, say nothing.
        let given = variable.attributes.text("units").ok().flatten().unwrap_or_default();
        let Some(scale) = Scale::between(given, units) else {
            refuse!("{} has the units {given:?}, which cannot be converted to {units}", variable.name)
        };
        Ok(Self { variable: variable.clone(), placing, encoding, scale })
    }

    /// A variable whose values are wanted in whatever units they have.
    pub fn as_it_is(variable: &Variable) -> Result<Self, Error> {
        let placing = if variable.dimension(Direction::K).is_some() { Placing::Levels } else { Placing::Surface };
        Ok(Self { variable: variable.clone(), placing, encoding: Encoding::of(variable)?, scale: Scale::SAME })
    }

    /// A variable that holds a field.
    pub fn field(variable: &Variable, field: Field) -> Result<Self, Error> {
        Self::new(variable, Placing::of(field), field.units())
    }

    /// The name as the file spells it.
    pub fn name(&self) -> &str {
        &self.variable.name
    }

    pub(super) fn levels(&self) -> usize {
        self.variable.length(Direction::K)
    }

    /// Decoded values in our units.
    pub fn in_our_units(&self, values: Array3<f64>) -> Array3<f64> {
        let Scale { factor, offset } = self.scale;
        if self.scale == Scale::SAME { values } else { values.mapv_into(|value| value * factor + offset) }
    }

    /// The same, if none is missing.
    pub fn complete(&self, values: Array3<f64>) -> Result<Array3<f64>, Flaw> {
        if !values.fold(false, |has_gap, value| has_gap | value.is_nan()) {
            return Ok(self.in_our_units(values));
        }
        let or_invalid = if self.encoding.has_valid_range() { ", or a value outside its valid_range," } else { "" };
        Err(Flaw {
            cause: format!("{} holds a fill value or NaN{or_invalid}", self.name()),
            at: values.indexed_iter().find(|(_, value)| value.is_nan()).map(|(at, _)| at),
        })
    }

    /// The same, but 0 where packing cannot tell a value from 0.
    ///
    /// Packing turns an exact 0 into a trace, and any trace of ice or snow switches deposition on.
    pub(super) fn amount(&self, mut values: Array3<f64>) -> Result<Array3<f64>, Flaw> {
        if let Some(blur) = self.encoding.blur() {
            values.mapv_inplace(|value| if value.abs() <= blur { 0.0 } else { value });
        }
        self.complete(values)
    }
}
