//! The few things that this library asks of a GPU's driver. Tests put a driver that fails on cue in the place of
//! [`Cuda`](super::cuda::Cuda).

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use wsm5_kernels::launch::Grid;

use crate::error::Error;

/// A GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// Its number among the visible devices.
    pub index: usize,
    /// Its product name.
    pub name: String,
    /// Its memory, bytes.
    pub memory: usize,
    /// Its compute capability, major and minor.
    pub capability: (u32, u32),
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, name, memory, capability: (major, minor) } = self;
        write!(f, "GPU {index}: {name}, {} GiB, sm_{major}{minor}", memory >> 30)
    }
}

/// An address of memory, or of one of the driver's objects: a stream, an event, a module or a kernel.
pub type Address = usize;

/// Something that the driver makes and must be given back.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    /// So many bytes of the device's memory.
    DeviceMemory(usize),
    /// So many bytes of the host's, pinned.
    PinnedMemory(usize),
    /// The pinning of so many bytes of the caller's own memory, from an address.
    Pinning(Address, usize),
    /// A stream that does not wait for the default one.
    Stream,
    Event,
}

/// Lines of bytes in layers, in the memory of the host or the device.
#[derive(Clone, Copy)]
pub struct Strided {
    pub address: Address,
    /// Bytes from one line to the next.
    pub line: usize,
    /// Bytes from one layer to the next: a multiple of `line`.
    pub layer: usize,
}

/// What is done with scratch memory, given its address.
pub type ScratchWork<'a> = dyn FnMut(Address) -> Result<(), Error> + 'a;

/// One device's primary context. All but `device`, `shared_bytes` and `enter` need it entered on this thread. Work
/// on a stream only starts when it is asked for, and may report its failure at any later call.
pub trait Driver: Send + Sync {
    fn device(&self) -> &Device;
    /// The most shared memory that a block may have.
    fn shared_bytes(&self) -> u32;

    /// Makes the context this thread's, until [`Driver::leave`] puts back the one that it had.
    fn enter(&self) -> Result<(), Error>;
    fn leave(&self);

    /// Compiles PTX with a limit on each thread's registers, and finds a kernel in it.
    fn compile(&self, ptx: &CStr, kernel: &CStr, registers: u32) -> Result<Address, Error>;

    fn create(&self, resource: Resource) -> Result<Address, Error>;
    /// # Safety
    /// The handle must be that resource's, and not be used again.
    unsafe fn destroy(&self, resource: Resource, handle: Address) -> Result<(), Error>;

    /// # Safety
    /// Both ranges must stay valid until the stream has been waited for.
    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Address) -> Result<(), Error>;
    /// Copies `[layers, lines, bytes]`.
    ///
    /// # Safety
    /// As for [`Driver::copy`].
    unsafe fn copy_strided(&self, to: Strided, from: Strided, shape: [usize; 3], stream: Address) -> Result<(), Error>;
    /// # Safety
    /// `argument` must be the kernel's, and all that it points to stay valid as for [`Driver::copy`].
    unsafe fn launch(&self, kernel: Address, grid: Grid, argument: *const c_void, stream: Address)
    -> Result<(), Error>;

    /// Lends `work` so many bytes of the device's memory, for what it puts on a stream. This does not wait, and may be
    /// recorded in a graph.
    fn with_scratch(&self, bytes: usize, stream: Address, work: &mut ScratchWork) -> Result<(), Error>;

    /// Whether a stream's work is being recorded in a graph rather than done.
    fn is_capturing(&self, stream: Address) -> Result<bool, Error>;
    /// Lets `work` allocate and wait even while a graph is being recorded.
    fn despite_capture(&self, work: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error>;

    /// Waits until a stream has done all its work.
    fn wait(&self, stream: Address) -> Result<(), Error>;
    /// Sets an event at a stream's present end.
    fn record(&self, event: Address, stream: Address) -> Result<(), Error>;
    /// The time between two events that have passed.
    fn elapsed(&self, start: Address, end: Address) -> Result<Duration, Error>;
}

/// Keeps the driver's context current on this thread until it is dropped.
pub struct ContextGuard<'a>(&'a dyn Driver);

impl<'a> ContextGuard<'a> {
    pub fn new(driver: &'a dyn Driver) -> Result<Self, Error> {
        driver.enter().map(|()| Self(driver))
    }
}

impl Drop for ContextGuard<'_> {
    fn drop(&mut self) {
        self.0.leave();
    }
}

/// A resource that is given back when this is dropped.
pub struct Owned {
    driver: Arc<dyn Driver>,
    resource: Resource,
    pub handle: Address,
}

impl Owned {
    pub fn new(driver: &Arc<dyn Driver>, resource: Resource) -> Result<Self, Error> {
        Ok(Self { handle: driver.create(resource)?, driver: Arc::clone(driver), resource })
    }

    /// Its size, if it is memory.
    pub fn bytes(&self) -> usize {
        match self.resource {
            Resource::DeviceMemory(bytes) | Resource::PinnedMemory(bytes) | Resource::Pinning(_, bytes) => bytes,
            Resource::Stream | Resource::Event => 0,
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // After a failure, or when the driver has shut down at exit, there is nothing left to free.
        if let Ok(_guard) = ContextGuard::new(&*self.driver) {
            // SAFETY: this owns the handle.
            let _ = unsafe { self.driver.destroy(self.resource, self.handle) };
        }
    }
}
