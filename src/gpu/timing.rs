//! The GPU's times on resident state, and the floors to hold them against.

use std::time::{Duration, Instant};

use wsm5_kernels::launch::LANES;
use wsm5_physics::Field;

use super::context::Context;
use super::copying::{copy_inputs, copy_outputs, copy_parameters, copy_surface};
use super::driver::{ContextGuard, Grid, Resource};
use super::packing::Packing;
use super::plan::LaunchPlan;
use super::ptx::Kernel;
use super::resident::Resident;
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;

/// The warps in a block of the kernel that only streams the fields.
const STREAM_WARPS: u32 = 8;

/// Medians of repeated runs on one tile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeviceTimes {
    /// The step's kernels, on state that is already on the device.
    pub kernels: Duration,
    /// A kernel that only reads the inputs and writes the state.
    pub stream_floor: Duration,
    /// Copying the inputs up and, at the same time, the outputs down, with pinned memory.
    pub bare_copies: Duration,
}

fn median(repeats: usize, run: impl FnMut() -> Result<Duration, Error>) -> Result<Duration, Error> {
    // The first run compiles and warms up.
    let mut times = std::iter::repeat_with(run).take(1 + repeats.max(1)).collect::<Result<Vec<_>, _>>()?.split_off(1);
    times.sort_unstable();
    Ok(times[times.len() / 2])
}

impl DeviceTimes {
    /// Times a step, and leaves its result in the tile.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use.
    pub(super) unsafe fn measure<T: Float>(
        gpu: &Context,
        steps: &Resident,
        call: &Call<T>,
        repeats: usize,
    ) -> Result<DeviceTimes, Error> {
        let (driver, bytes) = (&*gpu.driver, Packing::new(&call.tile, 0).end);
        let _guard = ContextGuard::new(driver)?;
        let [pinned, input, working, stream, other_stream, start, end] = [
            gpu.create(Resource::PinnedMemory(bytes))?,
            gpu.create(Resource::DeviceMemory(bytes))?,
            gpu.create(Resource::DeviceMemory(bytes))?,
            gpu.create(Resource::Stream)?,
            gpu.create(Resource::Stream)?,
            gpu.create(Resource::Event)?,
            gpu.create(Resource::Event)?,
        ];
        let (staged, stream) = (Packing::new(&call.tile, pinned.handle), stream.handle);
        let resident = call.on(Packing::new(&call.tile, working.handle).tile);

        // SAFETY: the caller's promise for the tile. The buffers are this function's, each large
        // enough for the packing, and all work on them is waited for.
        unsafe {
            copy_inputs(&staged.tile, &call.tile, &[]);
            copy_surface(&staged.tile, &call.tile, Field::is_read);
            copy_parameters(&staged.tile, &call.tile);
            driver.copy(input.handle, pinned.handle, bytes, stream)?;
            let on_restored_input = |launch: &dyn Fn() -> Result<(), Error>| {
                driver.copy(working.handle, input.handle, bytes, stream)?;
                driver.record(start.handle, stream)?;
                launch()?;
                driver.record(end.handle, stream)?;
                steps.synchronize(gpu, stream)?;
                driver.elapsed(start.handle, end.handle)
            };

            let (kernel, launch) =
                (gpu.kernel::<T>(Kernel::Stream, call.setup)?, LaunchPlan::new(gpu, call)?.argument(&resident));
            let grid = Grid {
                blocks: (call.tile.columns() * call.tile.levels).div_ceil((STREAM_WARPS * LANES) as usize) as u32,
                warps: STREAM_WARPS,
                shared_bytes: 0,
            };
            let stream_floor = median(repeats, || {
                on_restored_input(&|| driver.launch(kernel, grid, (&raw const launch).cast(), stream))
            })?;
            let kernels = median(repeats, || on_restored_input(&|| steps.step(gpu, &resident, [0; 3], stream)))?;

            // What goes up here is never looked at, so it does not matter that it is being overwritten.
            let down = staged.down(false);
            let bare_copies = median(repeats, || {
                let began = Instant::now();
                driver.copy(input.handle, pinned.handle, staged.up(false).end, other_stream.handle)?;
                driver.copy(pinned.handle + down.start, working.handle + down.start, down.len(), stream)?;
                driver.wait(stream).and(driver.wait(other_stream.handle)).map(|()| began.elapsed())
            })?;
            copy_outputs(call, &staged.tile, &vec![u8::MAX; staged.status - staged.marks]);
            Ok(DeviceTimes { kernels, stream_floor, bare_copies })
        }
    }
}
