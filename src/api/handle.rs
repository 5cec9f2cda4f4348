//! The handle, which owns all state between calls and picks the processor for each.

use super::arguments;
use crate::cpu::{Call, Cpu, with_default_arithmetic};
use crate::{Backend, Error, Float, Options, Simd, Tile};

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
}

impl Wsm5 {
    /// Makes a handle.
    ///
    /// # Errors
    /// If an option cannot be met.
    pub fn new(options: Options) -> Result<Self, Error> {
        if !(1..=Options::MAX_THREADS).contains(&options.threads) {
            let (threads, most) = (options.threads, Options::MAX_THREADS);
            return Err(Error::Argument(format!("{threads} threads are not between 1 and {most}")));
        }
        if options.backend == Backend::Gpu {
            return Err(Error::Gpu("this build has no GPU path".into()));
        }
        Ok(Self { options, cpu: Cpu::new(options.simd.unwrap_or_else(Simd::best), options.threads)? })
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The instruction set that it uses on the CPU.
    pub fn simd(&self) -> Simd {
        self.cpu.simd
    }

    /// What the next step of a tile of this size would run on.
    pub fn choice(&self, _columns: usize, _levels: usize) -> Processor {
        Processor::Cpu(self.cpu.simd)
    }

    /// Under [`Backend::Auto`], why the GPU was given up. It is handed out once.
    pub fn take_warning(&self) -> Option<String> {
        None
    }

    /// Steps a tile by `dt` seconds. A step of 0 changes no state, but still writes the outputs.
    ///
    /// # Errors
    /// See [`Error`].
    pub fn step<T: Float>(&self, mut tile: Tile<'_, T>, dt: f64) -> Result<Processor, Error> {
        let Options { edition, conserve, .. } = self.options;
        let call = Call { tile: tile.raw()?, constants: tile.constants, edition, conserve, dt };
        with_default_arithmetic(|| {
            // SAFETY: the pointers come from views that are borrowed for this call, and the sizes are checked.
            let bad = if arguments::check(&call)? { unsafe { self.cpu.step(&call) } } else { None };
            bad.map_or(Ok(Processor::Cpu(self.cpu.simd)), |bad| Err(Error::BadColumns(bad)))
        })
    }
}
