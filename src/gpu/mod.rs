//! The CUDA path. `kernels/` is compiled to the embedded `kernels.ptx`; the rest runs on the host.

mod cuda;
mod driver;
#[cfg(test)]
mod fake;
mod launch;
mod packing;
mod pins;
mod pipeline;
mod plan;
mod ptx;
mod resident;
mod slot;
mod timing;

use std::sync::{Arc, Mutex, RwLock};

pub use cuda::{devices, is_installed, open};
pub use driver::Device;
use driver::{Driver, Owned, Resource};
#[cfg(test)]
pub use fake::Fake;
pub use timing::DeviceTimes;

use crate::error::Error;

/// A handle's GPU, with all that it keeps there between calls.
pub struct Gpu {
    driver: Arc<dyn Driver>,
    kernels: ptx::Kernels,
    /// A set for each thread that has ever copied at once.
    idle_slots: Mutex<Vec<Vec<slot::Slot>>>,
    pins: RwLock<Vec<Owned>>,
    resident: Mutex<resident::Resident>,
}

impl Gpu {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        let (kernels, idle_slots, pins, resident) = Default::default();
        Self { driver, kernels, idle_slots, pins, resident }
    }

    pub fn device(&self) -> &Device {
        self.driver.device()
    }

    fn create(&self, resource: Resource) -> Result<Owned, Error> {
        Owned::new(&self.driver, resource)
    }
}
