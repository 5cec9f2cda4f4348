//! The block's [`Board`] and [`Note`]s in shared memory, as one thread uses them. The schedule puts
//! a barrier between any warp's write and another's read.

use core::marker::PhantomData;

use crate::launch::{Board, LANES, Note, WARPS};
use crate::number::{Flag, Mask};
use crate::scheme::fall::Extent;
use crate::scheme::{Species, Surface};
use crate::thread::{self, ballot};

/// The flags of a [`Note`]. Those of the species that fall are [`holds`].
pub const ACTIVE: u32 = 8;
pub const WARM: u32 = 16;

#[inline(always)]
pub const fn holds(species: Species) -> u32 {
    1 << species as u32
}

/// Only a kernel that was launched with room for the board and its notes may make one.
pub struct Shared<R>(PhantomData<R>);

impl<R> Shared<R> {
    /// # Safety
    /// See the type.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    fn board(&self) -> *mut Board<R> {
        thread::shared_memory().cast()
    }

    #[inline(always)]
    pub fn note(&self, k: usize) -> Note {
        // SAFETY: see the type.
        unsafe { *self.board().add(1).cast::<Note>().add(k) }
    }

    #[inline(always)]
    pub fn set_note(&self, k: usize, note: Note) {
        if thread::lane() == 0 {
            // SAFETY: see the type.
            unsafe { *self.board().add(1).cast::<Note>().add(k) = note };
        }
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

    /// Waits for the block, and says whether any warp found this lane `bad`, if that goes for any lane.
    #[inline(always)]
    pub fn pool(&self, warp: usize, bad: Flag, too_thin: bool) -> Option<bool> {
        // SAFETY: see the type.
        unsafe {
            let found = (&raw mut (*self.board()).bad[too_thin as usize]).cast::<u32>();
            let mine = ballot(bad.0);
            if thread::lane() == 0 {
                *found.add(warp) = mine;
            }
            thread::barrier();
            let of_a_warp = *found.add(thread::lane().min(WARPS - 1));
            Flag(of_a_warp != 0).any().then(|| (0..WARPS).any(|warp| *found.add(warp) >> thread::lane() & 1 == 1))
        }
    }

    /// The number of cells that need a step.
    #[inline(always)]
    pub fn cells(&self) -> *mut u32 {
        // SAFETY: see the type.
        unsafe { &raw mut (*self.board()).cells }
    }

    /// What landed in this lane.
    #[inline(always)]
    pub fn landed(&mut self, species: Species) -> &mut R {
        // SAFETY: see the type; each lane has its own.
        unsafe { &mut *(&raw mut (*self.board()).landed[species as usize]).cast::<R>().add(thread::lane()) }
    }

    /// This lane's surface fields. Only one warp may use them.
    #[inline(always)]
    pub fn surface(&mut self) -> &mut Surface<R> {
        // SAFETY: see the type; each lane has its own.
        unsafe { &mut *(&raw mut (*self.board()).surface).cast::<Surface<R>>().add(thread::lane()) }
    }
}
