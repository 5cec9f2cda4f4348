//! Sending only the columns and levels of a chunk that need a step, in *pieces* of [`PIECE`] neighbouring columns.
//!
//! A core's time for copying is proportional to the number of lines that miss its second-level cache. So clear air is
//! only read, once, and of the results only what the kernel has marked is copied back.

use std::ptr::copy_nonoverlapping;

use wsm5_kernels::launch::PIECE;
use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Field, Rate};

use super::marks::marked_fields;
use crate::call::Call;
use crate::cpu::{Cpu, lead, prefetch};
use crate::float::Float;
use crate::simd::ones;

/// The clear levels that travel above the highest cloud. The slope of the cloud's top layer needs one, and WRF empties
/// every level that a column's top layer falls into, so that layer must not touch the cloud.
const CLEAR_LEVELS: usize = 2;

/// The levels that must travel if a chunk is active up to some `height`.
pub fn levels_to_send<T>(chunk: &Call<T>, height: usize) -> usize {
    // In wrf3.0, thin layers above the cloud count in the number of the sedimentation's sub-steps.
    if chunk.setup.edition.falls_upwind() { chunk.tile.levels } else { chunk.tile.levels.min(height + CLEAR_LEVELS) }
}

/// The cloudy part of a chunk. In a buffer, its pieces lie side by side in one row.
pub struct Pieces {
    /// The [offsets](RawArrays::offsets) of each piece in the chunk.
    offsets: Vec<(usize, usize)>,
    levels: usize,
}

impl Pieces {
    /// Surveys a chunk, which must be at least a piece wide. A bad column counts as cloudy, for the kernel to report.
    ///
    /// # Safety
    /// The chunk's inputs must be readable.
    pub unsafe fn find<T: Float>(cpu: &Cpu, chunk: &Call<T>) -> Self {
        let tile = &chunk.tile;
        let (mut heights, mut offsets) =
            (vec![0; tile.columns()], Vec::with_capacity(tile.columns() / PIECE + tile.rows));
        // SAFETY: the caller's promise.
        unsafe { cpu.find_heights(chunk, &mut heights) };
        for (j, heights) in heights.chunks(tile.width).enumerate() {
            let mut columns = 0..tile.width;
            while let Some(i) = columns.find(|&i| heights[i] > 0) {
                // The last piece of a row may overlap its neighbour. Both give the shared columns the same result.
                offsets.push(tile.offsets(j, i.min(tile.width - PIECE)));
                columns.start = i + PIECE;
            }
        }
        Self { offsets, levels: levels_to_send(chunk, heights.into_iter().fold(0, usize::max)) }
    }

    /// A tile with the shape that the pieces have in a buffer, and with the chunk's optional arrays.
    pub fn shape<T: Copy>(&self, chunk: &RawArrays<T>) -> RawArrays<T> {
        RawArrays { rows: 1, levels: self.levels, width: PIECE * self.offsets.len(), ..*chunk }
    }

    /// For each piece of each level, its number in a packed volume and its offset in the chunk's.
    fn in_volumes<T>(&self, chunk: &RawArrays<T>) -> impl Iterator<Item = (usize, usize)> {
        (0..self.levels).flat_map(move |k| self.offsets.iter().map(move |at| at.0 + k * chunk.level_stride)).enumerate()
    }

    /// Copies the inputs to a buffer, a piece of each array in turn.
    ///
    /// # Safety
    /// The pieces must have been found for this chunk, and `packed` have their shape. The arrays of both must be valid
    /// in the host's memory.
    pub unsafe fn gather<T>(&self, chunk: &RawArrays<T>, packed: &RawArrays<T>) {
        let arrays: Vec<_> = chunk.given(Field::INPUTS).map(|field| (chunk[field], packed[field])).collect();
        let lead = lead(packed, packed.width);
        self.in_volumes(chunk).for_each(|(piece, offset)| {
            for &(source, target) in &arrays {
                prefetch(target.wrapping_add(piece * PIECE + lead));
                // SAFETY: the caller's promise.
                unsafe { copy_nonoverlapping(source.add(offset), target.add(piece * PIECE), PIECE) };
            }
        });
        for field in chunk.given(Field::SURFACES).filter(|field| field.is_read()) {
            for (piece, &(_, offset)) in self.offsets.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe { copy_nonoverlapping(chunk[field].add(offset), packed[field].add(piece * PIECE), PIECE) };
            }
        }
    }

    /// Copies back the results that may differ from the input or, for an output, from its value in clear air.
    ///
    /// # Safety
    /// As for [`Pieces::gather`].
    pub unsafe fn scatter<T>(&self, chunk: &RawArrays<T>, packed: &RawArrays<T>, marks: &[u8]) {
        let (marked, level) = (marked_fields(chunk, marks), self.offsets.len());
        let wanted = |piece| ones(marked(piece).into());
        // SAFETY: the caller's promise.
        let copy = |from: *mut T, to: *mut T, (piece, offset)| unsafe {
            copy_nonoverlapping(from.add(piece * PIECE), to.add(offset), PIECE);
        };
        self.in_volumes(chunk).for_each(|(piece, offset)| {
            for n in wanted(piece + level) {
                prefetch(packed.fields[n].wrapping_add((piece + level) * PIECE));
                [0, PIECE - 1]
                    .into_iter()
                    .for_each(|end| prefetch(chunk.fields[n].wrapping_add(offset + chunk.level_stride + end)));
            }
            wanted(piece).for_each(|n| copy(packed.fields[n], chunk.fields[n], (piece, offset)));
        });
        for &rate in Rate::ALL.iter().filter(|&&rate| !chunk[rate].is_null()) {
            self.in_volumes(chunk).for_each(|place| copy(packed[rate], chunk[rate], place));
        }
        for field in chunk.given(Field::SURFACES) {
            for (piece, &(_, offset)) in self.offsets.iter().enumerate() {
                copy(packed[field], chunk[field], (piece, offset));
            }
        }
    }
}
