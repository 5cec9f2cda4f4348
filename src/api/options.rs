//! How a handle computes.

use wsm5_physics::named;

use crate::{Edition, Parameters, Scheme, Simd};

/// Which processor computes. The answer is the same on each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The GPU where there is one and it wins; if it fails, the CPU finishes the call.
    #[default]
    Auto,
    /// The CPU. The CUDA driver is never loaded.
    Cpu,
    /// The GPU. A missing or failing one is an error.
    Gpu,
}

/// The settings of a [`Wsm5`](crate::Wsm5) handle. Start from `Options::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whose answers WSM5 gives. The default is [`Edition::Wrf4`]. WSM6 ignores it.
    pub edition: Edition,
    /// Conserve water: in wrf4's sedimentation, and in WSM6's limits on melting snow and graupel. wrf3.0 conserves it
    /// anyway.
    pub conserve: bool,
    /// Which processor computes.
    pub backend: Backend,
    /// The instruction set; `None` for the best that the processor has.
    pub simd: Option<Simd>,
    /// Threads that compute, or that copy to and from the GPU. The default is 1: the caller's own.
    pub threads: usize,
    /// Which GPU, taken modulo the number of them.
    pub device: usize,
    /// The default is [`Scheme::Wsm5`].
    pub scheme: Scheme,
    /// The scheme's own numbers. It ignores those that it lacks.
    pub parameters: Parameters,
}

impl Options {
    /// The most threads that a handle may have.
    pub const MAX_THREADS: usize = 1024;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            edition: Edition::Wrf4,
            conserve: false,
            backend: Backend::Auto,
            simd: None,
            threads: 1,
            device: 0,
            scheme: Scheme::Wsm5,
            parameters: Parameters::default(),
        }
    }
}

named!(Backend, "back end", Auto = "auto", Cpu = "cpu", Gpu = "gpu");
