//! How a handle computes.

use std::{fmt, str::FromStr};

use crate::{Edition, Error, Parameters, Scheme, Simd};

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
    /// Use the variant of wrf4's fall that conserves water. wrf3.0 conserves it anyway.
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

/// Gives a choice its names, for printing and for parsing in any letter case.
macro_rules! named {
    ($choice:ident, $what:literal, $($variant:ident = $name:literal),+) => {
        impl $choice {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that settings and flags use.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $choice {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| {
                    Error::Argument(format!("unknown {} {text:?}; use one of {}", $what, [$($name),+].join(", ")))
                })
            }
        }
    };
}

named!(Backend, "back end", Auto = "auto", Cpu = "cpu", Gpu = "gpu");
named!(Edition, "edition", Wrf30 = "wrf3.0", Wrf4 = "wrf4");
named!(Scheme, "scheme", Wsm5 = "wsm5", Wsm6 = "wsm6");
named!(Simd, "instruction set", Scalar = "scalar", Avx2 = "avx2", Avx512 = "avx512", Neon = "neon");
