//! One variable, read on `(j, k, i)` however the file stores it.

use std::ops::Range;

use anyhow::Result;
use ndarray::{Array3, Array4, Axis};
use netcdf::{
    AttributeValue, Variable,
    types::{FloatType, IntType, NcVariableType},
};

use super::Dataset;
use crate::window::{COUNTING, Shape, Window};

/// The names that the dimensions time, j, k and i go by.
const AXES: [&[&str]; 4] = [
    &["time", "times", "xtime"],
    &["j", "south_north", "y"],
    &["k", "bottom_top", "bottom_top_stag", "z", "z_stag", "lev", "level"],
    &["i", "west_east", "x"],
];

/// What netCDF puts in a float or double that was never written.
const DEFAULT_FILL: f64 = 9.969_209_968_386_869e36;

/// Where a variable's values lie in the column.
#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    Surface,
    Levels,
    Faces,
}

pub struct Field<'f> {
    file: &'f Dataset,
    variable: Variable<'f>,
    /// For each of the variable's dimensions, its place in [`AXES`]. Any other has the length 1.
    axes: Vec<Option<usize>>,
    /// The lengths of time, j, k and i: 1 for one that was dropped.
    lengths: [usize; 4],
    encoding: Encoding,
}

impl<'f> Field<'f> {
    pub fn find(file: &'f Dataset, name: &str) -> Result<Option<Self>> {
        let Some(variable) = file.variable(name)? else { return Ok(None) };
        let refusal = |cause: String| file.refusal(format!("{} {cause}", variable.name()));
        let mut axes = Vec::new();
        let mut lengths = [1; 4];
        for dimension in variable.dimensions() {
            let name = dimension.name();
            let axis = AXES.iter().position(|names| names.contains(&name.to_ascii_lowercase().as_str()));
            match axis {
                _ if dimension.len() == 0 => return Err(refusal(format!("is empty: {name} has the length 0"))),
                Some(_) if axes.contains(&axis) => return Err(refusal(format!("has two dimensions like {name}"))),
                Some(axis) => lengths[axis] = dimension.len(),
                None if dimension.len() == 1 => {}
                None => {
                    return Err(refusal(format!(
                        "has the dimension {name}, which is none of Time, bottom_top, south_north and west_east, \
                         nor of time, k, j and i"
                    )));
                }
            }
            axes.push(axis);
        }
        let encoding = Encoding::of(&variable).map_err(refusal)?;
        Ok(Some(Self { file, variable, axes, lengths, encoding }))
    }

    /// The name as the file spells it.
    pub fn name(&self) -> String {
        self.variable.name()
    }

    pub fn shape(&self) -> Shape {
        Shape { rows: self.lengths[1], levels: self.lengths[2], width: self.lengths[3] }
    }

    /// The number of times: 1 for a variable that holds at all times.
    pub fn times(&self) -> usize {
        self.lengths[0]
    }

    pub fn is_f64(&self) -> bool {
        self.variable.vartype() == NcVariableType::Float(FloatType::F64)
    }

    /// Says how the variable does not fit `domain`, if it does not.
    pub fn misfit(&self, domain: Shape, placing: Placing) -> Option<String> {
        let levels = match placing {
            Placing::Surface => 1,
            Placing::Levels => domain.levels,
            Placing::Faces => domain.levels + 1,
        };
        let needed = Shape { levels, ..domain };
        (self.shape() != needed).then(|| format!("{} has {}, not {needed}", self.name(), self.shape()))
    }

    /// The values in `window`, with NaN for those that are missing.
    pub fn read_with_gaps(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        let time = if self.times() == 1 { 0 } else { time };
        let wanted = [time..time + 1, window.j.clone(), 0..self.lengths[2], window.i.clone()];
        let extents: Vec<Range<usize>> =
            self.axes.iter().map(|axis| axis.map_or(0..1, |at| wanted[at].clone())).collect();
        let unreadable = |error| self.file.refusal(format!("{} cannot be read: {error}", self.name()));
        let mut values = self.variable.get_values::<f64, _>(extents).map_err(unreadable)?;
        values.iter_mut().for_each(|value| *value = self.encoding.decode(*value));

        // The axes from slowest to fastest. Those that were dropped have the length 1, so go anywhere.
        let mut stored = [0, 1, 2, 3];
        stored.sort_by_key(|&axis| self.axes.iter().position(|&other| other == Some(axis)));
        let mut order = [0, 1, 2, 3];
        order.sort_by_key(|&place| stored[place]);
        let array = Array4::from_shape_vec(stored.map(|axis| wanted[axis].len()), values)?.permuted_axes(order);
        let array = array.index_axis_move(Axis(0), 0);
        Ok(if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() })
    }

    /// The values in `window`, none of which may be missing.
    pub fn read(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        let values = self.read_with_gaps(time, window)?;
        if values.iter().all(|value| !value.is_nan()) {
            return Ok(values);
        }
        let (j, k, i) = values.indexed_iter().find(|(_, value)| value.is_nan()).map_or((0, 0, 0), |(at, _)| at);
        let (name, i, j) = (self.name(), window.i.start + i, window.j.start + j);
        Err(self.file.refusal(format!("{name} holds a fill value or NaN at (i, k, j) = ({i}, {k}, {j}) ({COUNTING})")))
    }

    /// Like [`Self::read`], but 0 where packing cannot tell a value from 0.
    ///
    /// Packing turns an exact 0 into a trace, and any trace of ice or snow switches deposition on.
    pub fn read_amount(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        let mut values = self.read(time, window)?;
        if let Some(packing) = self.encoding.packing.filter(|_| self.encoding.integer_bits.is_some()) {
            let blur = 0.5 * packing.scale.abs() + f64::from(f32::EPSILON) * packing.offset.abs();
            values.mapv_inplace(|value| if value.abs() <= blur { 0.0 } else { value });
        }
        Ok(values)
    }
}

/// How stored numbers become values, by the CF conventions.
struct Encoding {
    missing: Vec<f64>,
    packing: Option<Packing>,
    integer_bits: Option<i32>,
    /// A classic file's way to hold unsigned integers.
    unsigned: bool,
}

#[derive(Clone, Copy)]
struct Packing {
    scale: f64,
    offset: f64,
    /// The attributes are floats, so the values are too.
    single: bool,
}

impl Encoding {
    fn of(variable: &Variable) -> Result<Self, String> {
        let attribute = |name| variable.attribute_value(name).and_then(Result::ok);
        let number = |name| {
            attribute(name).map(f64::try_from).transpose().or(Err(format!("has a {name} that is not one number")))
        };
        let integer_bits = match variable.vartype() {
            NcVariableType::Float(_) => None,
            NcVariableType::Int(IntType::I8 | IntType::U8) => Some(8),
            NcVariableType::Int(IntType::I16 | IntType::U16) => Some(16),
            NcVariableType::Int(IntType::I32 | IntType::U32) => Some(32),
            NcVariableType::Int(_) => Some(64),
            _ => return Err("does not hold numbers".to_owned()),
        };
        let (scale, offset) = (number("scale_factor")?, number("add_offset")?);
        let single = ["scale_factor", "add_offset"]
            .iter()
            .all(|name| !matches!(attribute(name), Some(AttributeValue::Double(_))));
        let packing =
            scale.or(offset).map(|_| Packing { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0), single });

        let mut missing = vec![DEFAULT_FILL];
        for fill in [number("_FillValue")?, number("missing_value")?].into_iter().flatten() {
            // A double attribute on a float variable still means the nearest float.
            missing.push(if variable.vartype() == NcVariableType::Float(FloatType::F32) {
                f64::from(fill as f32)
            } else {
                fill
            });
        }
        let unsigned =
            matches!(attribute("_Unsigned"), Some(AttributeValue::Str(text)) if text.eq_ignore_ascii_case("true"));
        Ok(Self { missing, packing, integer_bits, unsigned })
    }

    fn decode(&self, stored: f64) -> f64 {
        if self.missing.contains(&stored) {
            return f64::NAN;
        }
        let stored = match self.integer_bits {
            Some(bits) if self.unsigned && stored < 0.0 => stored + 2f64.powi(bits),
            _ => stored,
        };
        match self.packing {
            None => stored,
            Some(Packing { scale, offset, single: true }) => f64::from(stored as f32 * scale as f32 + offset as f32),
            Some(Packing { scale, offset, single: false }) => stored * scale + offset,
        }
    }
}
