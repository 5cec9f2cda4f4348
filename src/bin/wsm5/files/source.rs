//! A case file or a WRF file, as the inputs of a step.

use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::{Array3, Axis};
use wsm5::{Float, MAX_COLUMNS, MAX_LEVELS, State};

use super::{Dataset, FORMAT_VERSION, Field, Placing, TimeChoice, times::Time, wrf};
use crate::{
    flags::Precision,
    window::{COUNTING, Shape, Window},
};

/// A variable to look for.
pub struct Wanted {
    /// What the program calls it.
    key: &'static str,
    /// What files call it, best first.
    names: &'static [&'static str],
    placing: Placing,
}

impl Wanted {
    pub const fn new(key: &'static str, names: &'static [&'static str], placing: Placing) -> Self {
        Self { key, names, placing }
    }

    fn name_in(&self, file: &Dataset) -> Option<&'static str> {
        self.names.iter().copied().find(|name| file.has(name))
    }
}

macro_rules! case_variables {
    ($($placing:ident: $($name:literal)+),+) => { &[$($(Wanted::new($name, &[$name], Placing::$placing)),+),+] };
}

const REQUIRED: &[Wanted] = case_variables!(Levels: "th" "pii" "q" "den" "p" "delz");
const OPTIONAL: &[Wanted] = case_variables!(Levels: "qc" "qi" "qr" "qs", Surface: "rain" "snow" "lat" "lon");
const CONDENSATE: [&str; 4] = ["qc", "qi", "qr", "qs"];

pub struct Source<'f> {
    pub file: &'f Dataset,
    pub shape: Shape,
    pub time: Time,
    /// What was assumed, for the user to know.
    pub notices: Vec<String>,
    fields: BTreeMap<&'static str, Field<'f>>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Case,
    Wrf { moist: bool },
}

impl<'f> Source<'f> {
    /// Whether `file` has more of a case file's variables than of WRF's.
    pub fn is_case(file: &Dataset) -> bool {
        let found = |list: &[Wanted]| list.iter().filter_map(|wanted| wanted.name_in(file)).count();
        found(REQUIRED) > found(wrf::REQUIRED)
    }

    pub fn new(file: &'f Dataset, time: Option<&TimeChoice>) -> Result<Self> {
        if let Some(version) = file.number("format_version")?.filter(|&version| version > FORMAT_VERSION.into()) {
            let cause = format!("has format version {version}, but this wsm5 reads only up to {FORMAT_VERSION}");
            return Err(file.refusal(cause));
        }
        let is_case = Self::is_case(file);
        let (required, optional) = if is_case { (REQUIRED, OPTIONAL) } else { (wrf::REQUIRED, wrf::OPTIONAL) };
        let absent = |wanted: &&Wanted| wanted.name_in(file).is_none();
        let missing: Vec<_> = required.iter().filter(absent).map(|wanted| wanted.names[0]).collect();
        if !missing.is_empty() {
            let kind = if is_case { "a case file" } else { "a WRF file" };
            return Err(file.refusal(format!("missing variables that {kind} needs: {}", missing.join(", "))));
        }

        let mut found = Vec::new();
        for wanted in required.iter().chain(optional) {
            if let Some(name) = wanted.name_in(file) {
                found.extend(Field::find(file, name)?.map(|field| (wanted, field)));
            }
        }
        let (shape, times) = common_shape(file, &found)?;
        let kind = if is_case { Kind::Case } else { Kind::Wrf { moist: wrf::is_moist(file, &found[0].1.name())? } };

        let mut notices = Vec::new();
        let chosen = Time::choose(file, times, time)?;
        if time.is_none() && times > 1 {
            notices.push(format!("has {times} times; took the first"));
        }
        let zero = optional.iter().filter(|wanted| CONDENSATE.contains(&wanted.key)).filter(absent);
        let zero: Vec<_> = zero.map(|wanted| wanted.names[0]).collect();
        if !zero.is_empty() {
            notices.push(format!("took the missing {} as zero", zero.join(", ")));
        }
        let fields = found.into_iter().map(|(wanted, field)| (wanted.key, field)).collect();
        Ok(Self { file, shape, time: chosen, notices, fields, kind })
    }

    /// Prints the notices.
    pub fn announce(&self) {
        self.notices.iter().for_each(|notice| eprintln!("wsm5: note: {}: {notice}", self.file.name));
    }

    /// The precision that this program wrote the file in. Any other file is taken as WRF's f32.
    pub fn precision(&self) -> Result<Precision> {
        let own = self.kind == Kind::Case && self.file.number("format_version")?.is_some();
        Ok(if own && self.fields["th"].is_f64() { Precision::F64 } else { Precision::F32 })
    }

    /// A variable that need not be there, such as `lat`.
    pub fn optional(&self, key: &str) -> Option<&Field<'f>> {
        self.fields.get(key)
    }

    /// The species in the file that WSM5 lacks.
    pub fn foreign(&self) -> impl Iterator<Item = &Field<'f>> {
        wrf::FOREIGN.iter().filter_map(|key| self.optional(key))
    }

    pub fn read<T: Float>(&self, window: &Window) -> Result<State<T>> {
        let mut state = State::zeros(window.j.len(), self.shape.levels, window.i.len());
        let mut keep = |name: &str, values: &Array3<f64>| {
            let convert = |to: &mut T, from: &f64| *to = T::from_f64(*from);
            for (_, array) in state.volumes_mut().into_iter().filter(|(key, _)| *key == name) {
                array.zip_mut_with(values, convert);
            }
            for (_, array) in state.surfaces_mut().into_iter().filter(|(key, _)| *key == name) {
                array.zip_mut_with(&values.index_axis(Axis(1), 0), convert);
            }
        };
        for key in CONDENSATE.into_iter().chain(["rain", "snow"]) {
            if let Some(field) = self.optional(key) {
                keep(key, &field.read_amount(self.time.index, window)?);
            }
        }
        let read = |key: &str| self.fields[key].read(self.time.index, window);
        let q = read("q")?;
        keep("q", &q);
        match self.kind {
            Kind::Wrf { moist } => wrf::derive(&q, moist, read, keep)?,
            Kind::Case => {
                for key in ["th", "pii", "den", "p", "delz"] {
                    keep(key, &read(key)?);
                }
            }
        }
        if is_top_down(&state.p) {
            let cause = "its levels are stored top down (pressure rises with k), but k = 0 must be at the ground";
            return Err(self.file.refusal(cause));
        }
        Ok(state)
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

/// The shape and the number of times on which all the variables agree.
fn common_shape(file: &Dataset, found: &[(&Wanted, Field)]) -> Result<(Shape, usize)> {
    let first = &found[0].1;
    let shape = first.shape();
    let times = found.iter().map(|(_, field)| field.times()).max().unwrap_or(1);
    let mut misfits: Vec<_> = found.iter().filter_map(|(wanted, field)| field.misfit(shape, wanted.placing)).collect();
    for (_, field) in found.iter().filter(|(_, field)| ![1, times].contains(&field.times())) {
        misfits.push(format!("{} has {} times, not {times}", field.name(), field.times()));
    }
    if !misfits.is_empty() {
        return Err(file.refusal(format!(
            "mismatched shapes: {} has {shape}, but {}",
            first.name(),
            misfits.join("; ")
        )));
    }
    check_limits(file, shape).map(|()| (shape, times))
}

pub fn check_limits(file: &Dataset, shape: Shape) -> Result<()> {
    if shape.levels > MAX_LEVELS || shape.columns() > MAX_COLUMNS {
        return Err(file.refusal(format!("has {shape}; the limits are {MAX_COLUMNS} columns and {MAX_LEVELS} levels")));
    }
    Ok(())
}

fn is_top_down<T: Float>(p: &Array3<T>) -> bool {
    let mut columns = p.lanes(Axis(1)).into_iter();
    p.dim().1 > 1 && columns.all(|column| column.iter().is_sorted_by(|below, above| below < above))
}
