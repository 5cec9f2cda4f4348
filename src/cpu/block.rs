//! A block: the columns that fill one vector, and their way between the caller's arrays and scratch.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Mask;
use wsm5_physics::sedimentation::{AirLayer, ThickLayers};
use wsm5_physics::{
    Cell, Coefficients, Column, Environment, Field, Inputs, Profile, Role, Species, Surface, Water,
    potential_temperature,
};

use super::faults::Faults;
use super::scratch::{Scratch, Slots};
use super::strips::Span;
use crate::simd::Lanes;

/// The arrays of the state that may change at a level: a bit for each of [`Field::STATE`].
#[derive(Clone, Copy, Default)]
pub struct Changes(u8);

impl Changes {
    /// Those of the condensates that are not all 0.
    #[inline(always)]
    fn of_condensate<V: Lanes, S: Species>(cell: &Cell<V, S>) -> Self {
        const { assert!(Field::STATE.len() <= u8::BITS as usize) };
        let mut bits = 0;
        each!(S::CONDENSATES, |water| bits |= u8::from(cell[water].has_bits().any()) << water.field() as u8);
        Self(bits)
    }

    /// Adds θ and vapour, which only a step changes.
    #[inline(always)]
    pub fn note_step(&mut self) {
        self.0 |= 1 << Field::Th as u8 | 1 << Field::Q as u8;
    }

    #[inline(always)]
    fn has(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 == 1
    }
}

/// Neighbouring columns in neighbouring lanes.
#[derive(Clone, Copy, Default)]
struct Run {
    span: Span,
    first_lane: usize,
    /// A bit for each of its lanes.
    lanes: u64,
    /// Where lane 0 would lie in a volume's lowest level, and in a surface field. These may be
    /// before the start of the arrays, and so wrap around.
    volume: usize,
    surface: usize,
}

/// Up to a vector's worth of columns, from anywhere in a tile.
pub struct Block {
    runs: [Run; 16],
    count: usize,
    /// The lanes in use.
    pub columns: usize,
    /// The levels up to the highest active cell.
    pub height: usize,
}

impl Block {
    pub fn new() -> Self {
        Self { runs: [Run::default(); _], count: 0, columns: 0, height: 0 }
    }

    pub fn clear(&mut self) {
        (self.count, self.columns, self.height) = (0, 0, 0);
    }

    /// Gives column `(j, i)`, which is active up to `height`, the next lane.
    #[inline]
    pub fn push<T>(&mut self, tile: &RawArrays<T>, j: usize, i: usize, height: usize) {
        let lane = self.columns;
        if self.runs[..self.count].last().is_none_or(|run| (run.span.j, run.span.i + run.span.columns) != (j, i)) {
            let (volume, surface) = tile.offsets(j, i);
            let (volume, surface) = (volume.wrapping_sub(lane), surface.wrapping_sub(lane));
            self.runs[self.count] =
                Run { span: Span { j, i, columns: 0 }, first_lane: lane, lanes: 0, volume, surface };
            self.count += 1;
        }
        let run = &mut self.runs[self.count - 1];
        run.span.columns += 1;
        run.lanes |= 1 << lane;
        (self.columns, self.height) = (lane + 1, self.height.max(height));
    }

    /// Moves the columns of another block here, which must have room for them. Neither may have been stepped.
    pub fn absorb<T>(&mut self, tile: &RawArrays<T>, other: &mut Self) {
        for Span { j, i, columns } in other.runs[..other.count].iter().map(|run| run.span) {
            (i..i + columns).for_each(|i| self.push(tile, j, i, other.height));
        }
        other.clear();
    }

    /// Counts the given lanes as bad, and leaves them out of what is stored.
    pub fn refuse(&mut self, lanes: u64, faults: &mut Faults) {
        for run in &mut self.runs[..self.count] {
            for lane in (0..64).filter(|lane| (run.lanes & lanes) >> lane & 1 == 1) {
                faults.add(run.span.j, run.span.i + lane - run.first_lane);
            }
            run.lanes &= !lanes;
        }
    }

    /// Its runs, each as its lanes and the offset of lane 0 at level `k` of a volume.
    #[inline(always)]
    fn runs_at<T>(&self, tile: &RawArrays<T>, k: usize) -> impl Iterator<Item = (u64, usize)> {
        let level = k * tile.level_stride;
        self.runs[..self.count].iter().map(move |run| (run.lanes, run.volume.wrapping_add(level)))
    }

    /// The levels that the falls look at: one more than the cloud has or, upwind, up to any thin layer above it.
    ///
    /// # Safety
    /// As for [`Block::stage`].
    #[inline(always)]
    pub unsafe fn falling_levels<V: Lanes, S: Species>(
        &self,
        tile: &RawArrays<V::Element>,
        c: &Coefficients<V>,
    ) -> usize {
        if !S::edition(c.edition).falls_upwind() {
            return tile.levels.min(self.height + 1);
        }
        let (thick, unused) = (ThickLayers::new(c), Inputs::<V, S>::clear_air());
        for k in (self.height..tile.levels).rev() {
            let (mut density, mut thickness) = (unused[Field::Den], unused[Field::Delz]);
            for (lanes, offset) in self.runs_at(tile, k) {
                // SAFETY: the caller's promise, for the run's own lanes.
                unsafe {
                    density = density.load_where(V::mask(lanes), tile[Field::Den].wrapping_add(offset));
                    thickness = thickness.load_where(V::mask(lanes), tile[Field::Delz].wrapping_add(offset));
                }
            }
            if !thick.holds(AirLayer { density, thickness }).all() {
                return k + 1;
            }
        }
        self.height
    }

    /// Copies level `k` of the inputs to scratch, and says which arrays have condensate there.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose inputs must be readable.
    #[inline(always)]
    pub unsafe fn stage<V: Lanes, S: Species>(
        &self,
        tile: &RawArrays<V::Element>,
        k: usize,
        scratch: &mut Scratch<V, S>,
    ) -> Changes {
        let mut given = Inputs::<V, S>::clear_air();
        for (n, (lanes, offset)) in self.runs_at(tile, k).enumerate() {
            let mask = V::mask(lanes);
            // SAFETY: the caller's promise, for the run's own lanes.
            unsafe {
                if n == 0 && lanes.count_ones() as usize == V::WIDTH {
                    each_input!(S, tile, |field| given[field] = V::load(tile[field].wrapping_add(offset)));
                    break;
                }
                each_input!(S, tile, |field| given[field] =
                    given[field].load_where(mask, tile[field].wrapping_add(offset)));
            }
        }
        let cell = given.cell();
        cell.write(scratch, k);
        scratch.put(Slots::<S>::THETA, k, given[Field::Th]);
        scratch.put(Slots::<S>::EXNER, k, given[Field::Pii]);
        scratch.set(Profile::Environment(Environment::Density), k, given[Field::Den]);
        scratch.set(Profile::Environment(Environment::Pressure), k, given[Field::P]);
        scratch.set(Profile::Thickness, k, given[Field::Delz]);
        if !scratch.one_step {
            scratch.set(Profile::Environment(Environment::InitialTemperature), k, cell.temperature);
            scratch.set(Profile::Environment(Environment::InitialVapour), k, cell[Water::Vapour]);
        }
        if scratch.keeps_terms() {
            for sum in scratch.sums(k) {
                *sum = V::zero();
            }
        }
        Changes::of_condensate(&cell)
    }

    /// The surface at the start of the call.
    ///
    /// # Safety
    /// As for [`Block::stage`].
    #[inline(always)]
    pub unsafe fn surface<V: Lanes>(&self, tile: &RawArrays<V::Element>) -> Surface<V> {
        let mut surface = Surface::<V>::zero();
        for run in &self.runs[..self.count] {
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Total && tile.has(field) {
                    let from = tile[field].wrapping_add(run.surface);
                    // SAFETY: the caller's promise, for the run's own lanes.
                    surface[field] = unsafe { surface[field].load_where(V::mask(run.lanes), from) };
                }
            });
        }
        surface
    }

    /// Writes its columns at level `k` of one of the tile's volumes.
    ///
    /// # Safety
    /// As for [`Block::store`].
    #[inline(always)]
    pub unsafe fn put<V: Lanes>(&self, tile: &RawArrays<V::Element>, volume: *mut V::Element, k: usize, value: V) {
        for (lanes, offset) in self.runs_at(tile, k) {
            // SAFETY: the caller's promise, for the run's own lanes.
            unsafe { value.store_where(lanes, volume.wrapping_add(offset)) };
        }
    }

    /// Stores the surface and, at each level, its `changes` and any new condensate. Scratch gets the new θ.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose outputs must be writable.
    #[inline(always)]
    pub unsafe fn store<V: Lanes, S: Species>(
        &self,
        tile: &RawArrays<V::Element>,
        changes: &[Changes],
        scratch: &mut Scratch<V, S>,
        surface: &Surface<V>,
    ) {
        for (k, changes) in changes.iter().enumerate() {
            let (cell, mut theta) = (Cell::read(scratch, k), scratch.at(Slots::<S>::THETA, k));
            let changes = Changes(changes.0 | Changes::of_condensate(&cell).0);
            if changes.has(Field::Th) {
                theta = potential_temperature(cell.temperature, theta, scratch.at(Slots::<S>::EXNER, k));
                scratch.put(Slots::<S>::THETA, k, theta);
            }
            for (lanes, offset) in self.runs_at(tile, k) {
                // SAFETY: the caller's promise, for the run's own lanes.
                unsafe {
                    if changes.has(Field::Th) {
                        theta.store_where(lanes, tile[Field::Th].wrapping_add(offset));
                    }
                    each!(S::WATERS, |water| {
                        if changes.has(water.field()) {
                            cell[water].store_where(lanes, tile[water.field()].wrapping_add(offset));
                        }
                    });
                }
            }
        }
        for run in &self.runs[..self.count] {
            each_of_many!(Field::SURFACES, |field| {
                if tile.has(field) {
                    // SAFETY: the caller's promise, for the run's own lanes.
                    unsafe { surface[field].store_where(run.lanes, tile[field].wrapping_add(run.surface)) };
                }
            });
        }
    }
}
