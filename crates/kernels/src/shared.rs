//! Access to the block's shared memory. The schedule puts a barrier between one warp's write and another's read.

use core::marker::PhantomData;
use core::mem::offset_of;

use wsm5_physics::number::{Flag, Level, Real, Scalar};
use wsm5_physics::{Field, Surface, Water};

use crate::layout::{Counters, Heights, KINDS, LANES, SharedHeader};
use crate::thread;

/// A type that can be kept in shared memory.
///
/// # Safety
/// It must have 1, 2, 4 or 8 bytes, and any bits must be a value of it.
pub unsafe trait Word: Copy {}

// SAFETY: these are plain integers.
unsafe impl Word for u8 {}
// SAFETY: as above.
unsafe impl Word for u16 {}
// SAFETY: as above.
unsafe impl Word for u32 {}

/// The number type of a thread: a [`Scalar`], which lies in memory as its element does.
pub trait ThreadReal: Real<Mask = Flag> + Word {
    type Element: Copy;

    fn to_f64(self) -> f64;
    /// Whether their bits differ.
    fn differs(self, other: Self) -> bool;
}

macro_rules! thread_reals {
    ($($float:ident)+) => {$(
        // SAFETY: it is a transparent wrapper of a floating-point number.
        unsafe impl Word for Scalar<$float> {}

        impl ThreadReal for Scalar<$float> {
            type Element = $float;

            inlined! {
                fn to_f64(self) -> f64 { self.0.into() }
                fn differs(self, other: Self) -> bool { self.0.to_bits() != other.0.to_bits() }
            }
        }
    )+};
}

thread_reals!(f32 f64);

/// A pointer into shared memory. It is safe to use, since that memory holds only [`Word`]s and an access beyond its
/// end stops the kernel.
#[derive(Clone, Copy)]
pub struct SharedPtr<T>(u32, PhantomData<T>);

impl<T: Word> SharedPtr<T> {
    /// To element `index` of the array that starts `offset` bytes in.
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

/// Atomic updates. Each returns the previous value.
impl SharedPtr<u32> {
    #[inline(always)]
    pub fn fetch_add(self, value: u32) -> u32 {
        thread::fetch_add(self.0, value)
    }

    #[inline(always)]
    pub fn fetch_max(self, value: u32) -> u32 {
        thread::fetch_max(self.0, value)
    }

    #[inline(always)]
    pub fn fetch_or(self, value: u32) -> u32 {
        thread::fetch_or(self.0, value)
    }
}

/// Pointers to the counters, which come first in shared memory.
impl Counters {
    #[inline(always)]
    pub fn listed(kind: u32) -> SharedPtr<u32> {
        SharedPtr::new(offset_of!(Self, listed) as u32, kind)
    }

    #[inline(always)]
    pub fn taken() -> SharedPtr<u32> {
        SharedPtr::new(offset_of!(Self, taken) as u32, 0)
    }

    #[inline(always)]
    pub fn bad(too_thin: bool) -> SharedPtr<u32> {
        SharedPtr::new(offset_of!(Self, bad) as u32, too_thin.into())
    }

    /// Zeroes them all. A whole warp takes part.
    #[inline(always)]
    pub fn clear() {
        Self::clear_words(0, size_of::<Self>());
    }

    /// Zeroes those of the list, likewise.
    #[inline(always)]
    pub fn clear_list() {
        Self::clear_words(offset_of!(Self, listed), size_of::<[u32; KINDS + 1]>());
    }

    /// Zeroes the heights, likewise.
    #[inline(always)]
    pub fn clear_heights() {
        Self::clear_words(offset_of!(Self, heights), size_of::<Heights<u32>>());
    }

    #[inline(always)]
    fn clear_words(offset: usize, bytes: usize) {
        if thread::lane() < (bytes / size_of::<u32>()) as u32 {
            SharedPtr::new(offset as u32, thread::lane()).set(0u32);
        }
    }

    #[inline(always)]
    fn height(index: u32) -> SharedPtr<u32> {
        SharedPtr::new(offset_of!(Self, heights) as u32, index)
    }

    /// Raises the block's heights to those that this thread has found.
    #[inline(always)]
    pub fn raise_heights(Heights { active, warm, ice, precipitation }: Heights<Level>, upwind: bool) {
        Self::height(0).fetch_max(active as u32);
        if upwind {
            each!(&[0, 1, 2], |n| Self::height(1 + n as u32).fetch_max([warm, ice, precipitation][n] as u32));
        }
    }

    #[inline(always)]
    pub fn heights() -> Heights<Level> {
        let read = |index| Self::height(index).get() as Level;
        Heights { active: read(0), warm: read(1), ice: read(2), precipitation: read(3) }
    }
}

/// Pointers to the members that have a value for each column.
impl<R: ThreadReal> SharedHeader<R> {
    /// The low or the `high` half.
    #[inline(always)]
    pub fn offset(column: u32, high: bool) -> SharedPtr<u32> {
        SharedPtr::new(offset_of!(Self, offsets) as u32, u32::from(high) * LANES + column)
    }

    #[inline(always)]
    pub fn share(column: u32) -> SharedPtr<R> {
        SharedPtr::new(offset_of!(Self, share) as u32, column)
    }

    /// This lane's.
    #[inline(always)]
    pub fn landed(species: Water) -> SharedPtr<R> {
        SharedPtr::new(offset_of!(Self, landed) as u32, species.among_falling() as u32 * LANES + thread::lane())
    }

    #[inline(always)]
    fn surface_field(field: Field) -> SharedPtr<R> {
        let index = (field as u32 - Field::SURFACES[0] as u32) * LANES + thread::lane();
        SharedPtr::new(offset_of!(Self, surface) as u32, index)
    }

    /// This lane's.
    #[inline(always)]
    pub fn surface() -> Surface<R> {
        let mut surface = Surface::zero();
        each_of_many!(Field::SURFACES, |field| surface[field] = Self::surface_field(field).get());
        surface
    }

    #[inline(always)]
    pub fn set_surface(surface: &Surface<R>) {
        each_of_many!(Field::SURFACES, |field| Self::surface_field(field).set(surface[field]));
    }
}
