//! The outputs that clear air has too: the radii, the reflectivity, the rates, and zeros for the step's precipitation.
//!
//! A whole strip first gets the values of clear air, in the order of memory, and its packs then overwrite the levels
//! that differ. That is faster than writing each value once, which would take scattered lines from every array.

use std::ops::Range;
use std::slice;

use wsm5_physics::Water::{Cloud, Graupel, Ice, Rain, Snow};
use wsm5_physics::diagnostics::{Radar, crystal_radius, droplet_radius, flake_radius};
use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Mask;
use wsm5_physics::{Cell, Coefficients, Column, Environment, Field, Profile, Role, Species, Term};

use super::coefficients::PackCoefficients;
use super::extents::{Extents, hull};
use super::pack::Pack;
use super::prefetch::{lead, prefetch_near};
use super::scratch::{Scratch, Strided, TwoLevels, slot};
use super::strips::{MAX_STRIP, Strip};
use super::survey::{BAD, Heights};
use crate::call::Call;
use crate::float::Float;
use crate::simd::Lanes;

/// The number of arrays that are filled side by side, so that their waits for memory overlap.
const TOGETHER: usize = Field::RADII.len();

/// The optional volumes that the caller asked for.
pub struct OptionalOutputs<T> {
    /// Each with its value in clear air. The terms come first, in their order in scratch.
    volumes: [(*mut T, T); Term::COUNT + Field::RADII.len() + 1],
    count: usize,
    /// The surface fields of the step's precipitation, each with its 0.
    landed: [(*mut T, T); Field::SURFACES.len()],
    landed_count: usize,
    /// Upwind sedimentation may still refuse a cloudy column, which must then stay untouched. So such a column gets the
    /// values of clear air only after its step.
    may_refuse: bool,
}

impl<T: Float> OptionalOutputs<T> {
    pub fn new(call: &Call<T>) -> Self {
        let (volumes, count) = listed(call.outputs_of_clear_air());
        let landed = call.tile.given(Field::SURFACES).filter(|field| field.role() == Role::Landed);
        let (landed, landed_count) = listed(landed.map(|field| (call.tile[field], 0.0)));
        Self { volumes, count, landed, landed_count, may_refuse: call.setup.edition.falls_upwind() }
    }

    pub fn are_wanted(&self) -> bool {
        self.count > 0
    }

    /// Gives the columns of a surveyed strip the values of clear air, except those that are or may turn out bad.
    ///
    /// # Safety
    /// The strip must lie in the tile, whose outputs must be writable, and must not be otherwise in use.
    #[inline(always)]
    pub unsafe fn write_clear<V: Lanes<Element = T>>(&self, tile: &RawArrays<T>, strip: Strip, heights: &Heights<T>) {
        // The last vector overlaps the one before, so that all lie in the strip unless that is narrower than one.
        let last = strip.columns.saturating_sub(V::WIDTH);
        let (mut vectors, mut all) = ([(0, 0); MAX_STRIP / 2], true);
        let vectors = &mut vectors[..strip.columns.div_ceil(V::WIDTH)];
        for (n, vector) in vectors.iter_mut().enumerate() {
            let i = last.min(n * V::WIDTH);
            // SAFETY: `heights` holds whole vectors for any strip.
            let good = unsafe { V::load(heights.as_ptr().add(i)) }.lt(if self.may_refuse { 1.0 } else { BAD });
            let lanes = V::bits(good) & ((1 << V::WIDTH.min(strip.columns)) - 1);
            (*vector, all) = ((i as u16, lanes as u16), all && V::mask(lanes).all());
        }
        let ((volume, surface), lead) = (tile.offsets(strip.j, strip.i), lead(tile, strip.columns));
        let volumes = self.volumes[..self.count].chunks(TOGETHER).map(|arrays| (arrays, volume, tile.levels));
        let surfaces = self.landed[..self.landed_count].chunks(TOGETHER).map(|arrays| (arrays, surface, 1));

        for (arrays, start, levels) in surfaces.chain(volumes) {
            // The last array of a short group stands in for the missing ones, so that all stay in registers.
            let arrays: [_; TOGETHER] = std::array::from_fn(|n| arrays[n.min(arrays.len() - 1)]);
            // Levels that follow one another in memory are filled as one.
            let as_one = all && tile.level_stride == strip.columns;
            let (levels, last) = if as_one { (1, levels * strip.columns - V::WIDTH) } else { (levels, last) };
            for row in (0..levels).map(|k| start + k * tile.level_stride) {
                macro_rules! fill {
                    ($i:expr, |$value:ident, $to:ident| $store:expr) => {
                        for (array, value) in arrays {
                            let ($value, $to) = (V::from(value.into()), array.wrapping_add(row + $i));
                            prefetch_near($to.wrapping_add(lead));
                            // SAFETY: the caller's promise, for lanes in the strip.
                            unsafe { $store };
                        }
                    };
                }
                if all {
                    // Between the two ends, no store straddles two lines of the cache.
                    let aligned = arrays[0].0.wrapping_add(row).align_offset(size_of::<V>());
                    fill!(0, |value, to| value.store(to));
                    for i in (aligned..last).step_by(V::WIDTH) {
                        fill!(i, |value, to| value.store(to));
                    }
                    fill!(last, |value, to| value.store(to));
                    continue;
                }
                for &(i, lanes) in vectors.iter().filter(|&&(_, lanes)| lanes != 0) {
                    let (i, mask) = (usize::from(i), V::mask(lanes.into()));
                    if strip.columns < V::WIDTH {
                        fill!(i, |value, to| value.store_where(mask, to));
                    } else {
                        fill!(i, |value, to| value.blend_into(mask, to));
                    }
                }
            }
        }
    }

    /// Writes what differs from clear air in a pack that has been stepped, and has condensate within `extents`.
    ///
    /// # Safety
    /// As for [`Pack::write`].
    #[inline(always)]
    pub unsafe fn write<V: Lanes<Element = T>, S: Species>(
        &self,
        tile: &RawArrays<T>,
        pack: &Pack,
        extents: &Extents,
        scratch: &mut Scratch<V, S>,
        PackCoefficients { single: c, paired, .. }: &PackCoefficients<V>,
    ) {
        for (n, &(array, clear)) in self.volumes[..self.count].iter().enumerate() {
            let clear = V::from(clear.into());
            let (levels, profile) = if n < scratch.terms.count {
                (0..pack.height, scratch.term(n))
            } else if array == tile[Field::Refl10cm] {
                (find_reflectivity(scratch, extents, c), scratch.profile(slot::RESULT))
            } else {
                // Works out the radius of a species, two levels at a time.
                macro_rules! find {
                    ($radius:ident, $species:ident) => {{
                        let prefetcher = scratch.prefetcher;
                        for mut two in TwoLevels::of(scratch, extents.of($species)) {
                            prefetcher.advance::<V>(2);
                            two.put(slot::RESULT, $radius(&Cell::read(&two, 0), two.density(0), paired));
                        }
                        extents.of($species)
                    }};
                }
                let levels = match Field::RADII.iter().position(|&field| array == tile[field]) {
                    Some(0) => find!(droplet_radius, Cloud),
                    Some(1) => find!(crystal_radius, Ice),
                    _ => find!(flake_radius, Snow),
                };
                (levels, scratch.profile(slot::RESULT))
            };
            let levels = profile.trimmed(
                levels,
                #[inline(always)]
                |value| !value.equal(clear),
            );
            // SAFETY: the caller's promise.
            unsafe {
                if self.may_refuse {
                    for levels in [0..levels.start, levels.end..tile.levels] {
                        pack.write(tile, array, levels, Strided { values: slice::from_ref(&clear), stride: 0 });
                    }
                }
                pack.write(tile, array, levels, profile);
            }
        }
    }
}

/// Some `arrays` with their values in clear air, at the front of a list, and their number.
fn listed<T: Float, const N: usize>(arrays: impl Iterator<Item = (*mut T, f64)>) -> ([(*mut T, T); N], usize) {
    let mut list = [(std::ptr::null_mut(), T::default()); N];
    let count = list.iter_mut().zip(arrays).map(|(place, (array, value))| *place = (array, T::from_f64(value))).count();
    (list, count)
}

/// Fills the [`slot::RESULT`] with the reflectivity, and returns at which levels: those with precipitation.
#[inline(always)]
fn find_reflectivity<V: Lanes, S: Species>(
    scratch: &mut Scratch<V, S>,
    extents: &Extents,
    c: &Coefficients<V>,
) -> Range<usize> {
    let extent = [Rain, Snow, Graupel].iter().fold(0..0, |all, &species| hull(all, extents.of(species)));
    let mut radar = Radar::at_top();
    for k in extent.clone().rev() {
        scratch.prefetcher.advance::<V>(2);
        let pressure = scratch.get(Profile::Environment(Environment::Pressure), k);
        scratch.values[k][slot::RESULT] = radar.descend(&Cell::read(scratch, k), pressure, c);
    }
    extent
}
