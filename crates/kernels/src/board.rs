//! Places in the block's shared memory. The schedule puts a barrier between any warp's write and another's read.

use core::marker::PhantomData;
use core::mem::offset_of;

use wsm5_physics::number::{Flag, Real, Scalar};
use wsm5_physics::{Field, Surface, Water};

use super::thread;
use crate::launch::{Board, LANES, WARPS};

/// What any bits are a value of.
///
/// # Safety
/// It must be a number of at most 8 bytes.
pub unsafe trait Word: Copy {}

// SAFETY: these are such numbers.
unsafe impl Word for u8 {}
// SAFETY: as above.
unsafe impl Word for u16 {}
// SAFETY: as above.
unsafe impl Word for u32 {}

/// A [`Scalar`], which lies in memory as its element does.
pub trait Stored: Real<Mask = Flag> + Word {
    type Element;

    fn to_f64(self) -> f64;
    /// Whether their bits differ.
    fn differs(self, other: Self) -> bool;
}

macro_rules! stored {
    ($($float:ident)+) => {$(
        // SAFETY: it is a transparent wrapper of such a number.
        unsafe impl Word for Scalar<$float> {}

        impl Stored for Scalar<$float> {
            type Element = $float;

            inlined! {
                fn to_f64(self) -> f64 { self.0.into() }
                fn differs(self, other: Self) -> bool { self.0.to_bits() != other.0.to_bits() }
            }
        }
    )+};
}

stored!(f32 f64);

/// A place in shared memory. That holds only numbers, and a place beyond it ends the kernel, so none is unsafe.
#[derive(Clone, Copy)]
pub struct Spot<T>(u32, PhantomData<T>);

impl<T: Word> Spot<T> {
    /// Element `index` of the array that starts at `offset`.
    #[inline(always)]
    pub fn new(offset: u32, index: u32) -> Self {
        Self(offset + index * size_of::<T>() as u32, PhantomData)
    }

    #[inline(always)]
    pub fn get(self) -> T {
        // SAFETY: it is a `Word`.
        unsafe { thread::load_shared(self.0) }
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        // SAFETY: it is a `Word`.
        unsafe { thread::store_shared(self.0, value) }
    }
}

impl Spot<u32> {
    /// Adds to it at a stroke, and returns what it held.
    #[inline(always)]
    pub fn fetch_add(self, value: u32) -> u32 {
        thread::fetch_add(self.0, value)
    }
}

/// The places of the [`Board`]'s members. Those for each column are this lane's.
impl<R: Stored> Board<R> {
    #[inline(always)]
    pub fn bad(too_thin: bool, warp: u32) -> Spot<u32> {
        Spot::new(offset_of!(Self, bad) as u32, u32::from(too_thin) * WARPS + warp)
    }

    #[inline(always)]
    pub fn count(kind: u32) -> Spot<u32> {
        Spot::new(offset_of!(Self, counts) as u32, kind)
    }

    #[inline(always)]
    pub fn share(column: u32) -> Spot<R> {
        Spot::new(offset_of!(Self, share) as u32, column)
    }

    #[inline(always)]
    pub fn landed(species: Water) -> Spot<R> {
        Spot::new(offset_of!(Self, landed) as u32, species.among_falling() as u32 * LANES + thread::lane())
    }

    #[inline(always)]
    fn at_the_ground(field: Field) -> Spot<R> {
        Spot::new(offset_of!(Self, surface) as u32, (field as u32 - Field::SURFACES[0] as u32) * LANES + thread::lane())
    }

    #[inline(always)]
    pub fn surface() -> Surface<R> {
        let mut surface = Surface::zero();
        each_of_many!(Field::SURFACES, |field| surface[field] = Self::at_the_ground(field).get());
        surface
    }

    #[inline(always)]
    pub fn set_surface(surface: &Surface<R>) {
        each_of_many!(Field::SURFACES, |field| Self::at_the_ground(field).set(surface[field]));
    }
}
