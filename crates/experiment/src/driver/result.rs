//! What the result of a job holds, which makes it a case from which another run carries on.

use wsm5::{Field, Parameter};

use super::job::{Job, Lift};
use super::parameters;
use super::provenance::WRF_WIND;
use super::request::Precision;
use super::wind::Wind;
use crate::input::Value;
use crate::updraft::clock;
use crate::variables::{Content, Labels, Variable, attributes_of, time_attributes};

impl Job {
    /// The arrays that it [stores](super::OutputArrays::put). The front end adds the axes, the parameters, and
    /// any updraft but WRF's.
    pub fn variables(&self) -> Vec<Variable> {
        let inputs = Field::of(self.plan.settings.scheme).filter(|field| field.is_read());
        let mut all = if self.converts_only { inputs.map(Variable::of_field).collect() } else { self.plan.variables() };
        all.extend(self.wrf_wind().map(|(variable, _)| variable));
        all.iter_mut().for_each(|variable| variable.is_double |= self.precision == Precision::F64);
        all
    }

    /// WRF's `W` and its variable in the result, if that has one.
    pub(super) fn wrf_wind(&self) -> Option<(Variable, &Wind)> {
        let lifting = self.wind().filter(|wind| wind.is_wrfs).map(|wind| ("w", wind));
        let (name, wind) = lifting.or(self.spare_wind.as_ref().map(|wind| (WRF_WIND, wind)))?;
        Some((Variable::new(name, Content::Updraft, attributes_of("w")), wind))
    }

    /// The times of the updraft, counted from the end of the run so that the next one carries on bit for bit.
    pub fn forcing_times(&self) -> Vec<f64> {
        let times = match &self.lift {
            Lift::Still => &[],
            Lift::Pulse(updraft) => updraft.times(),
            Lift::Wind(wind) => &wind.times,
        };
        times.iter().map(|time| time - clock(self.plan.steps, self.plan.settings.delt)).collect()
    }

    /// The parameters that all columns share and that are not WRF's. Each is a variable of one value.
    pub fn shared_parameters(&self) -> Vec<(Parameter, f64)> {
        parameters::shared(&self.plan.settings, &self.by_column)
    }

    /// The attributes of a history's `time`.
    pub fn time_attributes(&self) -> Labels {
        time_attributes(self.time.date.and_then(|date| date.cf_units()))
    }

    /// The global attributes, given the texts of all the notes on the input.
    pub fn attributes(&self, notes: &[String]) -> Vec<(String, Value)> {
        let mut all = if self.converts_only { self.plan.settings.attributes() } else { self.plan.attributes() };
        all.retain(|(name, _)| self.has_time_step || name != "delt");
        let mut more = self.provenance.attributes_after(self.plan.duration());
        if self.converts_only {
            // The case keeps all its digits for a run in f64, but by default it is run as WRF would.
            more.push(("precision", Value::Text(Precision::F32.to_string())));
        } else {
            let steps = self.plan.steps;
            more.push(("steps", steps.try_into().map_or(Value::Number(steps.into()), Value::Int)));
        }
        let varied: Vec<_> = self.by_column.iter().map(|(parameter, _)| parameter.name()).collect();
        let texts = [
            ("start_time", self.time.start.map(|date| date.to_string()).unwrap_or_default()),
            ("input_time", self.time.date.map(|date| date.to_string()).unwrap_or_default()),
            ("ensemble", varied.join(" ")),
            ("comment", self.comment(notes)),
        ];
        more.extend(
            texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, Value::Text(text))),
        );
        all.into_iter().chain(more.into_iter().map(|(name, value)| (name.to_owned(), value))).collect()
    }

    /// The input's comment, and a line for what this run assumed.
    fn comment(&self, notes: &[String]) -> String {
        let (mut lines, own) =
            (self.earlier_comment.lines().collect::<Vec<_>>(), format!("Input: {}", notes.join("; ")));
        if !notes.is_empty() && !lines.contains(&own.as_str()) {
            lines.push(&own);
        }
        lines.join("\n")
    }
}
