//! What the driver of runs, in `wsm5-experiment`, needs to keep a run on the GPU. It is not for other programs.

use super::handle::Wsm5;
use crate::gpu::Workspace;
use crate::{Error, Float, with_default_arithmetic};

#[doc(hidden)]
impl Wsm5 {
    /// Whether to use the GPU for work that should take so many seconds on each processor, its start not counted.
    pub fn gpu_pays(&self, on_cpu: f64, on_gpu: f64) -> bool {
        self.processors().gpu_pays(on_cpu, on_gpu)
    }

    /// A workspace on the GPU, which is started if need be. Under `auto` a missing GPU gives none, and no error.
    pub fn gpu_workspace<T: Float>(&self) -> Result<Option<Box<dyn Workspace<T> + '_>>, Error> {
        let Some(gpu) = with_default_arithmetic(|| self.processors().usable_gpu())? else { return Ok(None) };
        match gpu.workspace(&self.setup) {
            Ok(workspace) => Ok(Some(Box::new(workspace))),
            Err(failure) => self.give_up_gpu(failure).map(|()| None),
        }
    }

    /// Under `auto`, stops using the GPU with one warning. Otherwise the failure is returned.
    pub fn give_up_gpu(&self, failure: Error) -> Result<(), Error> {
        self.processors().give_up(failure)
    }
}
