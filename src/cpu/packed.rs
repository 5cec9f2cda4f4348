//! Stepping a block's cells in full vectors.

use super::cells::Cells;
use super::scratch::{CELL_PROFILES, Memory, Scratch, slot};
use crate::number::{Lanes, Packable, Pair, Real};
use crate::scheme::Species::{Ice, Rain, Snow};
use crate::scheme::{Coefficients, Column, Edition, Profile, needs_step, step_cell};

/// The cells that need a step are first packed into full vectors: even in a storm's cloudy columns
/// almost half of the lanes would idle. This keeps no rates.
pub struct Packed;

/// The levels that are packed at a time.
const BATCH: usize = 64;

/// Runs `$body` for each profile, written out so that its slot is a constant.
macro_rules! for_profiles {
    ($profile:ident in [$($name:ident $(($species:ident))?),+] $body:block) => {
        $({ let $profile = Profile::$name $(($species))?; $body })+
    };
}

impl<V: Packable> Cells<Pair<V>> for Packed {
    #[inline(always)]
    fn step<const RATES: bool>(
        block: &mut Scratch<Pair<V>, RATES>,
        changed: &mut [bool],
        spare: &mut Memory,
        c: &Coefficients<Pair<V>>,
    ) {
        let mut queue = Queue::<V>::new(spare);
        let mut packed = [0; BATCH];
        for (first_level, changed) in (0..).step_by(BATCH).zip(changed.chunks_mut(BATCH)) {
            let (mut count, mut highest) = (0, None);
            for (n, changed) in changed.iter_mut().enumerate() {
                block.between_levels();
                packed[n] = Pair::<V>::bits(needs_step(block, first_level + n, c));
                if packed[n] != 0 {
                    count = queue.pack(count, packed[n], block, first_level + n, c.edition);
                    (*changed, highest) = (true, Some(n));
                }
            }
            let Some(highest) = highest else { continue };
            let vectors = count.div_ceil(Pair::<V>::WIDTH);
            // The last vector is filled up with real cells, whose results are not used.
            queue.pack(count, u64::MAX >> (64 - Pair::<V>::WIDTH), block, first_level + highest, c.edition);

            for vector in 0..vectors {
                block.between_levels();
                step_cell(&mut queue, vector, c);
            }

            count = 0;
            for (n, &lanes) in packed[..highest + 1].iter().enumerate() {
                if lanes != 0 {
                    block.between_levels();
                    count = queue.unpack(count, lanes, block, first_level + n);
                }
            }
        }
    }
}

/// The vectors in a row of the queue: a batch, the filler, and one more so that rows do not share
/// the sets of the cache.
const ROW: usize = 2 * BATCH + 3;

/// Packed cells: a row for each profile. As a [`Column`], its levels are pairs of vectors.
struct Queue<'a, V>(&'a mut [[V; ROW]; CELL_PROFILES]);

impl<'a, V: Packable> Queue<'a, V> {
    #[inline(always)]
    fn new(memory: &'a mut Memory) -> Self {
        Self(&mut memory.vectors::<V>(CELL_PROFILES * ROW).as_chunks_mut().0.as_chunks_mut().0[0])
    }

    /// Puts some `lanes` of level `k` after the first `count` cells, and returns the new count.
    #[inline(always)]
    fn pack(&mut self, count: usize, lanes: u64, block: &impl Column<Pair<V>>, k: usize, edition: Edition) -> usize {
        let (low, high, middle) = Self::halves(lanes, count);
        let shuffles = (V::packing(low), V::packing(high));
        macro_rules! pack {
            ($($profiles:tt)+) => {
                for_profiles!(profile in [$($profiles)+] {
                    let Pair(low, high) = block.get(profile, k);
                    self.store(profile, count, low.shuffled(shuffles.0));
                    self.store(profile, middle, high.shuffled(shuffles.1));
                })
            };
        }
        // All that `step_cell` needs when it keeps no rates.
        pack!(Temperature, Vapour, Cloud, Fallen(Ice), Fallen(Rain), Fallen(Snow));
        pack!(InitialTemperature, InitialVapour, Density, Pressure, Thickness);
        if edition == Edition::Wrf30 {
            pack!(Falling(Rain), Melted);
        }
        count + lanes.count_ones() as usize
    }

    /// Takes back what [`Queue::pack`] put there, now stepped.
    #[inline(always)]
    fn unpack(&self, count: usize, lanes: u64, block: &mut impl Column<Pair<V>>, k: usize) -> usize {
        let (low, high, middle) = Self::halves(lanes, count);
        let (shuffles, mask) = ((V::unpacking(low), V::unpacking(high)), Pair::<V>::mask(lanes));
        for_profiles!(profile in [Temperature, Vapour, Cloud, Falling(Ice), Falling(Rain), Falling(Snow)] {
            let stepped = Pair(self.load(profile, count).shuffled(shuffles.0), self.load(profile, middle).shuffled(shuffles.1));
            block.set(profile, k, stepped.blend(mask, block.get(profile, k)));
        });
        count + lanes.count_ones() as usize
    }

    /// The lanes of each half of a pair, and where the second half's start if the first's do at `count`.
    #[inline(always)]
    fn halves(lanes: u64, count: usize) -> (u64, u64, usize) {
        let low = lanes & ((1 << V::WIDTH) - 1);
        (low, lanes >> V::WIDTH, count + low.count_ones() as usize)
    }

    /// The vector that starts at a cell.
    #[inline(always)]
    fn load(&self, profile: Profile, cell: usize) -> V {
        assert!(cell <= (ROW - 1) * V::WIDTH);
        // SAFETY: it was just checked to lie in the row.
        unsafe { V::load(self.0[slot(profile)].as_ptr().cast::<V::Element>().add(cell)) }
    }

    #[inline(always)]
    fn store(&mut self, profile: Profile, cell: usize, value: V) {
        assert!(cell <= (ROW - 1) * V::WIDTH);
        // SAFETY: it was just checked to lie in the row.
        unsafe { self.0[slot(profile)].as_mut_ptr().cast::<V::Element>().add(cell).cast::<V>().write_unaligned(value) }
    }
}

impl<V: Packable> Column<Pair<V>> for Queue<'_, V> {
    const KEEPS_RATES: bool = false;

    #[inline(always)]
    fn levels(&self) -> usize {
        BATCH
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> Pair<V> {
        Pair(self.0[slot(profile)][2 * k], self.0[slot(profile)][2 * k + 1])
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: Pair<V>) {
        Pair(self.0[slot(profile)][2 * k], self.0[slot(profile)][2 * k + 1]) = value;
    }
}
