//! The host arrays that the caller has lent for pinning. Nothing else is ever pinned: a model may
//! pass temporaries, and a pinning that outlives its memory corrupts silently.

use std::sync::{PoisonError, RwLockReadGuard};

use super::Gpu;
use super::driver::{Entered, Handle, Owned, Resource};
use crate::error::Error;
use crate::layout::RawTile;

/// The widest line of a strided copy that every device takes, bytes.
const WIDEST_LINE: usize = i32::MAX as usize;

/// Whether the GPU can copy all of a tile's ten inputs from where they are.
pub fn cover<T>(pins: &[Owned], tile: &RawTile<T>) -> bool {
    let &RawTile { levels, width, row_stride, level_stride, .. } = tile;
    let in_layers =
        level_stride >= width && row_stride >= levels * level_stride && row_stride.is_multiple_of(level_stride);
    let bytes = tile.span() * size_of::<T>();
    let pinned =
        |array: Handle| pins.iter().any(|pin| pin.handle <= array && array + bytes <= pin.handle + pin.bytes());
    in_layers
        && level_stride * size_of::<T>() <= WIDEST_LINE
        && tile.inputs().into_iter().all(|array| pinned(array as Handle))
}

impl Gpu {
    /// Pins the caller's memory, which must stay allocated until [`Gpu::unpin`] or the handle's end.
    pub fn pin(&self, address: Handle, bytes: usize) -> Result<(), Error> {
        let _entered = Entered::new(&*self.driver)?;
        self.pins.write().unwrap_or_else(PoisonError::into_inner).push(self.create(Resource::Pinning(address, bytes))?);
        Ok(())
    }

    /// Ends the pinning that starts at `address`, if there is one.
    pub fn unpin(&self, address: Handle) {
        self.pins.write().unwrap_or_else(PoisonError::into_inner).retain(|pin| pin.handle != address);
    }

    /// Whether the GPU can copy a tile's inputs without the CPU's help.
    pub fn has_pinned<T>(&self, tile: &RawTile<T>) -> bool {
        cover(&self.pins(), tile)
    }

    /// The pinnings, none of which can end while this is held.
    pub(super) fn pins(&self) -> RwLockReadGuard<'_, Vec<Owned>> {
        self.pins.read().unwrap_or_else(PoisonError::into_inner)
    }
}
