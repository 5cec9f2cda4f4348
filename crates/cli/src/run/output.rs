//! The file that a run writes: a case file, with more, by the CF conventions.

use std::ops::Range;

use anyhow::Result;
use ndarray::{ArrayRef3, s};
use netcdf::types::NcVariableType;
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};
use wsm5_experiment::driver::{Failure, Job, OutputArrays, Precision, parameter_attributes};
use wsm5_experiment::input::{InputVariable, Note};
use wsm5_experiment::{Labels, Output, TIME_BOUNDS, Values, Variable, attributes_of};

use super::input::Input;
use crate::files::{Staged, attribute};
use crate::refusal::handed_back;
use crate::window::Window;

const VOLUME: &[&str] = &["j", "k", "i"];
const SURFACE: &[&str] = &["j", "i"];

/// netCDF's own mark of a float that was never written.
const FILL_VALUE: f64 = 9.969_209_968_386_869e36;

pub struct OutputFile<'a> {
    file: FileMut,
    staged: &'a Staged,
    input: &'a Input<'a>,
    job: &'a Job,
    /// The input's columns that it holds.
    window: &'a Window,
}

impl<'a> OutputFile<'a> {
    /// Defines all that the job writes, and copies what the columns keep throughout, in slabs of about `bytes`.
    pub fn create(
        staged: &'a Staged,
        input: &'a Input,
        job: &'a Job,
        window: &'a Window,
        bytes: usize,
    ) -> Result<Self> {
        let mut output = Self { file: staged.create_netcdf()?, staged, input, job, window };
        output.define_all().map_err(|error| staged.blame(error))?;
        let slabs: Vec<_> = window.slabs(job.columns_in(bytes)).collect();
        output.copy_updraft(&slabs)?;
        output.copy_maps(&slabs).map(|()| output)
    }

    fn define_all(&mut self) -> Result<()> {
        self.define_axes()?;
        for (parameter, value) in self.job.shared_parameters() {
            self.define(parameter.name(), true, &[], parameter_attributes(parameter))?.put_value(value, ..)?;
        }
        self.job.variables().iter().try_for_each(|variable| self.define_output(variable))
    }

    fn define_axes(&mut self) -> Result<()> {
        let (window, job) = (self.window, self.job);
        for (name, range) in [("j", window.j.clone()), ("k", 0..job.levels()), ("i", window.i.clone())] {
            let own = self.input.source().filter(|_| name != "k").and_then(|source| source.own_indices(name, window));
            let indices = own.map_or_else(|| range.map(i32::try_from).collect(), Ok)?;
            self.define_axis(name, attributes_of(name), &indices)?;
        }
        if job.plan.history.is_some() {
            self.define_axis("time", job.time_attributes(), &job.plan.times())?;
            self.file.add_dimension("bounds", 2)?;
            let mut bounds = self.define(TIME_BOUNDS, true, &["time", "bounds"], Labels::new())?;
            bounds.put_values(job.plan.time_bounds().as_flattened(), ..)?;
        }
        match job.forcing_times() {
            times if times.len() > 1 => self.define_axis("forcing_time", attributes_of("forcing_time"), &times),
            _ => Ok(()),
        }
    }

    fn define_axis<V: NcTypeDescriptor>(&mut self, name: &str, labels: Labels, values: &[V]) -> Result<()> {
        self.file.add_dimension(name, values.len())?;
        Ok(self.define_as(name, V::type_descriptor(), &[name], labels)?.put_values(values, ..)?)
    }

    fn define_output(&mut self, variable: &Variable) -> Result<()> {
        let &Variable { ref name, in_time, is_volume, is_double, .. } = variable;
        let dimensions = [if in_time { &["time"][..] } else { &[] }, if is_volume { VOLUME } else { SURFACE }];
        let coordinates = [("height", is_volume), ("lat lon", self.position().is_some())];
        let coordinates: Vec<_> = coordinates.iter().filter(|(_, apply)| *apply).map(|(names, _)| *names).collect();
        let mut labels = variable.attributes.clone();
        labels.extend((name != "height" && !coordinates.is_empty()).then(|| ("coordinates", coordinates.join(" "))));
        let mut defined = self.define(name, is_double, &dimensions.concat(), labels)?;
        if in_time && variable.is_mean() {
            if is_double { defined.set_fill_value(FILL_VALUE) } else { defined.set_fill_value(FILL_VALUE as f32) }?;
        }
        Ok(())
    }

    fn define(&mut self, name: &str, is_double: bool, axes: &[&str], labels: Labels) -> Result<VariableMut<'_>> {
        self.define_as(name, if is_double { f64::type_descriptor() } else { f32::type_descriptor() }, axes, labels)
    }

    fn define_as(
        &mut self,
        name: &str,
        kind: NcVariableType,
        axes: &[&str],
        labels: Labels,
    ) -> Result<VariableMut<'_>> {
        let mut variable = self.file.add_variable_with_type(name, axes, &kind)?;
        for (name, text) in labels {
            variable.put_attribute(name, text)?;
        }
        Ok(variable)
    }

    fn position(&self) -> Option<&'a [InputVariable; 2]> {
        self.input.description().conversion.position()
    }

    /// Copies a pulse or a case's own `w`: one profile if all columns share it. WRF's `W` comes from the driver.
    fn copy_updraft(&mut self, slabs: &[Window]) -> Result<()> {
        let (job, staged) = (self.job, self.staged);
        if !job.plan.has_updraft || job.wind().is_some_and(|wind| wind.is_wrfs) {
            return Ok(());
        }
        let is_shared = self.window.shape(1).columns() == 1 || !job.wind().is_some_and(|wind| wind.varies_by_column());
        let times = job.forcing_times().len();
        let axes = [if times > 1 { &["forcing_time"][..] } else { &[] }, if is_shared { &["k"] } else { VOLUME }];
        let is_double = job.precision == Precision::F64;
        self.define("w", is_double, &axes.concat(), attributes_of("w")).map_err(|error| staged.blame(error))?;
        for slab in if is_shared { &slabs[..1] } else { slabs } {
            let updraft = job.updraft(self.input.arrays(), slab).map_err(|failure| self.input.explain(failure))?;
            let w = updraft.as_ref().expect("the plan has one").values();
            if is_shared {
                let at = [(times > 1).then_some(0..times), Some(0..job.levels())].into_iter().flatten().collect();
                return self.write("w", at, &w.values.slice(s![.., 0, .., ..]));
            }
            for time in 0..times {
                let at = self.extents(slab, (times > 1).then_some(time), true);
                self.write("w", at, &w.expanded(time, (slab.j.len(), job.levels(), slab.i.len())))?;
            }
        }
        Ok(())
    }

    /// Copies each column's position, and the parameters that it has of its own.
    fn copy_maps(&mut self, slabs: &[Window]) -> Result<()> {
        let (Some(source), staged) = (self.input.source(), self.staged) else { return Ok(()) };
        let position = ["lat", "lon"].into_iter().zip(self.position().into_iter().flatten());
        let position = position.map(|(name, variable)| (name, variable, false, attributes_of(name)));
        let parameters = self.job.by_column.iter();
        let parameters = parameters.map(|(own, variable)| (own.name(), variable, true, parameter_attributes(*own)));
        for (name, variable, is_double, labels) in position.chain(parameters) {
            self.define(name, is_double, SURFACE, labels).map_err(|error| staged.blame(error))?;
            for slab in slabs {
                self.write(name, self.extents(slab, None, false), &source.map(variable, slab)?)?;
            }
        }
        Ok(())
    }

    fn extents(&self, slab: &Window, record: Option<usize>, is_volume: bool) -> Vec<Range<usize>> {
        let (Window { i, j }, levels) = (slab.within(self.window), 0..self.job.levels());
        [record.map(|at| at..at + 1), Some(j), is_volume.then_some(levels), Some(i)].into_iter().flatten().collect()
    }

    fn write<V: NcTypeDescriptor + Copy>(
        &mut self,
        name: &str,
        at: Vec<Range<usize>>,
        values: &ArrayRef3<V>,
    ) -> Result<()> {
        let mut variable = self.file.variable_mut(name).expect("`create` defines all that a run writes");
        let values = values.as_standard_layout();
        let written = variable.put_values(values.as_slice().expect("the layout is standard"), at);
        written.map_err(|error| self.staged.blame(error))
    }

    /// Adds the global attributes. They come last, since the `found` notes are known only when all has been read.
    pub fn close(mut self, found: &[Note]) -> Result<()> {
        self.describe(found).and_then(|()| Ok(self.file.close()?)).map_err(|error| self.staged.blame(error))
    }

    fn describe(&mut self, found: &[Note]) -> Result<()> {
        let notes: Vec<_> = self.job.notes.iter().chain(found).map(|note| note.text.clone()).collect();
        for (name, value) in self.job.attributes(&notes) {
            self.file.add_attribute(&name, attribute(&value))?;
        }
        let command: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        self.file.add_attribute("history", format!("wsm5 {}", command.join(" ")))?;
        self.file.add_attribute("input", self.input.name.as_str())?;
        if self.input.source().is_some() {
            self.file.add_attribute("input_time_index", i64::try_from(self.job.time.index)?)?;
        }
        Ok(())
    }
}

impl OutputArrays for OutputFile<'_> {
    fn put(&mut self, slab: &Window, Output { variable, record, values }: Output) -> Result<(), Failure> {
        let extents = self.extents(slab, record, variable.is_volume);
        let written = match values {
            Values::Single(values) => self.write(&variable.name, extents, &values),
            Values::Double(values) => self.write(&variable.name, extents, &values),
        };
        written.map_err(handed_back)
    }
}
