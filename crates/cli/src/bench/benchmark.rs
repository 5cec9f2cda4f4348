//! The call that is timed.

use std::time::{Duration, Instant};

use anyhow::Result;
use wsm5::{Arrays, Backend, Fields, Float, Options, Role, Wsm5};

use super::outputs::Outputs;
use super::report::Timing;
use crate::files::Settings;
use crate::flags::Hardware;

pub struct Benchmark<'a, T> {
    pub input: &'a Fields<T>,
    pub outputs: &'a Outputs,
    pub settings: Settings,
    pub hardware: &'a Hardware,
    pub repeats: usize,
}

/// One way to make the call: its row in the report, and a function that steps arrays which hold the input and
/// returns how long that took.
pub type TimedVariant<'a, T> = (Timing, Box<dyn FnMut(&mut Fields<T>) -> Result<Duration> + 'a>);

impl<T: Float> Benchmark<'_, T> {
    /// The arrays of a call, with or without the optional `outputs`.
    pub fn arrays<'s>(&self, state: &'s mut Fields<T>, outputs: bool) -> Arrays<'s, T> {
        let mut arrays = Arrays::default();
        arrays.constants = self.settings.constants;
        for (&field, array) in state.fields.iter_mut().filter(|(field, _)| outputs || field.role() != Role::Diagnostic)
        {
            arrays.write(field, array.view_mut());
        }
        for (&rate, array) in state.rates.iter_mut().filter(|_| outputs) {
            arrays.request(rate, array.view_mut());
        }
        arrays
    }

    /// Times a call with the optional outputs.
    pub fn step(&self, handle: &Wsm5, state: &mut Fields<T>) -> Result<Duration> {
        self.time(handle, self.arrays(state, true))
    }

    pub fn time(&self, handle: &Wsm5, arrays: Arrays<T>) -> Result<Duration> {
        let start = Instant::now();
        handle.step_arrays(arrays, self.settings.delt)?;
        Ok(start.elapsed())
    }
}

pub fn handle(mut options: Options, backend: Backend, threads: usize) -> Result<Wsm5, wsm5::Error> {
    (options.backend, options.threads) = (backend, threads);
    Wsm5::new(options)
}

/// Copies the input back, in place.
pub fn restore<T: Float>(state: &mut Fields<T>, input: &Fields<T>) {
    input.fields.iter().for_each(|(&field, values)| state[field].assign(values));
}
