//! Stepping a block's cells in full vectors.

use super::Call;
use super::block::Changes;
use super::cells::{Cells, settle};
use super::scratch::{CELL_PROFILES, Memory, Scratch, slot, slot_to_read};
use crate::number::{Lanes, Packable, Pair};
use crate::scheme::Species::{Ice, Rain, Snow};
use crate::scheme::{Coefficients, Column, Edition, Profile, step_cell};

/// The cells that need a step are first packed into full vectors: even in a storm's cloudy columns
/// almost half of the lanes would idle. This keeps no rates.
pub struct Packed<V>(Coefficients<Pair<V>>);

/// The levels that are packed at a time.
const BATCH: usize = 64;

/// Runs `$body` for each profile, written out so that its slot is a constant.
macro_rules! for_profiles {
    ($profile:ident in [$($name:ident $(($species:ident))?),+] $body:block) => {
        $({ let $profile = Profile::$name $(($species))?; $body })+
    };
}

impl<V: Packable> Cells<V> for Packed<V> {
    #[inline(always)]
    fn new(call: &Call<V::Element>) -> Self {
        Self(call.coefficients())
    }

    #[inline(always)]
    fn step<const RATES: bool>(
        &self,
        block: &mut Scratch<V, RATES>,
        changes: &mut [Changes],
        spare: &mut Memory,
        c: &Coefficients<V>,
    ) {
        let mut queue = Queue::<V>::new(spare, block.one_step);
        let mut packed = [0; BATCH];
        for (first_level, changes) in (0..).step_by(BATCH).zip(changes.chunks_mut(BATCH)) {
            let (mut count, mut highest) = (0, None);
            for (n, changes) in changes.iter_mut().enumerate() {
                block.between_levels();
                packed[n] = V::bits(settle(block, first_level + n, c));
                if packed[n] != 0 {
                    count = queue.pack(count, packed[n], block, first_level + n, c.edition);
                    changes.note_step();
                    highest = Some(n);
                }
            }
            let Some(highest) = highest else { continue };
            let vectors = count.div_ceil(Pair::<V>::WIDTH);
            // The last vector is filled up with real cells, whose results are not used.
            for half in 0..2 {
                queue.pack(count + half * V::WIDTH, (1 << V::WIDTH) - 1, block, first_level + highest, c.edition);
            }

            for vector in 0..vectors {
                block.between_levels();
                step_cell(&mut queue, vector, &self.0);
            }

            count = 0;
            for (n, &lanes) in packed[..highest + 1].iter().enumerate() {
                if lanes != 0 {
                    count = queue.unpack(count, lanes, block, first_level + n);
                }
            }
        }
    }
}

/// The vectors in a row of the queue: a batch, the filler, and one more so that rows do not share
/// the sets of the cache.
const ROW: usize = BATCH + 3;

/// Packed cells: a row for each profile. As a [`Column`], its levels are pairs of vectors.
struct Queue<'a, V> {
    rows: &'a mut [[V; ROW]; CELL_PROFILES],
    one_step: bool,
}

impl<'a, V: Packable> Queue<'a, V> {
    #[inline(always)]
    fn new(memory: &'a mut Memory, one_step: bool) -> Self {
        Self { rows: &mut memory.vectors::<V>(CELL_PROFILES * ROW).as_chunks_mut().0.as_chunks_mut().0[0], one_step }
    }

    /// Puts some `lanes` of level `k` after the first `count` cells, and returns the new count.
    #[inline(always)]
    fn pack(&mut self, count: usize, lanes: u64, block: &impl Column<V>, k: usize, edition: Edition) -> usize {
        let shuffle = V::packing(lanes);
        macro_rules! pack {
            ($($profiles:tt)+) => {
                for_profiles!(profile in [$($profiles)+] {
                    self.store(profile, count, block.get(profile, k).shuffled(shuffle));
                })
            };
        }
        // All that `step_cell` needs when it keeps no rates.
        pack!(Temperature, Vapour, Cloud, Falling(Ice), Falling(Rain), Falling(Snow), Density, Pressure);
        if !self.one_step {
            pack!(InitialTemperature, InitialVapour);
        }
        if edition == Edition::Wrf30 {
            pack!(RainBeforeFall, Melted);
        }
        count + lanes.count_ones() as usize
    }

    /// Takes back what [`Queue::pack`] put there, now stepped.
    #[inline(always)]
    fn unpack(&self, count: usize, lanes: u64, block: &mut impl Column<V>, k: usize) -> usize {
        let (shuffle, mask) = (V::unpacking(lanes), V::mask(lanes));
        for_profiles!(profile in [Temperature, Vapour] {
            block.set(profile, k, self.load(profile, count).shuffled(shuffle).blend(mask, block.get(profile, k)));
        });
        // The other lanes are clear air.
        for_profiles!(profile in [Cloud, Falling(Ice), Falling(Rain), Falling(Snow)] {
            block.set(profile, k, self.load(profile, count).shuffled(shuffle).only_if(mask));
        });
        count + lanes.count_ones() as usize
    }

    /// The vector that starts at a cell.
    #[inline(always)]
    fn load(&self, profile: Profile, cell: usize) -> V {
        assert!(cell <= (ROW - 1) * V::WIDTH);
        // SAFETY: it was just checked to lie in the row.
        unsafe { V::load(self.rows[slot(profile)].as_ptr().cast::<V::Element>().add(cell)) }
    }

    #[inline(always)]
    fn store(&mut self, profile: Profile, cell: usize, value: V) {
        assert!(cell <= (ROW - 1) * V::WIDTH);
        // SAFETY: it was just checked to lie in the row.
        unsafe {
            self.rows[slot(profile)].as_mut_ptr().cast::<V::Element>().add(cell).cast::<V>().write_unaligned(value)
        }
    }
}

impl<V: Packable> Column<Pair<V>> for Queue<'_, V> {
    const KEEPS_RATES: bool = false;

    #[inline(always)]
    fn levels(&self) -> usize {
        BATCH / 2
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> Pair<V> {
        let row = &self.rows[slot_to_read(profile, self.one_step)];
        Pair(row[2 * k], row[2 * k + 1])
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: Pair<V>) {
        Pair(self.rows[slot(profile)][2 * k], self.rows[slot(profile)][2 * k + 1]) = value;
    }
}
