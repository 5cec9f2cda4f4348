//! The `scalar` back end: the physics' plain column, on one column of a tile after the other.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Scalar;
use wsm5_physics::plain::{self, HostColumn};
use wsm5_physics::{Field, Physics, Term};

use super::by_column::ByColumn;
use super::faults::Faults;
use super::features::Features;
use super::scratch::Memory;
use super::strips::{StripNumbers, Strips};
use crate::call::Call;
use crate::simd::Lanes;

/// Steps the strips that it is handed, until their numbers run past the last.
///
/// # Safety
/// As for the vectors' [`work`](super::worker::work).
pub unsafe fn work<S: Physics, F: Features, T: Copy + Into<f64>>(
    call: &Call<T>,
    memory: &mut Memory,
    numbers: StripNumbers,
) -> Faults
where
    Scalar<T>: Lanes<Element = T>,
{
    let (tile, mut by_column, scratch) = (&call.tile, ByColumn::new(call), memory.plain_levels());
    let (strips, mut faults) = (Strips::new(tile), Faults::default());
    while let Some(strip) = strips.get(numbers()) {
        for i in strip.i..strip.i + strip.columns {
            let column = &mut TileColumn { tile, offsets: tile.offsets(strip.j, i) };
            // SAFETY: the caller promises the arrays and the features.
            let is_good = unsafe {
                by_column
                    .at(column.offsets.1)
                    .is_some_and(|c| with_features!(F, plain::step::<_, S>(column, scratch, c).is_ok()))
            };
            if !is_good {
                faults.add(strip.j, i);
            }
        }
    }
    faults
}

/// A column of a tile whose arrays are valid, and which no one else is using.
struct TileColumn<'a, T> {
    tile: &'a RawArrays<T>,
    /// In a volume's lowest level, and in a surface field.
    offsets: (usize, usize),
}

impl<T> TileColumn<'_, T> {
    /// The address of a value at level `k`, if the tile has that array.
    #[inline(always)]
    fn address(&self, term: Term, k: usize) -> Option<*mut T> {
        let is_surface = matches!(term, Term::Field(field) if !field.is_volume());
        let offset = if is_surface { self.offsets.1 } else { self.offsets.0 + k * self.tile.level_stride };
        let array = self.tile.term(term);
        (!array.is_null()).then(|| array.wrapping_add(offset))
    }
}

impl<T: Copy> HostColumn<Scalar<T>> for TileColumn<'_, T> {
    inlined! {
        fn levels(&self) -> usize { self.tile.levels }
        fn has(&self, term: Term) -> bool { !self.tile.term(term).is_null() }
    }

    #[inline(always)]
    fn read(&self, field: Field, k: usize) -> Option<Scalar<T>> {
        // SAFETY: the column is valid, and the plain column asks only for its levels.
        self.address(Term::Field(field), k).map(|address| Scalar(unsafe { *address }))
    }

    #[inline(always)]
    fn write(&mut self, term: Term, k: usize, value: Scalar<T>) {
        if let Some(address) = self.address(term, k) {
            // SAFETY: likewise, and it writes only outputs.
            unsafe { *address = value.0 };
        }
    }
}
