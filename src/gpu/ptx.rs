//! The embedded kernels, each compiled by the driver when it is first needed.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use super::driver::{Driver, Handle};
use crate::Float;
use crate::error::Error;

const PTX: &str = include_str!("kernels.ptx");

/// The entries of `kernels/main.rs`.
#[derive(Clone, Copy)]
pub enum Kernel {
    /// One minor step of wrf4, on columns whose fall fits in shared memory.
    Wrf4,
    /// The same for wrf3.0.
    Wrf30,
    /// The same for several minor steps of either.
    Steps,
    /// Any call.
    General,
    /// The same, keeping the process rates.
    Rates,
    Diagnose,
    Stream,
}

const NAMES: [&str; 7] = ["wrf4", "wrf30", "steps", "general", "rates", "diagnose", "stream"];

/// The kernels that have been compiled, by entry and precision.
#[derive(Default)]
pub struct Kernels(Mutex<[[Option<Handle>; 2]; NAMES.len()]>);

impl Kernels {
    pub fn get<T: Float>(&self, driver: &dyn Driver, kernel: Kernel) -> Result<Handle, Error> {
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let words = size_of::<T>() / 4;
        let slot = &mut compiled[kernel as usize][words - 1];
        if let Some(handle) = *slot {
            return Ok(handle);
        }
        let name = format!("{}_{}", NAMES[kernel as usize], T::NAME);
        // Fewer registers than the compiler would take let more warps hide each other's waits.
        let registers = match kernel {
            Kernel::Wrf4 | Kernel::Wrf30 => 56 * words as u32,
            Kernel::Rates => 128,
            _ => 80 * words as u32,
        };
        let text = |text: String| CString::new(text).map_err(|cause| Error::Gpu(cause.to_string()));
        Ok(*slot.insert(driver.compile(&text(with_one_entry(&name))?, &text(name)?, registers)?))
    }
}

/// The PTX without its other entries, which would take the driver ten times as long to compile.
fn with_one_entry(name: &str) -> String {
    const ENTRY: &str = ".visible .entry ";
    let mut parts = PTX.split(ENTRY);
    let mut ptx = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once("\n}\n") {
            Some((entry, after)) if entry.split('(').next() != Some(name) => ptx += after,
            _ => ptx.extend([ENTRY, part]),
        }
    }
    ptx
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_can_be_cut_out_alone() {
        for name in NAMES.iter().flat_map(|name| [format!("{name}_f32"), format!("{name}_f64")]) {
            let ptx = with_one_entry(&name);
            assert_eq!(ptx.matches(".entry").count(), 1);
            assert!(ptx.contains(&format!(".entry {name}(")) && ptx.contains(".target sm_70"));
            assert_eq!(ptx.matches('{').count(), ptx.matches('}').count());
        }
    }
}
