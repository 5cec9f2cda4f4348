//! What a file says about itself: names, dimensions and attributes, but no values.

use std::collections::BTreeMap;

use wsm5::Error;

use super::refuse;

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Characters or a string.
    Text(String),
    /// One integer.
    Int(i32),
    /// One number in single precision.
    Single(f32),
    /// One number in double precision.
    Number(f64),
    /// Several values, or none for a type that means nothing here.
    List(Vec<Value>),
}

impl Value {
    /// The number, if it is one. Some tools, such as kerchunk, turn numbers into text.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Single(number) => Some(number.into()),
            Self::Number(number) => Some(number),
            Self::Text(ref text) => text.trim_matches([' ', '\0', '[', ']']).parse().ok(),
            Self::List(_) => None,
        }
    }

    /// The items of a list, or the value alone.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

/// The attributes of a file or a variable, whose names match in any letter case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub BTreeMap<String, Value>);

impl Attributes {
    /// An attribute of any type.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let alike = || self.0.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        self.0.get(name).or_else(alike)
    }

    /// An attribute that must be one number.
    pub fn number(&self, name: &str) -> Result<Option<f64>, Error> {
        match self.get(name).map(Value::number) {
            Some(None) => refuse!("the attribute {name} is not one number"),
            number => Ok(number.flatten()),
        }
    }

    /// An attribute that is true unless it is 0.
    pub fn flag(&self, name: &str) -> Result<Option<bool>, Error> {
        Ok(self.number(name)?.map(|flag| flag != 0.0))
    }

    /// An attribute that must be text.
    pub fn text(&self, name: &str) -> Result<Option<&str>, Error> {
        match self.get(name) {
            None => Ok(None),
            Some(Value::Text(text)) => Ok(Some(text)),
            Some(_) => refuse!("the attribute {name} is not text"),
        }
    }
}

/// The type that a variable has in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// `float`.
    Single,
    /// `double`.
    Double,
    /// An integer with a sign, of so many bits.
    Signed(u8),
    /// An integer without one.
    Unsigned(u8),
    /// Not numbers.
    Other,
}

/// What a dimension runs along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The times at which the state was saved.
    Time,
    /// The times of a prescribed updraft.
    ForcingTime,
    /// From south to north.
    J,
    /// Upwards, over the layers or over the interfaces between them.
    K,
    /// From west to east.
    I,
}

impl Direction {
    /// That of a dimension, as this project, WRF, xwrf and CDO name them.
    pub fn of(dimension: &str) -> Option<Self> {
        Some(match dimension.to_ascii_lowercase().as_str() {
            "time" | "times" | "xtime" | "valid_time" => Self::Time,
            "forcing_time" => Self::ForcingTime,
            "j" | "south_north" | "y" | "lat" | "latitude" | "xlat" => Self::J,
            "k" | "bottom_top" | "bottom_top_stag" | "z" | "z_stag" | "lev" | "lev_2" | "level" => Self::K,
            "i" | "west_east" | "x" | "lon" | "longitude" | "xlong" => Self::I,
            _ => return None,
        })
    }
}

/// One of a file's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct FileVariable {
    /// As the file spells it.
    pub name: String,
    /// Their names and lengths, slowest first.
    pub dimensions: Vec<(String, usize)>,
    /// Its type in the file.
    pub storage: Storage,
    /// With those that say how it is packed, even if the caller unpacks it.
    pub attributes: Attributes,
}

impl FileVariable {
    /// Its first dimension in a direction, if it has one.
    pub fn dimension(&self, direction: Direction) -> Option<&(String, usize)> {
        self.dimensions.iter().find(|(name, _)| Direction::of(name) == Some(direction))
    }

    /// Its length in a direction: 1 if it has no such dimension.
    pub fn length(&self, direction: Direction) -> usize {
        self.dimension(direction).map_or(1, |&(_, length)| length)
    }
}

/// A file's variables and global attributes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// All the variables.
    pub variables: Vec<FileVariable>,
    /// The global attributes.
    pub attributes: Attributes,
}

impl Header {
    /// The variable of this name, or else the only one that has it in another letter case.
    pub fn variable(&self, name: &str) -> Result<Option<&FileVariable>, Error> {
        if let Some(exact) = self.variables.iter().find(|variable| variable.name == name) {
            return Ok(Some(exact));
        }
        let mut alike = self.variables.iter().filter(|variable| variable.name.eq_ignore_ascii_case(name));
        match (alike.next(), alike.next()) {
            (Some(one), Some(other)) => refuse!("both {} and {} could be {name}", one.name, other.name),
            (only, _) => Ok(only),
        }
    }

    /// Whether a variable has this name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        !matches!(self.variable(name), Ok(None))
    }

    /// The first of these variables that the file has.
    pub(crate) fn first_of(&self, names: &[&str]) -> Result<Option<&FileVariable>, Error> {
        names.iter().find(|name| self.has(name)).map_or(Ok(None), |name| self.variable(name))
    }
}
