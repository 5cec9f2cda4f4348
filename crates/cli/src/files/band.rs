//! The rows that share a variable's chunks, unpacked once.
//!
//! netCDF-4 unpacks a whole chunk to give any part of it, and a chunk may hold every row. Slabs of a few rows would
//! each unpack it again. So a chunk's rows go to a temporary file, from which the slabs take theirs.

use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use bytemuck::Pod;
use ndarray::{Array3, ArrayViewMut3, Axis, s};
use tempfile::SpooledTempFile;

use crate::window::{Shape, Window};

/// A band of fewer bytes stays in memory.
const IN_MEMORY: usize = 1 << 20;

/// Small chunks side by side are unpacked together, up to this many values.
const TILE_VALUES: usize = 1 << 22;

/// The columns of a window at one time, as tiles side by side, each on `(k, j, i)`.
pub struct Band {
    pub time: usize,
    pub window: Window,
    levels: usize,
    tiles: Vec<Range<usize>>,
    store: SpooledTempFile,
}

impl Band {
    /// Fills a band by `read`, which gives the values of some levels of a window on `(j, k, i)`. It asks for
    /// each chunk once.
    pub fn unpack<S: Pod>(
        time: usize,
        window: Window,
        levels: usize,
        chunk: Shape,
        read: impl Fn(&Window, Range<usize>) -> Result<Array3<S>>,
    ) -> Result<Self> {
        let tiles: Vec<_> = cut(window.i.clone(), chunk.width * (TILE_VALUES / chunk.cells()).max(1)).collect();
        let mut store = SpooledTempFile::new(IN_MEMORY);
        let mut writer = BufWriter::with_capacity(1 << 18, &mut store);
        for i in &tiles {
            for k in cut(0..levels, chunk.levels) {
                let values = read(&Window { i: i.clone(), j: window.j.clone() }, k)?;
                for level in values.axis_iter(Axis(1)) {
                    let level = level.as_standard_layout();
                    let bytes = bytemuck::cast_slice(level.as_slice().expect("the layout is standard"));
                    writer.write_all(bytes).with_context(no_room)?;
                }
            }
        }
        writer.flush().with_context(no_room)?;
        drop(writer);
        Ok(Self { time, window, levels, tiles, store })
    }

    /// Copies the columns of `part`, which lies in the band, to `into`. `S` is what it was unpacked as.
    pub fn copy<S: Pod + Into<f64>>(&mut self, part: &Window, mut into: ArrayViewMut3<f64>) -> Result<()> {
        let (rows, first_row) = (self.window.j.len(), part.j.start - self.window.j.start);
        for tile in self.tiles.iter().filter(|tile| tile.start < part.i.end && part.i.start < tile.end) {
            let (from, to) = (tile.start.max(part.i.start), tile.end.min(part.i.end));
            let tile_start = (tile.start - self.window.i.start) * rows * self.levels;
            let mut level = ndarray::Array2::from_elem((part.j.len(), tile.len()), S::zeroed());
            for k in 0..self.levels {
                let at = tile_start + (k * rows + first_row) * tile.len();
                self.store.seek(SeekFrom::Start((at * size_of::<S>()) as u64))?;
                self.store.read_exact(bytemuck::cast_slice_mut(level.as_slice_mut().expect("it is packed")))?;
                let wanted = level.slice(s![.., from - tile.start..to - tile.start]);
                let mut place = into.slice_mut(s![.., k, from - part.i.start..to - part.i.start]);
                place.zip_mut_with(&wanted, |to, &from| *to = from.into());
            }
        }
        Ok(())
    }
}

/// Cuts a range at the multiples of `size`.
pub fn cut(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    (range.start / size..range.end.div_ceil(size))
        .map(move |n| range.start.max(n * size)..range.end.min((n + 1) * size))
}

fn no_room() -> String {
    format!("a compressed file cannot be unpacked in {}; set TMPDIR to another folder", std::env::temp_dir().display())
}
