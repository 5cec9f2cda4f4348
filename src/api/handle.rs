//! The handle, which owns all state between calls and picks the processor for each.

use std::any::Any;
use std::time::Instant;

use wsm5_physics::Setup;

use super::per_process::PerProcess;
use super::processors::Processors;
use crate::call::Call;
use crate::cpu::{Cpu, Ready};
use crate::gpu::Gpu;
use crate::{
    Arrays, Backend, BadColumns, Constants, Device, Error, Float, Options, RawArrays, Simd, Tile,
    with_default_arithmetic,
};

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
/// handle at once. It goes on working in a forked child.
pub struct Wsm5 {
    options: Options,
    pub(super) setup: Setup,
    processors: PerProcess<Processors>,
}

impl Wsm5 {
    /// Makes a handle. Only [`Backend::Gpu`] starts the GPU now.
    ///
    /// # Errors
    /// If an option cannot be met, or the threads cannot be started.
    pub fn new(options: Options) -> Result<Self, Error> {
        let wsm5 = Self::without_gpu(options)?;
        if options.backend == Backend::Gpu {
            with_default_arithmetic(|| wsm5.processors().started_gpu().map(drop))?;
        }
        Ok(wsm5)
    }

    pub(super) fn without_gpu(options: Options) -> Result<Self, Error> {
        if !(1..=Options::MAX_THREADS).contains(&options.threads) {
            let (threads, most) = (options.threads, Options::MAX_THREADS);
            return Err(Error::Argument(format!("{threads} threads are not between 1 and {most}")));
        }
        let setup = with_default_arithmetic(|| {
            Setup::new(options.scheme, options.edition, options.conserve, &options.parameters)
        });
        Ok(Self { options, setup, processors: PerProcess::new(Processors::new(&options)?) })
    }

    /// This process's. Threads and the GPU do not survive a fork, so a child starts its own.
    pub(super) fn processors(&self) -> &Processors {
        self.processors.get(|| {
            let alone = |_| Processors::new(&Options { threads: 1, ..self.options });
            Processors::new(&self.options).or_else(alone).expect("one thread needs no starting")
        })
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The instruction set that it uses on the CPU.
    pub fn simd(&self) -> Simd {
        self.options.simd.unwrap_or_else(Simd::best)
    }

    /// For `wsm5-experiment`, whose advection runs on the same threads.
    #[doc(hidden)]
    pub fn cpu(&self) -> &Cpu {
        &self.processors().cpu
    }

    /// Its GPU, if that has been started.
    pub fn device(&self) -> Option<Device> {
        Some(self.processors().running_gpu()?.device().clone())
    }

    /// Says that so many more steps will follow. [`Backend::Auto`] then starts the GPU at once if they are enough to
    /// pay for that. Otherwise it waits until the steps so far have taken several times as long as the start may.
    pub fn expect_steps(&self, steps: u64) {
        self.processors().tuner().steps_left = steps;
    }

    /// Under [`Backend::Auto`], why the GPU was given up. It is handed out once. A machine with no
    /// CUDA driver is no cause for a warning.
    pub fn take_warning(&self) -> Option<String> {
        self.processors().take_warning()
    }

    /// [`Wsm5::step_arrays`] for WSM5 alone, with a struct that has a member for each array.
    ///
    /// # Errors
    /// See [`Error`].
    pub fn step<T: Float>(&self, tile: Tile<'_, T>, dt: f64) -> Result<Processor, Error> {
        self.step_arrays(tile.into(), dt)
    }

    /// Steps the arrays of either scheme by `dt` seconds. A step of 0 changes no state, but still writes the outputs.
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
    #[inline(never)] // So that other crates reuse this code, and do not compile it again.
    pub unsafe fn step_raw<T: Float>(
        &self,
        arrays: &RawArrays<T>,
        constants: &Constants,
        dt: f64,
    ) -> Result<Processor, Error> {
        /// Not generic, so that the step is compiled in this crate and not again in each that calls it.
        #[inline(never)]
        unsafe fn step(wsm5: &Wsm5, arrays: &dyn Any, constants: &Constants, dt: f64) -> Result<Processor, Error> {
            // SAFETY: the caller's promise.
            unsafe {
                match arrays.downcast_ref() {
                    Some(single) => wsm5.choose_and_step::<f32>(single, constants, dt),
                    None => wsm5.choose_and_step::<f64>(arrays.downcast_ref().expect("a Float"), constants, dt),
                }
            }
        }
        // SAFETY: the caller's promise.
        unsafe { step(self, arrays, constants, dt) }
    }

    /// # Safety
    /// As for [`Wsm5::step_raw`].
    unsafe fn choose_and_step<T: Float>(
        &self,
        arrays: &RawArrays<T>,
        constants: &Constants,
        dt: f64,
    ) -> Result<Processor, Error> {
        with_default_arithmetic(|| {
            let (on_the_cpu, processors) = (Processor::Cpu(self.simd()), self.processors());
            let Some(call) = Call::new(*arrays, &self.setup, constants, dt)? else { return Ok(on_the_cpu) };
            let mut cpu = processors.cpu.ready(&call)?;
            let (columns, levels) = (call.tile.columns(), call.tile.levels);
            let pinned = processors.running_gpu().is_some_and(|gpu| gpu.has_pinned(&call.tile));
            let wanted = processors.prefers_gpu(columns, levels, size_of::<T>(), pinned);
            let gpu = if wanted { processors.usable_gpu()? } else { None };

            let began = processors.is_tuning(columns).then(Instant::now);
            // SAFETY: the caller's promise.
            let (processor, bad) = unsafe {
                match gpu {
                    Some(gpu) => self.step_through(gpu, &mut cpu, &call)?,
                    None => (on_the_cpu, cpu.step(&call)),
                }
            };
            if let Some(began) = began {
                processors.tuner().record(gpu.is_some(), columns * levels, began, Instant::now());
            }
            bad.map_or(Ok(processor), |bad| Err(Error::BadColumns(bad)))
        })
    }

    /// Steps a tile on the GPU, finishes on the CPU what that could not, and says which of them ended the work.
    ///
    /// # Safety
    /// As for [`Gpu::step`].
    unsafe fn step_through<T: Float>(
        &self,
        gpu: &Gpu,
        cpu: &mut Ready,
        call: &Call<T>,
    ) -> Result<(Processor, Option<BadColumns>), Error> {
        let (processors, mut bad, mut on_the_gpu) = (self.processors(), None, call.tile.columns());
        // SAFETY: the caller's promise, for the tile and so for its parts.
        let outcome = unsafe {
            gpu.step(&processors.cpu, call, self.options.backend == Backend::Gpu, |(part, (j, i))| {
                on_the_gpu -= part.tile.columns();
                let found = cpu.step(&part).map(|bad| bad.counted_from(i as i64, 0, j as i64));
                bad = bad.into_iter().chain(found).reduce(BadColumns::merged);
            })
        };
        let Err(failure) = outcome else {
            return Ok((if on_the_gpu > 0 { Processor::Gpu } else { Processor::Cpu(self.simd()) }, bad));
        };
        match (processors.give_up(failure), bad) {
            (Err(Error::Gpu(cause)), Some(bad)) => Err(Error::Gpu(format!("{cause}; also {bad}"))),
            (given_up, bad) => given_up.map(|()| (Processor::Cpu(self.simd()), bad)),
        }
    }
}
