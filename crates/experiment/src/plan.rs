//! What a run is to do.

use wsm5::Error;

use super::input::Settings;

/// The most times that a history may have.
const MAX_RECORDS: u32 = 100_000;

/// The most intervals in the [usual history](usual_history).
const USUAL_RECORDS: u32 = 500;

/// The steps of a run, and what it keeps of them.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// What decides the answer of each step.
    pub settings: Settings,
    /// The number of steps. With none, the input is only checked and given its diagnostics.
    pub steps: u32,
    /// Keep the state at the start, after every so many steps, and at the end. Each of these is a *record*.
    pub history: Option<u32>,
    /// Keep the mean of every [term](super::Term).
    pub rates: bool,
    /// Whether the run is given an [updraft](super::Updraft).
    pub has_updraft: bool,
    /// Whether the air is brought to saturation before the first step. WRF recomputes the pressure after its
    /// microphysics, so the air that it writes is slightly off, and a short step would count the correction as a rate.
    pub adjusts_first: bool,
}

impl Plan {
    /// One step in still air, with no history and no rates.
    pub fn new(settings: Settings) -> Self {
        Self { settings, steps: 1, history: None, rates: false, has_updraft: false, adjusts_first: false }
    }

    /// Refuses a history that cannot be kept.
    ///
    /// # Errors
    /// If its interval is 0, or it has too many times.
    pub fn check(&self) -> Result<(), Error> {
        match self.history {
            Some(0) => Err(Error::Argument("the interval of a history must be at least one step".into())),
            Some(interval) if self.steps.div_ceil(interval) >= MAX_RECORDS => Err(Error::Argument(format!(
                "a history may have {MAX_RECORDS} times; give a larger interval with --history"
            ))),
            _ => Ok(()),
        }
    }

    /// The length of the run, s.
    pub fn duration(&self) -> f64 {
        f64::from(self.steps) * self.settings.delt
    }

    /// Whether anything but the scheme changes the columns.
    pub fn is_forced(&self) -> bool {
        self.has_updraft || self.settings.hold_theta
    }

    /// The time of each record, s from the start.
    pub fn times(&self) -> Vec<f64> {
        let Some(interval @ 1..) = self.history else { return Vec::new() };
        let steps = (0..self.steps).step_by(interval as usize).chain([self.steps]);
        steps.map(|step| f64::from(step) * self.settings.delt).collect()
    }

    /// For each record, the start and the end of the span that its means cover, s.
    pub fn time_bounds(&self) -> Vec<[f64; 2]> {
        let times = self.times();
        [0.0].iter().chain(&times).zip(&times).map(|(&start, &end)| [start, end]).collect()
    }

    /// The first number of steps above `steps` after which anything is written.
    pub(super) fn next_output(&self, steps: u32) -> u32 {
        self.history.map_or(self.steps, |interval| (steps / interval + 1).saturating_mul(interval).min(self.steps))
    }

    /// The record that is kept after this many steps, if there is one.
    pub(super) fn record_after(&self, steps: u32) -> Option<usize> {
        let interval = self.history?;
        (steps.is_multiple_of(interval) || steps == self.steps).then(|| steps.div_ceil(interval) as usize)
    }
}

/// The number of steps of `dt` seconds in `duration` seconds.
///
/// # Errors
/// If that is not a whole number.
pub fn steps_in(duration: f64, dt: f64) -> Result<u32, Error> {
    let steps = if duration == 0.0 { 0.0 } else { duration / dt };
    let (whole, shown) = (steps.round(), dt as f32);
    if !(0.0..=f64::from(u32::MAX)).contains(&whole) {
        return Err(Error::Argument(format!("{duration} s are not between 0 and {} steps of {shown} s", u32::MAX)));
    }
    // A file may hold its step in single precision.
    if (steps - whole).abs() > (whole * f64::from(f32::EPSILON)).min(0.01) {
        let [less, more] = [steps.floor(), steps.ceil()].map(|steps| (steps * dt) as f32);
        return Err(Error::Argument(format!(
            "a duration of {duration} s is not a whole number of steps of {shown} s, as {less} and {more} s are"
        )));
    }
    Ok(whole as u32)
}

/// The interval of the history that a single column gets unasked: a round number of steps that gives up to
/// about 500 times.
pub fn usual_history(steps: u32) -> u32 {
    let least = steps.div_ceil(USUAL_RECORDS);
    [1, 2, 5, 10, 15, 30].into_iter().find(|&round| round >= least).unwrap_or(least.next_multiple_of(60))
}

#[cfg(test)]
mod tests {
    use super::{steps_in, usual_history};

    #[test]
    fn a_duration_is_a_whole_number_of_steps() {
        for (duration, dt, steps) in [(3600.0, 1.0, 3600), (0.3, 0.1, 3), (60.0, 0.1f32.into(), 600), (0.0, 0.0, 0)] {
            assert_eq!(steps_in(duration, dt).unwrap(), steps);
        }
        assert!(steps_in(100.0, 12.0).unwrap_err().to_string().contains("96 and 108 s"));
        for (duration, dt) in [(1e-9, 1.0), (1.0, 0.0), (-12.0, 12.0), (f64::NAN, 1.0), (1e10, 1.0), (1e8 + 0.5, 1.0)] {
            assert!(steps_in(duration, dt).is_err(), "{duration} in steps of {dt}");
        }
    }

    #[test]
    fn the_usual_history_has_a_round_interval() {
        assert_eq!([0, 500, 501, 3600, 7200, 21_600].map(usual_history), [1, 1, 2, 10, 15, 60]);
    }
}
