//! The compiled part of `Scheme`: one step, in place.

use std::collections::BTreeMap;
use std::ffi::c_void;

use numpy::PyUntypedArray;
use pyo3::exceptions::{PyRuntimeWarning, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use wsm5::{Constants, Error, Field, Float, Parameter, RawArrays, Wsm5};
use wsm5_experiment::input::{Settings, UnitConversion};

use crate::arguments::{Argument, Memory, Quantity, check_overlap};
use crate::errors::{Fault, raised, with_open_place};
use crate::interrupts::ExitGuard;
use crate::layout::{Axis, Layout};
use crate::plain::{self, Choices, Hardware, Notes};

#[pyclass(frozen)]
pub struct Stepper {
    wsm5: Wsm5,
    constants: Constants,
    #[pyo3(get)]
    notes: Notes,
}

/// Arguments whose memory layout the library can take as it is.
struct CheckedArrays<'a> {
    arrays: &'a [Argument<'a>],
    vapour: &'a Memory<'a>,
    level: usize,
    layout: Layout,
}

#[pymethods]
impl Stepper {
    #[new]
    fn new(choices: Choices, hardware: Hardware, constants: BTreeMap<String, f64>) -> PyResult<Self> {
        let mut notes = Vec::new();
        let mut settings = Settings::new(0.0).with(&choices.parsed()?, &mut notes).map_err(raised)?;
        for (name, value) in constants {
            let unknown = || PyValueError::new_err(format!("unknown constant {name:?}"));
            *settings.constants.get_mut(&name).ok_or_else(unknown)? = value;
        }
        let wsm5 = Wsm5::new(settings.options(hardware.options()?)).map_err(raised)?;
        Ok(Self { wsm5, constants: settings.constants, notes: plain::notes(&notes) })
    }

    /// The surface fields that the library needs, but Python's callers may leave out.
    #[classattr]
    fn needed_surfaces() -> Vec<&'static str> {
        needed_surfaces().map(Field::name).collect()
    }

    #[classattr]
    fn surfaces() -> Vec<&'static str> {
        Quantity::all().filter(|content| !content.is_volume()).map(Quantity::name).collect()
    }

    #[classattr]
    fn read_only() -> Vec<&'static str> {
        Quantity::all().filter(|content| !content.is_written()).map(Quantity::name).collect()
    }

    /// The names of the parameters of this stepper's scheme.
    #[getter]
    fn parameters(&self) -> Vec<&'static str> {
        Parameter::all().filter(|parameter| parameter.is_in(self.wsm5.options().scheme)).map(Parameter::name).collect()
    }

    /// Refuses an array that is labelled with other units than the step uses.
    #[staticmethod]
    fn check_units(name: &str, units: &str) -> PyResult<()> {
        let content = Quantity::named(name)?;
        let wanted = content.units();
        // An output is often made by `zeros_like(q)`. That label is plainly not a request for other units.
        if UnitConversion::between(units, wanted).map_or(!content.is_read(), |to| to == UnitConversion::IDENTITY) {
            return Ok(());
        }
        let message = format!("{name} has the units {units:?}, but a step in place needs {wanted:?}; convert it first");
        Err(PyValueError::new_err(message))
    }

    /// Steps the arrays. Returns false, with nothing changed, if Python must first unwrap, check or copy them.
    #[pyo3(signature = (dt, level_axis, arrays, stream=None, is_upright=false))]
    fn step(
        &self,
        dt: f64,
        level_axis: isize,
        arrays: &Bound<PyDict>,
        stream: Option<usize>,
        is_upright: bool,
    ) -> PyResult<bool> {
        let py = arrays.py();
        let _guard = ExitGuard::new(py)?;
        // These references keep the memory alive while other threads run.
        let named: Vec<_> = arrays.iter().collect();
        let Some(arrays) = arguments(&named, stream.is_some())? else { return Ok(false) };
        let vapour = find(&arrays, Field::Q).ok_or_else(|| PyTypeError::new_err("a step needs q"))?;
        let axes = vapour.shape.len() as isize;
        if !(-axes..axes).contains(&level_axis) {
            return Err(PyValueError::new_err(format!("level_axis is {level_axis}, but q has {axes} axes")));
        }
        let level = level_axis.rem_euclid(axes) as usize;
        arrays.iter().try_for_each(|argument| argument.check(vapour, level))?;
        if vapour.shape.contains(&0) {
            return Ok(true);
        }
        check_overlap(&arrays)?;
        let Some(tile) = CheckedArrays::new(&arrays, vapour, level) else { return Ok(false) };
        let step = if vapour.size == 4 { Self::step_tile::<f32> } else { Self::step_tile::<f64> };
        step(self, py, &tile, dt, stream, is_upright)
    }
}

impl Stepper {
    fn step_tile<T: Float>(
        &self,
        py: Python,
        tile: &CheckedArrays,
        dt: f64,
        stream: Option<usize>,
        is_upright: bool,
    ) -> PyResult<bool> {
        let mut raw = tile.raw::<T>();
        let mut stand_ins = Vec::new();
        if stream.is_none() {
            let (p, top) = (raw[Field::P], (raw.levels - 1) * raw.level_stride);
            // SAFETY: these are the two ends of the first column of a volume in the host's memory.
            if !is_upright && !p.is_null() && unsafe { (*p).into() < (*p.add(top)).into() } {
                return Ok(false);
            }
            for field in needed_surfaces().filter(|&field| find(tile.arrays, field).is_none()) {
                let mut zeros = vec![T::default(); (raw.rows - 1) * raw.surface_stride + raw.width];
                raw[field] = zeros.as_mut_ptr();
                stand_ins.push(zeros);
            }
        }

        let call = DetachedStep { stepper: self, raw, dt, stream };
        match py.detach(move || call.make()) {
            Ok(()) => {}
            Err(Error::BadColumns(bad)) => {
                let mut index = vec![0; tile.vapour.shape.len()];
                index[tile.level] = bad.k as usize;
                tile.layout.place(bad.j as usize, bad.i as usize, &mut index);
                return Err(Fault::new_err((with_open_place(&bad), index)));
            }
            Err(other) => return Err(raised(other)),
        }
        if let Some(warning) = self.wsm5.take_warning() {
            py.import("warnings")?.call_method1("warn", (warning, py.get_type::<PyRuntimeWarning>(), 2))?;
        }
        Ok(true)
    }
}

/// A step to be made with the GIL released.
struct DetachedStep<'a, T> {
    stepper: &'a Stepper,
    raw: RawArrays<T>,
    dt: f64,
    stream: Option<usize>,
}

// SAFETY: the pointers are to plain numbers, and the call stays on the thread that made it.
unsafe impl<T> Send for DetachedStep<'_, T> {}

impl<T: Float> DetachedStep<'_, T> {
    fn make(self) -> Result<(), Error> {
        let Stepper { wsm5, constants, .. } = self.stepper;
        // SAFETY: the arrays are kept alive, their shapes and strides are checked, and none that is written overlaps
        // another. As in NumPy's own functions, the caller must keep other threads off them.
        unsafe {
            let Some(stream) = self.stream else { return wsm5.step_raw(&self.raw, constants, self.dt).map(drop) };
            wsm5.step_raw_on_device(&self.raw, constants, self.dt, stream as *mut c_void)?;
            wsm5.synchronize(stream as *mut c_void)
        }
    }
}

impl<'a> CheckedArrays<'a> {
    /// `None` unless the volumes have equal strides, as do the surface fields, and those form evenly spaced rows.
    fn new(arrays: &'a [Argument], vapour: &'a Memory, level: usize) -> Option<Self> {
        let surface = arrays.iter().find(|argument| !argument.content.is_volume()).map(|argument| &argument.memory);
        let strides = |memory: &'a Memory| memory.axes().map(|(.., stride)| stride as usize / memory.size);
        for Argument { content, memory, .. } in arrays {
            let first = if content.is_volume() { vapour } else { surface? };
            (memory.is_plain() && strides(memory).eq(strides(first))).then_some(())?;
        }

        let columns = vapour.axes().zip(strides(vapour)).filter(|&((number, ..), _)| number != level);
        let mut axes: Vec<_> =
            columns.map(|((number, length, _), stride)| Axis { number, length, strides: [stride, 0] }).collect();
        match surface {
            Some(surface) => axes.iter_mut().zip(strides(surface)).for_each(|(axis, stride)| axis.strides[1] = stride),
            None => pack_surfaces(&mut axes),
        }
        Some(Self { arrays, vapour, level, layout: Layout::of(axes)? })
    }

    fn raw<T>(&self) -> RawArrays<T> {
        let ([rows, width], levels) = (self.layout.size(), self.vapour.shape[self.level]);
        let mut raw = RawArrays::new(rows, levels, width);
        if levels > 1 {
            raw.level_stride = self.vapour.strides[self.level] as usize / self.vapour.size;
        }
        [raw.row_stride, raw.surface_stride] = self.layout.row_strides().unwrap_or([levels * raw.level_stride, width]);
        for argument in self.arrays {
            match argument.content {
                Quantity::Field(field) => raw[field] = argument.memory.start as *mut T,
                Quantity::Rate(rate) => raw[rate] = argument.memory.start as *mut T,
                Quantity::Parameter(parameter) => raw[parameter] = argument.memory.start as *mut T,
            }
        }
        raw
    }
}

/// Gives the axes the strides of a packed surface field, in the order that they have in the volumes.
fn pack_surfaces(axes: &mut [Axis]) {
    axes.sort_by_key(|axis| axis.strides);
    axes.iter_mut().fold(1, |stride, axis| {
        axis.strides[1] = stride;
        stride * axis.length
    });
}

fn needed_surfaces() -> impl Iterator<Item = Field> {
    Field::ALL.iter().copied().filter(|field| !field.is_volume() && !field.is_optional())
}

fn find<'a>(arrays: &'a [Argument], field: Field) -> Option<&'a Memory<'a>> {
    arrays.iter().find(|argument| argument.content == Quantity::Field(field)).map(|argument| &argument.memory)
}

/// `None` if an array in the host's memory is not a plain `ndarray`. A subclass may carry units.
fn arguments<'a>(
    named: &'a [(Bound<PyAny>, Bound<'a, PyAny>)],
    are_on_gpu: bool,
) -> PyResult<Option<Vec<Argument<'a>>>> {
    let mut all = Vec::with_capacity(named.len());
    for (name, array) in named {
        let content = Quantity::named(name.cast::<PyString>()?.to_str()?)?;
        let memory = match array.cast_exact::<PyUntypedArray>() {
            _ if are_on_gpu => Memory::on_gpu(array)?,
            Ok(array) => Memory::of(array),
            Err(_) => return Ok(None),
        };
        all.push(Argument { content, memory, array });
    }
    Ok(Some(all))
}
