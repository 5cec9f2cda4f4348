//! Compiling a piece of code for an instruction set.

/// The processor features under which vector code is compiled.
pub trait Features {
    /// Runs `work`, which must be inlined, as a function of its own that has the features.
    ///
    /// # Safety
    /// The processor must have them.
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T;
}

/// Compiles an expression as a function of its own that has some [`Features`], which is unsafe.
macro_rules! with_features {
    ($features:ident, $work:expr) => {
        $features::enabled(
            #[inline(always)]
            || $work,
        )
    };
}

/// What every processor of this architecture has.
pub struct Baseline;

impl Features for Baseline {
    #[inline(never)]
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[cfg(target_arch = "x86_64")]
macro_rules! features {
    ($name:ident: $($feature:tt),+) => {
        pub struct $name;

        impl $name {
            pub fn is_available() -> bool {
                $(is_x86_feature_detected!($feature))&&+
            }
        }

        impl Features for $name {
            #[inline(never)]
            $(#[target_feature(enable = $feature)])+
            unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
                // This aligns the stack. The compiler does not do so for the vectors that it spills there,
                // many of which would then straddle two lines of the cache.
                std::hint::black_box(&mut std::mem::MaybeUninit::<super::scratch::CacheLine>::uninit());
                work()
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
features!(Avx2: "avx2", "fma", "popcnt");
#[cfg(target_arch = "x86_64")]
features!(Avx512: "avx512f", "avx512dq", "avx512bw", "avx512vl", "popcnt");
