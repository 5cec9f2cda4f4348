//! A prescribed vertical wind.

use std::f64::consts::PI;
use std::iter::once;

use ndarray::{Array2, Array4, ArrayViewMut2, Zip};
use wsm5::{Error, Float};
use wsm5_physics::advection::interpolate;

use crate::input::refuse;
use crate::profiles::Profiles;

/// The fastest updraft or downdraft that is taken, m s⁻¹.
const FASTEST: f64 = 300.0;

/// The intervals in the table of a [pulse](Updraft::pulse). It then lifts within 3e-6 of the sine.
const PULSE_INTERVALS: usize = 600;

/// The vertical wind at the middles of the layers, m s⁻¹: linear between some times, and constant beyond them.
#[derive(Clone, Debug)]
pub struct Updraft<T> {
    times: Vec<f64>,
    w: Profiles<T>,
}

/// A part of a time step in which the wind is linear.
pub(super) struct Piece<T> {
    /// The numbers of the wind's times before and after its middle, and how far that is from one to the other.
    pub times: [usize; 2],
    pub fraction: T,
    /// Its length over that of all pieces so far. The first has no use for it.
    pub weight: T,
}

impl<T: Float> Updraft<T> {
    /// From `w` on `(time, j, k, i)` and its `times`, in s from the start of the run.
    ///
    /// # Errors
    /// If the times do not rise or do not fit `w`, or a value is out of range.
    pub fn new(times: Vec<f64>, w: impl Into<Profiles<T>>) -> Result<Self, Error> {
        let (times, w) = (checked_times(times)?, w.into());
        if times.len() != w.values.dim().0 {
            refuse!("w has {} times, but forcing_time has {}", w.values.dim().0, times.len());
        }
        let is_too_fast = |w: &T| !(-FASTEST..=FASTEST).contains(&(*w).into());
        if w.values.iter().any(is_too_fast)
            && let Some(((time, _, k, _), w)) = w.values.indexed_iter().find(|(_, w)| is_too_fast(w))
        {
            refuse!("w = {w:?} at k = {k} and {} s is outside ±{FASTEST} m/s", times[time]);
        }
        Ok(Self { times, w })
    }

    /// `peak`·sin(πt/`seconds`) at all heights, and then still air.
    ///
    /// # Errors
    /// If either is out of range.
    pub fn pulse(peak: f64, seconds: f64, levels: usize) -> Result<Self, Error> {
        if !((-FASTEST..=FASTEST).contains(&peak) && (1e-3..=1e9).contains(&seconds)) {
            return Err(Error::Argument(format!(
                "an updraft of {peak} m/s for {seconds} s is not within ±{FASTEST} m/s and 0.001 to 1e9 s"
            )));
        }
        Ok(Self::tabulated(seconds, PULSE_INTERVALS, levels, |_, t| peak * sin_pi(t / seconds)))
    }

    /// `w(k, t)` for all columns, at the ends of equal `intervals` from 0 to `end`.
    pub(super) fn tabulated(end: f64, intervals: usize, levels: usize, w: impl Fn(usize, f64) -> f64) -> Self {
        let time = |n| if n == intervals { end } else { end * n as f64 / intervals as f64 };
        let w = Array4::from_shape_fn((intervals + 1, 1, levels, 1), |(n, _, k, _)| T::from_f64(w(k, time(n))));
        Self { times: (0..=intervals).map(time).map(in_ticks).collect(), w: w.into() }
    }

    /// Its times, s from the start of the run.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Its values.
    pub fn values(&self) -> &Profiles<T> {
        &self.w
    }

    /// The same wind in another precision.
    pub(super) fn cast<U: Float>(self) -> Updraft<U> {
        let values = self.w.values.mapv(|w| U::from_f64(w.into()));
        Updraft { times: self.times, w: Profiles { values, lookup: self.w.lookup } }
    }

    /// Refuses columns that it does not fit.
    pub(super) fn check(&self, (rows, levels, width): (usize, usize, usize)) -> Result<(), Error> {
        let (_, j, k, i) = self.w.values.dim();
        let (j, i) = self.w.lookup.as_ref().map_or((j, i), |[rows, columns]| (rows.len(), columns.len()));
        if k != levels || ![1, rows].contains(&j) || ![1, width].contains(&i) {
            refuse!("w has {i} × {j} columns of {k} levels, not {width} × {rows} of {levels}");
        }
        Ok(())
    }

    /// Writes the mean wind of row `j` between two times of the [`clock`] to `row`, which is on `(k, i)`.
    pub(super) fn mean(&self, span: [f64; 2], j: usize, mut row: ArrayViewMut2<T>) {
        let mut pieces = self.pieces(span);
        let mut mean = self.at(&pieces.next().expect("a span has a piece"), j);
        for piece in pieces {
            mean.zip_mut_with(&self.at(&piece, j), |mean, &w| *mean = interpolate([*mean, w], piece.weight));
        }
        match &self.w.lookup {
            Some([_, columns]) if mean.ncols() > 1 => {
                Zip::indexed(row).for_each(|(k, i), w| *w = mean[[k, columns[i]]]);
            }
            _ => row.assign(&mean),
        }
    }

    /// Cuts a span of the [`clock`] at the wind's own times. The wind is linear between those, so its mean over such a
    /// piece is its value in the middle.
    pub(super) fn pieces(&self, [start, end]: [f64; 2]) -> impl Iterator<Item = Piece<T>> {
        let first = self.times.partition_point(|&time| time <= start);
        let corners = self.times[first..].iter().copied().take_while(move |&time| time < end);
        once(start).chain(corners.clone()).zip(corners.chain([end])).map(move |(from, to)| {
            let middle = from + (to - from) / 2.0;
            let next = self.times.partition_point(|&known| known <= middle);
            let (before, after) = (next.saturating_sub(1), next.min(self.times.len() - 1));
            let fraction = (middle - self.times[before]) / (self.times[after] - self.times[before]);
            let fraction = T::from_f64(if before < after { fraction } else { 0.0 });
            Piece { times: [before, after], fraction, weight: T::from_f64((to - from) / (to - start)) }
        })
    }

    /// The stored profiles of row `j` in the middle of a piece.
    fn at(&self, &Piece { times: [before, after], fraction, .. }: &Piece<T>, j: usize) -> Array2<T> {
        let mut w = self.w.stored_row(before, j).to_owned();
        if before < after {
            w.zip_mut_with(&self.w.stored_row(after, j), |w, &later| *w = interpolate([*w, later], fraction));
        }
        w
    }
}

/// The times of an updraft as it counts them, if there are any and they rise.
pub(super) fn checked_times(times: Vec<f64>) -> Result<Vec<f64>, Error> {
    if times.is_empty() {
        refuse!("forcing_time holds no time");
    }
    if let Some(time) = times.iter().find(|time| !(-1e15..=1e15).contains(*time)) {
        refuse!("forcing_time holds {time:e}, which is no time in seconds");
    }
    let times: Vec<_> = times.into_iter().map(in_ticks).collect();
    if let Some(pair) = times.windows(2).find(|pair| pair[0] >= pair[1]) {
        refuse!("forcing_time must rise, but {} s follows {} s", pair[1], pair[0]);
    }
    Ok(times)
}

/// The time after some steps of `dt` seconds, as an updraft counts it.
pub(super) fn clock(steps: u32, dt: f64) -> f64 {
    f64::from(steps) * in_ticks(dt)
}

/// The nearest whole number of ticks, of about a nanosecond. Sums of such times are exact for 48 days, so
/// it does not matter where a run is cut in two.
fn in_ticks(seconds: f64) -> f64 {
    const IN_A_SECOND: f64 = (1u64 << 30) as f64;
    (seconds * IN_A_SECOND).round() / IN_A_SECOND
}

/// sin(πx), with the same bits everywhere.
pub(super) fn sin_pi(x: f64) -> f64 {
    let half_turns = x.round();
    let angle = PI * (x - half_turns);
    let series = (1..=11).rev().fold(1.0, |sum, n| 1.0 - sum * angle * angle / f64::from(2 * n * (2 * n + 1)));
    // Adding 0 drops the sign of a zero.
    angle * if half_turns % 2.0 == 0.0 { series } else { -series } + 0.0
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array4};

    use super::{PI, Updraft, sin_pi};

    #[test]
    fn the_sine_agrees_with_the_standard_library() {
        for x in (-400..400).map(|n| f64::from(n) * 0.0137) {
            assert!((sin_pi(x) - (PI * x).sin()).abs() < 4e-15, "{x}");
        }
    }

    #[test]
    fn the_wind_is_linear_between_its_times_and_constant_beyond() {
        let w = Array4::from_shape_vec((3, 1, 1, 1), vec![1.0, 3.0, -1.0]).unwrap();
        let (updraft, mut row) = (Updraft::new(vec![10.0, 20.0, 60.0], w).unwrap(), Array2::zeros((1, 2)));
        for (time, w) in [(0.0, 1.0), (10.0, 1.0), (12.5, 1.5), (20.0, 3.0), (50.0, 0.0), (60.0, -1.0), (1e6, -1.0)] {
            updraft.mean([time, time], 7, row.view_mut());
            assert_eq!(row.as_slice().unwrap(), [w, w], "at {time} s");
        }
    }

    #[test]
    fn the_mean_over_a_step_is_the_integral_across_its_corners_and_ends() {
        let w = Array4::from_shape_vec((3, 1, 1, 1), vec![1.0, 3.0, -1.0]).unwrap();
        let (updraft, mut row) = (Updraft::new(vec![10.0, 20.0, 60.0], w).unwrap(), Array2::zeros((1, 1)));
        for (span, lift) in [([10.0, 20.0], 20.0), ([0.0, 15.0], 17.5), ([15.0, 30.0], 37.5), ([0.0, 100.0], 30.0f64)] {
            updraft.mean(span, 0, row.view_mut());
            assert!((row[[0, 0]] * (span[1] - span[0]) - lift).abs() < 1e-12, "{span:?}");
        }
    }
}
