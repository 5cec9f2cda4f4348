//! A prescribed vertical wind.

use std::f64::consts::PI;

use ndarray::{Array4, ArrayView2, ArrayViewMut2, Zip, s};
use wsm5::{Error, Float};

use super::Plan;

/// The fastest updraft or downdraft that is taken, m s⁻¹.
const FASTEST: f64 = 300.0;

/// The intervals in the table of a [pulse](Updraft::pulse). It then lifts within 3e-6 of the sine.
const PULSE_INTERVALS: usize = 600;

/// The vertical wind at the middles of the layers, m s⁻¹: linear between some times, and constant beyond them.
#[derive(Clone, Debug)]
pub struct Updraft<T> {
    times: Vec<f64>,
    w: Array4<T>,
}

impl<T: Float> Updraft<T> {
    /// From `w` on `(time, j, k, i)` and its `times`, in s from the start of the run. Where `j` or `i` has the
    /// length 1, the columns along it share their wind.
    ///
    /// # Errors
    /// If the times do not rise or do not fit `w`, or a value is out of range.
    pub fn new(times: Vec<f64>, w: Array4<T>) -> Result<Self, Error> {
        let refuse = |cause| Err(Error::Argument(cause));
        if times.is_empty() || times.len() != w.dim().0 {
            return refuse(format!("w has {} times, but forcing_time has {}", w.dim().0, times.len()));
        }
        if let Some(time) = times.iter().find(|time| !(-1e15..=1e15).contains(*time)) {
            return refuse(format!("forcing_time holds {time:e}, which is no time in seconds"));
        }
        let times: Vec<_> = times.into_iter().map(in_ticks).collect();
        if let Some(pair) = times.windows(2).find(|pair| pair[0] >= pair[1]) {
            return refuse(format!("forcing_time must rise, but {} s follows {} s", pair[1], pair[0]));
        }
        if let Some(((time, _, k, _), w)) =
            w.indexed_iter().find(|(_, w)| !(-FASTEST..=FASTEST).contains(&(**w).into()))
        {
            return refuse(format!("w = {w:?} at k = {k} and {} s is outside ±{FASTEST} m/s", times[time]));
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
        Self { times: (0..=intervals).map(time).map(in_ticks).collect(), w }
    }

    /// Its times, s from the start of the run.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The same, counted from the end of a run. With these, a second run carries on from the first bit for bit.
    pub fn times_after(&self, plan: &Plan) -> Vec<f64> {
        self.times.iter().map(|time| time - clock(plan.steps.into(), plan.settings.delt)).collect()
    }

    /// Its values, on `(time, j, k, i)`.
    pub fn values(&self) -> &Array4<T> {
        &self.w
    }

    /// Refuses columns that it does not fit.
    pub(super) fn check(&self, (rows, levels, width): (usize, usize, usize)) -> Result<(), Error> {
        let (_, j, k, i) = self.w.dim();
        if k == levels && [1, rows].contains(&j) && [1, width].contains(&i) {
            return Ok(());
        }
        Err(Error::Argument(format!("w has {i} × {j} columns of {k} levels, not {width} × {rows} of {levels}")))
    }

    /// Writes the wind of row `j` at a time of the [`clock`] to `row`, which is on `(k, i)`.
    #[inline(always)]
    pub(super) fn sample(&self, time: f64, j: usize, mut row: ArrayViewMut2<T>) {
        let next = self.times.partition_point(|&known| known <= time);
        let (before, after) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let at = |n| -> ArrayView2<T> { self.w.slice(s![n, j.min(self.w.dim().1 - 1), .., ..]) };
        if before == after {
            return row.assign(&at(before));
        }
        let share = T::from_f64((time - self.times[before]) / (self.times[after] - self.times[before]));
        Zip::from(row)
            .and_broadcast(at(before))
            .and_broadcast(at(after))
            .for_each(|w, &a, &b| *w = a + (b - a) * share);
    }
}

/// The time after some steps of `dt` seconds, as an updraft counts it.
pub(super) fn clock(steps: f64, dt: f64) -> f64 {
    steps * in_ticks(dt)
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
            updraft.sample(time, 7, row.view_mut());
            assert_eq!(row.as_slice().unwrap(), [w, w], "at {time} s");
        }
    }
}
