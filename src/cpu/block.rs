//! A block: the columns that fill one vector, and their way between the caller's arrays and scratch.

use super::faults::Faults;
use super::scratch::Scratch;
use super::survey::Span;
use crate::layout::RawTile;
use crate::number::{Lanes, Mask};
use crate::scheme::Diagnostic::{CloudRadius, IceRadius, Reflectivity, SnowRadius};
use crate::scheme::fall::Calm;
use crate::scheme::{
    Coefficients, Column, Edition, Input, Profile, Rate, Species, Surface, potential_temperature, temperature,
};

/// The profile that each input is copied to, and the calm dry air that fills unused lanes.
const INPUTS: [(Input, Profile, f64); 10] = [
    (Input::Th, Profile::Theta, 250.0),
    (Input::Q, Profile::Vapour, 0.0),
    (Input::Qc, Profile::Cloud, 0.0),
    (Input::Qi, Profile::Falling(Species::Ice), 0.0),
    (Input::Qr, Profile::Falling(Species::Rain), 0.0),
    (Input::Qs, Profile::Falling(Species::Snow), 0.0),
    (Input::Pii, Profile::Exner, 1.0),
    DENSITY,
    (Input::P, Profile::Pressure, 1e5),
    THICKNESS,
];
const DENSITY: (Input, Profile, f64) = (Input::Den, Profile::Density, 1.0);
const THICKNESS: (Input, Profile, f64) = (Input::Delz, Profile::Thickness, 1e3);

/// The arrays of the state that may change at a level: a bit for each, in the order of [`INPUTS`].
#[derive(Clone, Copy, Default)]
pub struct Changes(u8);

impl Changes {
    /// Those of the condensates that are not all 0.
    #[inline(always)]
    fn of_condensate<V: Lanes>(values: &[V]) -> Self {
        let mut bits = 0;
        for (n, value) in (2..).zip(&values[2..6]) {
            bits |= u8::from(value.has_bits().any()) << n;
        }
        Self(bits)
    }

    /// Adds θ and vapour, which only a step changes.
    #[inline(always)]
    pub fn note_step(&mut self) {
        self.0 |= 0b11;
    }

    #[inline(always)]
    fn has(self, array: usize) -> bool {
        self.0 >> array & 1 == 1
    }
}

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
    runs: [Run; 16],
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

    /// Reads level `k` of some of the [`INPUTS`].
    ///
    /// # Safety
    /// As for [`Block::stage`].
    #[inline(always)]
    unsafe fn load<V: Lanes, const N: usize>(
        &self,
        tile: &RawTile<V::Element>,
        k: usize,
        inputs: &[(Input, Profile, f64); N],
    ) -> [V; N] {
        let mut values = [V::zero(); N];
        for n in 0..N {
            values[n] = V::from(inputs[n].2);
        }
        for run in &self.runs[..self.count] {
            let (lanes, offset) = (V::mask(run.lanes), run.volume.wrapping_add(k * tile.level_stride));
            for n in 0..N {
                // SAFETY: the caller's promise, for the run's own lanes.
                values[n] = unsafe { values[n].load_where(lanes, tile.input(inputs[n].0).wrapping_add(offset)) };
            }
        }
        values
    }

    /// The levels that the falls look at. In wrf4 that is one more than the cloud has. In wrf3.0 any thin
    /// layer above it counts too.
    ///
    /// # Safety
    /// As for [`Block::stage`].
    #[inline(always)]
    pub unsafe fn falling_levels<V: Lanes>(&self, tile: &RawTile<V::Element>, c: &Coefficients<V>) -> usize {
        if c.edition == Edition::Wrf4 {
            return tile.levels.min(self.height + 1);
        }
        let (calm, mut levels) = (Calm::new(c), tile.levels);
        // SAFETY: the caller's promise.
        while levels > self.height && calm.holds(unsafe { self.load(tile, levels - 1, &[DENSITY, THICKNESS]) }).all() {
            levels -= 1;
        }
        levels
    }

    /// Copies level `k` of the inputs to scratch, and says which arrays have condensate there.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose inputs must be readable.
    #[inline(always)]
    pub unsafe fn stage<V: Lanes, const RATES: bool>(
        &self,
        tile: &RawTile<V::Element>,
        k: usize,
        scratch: &mut Scratch<V, RATES>,
    ) -> Changes {
        // SAFETY: the caller's promise.
        let values: [V; 10] = unsafe { self.load(tile, k, &INPUTS) };
        for n in 0..INPUTS.len() {
            scratch.set(INPUTS[n].1, k, values[n]);
        }
        let temperature = temperature(scratch.get(Profile::Theta, k), scratch.get(Profile::Exner, k));
        scratch.set(Profile::Temperature, k, temperature);
        if !scratch.one_step {
            scratch.set(Profile::InitialTemperature, k, temperature);
            scratch.set(Profile::InitialVapour, k, scratch.get(Profile::Vapour, k));
        }
        if RATES {
            for &rate in Rate::ALL {
                scratch.set(Profile::Rate(rate), k, V::zero());
            }
        }
        Changes::of_condensate(&values)
    }

    /// The running totals at the ground.
    ///
    /// # Safety
    /// As for [`Block::stage`].
    #[inline(always)]
    pub unsafe fn surface<V: Lanes>(&self, tile: &RawTile<V::Element>) -> Surface<V> {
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

    /// Stores the surface and, at each level, its `changes` and any new condensate.
    ///
    /// # Safety
    /// The columns must have been pushed for this tile, whose outputs must be writable.
    #[inline(always)]
    pub unsafe fn store<V: Lanes>(
        &self,
        tile: &RawTile<V::Element>,
        changes: &[Changes],
        scratch: &mut impl Column<V>,
        surface: Surface<V>,
    ) {
        for (k, changes) in changes.iter().enumerate() {
            scratch.between_levels();
            let mut values = [V::zero(); 6];
            for n in 0..values.len() {
                values[n] = scratch.get(INPUTS[n].1, k);
            }
            let changes = Changes(changes.0 | Changes::of_condensate(&values).0);
            if changes.has(0) {
                let (temperature, exner) = (scratch.get(Profile::Temperature, k), scratch.get(Profile::Exner, k));
                values[0] = potential_temperature(temperature, values[0], exner);
                scratch.set(Profile::Theta, k, values[0]);
            }
            for run in &self.runs[..self.count] {
                let (lanes, offset) = (V::mask(run.lanes), run.volume.wrapping_add(k * tile.level_stride));
                for (n, value) in values.iter().enumerate() {
                    if changes.has(n) {
                        // SAFETY: the caller's promise, for the run's own lanes.
                        unsafe { value.store_where(lanes, tile.state[n].wrapping_add(offset)) };
                    }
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
