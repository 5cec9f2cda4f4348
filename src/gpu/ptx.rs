//! The embedded kernels.

use std::ffi::{CStr, CString};

use wsm5_kernels::PTX;
use wsm5_physics::{Scheme, Setup};

use crate::error::Error;
use crate::float::Float;

/// The kinds of entry in `wsm5-kernels`. The first six take a step, each but `Shallow` in the mode of its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    OneStep,
    /// The same entry with fewer registers, for blocks that leave much of a multiprocessor's memory to its cache, which
    /// makes spills cheap.
    Shallow,
    Tall,
    ByColumn,
    Steps,
    General,
    BrightBand,
    Derive,
    Stream,
    Forcing,
}

impl Kernel {
    pub const ALL: [Self; 10] = {
        use Kernel::*;
        [OneStep, Shallow, Tall, ByColumn, Steps, General, BrightBand, Derive, Stream, Forcing]
    };

    pub fn name<T: Float>(self, setup: &Setup) -> CString {
        let prefix = match (self, setup.scheme) {
            (Self::Derive | Self::Forcing, _) => String::new(),
            (Self::BrightBand | Self::Stream, scheme) | (_, scheme @ Scheme::Wsm6) => format!("{}_", scheme.name()),
            _ => format!("{}_", setup.edition.name().replace('.', "")),
        };
        let kind = [
            "one_step",
            "one_step",
            "tall",
            "by_column",
            "steps",
            "general",
            "bright_band",
            "derive",
            "stream",
            "forcing",
        ];
        CString::new(format!("{prefix}{}_{}", kind[self as usize], T::NAME)).expect("no name has a zero byte")
    }

    /// The most registers for a thread, tuned on an H100. Fewer than the compiler would take let more warps hide each
    /// other's waits. With under 64, a block that steps could have more than the 32 warps that are allowed.
    pub fn registers<T>(self, setup: &Setup) -> u32 {
        let [single, double] = match (self, setup.scheme) {
            (Self::BrightBand | Self::Forcing, _) => [48, 96],
            (Self::General, _) => [128, 168],
            (Self::Derive, _) => [128, 128],
            (Self::Shallow, _) | (Self::OneStep | Self::Tall | Self::ByColumn, Scheme::Wsm5) => [64, 128],
            (Self::OneStep, Scheme::Wsm6) => [72, 128],
            _ => [80, 128],
        };
        if size_of::<T>() == 4 { single } else { double }
    }
}

/// Refuses kernels that were compiled from other physics than the CPU's, since their bits would differ.
pub fn check_currency() -> Result<(), Error> {
    if !wsm5_kernels::PTX_IS_CURRENT {
        return Err(Error::Gpu("the physics has changed since the kernels were compiled: run 'make ptx'".into()));
    }
    Ok(())
}

/// The PTX without its other entries, which would take the driver forty times as long to compile.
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
            let kernels = Kernel::ALL.iter().filter(|&&kernel| kernel != Kernel::ByColumn || !edition.falls_upwind());
            for name in kernels.flat_map(|kernel| [kernel.name::<f32>(&setup), kernel.name::<f64>(&setup)]) {
                let ptx = with_one_entry(&name).unwrap().into_string().unwrap();
                assert_eq!(ptx.matches(".entry").count(), 1);
                assert!(ptx.contains(&format!(".entry {}(", name.to_string_lossy())) && ptx.contains(".target sm_70"));
                assert_eq!(ptx.matches('{').count(), ptx.matches('}').count());
            }
        }
    }
}
