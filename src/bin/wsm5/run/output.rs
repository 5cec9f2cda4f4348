//! The file that a run writes: a case file, with more, by the CF conventions.

use anyhow::{Context, Result};
use ndarray::{ArrayRef, Dimension};
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};
use wsm5::Rate;

use super::{
    Plan, Stored,
    quantities::{AXES, EVOLVING, FALLEN, OTHER_VOLUMES, POSITION, Quantity, RESIDUAL, SURFACES},
};
use crate::{
    files::{Staged, history_name},
    window::Window,
};

const VOLUME: &[&str] = &["j", "k", "i"];
const SURFACE: &[&str] = &["j", "i"];

pub struct Output {
    file: FileMut,
    name: String,
    /// The columns of the input that the file holds.
    window: Window,
    has_position: bool,
}

impl Output {
    pub fn create<T: Stored>(staged: &Staged, plan: &Plan) -> Result<Self> {
        let has_position = plan.source.has_position();
        let file = staged.create_netcdf()?;
        let mut output = Self { file, name: staged.name.clone(), window: plan.window.clone(), has_position };
        output.describe(plan)?;
        output.define_axes(plan)?;

        let rates: Vec<Quantity> = Rate::ALL.iter().filter(|_| plan.rates).map(|&rate| rate.into()).collect();
        for &quantity in EVOLVING.iter().chain(&OTHER_VOLUMES) {
            output.define::<T>(quantity, VOLUME, false)?;
        }
        for quantity in SURFACES {
            output.define::<T>(quantity, SURFACE, false)?;
        }
        output.define::<f64>(RESIDUAL, SURFACE, false)?;
        for in_time in [false, true].into_iter().filter(|&in_time| !in_time || !plan.records.is_empty()) {
            for quantity in FALLEN {
                output.define::<f64>(quantity, SURFACE, in_time)?;
            }
            for quantity in EVOLVING.into_iter().filter(|_| in_time) {
                output.define::<T>(quantity, VOLUME, in_time)?;
            }
            for &rate in &rates {
                let mut variable = output.define::<T>(rate, VOLUME, in_time)?;
                let span = if in_time { "the steps since the time before; missing at the first" } else { "the run" };
                variable.put_attribute("comment", format!("mean over {span}"))?;
                if in_time {
                    variable.put_attribute("cell_methods", "time: mean")?;
                    variable.set_fill_value(T::from_f64(9.969_209_968_386_869e36))?;
                }
            }
        }
        Ok(output)
    }

    /// The global attributes.
    fn describe(&mut self, plan: &Plan) -> Result<()> {
        let source = plan.source;
        let command: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        self.file.add_attribute("Conventions", "CF-1.8")?;
        self.file.add_attribute("title", "A run of the WSM5 microphysics alone")?;
        self.file.add_attribute("source", format!("wsm5 {}", wsm5::VERSION))?;
        self.file.add_attribute("history", format!("wsm5 {}", command.join(" ")))?;
        if !source.notes().is_empty() {
            self.file.add_attribute("comment", format!("Input: {}", source.notes().join("; ")))?;
        }
        self.file.add_attribute("input", source.file.name.as_str())?;
        self.file.add_attribute("input_time_index", i64::try_from(source.time.index)?)?;
        if let Some(stamp) = &source.time.stamp {
            self.file.add_attribute("input_time", stamp.as_str())?;
        }
        self.file.add_attribute("steps", i64::from(plan.steps))?;
        for (name, value) in plan.settings.attributes(false) {
            self.file.add_attribute(&name, crate::files::attribute(&value))?;
        }
        Ok(())
    }

    fn define_axes(&mut self, plan: &Plan) -> Result<()> {
        let ranges = [plan.window.j.clone(), 0..plan.source.shape.levels, plan.window.i.clone()];
        for (axis, range) in AXES.into_iter().zip(ranges) {
            self.file.add_dimension(axis.name, range.len())?;
            let mut variable = self.define::<i32>(axis, &[axis.name], false)?;
            if axis.name == "k" {
                variable.put_attribute("positive", "up")?;
            }
            variable.put_values(&range.map(i32::try_from).collect::<Result<Vec<_>, _>>()?, ..)?;
        }
        for quantity in POSITION {
            if self.has_position {
                self.define::<f32>(quantity, SURFACE, false)?;
            }
        }
        if !plan.records.is_empty() {
            self.file.add_dimension("time", plan.records.len())?;
            let mut time = self.file.add_variable::<f64>("time", &["time"])?;
            time.put_attribute("long_name", "time since the start of the run")?;
            let units = plan.source.time.cf_units();
            if units.is_some() {
                time.put_attribute("standard_name", "time")?;
                time.put_attribute("calendar", "standard")?;
            }
            time.put_attribute("units", units.as_deref().unwrap_or("s"))?;
            let seconds: Vec<_> = plan.records.iter().map(|&step| f64::from(step) * plan.settings.delt).collect();
            time.put_values(&seconds, ..)?;
        }
        Ok(())
    }

    fn define<V: NcTypeDescriptor>(
        &mut self,
        quantity: Quantity,
        dimensions: &[&str],
        in_time: bool,
    ) -> Result<VariableMut<'_>> {
        let mut variable = if in_time {
            self.file.add_variable::<V>(&history_name(quantity.name), &[&["time"], dimensions].concat())?
        } else {
            self.file.add_variable::<V>(quantity.name, dimensions)?
        };
        variable.put_attribute("long_name", quantity.long_name)?;
        variable.put_attribute("units", quantity.units)?;
        if !quantity.standard_name.is_empty() {
            variable.put_attribute("standard_name", quantity.standard_name)?;
        }
        let is_coordinate = dimensions.len() == 1 || ["height", "lat", "lon"].contains(&quantity.name);
        let coordinates = [("height", dimensions == VOLUME), ("lat lon", self.has_position)];
        let coordinates: Vec<_> =
            coordinates.into_iter().filter(|&(_, applies)| applies).map(|(names, _)| names).collect();
        if !is_coordinate && !coordinates.is_empty() {
            variable.put_attribute("coordinates", coordinates.join(" "))?;
        }
        if quantity.name == "height" {
            variable.put_attribute("positive", "up")?;
        }
        Ok(variable)
    }

    /// Writes a volume or a surface field in the columns `slab` of the input: its end state, or one `record` of its history.
    pub fn put<V, D>(&mut self, name: &str, record: Option<usize>, slab: &Window, values: &ArrayRef<V, D>) -> Result<()>
    where
        V: NcTypeDescriptor + Copy,
        D: Dimension,
    {
        let Window { i, j } = slab.within(&self.window);
        let levels = (values.ndim() == 3).then(|| 0..values.shape()[1]);
        let extents: Vec<_> = [record.map(|at| at..at + 1), Some(j), levels, Some(i)].into_iter().flatten().collect();
        let name = if record.is_some() { history_name(name) } else { name.to_owned() };
        let mut variable = self.file.variable_mut(&name).expect("`create` defines all that a run writes");
        let values = values.as_standard_layout();
        let written = variable.put_values(values.as_slice().expect("the layout is standard"), extents);
        written.with_context(|| format!("{}: cannot be written; is the disk full?", self.name))
    }

    pub fn close(self) -> Result<()> {
        self.file.close().with_context(|| format!("{}: cannot be written; is the disk full?", self.name))
    }
}
