//! From a Fortran caller's bounds to a tile's shape, strides and place in memory.

use std::ffi::c_int;

use crate::{Error, RawArrays};

/// Inclusive index bounds, in WRF's order. They may be negative.
///
/// Volumes lie in memory as Fortran's `(ims:ime, kms:kme, jms:jme)` and surface fields as
/// `(ims:ime, jms:jme)`, with i fastest. A step computes `its:ite, kts:kte, jts:jte`, where
/// `kts` is at the ground, and touches nothing outside that.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Bounds {
    /// First i in memory.
    pub ims: c_int,
    /// Last i in memory.
    pub ime: c_int,
    /// First j in memory.
    pub jms: c_int,
    /// Last j in memory.
    pub jme: c_int,
    /// First k in memory.
    pub kms: c_int,
    /// Last k in memory.
    pub kme: c_int,
    /// First i of the tile.
    pub its: c_int,
    /// Last i of the tile.
    pub ite: c_int,
    /// First j of the tile.
    pub jts: c_int,
    /// Last j of the tile.
    pub jte: c_int,
    /// First k of the tile.
    pub kts: c_int,
    /// Last k of the tile.
    pub kte: c_int,
}

/// The part of an array from a tile's first element to its last, in elements.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: usize,
    pub length: usize,
}

/// The tile's place along one axis of memory.
struct Axis {
    memory: usize,
    start: usize,
    count: usize,
}

impl Axis {
    fn new(name: char, memory: [c_int; 2], tile: [c_int; 2]) -> Result<Self, Error> {
        let ([low, high], [first, last]) = (memory, tile);
        if first < low || last > high {
            let message = format!("the tile's {name} = {first}:{last} lies outside memory, {low}:{high}");
            return Err(Error::Argument(message));
        }
        let distance = |from: c_int, to: c_int| to.abs_diff(from) as usize;
        Ok(Self { memory: distance(low, high) + 1, start: distance(low, first), count: distance(first, last) + 1 })
    }
}

impl Bounds {
    pub(super) fn is_empty(&self) -> bool {
        self.ite < self.its || self.jte < self.jts || self.kte < self.kts
    }

    /// The caller's `(i, k, j)` of the tile's first cell.
    pub(super) fn origin(&self) -> [i64; 3] {
        [self.its, self.kts, self.jts].map(i64::from)
    }

    /// For a tile that is not empty: its shape with no arrays yet, and its spans in a volume and
    /// in a surface field.
    pub(super) fn locate<T>(&self) -> Result<(RawArrays<T>, Span, Span), Error> {
        let i = Axis::new('i', [self.ims, self.ime], [self.its, self.ite])?;
        let k = Axis::new('k', [self.kms, self.kme], [self.kts, self.kte])?;
        let j = Axis::new('j', [self.jms, self.jme], [self.jts, self.jte])?;
        let bytes = [i.memory, k.memory, j.memory].into_iter().try_fold(size_of::<T>(), usize::checked_mul);
        if bytes.is_none_or(|bytes| bytes > isize::MAX as usize) {
            let [i, k, j] = [i.memory, k.memory, j.memory];
            return Err(Error::Argument(format!("the memory bounds give {i} x {k} x {j} elements, which overflows")));
        }

        let mut raw = RawArrays::new(j.count, k.count, i.count);
        (raw.row_stride, raw.level_stride, raw.surface_stride) = (i.memory * k.memory, i.memory, i.memory);
        let volume = Span {
            first: j.start * raw.row_stride + k.start * raw.level_stride + i.start,
            length: (j.count - 1) * raw.row_stride + (k.count - 1) * raw.level_stride + i.count,
        };
        let surface = Span { first: j.start * i.memory + i.start, length: (j.count - 1) * i.memory + i.count };
        Ok((raw, volume, surface))
    }
}

/// An error with its bad column in the indices of a caller whose tile starts at `origin`.
pub(super) fn counted_from(error: Error, [i, k, j]: [i64; 3]) -> Error {
    match error {
        Error::BadColumns(bad) => Error::BadColumns(bad.counted_from(i, k, j)),
        other => other,
    }
}
