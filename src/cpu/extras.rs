//! Writing the outputs that clear air has too: the diagnostics, the terms, and the zeros of what landed.

use super::block::Block;
use super::scratch::{Scratch, Slots};
use super::survey::{STRIP, Span, Verdicts};
use crate::call::Call;
use crate::layout::RawArrays;
use crate::number::{Float, Lanes};
use crate::scheme::diagnostics::{NO_ECHO, Radar, radii};
use crate::scheme::{Around, Cell, Coefficients, Column, Field, Profile, Role, Species, Term, temperature};

/// The optional volumes that the caller asked for, each with its value in clear air.
pub struct Extras<T> {
    /// The terms come first, in their order in scratch.
    volumes: [(*mut T, f64); Term::COUNT + Field::RADII.len() + 1],
    count: usize,
}

impl<T: Float> Extras<T> {
    pub fn new(Call { tile, constants, .. }: &Call<T>) -> Self {
        let backgrounds = [constants.re_cloud_background, constants.re_ice_background, constants.re_snow_background];
        let diagnostics = Field::RADII.into_iter().zip(backgrounds).chain([(Field::Refl10cm, NO_ECHO)]);
        let diagnostics = diagnostics.filter(|&(field, _)| tile.has(field)).map(|(field, value)| (tile[field], value));
        let wanted = tile.terms().map(|term| (tile.term(term), 0.0)).chain(diagnostics);
        let mut volumes = [(std::ptr::null_mut(), 0.0); _];
        let count = volumes.iter_mut().zip(wanted).map(|(place, volume)| *place = volume).count();
        Self { volumes, count }
    }

    pub fn are_wanted(&self) -> bool {
        self.count > 0
    }

    /// Writes the columns of a strip that the survey found clear.
    ///
    /// # Safety
    /// The strip must lie in the tile, whose outputs must be writable.
    #[inline(always)]
    pub unsafe fn store_clear<V: Lanes<Element = T>>(&self, tile: &RawArrays<T>, strip: Span, verdicts: &Verdicts<T>) {
        // The vectors that have any such column: where each starts, and its clear lanes.
        let (mut vectors, mut count) = ([(0u16, 0u16); STRIP], 0);
        for i in (0..strip.columns).step_by(V::WIDTH) {
            // SAFETY: `verdicts` holds whole vectors for any strip.
            let clear = V::bits(unsafe { V::load(verdicts.as_ptr().add(i)) }.le(0.0));
            vectors[count] = (i as u16, (clear & ((1 << V::WIDTH.min(strip.columns - i)) - 1)) as u16);
            count += usize::from(vectors[count].1 != 0);
        }
        let ((volume, surface), vectors) = (tile.offsets(strip.j, strip.i), &vectors[..count]);

        // SAFETY: the caller's promise, for the strip's own lanes.
        unsafe {
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Landed && tile.has(field) {
                    for &(i, lanes) in vectors {
                        V::zero().store_where(lanes.into(), tile[field].add(surface + usize::from(i)));
                    }
                }
            });
            for k in 0..if count > 0 && self.are_wanted() { tile.levels } else { 0 } {
                for &(array, value) in &self.volumes[..self.count] {
                    let (line, value) = (array.add(volume + k * tile.level_stride), V::from(value));
                    for &(i, lanes) in vectors {
                        value.store_where(lanes.into(), line.add(i.into()));
                    }
                }
            }
        }
    }

    /// Writes the columns of a block that has been stepped and stored.
    ///
    /// # Safety
    /// As for [`Block::store`].
    #[inline(always)]
    pub unsafe fn store<V: Lanes<Element = T>, S: Species>(
        &self,
        tile: &RawArrays<T>,
        block: &Block,
        scratch: &mut Scratch<V, S>,
        c: &Coefficients<V>,
    ) {
        let mut radar = Radar::new();
        // SAFETY: the caller's promise.
        unsafe {
            for k in block.height..tile.levels {
                scratch.look_ahead();
                for &(array, value) in &self.volumes[..self.count] {
                    put(tile, block, k, [(array, V::from(value))]);
                }
            }
            for k in (0..block.height).rev() {
                scratch.look_ahead();
                let mut cell = Cell::read(scratch, k);
                cell.temperature = temperature(scratch.at(Slots::<S>::THETA, k), scratch.at(Slots::<S>::EXNER, k));
                if tile.has(Field::ReCloud) {
                    let ([cloud, ice, snow], to) =
                        (radii(&cell, scratch.get(Profile::Around(Around::Density), k), c), Field::RADII);
                    put(tile, block, k, [(tile[to[0]], cloud), (tile[to[1]], ice), (tile[to[2]], snow)]);
                }
                if tile.has(Field::Refl10cm) {
                    let echo = radar.descend(&cell, scratch.get(Profile::Around(Around::Pressure), k), c);
                    put(tile, block, k, [(tile[Field::Refl10cm], echo)]);
                }
                for (&(array, _), &mut sum) in self.volumes.iter().zip(scratch.sums(k)) {
                    put(tile, block, k, [(array, sum)]);
                }
            }
        }
    }
}

/// Writes a block's values to level `k` of some arrays.
///
/// # Safety
/// As for [`Block::store`], and the arrays must be the tile's.
#[inline(always)]
unsafe fn put<V: Lanes, const N: usize>(
    tile: &RawArrays<V::Element>,
    block: &Block,
    k: usize,
    values: [(*mut V::Element, V); N],
) {
    for (lanes, offset) in block.runs_at(tile, k) {
        for (array, value) in &values {
            // SAFETY: the caller's promise, for the run's own lanes.
            unsafe { value.store_where(lanes, array.wrapping_add(offset)) };
        }
    }
}
