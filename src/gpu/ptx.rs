//! The embedded kernels.

use std::ffi::{CStr, CString};

use wsm5_kernels::PTX;
use wsm5_physics::{Scheme, Setup};

use crate::error::Error;
use crate::float::Float;

/// The kinds of entry in `wsm5-kernels`. The first four step, each in the mode of its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    OneStep,
    Tall,
    Steps,
    General,
    Radar,
    Stream,
}

impl Kernel {
    pub const ALL: [Self; 6] = [Self::OneStep, Self::Tall, Self::Steps, Self::General, Self::Radar, Self::Stream];

    pub fn name<T: Float>(self, setup: &Setup) -> CString {
        let physics = match (self, setup.scheme) {
            (Self::OneStep | Self::Tall, Scheme::Wsm5) => setup.edition.name().replace('.', ""),
            _ => setup.scheme.name().into(),
        };
        let kind = ["one_step", "tall", "steps", "general", "radar", "stream"][self as usize];
        CString::new(format!("{physics}_{kind}_{}", T::NAME)).expect("no name has a zero byte")
    }

    /// The most for a thread. Fewer than the compiler would take let more warps hide each other's waits.
    pub fn registers<T>(self, setup: &Setup) -> u32 {
        let words = size_of::<T>() as u32 / 4;
        match (self, setup.scheme) {
            (Self::OneStep | Self::Tall, Scheme::Wsm5) => 56 * words,
            (Self::General, _) => 160,
            _ => 80 * words,
        }
    }
}

/// Refuses kernels that were compiled from other physics than the CPU's, since their bits would differ.
pub fn check_currency() -> Result<(), Error> {
    if !wsm5_kernels::PTX_IS_CURRENT {
        return Err(Error::Gpu("the physics has changed since the kernels were compiled: run 'make ptx'".into()));
    }
    Ok(())
}

/// The PTX without its other entries, which would take the driver twenty times as long to compile.
pub fn with_one_entry(name: &CStr) -> Result<CString, Error> {
    const ENTRY: &str = ".visible .entry ";
    let mut parts = PTX.split(ENTRY);
    let pieces = parts.next().into_iter().chain(parts.flat_map(|part| match part.split_once("\n}\n") {
        Some((entry, after)) if entry.split('(').next() != name.to_str().ok() => ["", after],
        _ => [ENTRY, part],
    }));
    let mut ptx = Vec::new();
    let room = ptx.try_reserve_exact(pieces.clone().map(str::len).sum::<usize>() + 1);
    room.map_err(|_| Error::Gpu("the host has no memory to compile a kernel in".into()))?;
    pieces.for_each(|piece| ptx.extend(piece.bytes()));
    Ok(CString::new(ptx).expect("the PTX has no zero byte"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Edition, Parameters};

    #[test]
    fn the_ptx_is_current() {
        check_currency().unwrap();
    }

    #[test]
    fn every_kernel_can_be_cut_out_alone() {
        for (&scheme, &edition) in Scheme::ALL.iter().flat_map(|scheme| Edition::ALL.iter().map(move |e| (scheme, e))) {
            let setup = Setup::new(scheme, edition, false, &Parameters::default());
            for name in Kernel::ALL.iter().flat_map(|kernel| [kernel.name::<f32>(&setup), kernel.name::<f64>(&setup)]) {
                let ptx = with_one_entry(&name).unwrap().into_string().unwrap();
                assert_eq!(ptx.matches(".entry").count(), 1);
                assert!(ptx.contains(&format!(".entry {}(", name.to_string_lossy())) && ptx.contains(".target sm_70"));
                assert_eq!(ptx.matches('{').count(), ptx.matches('}').count());
            }
        }
    }
}
