//! Launching the kernels on a tile that is in the device's memory.

use super::Gpu;
use super::driver::{Grid, Handle};
use super::launch::{FALL_PROFILES, HELD_PROFILES, LANES, Launch, WARPS, board_bytes};
use super::ptx::Kernel;
use crate::Float;
use crate::cpu::Call;
use crate::error::Error;
use crate::scheme::{Edition, LID};

/// The most scratch for a launch. A tile that needs more takes several.
const SCRATCH_BYTES: usize = 256 << 20;

/// The most shared memory for a block. With more, even the largest GPUs would run only one at a time on
/// each multiprocessor.
const SHARED_BYTES: usize = 113 << 10;

/// Which kernel steps a call, and where its blocks keep their profiles.
pub struct Plan {
    kernel: Kernel,
    shared_bytes: usize,
    fall_is_shared: bool,
    /// For one block.
    scratch_stride_bytes: usize,
    /// In one launch.
    blocks: usize,
}

impl Plan {
    pub fn new<T: Float>(gpu: &Gpu, call: &Call<T>, minor_steps: u32) -> Self {
        let (level, levels) = (LANES * size_of::<T>(), call.tile.levels);
        let (board, fall) = (board_bytes::<T>(levels as u32) as usize, FALL_PROFILES * (levels + LID) * level);
        let fall_is_shared = board + fall <= gpu.driver.shared_bytes().min(SHARED_BYTES);
        let kernel = match call.edition {
            _ if call.tile.wants_rates() => Kernel::Rates,
            _ if !fall_is_shared || call.tile.span() > u32::MAX as usize => Kernel::General,
            _ if minor_steps > 1 => Kernel::Steps,
            Edition::Wrf4 => Kernel::Wrf4,
            Edition::Wrf30 => Kernel::Wrf30,
        };
        let held = if matches!(kernel, Kernel::Wrf4 | Kernel::Wrf30) { 0 } else { HELD_PROFILES };
        let (shared_bytes, spilled) = if fall_is_shared { (board + fall, 0) } else { (board, fall) };
        let scratch_stride_bytes = held * levels * level + spilled;
        let blocks = call.tile.columns().div_ceil(LANES).min(SCRATCH_BYTES / scratch_stride_bytes.max(1));
        Self { kernel, shared_bytes, fall_is_shared, scratch_stride_bytes, blocks }
    }

    pub fn scratch_bytes(&self) -> usize {
        self.blocks * self.scratch_stride_bytes
    }
}

/// A call's argument to the kernels, still without scratch, marks or status.
pub fn argument<T: Float>(call: &Call<T>) -> Launch<T, T::Scalar> {
    Launch {
        tile: call.tile,
        coefficients: call.coefficients(),
        first_column: 0,
        scratch: std::ptr::null_mut(),
        scratch_stride: 0,
        fall_is_shared: false,
        marks: std::ptr::null_mut(),
        status: std::ptr::null_mut(),
        number: 1,
    }
}

impl Gpu {
    /// Puts the step of a tile on a stream.
    ///
    /// # Safety
    /// The tile, the status and the plan's scratch must be on the device, and stay valid until the
    /// stream has been waited for. The plan must be for this call, or for one like it on more columns.
    pub(super) unsafe fn enqueue<T: Float>(
        &self,
        mut launch: Launch<T, T::Scalar>,
        plan: &Plan,
        stream: Handle,
    ) -> Result<(), Error> {
        let columns = launch.tile.columns();
        let kernel = self.kernels.get::<T>(&*self.driver, plan.kernel)?;
        (launch.scratch_stride, launch.fall_is_shared) =
            (plan.scratch_stride_bytes / size_of::<T>(), plan.fall_is_shared);
        for first_column in (0..columns).step_by(plan.blocks * LANES) {
            let blocks = plan.blocks.min((columns - first_column).div_ceil(LANES));
            let (part, grid) =
                (Launch { first_column, ..launch }, Grid { blocks, warps: WARPS, shared_bytes: plan.shared_bytes });
            // SAFETY: the caller's promise; launches on one stream take turns at the scratch.
            unsafe { self.driver.launch(kernel, grid, (&raw const part).cast(), stream)? };
        }
        if launch.tile.wants_diagnostics() {
            let kernel = self.kernels.get::<T>(&*self.driver, Kernel::Diagnose)?;
            let grid = Grid { blocks: columns.div_ceil(LANES), warps: 1, shared_bytes: 0 };
            // SAFETY: the caller's promise.
            unsafe { self.driver.launch(kernel, grid, (&raw const launch).cast(), stream)? };
        }
        Ok(())
    }
}
