//! A run with every default settled.

use wsm5::Error;

use super::description::Description;
use super::parameters::ByColumn;
use super::provenance::Provenance;
use super::request::{Precision, Request, UpdraftChoice};
use super::times::Time;
use super::wind::Wind;
use super::window::Window;
use crate::input::{Choices, Conversion, Direction, InputVariable, Note, Settings, refuse};
use crate::maps::map_of;
use crate::plan::{Plan, steps_in, usual_history};
use crate::updraft::Updraft;

/// The part of an input that is run.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// All its columns, at all its times, and along any other dimension.
    Whole,
    /// Some columns at one time.
    Part(Time, &'a Window),
}

/// What lifts the air.
#[derive(Clone, Debug)]
pub enum Lift {
    /// Nothing.
    Still,
    /// A half sine that all columns share.
    Pulse(Updraft<f64>),
    /// The input's own wind.
    Wind(Box<Wind>),
}

/// What is to be done with an input.
#[derive(Clone, Debug)]
pub struct Job {
    /// The steps, and what is kept of them.
    pub plan: Plan,
    /// What is computed and stored in.
    pub precision: Precision,
    /// What lifts the air.
    pub lift: Lift,
    /// The parameters that the input holds for each column.
    pub by_column: ByColumn,
    /// What was assumed, as far as that is known before the arrays are read.
    pub notes: Vec<Note>,
    /// The input's time.
    pub time: Time,
    pub(super) conversion: Conversion,
    pub(super) provenance: Provenance,
    /// WRF's `W`, if it lifts nothing but the result keeps it for a later run.
    pub(super) spare_wind: Option<Wind>,
    pub(super) converts_only: bool,
    /// A conversion leaves the time step to the run if the input has none.
    pub(super) has_time_step: bool,
    /// The input's attribute `comment`.
    pub(super) earlier_comment: String,
}

impl Job {
    /// Settles `request` for an input.
    pub fn new(description: &Description, request: &Request, scope: Scope) -> Result<Self, Error> {
        let Description { header, conversion, .. } = description;
        description.check_history_selection()?;
        let (provenance, mut notes) = (Provenance::of(description)?, conversion.notes.clone());
        let has_time_step = !request.converts_only || Settings::time_step(header, &mut Vec::new()).is_ok();
        let choices = Choices {
            delt: if has_time_step { request.choices.delt } else { Some(0.0) },
            conserve: request.choices.conserve.or(Some(provenance.conserves(header.attributes.flag("conserve")?))),
            ..request.choices.clone()
        };
        let (mut settings, by_column) = description.settings(&choices, &mut notes)?;
        settings.hold_theta = request.hold_theta.unwrap_or(settings.hold_theta);

        let steps = match (request.steps, request.duration.or(provenance.own_duration)) {
            (Some(_), _) if request.duration.is_some() => refuse!("give either steps or duration"),
            _ if request.converts_only => 0,
            (None, Some(duration)) => steps_in(duration, settings.delt)?,
            (steps, _) => steps.unwrap_or(1),
        };
        let lift = choose_lift(description, request, provenance)?;
        let has_updraft = !matches!(lift, Lift::Still);
        let plan =
            Plan { steps, has_updraft, adjusts_first: has_updraft && provenance.is_wrf_state, ..Plan::new(settings) };
        notes.extend(note_on_lift(&lift, request, &plan, provenance.own_duration));
        let keeps_wrf_wind = provenance.is_wrf_state && !has_updraft && plan.duration() == 0.0;

        let mut job = Self {
            plan,
            precision: choose_precision(description, request),
            lift,
            by_column,
            time: match scope {
                Scope::Part(time, _) => time,
                Scope::Whole if description.time_count() == 1 => description.time(None, &mut notes)?,
                Scope::Whole => Time::default(),
            },
            notes,
            conversion: conversion.clone(),
            provenance,
            // A faulty W is no reason to refuse a run that does not use it.
            spare_wind: keeps_wrf_wind.then(|| Wind::wrfs(description).ok()).flatten().flatten(),
            converts_only: request.converts_only,
            has_time_step,
            earlier_comment: header.attributes.text("comment").ok().flatten().unwrap_or_default().to_owned(),
        };
        job.choose_what_to_keep(request, scope).map(|()| job)
    }

    /// A single column gets a history unasked, and rates for its picture.
    fn choose_what_to_keep(&mut self, request: &Request, scope: Scope) -> Result<(), Error> {
        let dimensions = self.inputs().flat_map(|input| &input.variable.dimensions);
        let is_across = |name| !matches!(Direction::of(name), Some(Direction::K | Direction::ForcingTime));
        let across =
            map_of(dimensions.map(|(name, length)| (name.as_str(), *length)).filter(|&(name, _)| is_across(name)));
        let (is_single, has_time) = match scope {
            Scope::Whole => (across.values().all(|&length| length == 1), across.contains_key("time")),
            Scope::Part(_, window) => (window.shape(1).columns() == 1, false),
        };
        self.plan.rates = request.rates || (request.picture && is_single);
        if self.plan.rates && !request.rates && request.updraft.is_none() && self.is_wrf_state_in_still_air() {
            let text = "the picture's terms are those of still air; --updraft file gives terms like the model's";
            self.notes.push(Note::plain(text.to_owned()));
        }
        self.plan.history = match request.history {
            Some(0) => None,
            Some(_) if has_time => refuse!("a history lies on the dimension time, which the case has; rename that"),
            None if is_single && !has_time && !self.converts_only => Some(usual_history(self.plan.steps)),
            interval => interval,
        };
        self.plan.check()
    }

    /// The variables whose values it reads. The first is the potential temperature.
    pub fn inputs(&self) -> impl Iterator<Item = &InputVariable> {
        let wind = self.wind().or(self.spare_wind.as_ref()).map(|wind| &wind.w);
        self.conversion.needed().chain(wind).chain(self.by_column.iter().map(|(_, input)| input))
    }

    /// The input's wind, if that lifts the air.
    pub fn wind(&self) -> Option<&Wind> {
        if let Lift::Wind(wind) = &self.lift { Some(wind) } else { None }
    }

    /// Whether it starts from WRF's air and does not lift it, so that its rates are unlike the model's.
    pub fn is_wrf_state_in_still_air(&self) -> bool {
        self.provenance.is_wrf_state && !self.plan.has_updraft
    }

    /// The number of layers.
    pub fn levels(&self) -> usize {
        self.conversion.levels()
    }
}

/// A case's own `w` lifts it unasked. WRF's `W` does so if rates are asked for: WRF writes the air just after the
/// microphysics, so in still air its clouds only evaporate, and the latent heating has the wrong sign.
fn choose_lift(description: &Description, request: &Request, provenance: Provenance) -> Result<Lift, Error> {
    let is_named = match request.updraft {
        Some(UpdraftChoice::None) => return Ok(Lift::Still),
        Some(UpdraftChoice::Pulse { peak, seconds }) => {
            return Updraft::pulse(peak, seconds, description.conversion.levels()).map(Lift::Pulse);
        }
        choice => choice.is_some(),
    };
    let wants_wrfs = is_named || (request.rates && provenance.is_wrf_state);
    let wind = match Wind::own(description)? {
        None if wants_wrfs => Wind::wrfs(description)?,
        own => own,
    };
    match wind {
        Some(wind) => Ok(Lift::Wind(wind.into())),
        None if is_named => refuse!("has no updraft, neither WRF's W nor a case's w; give one as --updraft W,SECONDS"),
        None if wants_wrfs => refuse!(
            "has no W, and rates like the model's need its updraft; for those of still air, in which the latent \
             heating may have the wrong sign, give --updraft none"
        ),
        None => Ok(Lift::Still),
    }
}

fn note_on_lift(lift: &Lift, request: &Request, plan: &Plan, own_duration: Option<f64>) -> Option<Note> {
    let is_implied = request.updraft.is_none();
    let text = match (lift, own_duration) {
        (Lift::Still, Some(_)) if is_implied && plan.steps > 0 => {
            "the air is still; lift it with --updraft W,SECONDS, such as 2,600".to_owned()
        }
        (Lift::Wind(wind), None) if is_implied => {
            format!("used its updraft {}; --updraft none gives still air", wind.w.name())
        }
        (Lift::Wind(_), Some(end)) if plan.duration() > end => {
            format!("the case ends at {end} s, and its updraft then keeps its last value")
        }
        _ => return None,
    };
    Some(Note::plain(text))
}

/// The user's, the case's attribute, that of a file which this project wrote, or else WRF's.
fn choose_precision(description: &Description, request: &Request) -> Precision {
    let Description { header, conversion, .. } = description;
    let attribute = header.attributes.text("precision").ok().flatten().filter(|_| !conversion.is_wrf());
    let stored = if conversion.is_double() { Precision::F64 } else { Precision::F32 };
    let chosen = if request.converts_only { Some(Precision::F64) } else { request.precision };
    chosen.or(attribute.and_then(|name| name.parse().ok())).unwrap_or(stored)
}
