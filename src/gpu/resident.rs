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

/// What such steps keep between calls.
#[derive(Default)]
pub struct Resident {
    /// For each stream that has not been waited for.
    reports: Vec<(Handle, Report)>,
    idle_reports: Vec<Report>,
    /// The last is in use. Freeing an outgrown one would wait for the device, so they stay.
    scratch: Vec<Owned>,
    /// The end of the last step that used scratch, which may have been on another stream.
    scratch_is_free: Option<Owned>,
    steps: u64,
}

/// Where the kernels on one stream report bad columns.
struct Report {
    /// A [`Status`].
    on_device: Owned,
    /// Two more, pinned: one to read it into, and one of zeros to reset it from.
    mirror: Owned,
}

const STATUS_BYTES: usize = size_of::<Status>();

impl Gpu {
    fn resident(&self) -> MutexGuard<'_, Resident> {
        self.resident.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The address of a stream's status, which starts clean after each wait.
    fn status_of(&self, resident: &mut Resident, stream: Handle) -> Result<Handle, Error> {
        if let Some((_, report)) = resident.reports.iter().find(|report| report.0 == stream) {
            return Ok(report.on_device.handle);
        }
        let report = match resident.idle_reports.pop() {
            Some(report) => report,
            None => Report {
                on_device: self.create(Resource::DeviceMemory(STATUS_BYTES))?,
                mirror: self.create(Resource::PinnedMemory(2 * STATUS_BYTES))?,
            },
        };
        let (status, zeros) = (report.on_device.handle, report.mirror.handle + STATUS_BYTES);
        // SAFETY: the report is idle, and the handle keeps it until the stream has been waited for.
        unsafe {
            (zeros as *mut Status).write(Status::default());
            self.driver.copy(status, zeros, STATUS_BYTES, stream)?;
        }
        resident.reports.push((stream, report));
        Ok(status)
    }

    /// Puts a step on a stream, and does not wait.
    ///
    /// # Safety
    /// The tile must be on this device, and stay valid until the stream has been waited for.
    pub unsafe fn step_resident<T: Float>(&self, call: &Call<T>, stream: Handle) -> Result<(), Error> {
        let _entered = Entered::new(&*self.driver)?;
        let resident = &mut *self.resident();
        resident.steps += 1;
        let launch =
            Launch { status: self.status_of(resident, stream)? as _, number: resident.steps, ..argument(call) };
        let plan = Plan::new(self, call, launch.coefficients.minor_steps);
        if plan.scratch_bytes() == 0 {
            // SAFETY: the caller's promise.
            return unsafe { self.enqueue(launch, &plan, stream) };
        }
        if resident.scratch.last().is_none_or(|scratch| scratch.bytes() < plan.scratch_bytes()) {
            resident.scratch.push(self.create(Resource::DeviceMemory(plan.scratch_bytes().next_power_of_two()))?);
        }
        let scratch = resident.scratch[resident.scratch.len() - 1].handle as _;
        let is_free = resident.scratch_is_free.take().map_or_else(|| self.create(Resource::Event), Ok)?;
        let is_free = resident.scratch_is_free.insert(is_free).handle;
        self.driver.hold_until(stream, is_free)?;
        // SAFETY: the caller's promise, and the scratch is large enough.
        unsafe { self.enqueue(Launch { scratch, ..launch }, &plan, stream)? };
        self.driver.record(is_free, stream)
    }

    /// Waits for a stream, and reports the bad columns that its steps have met since the last time.
    pub fn synchronize(&self, stream: Handle) -> Result<(), Error> {
        let _entered = Entered::new(&*self.driver)?;
        let taken = self.resident().reports.extract_if(.., |report| report.0 == stream).next();
        let Some((_, report)) = taken else { return self.driver.wait(stream) };
        // SAFETY: the report is this function's alone, and the copy is waited for.
        let status = unsafe {
            let copied = self.driver.copy(report.mirror.handle, report.on_device.handle, STATUS_BYTES, stream);
            copied.and(self.driver.wait(stream))?;
            (report.mirror.handle as *const Status).read()
        };
        self.resident().idle_reports.push(report);
        if status.count == 0 { Ok(()) } else { Err(Error::BadColumns(decode(status))) }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_read_as_the_kernels_write_it() {
        let news = u128::from((-2.5f64).to_bits()) | 70_000 << 64;
        let key = (3 * 70_000 + 9) << 32 | 1023 << 20 | (Input::P as u64) << 16;
        let first = std::array::from_fn(|word| !(key | (news >> (16 * word)) as u64 & 0xffff));
        let message = decode(Status { count: 2, step: 1, first }).to_string();
        assert!(message.starts_with("2 bad columns; first: p = -2.5 at (i, k, j) = (9, 1023, 3)"), "{message}");
    }
}
