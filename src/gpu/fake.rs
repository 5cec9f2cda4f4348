//! A driver for tests, which fails on cue. Its device is the host's memory, and a test says what its kernels do.
//! Like a real one, it does a stream's work only later: here, when the stream is waited for.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::hint::black_box;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use wsm5_kernels::launch::Launch;
use wsm5_physics::number::Scalar;

use super::driver::{Address, Device, Driver, Grid, Resource, ScratchWork, Strided};
use crate::error::Error;

type Work = Arc<dyn Fn() + Send + Sync>;

/// Runs the kernel of that name, given its [`Launch`].
pub type Kernels = unsafe fn(name: &str, grid: Grid, argument: *const c_void);

/// The stream whose work is recorded as a graph.
pub const CAPTURED: Address = 99;

#[derive(Default)]
pub struct FakeState {
    /// The calls so far that can fail, by name.
    pub calls: Vec<&'static str>,
    /// The bytes of the plain copies so far.
    pub copied: usize,
    /// What has been made and not destroyed, with its memory.
    pub alive: HashMap<Address, Vec<u64>>,
    streams: HashMap<Address, Vec<Work>>,
    compiled: Vec<String>,
}

pub struct FakeDriver {
    device: Device,
    kernels: Kernels,
    /// The most shared memory for a block.
    pub shared_bytes: u32,
    /// The number of the call that fails, and whether all later ones do too.
    failing: (usize, bool),
    state: Mutex<FakeState>,
}

impl FakeDriver {
    pub fn new(kernels: Kernels, failing_call: usize, for_good: bool) -> Self {
        let device = Device { index: 0, name: "fake".into(), memory: 0, capability: (7, 0) };
        Self { device, kernels, shared_bytes: 227 << 10, failing: (failing_call, for_good), state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, FakeState> {
        self.state.lock().unwrap()
    }

    /// Puts the graph on a stream.
    pub fn replay(&self, stream: Address) {
        let streams = &mut self.state().streams;
        let graph = streams[&CAPTURED].clone();
        streams.entry(stream).or_default().extend(graph);
    }

    fn call(&self, name: &'static str) -> Result<MutexGuard<'_, FakeState>, Error> {
        let (mut state, (failing, for_good)) = (self.state(), self.failing);
        let number = state.calls.len();
        state.calls.push(name);
        if number == failing || (for_good && number > failing) {
            Err(Error::Gpu(format!("{name} failed on cue")))
        } else {
            Ok(state)
        }
    }

    fn enqueue(
        &self,
        name: &'static str,
        stream: Address,
        work: impl Fn() + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.call(name).map(|mut state| state.streams.entry(stream).or_default().push(Arc::new(work)))
    }
}

/// # Safety
/// Both ranges must be valid.
unsafe fn copy(to: Address, from: Address, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) }
}

impl Driver for FakeDriver {
    fn device(&self) -> &Device {
        &self.device
    }

    fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    fn enter(&self) -> Result<(), Error> {
        self.call("enter").map(drop)
    }

    fn leave(&self) {}

    fn compile(&self, _: &CStr, name: &CStr, _: u32) -> Result<Address, Error> {
        let compiled = &mut self.call("compile")?.compiled;
        compiled.push(name.to_string_lossy().into_owned());
        Ok(compiled.len() - 1)
    }

    fn create(&self, resource: Resource) -> Result<Address, Error> {
        let (name, bytes) = match resource {
            Resource::DeviceMemory(bytes) => ("device memory", bytes),
            Resource::PinnedMemory(bytes) => ("pinned memory", bytes),
            _ => ("create", 1),
        };
        // NaN, wherever nothing is copied to.
        let memory = vec![u64::MAX; bytes.div_ceil(8)];
        let handle = if let Resource::Pinning(address, _) = resource { address } else { memory.as_ptr() as Address };
        self.call(name).map(|mut state| state.alive.insert(handle, memory)).map(|_| handle)
    }

    unsafe fn destroy(&self, _: Resource, handle: Address) -> Result<(), Error> {
        let mut state = self.state();
        assert!(state.streams.remove(&handle).is_none(), "a stream was destroyed with work on it");
        state.alive.remove(&handle).expect("it was destroyed twice");
        Ok(())
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Address) -> Result<(), Error> {
        self.state().copied += bytes;
        // SAFETY: the caller's promise.
        self.enqueue("copy", stream, move || unsafe { copy(to, from, bytes) })
    }

    unsafe fn copy_strided(
        &self,
        to: Strided,
        from: Strided,
        [layers, lines, bytes]: [usize; 3],
        stream: Address,
    ) -> Result<(), Error> {
        self.enqueue("copy", stream, move || {
            for (j, k) in (0..layers).flat_map(|j| (0..lines).map(move |k| (j, k))) {
                let line = |of: Strided| of.address + j * of.layer + k * of.line;
                // SAFETY: the caller's promise.
                unsafe { copy(line(to), line(from), bytes) };
            }
        })
    }

    unsafe fn launch(
        &self,
        kernel: Address,
        grid: Grid,
        argument: *const c_void,
        stream: Address,
    ) -> Result<(), Error> {
        assert!(grid.shared_bytes <= self.shared_bytes);
        let (name, kernels) = (self.state().compiled[kernel].clone(), self.kernels);
        let single = name.ends_with("f32");
        let bytes = if single { size_of::<Launch<f32, Scalar<f32>>>() } else { size_of::<Launch<f64, Scalar<f64>>>() };
        let mut kept = vec![0u64; bytes.div_ceil(8)];
        // SAFETY: the caller's promise, for the argument now and for what it points to until the stream is waited for.
        unsafe {
            copy(kept.as_mut_ptr() as Address, argument as Address, bytes);
            self.enqueue("launch", stream, move || kernels(&name, grid, kept.as_ptr().cast()))
        }
    }

    fn with_scratch(&self, bytes: usize, stream: Address, work: &mut ScratchWork) -> Result<(), Error> {
        let mut memory = vec![u64::MAX; bytes.div_ceil(8)];
        let (outcome, kept) = (work(memory.as_mut_ptr() as Address), move || _ = black_box(&memory));
        self.state().streams.entry(stream).or_default().push(Arc::new(kept));
        outcome
    }

    fn is_capturing(&self, stream: Address) -> Result<bool, Error> {
        self.call("ask").map(|_| stream == CAPTURED)
    }

    fn despite_capture(&self, work: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> {
        work()
    }

    fn wait(&self, stream: Address) -> Result<(), Error> {
        let mut work = self.state().streams.remove(&stream).unwrap_or_default();
        let outcome = self.call("wait").map(drop);
        // A stream that fails has done some of its work.
        work.truncate(if outcome.is_ok() { work.len() } else { work.len() / 2 });
        work.into_iter().for_each(|work| work());
        outcome
    }

    fn record(&self, _: Address, _: Address) -> Result<(), Error> {
        self.call("record").map(drop)
    }

    fn elapsed(&self, _: Address, _: Address) -> Result<Duration, Error> {
        Err(Error::Gpu("a fake has no clock".into()))
    }
}
