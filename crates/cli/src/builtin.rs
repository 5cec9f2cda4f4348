//! The reference cases of `data/`, as many as the packaged crate has room for. `Cargo.toml` leaves out the others.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wsm5::Scheme;

use crate::files::Dataset;

/// The inputs of one call, with WRF's answers.
pub struct Builtin {
    pub name: &'static str,
    pub scheme: Scheme,
    input: &'static [u8],
    /// Each under the part of its file's name that tells it from the others.
    answers: &'static [(&'static str, &'static [u8])],
}

macro_rules! embed {
    ($($scheme:ident $name:literal: $($variant:literal)*;)+) => {
        &[$(Builtin {
            name: $name,
            scheme: Scheme::$scheme,
            input: include_bytes!(concat!("../data/", $name, ".nc")),
            answers: &[$(($variant, include_bytes!(concat!("../data/", $name, ".", $variant, ".nc")))),*],
        }),+]
    };
}

pub static CASES: &[Builtin] = embed! {
    Wsm5 "storm": "wrf3.0" "wrf4";
    Wsm5 "winter": "wrf3.0" "wrf4";
    Wsm5 "sweep": "wrf3.0" "wrf4";
    Wsm5 "harsh": "wrf3.0" "wrf4";
    Wsm5 "wild": "wrf3.0" "wrf4";
    Wsm5 "mixed": "wrf3.0" "wrf4" "tuned";
    Wsm5 "long": "wrf3.0" "wrf4";
    Wsm5 "thin2": "wrf3.0" "wrf4";
    Wsm5 "thin3": "wrf3.0" "wrf4";
    Wsm5 "tall": "wrf3.0" "wrf4";
    Wsm6 "storm6": ;
    Wsm6 "sweep6": "wsm6";
    Wsm6 "mixed6": "wsm6" "hail";
    Wsm6 "thin6": "wsm6";
};

impl Builtin {
    /// The case to use when none is named: the storm of a scheme, or else WSM5's.
    pub fn storm(scheme: Option<Scheme>) -> &'static Self {
        CASES.iter().find(|case| Some(case.scheme) == scheme).unwrap_or(&CASES[0])
    }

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

    /// The answers of a variant, such as `wrf4` or `hail`, if they are embedded.
    pub fn expected(&self, variant: &str) -> Result<Option<Dataset>> {
        let found = self.answers.iter().find(|(own, _)| *own == variant);
        found.map(|(_, bytes)| Dataset::embedded(&format!("{}.{variant}", self.name), bytes)).transpose()
    }
}
