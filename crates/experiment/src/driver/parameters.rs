//! The scheme's parameters as an input holds them.
//!
//! A result has each parameter that is not WRF's twice: in its attribute `parameters`, and as a variable of that name.
//! The variable counts, since attributes do not follow the data when datasets are concatenated or rebuilt.

use ndarray::{Array2, Axis};
use wsm5::{Error, Parameter, Parameters};

use super::arrays::{InputArrays, read_all};
use super::description::Description;
use super::failure::Failure;
use super::small_variables::IS_SET;
use super::window::Window;
use crate::input::{Choices, Direction, FileVariable, Flaw, InputVariable, Note, Settings, Staggering, refuse};
use crate::variables::Labels;

/// The comment on a result's parameter. xarray fills in NaN for the results that lack it when it concatenates them.
const MISSING_IS_DEFAULT: &str = "a missing value stands for the default";

/// The parameters that have a value for each column.
pub type ByColumn = Vec<(Parameter, InputVariable)>;

impl Description {
    /// The input's settings under the user's `choices`, and the parameters that it holds for each column.
    pub fn settings(&self, choices: &Choices, notes: &mut Vec<Note>) -> Result<(Settings, ByColumn), Error> {
        let variables = self.parameter_variables()?;
        let has_variable = |parameter| variables.iter().any(|(own, _)| *own == parameter);
        let is_chosen = |parameter| choices.named_parameters().any(|chosen| chosen == parameter);
        for name in self.header.attributes.text("ensemble")?.unwrap_or_default().split_whitespace() {
            if Parameter::named(name).is_some_and(|parameter| !has_variable(parameter) && !is_chosen(parameter)) {
                refuse!("is of an ensemble over {name}, but has lost that variable; keep it, or set {name} again");
            }
        }

        let mut parameters = Parameters::default();
        for setting in Settings::parameter_text(&self.header, notes)?.split(',') {
            if !Parameter::named(setting.split('=').next().unwrap_or_default().trim()).is_some_and(has_variable) {
                parameters.update(setting)?;
            }
        }
        let mut by_column = ByColumn::new();
        for &(parameter, variable) in variables.iter().filter(|(parameter, _)| !is_chosen(*parameter)) {
            let flag = format!("{}{IS_SET}", parameter.name());
            if let Some(flags) = self.exactly(&flag).and_then(|flag| self.small.numbers(flag)) {
                if flags.iter().all(|flag| flag.is_nan()) {
                    continue;
                } else if flags.iter().any(|flag| flag.is_nan()) {
                    refuse!("joins an ensemble over {} with results that lack it; run them apart", parameter.name());
                }
            }
            match self.small.numbers(variable) {
                Some(&[value]) if !self.is_ensemble_axis(variable) => set(&mut parameters, parameter, variable, value)?,
                _ => by_column.push((parameter, by_column_variable(variable)?)),
            }
        }
        let choices = Choices { scheme: Some(self.conversion.scheme), ..choices.clone() };
        let settings = Settings::read(&self.header, parameters, &choices, notes)?;
        notes.extend(by_column.iter().filter_map(|(parameter, _)| settings.note_if_lacking(*parameter)));
        Ok((settings, by_column))
    }

    fn parameter_variables(&self) -> Result<Vec<(Parameter, &FileVariable)>, Error> {
        let mut found = Vec::new();
        for parameter in Parameter::all() {
            // WRF's own variables are in capitals, and one could have a parameter's name by chance.
            let name = parameter.name();
            let variable = if self.conversion.is_wrf() { self.exactly(name) } else { self.header.variable(name)? };
            found.extend(variable.map(|variable| (parameter, variable)));
        }
        Ok(found)
    }

    /// Whether a parameter of one value brings a dimension of its own, as an ensemble of one member does.
    fn is_ensemble_axis(&self, variable: &FileVariable) -> bool {
        !variable.dimensions.iter().all(|dimension| self.air().any(|air| air.dimensions.contains(dimension)))
    }
}

fn by_column_variable(variable: &FileVariable) -> Result<InputVariable, Error> {
    if variable.dimension(Direction::K).or(variable.dimension(Direction::ForcingTime)).is_some() {
        refuse!("the parameter {} must be the same throughout a column and a run", variable.name);
    }
    let mut input = InputVariable::as_it_is(variable)?;
    input.staggering = Staggering::Map;
    Ok(input)
}

fn set(parameters: &mut Parameters, parameter: Parameter, variable: &FileVariable, value: f64) -> Result<(), Error> {
    if value.is_nan() && variable.attributes.text("comment").is_ok_and(|text| text == Some(MISSING_IS_DEFAULT)) {
        return Ok(());
    }
    Ok(parameters.set(parameter.name(), value)?)
}

/// The parameters of each column of `window`, on `(j, i)`, if any differs from column to column.
pub(super) fn read(
    settings: &Settings,
    by_column: &ByColumn,
    arrays: &dyn InputArrays,
    window: &Window,
) -> Result<Option<Array2<Parameters>>, Failure> {
    if by_column.is_empty() {
        return Ok(None);
    }
    let mut all = Array2::from_elem((window.j.len(), window.i.len()), settings.parameters);
    for (parameter, input) in by_column.iter().filter(|(parameter, _)| parameter.is_in(settings.scheme)) {
        for ((j, i), &value) in read_all(arrays, input, window)?.index_axis(Axis(1), 0).indexed_iter() {
            set(&mut all[[j, i]], *parameter, &input.variable, value)
                .map_err(|error| Failure::of_input(Flaw { cause: error.to_string(), at: Some((j, 0, i)) }, window))?;
        }
    }
    Ok(Some(all))
}

/// The parameters that all columns share and that a result must keep, with their values.
pub(super) fn shared(settings: &Settings, by_column: &ByColumn) -> Vec<(Parameter, f64)> {
    let varies = |name| by_column.iter().any(|(parameter, _)| parameter.name() == name);
    let mut kept: Vec<_> = settings.parameters.changed().collect();
    // A value that was set to graupel's default is not the default of the columns with hail.
    let mut hail = settings.parameters;
    if varies("hail_opt") && hail.set("hail_opt", 1.0).is_ok() {
        let more: Vec<_> = hail.changed().filter(|setting| !kept.contains(setting)).collect();
        kept.extend(more);
    }
    kept.retain(|(parameter, _)| !varies(parameter.name()));
    kept
}

/// The attributes of a parameter's variable in a result.
pub fn parameter_attributes(parameter: Parameter) -> Labels {
    let texts = [("long_name", parameter.description()), ("units", parameter.units()), ("comment", MISSING_IS_DEFAULT)];
    texts.map(|(name, text)| (name, text.to_owned())).into()
}
