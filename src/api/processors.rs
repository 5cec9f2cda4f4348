//! A handle's CPU and GPU, and the choice between them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::tuner::{BackendTuner, FEW_COLUMNS, expected_on_gpu};
use crate::cpu::Cpu;
use crate::gpu::{self, Gpu};
use crate::locks::locked;
use crate::{Backend, Error, Options, Simd};

pub struct Processors {
    backend: Backend,
    device: usize,
    pub cpu: Cpu,
    /// Started when it is first needed.
    pub gpu: OnceLock<Result<Gpu, Error>>,
    /// Whether `auto` has stopped using it.
    given_up: AtomicBool,
    warning: Mutex<Option<String>>,
    tuner: Mutex<BackendTuner>,
}

impl Processors {
    pub fn new(&Options { backend, simd, threads, device, .. }: &Options) -> Result<Self, Error> {
        let cpu = Cpu::new(simd.unwrap_or_else(Simd::best), threads)?;
        // Other ranks may fill the machine's other cores. MPI binds each to its own, so affinity would not show them.
        // SAFETY: it has no preconditions.
        let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
        let tuner = Mutex::new(BackendTuner::new(cores.div_ceil(threads)));
        let (gpu, given_up, warning) = Default::default();
        Ok(Self { backend, device, cpu, gpu, given_up, warning, tuner })
    }

    pub fn tuner(&self) -> MutexGuard<'_, BackendTuner> {
        locked(&self.tuner)
    }

    /// Whether the back end is `auto`, and may still use the GPU.
    fn is_choosing(&self) -> bool {
        self.backend == Backend::Auto && !self.given_up.load(Ordering::Relaxed)
    }

    /// Whether calls of so many columns are timed to find the faster processor.
    pub fn is_tuning(&self, columns: usize) -> bool {
        self.is_choosing() && columns > FEW_COLUMNS
    }

    pub fn prefers_gpu(&self, columns: usize, levels: usize, element_bytes: usize, pinned: bool) -> bool {
        if !self.is_tuning(columns) {
            return self.backend == Backend::Gpu;
        }
        let expected = expected_on_gpu(columns * levels * element_bytes, self.cpu.pool.threads(), pinned);
        self.tuner().prefers_gpu(columns * levels, expected, self.gpu.get().is_some())
    }

    /// The same for all that is left of a run, which should take so many seconds on each processor.
    pub fn gpu_pays(&self, on_cpu: f64, on_gpu: f64) -> bool {
        if !self.is_choosing() {
            return self.backend == Backend::Gpu;
        }
        on_cpu > on_gpu && (self.gpu.get().is_some() || self.tuner().start_pays(on_cpu, on_gpu))
    }

    /// The GPU, if it has been started.
    pub fn running_gpu(&self) -> Option<&Gpu> {
        self.gpu.get()?.as_ref().ok()
    }

    /// The GPU, started if need be.
    pub fn started_gpu(&self) -> Result<&Gpu, Error> {
        if self.backend == Backend::Cpu {
            return Err(Error::Argument("this needs the GPU, but the handle's back end is cpu".into()));
        }
        self.gpu.get_or_init(|| Gpu::open(self.device)).as_ref().map_err(Error::clone)
    }

    /// The same, but under `auto` a missing GPU is no error.
    pub fn usable_gpu(&self) -> Result<Option<&Gpu>, Error> {
        if self.is_choosing() && self.gpu.get().is_none() && !gpu::is_installed() {
            self.given_up.store(true, Ordering::Relaxed);
        }
        if self.backend != Backend::Gpu && !self.is_choosing() {
            return Ok(None);
        }
        self.started_gpu().map(Some).or_else(|failure| self.give_up(failure).map(|()| None))
    }

    /// Under `auto`, stops using the GPU with one warning. Otherwise its failure is the call's.
    pub fn give_up(&self, failure: Error) -> Result<(), Error> {
        if self.backend != Backend::Auto {
            return Err(failure);
        }
        if !self.given_up.swap(true, Ordering::Relaxed) {
            let warning = format!("{failure}; going on with the CPU, which gives the same bits");
            *locked(&self.warning) = Some(warning);
        }
        Ok(())
    }

    pub fn take_warning(&self) -> Option<String> {
        locked(&self.warning).take()
    }
}
