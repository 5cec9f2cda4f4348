//! One time of a case file or a WRF file, as the driver's input.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::{Array3, Axis};
use wsm5::{Fields, Float, Scheme};
use wsm5_experiment::Profiles;
use wsm5_experiment::driver::{Description, Failure, InputArrays, Time, TimeChoice, read_fields};
use wsm5_experiment::input::{Choices, Conversion, Direction, Findings, InputVariable, Note, Settings};

use super::{Dataset, Reader, small_variables};
use crate::print;
use crate::refusal::{explain, handed_back};
use crate::window::{Shape, Window};

pub struct Source<'f> {
    pub file: &'f Dataset,
    pub shape: Shape,
    pub time: Time,
    pub description: Description,
    /// The number of times that the air has.
    times: usize,
    /// The variables that have been opened, by their names.
    readers: BTreeMap<String, Reader<'f>>,
    findings: RefCell<Findings>,
}

impl<'f> Source<'f> {
    /// One `time` of a file, for a `scheme` or else for the file's own.
    pub fn new(file: &'f Dataset, time: Option<&TimeChoice>, scheme: Option<Scheme>) -> Result<Self> {
        Self::converted_by(file.named(Conversion::unchecked(&file.header, scheme))?, file, time)
    }

    /// The same for a run, which refuses air that cannot be and a file that lacks some of its species.
    pub fn for_run(file: &'f Dataset, time: Option<&TimeChoice>, scheme: Option<Scheme>) -> Result<Self> {
        Self::converted_by(file.named(Conversion::new(&file.header, scheme))?, file, time)
    }

    fn converted_by(conversion: Conversion, file: &'f Dataset, time: Option<&TimeChoice>) -> Result<Self> {
        let mut description =
            Description { header: file.header.clone(), small: small_variables::read(file), conversion };
        let conversion = &description.conversion;
        let variables = conversion.needed().chain(conversion.position().into_iter().flatten());
        let readers: Vec<_> = variables.map(|variable| Reader::new(file, variable)).collect::<Result<_>>()?;
        let (shape, times) = common_shape(file, &readers.iter().collect::<Vec<_>>())?;
        let mut notes = Vec::new();
        let time = file.named(description.time(time.copied(), &mut notes))?;
        description.conversion.notes.extend(notes);
        let readers = readers.into_iter().map(|reader| (reader.name().to_owned(), reader)).collect();
        Ok(Self { file, shape, time, description, times, readers, findings: RefCell::default() })
    }

    /// The scheme whose fields it gives.
    pub fn scheme(&self) -> Scheme {
        self.description.conversion.scheme
    }

    /// The settings of a single call on the file under the user's `choices`. It prints what it assumed.
    pub fn settings(&self, choices: &Choices) -> Result<Settings> {
        let mut notes = Vec::new();
        let (settings, by_column) = self.file.named(self.description.settings(choices, &mut notes))?;
        let ignored =
            by_column.iter().map(|(_, variable)| format!("ignored {}, which only `run` reads", variable.name()));
        notes.extend(ignored.map(Note::warning));
        print::notes(&self.file.name, &notes);
        Ok(settings)
    }

    /// Prints what was assumed about the variables.
    pub fn announce(&self) {
        print::notes(&self.file.name, &self.description.conversion.notes);
    }

    /// Prints what the values that [`Source::read`] gave have shown.
    pub fn conclude(&self) {
        print::notes(&self.file.name, &self.description.conversion.notes_on(&self.findings.borrow()));
    }

    /// The inputs of a step. Windows are read fastest in the order of their rows.
    pub fn read<T: Float>(&self, window: &Window) -> Result<Fields<T>> {
        let fields = read_fields(&self.description.conversion, self, window, &mut self.findings.borrow_mut());
        fields.map_err(|failure| explain(failure, &self.file.name, self.shape))
    }

    /// The library's error for a step on `window`, in the file's terms.
    pub fn blame(&self, error: wsm5::Error, window: &Window) -> anyhow::Error {
        explain(Failure::of_step(error, window, 1), &self.file.name, self.shape)
    }

    /// A variable that has one value in a column, in our units on `(j, 0, i)`, with NaN where it is missing.
    pub fn map(&self, variable: &InputVariable, window: &Window) -> Result<Array3<f64>> {
        Ok(variable.in_our_units(self.profiles(variable, window)?.expanded(0, (window.j.len(), 1, window.i.len()))))
    }

    /// The indices along the `axis` "i" or "j" that an earlier run gave the columns `window`, if one did.
    pub fn own_indices(&self, axis: &str, window: &Window) -> Option<Vec<i32>> {
        let length = if axis == "i" { window.i.len() } else { window.j.len() };
        let reader = Reader::find(self.file, axis).ok()?.filter(|reader| self.fits(reader))?;
        let indices = reader.decoded(self.time.index, window).ok().filter(|indices| indices.len() == length)?;
        indices
            .iter()
            .map(|&index| (index >= 0.0 && f64::from(index as i32) == index).then_some(index as i32))
            .collect()
    }

    /// Whether a variable has the air's columns and times, or holds for all along some of those axes.
    fn fits(&self, reader: &Reader) -> bool {
        let (own, times) = (reader.shape(), reader.needed.variable.length(Direction::Time));
        own.spreads_over(Shape { levels: own.levels, ..self.shape }) && [1, self.times].contains(&times)
    }

    /// Makes a variable besides the air's readable, such as an updraft or a parameter.
    pub fn open(&mut self, variable: &InputVariable) -> Result<()> {
        let (name, reader) = (variable.name(), Reader::new(self.file, variable)?);
        if !self.fits(&reader) {
            let (own, times, shape) = (reader.shape(), reader.times(), self.shape);
            return Err(self.file.refusal(format!(
                "mismatched shapes: {name} has {own} at {times} times, but the air has {shape} at {}; the dimension \
                 along which an updraft changes must be forcing_time",
                self.times
            )));
        }
        self.file.check_size(reader.shape(), reader.times())?;
        self.readers.insert(name.to_owned(), reader);
        Ok(())
    }

    fn profiles(&self, variable: &InputVariable, window: &Window) -> Result<Profiles<f64>> {
        let reader = &self.readers[variable.name()];
        if variable.variable.dimension(Direction::ForcingTime).is_none() {
            return Ok(reader.decoded(self.time.index, window)?.insert_axis(Axis(0)).into());
        }
        let records: Vec<_> = (0..reader.times()).map(|time| reader.decoded(time, window)).collect::<Result<_>>()?;
        Ok(ndarray::stack(Axis(0), &records.iter().map(|record| record.view()).collect::<Vec<_>>())?.into())
    }
}

impl InputArrays for Source<'_> {
    fn read(&self, variable: &InputVariable, window: &Window) -> Result<Profiles<f64>, Failure> {
        self.profiles(variable, window).map_err(handed_back)
    }
}

/// The shape and the number of times on which all the variables agree with the first.
pub fn common_shape(file: &Dataset, readers: &[&Reader]) -> Result<(Shape, usize)> {
    let (first, shape) = (readers[0].name(), readers[0].shape());
    let times = readers.iter().map(|reader| reader.times()).max().unwrap_or(1);
    let mut misfits: Vec<_> =
        readers.iter().filter_map(|reader| reader.misfit(shape, reader.needed.staggering)).collect();
    for reader in readers.iter().filter(|reader| ![1, times].contains(&reader.times())) {
        misfits.push(format!("{} has {} times, not {times}", reader.name(), reader.times()));
    }
    if !misfits.is_empty() {
        return Err(file.refusal(format!("mismatched shapes: {first} has {shape}, but {}", misfits.join("; "))));
    }
    file.check_size(shape, times).map(|()| (shape, times))
}
