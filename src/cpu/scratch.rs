//! A thread's scratch memory: the profiles of one block of columns, level by level.

use std::collections::TryReserveError;
use std::marker::PhantomData;
use std::slice;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::plain::LevelData;
use wsm5_physics::{Column, Environment, GHOST_LEVELS, Profile, Species, Term, Water, Wsm6};

use super::ahead::{Ahead, LINE};
use crate::simd::Lanes;

/// The levels that are packed at a time, where cells are packed into full vectors.
pub const BATCH: usize = 64;

/// The vectors in a row of their queue: a batch, two of filler, and one more so that rows do not share
/// the sets of the cache.
pub const ROW: usize = BATCH + 3;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct CacheLine(#[expect(dead_code, reason = "read as vectors")] [u8; 64]);

/// Memory that outlives a call. It grows with the numbers of levels and of terms, never with that of columns.
#[derive(Default)]
pub struct Memory(Vec<CacheLine>);

impl Memory {
    /// Makes room for a tile, in the scheme with the most species and in the widest vectors.
    pub fn reserve<T>(&mut self, tile: &RawArrays<T>) -> Result<(), TryReserveError> {
        let terms = tile.terms().count();
        let lines = (tile.levels + GHOST_LEVELS + ROW) * (Slots::<Wsm6>::COUNT + terms);
        self.0.try_reserve_exact(lines.saturating_sub(self.0.len()))?;
        self.0.resize(lines.max(self.0.len()), CacheLine([0; 64]));
        Ok(())
    }

    /// All of it, with whatever it held before.
    #[inline(always)]
    pub fn vectors<V: Lanes>(&mut self) -> &mut [V] {
        const { assert!(size_of::<V>() <= size_of::<CacheLine>()) };
        // SAFETY: the memory is large enough and aligned, and any bits are a vector of floats.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len()) }
    }

    /// The same as levels of the plain column. A level of vectors is larger, so there are enough for the tile.
    pub fn plain_levels<R: Lanes>(&mut self) -> &mut [LevelData<R>] {
        const { assert!(size_of::<LevelData<R>>() <= Slots::<Wsm6>::COUNT * size_of::<CacheLine>()) };
        let levels = size_of_val(&*self.0) / size_of::<LevelData<R>>();
        // SAFETY: the memory is large enough and aligned, and any bits are floats.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), levels) }
    }
}

/// The places of a level's profiles. Those that are never alive at once share one, which keeps a block in the
/// nearer caches.
pub struct Slots<S>(PhantomData<S>);

impl<S: Species> Slots<S> {
    const TEMPERATURE: usize = 0;
    const WATER: usize = Self::TEMPERATURE + 1;
    const ENVIRONMENT: usize = Self::WATER + S::WATERS.len();
    /// The number that a cell's step uses. They come first.
    pub const OF_A_CELL: usize = Self::ENVIRONMENT + Environment::ALL.len();
    pub const THETA: usize = Self::OF_A_CELL + 1;
    pub const EXNER: usize = Self::THETA + 1;
    const FALLEN: usize = Self::EXNER + 1;
    /// The semi-Lagrangian falls come one after the other, and share four.
    const INTERFACES: usize = Self::FALLEN + S::FALLING.len();
    const CONTENT: usize = Self::INTERFACES + 1;
    pub const STRETCHED: usize = Self::CONTENT + 1;
    pub const SLOPE: usize = Self::STRETCHED + 1;
    const COUNT: usize = {
        assert!(Self::INTERFACES + S::FALL_GROUPS.len() <= Self::SLOPE + 1, "the upwind fall needs one for each");
        Self::SLOPE + 1
    };

    #[inline(always)]
    pub fn of(profile: Profile) -> usize {
        match profile {
            Profile::Temperature => Self::TEMPERATURE,
            Profile::Water(water) => Self::WATER + water as usize,
            Profile::Thickness => Self::OF_A_CELL,
            // So where nothing has a distance, nothing has fallen.
            Profile::Distance(species) | Profile::Fallen(species) => Self::FALLEN + species.among_falling(),
            Profile::InterfaceDistance(_) => Self::INTERFACES,
            Profile::Content(_) => Self::CONTENT,
            Profile::Courant(species) => Self::INTERFACES + species.among_falling(),
            Profile::Environment(what) => Self::ENVIRONMENT + what as usize,
        }
    }

    /// The same, for reading. In a call of one minor step the first temperature and vapour need no copy.
    #[inline(always)]
    pub fn to_read(profile: Profile, one_step: bool) -> usize {
        match profile {
            Profile::Environment(Environment::InitialTemperature) if one_step => Self::TEMPERATURE,
            Profile::Environment(Environment::InitialVapour) if one_step => Self::WATER + Water::Vapour as usize,
            _ => Self::of(profile),
        }
    }
}

/// The terms that the caller asked for, and their order in scratch.
pub struct Terms {
    places: [Option<u8>; Term::COUNT],
    pub count: usize,
}

impl Terms {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let mut places = [None; _];
        let count = tile.terms().zip(0..).map(|(term, place)| places[term.number()] = Some(place)).count();
        Self { places, count }
    }

    #[inline(always)]
    pub fn place(&self, term: Term) -> Option<usize> {
        self.places[term.number()].map(usize::from)
    }
}

/// The profiles of as many columns as `V` has lanes.
pub struct Scratch<'a, V, S> {
    values: &'a mut [V],
    /// The values of the terms, level by level.
    sums: &'a mut [V],
    pub terms: &'a Terms,
    levels: usize,
    pub one_step: bool,
    pub ahead: &'a Ahead,
    species: PhantomData<S>,
}

impl<'a, V: Lanes, S: Species> Scratch<'a, V, S> {
    /// It takes what it needs from the front of `memory`.
    #[inline(always)]
    pub fn new(memory: &mut &'a mut [V], levels: usize, one_step: bool, terms: &'a Terms, ahead: &'a Ahead) -> Self {
        let mut take = |count| memory.split_off_mut(..count).expect("the memory was reserved for this tile");
        let (values, sums) = (take((levels + GHOST_LEVELS) * Slots::<S>::COUNT), take(levels * terms.count));
        let mut scratch = Self { values, sums, terms, levels, one_step, ahead, species: PhantomData };
        scratch.set(Profile::Thickness, levels, V::zero());
        scratch
    }

    /// The same profiles under a fresh borrow, which a function can keep in registers.
    #[inline(always)]
    pub fn borrowed(&mut self) -> Scratch<'_, V, S> {
        Scratch { values: self.values, sums: self.sums, ..*self }
    }

    /// What one of the [`Slots`] holds at level `k`.
    #[inline(always)]
    pub fn at(&self, slot: usize, k: usize) -> V {
        assert!(k < self.levels + GHOST_LEVELS && slot < Slots::<S>::COUNT);
        // SAFETY: there are so many values for each level.
        unsafe { *self.values.get_unchecked(k * Slots::<S>::COUNT + slot) }
    }

    #[inline(always)]
    pub fn put(&mut self, slot: usize, k: usize, value: V) {
        assert!(k < self.levels + GHOST_LEVELS && slot < Slots::<S>::COUNT);
        // SAFETY: there are so many values for each level.
        unsafe { *self.values.get_unchecked_mut(k * Slots::<S>::COUNT + slot) = value };
    }

    /// The terms of level `k`, each in its [place](Terms::place).
    #[inline(always)]
    pub fn sums(&mut self, k: usize) -> &mut [V] {
        &mut self.sums[k * self.terms.count..][..self.terms.count]
    }

    /// To be called for each level of a pass that mostly does arithmetic.
    #[inline(always)]
    pub fn look_ahead(&self) {
        // At this pace a storm's strip lasts for about as long as the next takes to arrive.
        self.ahead.advance((2 * size_of::<V>()).div_ceil(LINE));
    }
}

impl<V: Lanes, S: Species> Column<V> for Scratch<'_, V, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> usize { self.levels }
        fn get(&self, profile: Profile, k: usize) -> V { self.at(Slots::<S>::to_read(profile, self.one_step), k) }
        fn set(&mut self, profile: Profile, k: usize, value: V) { self.put(Slots::<S>::of(profile), k, value) }
        fn stored_shape(&self, _: wsm5_physics::Water, k: usize) -> Option<[V; 2]> { Some([self.at(Slots::<S>::STRETCHED, k), self.at(Slots::<S>::SLOPE, k)]) }
        fn keeps_terms(&self) -> bool { !self.sums.is_empty() }
        fn keeps(&self, term: Term) -> bool { self.terms.place(term).is_some() }
    }

    #[inline(always)]
    fn add_to_term(&mut self, term: Term, k: usize, value: V) {
        if let Some(place) = self.terms.place(term) {
            let sum = &mut self.sums[k * self.terms.count + place];
            *sum = *sum + value;
        }
    }

    #[inline(always)]
    fn clear_term(&mut self, term: Term, k: usize) {
        if let Some(place) = self.terms.place(term) {
            self.sums(k)[place] = V::zero();
        }
    }
}
