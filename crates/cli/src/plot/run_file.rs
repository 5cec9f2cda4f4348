//! A run's output, as the figures need it.

use anyhow::Result;
use ndarray::{Array1, Array2, Array3, Axis};
use wsm5::Field;
use wsm5_experiment::input::Choices;
use wsm5_experiment::{history_name, species};

use crate::files::{Dataset, Reader, Settings, Source, Staggering};
use crate::window::{Shape, Window};

pub struct RunFile<'f> {
    pub file: &'f Dataset,
    pub shape: Shape,
    pub settings: Settings,
    pub steps: f64,
    /// The `[i, j]` of the first column in the run's input.
    pub corner: [usize; 2],
}

impl<'f> RunFile<'f> {
    pub fn new(file: &'f Dataset) -> Result<Self> {
        let Some(steps) = file.number("steps")?.filter(|_| file.has("precipitation")) else {
            return Err(
                file.refusal("is not the output of `wsm5 run`; `wsm5 run IN.nc -o OUT.nc --plot FILE` does both")
            );
        };
        let first =
            |axis| Ok::<_, anyhow::Error>(coordinate(file, axis)?.first().map_or(0, |&index| index as u32 as usize));
        let source = Source::new(file, None, None)?;
        let (settings, _) = file.named(source.description.settings(&Choices::default(), &mut Vec::new()))?;
        Ok(Self { file, shape: source.shape, settings, steps, corner: [first("i")?, first("j")?] })
    }

    /// Where the input came from.
    pub fn origin(&self) -> Result<String> {
        let input = self.file.text("input")?.unwrap_or(self.file.name.clone());
        let name = input.rsplit('/').next().unwrap_or_default();
        let stamp = self.file.text("input_time")?.map_or(String::new(), |stamp| format!(" at {stamp}"));
        // XML cannot hold control characters, even escaped.
        Ok(format!("{name}{stamp}").replace(char::is_control, " "))
    }

    /// How the run was made.
    pub fn recipe(&self) -> String {
        let air = if self.is_lifted() { "In a prescribed updraft" } else { "In still air" };
        format!("{air}: {}", self.settings.describe(self.steps as u32))
    }

    pub fn is_lifted(&self) -> bool {
        self.file.has("w")
    }

    /// The scheme's kinds of condensate.
    pub fn condensates(&self) -> impl Iterator<Item = Field> + use<> {
        species(self.settings.scheme).filter(|&field| field != Field::Q)
    }

    pub fn field(&self, name: &str, staggering: Staggering) -> Result<Reader<'f>> {
        let field =
            Reader::find(self.file, name)?.ok_or_else(|| self.file.refusal(format!("missing variable {name}")))?;
        match field.misfit(self.shape, staggering) {
            Some(misfit) => Err(self.file.refusal(format!("mismatched shapes: {misfit}"))),
            None => Ok(field),
        }
    }

    /// A volume at the end of the run.
    pub fn volume(&self, name: &str, window: &Window) -> Result<Array3<f64>> {
        self.finite(name, self.field(name, Staggering::Levels)?.read(0, window)?)
    }

    /// The times of the history, s.
    pub fn times(&self) -> Result<Array1<f64>> {
        let times = coordinate(self.file, "time")?;
        if times.is_empty() || !times.is_sorted() {
            return Err(self
                .file
                .refusal("has no history, which a column's picture needs; run again with --history N"));
        }
        self.finite("time", times.into())
    }

    /// The history of a field in one column, on `(time, k)`.
    pub fn history(&self, name: &str, staggering: Staggering, column: &Window, times: usize) -> Result<Array2<f64>> {
        let field = self.field(&history_name(name), staggering)?;
        let mut history = Array2::zeros((times, field.shape().levels));
        for (time, mut profile) in history.outer_iter_mut().enumerate() {
            profile.assign(&field.read(time, column)?.index_axis(Axis(0), 0).column(0));
        }
        self.finite(name, history)
    }

    /// No axis can be drawn around a value that is out of all proportion.
    pub fn finite<D: ndarray::Dimension>(
        &self,
        name: &str,
        values: ndarray::Array<f64, D>,
    ) -> Result<ndarray::Array<f64, D>> {
        match values.iter().find(|value| value.is_nan() || value.abs() > 1e30) {
            Some(value) => Err(self.file.refusal(format!("{name} holds {value:e}, which cannot be drawn"))),
            None => Ok(values),
        }
    }
}

fn coordinate(file: &Dataset, name: &str) -> Result<Vec<f64>> {
    let values = file.variable(name)?.map(|variable| variable.get_values(..)).transpose();
    Ok(values.map_err(|error| file.refusal(format!("{name} cannot be read: {error}")))?.unwrap_or_default())
}
