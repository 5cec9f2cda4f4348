//! A pack: the columns that fill the lanes of one vector, and their copying between the caller's arrays and scratch.

use std::ops::Range;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Mask;
use wsm5_physics::sedimentation::{AirLayer, ThickLayers};
use wsm5_physics::{Coefficients, Field, Inputs, Role, Species, Surface};

use super::faults::Faults;
use super::scratch::Strided;
use super::strips::Strip;
use crate::simd::{Lanes, MAX_LANES, ones};

/// Neighbouring columns of one row, in neighbouring lanes.
#[derive(Clone, Copy, Default)]
struct Segment {
    /// The strip that they lie in.
    strip: Strip,
    /// The `i` of lane 0, if the segment began there. It may be negative, and then wraps around, as do the offsets.
    origin: usize,
    /// A bit for each of its lanes.
    lanes: u64,
    /// The offset of that `origin` in a volume's lowest level, and in a surface field.
    volume: usize,
    surface: usize,
}

impl Segment {
    /// The `i` of each of its columns.
    fn columns(self) -> impl Iterator<Item = usize> {
        ones(self.lanes).map(move |lane| self.origin.wrapping_add(lane))
    }

    /// Whether the whole vector around it lies in its strip, which no other thread uses.
    #[inline(always)]
    fn owns_vector<V: Lanes>(&self) -> bool {
        let start = self.origin.wrapping_sub(self.strip.i);
        start < self.strip.columns && start + V::WIDTH <= self.strip.columns
    }
}

/// Up to a vector's worth of columns, from anywhere in a tile.
#[derive(Default)]
pub struct Pack {
    segments: [Segment; MAX_LANES],
    count: usize,
    /// The number of lanes in use.
    pub columns: usize,
    /// The number of levels up to the highest active cell.
    pub height: usize,
}

impl Pack {
    pub fn clear(&mut self) {
        (self.count, self.columns, self.height) = (0, 0, 0);
    }

    #[inline(always)]
    fn segments(&self) -> &[Segment] {
        &self.segments[..self.count]
    }

    /// The lanes in use, each with the offset of its column in a surface field.
    #[inline(always)]
    pub fn surface_offsets(&self) -> impl Iterator<Item = (usize, usize)> {
        self.segments()
            .iter()
            .flat_map(|segment| ones(segment.lanes).map(|lane| (lane, segment.surface.wrapping_add(lane))))
    }

    /// Gives the next lanes to some `columns` of a strip's row, which are active up to `height`.
    #[inline]
    pub fn push<T>(&mut self, tile: &RawArrays<T>, strip: Strip, columns: Range<usize>, height: usize) {
        let (lane, (volume, surface)) = (self.columns, tile.offsets(strip.j, columns.start));
        let [origin, volume, surface] = [columns.start, volume, surface].map(|first| first.wrapping_sub(lane));
        self.segments[self.count] =
            Segment { strip, origin, lanes: ((1 << columns.len()) - 1) << lane, volume, surface };
        (self.count, self.columns, self.height) = (self.count + 1, lane + columns.len(), self.height.max(height));
    }

    /// Moves the columns of another pack here, which must have room for them.
    pub fn absorb<T>(&mut self, tile: &RawArrays<T>, other: &mut Self) {
        for &Segment { strip, origin, lanes, .. } in other.segments() {
            let first = origin.wrapping_add(lanes.trailing_zeros() as usize);
            self.push(tile, strip, first..first + lanes.count_ones() as usize, other.height);
        }
        other.clear();
    }

    /// Counts the columns in some `lanes` as bad, and leaves them out of all that is written.
    pub fn refuse(&mut self, lanes: u64, faults: &mut Faults) {
        for segment in &mut self.segments[..self.count] {
            let refused = Segment { lanes: segment.lanes & lanes, ..*segment };
            refused.columns().for_each(|i| faults.add(segment.strip.j, i));
            segment.lanes &= !lanes;
        }
    }

    /// The number of levels that sedimentation reads. That is one more than the cloud has or, in the upwind scheme,
    /// up to the highest layer that is thin enough to add a sub-step.
    ///
    /// # Safety
    /// As for [`Pack::read`].
    #[inline(always)]
    pub unsafe fn falling_levels<V: Lanes, S: Species>(
        &self,
        tile: &RawArrays<V::Element>,
        c: &Coefficients<V>,
    ) -> usize {
        if !S::edition(c.edition).falls_upwind() {
            return tile.levels.min(self.height + 1);
        }
        let thick = ThickLayers::new(c);
        for k in (self.height..tile.levels).rev() {
            // SAFETY: the caller's promise.
            let inputs = unsafe { self.read::<V, S>(tile, k) };
            let (density, thickness) = (inputs[Field::Den], inputs[Field::Delz]);
            if !thick.holds(AirLayer { density, thickness }).all() {
                return k + 1;
            }
        }
        self.height
    }

    /// The inputs at level `k`. Idle lanes get clear air, whose Π of 1 also serves a tile that has none.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose inputs must be readable.
    #[inline(always)]
    pub unsafe fn read<V: Lanes, S: Species>(&self, tile: &RawArrays<V::Element>, k: usize) -> Inputs<V, S> {
        let mut inputs = Inputs::<V, S>::clear_air();
        // SAFETY: the caller's promise, for each segment's own lanes.
        unsafe {
            if self.count == 1 && self.columns == V::WIDTH {
                let offset = self.segments[0].volume + k * tile.level_stride;
                each_input!(S, tile, |field| inputs[field] = V::load(tile[field].add(offset)));
                return inputs;
            }
            for segment in self.segments() {
                let (mask, offset) = (V::mask(segment.lanes), segment.volume.wrapping_add(k * tile.level_stride));
                each_input!(S, tile, |field| inputs[field] =
                    inputs[field].load_where(mask, tile[field].wrapping_add(offset)));
            }
        }
        inputs
    }

    /// The totals at the ground.
    ///
    /// # Safety
    /// As for [`Pack::read`].
    #[inline(always)]
    pub unsafe fn read_surface<V: Lanes>(&self, tile: &RawArrays<V::Element>) -> Surface<V> {
        let mut surface = Surface::<V>::zero();
        for segment in self.segments() {
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Total && tile.has(field) {
                    let from = tile[field].wrapping_add(segment.surface);
                    // SAFETY: the caller's promise, for the segment's own lanes.
                    surface[field] = unsafe { surface[field].load_where(V::mask(segment.lanes), from) };
                }
            });
        }
        surface
    }

    /// Copies some `levels` of a profile to the pack's columns in one of the tile's volumes.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, their strips not be otherwise in use, and the volume be
    /// writable.
    #[inline(always)]
    pub unsafe fn write<V: Lanes>(
        &self,
        tile: &RawArrays<V::Element>,
        volume: *mut V::Element,
        levels: Range<usize>,
        profile: Strided<V>,
    ) {
        if levels.is_empty() {
            return;
        }
        let stride = tile.level_stride;
        for segment in self.segments() {
            let (mask, ground) = (V::mask(segment.lanes), volume.wrapping_add(segment.volume));
            // SAFETY: the caller's promise, for the segment's own lanes or for its strip.
            unsafe {
                if mask.all() {
                    for (value, k) in profile.at(levels.clone()).zip(levels.start..) {
                        value.store(ground.add(k * stride));
                    }
                } else if segment.owns_vector::<V>() {
                    for (value, k) in profile.at(levels.clone()).zip(levels.start..) {
                        value.blend_into(mask, ground.add(k * stride));
                    }
                } else {
                    for (value, k) in profile.at(levels.clone()).zip(levels.start..) {
                        value.store_where(mask, ground.wrapping_add(k * stride));
                    }
                }
            }
        }
    }

    /// Copies the precipitation to the tile's surface fields.
    ///
    /// # Safety
    /// As for [`Pack::write`].
    #[inline(always)]
    pub unsafe fn write_surface<V: Lanes>(&self, tile: &RawArrays<V::Element>, surface: &Surface<V>) {
        for segment in self.segments() {
            for field in tile.given(Field::SURFACES) {
                let (mask, to) = (V::mask(segment.lanes), tile[field].wrapping_add(segment.surface));
                // SAFETY: the caller's promise, for the segment's own lanes or for its strip.
                unsafe {
                    if segment.owns_vector::<V>() {
                        surface[field].blend_into(mask, to);
                    } else {
                        surface[field].store_where(mask, to);
                    }
                }
            }
        }
    }
}
