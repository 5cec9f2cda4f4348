//! A block: the columns that fill one vector, and their way between the caller's arrays and scratch.

use super::faults::Faults;
use super::survey::Span;
use crate::layout::RawTile;
use crate::number::Lanes;
use crate::scheme::Diagnostic::{CloudRadius, IceRadius, Reflectivity, SnowRadius};
use crate::scheme::{Column, Input, Profile, Rate, Species, Surface, potential_temperature, temperature};

/// The profile that each input is copied to, and the calm dry air that fills unused lanes.
const INPUTS: [(Input, Profile, f64); 10] = [
    (Input::Th, Profile::Theta, 250.0),
    (Input::Q, Profile::Vapour, 0.0),
    (Input::Qc, Profile::Cloud, 0.0),
    (Input::Qi, Profile::Falling(Species::Ice), 0.0),
    (Input::Qr, Profile::Falling(Species::Rain), 0.0),
    (Input::Qs, Profile::Falling(Species::Snow), 0.0),
    (Input::Pii, Profile::Exner, 1.0),
    (Input::Den, Profile::Density, 1.0),
    (Input::P, Profile::Pressure, 1e5),
    (Input::Delz, Profile::Thickness, 1e3),
];

/// Neighbouring columns in neighbouring lanes.
#[derive(Clone, Copy, Default)]
struct Run {
    span: Span,
    first_lane: usize,
    /// A bit for each of its lanes.
    lanes: u64,
    /// Where lane 0 would lie in a volume's lowest level, and in a surface field. These may be
    /// before the start of the arrays, and so wrap around.
    volume: usize,
    surface: usize,
}

/// Up to a vector's worth of columns, from anywhere in a tile.
pub struct Block {
    runs: [Run; 32],
    count: usize,
    /// The lanes in use.
    pub columns: usize,
    /// The levels up to the highest active cell.
    pub height: usize,
}

impl Block {
    pub fn new() -> Self {
        Self { runs: [Run::default(); _], count: 0, columns: 0, height: 0 }
    }

    pub fn clear(&mut self) {
        (self.count, self.columns, self.height) = (0, 0, 0);
    }

    /// Gives column `(j, i)`, which is active up to `height`, the next lane.
    #[inline]
    pub fn push<T>(&mut self, tile: &RawTile<T>, j: usize, i: usize, height: usize) {
        let lane = self.columns;
        if self.runs[..self.count].last().is_none_or(|run| (run.span.j, run.span.i + run.span.columns) != (j, i)) {
            let (volume, surface) = tile.offsets(j, i);
            let (volume, surface) = (volume.wrapping_sub(lane), surface.wrapping_sub(lane));
            self.runs[self.count] =
                Run { span: Span { j, i, columns: 0 }, first_lane: lane, lanes: 0, volume, surface };
            self.count += 1;
        }
        let run = &mut self.runs[self.count - 1];
        run.span.columns += 1;
        run.lanes |= 1 << lane;
        (self.columns, self.height) = (lane + 1, self.height.max(height));
    }

    /// Counts the given lanes as bad, and leaves them out of what is stored.
    pub fn refuse(&mut self, lanes: u64, faults: &mut Faults) {
        for run in &mut self.runs[..self.count] {
            for lane in (0..64).filter(|lane| (run.lanes & lanes) >> lane & 1 == 1) {
                faults.add(run.span.j, run.span.i + lane - run.first_lane);
            }
            run.lanes &= !lanes;
        }
    }

    /// Copies the lowest `levels` of the inputs to scratch, and returns the surface totals.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose inputs must be readable.
    #[inline(always)]
    pub unsafe fn stage<V: Lanes, C: Column<V>>(
        &self,
        tile: &RawTile<V::Element>,
        levels: usize,
        scratch: &mut C,
    ) -> Surface<V> {
        for k in 0..levels {
            let mut values = [V::zero(); 10];
            for n in 0..INPUTS.len() {
                values[n] = V::from(INPUTS[n].2);
            }
            for run in &self.runs[..self.count] {
                let (lanes, offset) = (V::mask(run.lanes), run.volume.wrapping_add(k * tile.level_stride));
                for n in 0..INPUTS.len() {
                    // SAFETY: the caller's promise, for the run's own lanes.
                    values[n] = unsafe { values[n].load_where(lanes, tile.input(INPUTS[n].0).wrapping_add(offset)) };
                }
            }
            for n in 0..INPUTS.len() {
                scratch.set(INPUTS[n].1, k, values[n]);
            }
            let temperature = temperature(scratch.get(Profile::Theta, k), scratch.get(Profile::Exner, k));
            scratch.set(Profile::Temperature, k, temperature);
            scratch.set(Profile::InitialTemperature, k, temperature);
            scratch.set(Profile::InitialVapour, k, scratch.get(Profile::Vapour, k));
            if C::KEEPS_RATES {
                for &rate in Rate::ALL {
                    scratch.set(Profile::Rate(rate), k, V::zero());
                }
            }
        }
        let mut totals = [V::zero(); 2];
        for run in &self.runs[..self.count] {
            for (total, array) in totals.iter_mut().zip(tile.surface) {
                if !array.is_null() {
                    // SAFETY: the caller's promise, for the run's own lanes.
                    *total = unsafe { total.load_where(V::mask(run.lanes), array.wrapping_add(run.surface)) };
                }
            }
        }
        Surface::new(totals[0], totals[1])
    }

    /// Turns temperature back into θ, and stores the levels that have `changed` and the surface.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose outputs must be writable.
    #[inline(always)]
    pub unsafe fn store<V: Lanes>(
        &self,
        tile: &RawTile<V::Element>,
        changed: &[bool],
        scratch: &mut impl Column<V>,
        surface: Surface<V>,
    ) {
        for k in (0..changed.len()).filter(|&k| changed[k]) {
            let (theta, exner) = (scratch.get(Profile::Theta, k), scratch.get(Profile::Exner, k));
            scratch.set(Profile::Theta, k, potential_temperature(scratch.get(Profile::Temperature, k), theta, exner));
            for run in &self.runs[..self.count] {
                let (lanes, offset) = (V::mask(run.lanes), run.volume.wrapping_add(k * tile.level_stride));
                for (array, &(_, profile, _)) in tile.state.iter().zip(&INPUTS) {
                    // SAFETY: the caller's promise, for the run's own lanes.
                    unsafe { scratch.get(profile, k).store_where(lanes, array.wrapping_add(offset)) };
                }
            }
        }
        for run in &self.runs[..self.count] {
            for (array, value) in tile.surface.into_iter().zip(surface.fields()) {
                if !array.is_null() {
                    // SAFETY: the caller's promise, for the run's own lanes.
                    unsafe { value.store_where(V::mask(run.lanes), array.wrapping_add(run.surface)) };
                }
            }
        }
    }

    /// Stores the diagnostics and rates that were asked for.
    ///
    /// # Safety
    /// As for [`Block::store`].
    #[inline(always)]
    pub unsafe fn store_extras<V: Lanes>(&self, tile: &RawTile<V::Element>, scratch: &impl Column<V>) {
        let diagnostics = [CloudRadius, IceRadius, SnowRadius, Reflectivity].map(Profile::Diagnostic);
        let rates = Rate::ALL.iter().map(|&rate| Profile::Rate(rate)).zip(tile.rates);
        for (profile, array) in
            diagnostics.into_iter().zip(tile.diagnostics).chain(rates).filter(|(_, array)| !array.is_null())
        {
            for run in &self.runs[..self.count] {
                for k in 0..tile.levels {
                    let to = array.wrapping_add(run.volume.wrapping_add(k * tile.level_stride));
                    // SAFETY: the caller's promise, for the run's own lanes.
                    unsafe { scratch.get(profile, k).store_where(V::mask(run.lanes), to) };
                }
            }
        }
    }
}
