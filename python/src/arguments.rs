//! The array arguments of `Scheme.step`, and the checks that make their pointers safe to use.

use std::borrow::Cow;
use std::ops::Range;

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use wsm5::{Field, Parameter, Rate};

/// What an array holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Field(Field),
    Rate(Rate),
    Parameter(Parameter),
}

impl Quantity {
    pub fn all() -> impl Iterator<Item = Self> {
        let (fields, rates) = (Field::ALL.iter().copied().map(Self::Field), Rate::ALL.iter().copied().map(Self::Rate));
        fields.chain(rates).chain(Parameter::all().map(Self::Parameter))
    }

    pub fn named(name: &str) -> PyResult<Self> {
        let content = Field::named(name).map(Self::Field).or_else(|| Rate::named(name).map(Self::Rate));
        let content = content.or_else(|| Parameter::named(name).map(Self::Parameter));
        content.ok_or_else(|| PyTypeError::new_err(format!("{name} is neither a field nor a rate")))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Field(field) => field.name(),
            Self::Rate(rate) => rate.name(),
            Self::Parameter(parameter) => parameter.name(),
        }
    }

    pub fn is_volume(self) -> bool {
        matches!(self, Self::Rate(_)) || matches!(self, Self::Field(field) if field.is_volume())
    }

    pub fn units(self) -> &'static str {
        match self {
            Self::Field(field) => field.units(),
            Self::Rate(rate) => rate.units(),
            Self::Parameter(parameter) => parameter.units(),
        }
    }

    /// Whether a step uses the values that it finds there.
    pub fn is_read(self) -> bool {
        matches!(self, Self::Parameter(_)) || matches!(self, Self::Field(field) if field.is_read())
    }

    pub fn is_written(self) -> bool {
        matches!(self, Self::Rate(_)) || matches!(self, Self::Field(field) if field.is_written())
    }
}

/// The address, shape and strides of an array.
pub struct Memory<'a> {
    pub start: usize,
    pub shape: Cow<'a, [usize]>,
    /// In bytes.
    pub strides: Cow<'a, [isize]>,
    /// The bytes of an element, or 0 if that is no float.
    pub size: usize,
    is_writable: bool,
    is_native: bool,
}

impl<'a> Memory<'a> {
    /// From the `OnGpu` of `wsm5._arrays`.
    pub fn on_gpu(array: &Bound<PyAny>) -> PyResult<Self> {
        let (start, shape, strides, size, is_writable, is_native, _, _): (
            _,
            Vec<_>,
            Vec<_>,
            _,
            _,
            _,
            Bound<PyAny>,
            usize,
        ) = array.extract()?;
        Ok(Self { start, shape: shape.into(), strides: strides.into(), size, is_writable, is_native })
    }

    pub fn of(array: &'a Bound<PyUntypedArray>) -> Self {
        // SAFETY: a NumPy array has this struct, and the GIL is held.
        let (start, flags) = unsafe {
            let fields = _PyArray_GET_ITEM_DATA(array.as_array_ptr());
            ((*fields).data, (*fields).flags)
        };
        let dtype = array.dtype();
        Self {
            start: start as usize,
            shape: array.shape().into(),
            strides: array.strides().into(),
            size: if dtype.kind() == b'f' { dtype.itemsize() } else { 0 },
            is_writable: flags & NPY_ARRAY_WRITEABLE != 0,
            is_native: dtype.is_native_byteorder() != Some(false),
        }
    }

    /// The number, length and stride of each axis whose length is not 1.
    pub fn axes(&self) -> impl Iterator<Item = (usize, usize, isize)> {
        let axes = self.shape.iter().zip(self.strides.iter()).enumerate();
        axes.map(|(number, (&length, &stride))| (number, length, stride)).filter(|&(_, length, _)| length != 1)
    }

    /// Whether the elements are aligned and in native byte order, and every stride is positive.
    pub fn is_plain(&self) -> bool {
        let is_forwards = |(_, _, stride): (_, _, isize)| stride > 0 && (stride as usize).is_multiple_of(self.size);
        self.is_native && self.start.is_multiple_of(self.size) && self.axes().all(is_forwards)
    }

    /// The addresses from its lowest byte to its highest.
    fn span(&self) -> Range<usize> {
        self.axes().fold(self.start..self.start + self.size, |span, (_, length, stride)| {
            let reach = stride * (length as isize - 1);
            span.start.wrapping_add_signed(reach.min(0))..span.end.wrapping_add_signed(reach.max(0))
        })
    }
}

/// One keyword argument.
pub struct Argument<'a> {
    pub content: Quantity,
    pub memory: Memory<'a>,
    pub array: &'a Bound<'a, PyAny>,
}

impl Argument<'_> {
    /// Refuses an array whose type or shape does not match that of `q`, whose levels lie along the axis `level`.
    pub fn check(&self, vapour: &Memory, level: usize) -> PyResult<()> {
        let (name, Memory { shape, size, .. }) = (self.content.name(), &self.memory);
        if ![4, 8].contains(size) || *size != vapour.size && [4, 8].contains(&vapour.size) {
            let dtype = self.array.getattr("dtype")?;
            let message = format!("{name} is of {dtype}, but the arrays must be all float32 or all float64");
            return Err(PyTypeError::new_err(message));
        }
        let columns = vapour.axes().filter(|&(number, ..)| number != level).map(|(_, length, _)| length);
        let (fits, wanted) = match self.content.is_volume() {
            true => (*shape == vapour.shape, "that of q"),
            false => (self.memory.axes().map(|(_, length, _)| length).eq(columns), "that of q without its level axis"),
        };
        if !fits {
            let message = format!("{name} has the shape {shape:?}, not {wanted}; q has {:?}", vapour.shape);
            return Err(PyValueError::new_err(message));
        }
        if self.content.is_written() && !self.memory.is_writable {
            return Err(PyValueError::new_err(format!("{name} is read-only, but a step writes it")));
        }
        // PyTorch, unlike NumPy, calls a broadcast array writable.
        if self.content.is_written() && !shape.contains(&0) && self.memory.axes().any(|(.., stride)| stride == 0) {
            return Err(PyValueError::new_err(format!("{name} is broadcast, but a step writes each of its elements")));
        }
        Ok(())
    }
}

/// Refuses an array that is written and shares memory with another. None may be empty.
pub fn check_overlap(arrays: &[Argument]) -> PyResult<()> {
    let spans: Vec<_> = arrays.iter().map(|argument| argument.memory.span()).collect();
    for (n, (one, span)) in arrays.iter().zip(&spans).enumerate() {
        let near = arrays.iter().zip(&spans[..n]).filter(|(_, other)| other.start < span.end && span.start < other.end);
        for (other, _) in near.filter(|(other, _)| one.content.is_written() || other.content.is_written()) {
            // Slices of one array may interleave, which only an exact test tells from an overlap.
            let shares_memory = one.array.py().import("wsm5._arrays")?.getattr("shares_memory")?;
            if shares_memory.call1((one.array, other.array))?.is_truthy()? {
                let [one, other] = [other, one].map(|argument| argument.content.name());
                return Err(PyValueError::new_err(format!("{one} and {other} share memory, but each needs its own")));
            }
        }
    }
    Ok(())
}
