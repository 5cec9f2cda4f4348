//! Where a tile's arrays lie in memory. The CPU and the GPU's kernels share this description.

use core::ops::{Index, IndexMut};
use core::ptr::null_mut;

use crate::scheme::{Field, Input, Rate};

/// The most levels that a column may have.
pub const MAX_LEVELS: usize = 1024;

/// The most columns that a tile may have.
pub const MAX_COLUMNS: usize = i32::MAX as usize;

/// A tile as plain pointers, for state that lives on the GPU.
///
/// Each pointer is to the tile's first element; the fields are those of [`Tile`](crate::Tile).
/// Element `(j, k, i)` of a volume lies `j * row_stride + k * level_stride + i` elements further,
/// and element `(j, i)` of a surface field `j * surface_stride + i`. Optional arrays may be null.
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

    /// The array that holds an input. Temperature comes from `th`.
    #[inline(always)]
    pub(crate) fn input(&self, input: Input) -> *const T {
        match input {
            Input::Th | Input::Temperature => self.state[0],
            Input::Q => self.state[1],
            Input::Qc => self.state[2],
            Input::Qi => self.state[3],
            Input::Qr => self.state[4],
            Input::Qs => self.state[5],
            Input::Pii => self.air[0],
            Input::Den => self.air[1],
            Input::P => self.air[2],
            Input::Delz => self.air[3],
            Input::Rain => self.surface[0],
            Input::Snow => self.surface[1],
        }
    }

    /// The arrays of the [`Input::VOLUMES`].
    #[inline(always)]
    pub(crate) fn inputs(&self) -> [*mut T; 10] {
        Input::VOLUMES.map(|input| self.input(input).cast_mut())
    }

    /// The offsets of column `(j, i)`: at the lowest level of a volume, and in a surface field.
    #[inline(always)]
    pub(crate) fn offsets(&self, j: usize, i: usize) -> (usize, usize) {
        (j * self.row_stride + i, j * self.surface_stride + i)
    }

    /// A window of `rows` by `width` columns from `(j, i)` on.
    pub(crate) fn window(&self, j: usize, i: usize, rows: usize, width: usize) -> Self {
        let (volume, surface) = self.offsets(j, i);
        let moved = |array: *mut T, offset| if array.is_null() { array } else { array.wrapping_add(offset) };
        Self {
            rows,
            width,
            state: self.state.map(|array| moved(array, volume)),
            air: self.air.map(|array| array.wrapping_add(volume)),
            surface: self.surface.map(|array| moved(array, surface)),
            diagnostics: self.diagnostics.map(|array| moved(array, volume)),
            rates: self.rates.map(|array| moved(array, volume)),
            ..*self
        }
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> usize {
        self.rows * self.width
    }

    /// The elements from the first of a volume to its last. The tile must not be empty.
    pub(crate) fn span(&self) -> usize {
        (self.rows - 1) * self.row_stride + (self.levels - 1) * self.level_stride + self.width
    }

    pub(crate) fn wants_rates(&self) -> bool {
        self.rates.iter().any(|rate| !rate.is_null())
    }

    #[inline(always)]
    pub(crate) fn wants_diagnostics(&self) -> bool {
        self.diagnostics.iter().any(|field| !field.is_null())
    }
}

/// The arrays of a step of either scheme as plain pointers, indexed by [`Field`] and by [`Rate`].
///
/// Each pointer is to the tile's first element, or null. Element `(j, k, i)` of a volume lies
/// `j * row_stride + k * level_stride + i` elements further, and element `(j, i)` of a surface field
/// `j * surface_stride + i`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawArrays<T> {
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
    pub(crate) fields: [*mut T; Field::COUNT],
    pub(crate) rates: [*mut T; Rate::COUNT],
}

macro_rules! indexed {
    ($($key:ident: $pointers:ident),+) => {$(
        impl<T> Index<$key> for RawArrays<T> {
            type Output = *mut T;

            #[inline(always)]
            fn index(&self, key: $key) -> &*mut T {
                &self.$pointers[key as usize]
            }
        }

        impl<T> IndexMut<$key> for RawArrays<T> {
            #[inline(always)]
            fn index_mut(&mut self, key: $key) -> &mut *mut T {
                &mut self.$pointers[key as usize]
            }
        }
    )+};
}

indexed!(Field: fields, Rate: rates);

impl<T> RawArrays<T> {
    /// A tile of packed arrays, with every pointer still null.
    pub const fn new(rows: usize, levels: usize, width: usize) -> Self {
        let (row_stride, level_stride, surface_stride) = (levels.saturating_mul(width), width, width);
        let (fields, rates) = ([null_mut(); _], [null_mut(); _]);
        Self { rows, levels, width, row_stride, level_stride, surface_stride, fields, rates }
    }

    pub(crate) fn tile(&self) -> RawTile<T> {
        use Field::*;
        let Self { rows, levels, width, row_stride, level_stride, surface_stride, rates, .. } = *self;
        RawTile {
            rows,
            levels,
            width,
            row_stride,
            level_stride,
            surface_stride,
            rates,
            state: [Th, Q, Qc, Qi, Qr, Qs].map(|field| self[field]),
            air: [Pii, Den, P, Delz].map(|field| self[field].cast_const()),
            surface: [Rain, Snow, Rainncv, Snowncv, Sr].map(|field| self[field]),
            diagnostics: [ReCloud, ReIce, ReSnow, Refl10cm].map(|field| self[field]),
        }
    }
}
