//! The optional outputs that a timed call is asked for.

use std::fmt;

use anyhow::Result;
use wsm5::{Field, Fields, Float, Rate, Scheme};

use crate::refusal::refuse;

#[derive(clap::Args)]
pub struct Flags {
    /// Ask for the effective radii, as a forecast with RRTMG does
    #[arg(long)]
    radii: bool,
    /// Ask for all the process rates, or for those named, as in --rates=praut,prevp
    #[arg(long, value_name = "NAME,…", num_args = 0.., require_equals = true, value_delimiter = ',', value_parser = rate)]
    rates: Option<Vec<Rate>>,
}

fn rate(name: &str) -> Result<Rate, String> {
    Rate::named(name).ok_or_else(|| {
        format!("use one of {}", Rate::ALL.iter().map(|rate| rate.name()).collect::<Vec<_>>().join(", "))
    })
}

#[derive(Clone)]
pub struct Outputs {
    pub radii: bool,
    pub rates: Vec<Rate>,
}

impl Outputs {
    pub fn new(flags: &Flags, scheme: Scheme) -> Result<Self> {
        if let Some(lacking) = flags.rates.iter().flatten().find(|rate| !rate.is_in(scheme)) {
            refuse!("{scheme} has no rate {}", lacking.name());
        }
        let is_wanted =
            |rate: &Rate| flags.rates.as_ref().is_some_and(|named| named.is_empty() || named.contains(rate));
        Ok(Self { radii: flags.radii, rates: Rate::of(scheme).filter(is_wanted).collect() })
    }

    pub fn is_empty(&self) -> bool {
        !self.radii && self.rates.is_empty()
    }

    /// How many volumes they take.
    pub fn count(&self) -> usize {
        self.rates.len() + if self.radii { Field::RADII.len() } else { 0 }
    }

    pub fn added_to<T: Float>(&self, mut fields: Fields<T>) -> Fields<T> {
        for radius in Field::RADII.into_iter().filter(|_| self.radii) {
            fields.insert(radius);
        }
        for &rate in &self.rates {
            fields.request(rate);
        }
        fields
    }
}

impl fmt::Display for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.radii, self.rates.len()) {
            (_, 0) => write!(f, "radii"),
            (radii, count) => {
                write!(f, "{}{count} rate{}", if radii { "radii and " } else { "" }, if count == 1 { "" } else { "s" })
            }
        }
    }
}
