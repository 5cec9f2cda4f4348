//! One variable, read on `(j, k, i)` however the file stores it.

use std::cell::RefCell;
use std::ops::Range;

use anyhow::Result;
use bytemuck::Pod;
use ndarray::{Array3, Array4, Axis, s};
use netcdf::NcTypeDescriptor;
use wsm5_experiment::input::{Direction, Flaw, InputVariable, Staggering, Storage};

use super::Dataset;
use super::band::{Band, cut};
use crate::window::{COUNTING, Shape, Window};

/// A type in which stored numbers are held until they are decoded.
trait Raw: Pod + NcTypeDescriptor + Into<f64> {}
impl<S: Pod + NcTypeDescriptor + Into<f64>> Raw for S {}

pub struct Reader<'f> {
    pub needed: InputVariable,
    file: &'f Dataset,
    variable: netcdf::Variable<'f>,
    /// For each of the variable's dimensions that is longer than 1, which of time, j, k and i it is.
    axes: Vec<Option<usize>>,
    /// The lengths of those four.
    lengths: [usize; 4],
    /// The size of its chunks, if it is stored in such.
    chunk: Option<Shape>,
    band: RefCell<Option<Band>>,
}

impl<'f> Reader<'f> {
    /// The variable of this name, in the units that it has.
    pub fn find(file: &'f Dataset, name: &str) -> Result<Option<Self>> {
        let Some(variable) = file.named(file.header.variable(name))? else { return Ok(None) };
        Self::new(file, &file.named(InputVariable::as_it_is(variable))?).map(Some)
    }

    pub fn new(file: &'f Dataset, needed: &InputVariable) -> Result<Self> {
        let refusal = |cause: String| file.refusal(format!("{} {cause}", needed.name()));
        let variable = file.variable(needed.name())?.ok_or_else(|| refusal("is damaged".to_owned()))?;
        let mut axes = Vec::new();
        for (name, length) in &needed.variable.dimensions {
            let axis = match (length, Direction::of(name)) {
                (0, _) => return Err(refusal(format!("is empty: {name} has the length 0"))),
                (1, _) => None,
                (_, Some(Direction::Time | Direction::ForcingTime)) => Some(0),
                (_, Some(Direction::J)) => Some(1),
                (_, Some(Direction::K)) => Some(2),
                (_, Some(Direction::I)) => Some(3),
                (_, None) => {
                    return Err(refusal(format!(
                        "has the dimension {name}, which is none of Time, bottom_top, south_north and west_east, \
                         nor of time, k, j and i"
                    )));
                }
            };
            if axis.is_some() && axes.contains(&axis) {
                return Err(refusal(format!("has two dimensions like {name}")));
            }
            axes.push(axis);
        }
        let along = |sizes: Vec<usize>| -> [usize; 4] {
            std::array::from_fn(|axis| axes.iter().position(|&own| own == Some(axis)).map_or(1, |at| sizes[at].max(1)))
        };
        let lengths = along(needed.variable.dimensions.iter().map(|&(_, length)| length).collect());
        let chunk = variable.chunking().ok().flatten().map(along).map(|[_, j, k, i]| Shape::from((j, k, i)));
        Ok(Self { needed: needed.clone(), file, variable, axes, lengths, chunk, band: RefCell::default() })
    }

    /// The name as the file spells it.
    pub fn name(&self) -> &str {
        self.needed.name()
    }

    pub fn shape(&self) -> Shape {
        Shape { rows: self.lengths[1], levels: self.lengths[2], width: self.lengths[3] }
    }

    /// The number of times: 1 for a variable that holds at all times.
    pub fn times(&self) -> usize {
        self.lengths[0]
    }

    /// Says how the variable does not fit `domain`, if it does not.
    pub fn misfit(&self, domain: Shape, staggering: Staggering) -> Option<String> {
        let needed = Shape { levels: staggering.count(domain.levels), ..domain };
        let fits =
            if staggering == Staggering::Map { self.shape().spreads_over(needed) } else { self.shape() == needed };
        (!fits).then(|| format!("{} has {}, not {needed}", self.name(), self.shape()))
    }

    /// The values in `window`, in the file's units, with NaN for those that are missing. An axis along which the
    /// variable does not run keeps the length 1.
    pub fn decoded(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        let own = |range: &Range<usize>, axis: usize| if self.lengths[axis] == 1 { 0..1 } else { range.clone() };
        let (time, window) = (own(&(time..time + 1), 0).start, Window { j: own(&window.j, 1), i: own(&window.i, 3) });
        let mut values = match self.needed.variable.storage {
            Storage::Single | Storage::Signed(..=16) | Storage::Unsigned(..=16) => self.numbers::<f32>(time, &window),
            _ => self.numbers::<f64>(time, &window),
        }?;
        self.needed.encoding.decode(values.as_slice_mut().expect("the layout is standard"));
        Ok(values)
    }

    /// The same in our units.
    pub fn read_with_gaps(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        Ok(self.needed.in_our_units(self.decoded(time, window)?))
    }

    /// The same, if none is missing.
    pub fn read(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        self.needed.complete(self.decoded(time, window)?).map_err(|flaw| self.file.refusal(placed(flaw, window)))
    }

    fn numbers<S: Raw>(&self, time: usize, window: &Window) -> Result<Array3<f64>> {
        let Shape { rows, levels, width } = self.shape();
        let mut values = Array3::zeros((window.j.len(), levels, window.i.len()));
        let exceeds = |chunk: &Shape| chunk.rows.min(rows) > window.j.len() || chunk.width.min(width) > window.i.len();
        let Some(chunk) = self.chunk.filter(exceeds) else {
            values.zip_mut_with(&self.stored::<S>(time, window, 0..levels)?, |to, &from| *to = from.into());
            return Ok(values);
        };
        for j in cut(window.j.clone(), chunk.rows) {
            let into = values.slice_mut(s![j.start - window.j.start..j.end - window.j.start, .., ..]);
            self.through_band::<S>(time, &Window { j, i: window.i.clone() }, chunk, into)?;
        }
        Ok(values)
    }

    /// Reads `part`, whose rows lie in the same chunks, and keeps the later rows of those for the next slabs.
    fn through_band<S: Raw>(
        &self,
        time: usize,
        part: &Window,
        chunk: Shape,
        into: ndarray::ArrayViewMut3<f64>,
    ) -> Result<()> {
        let Shape { rows, levels, width } = self.shape();
        let j = part.j.start..rows.min((part.j.start / chunk.rows + 1) * chunk.rows);
        let held = self.band.take().filter(|band| band.time == time && band.window.j.contains(&j.start));
        let mut band = match held {
            Some(band) if band.window.i.start <= part.i.start && part.i.end <= band.window.i.end => band,
            _ => {
                // A second part of the same rows shows that the slabs are pieces of a row.
                let i = if held.is_some() { 0..width } else { part.i.clone() };
                Band::unpack(time, Window { i, j }, levels, chunk, |tile, k| self.stored::<S>(time, tile, k))?
            }
        };
        band.copy::<S>(part, into)?;
        self.band.replace(Some(band));
        Ok(())
    }

    /// The numbers as the file has them, on `(j, k, i)` but in the file's order in memory.
    fn stored<S: Raw>(&self, time: usize, window: &Window, levels: Range<usize>) -> Result<Array3<S>> {
        let wanted = [time..time + 1, window.j.clone(), levels, window.i.clone()];
        let extents: Vec<_> = self.axes.iter().map(|axis| axis.map_or(0..1, |at| wanted[at].clone())).collect();
        let numbers = self.variable.get_values(extents).map_err(|error| self.file.unreadable(self.name(), &error))?;

        // The axes from slowest to fastest. Those that the variable lacks have the length 1, so go anywhere.
        let lacking = (0..4).filter(|&axis| !self.axes.contains(&Some(axis)));
        let (mut stored, mut order) = ([0; 4], [0; 4]);
        for (place, axis) in lacking.chain(self.axes.iter().flatten().copied()).enumerate() {
            (stored[place], order[axis]) = (axis, place);
        }
        let array = Array4::from_shape_vec(stored.map(|axis| wanted[axis].len()), numbers)?;
        Ok(array.permuted_axes(order).index_axis_move(Axis(0), 0))
    }
}

/// A flaw in the values of `window`, with its place in the file.
pub fn placed(Flaw { cause, at }: Flaw, window: &Window) -> String {
    let Some((j, k, i)) = at else { return cause };
    format!("{cause} at (i, k, j) = ({}, {k}, {}) ({COUNTING})", window.i.start + i, window.j.start + j)
}
