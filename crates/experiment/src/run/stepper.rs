//! Chooses where a run's steps are taken: one by one on the run's own arrays, or many at a time on the GPU.

use std::time::{Duration, Instant};

use wsm5::{Backend, Error, Float, Processor, Workspace, Wsm5, with_default_arithmetic};

use super::Run;
use super::resident::Resident;
use crate::{Plan, Term};

/// About how long the GPU works before the run reports its progress, and can be stopped.
const BATCH: Duration = Duration::from_millis(30);

/// The steps on the GPU after which its speed is compared with the CPU's.
const TRIAL_STEPS: u32 = 16;

/// The seconds that a step of so many cells should take on a data centre's GPU, with its share of the copies back.
pub fn expected_on_gpu(plan: &Plan, cells: usize, number_bytes: usize) -> f64 {
    const LAUNCHES: f64 = 100e-6;
    const FOR_EACH_BYTE: f64 = 0.1e-9;
    const COPY_BANDWIDTH: f64 = 3e9;
    let terms = if plan.rates { Term::all(plan.settings.scheme, plan.is_forced()).count() } else { 0 };
    let copy = (cells * (8 * number_bytes + 16 * terms)) as f64 / COPY_BANDWIDTH;
    let step = (LAUNCHES + (cells * number_bytes) as f64 * FOR_EACH_BYTE) * (1.0 + terms as f64 / 10.0);
    step + 3.0 * copy / f64::from(plan.steps.max(1)) + plan.history.map_or(0.0, |interval| copy / f64::from(interval))
}

/// Takes one run to its end. The first and the last step have duties of their own, and are always taken on its own arrays.
pub struct Stepper<'a, T> {
    /// The handle whose GPU may be used.
    handle: &'a Wsm5,
    place: Place<'a, T>,
    /// The steps of the later slabs on the same handle, which also gain if the GPU is started.
    later_steps: u64,
    /// The seconds of the last two steps on the CPU. The lesser counts, so that a disturbed one decides nothing.
    on_cpu: [f64; 2],
    /// What the caller has measured for such a step, if it has.
    known_on_cpu: Option<f64>,
    /// The steps that have been reported. After a failure of the GPU the run is behind these.
    reported: u32,
}

enum Place<'a, T> {
    Undecided,
    /// `batch` steps are started between two waits. `steps` and `time` measure the speed, and leave out the first step,
    /// which compiles kernels.
    Gpu {
        resident: Box<Resident<'a, T>>,
        batch: u32,
        steps: u32,
        time: Duration,
    },
    Cpu,
}

impl<'a, T: Float> Stepper<'a, T> {
    pub fn new(handle: &'a Wsm5, later_steps: u64, known_on_cpu: Option<f64>) -> Self {
        Self { handle, place: Place::Undecided, later_steps, on_cpu: [0.0; 2], known_on_cpu, reported: 0 }
    }

    /// Takes at least one step, but none past the run's next output. `progress` is told of new steps. Returns false if
    /// it asks to stop.
    pub fn advance(&mut self, run: &mut Run<'a, T>, progress: &dyn Fn(u32) -> bool) -> Result<bool, Error> {
        if matches!(self.place, Place::Undecided) && self.gpu_pays(run) {
            self.place = Place::Cpu;
            if let Some(workspace) = self.handle.gpu_workspace()? {
                self.move_to(workspace, run)?;
            }
        }
        if matches!(self.place, Place::Gpu { .. }) {
            match self.advance_on_gpu(run, progress) {
                Ok(go_on) => return Ok(go_on),
                Err(failure) => self.fall_back(failure)?,
            }
        }
        let began = Instant::now();
        run.step()?;
        self.on_cpu = [began.elapsed().as_secs_f64(), self.on_cpu[0]];
        Ok(report(&mut self.reported, run.steps_taken, progress))
    }

    fn cpu_step(&self) -> f64 {
        self.known_on_cpu.unwrap_or(self.on_cpu[0].min(self.on_cpu[1]))
    }

    fn gpu_pays(&self, run: &Run<T>) -> bool {
        let ((rows, levels, width), steps_left) = (run.fields.dim(), run.plan.steps - run.steps_taken);
        let steps = f64::from(steps_left) + self.later_steps as f64;
        let on_gpu = || expected_on_gpu(&run.plan, rows * levels * width, size_of::<T>());
        // The kernels count cells in 32 bits.
        let fits = rows * levels * width < 1 << 28;
        run.steps_taken > 0 && steps_left > 1 && fits && self.handle.gpu_pays(steps * self.cpu_step(), steps * on_gpu())
    }

    pub(super) fn move_to(&mut self, workspace: Box<dyn Workspace<T> + 'a>, run: &mut Run<T>) -> Result<(), Error> {
        match Resident::upload(workspace, run) {
            Ok(resident) => {
                self.place = Place::Gpu { resident: resident.into(), batch: 1, steps: 0, time: Duration::ZERO }
            }
            Err(failure) => self.fall_back(failure)?,
        }
        Ok(())
    }

    /// Goes on from the run's own arrays. The CPU will meet a bad column again, and report it with its step.
    fn fall_back(&mut self, failure: Error) -> Result<(), Error> {
        self.place = Place::Cpu;
        if matches!(failure, Error::Gpu(_)) { self.handle.give_up_gpu(failure) } else { Ok(()) }
    }

    fn advance_on_gpu(&mut self, run: &mut Run<T>, progress: &dyn Fn(u32) -> bool) -> Result<bool, Error> {
        let (cpu_step, may_leave) = (self.cpu_step(), self.handle.options().backend == Backend::Auto);
        let Place::Gpu { resident, batch, steps, time } = &mut self.place else { return Ok(true) };
        let (began, next_output) = (Instant::now(), run.plan.next_output(run.steps_taken).min(run.plan.steps - 1));
        let mut is_slower = false;
        while resident.steps_taken < next_output && !is_slower {
            let (began, count) = (Instant::now(), (*batch).min(next_output - resident.steps_taken));
            with_default_arithmetic(|| (0..count).try_for_each(|_| resident.step(run)))?;
            resident.wait()?;
            if *batch > 1 {
                (*steps, *time) = (*steps + count, *time + began.elapsed());
            }
            if *batch == 1 || (count == *batch && began.elapsed() < BATCH) {
                *batch *= 2;
            }
            is_slower = may_leave && *steps >= TRIAL_STEPS && time.as_secs_f64() > f64::from(*steps) * cpu_step;
            if !report(&mut self.reported, resident.steps_taken, progress) {
                return Ok(false);
            }
        }

        let copying = Instant::now();
        resident.store(run)?;
        *time += copying.elapsed();
        run.effort.computing += began.elapsed();
        run.effort.note(Processor::Gpu);
        if is_slower || run.steps_taken + 1 == run.plan.steps {
            self.place = Place::Cpu;
        }
        Ok(true)
    }
}

/// Tells `progress` of those of the steps `taken` that it has not heard of.
fn report(reported: &mut u32, taken: u32, progress: &dyn Fn(u32) -> bool) -> bool {
    let new = taken.saturating_sub(*reported);
    *reported += new;
    progress(new)
}
