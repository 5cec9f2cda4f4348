//! The arrays of one call of WSM5, as a struct of plain pointers.

use std::ptr::null_mut;

use crate::Field::*;
use crate::{Rate, RawArrays};

/// A tile as plain pointers, for state that lives on the GPU.
///
/// Each pointer is to the tile's first element; the fields are those of [`Tile`](crate::Tile).
/// Element `(j, k, i)` of a volume lies `j * row_stride + k * level_stride + i` elements further,
/// and element `(j, i)` of a surface field `j * surface_stride + i`. Optional arrays may be null.
///
/// For WSM6, or to pass temperature, use [`RawArrays`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[non_exhaustive]
pub struct RawTile<T> {
    /// Rows (j).
    pub rows: usize,
    /// Levels (k).
    pub levels: usize,
    /// Columns in a row (i).
    pub width: usize,
    /// Elements from one row of a volume to the next.
    pub row_stride: usize,
    /// Elements from one level of a volume to the next.
    pub level_stride: usize,
    /// Elements from one row of a surface field to the next.
    pub surface_stride: usize,
    /// `th`, `q`, `qc`, `qi`, `qr` and `qs`.
    pub state: [*mut T; 6],
    /// `pii`, `den`, `p` and `delz`.
    pub air: [*const T; 4],
    /// `rain`, `snow` (optional), `rainncv`, `snowncv` (optional) and `sr`.
    pub surface: [*mut T; 5],
    /// `re_cloud`, `re_ice`, `re_snow` and `refl_10cm`, each optional.
    pub diagnostics: [*mut T; 4],
    /// In the order of [`Rate::ALL`], each optional.
    pub rates: [*mut T; Rate::COUNT],
}

impl<T> RawTile<T> {
    /// A tile of packed arrays, with every pointer still null.
    pub const fn new(rows: usize, levels: usize, width: usize) -> Self {
        Self {
            rows,
            levels,
            width,
            row_stride: levels.saturating_mul(width),
            level_stride: width,
            surface_stride: width,
            state: [null_mut(); 6],
            air: [null_mut(); 4],
            surface: [null_mut(); 5],
            diagnostics: [null_mut(); 4],
            rates: [null_mut(); Rate::COUNT],
        }
    }
}

impl<T> From<&RawTile<T>> for RawArrays<T> {
    fn from(tile: &RawTile<T>) -> Self {
        let RawTile { rows, levels, width, row_stride, level_stride, surface_stride, rates, .. } = *tile;
        let mut arrays = Self { row_stride, level_stride, surface_stride, rates, ..Self::new(rows, levels, width) };
        let volumes = [Th, Q, Qc, Qi, Qr, Qs].into_iter().zip(tile.state);
        let air = [Pii, Den, P, Delz].into_iter().zip(tile.air.map(<*const T>::cast_mut));
        let surface = [Rain, Snow, Rainncv, Snowncv, Sr].into_iter().zip(tile.surface);
        let diagnostics = [ReCloud, ReIce, ReSnow, Refl10cm].into_iter().zip(tile.diagnostics);
        volumes.chain(air).chain(surface).chain(diagnostics).for_each(|(field, array)| arrays[field] = array);
        arrays
    }
}
