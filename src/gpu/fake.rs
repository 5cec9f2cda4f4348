//! A driver for tests, which fails on cue. Its device is the host's memory and its kernel the CPU
//! path. Like a real one, it does a stream's work only later: here, when the stream is waited for.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::driver::{Device, Driver, Grid, Handle, Resource, Strided};
use super::launch::{Launch, PIECE};
use crate::cpu::{Call, Cpu};
use crate::number::Scalar;
use crate::{Constants, Edition, Error, Simd};

type Work = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Ledger {
    /// The calls so far that can fail, by name.
    pub calls: Vec<&'static str>,
    /// What has been made and not destroyed, with its memory.
    pub alive: HashMap<Handle, Vec<u64>>,
    streams: HashMap<Handle, Vec<Work>>,
}

/// Steps `f32` tiles in wrf4, by `dt`.
pub struct Fake {
    device: Device,
    dt: f64,
    /// The number of the call that fails, and whether all later ones do too.
    failing: (usize, bool),
    ledger: Mutex<Ledger>,
}

impl Fake {
    pub fn new(dt: f64, failing_call: usize, for_good: bool) -> Self {
        let device = Device { index: 0, name: "fake".into(), memory: 0, capability: (7, 0) };
        Self { device, dt, failing: (failing_call, for_good), ledger: Mutex::default() }
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    fn call(&self, name: &'static str) -> Result<MutexGuard<'_, Ledger>, Error> {
        let (mut ledger, (failing, for_good)) = (self.ledger(), self.failing);
        let number = ledger.calls.len();
        ledger.calls.push(name);
        if number == failing || (for_good && number > failing) {
            Err(Error::Gpu(format!("{name} failed on cue")))
        } else {
            Ok(ledger)
        }
    }

    fn enqueue(&self, name: &'static str, stream: Handle, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
        self.call(name).map(|mut ledger| ledger.streams.entry(stream).or_default().push(Box::new(work)))
    }
}

/// # Safety
/// Both ranges must be valid.
unsafe fn copy(to: Handle, from: Handle, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) }
}

impl Driver for Fake {
    fn device(&self) -> &Device {
        &self.device
    }

    fn shared_bytes(&self) -> usize {
        64 << 10
    }

    fn enter(&self) -> Result<(), Error> {
        self.call("enter").map(drop)
    }

    fn leave(&self) {}

    fn compile(&self, _: &CStr, _: &CStr, _: u32) -> Result<Handle, Error> {
        self.call("compile").map(|_| 1)
    }

    fn create(&self, resource: Resource) -> Result<Handle, Error> {
        let (name, bytes) = match resource {
            Resource::DeviceMemory(bytes) => ("device memory", bytes),
            Resource::PinnedMemory(bytes) => ("pinned memory", bytes),
            _ => ("create", 1),
        };
        // NaN, wherever nothing is copied to.
        let memory = vec![u64::MAX; bytes.div_ceil(8)];
        let handle = if let Resource::Pinning(address, _) = resource { address } else { memory.as_ptr() as Handle };
        self.call(name).map(|mut ledger| ledger.alive.insert(handle, memory)).map(|_| handle)
    }

    unsafe fn destroy(&self, _: Resource, handle: Handle) -> Result<(), Error> {
        let mut ledger = self.ledger();
        assert!(ledger.streams.remove(&handle).is_none(), "a stream was destroyed with work on it");
        ledger.alive.remove(&handle).expect("it was destroyed twice");
        Ok(())
    }

    unsafe fn copy(&self, to: Handle, from: Handle, bytes: usize, stream: Handle) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.enqueue("copy", stream, move || unsafe { copy(to, from, bytes) })
    }

    unsafe fn copy_strided(
        &self,
        to: Strided,
        from: Strided,
        [layers, lines, bytes]: [usize; 3],
        stream: Handle,
    ) -> Result<(), Error> {
        self.enqueue("copy", stream, move || {
            for (j, k) in (0..layers).flat_map(|j| (0..lines).map(move |k| (j, k))) {
                let line = |of: Strided| of.address + j * of.layer + k * of.line;
                // SAFETY: the caller's promise.
                unsafe { copy(line(to), line(from), bytes) };
            }
        })
    }

    unsafe fn launch(&self, _: Handle, _: Grid, argument: *const c_void, stream: Handle) -> Result<(), Error> {
        struct Sent(Launch<f32, Scalar<f32>>);
        // SAFETY: its pointers stay valid until the stream has been waited for, on any thread.
        unsafe impl Send for Sent {}
        // SAFETY: the caller's promise.
        let (sent, dt) = (Sent(unsafe { *argument.cast() }), self.dt);
        self.enqueue("launch", stream, move || {
            let whole = sent;
            let launch = whole.0;
            let call =
                Call { tile: launch.tile, constants: Constants::WRF, edition: Edition::Wrf4, conserve: false, dt };
            // SAFETY: the caller's promise.
            unsafe {
                let state =
                    || launch.tile.state.map(|array| std::slice::from_raw_parts(array, launch.tile.span()).to_vec());
                let before = state();
                (*launch.status).count +=
                    Cpu::new(Simd::best(), 1).unwrap().step(&call).map_or(0, |bad| bad.count as u64);
                for (n, (before, after)) in before.iter().zip(state()).enumerate().filter(|_| !launch.marks.is_null()) {
                    for cell in (0..after.len()).filter(|&cell| before[cell].to_bits() != after[cell].to_bits()) {
                        *launch.marks.add(cell / PIECE) |= 1 << n;
                    }
                }
            };
        })
    }

    fn wait(&self, stream: Handle) -> Result<(), Error> {
        let mut work = self.ledger().streams.remove(&stream).unwrap_or_default();
        let outcome = self.call("wait").map(drop);
        // A stream that fails has done some of its work.
        work.truncate(if outcome.is_ok() { work.len() } else { work.len() / 2 });
        work.into_iter().for_each(|work| work());
        outcome
    }

    fn record(&self, _: Handle, _: Handle) -> Result<(), Error> {
        self.call("record").map(drop)
    }

    fn hold_until(&self, _: Handle, _: Handle) -> Result<(), Error> {
        self.call("hold").map(drop)
    }

    fn elapsed(&self, _: Handle, _: Handle) -> Result<Duration, Error> {
        Err(Error::Gpu("a fake has no clock".into()))
    }
}
