//! One variable to be read, and the way from its values to ours.

use ndarray::Array3;
use wsm5::{Error, Field};

use super::{Direction, Encoding, FileVariable, Flaw, UnitConversion, Value, refuse};

/// Where a variable's values lie in the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staggering {
    /// One in each layer.
    Levels,
    /// One below and one above each layer.
    Interfaces,
    /// One for the column.
    Surface,
    /// One for the column, which may hold for all the columns along a dimension, as a latitude does.
    Map,
}

impl Staggering {
    /// That of a field.
    pub fn of(field: Field) -> Self {
        if field.is_volume() { Self::Levels } else { Self::Surface }
    }

    /// How many values that makes in a column of so many layers.
    pub fn count(self, layers: usize) -> usize {
        match self {
            Self::Levels => layers,
            Self::Interfaces => layers + 1,
            Self::Surface | Self::Map => 1,
        }
    }
}

/// A variable that the caller is to read.
#[derive(Clone, Debug)]
pub struct InputVariable {
    /// The variable.
    pub variable: FileVariable,
    /// Where its values lie.
    pub staggering: Staggering,
    /// How they are stored.
    pub encoding: Encoding,
    /// From its units to ours.
    pub units: UnitConversion,
}

impl InputVariable {
    /// A variable whose values are wanted in these `units`.
    pub fn new(variable: &FileVariable, staggering: Staggering, units: &str) -> Result<Self, Error> {
        let encoding = Encoding::of(variable)?;
        let given = match variable.attributes.get("units") {
            Some(Value::Text(text)) => text.clone(),
            // The number 1 is written for "no units".
            other => {
                other.and_then(Value::number).filter(|&n| n != 1.0).map_or(String::new(), |n| (n as f32).to_string())
            }
        };
        let Some(units) = UnitConversion::between(&given, units) else {
            refuse!("{} has the units {given:?}, which cannot be converted to {units}", variable.name)
        };
        Ok(Self { variable: variable.clone(), staggering, encoding, units })
    }

    /// A variable whose values are wanted in whatever units they have.
    pub fn as_it_is(variable: &FileVariable) -> Result<Self, Error> {
        let staggering =
            if variable.dimension(Direction::K).is_some() { Staggering::Levels } else { Staggering::Surface };
        Ok(Self {
            variable: variable.clone(),
            staggering,
            encoding: Encoding::of(variable)?,
            units: UnitConversion::IDENTITY,
        })
    }

    /// A variable that holds a field.
    pub fn field(variable: &FileVariable, field: Field) -> Result<Self, Error> {
        Self::new(variable, Staggering::of(field), field.units())
    }

    /// The name as the file spells it.
    pub fn name(&self) -> &str {
        &self.variable.name
    }

    /// Whether it is a specific humidity or the like: water in a kilogram of moist air, and not of dry air.
    pub(super) fn is_mass_fraction(&self) -> bool {
        let name = self.variable.attributes.text("standard_name").ok().flatten().unwrap_or_default();
        let name = name.trim().to_lowercase().replace(' ', "_");
        self.staggering == Staggering::Levels
            && (name.starts_with("specific_") || name.starts_with("mass_fraction_of_"))
    }

    pub(super) fn levels(&self) -> usize {
        self.variable.length(Direction::K)
    }

    /// Decoded values in our units.
    pub fn in_our_units(&self, values: Array3<f64>) -> Array3<f64> {
        let UnitConversion { factor, offset } = self.units;
        if self.units == UnitConversion::IDENTITY { values } else { values.mapv_into(|value| value * factor + offset) }
    }

    /// Decoded values in our units, if none is missing.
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

    /// As [`Self::complete`], but 0 where packing cannot tell a value from 0.
    ///
    /// Packing turns an exact 0 into a trace, and any trace of ice or snow switches deposition on.
    pub(super) fn amount(&self, mut values: Array3<f64>) -> Result<Array3<f64>, Flaw> {
        if let Some(error) = self.encoding.packing_error() {
            values.mapv_inplace(|value| if value.abs() <= error { 0.0 } else { value });
        }
        self.complete(values)
    }
}
