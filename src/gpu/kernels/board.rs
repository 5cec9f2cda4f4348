//! The block's [`Board`] and [`Note`]s in shared memory, as one thread uses them. The schedule puts
//! a barrier between any warp's write and another's read.

use core::marker::PhantomData;
use core::mem::offset_of;

use crate::launch::{Board, LANES, Note, WARPS};
use crate::number::{Flag, Mask};
use crate::scheme::fall::Extent;
use crate::scheme::{Species, Surface};
use crate::thread::{self, InShared, Stored, ballot};

/// The flags of a [`Note`], besides [`holds`] and [`corrects`].
pub const ACTIVE: u32 = 8;
pub const WARM: u32 = 16;

/// The flag of a species that is present.
#[inline(always)]
pub const fn holds(species: Species) -> u32 {
    1 << species as u32
}

/// The flag of a species whose drop needs correcting.
#[inline(always)]
pub const fn corrects(species: Species) -> u32 {
    32 << species as u32
}

/// A place in shared memory. Only [`Shared`] makes one, so it is valid.
#[derive(Clone, Copy)]
pub struct Spot<T>(u32, PhantomData<T>);

impl<T: InShared> Spot<T> {
    /// Element `index` of the array that starts at `offset`.
    #[inline(always)]
    fn new(offset: usize, index: usize) -> Self {
        Self(thread::shared_offset() + offset as u32 + index as u32 * size_of::<T>() as u32, PhantomData)
    }

    #[inline(always)]
    pub fn get(self) -> T {
        // SAFETY: see the type.
        unsafe { T::load_shared(self.0) }
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        // SAFETY: see the type.
        unsafe { value.store_shared(self.0) }
    }
}

impl Spot<u32> {
    /// Adds to it at a stroke, and returns what it held.
    #[inline(always)]
    pub fn fetch_add(self, value: u32) -> u32 {
        // SAFETY: see the type.
        unsafe { thread::fetch_add(self.0, value) }
    }
}

/// Only a kernel that was launched with room for the board and its notes may make one.
pub struct Shared<R>(PhantomData<R>);

impl<R: Stored> Shared<R> {
    /// # Safety
    /// See the type.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    fn word_of_note(&self, k: usize, field: usize) -> Spot<u32> {
        Spot::new(size_of::<Board<R>>() + field, k * (size_of::<Note>() / 4))
    }

    /// Only the fields that are used are read.
    #[inline(always)]
    pub fn note(&self, k: usize) -> Note {
        Note {
            active: self.word_of_note(k, offset_of!(Note, active)).get(),
            dry: self.word_of_note(k, offset_of!(Note, dry)).get(),
            warm: self.word_of_note(k, offset_of!(Note, warm)).get(),
            solid: self.word_of_note(k, offset_of!(Note, solid)).get(),
            flags: self.word_of_note(k, offset_of!(Note, flags)).get(),
        }
    }

    /// The whole warp writes the same.
    #[inline(always)]
    pub fn set_note(&self, k: usize, note: Note) {
        self.word_of_note(k, offset_of!(Note, active)).set(note.active);
        self.word_of_note(k, offset_of!(Note, dry)).set(note.dry);
        self.word_of_note(k, offset_of!(Note, warm)).set(note.warm);
        self.word_of_note(k, offset_of!(Note, solid)).set(note.solid);
        self.word_of_note(k, offset_of!(Note, flags)).set(note.flags);
    }

    /// The levels that have any of the `wanted` flags.
    #[inline(always)]
    pub fn extent(&self, levels: usize, wanted: u32) -> Option<Extent> {
        let (mut first, mut bottom, mut top) = (0, u32::MAX, 0);
        while first < levels as u32 {
            let k = (first + thread::lane() as u32).min(levels as u32 - 1);
            let found = ballot(self.note(k as usize).flags & wanted != 0);
            if found != 0 {
                (bottom, top) = (bottom.min(first + found.trailing_zeros()), first + found.ilog2());
            }
            first += LANES as u32;
        }
        (bottom <= top).then_some(Extent { bottom: bottom as usize, top: top.min(levels as u32 - 1) as usize })
    }

    /// Waits for the block, and says whether any warp has this lane among its `bad` ones, if any warp has any.
    #[inline(always)]
    pub fn pool(&self, warp: usize, bad: u32, too_thin: bool) -> Option<bool> {
        let found = |warp| Spot::<u32>::new(offset_of!(Board<R>, bad), too_thin as usize * WARPS + warp);
        found(warp).set(bad);
        thread::barrier();
        let any = Flag(found(thread::lane().min(WARPS - 1)).get() != 0).any();
        any.then(|| (0..WARPS).any(|warp| found(warp).get() >> thread::lane() & 1 == 1))
    }

    /// The number of listed cells of a kind.
    #[inline(always)]
    pub fn count(&self, kind: usize) -> Spot<u32> {
        Spot::new(offset_of!(Board<R>, counts), kind)
    }

    /// This lane's share of wrf3.0's minor step.
    #[inline(always)]
    pub fn share(&self) -> Spot<R> {
        Spot::new(offset_of!(Board<R>, share), thread::lane())
    }

    /// What landed in this lane.
    #[inline(always)]
    pub fn landed(&self, species: Species) -> Spot<R> {
        Spot::new(offset_of!(Board<R>, landed), species as usize * LANES + thread::lane())
    }

    /// This lane's surface fields. Only one warp may use them.
    #[inline(always)]
    pub fn surface(&mut self) -> &mut Surface<R> {
        let board = thread::shared_memory().cast::<Board<R>>();
        // SAFETY: see the type; each lane has its own.
        unsafe { &mut *(&raw mut (*board).surface).cast::<Surface<R>>().add(thread::lane()) }
    }
}
