//! A file as fields to compare.

use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::{Array2, Axis};
use wsm5::Rate;

use super::{Dataset, Field, Placing, Source, TimeChoice};
use crate::{
    outputs::DIAGNOSTICS,
    pass_rule::{self, ANSWERS, Fields},
    window::{Shape, Window},
};

const AIR: [&str; 4] = ["pii", "den", "p", "delz"];
const SURFACE: [&str; 5] = ["rain", "snow", "rainncv", "snowncv", "sr"];

/// The columns that `marks` calls steady, or all.
pub fn steady_columns(marks: Option<&Field>, window: &Window) -> Result<Array2<bool>> {
    Ok(match marks {
        Some(marks) => marks.read(0, window)?.index_axis(Axis(1), 0).mapv(|mark| mark != 0.0),
        None => Array2::from_elem((window.j.len(), window.i.len()), true),
    })
}

/// The fields that a file stores in the case layout, or the inputs that a WRF file gives.
pub struct Results<'f> {
    pub shape: Shape,
    pub names: Vec<&'static str>,
    pub steady: Option<Field<'f>>,
    stored: BTreeMap<&'static str, Field<'f>>,
    wrf: Option<Source<'f>>,
}

impl<'f> Results<'f> {
    pub fn new(file: &'f Dataset, time: Option<&TimeChoice>) -> Result<Self> {
        if !Source::is_case(file) {
            let source = Source::new(file, time)?;
            source.announce();
            let names = ANSWERS[..8].iter().copied().chain(AIR).collect();
            return Ok(Self { shape: source.shape, names, steady: None, stored: BTreeMap::new(), wrf: Some(source) });
        }
        let known = ANSWERS.into_iter().chain(AIR).chain(DIAGNOSTICS).chain(Rate::ALL.iter().map(|rate| rate.name()));
        let names: Vec<_> = known.filter(|name| file.has(name)).collect();
        let mut stored = BTreeMap::new();
        for &name in &names {
            stored.extend(Field::find(file, name)?.map(|field| (name, field)));
        }
        let steady = Field::find(file, "steady")?;
        let shape = stored[names[0]].shape();
        super::source::check_limits(file, shape)?;
        let placing = |name| if SURFACE.contains(name) { Placing::Surface } else { Placing::Levels };
        let placed = stored.iter().map(|(name, field)| (field, placing(name)));
        for (field, placing) in placed.chain(steady.iter().map(|field| (field, Placing::Surface))) {
            let times = (field.times() > 1).then(|| format!("{} has {} times, not 1", field.name(), field.times()));
            if let Some(misfit) = field.misfit(shape, placing).or(times) {
                return Err(file.refusal(format!("mismatched shapes: {misfit}")));
            }
        }
        Ok(Self { shape, names, steady, stored, wrf: None })
    }

    /// Whether the file stores its fields in double precision.
    pub fn is_f64(&self) -> bool {
        self.stored.get("th").is_some_and(Field::is_f64)
    }

    pub fn read(&self, window: &Window) -> Result<Fields> {
        match &self.wrf {
            Some(source) => Ok(pass_rule::fields(&source.read::<f32>(window)?)),
            None => self.stored.iter().map(|(&name, field)| Ok((name, field.read_with_gaps(0, window)?))).collect(),
        }
    }
}
