//! A thread's scratch memory: the profiles of one block of columns, level by level.

use std::slice;

use super::ahead::Ahead;
use crate::number::Lanes;
use crate::scheme::{Column, Diagnostic, LID, Profile, Rate};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "read as vectors")] [u8; 64]);

/// Memory that outlives a call. It grows with the number of levels, never with that of columns.
#[derive(Default)]
pub struct Memory(Vec<CacheLine>);

impl Memory {
    /// So many vectors, with whatever they held before.
    #[inline(always)]
    pub fn vectors<V: Lanes>(&mut self, count: usize) -> &mut [V] {
        const { assert!(align_of::<V>() <= align_of::<CacheLine>()) };
        let lines = (count * size_of::<V>()).div_ceil(size_of::<CacheLine>());
        if self.0.len() < lines {
            self.grow(lines);
        }
        // SAFETY: the memory is large enough and aligned, and any bits are a vector of floats.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), count) }
    }

    #[cold]
    fn grow(&mut self, lines: usize) {
        self.0.resize(lines, CacheLine([0; 64]));
    }
}

/// The number of profiles that a cell's step uses. They come first.
pub const CELL_PROFILES: usize = 12;

/// The number of profiles before the rates.
const PROFILES: usize = 21;

/// A profile's place among those of its level. Those that are never alive at once share one, which
/// keeps a block in the nearer caches.
#[inline(always)]
pub const fn slot(profile: Profile) -> usize {
    match profile {
        Profile::Temperature => 0,
        Profile::Vapour => 1,
        Profile::Cloud => 2,
        Profile::Falling(species) => 3 + species as usize,
        Profile::Density => 6,
        Profile::Pressure => 7,
        Profile::InitialTemperature => 8,
        Profile::InitialVapour => 9,
        Profile::RainBeforeFall => 10,
        Profile::Melted => 11,
        Profile::Thickness => CELL_PROFILES,
        Profile::Theta => 13,
        Profile::Exner => 14,
        // So where nothing drops, nothing has fallen.
        Profile::Drop(species) | Profile::Fallen(species) => 15 + species as usize,
        // The species fall one after the other.
        Profile::FaceDrop(_) => 18,
        Profile::Content(_) => 19,
        Profile::Slope(_) => 20,
        Profile::Courant(species) => 18 + species as usize,
        Profile::Diagnostic(diagnostic) => 15 + diagnostic as usize,
        Profile::Rate(rate) => PROFILES + rate as usize,
    }
}

/// The same, for reading. In a call of one minor step the first temperature and vapour need no copy.
#[inline(always)]
pub const fn slot_to_read(profile: Profile, one_step: bool) -> usize {
    match profile {
        Profile::InitialTemperature if one_step => slot(Profile::Temperature),
        Profile::InitialVapour if one_step => slot(Profile::Vapour),
        _ => slot(profile),
    }
}

/// The profiles of as many columns as `V` has lanes.
pub struct Scratch<'a, V, const RATES: bool> {
    values: &'a mut [V],
    levels: usize,
    pub one_step: bool,
    wanted: [bool; 4],
    pub ahead: &'a Ahead,
}

impl<'a, V: Lanes, const RATES: bool> Scratch<'a, V, RATES> {
    const SLOTS: usize = if RATES { PROFILES + Rate::COUNT } else { PROFILES };

    /// `wanted` says which diagnostics the caller asked for.
    #[inline(always)]
    pub fn new(memory: &'a mut Memory, levels: usize, one_step: bool, wanted: [bool; 4], ahead: &'a Ahead) -> Self {
        let mut scratch =
            Self { values: memory.vectors((levels + LID) * Self::SLOTS), levels, one_step, wanted, ahead };
        scratch.set(Profile::Thickness, levels, V::zero());
        scratch
    }

    /// The same profiles under a fresh borrow, which a function can keep in registers.
    #[inline(always)]
    pub fn borrowed(&mut self) -> Scratch<'_, V, RATES> {
        Scratch { values: self.values, ..*self }
    }
}

impl<V: Lanes, const RATES: bool> Column<V> for Scratch<'_, V, RATES> {
    const KEEPS_RATES: bool = RATES;

    #[inline(always)]
    fn levels(&self) -> usize {
        self.levels
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> V {
        assert!(k < self.levels + LID && slot(profile) < Self::SLOTS);
        // SAFETY: there are `SLOTS` values for each level.
        unsafe { *self.values.get_unchecked(k * Self::SLOTS + slot_to_read(profile, self.one_step)) }
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: V) {
        assert!(k < self.levels + LID && slot(profile) < Self::SLOTS);
        // SAFETY: there are `SLOTS` values for each level.
        unsafe { *self.values.get_unchecked_mut(k * Self::SLOTS + slot(profile)) = value };
    }

    #[inline(always)]
    fn wants(&self, diagnostic: Diagnostic) -> bool {
        self.wanted[diagnostic as usize]
    }

    #[inline(always)]
    fn between_levels(&self) {
        // At this pace a storm's strip lasts for about as long as the next takes to arrive.
        self.ahead.advance((3 * size_of::<V>()).div_ceil(64));
    }
}
