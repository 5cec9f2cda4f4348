//! The reference cases of `data/`, embedded.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wsm5::Edition;

use crate::files::Dataset;

/// The inputs of one call, with WRF's answers in both editions.
pub struct Builtin {
    pub name: &'static str,
    input: &'static [u8],
    wrf4: &'static [u8],
    wrf30: &'static [u8],
}

macro_rules! embed {
    ($($name:literal),+) => {
        [$(Builtin {
            name: $name,
            input: include_bytes!(concat!("../../../data/", $name, ".nc")),
            wrf4: include_bytes!(concat!("../../../data/", $name, ".wrf4.nc")),
            wrf30: include_bytes!(concat!("../../../data/", $name, ".wrf3.0.nc")),
        }),+]
    };
}

pub static CASES: [Builtin; 10] =
    embed!("storm", "winter", "sweep", "harsh", "wild", "mixed", "long", "thin2", "thin3", "tall");

/// The case to use when none is named.
pub static STORM: &Builtin = &CASES[0];

impl Builtin {
    pub fn named(name: &str) -> Option<&'static Self> {
        CASES.iter().find(|case| case.name.eq_ignore_ascii_case(name))
    }

    /// Parses a case's name, and lists them in the help.
    pub fn parser() -> impl TypedValueParser<Value = &'static Self> {
        PossibleValuesParser::new(CASES.iter().map(|case| case.name))
            .try_map(|name| Self::named(&name).ok_or("no such case"))
    }

    pub fn input(&self) -> Result<Dataset> {
        Dataset::embedded(self.name, self.input)
    }

    pub fn expected(&self, edition: Edition) -> Result<Dataset> {
        let bytes = if edition == Edition::Wrf30 { self.wrf30 } else { self.wrf4 };
        Dataset::embedded(&format!("{}.{edition}", self.name), bytes)
    }
}
