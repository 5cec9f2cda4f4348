//! The GPU's times on resident state, and the floors to hold them against.

use std::time::{Duration, Instant};

use super::Gpu;
use super::driver::{Entered, Grid, Resource};
use super::launch::{LANES, STREAM_WARPS};
use super::packing::{self, Packing, copy_surface, copy_volumes};
use super::plan::argument;
use super::ptx::Kernel;
use crate::Float;
use crate::cpu::Call;
use crate::error::Error;

/// Medians of repeated runs on one tile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeviceTimes {
    /// The step's kernels, on state that is already on the device.
    pub kernels: Duration,
    /// A kernel that only reads the ten inputs and writes the six outputs.
    pub stream_floor: Duration,
    /// Copying the inputs up and, at the same time, the outputs down, with pinned memory.
    pub bare_copies: Duration,
}

fn median(repeats: usize, run: impl FnMut() -> Result<Duration, Error>) -> Result<Duration, Error> {
    // The first run compiles and warms up.
    let mut times = std::iter::repeat_with(run).take(1 + repeats.max(1)).collect::<Result<Vec<_>, _>>()?.split_off(1);
    times.sort();
    Ok(times[times.len() / 2])
}

impl Gpu {
    /// Times a step, and leaves its result in the tile.
    ///
    /// # Safety
    /// As for [`Cpu::step`](crate::cpu::Cpu::step).
    pub unsafe fn time<T: Float>(&self, call: &Call<T>, repeats: usize) -> Result<DeviceTimes, Error> {
        let (driver, bytes) = (&*self.driver, Packing::new(&call.tile, 0).end);
        let _entered = Entered::new(driver)?;
        let [pinned, input, working, stream, other_stream, start, end] = [
            self.create(Resource::PinnedMemory(bytes))?,
            self.create(Resource::DeviceMemory(bytes))?,
            self.create(Resource::DeviceMemory(bytes))?,
            self.create(Resource::Stream)?,
            self.create(Resource::Stream)?,
            self.create(Resource::Event)?,
            self.create(Resource::Event)?,
        ];
        let (staged, stream) = (Packing::new(&call.tile, pinned.handle), stream.handle);
        let resident = Call { tile: Packing::new(&call.tile, working.handle).tile, ..*call };

        // SAFETY: the caller's promise for the tile. The buffers are this function's, each large
        // enough for the packing, and all work on them is waited for.
        unsafe {
            copy_volumes(&staged.tile, &call.tile, [staged.tile.inputs(), call.tile.inputs()], |_| packing::ALL);
            copy_surface(&staged.tile, &call.tile, call.tile.surface.len());
            driver.copy(input.handle, pinned.handle, bytes, stream)?;
            let on_restored_input = |launch: &dyn Fn() -> Result<(), Error>| {
                driver.copy(working.handle, input.handle, bytes, stream)?;
                driver.record(start.handle, stream)?;
                launch()?;
                driver.record(end.handle, stream)?;
                self.synchronize(stream)?;
                driver.elapsed(start.handle, end.handle)
            };

            let (kernel, launch) = (self.kernels.get::<T>(driver, Kernel::Stream)?, argument(&resident));
            let grid = Grid {
                blocks: (call.tile.columns() * call.tile.levels).div_ceil(STREAM_WARPS * LANES),
                warps: STREAM_WARPS,
                shared_bytes: 0,
            };
            let stream_floor = median(repeats, || {
                on_restored_input(&|| driver.launch(kernel, grid, (&raw const launch).cast(), stream))
            })?;
            let kernels = median(repeats, || on_restored_input(&|| self.step_resident(&resident, stream)))?;

            // What goes up here is never looked at, so it does not matter that it is being overwritten.
            let down = staged.down(false);
            let bare_copies = median(repeats, || {
                let began = Instant::now();
                driver.copy(input.handle, pinned.handle, staged.up(false).end, other_stream.handle)?;
                driver.copy(pinned.handle + down.start, working.handle + down.start, down.len(), stream)?;
                driver.wait(stream).and(driver.wait(other_stream.handle)).map(|()| began.elapsed())
            })?;
            copy_volumes(&call.tile, &staged.tile, [call.tile.state, staged.tile.state], |_| packing::ALL);
            copy_surface(&call.tile, &staged.tile, call.tile.surface.len());
            Ok(DeviceTimes { kernels, stream_floor, bare_copies })
        }
    }
}
