//! Where a tile's arrays lie in memory. The CPU and the GPU's kernels share this description.

use core::ops::{Index, IndexMut};
use core::ptr::{null, null_mut};

use crate::coefficients::Coefficients;
use crate::column::Term;
use crate::field::Field;
use crate::number::Scalar;
use crate::parameters::Parameter;
use crate::rate::Rate;

/// Runs the body for each of [`Field::INPUTS`] that a scheme has, leaving out Π where the tile has none.
#[macro_export]
macro_rules! each_input {
    ($species:ident, $tile:expr, |$field:ident| $body:expr) => {
        each_of_many!(Field::INPUTS, |$field| {
            if $field.is_in($species::SCHEME) && ($field != Field::Pii || $tile.has($field)) {
                $body;
            }
        })
    };
}

/// The most levels that a column may have.
pub const MAX_LEVELS: usize = 1024;

/// The most columns that a tile may have.
pub const MAX_COLUMNS: usize = i32::MAX as usize;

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
    /// The pointers, by the number of each [`Field`].
    pub fields: [*mut T; Field::COUNT],
    /// The same for each [`Rate`].
    pub rates: [*mut T; Rate::COUNT],
    /// The same for each [`Parameter`] that has a value in each column. These lie as surface fields, and are only read.
    pub parameters: [*mut T; Parameter::COUNT],
    /// In place of those, the coefficients of each column, already derived for this step. They lie as a surface field.
    pub coefficients: *const Coefficients<Scalar<T>>,
}

macro_rules! indexed {
    ($($key:ident: $pointers:ident[$number:expr]),+) => {$(
        impl<T> Index<$key> for RawArrays<T> {
            type Output = *mut T;

            #[inline(always)]
            fn index(&self, key: $key) -> &*mut T {
                &self.$pointers[$number(key)]
            }
        }

        impl<T> IndexMut<$key> for RawArrays<T> {
            #[inline(always)]
            fn index_mut(&mut self, key: $key) -> &mut *mut T {
                &mut self.$pointers[$number(key)]
            }
        }
    )+};
}

indexed!(Field: fields[|field| field as usize], Rate: rates[|rate| rate as usize], Parameter: parameters[|Parameter(n)| n]);

impl<T> RawArrays<T> {
    /// A tile of packed arrays, with every pointer still null.
    pub const fn new(rows: usize, levels: usize, width: usize) -> Self {
        let (row_stride, level_stride, surface_stride) = (levels.saturating_mul(width), width, width);
        let (fields, rates, parameters, coefficients) = ([null_mut(); _], [null_mut(); _], [null_mut(); _], null());
        Self { rows, levels, width, row_stride, level_stride, surface_stride, fields, rates, parameters, coefficients }
    }

    /// The offsets of column `(j, i)`: at the lowest level of a volume, and in a surface field.
    #[inline(always)]
    pub fn offsets(&self, j: usize, i: usize) -> (usize, usize) {
        (j * self.row_stride + i, j * self.surface_stride + i)
    }

    /// A window of `rows` by `width` columns from `(j, i)` on.
    pub fn window(&self, j: usize, i: usize, rows: usize, width: usize) -> Self {
        let (volume, surface) = self.offsets(j, i);
        let moved = |array: *mut T, offset| if array.is_null() { array } else { array.wrapping_add(offset) };
        let mut window = Self { rows, width, rates: self.rates.map(|array| moved(array, volume)), ..*self };
        window.parameters = self.parameters.map(|array| moved(array, surface));
        if !self.coefficients.is_null() {
            window.coefficients = self.coefficients.wrapping_add(surface);
        }
        for &field in Field::ALL {
            window[field] = moved(self[field], if field.is_volume() { volume } else { surface });
        }
        window
    }

    /// The number of columns.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.rows * self.width
    }

    /// The elements from the first of a volume to its last. The tile must not be empty.
    pub fn span(&self) -> usize {
        (self.rows - 1) * self.row_stride + (self.levels - 1) * self.level_stride + self.width
    }

    /// Whether the caller gave an array for a field.
    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        !self[field].is_null()
    }

    /// Those of the fields that the caller gave.
    pub fn given(&self, fields: &'static [Field]) -> impl Iterator<Item = Field> {
        fields.iter().copied().filter(|&field| self.has(field))
    }

    /// The parameters that the caller gave by column.
    #[inline]
    pub fn varying(&self) -> impl Iterator<Item = Parameter> + Clone {
        Parameter::all().filter(|&parameter| !self[parameter].is_null())
    }

    /// Whether the columns have coefficients of their own.
    pub fn is_by_column(&self) -> bool {
        !self.coefficients.is_null() || self.varying().next().is_some()
    }

    /// The array of a term, which is null unless the caller asked for it.
    #[inline(always)]
    pub fn term(&self, term: Term) -> *mut T {
        match term {
            Term::Rate(rate) => self[rate],
            Term::Field(field) => self[field],
        }
    }

    /// The terms that the caller asked for.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        Term::all().filter(|&term| !self.term(term).is_null())
    }
}
