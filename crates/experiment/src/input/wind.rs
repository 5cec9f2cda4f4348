//! The updraft that a file holds.

use ndarray::{Array3, s};
use wsm5::Error;

use super::{Conversion, Direction, Flaw, Header, InputVariable, Staggering, refuse};

/// A case file's `w`, or a WRF file's `W`.
#[derive(Clone, Debug)]
pub struct Wind {
    /// The vertical wind. It may hold for all the columns along a dimension.
    pub w: InputVariable,
    /// The times at which it is given, if it changes; they are converted to seconds.
    pub times: Option<InputVariable>,
}

impl Wind {
    /// Whether the file has one.
    pub fn is_in(header: &Header) -> bool {
        Self::names(header).iter().any(|name| header.has(name))
    }

    /// The file's, if it has one. Ask only when it is wanted, since a faulty one is an error.
    pub fn of(header: &Header, conversion: &Conversion) -> Result<Option<Self>, Error> {
        let Some(w) = header.first_of(Self::names(header))? else { return Ok(None) };
        let (layers, levels) = (conversion.levels(), w.length(Direction::K));
        // xwrf may have moved W to the middles already.
        let staggering =
            if levels == layers + 1 && conversion.is_wrf() { Staggering::Interfaces } else { Staggering::Levels };
        if levels != staggering.count(layers) {
            refuse!("mismatched shapes: {} has {levels} levels, not one at the middle of each of {layers}", w.name);
        }
        let times = match (w.dimension(Direction::ForcingTime), header.variable("forcing_time")?) {
            (Some(dimension), Some(times)) if times.dimensions == [dimension.clone()] => {
                Some(InputVariable::new(times, Staggering::Map, "s")?)
            }
            (Some((_, 1)) | None, _) => None,
            _ => refuse!("{} changes with forcing_time, but no variable forcing_time gives those times", w.name),
        };
        Ok(Some(Self { w: InputVariable::new(w, staggering, "m s-1")?, times }))
    }

    fn names(header: &Header) -> &'static [&'static str] {
        if Conversion::is_case(header) { &["w"] } else { &["W", "W_2"] }
    }

    /// The decoded values of a block at one time, in m s⁻¹ at the middles of the layers.
    pub fn at_middles(&self, values: Array3<f64>) -> Result<Array3<f64>, Flaw> {
        let w = self.w.complete(values)?;
        if self.w.staggering == Staggering::Levels {
            return Ok(w);
        }
        Ok((&w.slice(s![.., ..-1, ..]) + &w.slice(s![.., 1.., ..])) * 0.5)
    }
}
