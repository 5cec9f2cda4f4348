//! The global attributes that decide a step's answer.

use std::ops::RangeInclusive;

use wsm5::{Constants, Edition, Error, Options, Parameter, Parameters, Scheme, VERSION};

use super::species::title;
use super::{Conversion, Header, Note, Value, refuse, wrf};

/// The time steps that the library takes, s.
pub const TIME_STEPS: RangeInclusive<f64> = 0.0..=86_400.0;

/// The attribute in which WRF, running on this library, writes its domain's parameters.
const WRF_PARAMETERS: &str = "WSM_PARAMETERS";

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
    /// Whether sedimentation conserves water.
    pub conserve: Option<bool>,
    /// Parameters to set on top of the file's, as text such as `xncr=1e8,n0r=2e7`.
    pub parameters: String,
}

impl Choices {
    /// The parameters that it sets, even if to their defaults.
    pub fn named_parameters(&self) -> impl Iterator<Item = Parameter> {
        self.parameters.split([',', '=']).filter_map(|name| Parameter::named(name.trim()))
    }

    /// The scheme that is named or implied.
    pub fn implied_scheme(&self) -> Result<Option<Scheme>, Error> {
        match (self.scheme, self.edition) {
            (Some(Scheme::Wsm6), Some(Edition::Wrf30)) => refuse!("wrf3.0 is an edition of wsm5; wsm6 has only one"),
            (None, Some(Edition::Wrf30)) => Ok(Some(Scheme::Wsm5)),
            (scheme, _) => Ok(scheme),
        }
    }
}

/// All that decides the answer of a step, besides the arrays.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time step, s.
    pub delt: f64,
    /// The file's attribute that gave it, if one did.
    pub step_attribute: Option<&'static str>,
    /// The scheme.
    pub scheme: Scheme,
    /// WSM5's edition.
    pub edition: Edition,
    /// Whether sedimentation conserves water.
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
            step_attribute: None,
            scheme: Scheme::Wsm5,
            edition: Edition::Wrf4,
            conserve: false,
            parameters: Parameters::default(),
            constants: Constants::WRF,
            hold_theta: false,
        }
    }

    /// A file's settings and `parameters`, with WRF 4's for what it lacks, and the user's `choices` over all.
    pub fn read(
        header: &Header,
        parameters: Parameters,
        choices: &Choices,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Error> {
        let attributes = &header.attributes;
        let (delt, step_attribute) = match choices.delt {
            Some(delt) => (delt, None),
            None => Self::time_step(header, notes).map(|(delt, name)| (delt, Some(name)))?,
        };
        let file = Self {
            delt,
            step_attribute,
            scheme: Conversion::own_scheme(header)?,
            edition: attributes.text("edition")?.map(str::parse).transpose()?.unwrap_or_default(),
            conserve: attributes.flag("conserve")?.unwrap_or(false),
            parameters,
            constants: constants(header, notes)?,
            hold_theta: attributes.flag("hold_theta")?.unwrap_or(false),
        };
        file.with(choices, notes)
    }

    /// The parameters in a file's attributes, as text: a case's own, or those that WRF ran with.
    pub fn parameter_text<'h>(header: &'h Header, notes: &mut Vec<Note>) -> Result<&'h str, Error> {
        let name = if header.attributes.get("parameters").is_some() { "parameters" } else { WRF_PARAMETERS };
        // Some tools give an empty text no type.
        if header.attributes.get(name).is_some_and(|value| value.items().is_empty()) {
            return Ok("");
        }
        let text = header.attributes.text(name)?.unwrap_or_default().trim_matches([' ', '\0']);
        if let Err(error) = text.parse::<Parameters>() {
            refuse!("the attribute {name} cannot be used: {error}");
        }
        if name == WRF_PARAMETERS && !text.is_empty() {
            notes.push(Note::plain(format!("took the model's {text} from the attribute {name}")));
        }
        Ok(text)
    }

    /// A file's time step, and the attribute that holds it.
    pub fn time_step(header: &Header, notes: &mut Vec<Note>) -> Result<(f64, &'static str), Error> {
        let attributes = &header.attributes;
        // A WRF file that is not a forecast's may have DT = 0.
        let (name, step) = match attributes.number("delt")? {
            None => ("DT", attributes.number("DT")?.filter(|&step| step != 0.0)),
            delt => ("delt", delt),
        };
        match step {
            Some(step) if TIME_STEPS.contains(&step) => {
                notes.extend((name == "DT").then(|| wrf::note_on_step(header, step)));
                Ok((step, name))
            }
            Some(step) => refuse!("its time step of {step} s is not between 0 and a day; give one with --dt"),
            None => refuse!("has no time step in the attribute DT or delt; give one with --dt"),
        }
    }

    /// The same with the user's `choices`. Parameters that the scheme lacks are dropped, with a warning.
    pub fn with(mut self, choices: &Choices, notes: &mut Vec<Note>) -> Result<Self, Error> {
        if let Some(delt) = choices.delt {
            if !TIME_STEPS.contains(&delt) {
                refuse!("the time step of {delt} s is not between 0 and a day");
            }
            (self.delt, self.step_attribute) = (delt, None);
        }
        self.scheme = choices.implied_scheme()?.unwrap_or(self.scheme);
        self.edition =
            if self.scheme == Scheme::Wsm6 { Edition::Wrf4 } else { choices.edition.unwrap_or(self.edition) };
        self.conserve = choices.conserve.unwrap_or(self.conserve);
        self.parameters.update(&choices.parameters)?;

        let changed = self.parameters.changed().map(|(parameter, _)| parameter);
        let given: Vec<_> = choices.named_parameters().chain(changed).collect();
        notes
            .extend(Parameter::all().filter(|each| given.contains(each)).filter_map(|each| self.note_if_lacking(each)));
        self.parameters = self.parameters.only(self.scheme);
        Ok(self)
    }

    /// The warning for a parameter that was given, if the scheme does not have it.
    pub fn note_if_lacking(&self, parameter: Parameter) -> Option<Note> {
        let (name, scheme) = (parameter.name(), title(self.scheme));
        (!parameter.is_in(self.scheme))
            .then(|| Note::warning(format!("ignored the parameter {name}, which {scheme} lacks")))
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

    /// Such as "25 steps of 12 s, WSM5 (wrf4)".
    pub fn describe(&self, steps: u32) -> String {
        let plural = if steps == 1 { "" } else { "s" };
        let mut text = format!("{steps} step{plural} of {} s, {}", self.delt as f32, title(self.scheme));
        if self.scheme == Scheme::Wsm5 {
            text += &format!(" ({})", self.edition.name());
        }
        text += if self.conserve { ", conserving" } else { "" };
        text += if self.hold_theta { ", θ held" } else { "" };
        if self.parameters.is_default() { text } else { format!("{text}, {}", self.parameters) }
    }

    /// The global attributes of a case file.
    pub fn attributes(&self) -> Vec<(String, Value)> {
        let is_tuned = !self.parameters.is_default();
        let text = |text: &str| Value::Text(text.to_owned());
        let mut attributes = vec![
            ("format_version", Value::Int(wsm5::FORMAT_VERSION)),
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
