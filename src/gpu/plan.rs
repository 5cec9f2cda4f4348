//! Launching the kernels on a tile that is in the device's memory.

use std::ptr::null_mut;

use wsm5_kernels::launch::{LANES, Launch, Shape, Slots, WARPS};
use wsm5_physics::{Field, Scheme, Setup, Wsm5, Wsm6};

use super::context::Context;
use super::driver::{Address, Grid};
use super::ptx::Kernel;
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;

/// The registers of a multiprocessor.
const REGISTERS: u32 = 1 << 16;

/// The shared memory that the driver takes for each block.
const OVERHEAD: u32 = 1 << 10;

/// Which kernel steps a call, or any part of it, and in blocks of what shape.
pub struct Plan<'a> {
    setup: &'a Setup,
    kernel: Kernel,
    shape: Shape,
}

impl<'a> Plan<'a> {
    /// It fails only if one column does not fit in shared memory.
    pub fn new<T: Float>(gpu: &Context, call: &Call<'a, T>) -> Result<Self, Error> {
        let (setup, levels, most) = (call.setup, call.tile.levels, gpu.driver.shared_bytes());
        let mut kernel = match call.minor_steps() {
            _ if call.tile.terms().next().is_some() || call.tile.span() > u32::MAX as usize => Kernel::General,
            1 => Kernel::OneStep,
            _ => Kernel::Steps,
        };
        let slots = match setup.scheme {
            Scheme::Wsm5 => Slots::<Wsm5>::count(kernel != Kernel::OneStep),
            Scheme::Wsm6 => Slots::<Wsm6>::count(kernel != Kernel::OneStep),
        };

        // As many columns as still let a multiprocessor run all the blocks that it has registers for.
        let at_once = REGISTERS / (kernel.registers::<T>(setup) * LANES * WARPS);
        let shape = |shift| Shape::new::<T>(shift, levels, slots);
        let roomy = |shape: &Shape| (shape.bytes + OVERHEAD) * at_once <= most + OVERHEAD;
        let shape = (1..=LANES.ilog2()).rev().map(shape).find(roomy).unwrap_or(shape(0));
        if shape.bytes > most {
            return Err(Error::Gpu(format!("a column of {levels} levels does not fit in this GPU's shared memory")));
        }
        if kernel == Kernel::OneStep && (1 << shape.shift < LANES || !call.tile.has(Field::Pii)) {
            kernel = Kernel::Tall;
        }
        Ok(Self { setup, kernel, shape })
    }

    /// A call's argument to the kernels, still without marks or status.
    pub fn argument<T: Float>(&self, call: &Call<T>) -> Launch<T, T::Scalar> {
        let (tile, coefficients) = (call.tile, call.coefficients());
        Launch { tile, coefficients, shape: self.shape, marks: null_mut(), status: null_mut(), number: 1 }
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
        let columns = launch.tile.columns() as u32;
        let run = |kernel, grid| {
            // SAFETY: the caller's promise.
            unsafe {
                gpu.driver.launch(gpu.kernel::<T>(kernel, self.setup)?, grid, (&raw const *launch).cast(), stream)
            }
        };
        let blocks = columns.div_ceil(1 << self.shape.shift);
        run(self.kernel, Grid { blocks, warps: WARPS, shared_bytes: self.shape.bytes })?;
        if launch.tile.has(Field::Refl10cm) {
            run(Kernel::Radar, Grid { blocks: columns.div_ceil(LANES), warps: 1, shared_bytes: 0 })?;
        }
        Ok(())
    }
}
