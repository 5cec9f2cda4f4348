//! A thread's scratch memory: the profiles of one block of columns, level by level.

use std::slice;

use crate::number::Lanes;
use crate::scheme::{Column, Diagnostic, Profile, Rate};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "read as vectors")] [u8; 64]);

/// Memory that outlives a call. It grows with the number of levels, never with that of columns.
#[derive(Default)]
pub struct Memory(Vec<CacheLine>);

/// The number of profiles before the rates.
const PROFILES: usize = 23;

#[inline(always)]
const fn slot(profile: Profile) -> usize {
    match profile {
        Profile::Theta => 0,
        Profile::Exner => 1,
        Profile::Temperature => 2,
        Profile::InitialVapour => 3,
        Profile::Vapour => 4,
        Profile::Cloud => 5,
        Profile::Falling(species) => 6 + species as usize,
        Profile::Density => 9,
        Profile::Pressure => 10,
        Profile::Thickness => 11,
        Profile::Fallen(species) => 12 + species as usize,
        Profile::Melted => 15,
        Profile::Courant(species) => 16 + species as usize,
        Profile::Diagnostic(diagnostic) => 19 + diagnostic as usize,
        Profile::Rate(rate) => PROFILES + rate as usize,
    }
}

/// The profiles of as many columns as `V` has lanes.
pub struct Scratch<'a, V, const RATES: bool> {
    values: &'a mut [V],
    levels: usize,
    wanted: [bool; 4],
}

impl<'a, V: Lanes, const RATES: bool> Scratch<'a, V, RATES> {
    const SLOTS: usize = if RATES { PROFILES + Rate::COUNT } else { PROFILES };

    /// `wanted` says which diagnostics the caller asked for.
    pub fn new(memory: &'a mut Memory, levels: usize, wanted: [bool; 4]) -> Self {
        const { assert!(align_of::<V>() <= align_of::<CacheLine>()) };
        let lines = (levels * Self::SLOTS * size_of::<V>()).div_ceil(size_of::<CacheLine>());
        if memory.0.len() < lines {
            memory.0.resize(lines, CacheLine([0; 64]));
        }
        // SAFETY: the memory is large enough and aligned, and any bits are a vector of floats.
        let values = unsafe { slice::from_raw_parts_mut(memory.0.as_mut_ptr().cast(), levels * Self::SLOTS) };
        Self { values, levels, wanted }
    }

    /// The same profiles under a fresh borrow, which a function can keep in registers.
    #[inline(always)]
    pub fn borrowed(&mut self) -> Scratch<'_, V, RATES> {
        Scratch { values: self.values, levels: self.levels, wanted: self.wanted }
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
        self.values[k * Self::SLOTS..][..Self::SLOTS][slot(profile)]
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: V) {
        self.values[k * Self::SLOTS..][..Self::SLOTS][slot(profile)] = value;
    }

    #[inline(always)]
    fn wants(&self, diagnostic: Diagnostic) -> bool {
        self.wanted[diagnostic as usize]
    }
}
