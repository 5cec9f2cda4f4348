//! The updraft that an input holds.

use ndarray::{Array3, Array4, s};
use wsm5::Error;

use super::arrays::InputArrays;
use super::description::Description;
use super::failure::Failure;
use super::provenance::WRF_WIND;
use super::window::Window;
use crate::input::{Direction, FileVariable, Flaw, InputVariable, Staggering, refuse};
use crate::profiles::Profiles;
use crate::updraft::{Updraft, checked_times};

/// A case's `w`, or WRF's `W`.
#[derive(Clone, Debug)]
pub struct Wind {
    /// The vertical wind.
    pub w: InputVariable,
    /// Whether it is WRF's, which lifts the air only on request.
    pub is_wrfs: bool,
    /// The times at which it is given, s.
    pub(super) times: Vec<f64>,
}

impl Wind {
    /// A case's own `w`, if it has one.
    pub(super) fn own(description: &Description) -> Result<Option<Self>, Error> {
        let w = if description.conversion.is_wrf() { None } else { description.header.variable("w")? };
        w.map(|w| Self::new(description, w, false)).transpose()
    }

    /// WRF's `W`, or what a case has kept of it. Ask only when it is wanted, since a faulty one is an error.
    pub(super) fn wrfs(description: &Description) -> Result<Option<Self>, Error> {
        let names: &[_] = if description.conversion.is_wrf() { &["W", "W_2"] } else { &[WRF_WIND] };
        let Some(w) = description.header.first_of(names)? else { return Ok(None) };
        let is_of_air = |dimension| description.air().any(|variable| variable.dimensions.contains(dimension));
        let mut across = w.dimensions.iter().filter(|(name, _)| Direction::of(name) != Some(Direction::K));
        if let Some((name, _)) = across.find(|&dimension| dimension.1 > 1 && !is_of_air(dimension)) {
            refuse!("mismatched shapes: {} has the dimension {name}, which the air lacks", w.name);
        }
        Self::new(description, w, true).map(Some)
    }

    fn new(description: &Description, w: &FileVariable, is_wrfs: bool) -> Result<Self, Error> {
        let Description { header, conversion, small } = description;
        let (layers, levels) = (conversion.levels(), w.length(Direction::K));
        // xwrf may have moved W to the middles already.
        let is_staggered = levels == layers + 1 && conversion.is_wrf();
        if !is_staggered && levels != layers {
            refuse!("mismatched shapes: {} has {levels} levels, not one at the middle of each of {layers}", w.name);
        }
        let axis = header.variable("forcing_time")?.and_then(|axis| Some((axis, small.numbers(axis)?)));
        let times = match (w.dimension(Direction::ForcingTime), axis) {
            (Some(dimension), Some((axis, times))) if axis.dimensions == [dimension.clone()] => {
                let times = Array3::from_shape_fn((1, 1, times.len()), |(_, _, n)| times[n]);
                let seconds = InputVariable::new(axis, Staggering::Map, "s")?.complete(times);
                checked_times(seconds.map_err(|flaw| Error::Argument(flaw.cause))?.into_iter().collect())?
            }
            (Some((_, 1)) | None, _) => vec![0.0],
            _ => refuse!("{} changes with forcing_time, but no variable forcing_time gives those times", w.name),
        };
        let staggering = if is_staggered { Staggering::Interfaces } else { Staggering::Levels };
        Ok(Self { w: InputVariable::new(w, staggering, "m s-1")?, is_wrfs, times })
    }

    /// Whether it has more than one profile at a time.
    pub fn varies_by_column(&self) -> bool {
        let is_across = |name: &str| !matches!(Direction::of(name), Some(Direction::K | Direction::ForcingTime));
        self.w.variable.dimensions.iter().any(|(name, length)| *length > 1 && is_across(name))
    }

    /// Its values in some columns, in m s⁻¹ at the middles of the layers, with NaN for those that are missing.
    pub(super) fn read_with_gaps(&self, arrays: &dyn InputArrays, window: &Window) -> Result<Profiles<f64>, Failure> {
        let Profiles { values, lookup } = arrays.read(&self.w, window)?;
        let (times, rows, levels, width) = values.dim();
        let stacked = values.into_shape_clone((times * rows, levels, width)).expect("the size is the same");
        let w: Array4<f64> =
            self.w.in_our_units(stacked).into_shape_clone((times, rows, levels, width)).expect("the size is the same");
        let values = match self.w.staggering {
            Staggering::Interfaces => (&w.slice(s![.., .., ..-1, ..]) + &w.slice(s![.., .., 1.., ..])) * 0.5,
            _ => w,
        };
        Ok(Profiles { values, lookup })
    }

    /// The same as an updraft, if no value is missing.
    pub(super) fn read(&self, arrays: &dyn InputArrays, window: &Window) -> Result<Updraft<f64>, Failure> {
        let w = self.read_with_gaps(arrays, window)?;
        if w.values.fold(false, |has_gap, w| has_gap | w.is_nan()) {
            let gap = w.values.indexed_iter().find(|(_, w)| w.is_nan());
            let at = gap.map(|((_, j, k, i), _)| w.first_user((j, k, i)));
            let cause = format!("{} holds a fill value or NaN", self.w.name());
            return Err(Failure::of_input(Flaw { cause, at }, window));
        }
        Ok(Updraft::new(self.times.clone(), w)?)
    }
}
