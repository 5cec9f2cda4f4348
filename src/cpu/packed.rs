//! Stepping a block's cells in full vectors.

use std::marker::PhantomData;
use std::sync::atomic::{Ordering, compiler_fence};

use wsm5_physics::{
    Coefficients, Column, Edition, Environment, GridPoint, Physics, Profile, RateRecorder, Species, Term, Water,
};

use super::block::Changes;
use super::cells::{Cells, settle};
use super::scratch::{BATCH, ROW, Scratch, Slots, Terms};
use crate::call::Call;
use crate::simd::{Lanes, Packable, Pair};

/// The cells that need a step are first packed into full vectors: even in a storm's cloudy columns
/// almost half of the lanes would idle.
pub struct Packed<V>(Coefficients<Pair<V>>);

impl<V: Packable> Cells<V> for Packed<V> {
    #[inline(always)]
    fn new(call: &Call<V::Element>) -> Self {
        Self(call.coefficients())
    }

    #[inline(always)]
    fn step<S: Physics>(
        &self,
        block: &mut Scratch<V, S>,
        changes: &mut [Changes],
        spare: &mut [V],
        c: &Coefficients<V>,
    ) {
        let mut queue = Queue::<V, S>::new(spare, block);
        let mut packed = [0; BATCH];
        for (first_level, changes) in (0..).step_by(BATCH).zip(changes.chunks_mut(BATCH)) {
            let mut count = 0;
            for (n, changes) in changes.iter_mut().enumerate() {
                block.look_ahead();
                let (point, stays) = settle(block, first_level + n, c);
                packed[n] = V::bits(stays);
                if packed[n] != 0 {
                    count = queue.pack(count, packed[n], &point, c.edition);
                    changes.note_step();
                }
            }
            if count == 0 {
                continue;
            }
            queue.fill_up(count);

            for k in 0..count.div_ceil(Pair::<V>::WIDTH) {
                // A step is long and needs little memory, so it can ask for nearly as much as can be in flight.
                block.ahead.advance(14);
                queue.clear_terms(k);
                let (point, c) = (GridPoint::read(&queue, k, &self.0), &self.0);
                S::step_cell(&point, &mut RateRecorder { column: &mut queue, k, c }, c).write(&mut queue, k);
            }

            count = 0;
            for (n, &lanes) in packed[..changes.len()].iter().enumerate() {
                if lanes != 0 {
                    count = queue.unpack(count, lanes, block, first_level + n);
                }
            }
        }
    }
}

/// Packed cells: a row for each of a cell's [`Slots`], and for each term. As a [`Column`], its levels are pairs
/// of vectors.
struct Queue<'a, V, S> {
    rows: &'a mut [[V; ROW]],
    sums: &'a mut [[V; ROW]],
    terms: &'a Terms,
    one_step: bool,
    species: PhantomData<S>,
}

impl<'a, V: Packable, S: Species> Queue<'a, V, S> {
    #[inline(always)]
    fn new<'b: 'a>(memory: &'a mut [V], block: &Scratch<'b, V, S>) -> Self {
        let (rows, rest) = memory.as_chunks_mut().0.split_at_mut(Slots::<S>::OF_A_CELL);
        let (terms, one_step) = (block.terms, block.one_step);
        Self { rows, sums: &mut rest[..terms.count], terms, one_step, species: PhantomData }
    }

    /// Puts some `lanes` of a site after the first `count` cells, and returns the new count.
    #[inline(always)]
    fn pack(&mut self, count: usize, lanes: u64, point: &GridPoint<V, S>, edition: Edition) -> usize {
        let shuffle = V::packing(lanes);
        store(self.row(Profile::Temperature), count, point.cell.temperature.shuffled(shuffle));
        each!(S::WATERS, |water| store(self.row(Profile::Water(water)), count, point.cell[water].shuffled(shuffle)));
        each!(Environment::ALL, |what| {
            let profile = Profile::Environment(what);
            let has_own_row = Slots::<S>::to_read(profile, self.one_step) == Slots::<S>::of(profile);
            if has_own_row && what.is_in(S::edition(edition)) {
                store(self.row(profile), count, point[what].shuffled(shuffle));
            }
        });
        count + lanes.count_ones() as usize
    }

    /// Fills up the last pair of vectors with copies of the first cell, whose results are not used.
    #[inline(always)]
    fn fill_up(&mut self, count: usize) {
        let first_lane = V::packing(1);
        for row in &mut *self.rows {
            let filler = row[0].shuffled(first_lane);
            store(row, count, filler);
            store(row, count + V::WIDTH, filler);
        }
    }

    #[inline(always)]
    fn clear_terms(&mut self, k: usize) {
        for row in &mut *self.sums {
            (row[2 * k], row[2 * k + 1]) = (V::zero(), V::zero());
        }
    }

    /// Takes back what [`Queue::pack`] put there, now stepped.
    #[inline(always)]
    fn unpack(&mut self, count: usize, lanes: u64, block: &mut Scratch<V, S>, k: usize) -> usize {
        let (shuffle, mask) = (V::unpacking(lanes), V::mask(lanes));
        each!(&[Profile::Temperature, Profile::Water(Water::Vapour)], |profile| {
            let value = load(self.row(profile), count).shuffled(shuffle).blend(mask, block.get(profile, k));
            // Otherwise the compiler makes this a masked store, which is slow on AMD's processors.
            compiler_fence(Ordering::SeqCst);
            block.set(profile, k, value);
        });
        // The other lanes are clear air.
        each!(S::CONDENSATES, |water| {
            let profile = Profile::Water(water);
            block.set(profile, k, load(self.row(profile), count).shuffled(shuffle).only_if(mask));
        });
        if self.keeps_terms() {
            for (sum, row) in block.sums(k).iter_mut().zip(&*self.sums) {
                *sum = *sum + load(row, count).shuffled(shuffle).only_if(mask);
            }
        }
        count + lanes.count_ones() as usize
    }

    #[inline(always)]
    fn row(&mut self, profile: Profile) -> &mut [V; ROW] {
        &mut self.rows[Slots::<S>::of(profile)]
    }
}

/// The vector of a row that starts at a cell.
#[inline(always)]
fn load<V: Lanes>(row: &[V; ROW], cell: usize) -> V {
    assert!(cell <= (ROW - 1) * V::WIDTH);
    // SAFETY: it was just checked to lie in the row.
    unsafe { V::load(row.as_ptr().cast::<V::Element>().add(cell)) }
}

#[inline(always)]
fn store<V: Lanes>(row: &mut [V; ROW], cell: usize, value: V) {
    assert!(cell <= (ROW - 1) * V::WIDTH);
    // SAFETY: it was just checked to lie in the row.
    unsafe { row.as_mut_ptr().cast::<V::Element>().add(cell).cast::<V>().write_unaligned(value) }
}

impl<V: Packable, S: Species> Column<Pair<V>> for Queue<'_, V, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> usize { BATCH / 2 }
        fn keeps_terms(&self) -> bool { !self.sums.is_empty() }
        fn keeps(&self, term: Term) -> bool { self.terms.place(term).is_some() }
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> Pair<V> {
        let row = &self.rows[Slots::<S>::to_read(profile, self.one_step)];
        Pair(row[2 * k], row[2 * k + 1])
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: Pair<V>) {
        let row = self.row(profile);
        Pair(row[2 * k], row[2 * k + 1]) = value;
    }

    #[inline(always)]
    fn add_to_term(&mut self, term: Term, k: usize, value: Pair<V>) {
        if let Some(place) = self.terms.place(term) {
            let row = &mut self.sums[place];
            Pair(row[2 * k], row[2 * k + 1]) = Pair(row[2 * k], row[2 * k + 1]) + value;
        }
    }

    fn clear_term(&mut self, _: Term, _: usize) {
        unreachable!("a cell's step only adds");
    }
}
