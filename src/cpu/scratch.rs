//! A thread's scratch memory, which holds the profiles of one [pack](super::pack) of columns, level by level.

use std::collections::TryReserveError;
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::{Log, Mask, Real};
use wsm5_physics::plain::LevelData;
use wsm5_physics::{Column, Density, Environment, GHOST_LEVELS, Profile, Species, Term, Water};

use super::coefficients::KeptCoefficients;
use super::prefetch::{CACHE_LINE, Prefetcher};
use crate::simd::{Lanes, Pair};

/// The number of levels whose active cells are [queued](super::queue) together.
pub const QUEUED_LEVELS: usize = 64;

/// The vectors in a row of the queue: one for each level, two of padding, and one more so that the rows start in
/// different sets of the cache.
pub const QUEUE_LENGTH: usize = QUEUED_LEVELS + 3;

/// The rows of the queue, without those of the terms: the grid points, and their cells as the step changes them.
pub const QUEUE_ROWS: usize = slot::OF_A_POINT + slot::OF_A_CELL;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct CacheLine(#[expect(dead_code, reason = "read as vectors")] [u8; CACHE_LINE]);

impl CacheLine {
    /// Gives some `memory` at least so many `lines`.
    pub fn grow(memory: &mut Vec<Self>, lines: usize) -> Result<(), TryReserveError> {
        memory.try_reserve_exact(lines.saturating_sub(memory.len()))?;
        memory.resize(lines.max(memory.len()), Self([0; _]));
        Ok(())
    }
}

/// Memory that is kept between calls. It grows with the numbers of levels and of terms, never with that of columns.
#[derive(Default)]
pub struct Memory {
    lines: Vec<CacheLine>,
    coefficients: KeptCoefficients,
}

impl Memory {
    /// Makes room for a tile, in the widest vectors.
    pub fn reserve<T>(&mut self, tile: &RawArrays<T>) -> Result<(), TryReserveError> {
        let terms = tile.terms().count();
        let lines = (tile.levels + GHOST_LEVELS) * (slot::COUNT + terms) + QUEUE_LENGTH * (QUEUE_ROWS + terms);
        CacheLine::grow(&mut self.lines, lines)?;
        self.coefficients.reserve()
    }

    /// The scratch as vectors, with whatever values it held before, and the coefficients.
    #[inline(always)]
    pub fn vectors<V: Lanes>(&mut self) -> (&mut [V], &mut KeptCoefficients) {
        const { assert!(size_of::<V>() <= CACHE_LINE) };
        // SAFETY: the memory is large enough and aligned, and any bits are a vector of floats.
        (unsafe { slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.lines.len()) }, &mut self.coefficients)
    }

    /// The scratch as the levels of a plain column.
    pub fn plain_levels<V: Lanes>(&mut self) -> &mut [LevelData<V>] {
        const { assert!(size_of::<LevelData<V>>() <= slot::COUNT * CACHE_LINE) };
        // SAFETY: the memory is large enough and aligned, and a level consists of floats alone.
        unsafe { slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.lines.len() / slot::COUNT) }
    }
}

/// The position of each profile among the vectors of a level. Profiles that are never needed at the same time share
/// one, which keeps a pack in the first-level cache.
pub mod slot {
    use super::{Environment, Profile, Species, Water};

    pub const TEMPERATURE: usize = 0;
    const WATER: usize = TEMPERATURE + 1;
    /// The number that hold a `Cell`. They come first.
    pub const OF_A_CELL: usize = WATER + Water::ALL.len();
    /// log₂ρ, which the fall speeds, the processes and the radii all need.
    pub const LOG_DENSITY: usize = OF_A_CELL + Environment::ALL.len();
    /// The number that hold a `GridPoint`, which is a cell and its environment.
    pub const OF_A_POINT: usize = LOG_DENSITY + 1;
    pub const THICKNESS: usize = OF_A_POINT;
    pub const THETA: usize = THICKNESS + 1;
    pub const EXNER: usize = THETA + 1;
    const FALLEN: usize = EXNER + 1;
    /// The fall groups sediment one after the other, and so share the slots from here on.
    pub const INTERFACE: usize = FALLEN + Water::Graupel.among_falling() + 1;
    /// The thickness of a layer after its fall.
    pub const STRETCHED: usize = INTERFACE + 1;
    /// These are two each, for a group's lead and its companion.
    const CONTENT: usize = STRETCHED + 1;
    const SLOPE: usize = CONTENT + 2;
    /// It is odd, so that a profile is spread over all sets of the cache.
    pub const COUNT: usize = (SLOPE + 2) | 1;
    /// The new θ, a radius or the reflectivity, on its way to the caller.
    pub const RESULT: usize = INTERFACE;

    #[inline(always)]
    pub const fn water(water: Water) -> usize {
        WATER + water as usize
    }

    #[inline(always)]
    pub const fn environment(what: Environment) -> usize {
        OF_A_CELL + what as usize
    }

    #[inline(always)]
    pub fn slope<S: Species>(species: Water) -> usize {
        SLOPE + usize::from(S::lead(species) != species)
    }

    #[inline(always)]
    pub fn of<S: Species>(profile: Profile) -> usize {
        match profile {
            Profile::Temperature => TEMPERATURE,
            Profile::Water(kind) => water(kind),
            Profile::Environment(what) => environment(what),
            Profile::Thickness => THICKNESS,
            // So at a level where the distance is 0 and which sedimentation never visits, nothing has fallen.
            Profile::Distance(species) | Profile::Fallen(species) => FALLEN + species.among_falling(),
            Profile::InterfaceDistance(_) => INTERFACE,
            Profile::Content(species) => CONTENT + usize::from(S::lead(species) != species),
            Profile::Courant(species) => INTERFACE + species.among_falling(),
        }
    }

    /// The same, for reading. In a call of one minor step the initial temperature and vapour need no copy.
    #[inline(always)]
    pub fn to_read<S: Species>(profile: Profile, one_step: bool) -> usize {
        match profile {
            Profile::Environment(Environment::InitialTemperature) if one_step => TEMPERATURE,
            Profile::Environment(Environment::InitialVapour) if one_step => water(Water::Vapour),
            _ => of::<S>(profile),
        }
    }
}

/// The density of a grid point, given what is `in_slot` there.
#[inline(always)]
pub fn stored_density<R: Real>(in_slot: impl Fn(usize) -> R) -> Density<R> {
    Density::with_log(in_slot(slot::environment(Environment::Density)), Log::from_log2(in_slot(slot::LOG_DENSITY)))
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

/// Equally spaced vectors in scratch, one for each level. With a stride of 0, all levels have the same.
#[derive(Clone, Copy)]
pub struct Strided<'a, V> {
    pub values: &'a [V],
    pub stride: usize,
}

impl<V: Lanes> Strided<'_, V> {
    /// The values at some `levels`.
    #[inline(always)]
    pub fn at(self, levels: Range<usize>) -> impl DoubleEndedIterator<Item = V> + ExactSizeIterator {
        assert!(levels.is_empty() || (levels.end - 1) * self.stride < self.values.len());
        // SAFETY: the highest level was just checked, which spares the loop a check of each.
        levels.map(move |k| unsafe { *self.values.get_unchecked(k * self.stride) })
    }

    /// What is left of some `levels` without those at either end at which no lane passes a `test`. If that is
    /// nothing, it is `0..0`.
    #[inline(always)]
    pub fn trimmed(self, levels: Range<usize>, test: impl Fn(V) -> V::Mask) -> Range<usize> {
        let (mut start, mut end) = (levels.start, levels.end);
        for value in self.at(levels).rev() {
            if test(value).any() {
                break;
            }
            end -= 1;
        }
        for value in self.at(start..end) {
            if test(value).any() {
                return start..end;
            }
            start += 1;
        }
        0..0
    }
}

/// The profiles of as many columns as `V` has lanes.
pub struct Scratch<'a, V, S> {
    /// Indexed by level, the ghost levels included, and then by [`slot`].
    pub values: &'a mut [[V; slot::COUNT]],
    /// The values of the terms, level by level.
    sums: &'a mut [V],
    pub terms: &'a Terms,
    pub one_step: bool,
    pub prefetcher: &'a Prefetcher,
    species: PhantomData<S>,
}

impl<'a, V: Lanes, S: Species> Scratch<'a, V, S> {
    /// Takes what it needs from the front of `memory`.
    #[inline(always)]
    pub fn new(
        memory: &mut &'a mut [V],
        levels: usize,
        one_step: bool,
        terms: &'a Terms,
        prefetcher: &'a Prefetcher,
    ) -> Self {
        let mut take = |count| memory.split_off_mut(..count).expect("the memory was reserved for this tile");
        let (values, sums) = (take((levels + GHOST_LEVELS) * slot::COUNT), take(levels * terms.count));
        let values = values.as_chunks_mut().0;
        values[levels][slot::THICKNESS] = V::zero();
        Self { values, sums, terms, one_step, prefetcher, species: PhantomData }
    }

    /// The same profiles under a fresh borrow, whose pointers a function can keep in registers.
    #[inline(always)]
    pub fn borrowed(&mut self) -> Scratch<'_, V, S> {
        Scratch { values: self.values, sums: self.sums, ..*self }
    }

    /// What a [`slot`] holds at every level.
    #[inline(always)]
    pub fn profile(&self, slot: usize) -> Strided<'_, V> {
        Strided { values: &self.values.as_flattened()[slot..], stride: slot::COUNT }
    }

    /// The term in some [place](Terms::place) at every level.
    #[inline(always)]
    pub fn term(&self, place: usize) -> Strided<'_, V> {
        Strided { values: &self.sums[place..], stride: self.terms.count }
    }

    /// The terms at some levels.
    #[inline(always)]
    pub fn sums(&mut self, levels: Range<usize>) -> &mut [V] {
        &mut self.sums[levels.start * self.terms.count..levels.end * self.terms.count]
    }
}

impl<V: Lanes, S: Species> Column<V> for Scratch<'_, V, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> usize { self.values.len() - GHOST_LEVELS }
        fn get(&self, profile: Profile, k: usize) -> V { self.values[k][slot::to_read::<S>(profile, self.one_step)] }
        fn set(&mut self, profile: Profile, k: usize, value: V) { self.values[k][slot::of::<S>(profile)] = value }
        fn keeps_terms(&self) -> bool { !self.sums.is_empty() }
        fn keeps(&self, term: Term) -> bool { self.terms.place(term).is_some() }
    }

    #[inline(always)]
    fn density(&self, k: usize) -> Density<V> {
        stored_density(|slot| self.values[k][slot])
    }

    #[inline(always)]
    fn shape(&self, species: Water, k: usize) -> [V; 2] {
        [self.values[k][slot::STRETCHED], self.values[k][slot::slope::<S>(species)]]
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
            self.sums[k * self.terms.count + place] = V::zero();
        }
    }
}

/// Two neighbouring levels of scratch, computed at once as a [`Pair`]. As a [`Column`] it has the one level 0.
pub struct TwoLevels<'a, V, S> {
    /// The top of an odd number of levels is alone, and stands for both.
    values: &'a mut [[V; slot::COUNT]],
    species: PhantomData<S>,
}

impl<'a, V: Lanes, S: Species> TwoLevels<'a, V, S> {
    /// Some `levels`, two at a time.
    #[inline(always)]
    pub fn of(scratch: &'a mut Scratch<V, S>, levels: Range<usize>) -> impl Iterator<Item = Self> {
        scratch.values[levels].chunks_mut(2).map(|values| Self { values, species: PhantomData })
    }

    #[inline(always)]
    pub fn at(&self, slot: usize) -> Pair<V> {
        Pair(self.values[0][slot], self.values[self.values.len() - 1][slot])
    }

    #[inline(always)]
    pub fn put(&mut self, slot: usize, value: Pair<V>) {
        self.values[0][slot] = value.0;
        self.values[self.values.len() - 1][slot] = value.1;
    }
}

impl<V: Lanes, S: Species> Column<Pair<V>> for TwoLevels<'_, V, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> usize { 1 }
        fn get(&self, profile: Profile, _: usize) -> Pair<V> { self.at(slot::of::<S>(profile)) }
        fn set(&mut self, profile: Profile, _: usize, value: Pair<V>) { self.put(slot::of::<S>(profile), value) }
        fn density(&self, _: usize) -> Density<Pair<V>> { stored_density(|slot| self.at(slot)) }
        fn shape(&self, _: Water, _: usize) -> [Pair<V>; 2] { unreachable!("layers are remapped one at a time") }
        fn keeps_terms(&self) -> bool { false }
        fn keeps(&self, _: Term) -> bool { false }
        fn add_to_term(&mut self, _: Term, _: usize, _: Pair<V>) {}
        fn clear_term(&mut self, _: Term, _: usize) {}
    }
}
