//! Whether a run of a case gives what KiD gives with WRF's Fortran.

use wsm5::{Error, Field, Float, Scheme, Wsm5};

use super::Case;
use super::table::{column, table};
use crate::driver::Precision;
use crate::input::Settings;
use crate::{Plan, Run, Updraft, path};

/// Each water path's heading in the tables, its field, and the relative tolerance of its peak and its mean.
const PATHS: [(&str, Field, f64); 5] = [
    ("cloud", Field::Qc, 0.03),
    ("rain", Field::Qr, 0.03),
    ("ice", Field::Qi, 0.06),
    ("snow", Field::Qs, 0.06),
    ("graupel", Field::Qg, 0.06),
];

/// The relative tolerance of the total precipitation.
const TOTAL: f64 = 0.03;

/// The tolerance of its onset, s.
const ONSET: f64 = 10.0;

/// A path whose answer peaks below this need only stay below twice as much, kg m⁻². It hangs on a threshold.
const TRACE: f64 = 1e-3;

/// One figure of a run, beside KiD's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Figure {
    /// Such as "peak of rain".
    pub name: String,
    /// The run's.
    pub found: f64,
    /// KiD's.
    pub expected: f64,
    /// How much of its tolerance the difference takes.
    pub share_of_tolerance: f64,
}

impl Figure {
    fn new(name: String, found: f64, expected: f64, tolerance: f64) -> Self {
        Self { name, found, expected, share_of_tolerance: (found - expected).abs() / tolerance }
    }

    /// Whether it is finite and within its tolerance.
    pub fn passes(&self) -> bool {
        self.share_of_tolerance <= 1.0
    }
}

impl Case {
    /// The schemes for which KiD's answers are known.
    pub const fn schemes(self) -> &'static [Scheme] {
        if matches!(self, Self::Deep2) { &[Scheme::Wsm5, Scheme::Wsm6] } else { &[Scheme::Wsm5] }
    }

    fn answers(self, scheme: Scheme) -> Option<&'static str> {
        self.schemes().contains(&scheme).then_some(match self {
            Self::Warm1 => table!("warm1"),
            Self::Warm2 => table!("warm2"),
            Self::Warm3 => table!("warm3"),
            Self::Mixed1 => table!("mixed1"),
            Self::Deep2 if scheme == Scheme::Wsm6 => table!("deep2.wsm6"),
            Self::Deep2 => table!("deep2"),
        })
    }

    /// Runs the case on `handle`, and sets each figure beside KiD's. It passes if they all do.
    ///
    /// # Errors
    /// If the run fails, or there are no answers for the handle's scheme.
    pub fn check(self, handle: &Wsm5, precision: Precision) -> Result<Vec<Figure>, Error> {
        match precision {
            Precision::F32 => self.check_in::<f32>(handle, self.updraft()),
            Precision::F64 => self.check_in::<f64>(handle, self.updraft()),
        }
    }

    /// The same in another updraft, to see what the rule notices.
    ///
    /// # Errors
    /// As for [`Case::check`].
    pub fn check_in<T: Float>(self, handle: &Wsm5, updraft: Updraft<T>) -> Result<Vec<Figure>, Error> {
        let scheme = handle.options().scheme;
        let answers =
            self.answers(scheme).ok_or_else(|| Error::Argument(format!("{self} has no answers for {scheme}")))?;
        let settings = Settings { scheme, ..self.settings() };
        let plan = Plan { steps: self.duration() as u32, has_updraft: true, ..Plan::new(settings) };
        let mut run = Run::new(handle, &plan, self.column(scheme), Some(updraft))?;

        let times = column(answers, "time");
        let mut paths: Vec<_> =
            PATHS.iter().filter(|path| path.1.is_in(scheme)).map(|path| (path, Vec::new())).collect();
        let mut fallen = Vec::new();
        for &time in &times {
            (run.steps_taken()..time as u32).try_for_each(|_| run.step())?;
            for ((_, field, _), found) in &mut paths {
                found.push(path(run.fields(), &run.fields()[*field], Into::into).sum());
            }
            fallen.push(run.precipitation().sum());
        }

        let mut figures = Vec::new();
        for (&(name, _, tolerance), found) in paths {
            let expected = column(answers, name);
            if peak(&expected) < TRACE {
                let (name, found, expected) = (format!("peak of {name}"), peak(&found), peak(&expected));
                figures.push(Figure { name, found, expected, share_of_tolerance: found / (2.0 * TRACE) });
                continue;
            }
            for (kind, of) in [("peak", peak as fn(&[f64]) -> f64), ("mean", mean)] {
                figures.push(Figure::new(
                    format!("{kind} of {name}"),
                    of(&found),
                    of(&expected),
                    tolerance * of(&expected),
                ));
            }
        }
        let expected = column(answers, "precip");
        figures.push(Figure::new("precipitation".into(), last(&fallen), last(&expected), TOTAL * last(&expected)));
        figures.push(Figure::new("onset".into(), onset(&times, &fallen), onset(&times, &expected), ONSET));
        Ok(figures)
    }
}

/// The largest value, or NaN if there is one.
fn peak(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, &value| if value > most || value.is_nan() { value } else { most })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn last(values: &[f64]) -> f64 {
    values[values.len() - 1]
}

/// When a running total reaches a tenth of its last value, s.
fn onset(times: &[f64], total: &[f64]) -> f64 {
    let tenth = last(total) / 10.0;
    let at = |n: usize| times[n - 1] + (times[n] - times[n - 1]) * (tenth - total[n - 1]) / (total[n] - total[n - 1]);
    (1..total.len()).find(|&n| total[n] >= tenth).map_or(f64::NAN, at)
}
