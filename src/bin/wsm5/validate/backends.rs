//! The back ends that this machine can check.

use anyhow::Result;
use wsm5::{Backend, Edition, Options, Simd, Wsm5};

use crate::flags::Hardware;

pub struct Backends {
    /// The first is scalar code on one thread, which the others must equal.
    handles: Vec<(&'static str, Wsm5)>,
    /// The GPU's name, or why it is not checked.
    pub gpu: Result<String, String>,
}

impl Backends {
    pub fn new(hardware: &Hardware) -> Result<Self> {
        let mut handles = Vec::new();
        let mut add = |name, adjust: &dyn Fn(&mut Options)| {
            for (&edition, conserve) in Edition::ALL.iter().flat_map(|edition| [(edition, false), (edition, true)]) {
                let mut options = hardware.options(edition, conserve);
                adjust(&mut options);
                handles.push((name, Wsm5::new(options)?));
            }
            Ok::<_, wsm5::Error>(())
        };
        let wanted =
            |simd: &&Simd| **simd == Simd::Scalar || hardware.simd.map_or(simd.is_available(), |only| only == **simd);
        for &simd in Simd::ALL.iter().filter(wanted) {
            add(simd.name(), &|options| {
                (options.backend, options.simd) = (Backend::Cpu, Some(simd));
                options.threads = if simd == Simd::Scalar { 1 } else { options.threads };
            })?;
        }
        let started = (hardware.backend != Backend::Cpu).then(|| add("gpu", &|options| options.backend = Backend::Gpu));
        let gpu = match started {
            None => Err("--backend cpu was given".to_owned()),
            Some(Err(wsm5::Error::Gpu(cause))) if hardware.backend == Backend::Auto => {
                handles.retain(|(name, _)| *name != "gpu");
                Err(cause)
            }
            Some(Err(error)) => return Err(error.into()),
            Some(Ok(())) => Ok(handles
                .iter()
                .filter_map(|(_, handle)| handle.device())
                .next()
                .map_or(String::new(), |gpu| gpu.to_string())),
        };
        Ok(Self { handles, gpu })
    }

    /// One handle for each back end.
    pub fn with(&self, edition: Edition, conserve: bool) -> impl Iterator<Item = &(&'static str, Wsm5)> {
        let matching = move |options: &Options| options.edition == edition && options.conserve == conserve;
        self.handles.iter().filter(move |(_, handle)| matching(handle.options()))
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.with(Edition::default(), false).map(|(name, _)| *name).collect()
    }
}
