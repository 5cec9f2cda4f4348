//! Launching the kernels on a tile that is in the device's memory.

use wsm5_kernels::launch::Launch;
use wsm5_kernels::layout::{BlockLayout, LANES, Slots, coefficients_stride};
use wsm5_physics::{Coefficients, Field, Scheme, Setup, Wsm5, Wsm6};

use super::context::Context;
use super::driver::{Address, Grid};
use super::ptx::Kernel;
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;

/// The registers of each of a multiprocessor's schedulers, and the number of those.
const REGISTERS: u32 = 1 << 14;
const SCHEDULERS: u32 = 4;

/// The shared memory that the driver takes for each block.
const OVERHEAD: u32 = 1 << 10;

/// The warps in a block of the bright band's kernel, and the fewest in one that steps.
const FEW_WARPS: u32 = 4;

/// Which kernel steps a call, or any part of it, and in what blocks.
pub struct LaunchPlan<'a> {
    setup: &'a Setup,
    kernel: Kernel,
    layout: BlockLayout,
    warps: u32,
}

impl<'a> LaunchPlan<'a> {
    /// It fails only if one column does not fit in shared memory.
    pub fn new<T: Float>(gpu: &Context, call: &Call<'a, T>) -> Result<Self, Error> {
        let (Call { setup, tile, .. }, capacity) = (call, gpu.driver.shared_bytes());
        let by_column = tile.is_by_column();
        let mut kernel = match call.minor_steps() {
            _ if tile.terms().next().is_some() || tile.span() > u32::MAX as usize => Kernel::General,
            1 if !by_column => Kernel::OneStep,
            1 if !setup.edition.falls_upwind() => Kernel::ByColumn,
            _ if !by_column => Kernel::Steps,
            _ => Kernel::General,
        };
        let several_steps = matches!(kernel, Kernel::Steps | Kernel::General);
        let slots = match setup.scheme {
            Scheme::Wsm5 => Slots::new::<Wsm5>(setup.edition, several_steps),
            Scheme::Wsm6 => Slots::new::<Wsm6>(setup.edition, several_steps),
        };

        // One wide block is faster than two narrow ones, so a block takes as many columns as fit.
        let sets = |shift: u32| if by_column { 1 << shift } else { u32::from(kernel == Kernel::General) };
        let mut layouts = (0..=LANES.ilog2())
            .rev()
            .map(|shift| BlockLayout::new::<T::Scalar>(shift, tile.levels, slots, sets(shift)));
        let Some(layout) = layouts.find(|layout| layout.bytes <= capacity) else {
            let levels = tile.levels;
            return Err(Error::Gpu(format!("a column of {levels} levels does not fit in this GPU's shared memory")));
        };
        if kernel == Kernel::OneStep && (1 << layout.shift < LANES || !tile.has(Field::Pii)) {
            kernel = Kernel::Tall;
        }

        // A multiprocessor's warps are shared among two blocks, or among more if a warp would have under two rows. The
        // shared memory that they leave serves as its cache, which a kernel of one minor step needs for the inputs that
        // it reads twice.
        let (rows, bytes) = (((tile.levels as u32) << layout.shift).div_ceil(LANES), layout.bytes + OVERHEAD);
        let room = if several_steps { capacity + OVERHEAD } else { (capacity + OVERHEAD) / 7 * 6 };
        let all_warps = |kernel: Kernel| REGISTERS / (kernel.registers::<T>(setup) * LANES) * SCHEDULERS;
        let blocks = |kernel| (2 * all_warps(kernel)).div_ceil(rows).max(2).min(room / bytes).max(1);
        if kernel == Kernel::OneStep
            && blocks(Kernel::Shallow) > 1
            && blocks(Kernel::Shallow) * bytes <= capacity / 3 * 2
        {
            kernel = Kernel::Shallow;
        }
        Ok(Self { setup, kernel, layout, warps: (all_warps(kernel) / blocks(kernel)).min(rows).max(FEW_WARPS) })
    }

    /// A call's argument to the kernels, still without marks or status.
    pub fn argument<T: Float>(&self, call: &Call<T>) -> Launch<T, T::Scalar> {
        Launch::new(call.tile, self.layout, call.setup, call.constants, call.dt)
    }

    /// Puts the step of a tile on a stream.
    ///
    /// # Safety
    /// The launch must be this plan's. Its tile and status must be on the device, and stay valid until the
    /// stream has been waited for.
    pub unsafe fn enqueue<T: Float>(
        &self,
        gpu: &Context,
        launch: &Launch<T, T::Scalar>,
        stream: Address,
    ) -> Result<(), Error> {
        let (mut launch, tile) = (*launch, &launch.tile);
        let run = |kernel, launch: &Launch<T, T::Scalar>, warps| {
            let BlockLayout { shift, bytes, .. } = launch.layout;
            let grid = Grid { blocks: (tile.columns() as u32).div_ceil(1 << shift), warps, shared_bytes: bytes };
            // SAFETY: the caller's promise.
            unsafe {
                gpu.driver.launch(gpu.kernel::<T>(kernel, self.setup)?, grid, (&raw const *launch).cast(), stream)
            }
        };
        let step = |launch: &Launch<T, T::Scalar>| {
            let needs_marks = matches!(self.kernel, Kernel::OneStep | Kernel::Shallow) && !launch.marks.is_null();
            let kernel = if needs_marks { Kernel::Tall } else { self.kernel };
            // That kernel may need more registers than the one that was planned for.
            run(kernel, launch, self.warps.min(REGISTERS / (kernel.registers::<T>(self.setup) * LANES) * SCHEDULERS))?;
            if tile.has(Field::Refl10cm) {
                run(
                    Kernel::BrightBand,
                    &Launch { layout: BlockLayout::per_column(size_of::<u32>() as u32), ..*launch },
                    FEW_WARPS,
                )?;
            }
            Ok(())
        };
        if !tile.coefficients.is_null() || !tile.is_by_column() {
            return step(&launch);
        }

        // The table of coefficients lies as a surface field.
        let entries = (tile.rows - 1) * tile.surface_stride + tile.width;
        gpu.driver.with_scratch(entries * size_of::<Coefficients<T::Scalar>>(), stream, &mut |table| {
            launch.tile.coefficients = table as _;
            run(
                Kernel::Derive,
                &Launch { layout: BlockLayout::per_column(coefficients_stride::<T::Scalar>()), ..launch },
                1,
            )?;
            step(&launch)
        })
    }
}
