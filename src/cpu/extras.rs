//! Writing the outputs that clear air has too: the diagnostics, the terms, and the zeros of what landed.
//!
//! A strip first gets the values of clear air in the order of memory, and its blocks then mend what differs.
//! That is faster than writing each column once, which would take a line here and there from every array.

use wsm5_physics::diagnostics::{NO_ECHO, Radar, radii};
use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Mask;
use wsm5_physics::{Cell, Coefficients, Column, Environment, Field, Profile, Role, Species, Term, temperature};

use super::ahead::prefetch_vector;
use super::block::Block;
use super::scratch::{Scratch, Slots};
use super::strips::{STRIP, Span};
use super::survey::{BAD, Verdicts};
use crate::call::Call;
use crate::float::Float;
use crate::simd::Lanes;

/// The optional volumes that the caller asked for, each with its value in clear air.
pub struct Extras<T> {
    /// The terms come first, in their order in scratch.
    volumes: [(*mut T, f64); Term::COUNT + Field::RADII.len() + 1],
    count: usize,
    /// wrf3.0's fall may yet refuse a cloudy column, which must then stay untouched. So its block writes all of it.
    may_refuse: bool,
}

impl<T: Float> Extras<T> {
    pub fn new(Call { tile, setup, constants, .. }: &Call<T>) -> Self {
        let backgrounds = [constants.re_cloud_background, constants.re_ice_background, constants.re_snow_background];
        let diagnostics = Field::RADII.into_iter().zip(backgrounds).chain([(Field::Refl10cm, NO_ECHO)]);
        let diagnostics = diagnostics.filter(|&(field, _)| tile.has(field)).map(|(field, value)| (tile[field], value));
        let wanted = tile.terms().map(|term| (tile.term(term), 0.0)).chain(diagnostics);
        let mut volumes = [(std::ptr::null_mut(), 0.0); _];
        let count = volumes.iter_mut().zip(wanted).map(|(place, volume)| *place = volume).count();
        Self { volumes, count, may_refuse: setup.edition.falls_upwind() }
    }

    pub fn are_wanted(&self) -> bool {
        self.count > 0
    }

    /// Gives a strip's good columns the values of clear air; in wrf3.0 only its clear ones.
    ///
    /// # Safety
    /// The strip must lie in the tile, whose outputs must be writable.
    #[inline(always)]
    pub unsafe fn store_clear<V: Lanes<Element = T>>(&self, tile: &RawArrays<T>, strip: Span, verdicts: &Verdicts<T>) {
        let mut good = [0; STRIP];
        let good = &mut good[..strip.columns.div_ceil(V::WIDTH)];
        for (i, good) in (0..).step_by(V::WIDTH).zip(&mut *good) {
            // SAFETY: `verdicts` holds whole vectors for any strip.
            let verdict = unsafe { V::load(verdicts.as_ptr().add(i)) };
            let lanes = V::bits(verdict.lt(if self.may_refuse { 1.0 } else { BAD }));
            *good = (lanes & ((1 << V::WIDTH.min(strip.columns - i)) - 1)) as u16;
        }
        let (volume, surface) = tile.offsets(strip.j, strip.i);

        // SAFETY: the caller's promise, for the strip's own lanes.
        unsafe {
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Landed && tile.has(field) {
                    fill(tile[field].add(surface), good, V::zero(), tile.surface_stride);
                }
            });
            for k in 0..tile.levels {
                for &(array, value) in &self.volumes[..self.count] {
                    fill(array.add(volume + k * tile.level_stride), good, V::from(value), tile.level_stride);
                }
            }
        }
    }

    /// Writes what [`Extras::store_clear`] left undone in a block that has been stepped and stored.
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
            for k in block.height..if self.may_refuse { tile.levels } else { 0 } {
                for &(array, value) in &self.volumes[..self.count] {
                    block.put(tile, array, k, V::from(value));
                }
            }
            for k in (0..block.height).rev() {
                scratch.look_ahead();
                let mut cell = Cell::read(scratch, k);
                cell.temperature = temperature(scratch.at(Slots::<S>::THETA, k), scratch.at(Slots::<S>::EXNER, k));
                if tile.has(Field::ReCloud) {
                    let radii = radii(&cell, scratch.get(Profile::Environment(Environment::Density), k), c);
                    each!(&[0, 1, 2], |n| {
                        if self.may_refuse || !radii[n].equal(c.background_radii[n]).all() {
                            block.put(tile, tile[Field::RADII[n]], k, radii[n]);
                        }
                    });
                }
                if tile.has(Field::Refl10cm) {
                    let echo = radar.descend(&cell, scratch.get(Profile::Environment(Environment::Pressure), k), c);
                    block.put(tile, tile[Field::Refl10cm], k, echo);
                }
                for (&(array, _), &mut sum) in self.volumes.iter().zip(scratch.sums(k)) {
                    if self.may_refuse || sum.has_bits().any() {
                        block.put(tile, array, k, sum);
                    }
                }
            }
        }
    }
}

/// Writes a value to some `lanes` of each of the vectors that follow one another from `to` on, and asks for the memory
/// that lies a `stride` further.
///
/// # Safety
/// Those lanes must be writable.
#[inline(always)]
unsafe fn fill<V: Lanes>(to: *mut V::Element, lanes: &[u16], value: V, stride: usize) {
    for (i, &lanes) in (0..).step_by(V::WIDTH).zip(lanes) {
        if lanes != 0 {
            prefetch_vector::<V>(to.wrapping_add(i + stride));
            // SAFETY: the caller's promise.
            unsafe { value.store_where(lanes.into(), to.add(i)) };
        }
    }
}
