//! The host arrays that the caller has lent for pinning. Nothing else is ever pinned: a model may
//! pass temporaries, and a pinning that outlives its memory corrupts silently.

use std::sync::{RwLock, RwLockReadGuard};

use wsm5_physics::layout::RawArrays;

use super::context::Context;
use super::driver::{Address, ContextGuard, Owned, Resource};
use crate::error::Error;
use crate::locks::despite_panics;

/// The widest line of a strided copy that every device takes, bytes.
const WIDEST_LINE: usize = i32::MAX as usize;

/// Whether the GPU can copy all these volumes of a tile where they are.
pub fn cover<T>(pins: &[Owned], tile: &RawArrays<T>, mut volumes: impl Iterator<Item = *mut T>) -> bool {
    let &RawArrays { levels, width, row_stride, level_stride, .. } = tile;
    let in_layers =
        level_stride >= width && row_stride >= levels * level_stride && row_stride.is_multiple_of(level_stride);
    let bytes = tile.span() * size_of::<T>();
    let pinned =
        |array: Address| pins.iter().any(|pin| pin.handle <= array && array + bytes <= pin.handle + pin.bytes());
    in_layers && level_stride * size_of::<T>() <= WIDEST_LINE && volumes.all(|array| pinned(array as Address))
}

#[derive(Default)]
pub struct Pins(RwLock<Vec<Owned>>);

impl Pins {
    /// # Safety
    /// The memory must stay allocated until it is [removed](Pins::remove), or these are dropped.
    pub unsafe fn add(&self, gpu: &Context, address: Address, bytes: usize) -> Result<(), Error> {
        let _guard = ContextGuard::new(&*gpu.driver)?;
        despite_panics(self.0.write()).push(gpu.create(Resource::Pinning(address, bytes))?);
        Ok(())
    }

    /// Ends the pinning that starts at `address`, if there is one.
    pub fn remove(&self, address: Address) {
        despite_panics(self.0.write()).retain(|pin| pin.handle != address);
    }

    /// The pinnings, none of which can end while this is held.
    pub fn held(&self) -> RwLockReadGuard<'_, Vec<Owned>> {
        despite_panics(self.0.read())
    }
}
