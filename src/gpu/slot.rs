//! One chunk's trip to the GPU and back.

use wsm5_kernels::launch::{Launch, Status};
use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

use super::context::Context;
use super::driver::{Address, Owned, Resource, Strided};
use super::packing::{Packing, copy_inputs, copy_outputs, copy_surface, inputs, outputs};
use super::plan::Plan;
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
    pub fn reserve<T: Float>(&mut self, gpu: &Context, largest: &Call<T>) -> Result<(), Error> {
        let bytes = Packing::new(&largest.tile, 0).end;
        reserve(gpu, &mut self.pinned, Resource::PinnedMemory, bytes)?;
        reserve(gpu, &mut self.device, Resource::DeviceMemory, bytes).map(drop)
    }

    fn addresses(&self) -> (Address, Address) {
        let address = |buffer: &Option<Owned>| buffer.as_ref().expect("the slot has been reserved").handle;
        (address(&self.pinned), address(&self.device))
    }

    /// Starts a chunk on its way up, through the kernels and down to the pinned buffer. The
    /// caller's arrays are only read.
    ///
    /// # Safety
    /// The chunk's arrays must be valid until the slot has been waited for, and the slot reserved for it.
    pub unsafe fn send<T: Float>(
        &self,
        gpu: &Context,
        chunk: &Call<T>,
        plan: &Plan,
        direct: Direct,
    ) -> Result<(), Error> {
        let ((pinned, device), stream) = (self.addresses(), self.stream.handle);
        let (staged, there) = (Packing::new(&chunk.tile, pinned), Packing::new(&chunk.tile, device));
        let (up, down) = (staged.up(direct.up), staged.down(direct.down));
        let status = (device + there.status) as _;
        let marks = if direct.down { std::ptr::null_mut() } else { (device + there.marks) as _ };
        // SAFETY: the caller's promise. The pinned buffer's last chunk has been waited for, and the
        // stream keeps the uses of the device's buffer in order.
        unsafe {
            if direct.up {
                copy_directly(gpu, &there.tile, &chunk.tile, inputs, stream)?;
            } else {
                copy_inputs(&staged.tile, &chunk.tile);
            }
            copy_surface(&staged.tile, &chunk.tile, Field::is_read);
            // No marks, and no bad columns.
            ((pinned + staged.marks) as *mut u8).write_bytes(0, staged.extras - staged.marks);
            gpu.driver.copy(device + up.start, pinned + up.start, up.len(), stream)?;
            plan.enqueue(gpu, &Launch { tile: there.tile, marks, status, ..plan.argument(chunk) }, stream)?;
            gpu.driver.copy(pinned + down.start, device + down.start, down.len(), stream)
        }
    }

    /// Waits for the slot's work.
    pub fn wait(&self, gpu: &Context) -> Result<(), Error> {
        gpu.driver.wait(self.stream.handle)
    }

    /// Whether the chunk that was sent, and waited for, has no bad column.
    pub fn is_good<T>(&self, chunk: &RawArrays<T>) -> bool {
        let pinned = self.addresses().0;
        // SAFETY: it lies in the buffer, which nothing is writing.
        unsafe { ((pinned + Packing::new(chunk, pinned).status) as *const Status).read().count == 0 }
    }

    /// Writes the chunk that was sent, and waited for, to the caller's arrays. Only a direct copy
    /// can fail, and it must be waited for.
    ///
    /// # Safety
    /// As for [`Slot::send`].
    pub unsafe fn deliver<T>(&self, gpu: &Context, chunk: &RawArrays<T>, direct: Direct) -> Result<(), Error> {
        let (pinned, device) = self.addresses();
        let Packing { tile: staged, marks, .. } = Packing::new(chunk, pinned);
        // SAFETY: the caller's promise.
        unsafe {
            if direct.down {
                copy_directly(gpu, chunk, &Packing::new(chunk, device).tile, outputs, self.stream.handle)?;
                copy_surface(chunk, &staged, Field::is_written);
            } else {
                copy_outputs(chunk, &staged, |piece| *((pinned + marks + piece) as *const u8));
            }
        }
        Ok(())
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
    let packed = |tile: &RawArrays<T>| (tile.level_stride, tile.row_stride) == (tile.width, tile.levels * tile.width);
    let strided = |tile: &RawArrays<T>, array| Strided {
        address: array as Address,
        line: tile.level_stride * size,
        layer: tile.row_stride * size,
    };
    for (target, source) in volumes(to).zip(volumes(from)) {
        // SAFETY: the caller's promise.
        unsafe {
            if packed(to) && packed(from) {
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
