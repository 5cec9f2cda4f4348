//! Watches the speed of a run whose slabs are spread over the cores, to see whether the GPU would finish it sooner.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use wsm5::{Backend, Options, Wsm5};

use super::job::Job;
use super::window::Window;
use crate::run::stepper::expected_on_gpu;

/// How long the cores are timed before their speed counts.
const SAMPLE: Duration = Duration::from_millis(150);

/// Decides when a run moves from the cores to the GPU. Its counts and times are for steps of one column.
pub struct GpuWatch {
    options: Options,
    total: u64,
    /// What the whole run should take on the GPU, s.
    on_gpu: f64,
    done: Cell<u64>,
    /// When the first steps were reported, and how many. The time before that went to reading the input.
    first: Cell<Option<(Instant, u64)>>,
    handle: RefCell<Option<Wsm5>>,
    /// Once the GPU has been chosen, what a step took on the cores, s.
    cpu_seconds: Cell<Option<f64>>,
}

impl GpuWatch {
    /// For a job that the GPU would take in these slabs.
    pub fn new(job: &Job, options: Options, slabs: &[Window]) -> Self {
        let shapes = slabs.iter().map(|slab| slab.shape(job.levels()));
        let step = shapes.clone().map(|shape| expected_on_gpu(&job.plan, shape.cells(), job.precision.bytes()));
        Self {
            options: job.plan.settings.options(options),
            total: shapes.map(|shape| shape.columns() as u64).sum::<u64>() * u64::from(job.plan.steps),
            on_gpu: step.sum::<f64>() * f64::from(job.plan.steps),
            done: Cell::new(0),
            first: Cell::new(None),
            handle: RefCell::new(None),
            cpu_seconds: Cell::new(None),
        }
    }

    /// Counts the cores' new steps, and says whether they should go on, given whether the caller does.
    pub fn stays_on_cpu(&self, steps: u64, caller_goes_on: bool) -> bool {
        self.done.set(self.done.get() + steps);
        if !caller_goes_on {
            self.cpu_seconds.set(None);
        } else if self.options.backend == Backend::Auto && !self.has_chosen_gpu() {
            self.cpu_seconds.set(self.step_on_cpu().filter(|&seconds| self.gpu_wins(seconds)));
        }
        caller_goes_on && !self.has_chosen_gpu()
    }

    fn step_on_cpu(&self) -> Option<f64> {
        let done = Some(self.done.get()).filter(|&done| done > 0)?;
        let (began, before) = self.first.get().unwrap_or((Instant::now(), done));
        self.first.set(Some((began, before)));
        (began.elapsed() >= SAMPLE && done > before).then(|| began.elapsed().as_secs_f64() / (done - before) as f64)
    }

    /// The GPU is started while the cores go on, and chosen only if it still wins at the next look.
    fn gpu_wins(&self, cpu_seconds: f64) -> bool {
        let on_cpu = cpu_seconds * self.total.saturating_sub(self.done.get()) as f64;
        let mut handle = self.handle.borrow_mut();
        if handle.is_none() && on_cpu > self.on_gpu {
            *handle = Wsm5::new(self.options).ok();
        }
        handle.as_ref().filter(|handle| handle.gpu_pays(on_cpu, self.on_gpu)).is_some_and(|handle| {
            let was_started = handle.device().is_some();
            matches!(handle.gpu_workspace::<f32>(), Ok(Some(_))) && was_started
        })
    }

    pub fn has_chosen_gpu(&self) -> bool {
        self.cpu_seconds.get().is_some()
    }

    /// The handle whose GPU was tried, and what a step took on the cores if the GPU was chosen.
    pub fn findings(&self) -> (Option<Wsm5>, Option<f64>) {
        (self.handle.take(), self.cpu_seconds.get())
    }

    /// How many of the GPU's new steps to report. The run starts again there, so it first repeats those of the cores.
    pub fn unreported(&self, steps: u64) -> u64 {
        let reported = self.done.get().min(steps);
        self.done.set(self.done.get() - reported);
        steps - reported
    }
}
