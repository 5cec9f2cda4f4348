//! Launching the kernels on a tile that is in the device's memory.

use super::Gpu;
use super::driver::{Grid, Handle};
use super::launch::{HELD_PROFILES, LANES, Launch, SHARED_BYTES, WARPS, board_bytes, fall_profiles};
use super::ptx::Kernel;
use crate::Float;
use crate::cpu::Call;
use crate::error::Error;
use crate::scheme::{Coefficients, Edition};

/// The most scratch for a launch. A tile that needs more takes several.
const SCRATCH_BYTES: usize = 256 << 20;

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
    pub fn new<T: Float>(call: &Call<T>, minor_steps: u32) -> Self {
        let profile = call.tile.levels * LANES * size_of::<T>();
        let (board, fall) = (board_bytes::<T>(call.tile.levels), fall_profiles(call.edition) * profile);
        let fall_is_shared = board + fall <= SHARED_BYTES;
        let (kernel, held) = match call.edition {
            _ if call.tile.wants_rates() => (Kernel::Rates, HELD_PROFILES),
            _ if minor_steps > 1 || !fall_is_shared || call.tile.span() > u32::MAX as usize => {
                (Kernel::General, HELD_PROFILES)
            }
            Edition::Wrf4 => (Kernel::Wrf4, 0),
            Edition::Wrf30 => (Kernel::Wrf30, 0),
        };
        let (shared_bytes, spilled) = if fall_is_shared { (board + fall, 0) } else { (board, fall) };
        let scratch_stride_bytes = held * profile + spilled;
        let blocks = call.tile.columns().div_ceil(LANES).min(SCRATCH_BYTES / scratch_stride_bytes.max(1));
        Self { kernel, shared_bytes, fall_is_shared, scratch_stride_bytes, blocks }
    }

    pub fn scratch_bytes(&self) -> usize {
        self.blocks * self.scratch_stride_bytes
    }
}

/// A call's argument to the kernels, still without scratch or status.
pub fn argument<T: Float>(call: &Call<T>) -> Launch<T, T::Scalar> {
    Launch {
        tile: call.tile,
        coefficients: Coefficients::new(&call.constants, call.edition, call.conserve, call.dt),
        first_column: 0,
        scratch: std::ptr::null_mut(),
        scratch_stride: 0,
        fall_is_shared: false,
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
