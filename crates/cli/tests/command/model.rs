//! A netCDF file in memory, to make look-alikes of the files that people have.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::path::Path;

use netcdf::types::{FloatType, IntType, NcVariableType};
use netcdf::{AttributeValue, Options};
use wsm5::ndarray::{ArrayD, Axis, IxDyn, Slice, concatenate, stack};

use crate::files::{in_turn, project};

pub const ANSWERS: [&str; 11] = ["th", "q", "qc", "qi", "qr", "qs", "rain", "snow", "rainncv", "snowncv", "sr"];
pub const F32: NcVariableType = NcVariableType::Float(FloatType::F32);
pub const F64: NcVariableType = NcVariableType::Float(FloatType::F64);
pub const I16: NcVariableType = NcVariableType::Int(IntType::I16);
pub const OFFSET_64: i32 = Options::_64BIT_OFFSET.bits();
pub const NETCDF4: i32 = Options::NETCDF4.bits();
/// Classic, 64-bit, CDF-5 and netCDF-4.
pub const FORMATS: [i32; 4] = [0, OFFSET_64, Options::_64BIT_DATA.bits(), NETCDF4];
pub const STAMPS: [&str; 2] = ["2005-08-28_12:00:00", "2005-08-28_15:00:00"];

type Attributes = BTreeMap<String, AttributeValue>;

#[derive(Clone, Debug)]
pub struct Variable {
    pub dimensions: Vec<String>,
    pub values: ArrayD<f64>,
    pub kind: NcVariableType,
    pub attributes: Attributes,
    /// In a netCDF-4 file, the size of its compressed chunks along each dimension.
    pub chunks: Option<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub format: i32,
    pub variables: BTreeMap<String, Variable>,
    pub attributes: Attributes,
}

impl Index<&str> for Model {
    type Output = ArrayD<f64>;

    fn index(&self, name: &str) -> &ArrayD<f64> {
        &self.variables.get(name).unwrap_or_else(|| panic!("no variable {name}")).values
    }
}

impl IndexMut<&str> for Model {
    fn index_mut(&mut self, name: &str) -> &mut ArrayD<f64> {
        &mut self.variable(name).values
    }
}

impl Variable {
    /// Keeps one index of a dimension, and drops the dimension, as xarray's `isel` does.
    pub fn select(&mut self, dimension: &str, index: usize) {
        if let Some(axis) = self.dimensions.iter().position(|name| name == dimension) {
            self.dimensions.remove(axis);
            self.values.index_axis_inplace(Axis(axis), index);
        }
    }

    /// Slices the dimensions whose names start with `dimension`.
    pub fn slice(&mut self, dimension: &str, slice: Slice) {
        if let Some(axis) = self.dimensions.iter().position(|name| name.starts_with(dimension)) {
            self.values.slice_axis_inplace(Axis(axis), slice);
        }
    }

    pub fn swap_axes(&mut self, a: usize, b: usize) {
        self.dimensions.swap(a, b);
        self.values.swap_axes(a, b);
    }

    /// Packs into 16 bits as NCO does, and returns the values that result.
    pub fn pack(&mut self) -> ArrayD<f64> {
        let (low, high) =
            self.values.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        let (scale, offset) =
            (if high > low { (low - high) / 65532.0 } else { 0.0 } as f32, ((low + high) / 2.0) as f32);
        self.values.mapv_inplace(|value| {
            if scale == 0.0 { 0.0 } else { ((value - f64::from(offset)) / f64::from(scale)).round() }
        });
        self.kind = I16;
        self.attributes.extend([("scale_factor".into(), scale.into()), ("add_offset".into(), offset.into())]);
        self.values.mapv(|stored| f64::from(stored as f32 * scale + offset))
    }
}

impl Model {
    pub fn read(path: &Path) -> Self {
        let file = netcdf::open(path).unwrap();
        let entry = |attribute: netcdf::Attribute| (attribute.name().to_owned(), attribute.value().unwrap());
        let variables = file.variables().map(|variable| {
            let dimensions = variable.dimensions().iter().map(|dimension| dimension.name()).collect();
            let attributes = variable.attributes().map(entry).collect();
            (
                variable.name(),
                Variable {
                    dimensions,
                    values: variable.get(..).unwrap(),
                    kind: variable.vartype(),
                    attributes,
                    chunks: None,
                },
            )
        });
        Self { format: NETCDF4, variables: variables.collect(), attributes: file.attributes().map(entry).collect() }
    }

    /// A file of `data/`.
    pub fn data(name: &str) -> Self {
        in_turn(|| Self::read(&project(&format!("data/{name}.nc"))))
    }

    /// The core of the storm: 6 by 5 columns.
    pub fn small_case() -> Self {
        Self::data("storm").each(|variable| {
            variable.slice("i", (17..23).into());
            variable.slice("j", (17..22).into());
        })
    }

    /// The small case as WRF would write it, at two times. The second has half the rain.
    pub fn wrfout() -> Self {
        let case = Self::small_case();
        let mut heights =
            concatenate![Axis(1), case["delz"].slice_axis(Axis(1), (..1).into()).mapv(|_| 0.0), case["delz"]];
        heights.accumulate_axis_inplace(Axis(1), |below, face| *face += below);
        let moist = &case["th"] * (&case["q"] * (461.6 / 287.0) + 1.0);
        let computed = [
            ("T", &case["th"] - 300.0),
            ("THM", moist - 300.0),
            ("P", &case["p"] * 0.125),
            ("PB", &case["p"] * 0.875),
            ("PH", &heights * 0.81),
            ("PHB", &heights * 9.0),
            ("XLAT", case["rain"].mapv(|_| 25.5)),
            ("XLONG", case["rain"].mapv(|_| -89.25)),
        ];
        let copied = ["QVAPOR", "QCLOUD", "QICE", "QRAIN", "QSNOW", "RAINNC", "SNOWNC"].into_iter();
        let copied = copied.zip(["q", "qc", "qi", "qr", "qs", "rain", "snow"].map(|name| case[name].clone()));

        let attributes = [("DT".into(), 12f32.into()), ("USE_THETA_M".into(), 1.into())].into();
        let mut model = Self { format: OFFSET_64, variables: BTreeMap::new(), attributes };
        for (name, values) in computed.into_iter().chain(copied) {
            let mut values = values.mapv(|value| f64::from(value as f32));
            let mut dimensions = vec!["Time", "south_north", "west_east"];
            if values.ndim() == 3 {
                values.swap_axes(0, 1);
                dimensions.insert(1, if name.starts_with("PH") { "bottom_top_stag" } else { "bottom_top" });
            }
            let later = &values * if name == "QRAIN" { 0.5 } else { 1.0 };
            model.add(name, &dimensions, stack![Axis(0), values, later], F32);
        }
        let stamps = ArrayD::from_shape_vec(IxDyn(&[2, 19]), STAMPS.concat().bytes().map(f64::from).collect()).unwrap();
        model.add("Times", &["Time", "DateStrLen"], stamps, NcVariableType::Char);
        model
    }

    pub fn add(&mut self, name: &str, dimensions: &[&str], values: ArrayD<f64>, kind: NcVariableType) {
        let dimensions = dimensions.iter().map(|&name| name.to_owned()).collect();
        self.variables
            .insert(name.into(), Variable { dimensions, values, kind, attributes: Attributes::new(), chunks: None });
    }

    pub fn variable(&mut self, name: &str) -> &mut Variable {
        self.variables.get_mut(name).unwrap()
    }

    /// The same with a change.
    pub fn edit(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// The same with a change to every variable that holds numbers.
    pub fn each(self, change: impl FnMut(&mut Variable)) -> Self {
        self.edit(|model| {
            model.variables.values_mut().filter(|variable| variable.kind != NcVariableType::Char).for_each(change)
        })
    }

    /// The same without some variables or attributes.
    pub fn without(mut self, names: &[&str]) -> Self {
        for name in names {
            assert!(self.variables.remove(*name).is_some() || self.attributes.remove(*name).is_some());
        }
        self
    }

    pub fn renamed(mut self, from: &str, to: &str) -> Self {
        let variable = self.variables.remove(from).unwrap();
        self.variables.insert(to.into(), variable);
        self
    }

    pub fn with_attribute(mut self, name: &str, value: impl Into<AttributeValue>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    pub fn with_attribute_of(mut self, variable: &str, name: &str, value: impl Into<AttributeValue>) -> Self {
        self.variable(variable).attributes.insert(name.into(), value.into());
        self
    }

    /// The same WRF file on a plateau.
    pub fn with_terrain(mut self) -> Self {
        self["PHB"] += 9.81 * 700.0;
        self.add("HGT", &["Time", "south_north", "west_east"], self["XLAT"].mapv(|_| 700.0), F32);
        self
    }

    pub fn write(&self, path: &Path) {
        let mut file = netcdf::create_with(path, Options::from_bits_retain(self.format)).unwrap();
        for (name, value) in &self.attributes {
            file.add_attribute(name, value.clone()).unwrap();
        }
        let time_leads =
            self.variables.values().all(|variable| !variable.dimensions.iter().skip(1).any(|name| name == "Time"));
        for (name, variable) in &self.variables {
            for (dimension, &length) in variable.dimensions.iter().zip(variable.values.shape()) {
                if file.dimension(dimension).is_none() {
                    // The length 0 makes the record dimension.
                    file.add_dimension(dimension, if dimension == "Time" && time_leads { 0 } else { length }).unwrap();
                }
            }
            let dimensions: Vec<_> = variable.dimensions.iter().map(String::as_str).collect();
            let mut defined = file.add_variable_with_type(name, &dimensions, &variable.kind).unwrap();
            if let Some(chunks) = &variable.chunks {
                defined.set_chunking(chunks).unwrap();
                defined.set_compression(1, true).unwrap();
            }
            for (name, value) in &variable.attributes {
                defined.put_attribute(name, value.clone()).unwrap();
            }
        }
        file.enddef().unwrap();
        for (name, variable) in self.variables.iter().filter(|(_, variable)| !variable.values.is_empty()) {
            let mut defined = file.variable_mut(name).unwrap();
            let extents: Vec<_> = variable.values.shape().iter().map(|&length| 0..length).collect();
            let values = variable.values.iter().copied();
            match variable.kind {
                NcVariableType::Char => {
                    defined.put_values(&values.map(|code| Char(code as u8)).collect::<Vec<_>>(), extents)
                }
                F32 => defined.put_values(&values.map(|value| value as f32).collect::<Vec<_>>(), extents),
                _ => defined.put_values(&values.collect::<Vec<_>>(), extents),
            }
            .unwrap();
        }
    }

    /// Checks that two runs gave the same bits.
    #[track_caller]
    pub fn assert_same_answers(&self, other: &Self, what: &str) {
        for name in ANSWERS.into_iter().chain(["refl_10cm"]) {
            assert!(self[name].mapv(f64::to_bits) == other[name].mapv(f64::to_bits), "{what}: {name} differs");
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Char(u8);

// SAFETY: netCDF's character is one byte, and so is this.
unsafe impl netcdf::NcTypeDescriptor for Char {
    fn type_descriptor() -> NcVariableType {
        NcVariableType::Char
    }
}

/// The largest magnitude among some values.
pub fn largest(values: &ArrayD<f64>) -> f64 {
    assert!(values.iter().all(|value| value.is_finite()));
    values.fold(0.0, |largest, value| value.abs().max(largest))
}
