//! One step, in place.

use std::collections::BTreeMap;
use std::ffi::c_void;

use numpy::PyUntypedArray;
use pyo3::exceptions::{PyRuntimeWarning, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use wsm5::{Constants, Error, Field, Float, RawArrays, Wsm5};
use wsm5_experiment::input::Settings;

use crate::errors::{Fault, raised, with_open_place};
use crate::given::{Content, Given, Memory, check_overlap};
use crate::layout::{Axis, Layout};
use crate::plain::{self, Choices, Hardware, Notes};

#[pyclass(frozen)]
pub struct Handle {
    wsm5: Wsm5,
    constants: Constants,
    #[pyo3(get)]
    notes: Notes,
}

/// Checked arrays that lie as a tile.
struct Tile<'a> {
    arrays: &'a [Given<'a>],
    vapour: &'a Memory<'a>,
    level: usize,
    layout: Layout,
}

#[pymethods]
impl Handle {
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
        Field::ALL.iter().filter(|field| !field.is_volume()).map(|field| field.name()).collect()
    }

    #[classattr]
    fn read_only() -> Vec<&'static str> {
        Field::ALL.iter().filter(|field| !field.is_written()).map(|field| field.name()).collect()
    }

    /// Steps the arrays, or returns false if they first need a closer look.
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
        // These references keep the memory alive while other threads run.
        let named: Vec<_> = arrays.iter().collect();
        let Some(arrays) = given(&named, stream.is_some())? else { return Ok(false) };
        let vapour = find(&arrays, Field::Q).ok_or_else(|| PyTypeError::new_err("a step needs q"))?;
        let axes = vapour.shape.len() as isize;
        if !(-axes..axes).contains(&level_axis) {
            return Err(PyValueError::new_err(format!("level_axis is {level_axis}, but q has {axes} axes")));
        }
        let level = level_axis.rem_euclid(axes) as usize;
        arrays.iter().try_for_each(|given| given.check(vapour, level))?;
        if vapour.shape.contains(&0) {
            return Ok(true);
        }
        check_overlap(&arrays)?;
        let Some(tile) = Tile::new(&arrays, vapour, level) else { return Ok(false) };
        let step = if vapour.size == 4 { Self::step_tile::<f32> } else { Self::step_tile::<f64> };
        step(self, py, &tile, dt, stream, is_upright)
    }
}

impl Handle {
    fn step_tile<T: Float>(
        &self,
        py: Python,
        tile: &Tile,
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

        let call = Call { handle: self, raw, dt, stream };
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

/// A step to be made without the interpreter.
struct Call<'a, T> {
    handle: &'a Handle,
    raw: RawArrays<T>,
    dt: f64,
    stream: Option<usize>,
}

// SAFETY: the pointers are to plain numbers, and the call stays on the thread that made it.
unsafe impl<T> Send for Call<'_, T> {}

impl<T: Float> Call<'_, T> {
    fn make(self) -> Result<(), Error> {
        let Handle { wsm5, constants, .. } = self.handle;
        // SAFETY: the arrays are kept alive, their shapes and strides are checked, and none that is written overlaps
        // another. As in NumPy's own functions, the caller must keep other threads off them.
        unsafe {
            let Some(stream) = self.stream else { return wsm5.step_raw(&self.raw, constants, self.dt).map(drop) };
            wsm5.step_raw_on_device(&self.raw, constants, self.dt, stream as *mut c_void)?;
            wsm5.synchronize(stream as *mut c_void)
        }
    }
}

impl<'a> Tile<'a> {
    /// `None` unless all volumes lie alike, and all surface fields, in a way that the library takes.
    fn new(arrays: &'a [Given], vapour: &'a Memory, level: usize) -> Option<Self> {
        let surface = arrays.iter().find(|given| !given.content.is_volume()).map(|given| &given.memory);
        let strides = |memory: &'a Memory| memory.axes().map(|(.., stride)| stride as usize / memory.size);
        for Given { content, memory, .. } in arrays {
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
        for given in self.arrays {
            match given.content {
                Content::Field(field) => raw[field] = given.memory.start as *mut T,
                Content::Rate(rate) => raw[rate] = given.memory.start as *mut T,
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

fn find<'a>(arrays: &'a [Given], field: Field) -> Option<&'a Memory<'a>> {
    arrays.iter().find(|given| given.content == Content::Field(field)).map(|given| &given.memory)
}

/// `None` if an array of the host is not NumPy's.
fn given<'a>(named: &'a [(Bound<PyAny>, Bound<'a, PyAny>)], are_on_gpu: bool) -> PyResult<Option<Vec<Given<'a>>>> {
    let mut all = Vec::with_capacity(named.len());
    for (name, array) in named {
        let content = Content::named(name.cast::<PyString>()?.to_str()?)?;
        let memory = match array.cast::<PyUntypedArray>() {
            _ if are_on_gpu => Memory::on_gpu(array)?,
            Ok(array) => Memory::of(array),
            Err(_) => return Ok(None),
        };
        all.push(Given { content, memory, array });
    }
    Ok(Some(all))
}
