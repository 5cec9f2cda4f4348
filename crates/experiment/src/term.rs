//! The terms of each field's budget: the scheme's rates, and advection.

use wsm5::{Field, Rate, Scheme};

use super::budget::species;

/// Something that changes a field, or another of the scheme's rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// One of the scheme's.
    Rate(Rate),
    /// The change of a field by the updraft, and by holding it.
    Advection(Field),
}

impl Term {
    /// The terms of a scheme, with advection if the run is `forced`.
    pub fn all(scheme: Scheme, forced: bool) -> impl Iterator<Item = Self> {
        let advected = [Field::Th].into_iter().chain(species(scheme)).filter(move |_| forced);
        Rate::of(scheme).map(Self::Rate).chain(advected.map(Self::Advection))
    }

    /// The name of its variable.
    pub fn name(self) -> String {
        match self {
            Self::Rate(rate) => rate.name().into(),
            Self::Advection(field) => format!("adv_{}", field.name()),
        }
    }

    /// The units, as UDUNITS spells them.
    pub fn units(self) -> String {
        match self {
            Self::Rate(rate) => rate.units().into(),
            Self::Advection(field) => format!("{} s-1", field.units()),
        }
    }

    /// What it is, in a few words.
    pub fn description(self) -> String {
        match self {
            Self::Rate(rate) => rate.description().into(),
            Self::Advection(field) => format!("change of {} by advection", substance(field)),
        }
    }

    /// The sign with which it adds to `field`, if it changes that.
    pub fn effect_on(self, field: Field, scheme: Scheme) -> Option<f64> {
        match self {
            Self::Rate(rate) => rate.effects_in(scheme).iter().find(|(name, _)| *name == field.name()).map(|on| on.1),
            Self::Advection(advected) => (advected == field).then_some(1.0),
        }
    }
}

/// What a field is the amount of, such as "cloud ice".
pub fn substance(field: Field) -> &'static str {
    field.description().trim_start_matches("mixing ratio of ")
}
