//! The rows of a GPU.

use anyhow::Result;
use wsm5::{Backend, Fields, Float, Options, Wsm5};

use super::benchmark::{Benchmark, TimedVariant, handle, restore};
use super::report::Timing;
use crate::info::{SETTLING_STEPS, threads};
use crate::print;

/// The GPU, unless the flags or the machine leave none.
pub fn start(options: Options) -> Result<Option<Wsm5>> {
    if options.backend == Backend::Cpu {
        return Ok(None);
    }
    match handle(options, Backend::Gpu, options.threads) {
        Err(wsm5::Error::Gpu(cause)) if options.backend == Backend::Auto => {
            print::note(format!("the GPU was NOT timed: {cause}"));
            Ok(None)
        }
        started => Ok(Some(started?)),
    }
}

impl<T: Float> Benchmark<'_, T> {
    /// What the device times itself. Each is a median.
    pub fn on_device(&self, gpu: &Wsm5, state: &mut Fields<T>) -> Result<Vec<Timing>> {
        let mut time = |outputs| {
            restore(state, self.input);
            gpu.time_on_device(self.arrays(state, outputs), self.settings.delt, self.repeats)
        };
        let (times, plain) = (time(true)?, (!self.outputs.is_empty()).then(|| time(false)).transpose()?);
        let name = gpu.device().map_or(String::new(), |device| device.name);
        let rows = [
            ("gpu_copies", "  floor of a gpu call: the bare copies".to_owned(), times.bare_copies),
            ("gpu_kernels", format!("gpu kernels, state on the {name}"), times.kernels),
            ("gpu_floor", "  floor: only streaming the fields".to_owned(), times.stream_floor),
        ];
        let plain = plain.map(|plain| ("gpu_kernels_plain", format!("  without {}", self.outputs), plain.kernels));
        let row = |(kind, label, time)| {
            let mut row = Timing::new(kind, label, None);
            row.times.push(time);
            row
        };
        Ok(rows.into_iter().chain(plain).map(row).collect())
    }

    /// Whole calls on host arrays, with `count` threads: ordinary arrays, pinned ones, and `auto`'s choice.
    pub fn gpu_variants(
        &self,
        options: Options,
        count: usize,
        state: &mut Fields<T>,
    ) -> Result<Vec<TimedVariant<'_, T>>> {
        let row = |kind, what| Timing::new(kind, format!("{what} ({})", threads(count)), Some(count));
        let gpu = handle(options, Backend::Gpu, count)?;
        let mut pinned = Pinned::new(handle(options, Backend::Gpu, count)?, state.clone())?;
        let mut variants: Vec<TimedVariant<T>> = vec![
            (row("gpu_call", "gpu call"), Box::new(move |state| self.step(&gpu, state))),
            (
                row("gpu_call_pinned", "gpu call, pinned arrays"),
                Box::new(move |_| {
                    // Borrowing the whole makes the closure own the whole, and so keep its order of dropping.
                    let whole = &mut pinned;
                    let Pinned { gpu, state } = whole;
                    restore(state, self.input);
                    self.step(gpu, state)
                }),
            ),
        ];
        if options.backend == Backend::Auto {
            let auto = handle(options, Backend::Auto, count)?;
            auto.expect_steps(u64::MAX);
            for _ in 0..SETTLING_STEPS {
                restore(state, self.input);
                self.step(&auto, state)?;
            }
            variants.push((row("auto", "auto"), Box::new(move |state| self.step(&auto, state))));
        }
        Ok(variants)
    }
}

/// Arrays lent to a handle, which is dropped first and so gives them back before they are freed.
struct Pinned<T> {
    gpu: Wsm5,
    state: Fields<T>,
}

impl<T: Float> Pinned<T> {
    fn new(gpu: Wsm5, state: Fields<T>) -> Result<Self> {
        let pinned = Self { gpu, state };
        for array in pinned.state.fields.values().chain(pinned.state.rates.values()) {
            // SAFETY: the arrays outlive the handle, and `restore` writes them in place.
            unsafe { pinned.gpu.pin(array.as_ptr().cast(), array.len() * size_of::<T>()) }?;
        }
        Ok(pinned)
    }
}
