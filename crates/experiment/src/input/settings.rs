//! The global attributes that decide a step's answer.

use std::fmt;
use std::ops::RangeInclusive;

use wsm5::{Constants, Edition, Error, Options, Parameter, Parameters, Scheme, VERSION};

use super::species::title;
use super::{Conversion, Header, Note, Value, refuse, wrf};

/// The time steps that the library takes, s.
pub const TIME_STEPS: RangeInclusive<f64> = 0.0..=86_400.0;

/// The newest `format_version` of case files. A file gets the lowest that holds it.
pub const NEWEST_FORMAT: i32 = 2;

/// What the attribute of each host constant starts with.
const CONSTANT: &str = "constant_";

/// What the user has chosen, which overrides what a file says.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The time step, s.
    pub delt: Option<f64>,
    /// The scheme.
    pub scheme: Option<Scheme>,
    /// WSM5's edition.
    pub edition: Option<Edition>,
    /// Whether the fall conserves water.
    pub conserve: Option<bool>,
    /// Parameters to set on top of the file's, as text such as `xncr=1e8,n0r=2e7`.
    pub parameters: String,
}

impl Choices {
    /// The scheme that is named or implied.
    pub fn implied_scheme(&self) -> Result<Option<Scheme>, Error> {
        match (self.scheme, self.edition) {
            (Some(Scheme::Wsm6), Some(Edition::Wrf30)) => refuse!("wrf3.0 is an edition of wsm5; wsm6 has only one"),
            (None, Some(Edition::Wrf30)) => Ok(Some(Scheme::Wsm5)),
            (scheme, _) => Ok(scheme),
        }
    }
}

/// Where a time step came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOrigin {
    /// It belongs to the case.
    Default,
    /// The user chose it.
    Chosen,
    /// A file's global attribute of this name.
    Attribute(&'static str),
}

impl fmt::Display for StepOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => write!(f, "the default"),
            Self::Chosen => write!(f, "--dt"),
            Self::Attribute(name) => write!(f, "the attribute {name}"),
        }
    }
}

/// All that decides the answer of a step, besides the arrays.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time step, s.
    pub delt: f64,
    /// Where that came from.
    pub step_origin: StepOrigin,
    /// The scheme.
    pub scheme: Scheme,
    /// WSM5's edition.
    pub edition: Edition,
    /// Whether the fall conserves water.
    pub conserve: bool,
    /// The scheme's parameters.
    pub parameters: Parameters,
    /// The host model's physical constants.
    pub constants: Constants,
    /// Whether θ, and the vapour of the lowest level, stay as they are.
    pub hold_theta: bool,
}

impl Settings {
    /// WRF 4's WSM5, with a step of `delt` seconds.
    pub fn new(delt: f64) -> Self {
        Self {
            delt,
            step_origin: StepOrigin::Default,
            scheme: Scheme::Wsm5,
            edition: Edition::Wrf4,
            conserve: false,
            parameters: Parameters::default(),
            constants: Constants::WRF,
            hold_theta: false,
        }
    }

    /// A file's settings, with WRF 4's for those that it lacks, and the user's `choices` over both.
    pub fn read(header: &Header, choices: &Choices, notes: &mut Vec<Note>) -> Result<Self, Error> {
        let attributes = &header.attributes;
        let flag = |name| Ok::<_, Error>(attributes.number(name)?.is_some_and(|flag| flag != 0.0));
        let (delt, step_origin) = match choices.delt {
            Some(delt) => (delt, StepOrigin::Chosen),
            None => time_step(header, notes)?,
        };
        let file = Self {
            delt,
            step_origin,
            scheme: Conversion::own_scheme(header)?,
            edition: attributes.text("edition")?.map(str::parse).transpose()?.unwrap_or_default(),
            conserve: flag("conserve")?,
            parameters: attributes.text("parameters")?.unwrap_or_default().parse()?,
            constants: constants(header, notes)?,
            hold_theta: flag("hold_theta")?,
        };
        file.with(choices, notes)
    }

    /// The same with the user's `choices`. Parameters that the scheme lacks are dropped, with a warning.
    pub fn with(mut self, choices: &Choices, notes: &mut Vec<Note>) -> Result<Self, Error> {
        if let Some(delt) = choices.delt {
            (self.delt, self.step_origin) = (delt, StepOrigin::Chosen);
        }
        self.scheme = choices.implied_scheme()?.unwrap_or(self.scheme);
        self.edition =
            if self.scheme == Scheme::Wsm6 { Edition::Wrf4 } else { choices.edition.unwrap_or(self.edition) };
        self.conserve = choices.conserve.unwrap_or(self.conserve);
        self.parameters.update(&choices.parameters)?;

        let names = choices.parameters.split([',', '=']).filter_map(|name| Parameter::named(name.trim()));
        let given: Vec<_> = names.chain(self.parameters.changed().map(|(parameter, _)| parameter)).collect();
        for parameter in Parameter::all().filter(|each| given.contains(each) && !each.is_in(self.scheme)) {
            let (name, scheme) = (parameter.name(), title(self.scheme));
            notes.push(Note::warning(format!("ignored the parameter {name}, which {scheme} lacks")));
        }
        self.parameters = self.parameters.only(self.scheme);
        Ok(self)
    }

    /// A handle's options for these settings, on the processor that `options` chooses.
    pub fn options(&self, mut options: Options) -> Options {
        (options.scheme, options.edition) = (self.scheme, self.edition);
        (options.conserve, options.parameters) = (self.conserve, self.parameters);
        options
    }

    /// `wsm6`, or WSM5's edition.
    pub fn physics(&self) -> &'static str {
        if self.scheme == Scheme::Wsm5 { self.edition.name() } else { self.scheme.name() }
    }

    /// Such as "25 steps of 12 s, wrf4".
    pub fn describe(&self, steps: u32) -> String {
        let plural = if steps == 1 { "" } else { "s" };
        let mut text = format!("{steps} step{plural} of {} s, {}", self.delt as f32, self.physics());
        text += if self.conserve { ", conserving" } else { "" };
        text += if self.hold_theta { ", θ held" } else { "" };
        if self.parameters.is_default() { text } else { format!("{text}, {}", self.parameters) }
    }

    /// The global attributes of a case file. It has format 2 only if a reader of format 1 would misread it.
    pub fn attributes(&self, has_updraft: bool) -> Vec<(String, Value)> {
        let is_tuned = !self.parameters.is_default();
        let is_new = is_tuned || self.scheme != Scheme::Wsm5 || self.hold_theta || has_updraft;
        let text = |text: &str| Value::Text(text.to_owned());
        let mut attributes = vec![
            ("format_version", Value::Int(if is_new { NEWEST_FORMAT } else { 1 })),
            ("wsm5_version", text(VERSION)),
            ("delt", Value::Number(self.delt)),
            ("scheme", text(self.scheme.name())),
            ("edition", text(self.edition.name())),
            ("conserve", Value::Int(self.conserve.into())),
        ];
        attributes.extend(is_tuned.then(|| ("parameters", Value::Text(self.parameters.to_string()))));
        attributes.extend(self.hold_theta.then_some(("hold_theta", Value::Int(1))));
        let constants = self.constants.named().map(|(name, value)| (format!("{CONSTANT}{name}"), Value::Number(value)));
        attributes.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(constants).collect()
    }
}

fn time_step(header: &Header, notes: &mut Vec<Note>) -> Result<(f64, StepOrigin), Error> {
    let attributes = &header.attributes;
    // A WRF file that is not a forecast's may have DT = 0.
    let (name, step) = match attributes.number("delt")? {
        None => ("DT", attributes.number("DT")?.filter(|&step| step != 0.0)),
        delt => ("delt", delt),
    };
    match step {
        Some(step) if TIME_STEPS.contains(&step) => {
            notes.extend((name == "DT").then(|| wrf::note_on_step(header, step)));
            Ok((step, StepOrigin::Attribute(name)))
        }
        Some(step) => refuse!("its time step of {step} s is not between 0 and a day; give one with --dt"),
        None => refuse!("has no time step in the attribute DT or delt; give one with --dt"),
    }
}

fn constants(header: &Header, notes: &mut Vec<Note>) -> Result<Constants, Error> {
    let mut constants = Constants::WRF;
    for attribute in header.attributes.0.keys() {
        let lower = attribute.to_ascii_lowercase();
        let Some(name) = lower.strip_prefix(CONSTANT) else { continue };
        if let Some(constant) = constants.get_mut(name) {
            *constant = header.attributes.number(&lower)?.unwrap_or(*constant);
        } else {
            let known: Vec<_> = constants.named().map(|(name, _)| name).collect();
            let known = known.join(", ");
            notes.push(Note::warning(format!("ignored the unknown attribute {attribute}; the constants are {known}")));
        }
    }
    Ok(constants)
}
