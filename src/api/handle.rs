//! The handle, which owns all state between calls and picks the processor for each.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use super::arguments;
use super::pace::{Pace, expected_on_gpu, is_a_contest};
use crate::cpu::{Call, Cpu, with_default_arithmetic};
use crate::gpu::{self, Gpu};
use crate::{Arrays, Backend, BadColumns, Constants, Device, Error, Float, Options, RawArrays, RawTile, Simd, Tile};

/// What computed a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Processor {
    /// The CPU, with this instruction set.
    Cpu(Simd),
    /// The GPU.
    Gpu,
}

/// The scheme, with its threads and buffers. Many threads may step different tiles through one
/// handle at once.
pub struct Wsm5 {
    options: Options,
    cpu: Cpu,
    /// Started when it is first needed.
    pub(super) gpu: OnceLock<Result<Gpu, Error>>,
    /// Whether `auto` has stopped using it.
    given_up: AtomicBool,
    warning: Mutex<Option<String>>,
    /// By the base-2 logarithm of a call's cells, since nests differ in size.
    paces: Mutex<[Pace; usize::BITS as usize]>,
}

impl Wsm5 {
    /// Makes a handle. Only [`Backend::Gpu`] starts the GPU now.
    ///
    /// # Errors
    /// If an option cannot be met.
    pub fn new(options: Options) -> Result<Self, Error> {
        let wsm5 = Self::without_gpu(options)?;
        if options.backend == Backend::Gpu {
            with_default_arithmetic(|| wsm5.started_gpu().map(drop))?;
        }
        Ok(wsm5)
    }

    pub(super) fn without_gpu(options: Options) -> Result<Self, Error> {
        if !(1..=Options::MAX_THREADS).contains(&options.threads) {
            let (threads, most) = (options.threads, Options::MAX_THREADS);
            return Err(Error::Argument(format!("{threads} threads are not between 1 and {most}")));
        }
        let cpu = Cpu::new(options.simd.unwrap_or_else(Simd::best), options.threads)?;
        let paces = Mutex::new([Pace::default(); _]);
        Ok(Self { options, cpu, gpu: OnceLock::new(), given_up: false.into(), warning: Mutex::default(), paces })
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The instruction set that it uses on the CPU.
    pub fn simd(&self) -> Simd {
        self.cpu.simd
    }

    #[allow(dead_code)]
    pub(crate) fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    /// Its GPU, if that has been started.
    pub fn device(&self) -> Option<Device> {
        Some(self.gpu.get()?.as_ref().ok()?.device().clone())
    }

    /// What the next step of an `f32` tile of this size would run on. Under [`Backend::Auto`] that
    /// is the CPU until two such steps have been timed.
    pub fn choice(&self, columns: usize, levels: usize) -> Processor {
        let on_gpu = with_default_arithmetic(|| self.prefers_gpu(columns, levels, 4, false));
        if on_gpu { Processor::Gpu } else { Processor::Cpu(self.cpu.simd) }
    }

    /// Under [`Backend::Auto`], why the GPU was given up. It is handed out once. A machine with no
    /// CUDA driver is no cause for a warning.
    pub fn take_warning(&self) -> Option<String> {
        self.warning.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Steps a tile by `dt` seconds. A step of 0 changes no state, but still writes the outputs.
    ///
    /// # Errors
    /// See [`Error`].
    pub fn step<T: Float>(&self, tile: Tile<'_, T>, dt: f64) -> Result<Processor, Error> {
        self.step_arrays(tile.into(), dt)
    }

    /// The same for the arrays of either scheme.
    ///
    /// # Errors
    /// See [`Error`]. A field that the scheme needs and lacks, or is given and does not have, is a bad argument.
    pub fn step_arrays<T: Float>(&self, arrays: Arrays<'_, T>, dt: f64) -> Result<Processor, Error> {
        // SAFETY: the pointers come from views that are borrowed for this call.
        unsafe { self.step_raw(&arrays.raw()?, &arrays.constants, dt) }
    }

    /// The same for plain pointers to the host's memory.
    ///
    /// # Errors
    /// As for [`Wsm5::step_arrays`].
    ///
    /// # Safety
    /// The arrays must be valid and not otherwise in use, and those that are written must overlap no other.
    pub unsafe fn step_raw<T: Float>(
        &self,
        arrays: &RawArrays<T>,
        constants: &Constants,
        dt: f64,
    ) -> Result<Processor, Error> {
        let call = self.call(arrays.tile(), constants, dt);
        with_default_arithmetic(|| {
            if self.options.scheme != crate::Scheme::Wsm5 || !self.options.parameters.is_default() {
                return Err(Error::Argument("only WSM5 with its default parameters is built".into()));
            }
            if !arguments::check(&call)? {
                return Ok(Processor::Cpu(self.cpu.simd));
            }
            arguments::check_pointers(&call.tile)?;
            let (columns, levels) = (call.tile.columns(), call.tile.levels);
            let pinned = self.gpu.get().is_some_and(|gpu| gpu.as_ref().is_ok_and(|gpu| gpu.has_pinned(&call.tile)));
            let gpu = if self.prefers_gpu(columns, levels, size_of::<T>(), pinned) { self.usable_gpu()? } else { None };

            let began = (self.is_choosing() && is_a_contest(columns)).then(Instant::now);
            // SAFETY: the caller's promise, and the sizes are checked.
            let (processor, bad) = unsafe {
                match gpu {
                    Some(gpu) => self.step_through(gpu, &call)?,
                    None => (Processor::Cpu(self.cpu.simd), self.cpu.step(&call)),
                }
            };
            if let Some(began) = began {
                let cells = columns * levels;
                self.paces()[cells.ilog2() as usize].record(gpu.is_some(), began.elapsed(), cells);
            }
            bad.map_or(Ok(processor), |bad| Err(Error::BadColumns(bad)))
        })
    }

    /// Steps a tile on the GPU, and says what finished it.
    ///
    /// # Safety
    /// As for [`Gpu::step`].
    unsafe fn step_through<T: Float>(
        &self,
        gpu: &Gpu,
        call: &Call<T>,
    ) -> Result<(Processor, Option<BadColumns>), Error> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { gpu.step(&self.cpu, call, self.options.backend == Backend::Gpu) };
        let Some(failure) = outcome.failure else { return Ok((Processor::Gpu, outcome.bad)) };
        match (self.give_up(failure), outcome.bad) {
            (Err(Error::Gpu(cause)), Some(bad)) => Err(Error::Gpu(format!("{cause}; also {bad}"))),
            (given_up, bad) => given_up.map(|()| (Processor::Cpu(self.cpu.simd), bad)),
        }
    }

    pub(super) fn call<T>(&self, tile: RawTile<T>, constants: &Constants, dt: f64) -> Call<T> {
        Call { tile, constants: *constants, edition: self.options.edition, conserve: self.options.conserve, dt }
    }

    pub(super) fn paces(&self) -> MutexGuard<'_, [Pace; usize::BITS as usize]> {
        self.paces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_choosing(&self) -> bool {
        self.options.backend == Backend::Auto && !self.given_up.load(Ordering::Relaxed)
    }

    fn prefers_gpu(&self, columns: usize, levels: usize, element_bytes: usize, pinned: bool) -> bool {
        if !(self.is_choosing() && is_a_contest(columns)) {
            return self.options.backend == Backend::Gpu;
        }
        let cells = columns.saturating_mul(levels).max(1);
        let expected = expected_on_gpu(cells.saturating_mul(element_bytes), self.options.threads, pinned);
        self.paces()[cells.ilog2() as usize].prefers_gpu(expected / cells as f64)
    }

    /// The GPU, started if need be.
    pub(super) fn started_gpu(&self) -> Result<&Gpu, Error> {
        if self.options.backend == Backend::Cpu {
            return Err(Error::Argument("this needs the GPU, but the handle's back end is cpu".into()));
        }
        self.gpu.get_or_init(|| gpu::open(self.options.device).map(Gpu::new)).as_ref().map_err(Error::clone)
    }

    /// The same, but under `auto` a missing GPU is no error.
    pub(super) fn usable_gpu(&self) -> Result<Option<&Gpu>, Error> {
        if self.is_choosing() && self.gpu.get().is_none() && !gpu::is_installed() {
            self.given_up.store(true, Ordering::Relaxed);
        }
        if self.options.backend != Backend::Gpu && !self.is_choosing() {
            return Ok(None);
        }
        self.started_gpu().map(Some).or_else(|failure| self.give_up(failure).map(|()| None))
    }

    /// Under `auto`, stops using the GPU with one warning. Otherwise its failure is the call's.
    pub(super) fn give_up(&self, failure: Error) -> Result<(), Error> {
        if self.options.backend != Backend::Auto {
            return Err(failure);
        }
        if !self.given_up.swap(true, Ordering::Relaxed) {
            let warning = format!("{failure}; going on with the CPU, which gives the same bits");
            *self.warning.lock().unwrap_or_else(PoisonError::into_inner) = Some(warning);
        }
        Ok(())
    }
}
