//! One chunk's trip to the GPU and back.

use wsm5_kernels::launch::{Launch, Status};
use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

use super::context::Context;
use super::copying::{copy_inputs, copy_outputs, copy_parameters, copy_surface};
use super::driver::{Address, Owned, Resource, Strided};
use super::packing::{Packing, inputs, outputs};
use super::pieces::Pieces;
use super::plan::LaunchPlan;
use super::streaming::write_clear_air;
use super::stretches::is_packed;
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;

/// Which volumes the GPU copies from and to the caller's own arrays, because those are pinned.
/// The rest pass through a slot's pinned buffer.
#[derive(Clone, Copy)]
pub struct Direct {
    pub up: bool,
    pub down: bool,
}

/// A stream and its buffers, which persist between calls and only ever grow.
pub struct Slot {
    stream: Owned,
    pinned: Option<Owned>,
    device: Option<Owned>,
}

/// The address of a buffer of at least so many bytes.
fn reserve(
    gpu: &Context,
    buffer: &mut Option<Owned>,
    kind: fn(usize) -> Resource,
    bytes: usize,
) -> Result<Address, Error> {
    // The old one goes first, in case there is not room for both.
    let kept = buffer.take().filter(|buffer| buffer.bytes() >= bytes);
    Ok(buffer.insert(kept.map_or_else(|| gpu.create(kind(bytes)), Ok)?).handle)
}

impl Slot {
    pub fn new(gpu: &Context) -> Result<Self, Error> {
        Ok(Self { stream: gpu.create(Resource::Stream)?, pinned: None, device: None })
    }

    /// Makes room for chunks up to the size of `largest`. The slot must be idle.
    pub fn reserve<T>(&mut self, gpu: &Context, largest: &RawArrays<T>) -> Result<(), Error> {
        let bytes = Packing::new(largest, 0).end;
        reserve(gpu, &mut self.pinned, Resource::PinnedMemory, bytes)?;
        reserve(gpu, &mut self.device, Resource::DeviceMemory, bytes).map(drop)
    }

    fn addresses(&self) -> (Address, Address) {
        let address = |buffer: &Option<Owned>| buffer.as_ref().expect("the slot has been reserved").handle;
        (address(&self.pinned), address(&self.device))
    }

    /// Starts a chunk, or some `pieces` of it, on the way up, through the kernels and down to the pinned buffer.
    /// The caller's arrays are only read. `holds_result` may be true only if the pinned buffer still holds the result
    /// of a whole chunk of as many columns, none of them bad. Less is then copied.
    ///
    /// # Safety
    /// The chunk's arrays must be valid until the slot has been waited for, and the slot reserved for it.
    pub unsafe fn send<T: Float>(
        &self,
        gpu: &Context,
        chunk: &Call<T>,
        pieces: Option<&Pieces>,
        direct: Direct,
        holds_result: bool,
    ) -> Result<(), Error> {
        let ((pinned, device), stream) = (self.addresses(), self.stream.handle);
        let shape = pieces.map_or(chunk.tile, |pieces| pieces.shape(&chunk.tile));
        let (staged, there) = (Packing::new(&shape, pinned), chunk.on(Packing::new(&shape, device).tile));
        let plan = LaunchPlan::new(gpu, &there)?;
        let (up, down) = (staged.up(direct.up), staged.down(direct.down));
        let status = (device + staged.status) as _;
        let marks = if direct.down { std::ptr::null_mut() } else { (device + staged.marks) as _ };
        // SAFETY: the caller's promise. The pinned buffer's last chunk has been waited for, and the
        // stream keeps the uses of the device's buffer in order.
        unsafe {
            if let Some(pieces) = pieces {
                pieces.gather(&chunk.tile, &staged.tile);
            } else {
                if direct.up {
                    copy_directly(gpu, &there.tile, &chunk.tile, inputs, stream)?;
                } else {
                    copy_inputs(&staged.tile, &chunk.tile, if holds_result { staged.marks_at(pinned) } else { &[] });
                }
                copy_surface(&staged.tile, &chunk.tile, Field::is_read);
                copy_parameters(&staged.tile, &chunk.tile);
            }
            // No marks, and no bad columns.
            ((pinned + staged.marks) as *mut u8).write_bytes(0, staged.extras - staged.marks);
            gpu.driver.copy(device + up.start, pinned + up.start, up.len(), stream)?;
            plan.enqueue(gpu, &Launch { marks, status, ..plan.argument(&there) }, stream)?;
            gpu.driver.copy(pinned + down.start, device + down.start, down.len(), stream)
        }
    }

    /// Waits for the slot's work.
    pub fn wait(&self, gpu: &Context) -> Result<(), Error> {
        gpu.driver.wait(self.stream.handle)
    }

    /// Writes the chunk that was sent, and waited for, to the caller's arrays, unless it has a bad column. Says whether
    /// it did. Only a direct copy can fail, and it must be waited for.
    ///
    /// # Safety
    /// As for [`Slot::send`], which must have been given the same arguments.
    pub unsafe fn deliver<T: Float>(
        &self,
        gpu: &Context,
        chunk: &Call<T>,
        pieces: Option<&Pieces>,
        direct: Direct,
    ) -> Result<bool, Error> {
        let ((pinned, device), tile) = (self.addresses(), &chunk.tile);
        let packing = Packing::new(&pieces.map_or(*tile, |pieces| pieces.shape(tile)), pinned);
        // SAFETY: the caller's promise, and nothing is writing the pinned buffer.
        unsafe {
            if ((pinned + packing.status) as *const Status).read().count > 0 {
                return Ok(false);
            }
            let (staged, marks) = (packing.tile, packing.marks_at(pinned));
            if let Some(pieces) = pieces {
                write_clear_air(chunk);
                pieces.scatter(tile, &staged, marks);
            } else if direct.down {
                copy_directly(gpu, tile, &Packing::new(tile, device).tile, outputs, self.stream.handle)?;
                copy_surface(tile, &staged, Field::is_written);
            } else {
                copy_outputs(chunk, &staged, marks);
            }
        }
        Ok(true)
    }
}

/// Has the GPU copy volumes between two tiles of one shape, with the same optional arrays.
///
/// # Safety
/// The arrays must be pinned or on the device, and valid until the stream has been waited for.
unsafe fn copy_directly<'a, T, Volumes: Iterator<Item = *mut T>>(
    gpu: &Context,
    to: &'a RawArrays<T>,
    from: &'a RawArrays<T>,
    volumes: impl Fn(&'a RawArrays<T>) -> Volumes,
    stream: Address,
) -> Result<(), Error> {
    let size = size_of::<T>();
    let strided = |tile: &RawArrays<T>, array| Strided {
        address: array as Address,
        line: tile.level_stride * size,
        layer: tile.row_stride * size,
    };
    for (target, source) in volumes(to).zip(volumes(from)) {
        // SAFETY: the caller's promise.
        unsafe {
            if is_packed(to) && is_packed(from) {
                gpu.driver.copy(target as _, source as _, to.columns() * to.levels * size, stream)?;
            } else {
                gpu.driver.copy_strided(
                    strided(to, target),
                    strided(from, source),
                    [to.rows, to.levels, to.width * size],
                    stream,
                )?;
            }
        }
    }
    Ok(())
}
