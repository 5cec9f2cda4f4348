//! Takes a job through its columns. They are independent, so each slab goes through all the steps on its own.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::prelude::*;
use wsm5::{Backend, Error, Options, Wsm5};

use super::arrays::{InputArrays, OutputArrays, Parts, read_fields};
use super::failure::Failure;
use super::gpu_watch::GpuWatch;
use super::job::{Job, Lift};
use super::parameters;
use super::request::Precision;
use super::window::Window;
use crate::by_column::ColumnParameters;
use crate::input::{Findings, Note};
use crate::run::stepper::Stepper;
use crate::run::{Output, Run, Working};
use crate::summary::Summary;
use crate::term::Term;
use crate::updraft::Updraft;
use crate::variables::Content;

/// The cells of a slab that one core keeps in its cache.
const CORE_CELLS: usize = 1 << 14;

/// The cells of a slab for the GPU, which needs many.
const GPU_CELLS: usize = 1 << 21;

/// From so many steps on, the CPU takes the first and the last step of a run on the GPU. They ask for other outputs than
/// the rest, and compiling a kernel for those takes the driver a second or more.
const LONG_RUN: u32 = 500;

/// The most memory that such a slab may take.
const GPU_BYTES: usize = 2 << 30;

/// The most memory that a core's slab may take. Only a long updraft that differs in every column comes near it.
const CORE_BYTES: usize = 32 << 20;

/// The columns of a core's slab are a multiple of this, which fills any vector.
const LANES: usize = 16;

/// A column's own parameters, with all that is derived from them.
const PARAMETER_BYTES: usize = 4000;

/// A thread's stack, and what the allocator sets aside for it.
const THREAD_BYTES: usize = 4 << 20;

/// How often a parallel run reports its progress, and can be stopped.
const TICK: Duration = Duration::from_millis(50);

/// Is told of the column steps that were taken since it was last called, and returns whether to go on. Once it has
/// returned false it must keep doing so.
type Progress<'a> = &'a dyn Fn(u64) -> bool;

/// What a run has found.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Sums over the columns. A parallel run gives none.
    pub summary: Summary,
    /// What the values of the input and the processors have shown, beyond the job's own notes.
    pub notes: Vec<Note>,
}

/// What one thread needs to run slabs, and what it has gathered from them.
struct Worker<'a> {
    job: &'a Job,
    options: Options,
    arrays: &'a dyn InputArrays,
    progress: Progress<'a>,
    handle: Option<Wsm5>,
    /// The slabs that the handle has yet to run, by which `auto` judges whether starting the GPU pays.
    slabs_left: u64,
    /// What a step of one column has been found to take on the CPU, s.
    cpu_seconds: Option<f64>,
    summary: Option<Summary>,
    findings: Findings,
    warnings: Vec<Note>,
}

impl Job {
    /// Runs the columns `window` in slabs of about `bytes`, one after the other, with all threads on each. That suits
    /// files, which are read and written in order by one thread.
    pub fn run_in_order(
        &self,
        options: Options,
        (window, bytes): (&Window, usize),
        arrays: &dyn InputArrays,
        result: &mut dyn OutputArrays,
        progress: Progress,
    ) -> Result<Outcome, Failure> {
        let worker = Worker { summary: Some(Summary::default()), ..Worker::new(self, options, arrays, progress) };
        worker.run_all(&window.slabs(self.columns_in(bytes)).collect::<Vec<_>>(), result)
    }

    /// The slabs for [`Job::run_in_parallel`]: each fits a core's cache, and every thread gets one.
    pub fn parallel_slabs(&self, options: Options, window: &Window) -> Vec<Window> {
        let share = window.shape(1).columns().div_ceil(options.threads.max(1));
        let columns = (CORE_CELLS / self.levels()).min(self.columns_in(CORE_BYTES)).min(share).next_multiple_of(LANES);
        window.slabs(columns).collect()
    }

    /// Runs slabs side by side, each into its own part of the result. That suits arrays in memory. Meanwhile the
    /// calling thread only reports to `progress`. Under `auto`, a run that proves long starts again on the GPU.
    ///
    /// The threads last only for this call, so it also works in a forked child.
    pub fn run_in_parallel(
        &self,
        options: Options,
        slabs: Vec<(Window, Box<dyn OutputArrays + Send + '_>)>,
        arrays: &(dyn InputArrays + Sync),
        progress: Progress,
    ) -> Result<Outcome, Failure> {
        let mut parts = Parts(slabs);
        let columns = (GPU_CELLS / self.levels()).min(self.columns_in(GPU_BYTES)).max(1);
        let gpu_slabs: Vec<_> = parts.window().slabs(columns).collect();
        let watch = GpuWatch::new(self, options, &gpu_slabs);
        if options.backend != Backend::Gpu {
            match self.run_on_cores(options, &mut parts, arrays, &|steps| watch.stays_on_cpu(steps, progress(steps))) {
                Err(Failure::Stopped) if watch.has_chosen_gpu() => {}
                outcome => {
                    let warning = watch.findings().0.and_then(|handle| handle.take_warning()).map(Note::warning);
                    return outcome.map(|Outcome { summary, notes }| Outcome {
                        summary,
                        notes: notes.into_iter().chain(warning).collect(),
                    });
                }
            }
        }

        let progress = |steps| progress(watch.unreported(steps));
        let mut worker = Worker::new(self, options, arrays, &progress);
        (worker.handle, worker.cpu_seconds) = watch.findings();
        worker.run_all(&gpu_slabs, &mut parts)
    }

    /// Each core takes slabs of its own.
    fn run_on_cores(
        &self,
        options: Options,
        Parts(slabs): &mut Parts,
        arrays: &(dyn InputArrays + Sync),
        progress: Progress,
    ) -> Result<Outcome, Failure> {
        let (mut own, threads) = (options, options.threads.min(slabs.len()).max(1));
        (own.backend, own.threads) = (Backend::Cpu, 1);
        let slab_bytes = slabs.first().map_or(0, |(slab, _)| slab.shape(1).columns() * self.column_bytes());
        check_memory(threads * (slab_bytes + THREAD_BYTES))?;

        let (done, is_stopped) = (AtomicU64::new(0), AtomicBool::new(false));
        let run_slab = |(slab, result): &mut (Window, Box<dyn OutputArrays + Send + '_>)| {
            let progress = |steps| {
                done.fetch_add(steps, Relaxed);
                !is_stopped.load(Relaxed)
            };
            let mut worker = Worker::new(self, own, arrays, &progress);
            match check_memory(slab_bytes).and_then(|()| worker.run(slab, &mut **result)) {
                Ok(()) | Err(Failure::Stopped) => Ok((worker.findings, worker.warnings)),
                Err(failure) => {
                    is_stopped.store(true, Relaxed);
                    Err(failure)
                }
            }
        };
        let run_all = || slabs.par_iter_mut().with_max_len(1).map(run_slab).collect::<Result<Vec<_>, _>>();
        let report = || _ = is_stopped.fetch_or(!progress(done.swap(0, Relaxed)), Relaxed);
        let found = in_background(threads, run_all, report)??;
        if !progress(done.into_inner()) || is_stopped.load(Relaxed) {
            return Err(Failure::Stopped);
        }
        let (mut findings, mut warnings) = (Findings::default(), Vec::new());
        for (more_findings, more_warnings) in found {
            findings.merge(more_findings);
            warnings.extend(more_warnings);
        }
        Ok(self.outcome(Summary::default(), &findings, warnings))
    }

    /// The updraft of some columns, if the air is lifted.
    pub fn updraft(&self, arrays: &dyn InputArrays, window: &Window) -> Result<Option<Updraft<f64>>, Failure> {
        match &self.lift {
            Lift::Still => Ok(None),
            Lift::Pulse(updraft) => Ok(Some(updraft.clone())),
            Lift::Wind(wind) => wind.read(arrays, window).map(Some),
        }
    }

    /// How many columns a slab of so many bytes has.
    pub fn columns_in(&self, bytes: usize) -> usize {
        (bytes / self.column_bytes()).max(1)
    }

    /// About how much memory a column takes while it is run.
    fn column_bytes(&self) -> usize {
        let (number, forced) = (self.precision.bytes(), self.plan.is_forced());
        let wind_times = self.wind().filter(|wind| wind.varies_by_column()).map_or(0, |wind| wind.times.len());
        // The fields, and room to read and write them; each term with its sums; the forcing.
        let terms = if self.plan.rates { Term::all(self.plan.settings.scheme, forced).count() } else { 0 };
        let forcing = if forced { 8 * number + 8 + wind_times * (number + 8) } else { 0 };
        let parameters = if self.by_column.is_empty() { 0 } else { PARAMETER_BYTES };
        (17 * number + 52 + terms * (number + 18) + forcing) * (self.levels() + 1) + parameters
    }

    fn outcome(&self, summary: Summary, findings: &Findings, mut warnings: Vec<Note>) -> Outcome {
        warnings.dedup();
        Outcome { summary, notes: [self.conversion.notes_on(findings), warnings].concat() }
    }
}

impl<'a> Worker<'a> {
    fn new(job: &'a Job, options: Options, arrays: &'a dyn InputArrays, progress: Progress<'a>) -> Self {
        let (findings, warnings) = Default::default();
        Self {
            job,
            options,
            arrays,
            progress,
            handle: None,
            slabs_left: 1,
            cpu_seconds: None,
            summary: None,
            findings,
            warnings,
        }
    }

    /// Runs slabs one after the other, with all the handle's threads on each.
    fn run_all(mut self, slabs: &[Window], result: &mut dyn OutputArrays) -> Result<Outcome, Failure> {
        self.slabs_left = slabs.len() as u64;
        for slab in slabs {
            check_memory(slab.shape(1).columns() * self.job.column_bytes())?;
            self.run(slab, result)?;
            self.slabs_left -= 1;
        }
        Ok(self.job.outcome(self.summary.unwrap_or_default(), &self.findings, self.warnings))
    }

    fn run(&mut self, slab: &Window, result: &mut dyn OutputArrays) -> Result<(), Failure> {
        if !(self.progress)(0) {
            return Err(Failure::Stopped);
        }
        if self.job.precision == Precision::F32 {
            self.run_as::<f32>(slab, result)
        } else {
            self.run_as::<f64>(slab, result)
        }
    }

    fn run_as<T: Working>(&mut self, slab: &Window, result: &mut dyn OutputArrays) -> Result<(), Failure> {
        let (job, columns) = (self.job, slab.shape(1).columns() as u64);
        let fields = read_fields::<T>(&job.conversion, self.arrays, slab, &mut self.findings)?;
        let updraft = job.updraft(self.arrays, slab)?.map(Updraft::cast::<T>);
        if let Some((variable, wind)) = job.wrf_wind() {
            let w = match &updraft {
                Some(updraft) => updraft.values().expanded(0, fields.dim()),
                None => wind.read_with_gaps(self.arrays, slab)?.into_expanded(fields.dim()).mapv(T::from_f64),
            };
            result.put(slab, Output { variable: &variable, record: None, values: T::values(w.into()) })?;
        }
        if job.converts_only {
            return job.variables().iter().try_for_each(|variable| match variable.content {
                Content::Field(field) => {
                    result.put(slab, Output { variable, record: None, values: T::values(fields[field].view().into()) })
                }
                _ => Ok(()),
            });
        }

        let options = job.plan.settings.options(self.options);
        let own = parameters::read(&job.plan.settings, &job.by_column, self.arrays, slab)?;
        let own = own.map(|own| ColumnParameters::new(&options, own.view()));
        let handle = match self.handle.take() {
            Some(handle) => handle,
            None => Wsm5::new(options)?,
        };
        let handle = &*self.handle.insert(handle);
        handle.expect_steps(self.slabs_left * u64::from(job.plan.steps));
        let mut on_cpu = options;
        on_cpu.backend = Backend::Cpu;
        let cpu =
            (options.backend == Backend::Gpu && job.plan.steps >= LONG_RUN).then(|| Wsm5::new(on_cpu)).transpose()?;
        let run = Run::with_parameters(cpu.as_ref().unwrap_or(handle), &job.plan, fields, updraft, own);
        let mut run = run.map_err(|error| Failure::of_step(error, slab, 0))?;
        let later_steps = (self.slabs_left - 1) * u64::from(job.plan.steps);
        let mut stepper = Stepper::new(handle, later_steps, self.cpu_seconds.map(|seconds| seconds * columns as f64));
        loop {
            self.warnings.extend(handle.take_warning().map(Note::warning));
            run.outputs().try_for_each(|output| result.put(slab, output))?;
            if run.is_finished() {
                self.summary.iter_mut().for_each(|summary| summary.merge(&run.summary(), [slab.i.start, slab.j.start]));
                return Ok(());
            }
            let go_on = stepper.advance(&mut run, &|steps| (self.progress)(columns * u64::from(steps)));
            if !go_on.map_err(|error| Failure::of_step(error, slab, run.steps_taken() + 1))? {
                return Err(Failure::Stopped);
            }
        }
    }
}

/// Does `work` in a new pool of threads, and calls `tick` now and then until it is done.
fn in_background<R: Send>(threads: usize, work: impl FnOnce() -> R + Send, tick: impl Fn()) -> Result<R, Failure> {
    let wait = |pool: &rayon::ThreadPool| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match receiver.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Timeout) => tick(),
                    received => return received.ok(),
                }
            }
        })
    };
    let built = rayon::ThreadPoolBuilder::new().num_threads(threads).build_scoped(|thread| thread.run(), wait);
    let outcome = built.map_err(|cause| Error::Threads(format!("cannot start {threads} threads: {cause}")))?;
    Ok(outcome.expect("the scope passes on a panic of the work"))
}

/// Refuses to go on if so many bytes cannot be had. A failed allocation within a slab would abort the process.
fn check_memory(bytes: usize) -> Result<(), Failure> {
    let mut reserve = Vec::<u8>::new();
    reserve.try_reserve_exact(bytes).map_err(|_| Error::Memory)?;
    std::hint::black_box(reserve);
    Ok(())
}
