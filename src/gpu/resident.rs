//! Stepping state that lives on the GPU, on the caller's stream.

use std::sync::{MutexGuard, PoisonError};

use super::Gpu;
use super::driver::{Entered, Handle, Owned, Resource};
use super::launch::{Launch, Status};
use super::plan::{Plan, argument};
use crate::Float;
use crate::cpu::Call;
use crate::error::{BadColumns, Error};
use crate::scheme::Input;

/// What such steps share.
pub struct Resident {
    /// The kernels' [`Status`].
    status: Owned,
    /// Two more, pinned: one to read it into, and one of zeros to reset it from.
    mirror: Owned,
    /// The last is in use. Freeing an outgrown one would wait for the device, so they stay.
    scratch: Vec<Owned>,
    /// The end of the last step that used scratch, which may have been on another stream.
    scratch_is_free: Owned,
}

const STATUS_BYTES: usize = size_of::<Status>();

impl Gpu {
    fn resident(&self) -> Result<MutexGuard<'_, Option<Resident>>, Error> {
        let mut resident = self.resident.lock().unwrap_or_else(PoisonError::into_inner);
        if resident.is_none() {
            let status = self.create(Resource::DeviceMemory(STATUS_BYTES))?;
            let mirror = self.create(Resource::PinnedMemory(2 * STATUS_BYTES))?;
            let own_stream = self.create(Resource::Stream)?;
            // SAFETY: both were just allocated, and the copy is waited for.
            unsafe {
                (mirror.handle as *mut [Status; 2]).write(Default::default());
                self.driver.copy(status.handle, mirror.handle, STATUS_BYTES, own_stream.handle)?;
            }
            self.driver.wait(own_stream.handle)?;
            *resident =
                Some(Resident { status, mirror, scratch: Vec::new(), scratch_is_free: self.create(Resource::Event)? });
        }
        Ok(resident)
    }

    /// Puts a step on a stream, and does not wait.
    ///
    /// # Safety
    /// The tile must be on this device, and stay valid until the stream has been waited for.
    pub unsafe fn step_resident<T: Float>(&self, call: &Call<T>, stream: Handle) -> Result<(), Error> {
        let _entered = Entered::new(&*self.driver)?;
        let mut guard = self.resident()?;
        let resident = guard.as_mut().expect("it was just made");
        let launch = Launch { status: resident.status.handle as _, ..argument(call) };
        let plan = Plan::new(call, launch.coefficients.minor_steps);
        if plan.scratch_bytes() == 0 {
            // SAFETY: the caller's promise.
            return unsafe { self.enqueue(launch, &plan, stream) };
        }
        if resident.scratch.last().is_none_or(|scratch| scratch.bytes() < plan.scratch_bytes()) {
            resident.scratch.push(self.create(Resource::DeviceMemory(plan.scratch_bytes().next_power_of_two()))?);
        }
        let scratch = resident.scratch[resident.scratch.len() - 1].handle as _;
        self.driver.hold_until(stream, resident.scratch_is_free.handle)?;
        // SAFETY: the caller's promise, and the scratch is large enough.
        unsafe { self.enqueue(Launch { scratch, ..launch }, &plan, stream)? };
        self.driver.record(resident.scratch_is_free.handle, stream)
    }

    /// Waits for a stream, and reports the bad columns that were met since the last time.
    pub fn synchronize(&self, stream: Handle) -> Result<(), Error> {
        let _entered = Entered::new(&*self.driver)?;
        // Other threads may go on launching during the long wait.
        self.driver.wait(stream)?;
        let guard = self.resident()?;
        let Resident { status, mirror, .. } = guard.as_ref().expect("it was just made");
        // SAFETY: the handle owns both, and each copy is waited for under the lock.
        let found = unsafe {
            self.driver.copy(mirror.handle, status.handle, STATUS_BYTES, stream)?;
            self.driver.wait(stream)?;
            let found = (mirror.handle as *const Status).read();
            if found.count == 0 {
                return Ok(());
            }
            self.driver.copy(status.handle, mirror.handle + STATUS_BYTES, STATUS_BYTES, stream)?;
            self.driver.wait(stream)?;
            found
        };
        Err(Error::BadColumns(decode(found)))
    }
}

/// See [`Status::first`].
fn decode(status: Status) -> BadColumns {
    let words = status.first.map(|word| !word);
    let news = words.iter().rev().fold(0, |news, word| news << 16 | u128::from(word & 0xffff));
    let (value, width) = (f64::from_bits(news as u64), ((news >> 64) as u64).max(1));
    let (number, k, column) = (words[0] >> 16 & 15, words[0] >> 20 & 0xfff, words[0] >> 32);
    let too_thin = number == Status::TOO_THIN;
    let field = if too_thin { Input::Delz } else { Input::ALL[number as usize] };
    let (j, i) = ((column / width) as i64, (column % width) as i64);
    BadColumns { count: status.count as usize, field, value, i, k: k as i64, j, too_thin }
}
