//! The names, units and meanings of what a run gives, by the CF conventions.

use wsm5::{Field, Rate, Role, VERSION};

use super::input::Value;
use super::{Plan, Term};

/// The one diagnostic that a history keeps.
pub(super) const REFLECTIVITY: Field = Field::Refl10cm;

/// The attributes of a variable, which are all text.
pub type Labels = Vec<(&'static str, String)>;

/// An array that a run gives.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether it is a history, with a value at each record.
    pub in_time: bool,
    /// Whether it has a value at each level.
    pub is_volume: bool,
    /// Whether it is in `f64` whatever the run's precision.
    pub is_double: bool,
    /// Its `long_name`, `units` and so on.
    pub attributes: Labels,
    pub(super) content: Content,
}

/// Where a variable's values come from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Content {
    Field(Field),
    Height,
    Updraft,
    /// The sum of this field over the steps.
    Accumulated(Field),
    Advected,
    Residual,
    Mean(Term),
}

/// A kind of precipitation that a run accumulates.
pub(super) struct PrecipitationKind {
    /// One step's amount.
    pub field: Field,
    /// The fluxes that make it up.
    pub fluxes: &'static [Rate],
    name: &'static str,
    meaning: &'static str,
}

pub(super) const PRECIPITATION_KINDS: [PrecipitationKind; 3] = [
    PrecipitationKind {
        field: Field::Rainncv,
        fluxes: &[Rate::IceFlux, Rate::RainFlux, Rate::SnowFlux, Rate::GraupelFlux],
        name: "precipitation",
        meaning: "all precipitation since the start of the run",
    },
    PrecipitationKind {
        field: Field::Snowncv,
        fluxes: &[Rate::IceFlux, Rate::SnowFlux],
        name: "snowfall",
        meaning: "snow and ice since the start of the run, as water",
    },
    PrecipitationKind {
        field: Field::Graupelncv,
        fluxes: &[Rate::GraupelFlux],
        name: "graupelfall",
        meaning: "graupel since the start of the run, as water",
    },
];

/// The variable that holds the spans of a history's means.
pub const TIME_BOUNDS: &str = "time_bounds";

/// The variable that holds the history of the field `name`.
pub fn history_name(name: &str) -> String {
    format!("{name}_history")
}

impl Plan {
    /// All that the run gives, but for its axes and its updraft.
    pub fn variables(&self) -> Vec<Variable> {
        let scheme = self.settings.scheme;
        let fields = Field::of(scheme).map(Variable::of_field);
        let accumulated = PRECIPITATION_KINDS.iter().filter(|kind| kind.field.is_in(scheme)).map(|kind| {
            Variable::new(kind.name, Content::Accumulated(kind.field), described(kind.meaning, "mm", None))
        });
        let means = Term::all(scheme, self.is_forced()).filter(|_| self.rates).map(|term| {
            let meaning = if let Term::Rate(rate) = term { rate.long_name().to_string() } else { term.description() };
            Variable::new(&term.name(), Content::Mean(term), described(&meaning, &term.units(), None))
        });
        let others = [
            ("height", Content::Height, true),
            ("water_residual", Content::Residual, true),
            ("water_advected", Content::Advected, self.is_forced()),
            ("w", Content::Updraft, self.has_updraft),
        ];
        let others = others.into_iter().filter(|&(.., is_given)| is_given);
        let others = others.map(|(name, content, _)| Variable::new(name, content, attributes_of(name)));

        let all: Vec<_> = fields.chain(others).chain(accumulated).chain(means).collect();
        let histories = all.iter().filter(|_| self.history.is_some()).filter_map(Variable::history);
        all.iter().filter_map(Variable::at_end).chain(histories).collect()
    }

    /// The global attributes of the result, which make it a case file that carries on from it.
    pub fn attributes(&self) -> Vec<(String, Value)> {
        let scheme = self.settings.scheme.name().to_uppercase();
        let air = if self.has_updraft { "in a prescribed updraft" } else { "alone" };
        let about = [
            ("Conventions", Value::Text("CF-1.8".into())),
            ("title", Value::Text(format!("A run of the {scheme} microphysics {air}"))),
            ("source", Value::Text(format!("wsm5 {VERSION}"))),
        ];
        let about = about.map(|(name, value)| (name.to_owned(), value));
        about.into_iter().chain(self.settings.attributes()).collect()
    }
}

impl Variable {
    pub fn of_field(field: Field) -> Self {
        Self::new(
            field.name(),
            Content::Field(field),
            described(field.description(), field.units(), field.standard_name()),
        )
    }

    pub(super) fn new(name: &str, content: Content, attributes: Labels) -> Self {
        let is_double = matches!(content, Content::Accumulated(_) | Content::Advected | Content::Residual);
        let is_volume = if let Content::Field(field) = content { field.is_volume() } else { !is_double };
        Self { name: name.into(), in_time: false, is_volume, is_double, attributes, content }
    }

    /// Whether it is a mean over steps. Its history then has no value at the first record.
    pub fn is_mean(&self) -> bool {
        matches!(self.content, Content::Mean(_))
    }

    fn at_end(&self) -> Option<Self> {
        match self.content {
            Content::Updraft => None,
            Content::Mean(_) => Some(self.clone().with("comment", "mean over the run")),
            _ => Some(self.clone()),
        }
    }

    fn history(&self) -> Option<Self> {
        let history = Self { name: history_name(&self.name), in_time: true, ..self.clone() };
        match self.content {
            Content::Field(field) if field.role() != Role::State && field != REFLECTIVITY => None,
            Content::Field(_) | Content::Accumulated(_) | Content::Updraft => {
                Some(history.with("cell_methods", "time: point"))
            }
            Content::Mean(_) => Some(
                history
                    .with("comment", "mean over the steps since the time before; missing at the first")
                    .with("cell_methods", "time: mean"),
            ),
            Content::Height | Content::Advected | Content::Residual => None,
        }
    }

    fn with(mut self, name: &'static str, text: &str) -> Self {
        self.attributes.push((name, text.into()));
        self
    }
}

/// The attributes of `i`, `j`, `k`, `lat`, `lon`, `height`, `forcing_time`, `w` or a term of the water budget.
/// Any other name has none.
pub fn attributes_of(name: &str) -> Labels {
    let (meaning, units, standard_name) = match name {
        "i" => ("place in the row of the input, counted from 0", "1", None),
        "j" => ("row of the input, counted from 0", "1", None),
        "k" => ("level, counted from 0 at the ground", "1", Some("model_level_number")),
        "lat" => ("latitude", "degrees_north", Some("latitude")),
        "lon" => ("longitude", "degrees_east", Some("longitude")),
        "height" => ("height of the middle of the layer above the ground", "m", Some("height")),
        "forcing_time" => ("time of the updraft, counted from this state", "s", None),
        "w" => ("updraft at the middle of the layer", "m s-1", Some("upward_air_velocity")),
        "water_residual" => ("water made (positive) or lost by the scheme", "kg m-2", None),
        "water_advected" => ("water brought (positive) or taken by advection", "kg m-2", None),
        _ => return Vec::new(),
    };
    let upwards = ["k", "height"].contains(&name).then(|| ("positive", "up".into()));
    described(meaning, units, standard_name).into_iter().chain(upwards).collect()
}

/// The attributes of a history's `time`, given its `units` if the input has a date. Its bounds are `time_bounds`.
pub(super) fn time_attributes(units: Option<String>) -> Labels {
    // CF has no time without a date.
    let undated =
        units.is_none().then(|| ("comment", "the input has no single date, so the run starts at the epoch".into()));
    let units = units.as_deref().unwrap_or("seconds since 1970-01-01 00:00:00");
    let more = [("calendar", "standard".into()), ("bounds", TIME_BOUNDS.into())];
    described("time since the start of the run", units, Some("time")).into_iter().chain(more).chain(undated).collect()
}

fn described(meaning: &str, units: &str, standard_name: Option<&str>) -> Labels {
    let texts = [("long_name", Some(meaning)), ("units", Some(units)), ("standard_name", standard_name)];
    texts.into_iter().filter_map(|(name, text)| Some((name, text?.to_owned()))).collect()
}
