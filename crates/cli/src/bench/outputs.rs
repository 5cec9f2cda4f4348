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
    /// Ask for the radar reflectivity
    #[arg(long)]
    reflectivity: bool,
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
    diagnostics: Vec<Field>,
    pub rates: Vec<Rate>,
}

impl Outputs {
    pub fn new(flags: &Flags, scheme: Scheme) -> Result<Self> {
        if let Some(lacking) = flags.rates.iter().flatten().find(|rate| !rate.is_in(scheme)) {
            refuse!("{scheme} has no rate {}", lacking.name());
        }
        let is_wanted =
            |rate: &Rate| flags.rates.as_ref().is_some_and(|named| named.is_empty() || named.contains(rate));
        let radii = Field::RADII.into_iter().filter(|_| flags.radii);
        let diagnostics = radii.chain(flags.reflectivity.then_some(Field::Refl10cm)).collect();
        Ok(Self { diagnostics, rates: Rate::of(scheme).filter(is_wanted).collect() })
    }

    pub fn has(&self, diagnostic: Field) -> bool {
        self.diagnostics.contains(&diagnostic)
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// How many volumes they take.
    pub fn count(&self) -> usize {
        self.rates.len() + self.diagnostics.len()
    }

    pub fn added_to<T: Float>(&self, mut fields: Fields<T>) -> Fields<T> {
        for &diagnostic in &self.diagnostics {
            fields.insert(diagnostic);
        }
        for &rate in &self.rates {
            fields.request(rate);
        }
        fields
    }
}

impl fmt::Display for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rates = format!("{} rate{}", self.rates.len(), if self.rates.len() == 1 { "" } else { "s" });
        let names = [
            self.has(Field::ReCloud).then_some("radii"),
            self.has(Field::Refl10cm).then_some("reflectivity"),
            (!self.rates.is_empty()).then_some(rates.as_str()),
        ];
        f.write_str(&names.into_iter().flatten().collect::<Vec<_>>().join(" and "))
    }
}
