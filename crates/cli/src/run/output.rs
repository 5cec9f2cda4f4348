//! The file that a run writes: a case file, with more, by the CF conventions.

use std::ops::Range;

use anyhow::Result;
use ndarray::{ArrayRef, Dimension, s};
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};
use wsm5_experiment::{Labels, Output, Updraft, Values, Variable, attributes_of, time_attributes};

use super::Stored;
use super::job::Job;
use crate::files::{Source, Staged, attribute};
use crate::window::Window;

const VOLUME: &[&str] = &["j", "k", "i"];
const SURFACE: &[&str] = &["j", "i"];
const POSITION: [&str; 2] = ["lat", "lon"];

/// netCDF's own mark of a float that was never written.
const FILL_VALUE: f64 = 9.969_209_968_386_869e36;

pub struct OutputFile<'a> {
    file: FileMut,
    staged: &'a Staged,
    job: &'a Job<'a>,
    /// The number of times of an updraft that differs between the columns, or else 0.
    pub updraft_times: usize,
}

impl<'a> OutputFile<'a> {
    /// Defines all that the job writes, given a [sample](Job::sample_of_updraft) of its updraft.
    pub fn create<T: Stored>(staged: &'a Staged, job: &'a Job, updraft: Option<&Updraft<T>>) -> Result<Self> {
        let mut output = Self { file: staged.create_netcdf()?, staged, job, updraft_times: 0 };
        output.define_all(updraft).map_err(|error| staged.blame(error))?;
        Ok(output)
    }

    fn define_all<T: Stored>(&mut self, updraft: Option<&Updraft<T>>) -> Result<()> {
        self.describe()?;
        self.define_axes()?;
        updraft.map_or(Ok(()), |updraft| self.define_updraft(updraft))?;
        for variable in self.job.plan.variables() {
            if variable.is_double { self.define_output::<f64>(&variable) } else { self.define_output::<T>(&variable) }?;
        }
        Ok(())
    }

    /// The global attributes.
    fn describe(&mut self) -> Result<()> {
        let Job { input, plan, .. } = self.job;
        for (name, value) in plan.attributes() {
            self.file.add_attribute(&name, attribute(&value))?;
        }
        let command: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        self.file.add_attribute("history", format!("wsm5 {}", command.join(" ")))?;
        self.file.add_attribute("steps", i64::from(plan.steps))?;
        self.file.add_attribute("input", input.name.as_str())?;
        if let Some(Source { time, .. }) = input.source() {
            self.file.add_attribute("input_time_index", i64::try_from(time.index)?)?;
            if let Some(stamp) = &time.stamp {
                self.file.add_attribute("input_time", stamp.as_str())?;
            }
        }
        Ok(())
    }

    fn define_axes(&mut self) -> Result<()> {
        let Job { input, window, plan, .. } = self.job;
        for (name, range) in [("j", window.j.clone()), ("k", 0..input.shape.levels), ("i", window.i.clone())] {
            self.define_axis(name, attributes_of(name), &range.map(i32::try_from).collect::<Result<Vec<_>, _>>()?)?;
        }
        if self.has_position() {
            POSITION.iter().try_for_each(|name| self.define::<f32>(name, SURFACE, attributes_of(name)).map(drop))?;
        }
        if plan.history.is_some() {
            let units = input.source().and_then(|source| source.time.cf_units());
            self.define_axis("time", time_attributes(units.as_deref()), &plan.times())?;
            self.file.add_dimension("bounds", 2)?;
            let mut bounds = self.file.add_variable::<f64>("time_bounds", &["time", "bounds"])?;
            bounds.put_values(plan.time_bounds().as_flattened(), ..)?;
        }
        Ok(())
    }

    fn define_axis<V: NcTypeDescriptor>(&mut self, name: &str, labels: Labels, values: &[V]) -> Result<()> {
        self.file.add_dimension(name, values.len())?;
        Ok(self.define::<V>(name, &[name], labels)?.put_values(values, ..)?)
    }

    /// An updraft that all columns share is written at once, and any other slab by slab.
    fn define_updraft<T: Stored>(&mut self, updraft: &Updraft<T>) -> Result<()> {
        let (times, rows, _, width) = updraft.values().dim();
        let in_time: &[&str] = if times > 1 { &["forcing_time"] } else { &[] };
        for name in in_time {
            self.define_axis(name, attributes_of(name), &updraft.times_after(&self.job.plan))?;
        }
        if rows * width > 1 {
            self.updraft_times = times;
            return self.define::<T>("w", &[in_time, VOLUME].concat(), attributes_of("w")).map(drop);
        }
        let values: Vec<T> = updraft.values().iter().copied().collect();
        Ok(self.define::<T>("w", &[in_time, &["k"]].concat(), attributes_of("w"))?.put_values(&values, ..)?)
    }

    fn define_output<V: Stored>(&mut self, variable: &Variable) -> Result<()> {
        let Variable { name, in_time, is_volume, .. } = variable;
        let dimensions = [if *in_time { &["time"][..] } else { &[] }, if *is_volume { VOLUME } else { SURFACE }];
        let coordinates = [("height", *is_volume), ("lat lon", self.has_position())];
        let coordinates: Vec<_> = coordinates.iter().filter(|(_, apply)| *apply).map(|(names, _)| *names).collect();
        let mut labels = variable.attributes.clone();
        labels.extend((name != "height" && !coordinates.is_empty()).then(|| ("coordinates", coordinates.join(" "))));
        let mut defined = self.define::<V>(name, &dimensions.concat(), labels)?;
        if *in_time && variable.is_mean() {
            defined.set_fill_value(V::from_f64(FILL_VALUE))?;
        }
        Ok(())
    }

    fn define<V: NcTypeDescriptor>(&mut self, name: &str, axes: &[&str], labels: Labels) -> Result<VariableMut<'_>> {
        let mut variable = self.file.add_variable::<V>(name, axes)?;
        for (name, text) in labels {
            variable.put_attribute(name, text)?;
        }
        Ok(variable)
    }

    fn has_position(&self) -> bool {
        self.job.input.source().is_some_and(Source::has_position)
    }

    /// Writes what the columns `slab` of the input keep throughout: their positions, and an updraft of their own.
    pub fn put_fixed<T: Stored>(&mut self, slab: &Window, updraft: Option<&Updraft<T>>) -> Result<()> {
        for (name, degrees) in POSITION.iter().zip(self.job.input.position(slab)?.iter().flatten()) {
            self.write(name, self.extents(slab, None, false), degrees)?;
        }
        if let Some(updraft) = updraft.filter(|_| self.updraft_times > 0) {
            let shape = (slab.j.len(), self.job.input.shape.levels, slab.i.len());
            for time in 0..self.updraft_times {
                let (w, record) =
                    (updraft.values().slice(s![time, .., .., ..]), (self.updraft_times > 1).then_some(time));
                self.write("w", self.extents(slab, record, true), &w.broadcast(shape).expect("the reader checks it"))?;
            }
        }
        Ok(())
    }

    /// Writes what a run of the columns `slab` has given.
    pub fn put<T: Stored>(&mut self, slab: &Window, Output { variable, record, values }: Output<T>) -> Result<()> {
        let extents = self.extents(slab, record, variable.is_volume);
        match values {
            Values::Working(values) => self.write(&variable.name, extents, &values),
            Values::Double(values) => self.write(&variable.name, extents, &values),
        }
    }

    fn extents(&self, slab: &Window, record: Option<usize>, is_volume: bool) -> Vec<Range<usize>> {
        let (Window { i, j }, levels) = (slab.within(&self.job.window), 0..self.job.input.shape.levels);
        [record.map(|at| at..at + 1), Some(j), is_volume.then_some(levels), Some(i)].into_iter().flatten().collect()
    }

    fn write<V: Stored, D: Dimension>(
        &mut self,
        name: &str,
        at: Vec<Range<usize>>,
        values: &ArrayRef<V, D>,
    ) -> Result<()> {
        let mut variable = self.file.variable_mut(name).expect("`create` defines all that a run writes");
        let values = values.as_standard_layout();
        let written = variable.put_values(values.as_slice().expect("the layout is standard"), at);
        written.map_err(|error| self.staged.blame(error))
    }

    /// Adds what was assumed about the input, which is known only once that has been read.
    pub fn close(mut self) -> Result<()> {
        let notes = self.job.input.source().map(Source::notes).unwrap_or_default();
        if !notes.is_empty() {
            let added = self.file.add_attribute("comment", format!("Input: {}", notes.join("; ")));
            added.map_err(|error| self.staged.blame(error))?;
        }
        self.file.close().map_err(|error| self.staged.blame(error))
    }
}
