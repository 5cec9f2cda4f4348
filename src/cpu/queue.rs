//! Stepping the cells of a pack. Even in a storm's cloudy columns nearly half of them are clear air, so the active ones
//! are first compacted into a queue of full vectors.

use std::marker::PhantomData;
use std::ops::Range;

use wsm5_physics::number::Mask;
use wsm5_physics::{
    Amounts, Background, Cell, Coefficients, Column, Density, Edition, Environment, GridPoint, Physics, Profile,
    RateRecorder, Scheme, Species, Term, Water, condense, sedimentation,
};

use super::prefetch::Prefetcher;
use super::scratch::{QUEUE_LENGTH, QUEUE_ROWS, QUEUED_LEVELS, Scratch, Terms, slot, stored_density};
use crate::simd::{Lanes, Pair, Vector, ones};

/// One value for each queued cell.
type Row<V> = [V; QUEUE_LENGTH];

/// The active cells of up to [`QUEUED_LEVELS`] levels.
pub struct Queue<'a, V, S> {
    /// A row for each [`slot`] of a grid point, and then for each of a changed cell.
    rows: &'a mut [Row<V>; QUEUE_ROWS],
    /// A row for each term.
    sums: &'a mut [Row<V>],
    terms: &'a Terms,
    one_step: bool,
    species: PhantomData<S>,
}

/// Which cells were queued.
pub struct Queued {
    /// The level that the others are counted from.
    bottom: usize,
    /// A bit for each level that has any.
    levels: u64,
    /// For each of those, a bit for each lane.
    lanes: [u16; QUEUED_LEVELS],
    pub count: usize,
}

impl Queued {
    /// The levels from the lowest to the highest that has any.
    pub fn extent(&self) -> Range<usize> {
        self.bottom + self.levels.trailing_zeros() as usize..self.bottom + 64 - self.levels.leading_zeros() as usize
    }
}

impl<'a, V: Vector, S: Physics> Queue<'a, V, S> {
    /// A queue in `memory`, for the cells of `scratch`.
    #[inline(always)]
    pub fn new<'b: 'a>(memory: &'a mut [V], scratch: &Scratch<'b, V, S>) -> Self {
        let (rows, rest) = memory.as_chunks_mut().0.split_first_chunk_mut().expect("the memory was reserved");
        let (terms, one_step) = (scratch.terms, scratch.one_step);
        Self { rows, sums: &mut rest[..terms.count], terms, one_step, species: PhantomData }
    }

    /// Gives the cells of some `levels` what has fallen into them, and queues those that then need a step.
    /// With coefficients `by_column` a cell must stay in its lane, so their levels are queued whole.
    #[inline(always)]
    pub fn fill(
        &mut self,
        scratch: &mut Scratch<V, S>,
        levels: Range<usize>,
        by_column: bool,
        c: &Coefficients<V>,
    ) -> Queued {
        let kept_in_lane = if by_column { (1 << V::WIDTH) - 1 } else { 0 };
        let (mut queued, mut active, mut count) = ([0; QUEUED_LEVELS], 0, 0);
        for (k, queued) in levels.clone().zip(&mut queued) {
            scratch.prefetcher.advance::<V>(2);
            let (mut point, mut fallen) = (GridPoint::read(scratch, k, c), Amounts::zero());
            each!(S::FALLING, |species| fallen[species] = scratch.get(Profile::Fallen(species), k));
            let thickness = scratch.get(Profile::Thickness, k);
            let dry = point.cell.is_dry(point[Environment::Pressure], c);
            let recorder = &mut RateRecorder { column: scratch, k, c };
            let lanes = V::bits(sedimentation::settle(&mut point, fallen, thickness, dry, recorder, c));
            if lanes == 0 {
                point.cell.write_condensate(scratch, k);
            } else {
                let lanes = lanes | kept_in_lane;
                self.push(count, lanes, &point, c.edition);
                (*queued, count) = (lanes as u16, count + lanes.count_ones() as usize);
                active |= 1 << (k - levels.start);
            }
        }
        if count > 0 {
            self.pad(count);
        }
        Queued { bottom: levels.start, levels: active, lanes: queued, count }
    }

    /// Puts some `lanes` of a grid point after the first `count` cells.
    #[inline(always)]
    fn push(&mut self, count: usize, lanes: u64, point: &GridPoint<V, S>, edition: Edition) {
        let shuffle = V::compression(lanes);
        store(&mut self.rows[slot::TEMPERATURE], count, point.cell.temperature.shuffled(shuffle));
        each!(S::WATERS, |water| store(&mut self.rows[slot::water(water)], count, point.cell[water].shuffled(shuffle)));
        store(&mut self.rows[slot::LOG_DENSITY], count, point.density.log.log2().shuffled(shuffle));
        each!(Environment::ALL, |what| {
            let has_own_row = slot::to_read::<S>(Profile::Environment(what), self.one_step) == slot::environment(what);
            if has_own_row && what.is_in(S::edition(edition)) {
                store(&mut self.rows[slot::environment(what)], count, point[what].shuffled(shuffle));
            }
        });
    }

    /// Fills up the last pair of vectors with copies of a cell in it, so that the padding needs no further process.
    #[inline(always)]
    fn pad(&mut self, count: usize) {
        let first_lane = V::compression(1);
        for row in &mut self.rows[..slot::OF_A_POINT] {
            let padding = row[(count - 1) / V::WIDTH].shuffled(first_lane);
            store(row, count, padding);
            store(row, count + V::WIDTH, padding);
        }
    }

    /// Steps the first `count` cells. Pairs that are all glaciated, which need less code, have a loop of their own.
    #[inline(always)]
    pub fn step(&mut self, count: usize, prefetcher: &Prefetcher, c: &Coefficients<Pair<V>>) {
        let pairs = count.div_ceil(2 * V::WIDTH).min(QUEUED_LEVELS / 2);
        for row in &mut *self.sums {
            row[..2 * pairs].fill(V::zero());
        }
        let (all, mut glaciated) = ((1 << pairs) - 1, 0);
        for k in 0..pairs {
            glaciated |= u64::from(GridPoint::read(&self.pair(k), 0, c).is_glaciated(c).all()) << k;
        }

        // Runs a stage on some pairs, and prefetches at a pace that suits its length.
        macro_rules! stage {
            ($pairs:expr, $pace:literal, |$cell:pat_param, $point:ident, $air:ident, $recorder:ident| $stage:expr) => {
                for k in ones($pairs) {
                    prefetcher.advance::<V>($pace);
                    let column = &mut self.pair(k);
                    let ($cell, $point) = (column.changed(), &GridPoint::read(column, 0, c));
                    let ($air, $recorder) = (&Background::new($point, c), &mut RateRecorder { column, k: 0, c });
                    let stepped = $stage;
                    stepped.write(column, 0);
                }
            };
        }
        let mixed = all & !glaciated;
        // WSM6's whole step would not fit in the processor's cache of decoded instructions, so it goes stage by stage.
        if S::SCHEME == Scheme::Wsm5 {
            stage!(mixed, 8, |_, point, _air, recorder| S::step_cell(point, recorder, c));
        } else {
            stage!(mixed, 4, |_, point, air, recorder| S::change_phase(point, air, recorder, c));
            stage!(mixed, 6, |cell, point, air, recorder| S::compete(cell, false, point, air, recorder, c));
            stage!(mixed, 4, |cell, point, air, recorder| condense(cell, &point.cell, air, recorder, c));
        }
        stage!(glaciated, 6, |_, point, air, recorder| {
            condense(S::compete(point.cell, true, point, air, recorder, c), &point.cell, air, recorder, c)
        });
    }

    /// Pair `k` of the queued vectors.
    #[inline(always)]
    fn pair(&mut self, k: usize) -> QueuedPair<'_, V, S> {
        let rows = self.rows.as_flattened_mut()[2 * k..].first_chunk_mut().expect("the pair lies in the rows");
        QueuedPair {
            rows,
            sums: self.sums,
            first: 2 * k,
            terms: self.terms,
            one_step: self.one_step,
            species: PhantomData,
        }
    }

    /// Takes the stepped cells back to their levels.
    #[inline(always)]
    pub fn drain(&self, scratch: &mut Scratch<V, S>, queued: &Queued) {
        let (rows, mut count) = (&self.rows[slot::OF_A_POINT..], 0);
        for n in ones(queued.levels) {
            let (k, lanes) = (queued.bottom + n, queued.lanes[n]);
            let (shuffle, mask, level) = (V::expansion(lanes.into()), V::mask(lanes.into()), &mut scratch.values[k]);
            each!(&[slot::TEMPERATURE, slot::water(Water::Vapour)], |slot| {
                // SAFETY: the pointer is to a whole vector.
                unsafe { load(&rows[slot], count).shuffled(shuffle).blend_into(mask, (&raw mut level[slot]).cast()) };
            });
            // The other lanes are clear air.
            each!(S::CONDENSATES, |water| {
                level[slot::water(water)] = load(&rows[slot::water(water)], count).shuffled(shuffle).only_if(mask);
            });
            if !self.sums.is_empty() {
                for (sum, row) in scratch.sums(k..k + 1).iter_mut().zip(&*self.sums) {
                    *sum = *sum + load(row, count).shuffled(shuffle).only_if(mask);
                }
            }
            count += lanes.count_ones() as usize;
        }
    }
}

/// The vector of a row that starts at a cell.
#[inline(always)]
fn load<V: Lanes>(row: &Row<V>, cell: usize) -> V {
    assert!(cell <= (QUEUE_LENGTH - 1) * V::WIDTH);
    // SAFETY: it was just checked to lie in the row.
    unsafe { V::load(row.as_ptr().cast::<V::Element>().add(cell)) }
}

#[inline(always)]
fn store<V: Lanes>(row: &mut Row<V>, cell: usize, value: V) {
    assert!(cell <= (QUEUE_LENGTH - 1) * V::WIDTH);
    // SAFETY: it was just checked to lie in the row.
    unsafe { value.store(row.as_mut_ptr().cast::<V::Element>().add(cell)) }
}

/// Two neighbouring vectors of the queue. As a [`Column`] it has the one level 0, where it gives the grid points as
/// they were queued, and takes their cells as the step changes them.
struct QueuedPair<'a, V, S> {
    /// The queue's rows, from the pair's place in the first to its place in the last. So every slot is at a fixed
    /// distance from one pointer.
    rows: &'a mut [V; (QUEUE_ROWS - 1) * QUEUE_LENGTH + 2],
    sums: &'a mut [Row<V>],
    /// The pair's place in each of those.
    first: usize,
    terms: &'a Terms,
    one_step: bool,
    species: PhantomData<S>,
}

impl<V: Vector, S: Species> QueuedPair<'_, V, S> {
    #[inline(always)]
    fn at(&self, row: usize) -> Pair<V> {
        Pair(self.rows[row * QUEUE_LENGTH], self.rows[row * QUEUE_LENGTH + 1])
    }

    /// The cells as the stages so far have left them.
    #[inline(always)]
    fn changed(&self) -> Cell<Pair<V>, S> {
        let mut cell = Cell::empty(self.at(slot::OF_A_POINT + slot::TEMPERATURE));
        each!(S::WATERS, |water| cell[water] = self.at(slot::OF_A_POINT + slot::water(water)));
        cell
    }
}

impl<V: Vector, S: Species> Column<Pair<V>> for QueuedPair<'_, V, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> usize { 1 }
        fn get(&self, profile: Profile, _: usize) -> Pair<V> { self.at(slot::to_read::<S>(profile, self.one_step)) }
        fn density(&self, _: usize) -> Density<Pair<V>> { stored_density(|slot| self.at(slot)) }
        fn shape(&self, _: Water, _: usize) -> [Pair<V>; 2] { unreachable!("queued cells have already fallen") }
        fn keeps_terms(&self) -> bool { !self.sums.is_empty() }
        fn keeps(&self, term: Term) -> bool { self.terms.place(term).is_some() }
        fn clear_term(&mut self, _: Term, _: usize) { unreachable!("a cell's step only adds") }
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, _: usize, value: Pair<V>) {
        let place = (slot::OF_A_POINT + slot::of::<S>(profile)) * QUEUE_LENGTH;
        Pair(self.rows[place], self.rows[place + 1]) = value;
    }

    #[inline(always)]
    fn add_to_term(&mut self, term: Term, _: usize, value: Pair<V>) {
        if let Some(place) = self.terms.place(term) {
            let (row, n) = (&mut self.sums[place], self.first);
            Pair(row[n], row[n + 1]) = Pair(row[n], row[n + 1]) + value;
        }
    }
}
