//! A driver with the kernels that it has compiled: all that the other parts of the GPU path share.

use std::sync::{Arc, Mutex};

use wsm5_physics::Setup;

use super::driver::{Address, Driver, Owned, Resource};
use super::ptx::{Kernel, with_one_entry};
use crate::error::Error;
use crate::float::Float;
use crate::locks::locked;

pub struct Context {
    pub driver: Arc<dyn Driver>,
    /// By kernel and precision. A handle has only one scheme and edition.
    compiled: Mutex<[[Option<Address>; 2]; Kernel::ALL.len()]>,
}

impl Context {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        Self { driver, compiled: Mutex::default() }
    }

    pub fn create(&self, resource: Resource) -> Result<Owned, Error> {
        Owned::new(&self.driver, resource)
    }

    /// A kernel, which the driver compiles when it is first needed.
    pub fn kernel<T: Float>(&self, kernel: Kernel, setup: &Setup) -> Result<Address, Error> {
        let mut compiled = locked(&self.compiled);
        let slot = &mut compiled[kernel as usize][size_of::<T>() / 8];
        if let Some(handle) = *slot {
            return Ok(handle);
        }
        let name = kernel.name::<T>(setup);
        Ok(*slot.insert(self.driver.compile(&with_one_entry(&name)?, &name, kernel.registers::<T>(setup))?))
    }
}
