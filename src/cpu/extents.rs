//! The ranges of levels in which a pack has each condensate, outside which most work is skipped.

use std::ops::Range;

use wsm5_physics::layout::MAX_LEVELS;
use wsm5_physics::number::{Mask, Real};
use wsm5_physics::{Cell, Species, Water};

/// For each kind of condensate, the levels from the lowest to the highest at which any column has some.
///
/// Its words hold a count of [`BITS`] for each kind, so that a level costs a few instructions and no branch.
#[derive(Clone, Copy, Default)]
pub struct Extents {
    /// 1 once the kind has been met.
    met: u64,
    /// The levels since it was first met, and since it was last met.
    since_first: u64,
    since_last: u64,
    /// The next level.
    end: usize,
}

const BITS: usize = 64 / (Water::ALL.len() - 1);
const COUNT: u64 = (1 << BITS) - 1;
const _: () = assert!(MAX_LEVELS as u64 <= COUNT);

/// Where a condensate's count lies in a word.
#[inline(always)]
fn shift(water: Water) -> usize {
    BITS * (water as usize - Water::Cloud as usize)
}

impl Extents {
    /// Takes in the cell at level `k`, which follows the last. Negative condensate counts too.
    #[inline(always)]
    pub fn include<V: Real, S: Species>(&mut self, k: usize, cell: &Cell<V, S>) {
        let mut present = 0;
        each!(S::CONDENSATES, |water| present |= u64::from(cell[water].has_bits().any()) << shift(water));
        self.met |= present;
        self.since_first += self.met;
        self.since_last = (self.since_last + self.met) & !(present * COUNT);
        self.end = k + 1;
    }

    #[inline(always)]
    pub fn of(&self, water: Water) -> Range<usize> {
        let [first, last] = [self.since_first >> shift(water) & COUNT, self.since_last >> shift(water) & COUNT];
        if first == 0 { 0..0 } else { self.end - first as usize..self.end - last as usize }
    }
}

/// The shortest range of levels that contains two others.
#[inline(always)]
pub fn hull(first: Range<usize>, second: Range<usize>) -> Range<usize> {
    match (first.is_empty(), second.is_empty()) {
        (true, _) => second,
        (_, true) => first,
        _ => first.start.min(second.start)..first.end.max(second.end),
    }
}
