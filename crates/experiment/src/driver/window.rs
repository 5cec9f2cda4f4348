//! Rectangles of columns.

use std::fmt;
use std::ops::Range;

/// Said wherever a message gives an index.
pub const COUNTING: &str = "indices count from 0";

/// The size of a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The length of `j`.
    pub rows: usize,
    /// The length of `k`.
    pub levels: usize,
    /// The length of `i`.
    pub width: usize,
}

impl Shape {
    /// The number of columns.
    pub fn columns(self) -> usize {
        self.rows.saturating_mul(self.width)
    }

    /// The number of cells.
    pub fn cells(self) -> usize {
        self.columns().saturating_mul(self.levels)
    }

    /// Whether it is `other`, but perhaps with one value for all along i or j.
    pub fn spreads_over(self, other: Self) -> bool {
        self.levels == other.levels && [1, other.rows].contains(&self.rows) && [1, other.width].contains(&self.width)
    }

    /// All the columns.
    pub fn window(self) -> Window {
        Window { i: 0..self.width, j: 0..self.rows }
    }
}

impl From<(usize, usize, usize)> for Shape {
    fn from((rows, levels, width): (usize, usize, usize)) -> Self {
        Self { rows, levels, width }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} columns of {} levels", self.width, self.rows, self.levels)
    }
}

/// A rectangle of columns in a domain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its places in a row.
    pub i: Range<usize>,
    /// Its rows.
    pub j: Range<usize>,
}

impl Window {
    /// Its size, with so many levels.
    pub fn shape(&self, levels: usize) -> Shape {
        Shape { rows: self.j.len(), levels, width: self.i.len() }
    }

    /// Says why the window does not lie in `domain`, if it does not.
    pub fn misfit(&self, domain: Shape) -> Option<String> {
        (self.i.end > domain.width || self.j.end > domain.rows)
            .then(|| format!("{self} is out of range: the file has {} ({COUNTING})", domain.window()))
    }

    /// Cuts the window into slabs of rows, or pieces of a row, of at most `columns` columns.
    pub fn slabs(&self, columns: usize) -> impl Iterator<Item = Self> + use<> {
        let pieces = |range: Range<usize>, size: usize| {
            range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
        };
        let width = columns.min(self.i.len()).max(1);
        let across = self.i.clone();
        pieces(self.j.clone(), (columns / width).max(1))
            .flat_map(move |j| pieces(across.clone(), width).map(move |i| Self { i, j: j.clone() }))
    }

    /// The columns that are also in `other`, if there are any.
    pub(super) fn overlap(&self, other: &Self) -> Option<Self> {
        let [i, j] = [(&self.i, &other.i), (&self.j, &other.j)].map(|(a, b)| a.start.max(b.start)..a.end.min(b.end));
        (!i.is_empty() && !j.is_empty()).then_some(Self { i, j })
    }

    /// The same columns, counted from the corner of `outer`.
    pub fn within(&self, outer: &Self) -> Self {
        let shift = |range: &Range<usize>, origin| range.start - origin..range.end - origin;
        Self { i: shift(&self.i, outer.i.start), j: shift(&self.j, outer.j.start) }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [i, j] = [&self.i, &self.j].map(|range| match range.len() {
            1 => range.start.to_string(),
            _ => format!("{} to {}", range.start, range.end - 1),
        });
        write!(f, "i = {i}, j = {j}")
    }
}
