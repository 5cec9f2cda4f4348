//! The floating-point environment. Hosts run with traps on, with flush-to-zero or with another
//! rounding mode; the scheme needs IEEE's defaults, and computes garbage in lanes that it discards.

use std::hint::black_box;

/// Runs `work` with rounding to nearest, subnormal numbers and no traps, then gives this thread its
/// own floating-point modes and flags back.
pub fn with_default_arithmetic<T>(work: impl FnOnce() -> T) -> T {
    /// Out of line, since the compiler would move arithmetic across the change of mode.
    #[inline(never)]
    fn fenced<T>(work: impl FnOnce() -> T) -> T {
        black_box(black_box(work)())
    }

    struct Restore(machine::Environment);
    impl Drop for Restore {
        fn drop(&mut self) {
            machine::set(self.0);
        }
    }

    let _restore = Restore(machine::get());
    machine::set(machine::DEFAULT);
    fenced(work)
}

#[cfg(target_arch = "x86_64")]
mod machine {
    use std::arch::asm;

    /// MXCSR.
    pub type Environment = u32;
    pub const DEFAULT: Environment = 0x1f80;

    pub fn get() -> Environment {
        let mut register = 0;
        // SAFETY: it only stores the register to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack, preserves_flags)) };
        register
    }

    pub fn set(register: Environment) {
        // SAFETY: the value is either what Rust assumes or what the caller already had.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const register, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod machine {
    use std::arch::asm;

    /// FPCR and FPSR.
    pub type Environment = (u64, u64);
    pub const DEFAULT: Environment = (0, 0);

    pub fn get() -> Environment {
        let (control, status);
        // SAFETY: it only reads the registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        (control, status)
    }

    pub fn set((control, status): Environment) {
        // SAFETY: the values are either what Rust assumes or what the caller already had.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }
}
