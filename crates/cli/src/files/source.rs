//! A case file or a WRF file, as the inputs of a step.

use std::cell::RefCell;

use anyhow::Result;
use ndarray::{Array3, Array4, Axis, s};
use wsm5::{Fields, Float, Scheme};
use wsm5_experiment::input::{Choices, Conversion, Direction, Findings, InputVariable, Note, Settings, Wind};

use super::reader::placed;
use super::times::Time;
use super::{Dataset, Reader, TimeChoice};
use crate::flags::Precision;
use crate::print;
use crate::refusal::Refusal;
use crate::window::{COUNTING, Shape, Window};

/// Cells converted at a time, which is done in f64.
pub const PIECE_CELLS: usize = 1 << 17;

pub struct Source<'f> {
    pub file: &'f Dataset,
    pub shape: Shape,
    pub time: Time,
    pub conversion: Conversion,
    readers: Vec<Reader<'f>>,
    position: Vec<Reader<'f>>,
    /// The updraft. Its faults matter only to a run that asks for it.
    wind: Result<(Wind, Reader<'f>), String>,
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

    fn converted_by(mut conversion: Conversion, file: &'f Dataset, time: Option<&TimeChoice>) -> Result<Self> {
        let open = |needed: &InputVariable| Reader::new(file, needed);
        let readers: Vec<_> = conversion.needed().map(open).collect::<Result<_>>()?;
        let position: Vec<_> = conversion.position().into_iter().flatten().map(open).collect::<Result<_>>()?;
        let (shape, times) = common_shape(file, &readers.iter().chain(&position).collect::<Vec<_>>())?;
        let time = Time::choose(file, conversion.is_wrf(), times, time, &mut conversion.notes)?;
        let wind = open_wind(file, &conversion, shape, times).map_err(|error| error.to_string());
        Ok(Self { file, shape, time, conversion, readers, position, wind, findings: RefCell::default() })
    }

    /// The file's settings under the user's `choices`. It prints what it assumed.
    pub fn settings(&self, choices: &Choices) -> Result<Settings> {
        let mut notes = Vec::new();
        let parameters = format!("{},{}", self.file.member_parameters()?, choices.parameters);
        let choices = Choices { scheme: Some(self.conversion.scheme), parameters, ..choices.clone() };
        let settings = self.file.named(Settings::read(&self.file.header, &choices, &mut notes))?;
        print::notes(&self.file.name, &notes);
        Ok(settings)
    }

    /// Prints what was assumed about the variables.
    pub fn announce(&self) {
        print::notes(&self.file.name, &self.conversion.notes);
    }

    /// Prints what the values that were read have shown.
    pub fn conclude(&self) {
        print::notes(&self.file.name, &self.findings());
    }

    /// What both of those print.
    pub fn notes(&self) -> Vec<String> {
        self.conversion.notes.iter().cloned().chain(self.findings()).map(|note| note.text).collect()
    }

    fn findings(&self) -> Vec<Note> {
        self.conversion.notes_on(&self.findings.borrow())
    }

    /// The precision that this program wrote the file in. Any other file is taken as WRF's f32.
    pub fn precision(&self) -> Result<Precision> {
        Ok(if self.conversion.is_double() { Precision::F64 } else { Precision::F32 })
    }

    pub fn is_wrf(&self) -> bool {
        self.conversion.is_wrf()
    }

    /// The inputs of a step. Windows are read fastest in the order of their rows.
    pub fn read<T: Float>(&self, window: &Window) -> Result<Fields<T>> {
        let levels = self.shape.levels;
        if window.shape(levels).cells() <= PIECE_CELLS {
            return self.convert(window);
        }
        let mut fields = Fields::zeros(self.conversion.scheme, window.j.len(), levels, window.i.len());
        for piece in window.slabs(PIECE_CELLS / levels) {
            let Window { i, j } = piece.within(window);
            for (field, values) in self.convert::<T>(&piece)?.fields {
                fields[field].slice_mut(s![j.clone(), .., i.clone()]).assign(&values);
            }
        }
        Ok(fields)
    }

    fn convert<T: Float>(&self, window: &Window) -> Result<Fields<T>> {
        let read = |reader: &Reader| Ok((reader.name().to_owned(), reader.decoded(self.time.index, window)?));
        let block = self.readers.iter().map(read).collect::<Result<_>>()?;
        let converted = self.conversion.convert(block, &mut self.findings.borrow_mut());
        converted.map_err(|flaw| self.file.refusal(placed(flaw, window)))
    }

    pub fn has_position(&self) -> bool {
        !self.position.is_empty()
    }

    /// The latitude and the longitude of each column, on `(j, 0, i)`, with NaN where they are missing.
    pub fn position(&self, window: &Window) -> Result<Option<[Array3<f64>; 2]>> {
        let [lat, lon] = &self.position[..] else { return Ok(None) };
        let spread = |reader: &Reader| {
            let mut degrees = Array3::zeros((window.j.len(), 1, window.i.len()));
            reader.read_with_gaps(self.time.index, window).map(|values| degrees.assign(&values)).map(|()| degrees)
        };
        Ok(Some([spread(lat)?, spread(lon)?]))
    }

    pub fn has_updraft(&self) -> bool {
        Wind::is_in(&self.file.header)
    }

    /// The times of the file's updraft, s, and its values on `(forcing_time, j, k, i)`, m s⁻¹. Where it is the same
    /// along an axis, that has the length 1.
    pub fn updraft(&self, window: &Window) -> Result<(Vec<f64>, Array4<f64>)> {
        let (wind, reader) = self.wind.as_ref().map_err(|fault| Refusal(fault.clone()))?;
        let (mut seconds, mut records) = (Vec::new(), Vec::new());
        let at_middles = |time| {
            let values = wind.at_middles(reader.decoded(time, window)?);
            values.map_err(|flaw| self.file.refusal(placed(flaw, window)))
        };
        if let Some(times) = &wind.times {
            let times = Reader::new(self.file, times)?;
            for time in 0..times.times() {
                seconds.push(times.read(time, window)?[[0, 0, 0]]);
                records.push(at_middles(time)?);
            }
        } else {
            seconds.push(0.0);
            records.push(at_middles(self.time.index)?);
        }
        Ok((seconds, ndarray::stack(Axis(0), &records.iter().map(|record| record.view()).collect::<Vec<_>>())?))
    }

    /// The library's error for a step on `window`, in the file's terms.
    pub fn blame(&self, error: wsm5::Error, window: &Window) -> anyhow::Error {
        match error {
            wsm5::Error::BadColumns(bad) => {
                let bad = bad.counted_from(window.i.start as i64, 0, window.j.start as i64);
                let part = if *window == self.shape.window() { String::new() } else { format!("in {window}: ") };
                self.file.refusal(format!("{part}{bad} ({COUNTING})"))
            }
            other => anyhow::Error::from(other).context(self.file.name.clone()),
        }
    }
}

/// The updraft of a file whose air has this `shape` at so many times.
fn open_wind<'f>(
    file: &'f Dataset,
    conversion: &Conversion,
    shape: Shape,
    air_times: usize,
) -> Result<(Wind, Reader<'f>)> {
    let wind = file.named(Wind::of(&file.header, conversion))?;
    let wind = wind.ok_or_else(|| file.refusal("has no updraft: neither WRF's W nor a case file's w"))?;
    let (reader, name) = (Reader::new(file, &wind.w)?, wind.w.name());
    let (own, times) = (reader.shape(), wind.w.variable.length(Direction::Time));
    if !own.spreads_over(Shape { levels: own.levels, ..shape }) {
        return Err(file.refusal(format!("mismatched shapes: {name} has {own}, but the air has {shape}")));
    }
    if ![1, air_times].contains(&times) {
        let cause = format!("{name} has {times} times; the dimension along which it changes must be forcing_time");
        return Err(file.refusal(cause));
    }
    file.check_size(own, reader.times()).map(|()| (wind, reader))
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
