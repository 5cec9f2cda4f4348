//! The back ends that this machine can check.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use wsm5::{Backend, Options, Simd, Wsm5};

use crate::files::Settings;
use crate::flags::Hardware;

/// A handle for each back end, with its name.
pub type Handles = Rc<[(&'static str, Wsm5)]>;

pub struct Backends {
    /// The first is scalar code on one thread, which the others must equal.
    processors: Vec<(&'static str, Options)>,
    /// The GPU's name, or why it is not checked.
    pub gpu: Result<String, String>,
    /// Kept for the next case with the same settings, since a GPU is slow to start.
    started: RefCell<Vec<Handles>>,
}

impl Backends {
    pub fn new(hardware: &Hardware) -> Result<Self> {
        let given = hardware.options(&Settings::new(0.0));
        let wanted =
            |&simd: &Simd| simd == Simd::Scalar || hardware.simd.map_or(simd.is_available(), |only| only == simd);
        let cpu = |simd: Simd| {
            let mut options = given;
            (options.backend, options.simd) = (Backend::Cpu, Some(simd));
            options.threads = if simd == Simd::Scalar { 1 } else { options.threads };
            (simd.name(), options)
        };
        let mut processors: Vec<_> = Simd::ALL.iter().copied().filter(wanted).map(cpu).collect();

        let mut options = given;
        options.backend = Backend::Gpu;
        let gpu = match (hardware.backend != Backend::Cpu).then(|| Wsm5::new(options)) {
            None => Err("--backend cpu was given".to_owned()),
            Some(Err(wsm5::Error::Gpu(cause))) if hardware.backend == Backend::Auto => Err(cause),
            Some(handle) => Ok(handle?.device().map_or(String::new(), |gpu| gpu.to_string())),
        };
        processors.extend(gpu.is_ok().then_some(("gpu", options)));
        Ok(Self { processors, gpu, started: RefCell::default() })
    }

    pub fn with(&self, settings: &Settings) -> Result<Handles> {
        let physics = |options: &Options| (options.scheme, options.edition, options.conserve, options.parameters);
        let wanted = physics(&settings.options(Options::default()));
        let mut started = self.started.borrow_mut();
        if let Some(handles) = started.iter().find(|handles| physics(handles[0].1.options()) == wanted) {
            return Ok(handles.clone());
        }
        let start = |&(name, options): &(_, Options)| Ok((name, Wsm5::new(settings.options(options))?));
        let handles: Handles = self.processors.iter().map(start).collect::<Result<_>>()?;
        started.push(handles.clone());
        Ok(handles)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.processors.iter().map(|(name, _)| *name).collect()
    }
}

/// The instruction sets of this architecture that the processor lacks, and which therefore go unchecked.
pub fn absent() -> impl Iterator<Item = Simd> {
    let is_native = |simd| (simd == Simd::Neon) == cfg!(target_arch = "aarch64");
    Simd::ALL.iter().copied().filter(move |&simd| is_native(simd) && !simd.is_available())
}
