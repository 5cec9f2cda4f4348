//! A dataset as the input of steps: what must be read of it, and the conversion of those values.

use std::collections::BTreeSet;

use numpy::ndarray::{Array3, ArrayView3, ArrayView5, Axis, s};
use numpy::{PyArray5, PyArrayMethods, PyReadonlyArray5};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5::{Field, Fields, Float};
use wsm5_experiment::Labels;
use wsm5_experiment::input::{
    Conversion, Direction, FileVariable, Findings, Header, InputVariable, Settings, Storage, Wind,
};

use crate::errors::{Failure, raised};
use crate::plain::{self, Choices, Notes};
use crate::slabs::{CACHED_CELLS, Cutting, Slab, share};

/// One of a dataset's variables, without its values.
#[derive(FromPyObject)]
pub struct Described<'py> {
    name: String,
    dimensions: Vec<(String, usize)>,
    /// NumPy's kind and size of the type that it is stored in.
    storage: (char, u8),
    attributes: Bound<'py, PyDict>,
    /// Whether xarray has unpacked it.
    is_unpacked: bool,
}

impl Described<'_> {
    fn variable(&self) -> PyResult<FileVariable> {
        let storage = match self.storage {
            ('f', 8) => Storage::Double,
            ('f', _) => Storage::Single,
            ('i', bytes) => Storage::Signed(8 * bytes),
            ('u', bytes) => Storage::Unsigned(8 * bytes),
            _ => Storage::Other,
        };
        let (name, dimensions) = (self.name.clone(), self.dimensions.clone());
        Ok(FileVariable { name, dimensions, storage, attributes: plain::attributes(&self.attributes)? })
    }
}

/// An array of the input, on `(member, time, j, k, i)`. Only an updraft has several times.
#[derive(FromPyObject)]
pub enum Borrowed<'py> {
    Single(PyReadonlyArray5<'py, f32>),
    Double(PyReadonlyArray5<'py, f64>),
}

#[derive(Clone, Copy)]
pub enum View<'a> {
    Single(ArrayView5<'a, f32>),
    Double(ArrayView5<'a, f64>),
}

impl Borrowed<'_> {
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Single(array) => View::Single(array.as_array()),
            Self::Double(array) => View::Double(array.as_array()),
        }
    }
}

impl View<'_> {
    pub fn shape(&self) -> [usize; 5] {
        match self {
            Self::Single(array) => array.dim().into(),
            Self::Double(array) => array.dim().into(),
        }
    }

    /// A slab's values. An axis of length 1 holds for all slabs, and keeps that length.
    fn read(&self, slab: &Slab, time: usize) -> Array3<f64> {
        fn packed<T: Float>(view: ArrayView3<T>) -> Array3<f64> {
            let mut packed = Array3::zeros(view.dim());
            packed.zip_mut_with(&view, |to, &from| *to = from.into());
            packed
        }
        let [_, _, rows, _, width] = self.shape();
        let [j, i] =
            [(&slab.rows, rows), (&slab.columns, width)].map(|(part, all)| if all == 1 { 0..1 } else { part.clone() });
        let part = s![slab.member, time, j, .., i];
        match self {
            Self::Single(array) => packed(array.slice(part)),
            Self::Double(array) => packed(array.slice(part)),
        }
    }
}

/// Arrays that a conversion or a run has made, and what it found on the way.
pub type Made<'py> = (Vec<Bound<'py, PyAny>>, Notes);

#[pyclass(frozen)]
pub struct Source {
    pub header: Header,
    pub conversion: Conversion,
    unpacked: BTreeSet<String>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(variables: Vec<Described>, attributes: &Bound<PyDict>, choices: Choices) -> PyResult<Self> {
        let unpacked = variables.iter().filter(|each| each.is_unpacked).map(|each| each.name.clone()).collect();
        let variables = variables.iter().map(Described::variable).collect::<PyResult<_>>()?;
        let header = Header { variables, attributes: plain::attributes(attributes)? };
        let scheme = choices.parsed()?.implied_scheme().map_err(raised)?;
        let conversion = Conversion::new(&header, scheme).map_err(raised)?;
        for needed in conversion.needed() {
            let (levels, wanted) = (needed.variable.length(Direction::K), needed.staggering.count(conversion.levels()));
            if levels != wanted {
                let message = format!("mismatched shapes: {} has {levels} levels, not {wanted}", needed.name());
                return Err(PyValueError::new_err(message));
            }
        }
        Ok(Self { header, conversion, unpacked })
    }

    #[getter]
    fn needed(&self) -> Vec<&str> {
        self.conversion.needed().map(InputVariable::name).collect()
    }

    #[getter]
    fn notes(&self) -> Notes {
        plain::notes(&self.conversion.notes)
    }

    #[getter]
    fn is_wrf(&self) -> bool {
        self.conversion.is_wrf()
    }

    #[getter]
    fn is_double(&self) -> bool {
        self.conversion.is_double()
    }

    #[getter]
    fn levels(&self) -> usize {
        self.conversion.levels()
    }

    /// The names of the latitude and the longitude.
    #[getter]
    fn position(&self) -> Option<[&str; 2]> {
        self.conversion.position().map(|position| position.each_ref().map(InputVariable::name))
    }

    /// What [`Source::convert`] gives: the name, whether it is a volume, and the attributes.
    #[getter]
    fn fields(&self) -> Vec<(&'static str, bool, Labels)> {
        self.inputs().map(|field| (field.name(), field.is_volume(), labels(field))).collect()
    }

    /// The names of the updraft and of its times.
    fn wind_names(&self) -> PyResult<Option<(String, Option<String>)>> {
        Ok(self.wind()?.map(|wind| (wind.w.variable.name, wind.times.map(|times| times.variable.name))))
    }

    /// The global attributes of a case file.
    fn settings<'py>(&self, py: Python<'py>, choices: Choices) -> PyResult<(Bound<'py, PyDict>, Notes)> {
        let mut notes = Vec::new();
        let settings = Settings::read(&self.header, &choices.parsed()?, &mut notes).map_err(raised)?;
        Ok((plain::dict(py, settings.attributes(false))?, plain::notes(&notes)))
    }

    /// The [fields](Source::fields), in double precision, from the [needed](Source::needed) arrays.
    fn convert<'py>(&self, py: Python<'py>, arrays: Vec<Borrowed>, threads: usize) -> PyResult<Made<'py>> {
        let views: Vec<_> = arrays.iter().map(Borrowed::view).collect();
        let ([members, _, rows, _, width], levels) = (views[0].shape(), self.levels());
        let shape = |field: Field| (members, 1, rows, if field.is_volume() { levels } else { 1 }, width);
        let made: Vec<_> = self.inputs().map(|field| PyArray5::<f64>::zeros(py, shape(field), false)).collect();

        let cutting = Cutting::new([members, rows, width], levels, CACHED_CELLS, threads);
        let mut borrowed: Vec<_> = made.iter().map(PyArrayMethods::readwrite).collect();
        let mut parts: Vec<_> = borrowed.iter_mut().map(|array| cutting.cut(array.as_array_mut())).collect();
        let tasks = cutting.slabs().map(|slab| (slab, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
        let findings = share(py, tasks.collect(), threads, None, |slab, parts, findings, _| {
            let fields = self.read::<f64>(&views, slab, findings)?;
            self.inputs().zip(parts).for_each(|(field, mut part)| part.assign(&fields[field]));
            Ok(())
        })?;
        Ok((made.iter().map(|array| array.as_any().clone()).collect(), self.notes_on(findings)))
    }

    /// The updraft at the middles of the layers.
    fn convert_wind<'py>(&self, py: Python<'py>, w: Borrowed) -> PyResult<Made<'py>> {
        let wind = self.wind()?.ok_or_else(|| PyValueError::new_err("there is no updraft"))?;
        let [_, _, rows, _, width] = w.view().shape();
        let all = Slab { member: 0, rows: 0..rows, columns: 0..width };
        let w = self.read_wind(&wind, w.view(), &all, 0).map_err(|failure| failure.raised([0; 3]))?;
        let w = PyArray5::from_owned_array(py, w.insert_axis(Axis(0)).insert_axis(Axis(0)));
        Ok((vec![w.into_any()], Notes::new()))
    }
}

impl Source {
    fn inputs(&self) -> impl Iterator<Item = Field> {
        Field::of(self.conversion.scheme).filter(|field| field.is_read())
    }

    pub fn wind(&self) -> PyResult<Option<Wind>> {
        Wind::of(&self.header, &self.conversion).map_err(raised)
    }

    /// The inputs of a step in a slab, from the needed arrays.
    pub fn read<T: Float>(&self, arrays: &[View], slab: &Slab, findings: &mut Findings) -> Result<Fields<T>, Failure> {
        let values = |(needed, array): (&InputVariable, &View)| {
            (needed.name().into(), self.decoded(needed, array.read(slab, 0)))
        };
        Ok(self.conversion.convert(self.conversion.needed().zip(arrays).map(values).collect(), findings)?)
    }

    pub fn read_wind(&self, wind: &Wind, w: View, slab: &Slab, time: usize) -> Result<Array3<f64>, Failure> {
        Ok(wind.at_middles(self.decoded(&wind.w, w.read(slab, time)))?)
    }

    pub fn decoded(&self, needed: &InputVariable, mut values: Array3<f64>) -> Array3<f64> {
        let numbers = values.as_slice_mut().expect("the array is packed");
        if self.unpacked.contains(needed.name()) {
            needed.encoding.screen(numbers)
        } else {
            needed.encoding.decode(numbers)
        }
        values
    }

    pub fn notes_on(&self, parts: Vec<Findings>) -> Notes {
        let mut findings = Findings::default();
        parts.into_iter().for_each(|part| findings.merge(part));
        plain::notes(&self.conversion.notes_on(&findings))
    }
}

pub fn labels(field: Field) -> Labels {
    let texts = [("long_name", field.description()), ("units", field.units())];
    let standard_name = field.standard_name().map(|name| ("standard_name", name));
    texts.into_iter().chain(standard_name).map(|(name, text)| (name, text.to_owned())).collect()
}
