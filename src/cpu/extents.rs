//! The ranges of levels in which a pack has each condensate, outside which most work is skipped.

use std::hint::select_unpredictable;
use std::ops::Range;

use wsm5_physics::number::{Mask, Real};
use wsm5_physics::{Cell, Species, Water};

/// For each kind of condensate, the levels from the lowest to the highest at which any column has some.
#[derive(Clone, Copy, Default)]
pub struct Extents([(usize, usize); Water::ALL.len()]);

impl Extents {
    /// Takes in the cell at level `k`, which is higher than those before. Negative condensate counts too.
    #[inline(always)]
    pub fn include<V: Real, S: Species>(&mut self, k: usize, cell: &Cell<V, S>) {
        each!(S::CONDENSATES, |water| {
            let (start, end) = &mut self.0[water as usize];
            *start = select_unpredictable(*end == 0, k, *start);
            *end = select_unpredictable(cell[water].has_bits().any(), k + 1, *end);
        });
    }

    #[inline(always)]
    pub fn of(&self, water: Water) -> Range<usize> {
        let (start, end) = self.0[water as usize];
        start.min(end)..end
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
