//! What one thread does in a call: the schedule of the CPU's vectors.

use std::marker::PhantomData;
use std::ops::Range;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::{Log, Real, Scalar};
use wsm5_physics::{Amounts, Cell, Environment, Field, Physics, Water, potential_temperature, temperature};

use super::coefficients::PackCoefficients;
use super::extents::{Extents, hull};
use super::faults::Faults;
use super::features::Features;
use super::outputs::OptionalOutputs;
use super::pack::Pack;
use super::prefetch::Prefetcher;
use super::queue::Queue;
use super::scratch::{Memory, QUEUED_LEVELS, Scratch, Terms, slot};
use super::sedimentation;
use super::strips::{MAX_STRIP, Strip, StripNumbers, Strips};
use super::survey::{BAD, Heights, survey};
use crate::call::Call;
use crate::float::Float;
use crate::simd::{Lanes, Vector};

/// Compiles `$work` as a function of its own, with the processor's features `F`.
macro_rules! vectorised {
    ($work:expr) => {
        // SAFETY: `work`'s caller promises the features, and the arrays that the code follows pointers into.
        unsafe { with_features!(F, $work) }
    };
}

/// Steps the strips that it is handed, until their numbers run past the last.
///
/// # Safety
/// The processor must have the features `F`, and `V` need no others. The tile's arrays must be
/// valid and distinct, and no one else may use the columns of these strips.
pub unsafe fn work<S: Physics, F: Features, V: Vector<Element: Float> + 'static>(
    call: &Call<V::Element>,
    memory: &mut Memory,
    numbers: StripNumbers,
) -> Faults
where
    Scalar<V::Element>: Real,
{
    let (tile, (mut memory, kept)) = (&call.tile, memory.vectors());
    // The braces move the reference in, so that the result may outlive the closure.
    let coefficients = vectorised!({ kept }.of(call));
    let (prefetcher, terms) = (Prefetcher::new(tile), Terms::new(tile));
    Worker::<S, F, V> {
        tile,
        call,
        coefficients,
        by_column: tile.is_by_column(),
        scratch: vectorised!(Scratch::new(&mut memory, tile.levels, call.minor_steps() == 1, &terms, &prefetcher)),
        queue_memory: memory,
        outputs: OptionalOutputs::new(call),
        faults: Faults::default(),
        features: PhantomData,
    }
    .run(numbers)
}

/// Only [`work`] makes one, so its caller's promises hold in every method.
struct Worker<'a, S, F, V: Lanes> {
    tile: &'a RawArrays<V::Element>,
    call: &'a Call<'a, V::Element>,
    coefficients: &'a mut PackCoefficients<V>,
    by_column: bool,
    scratch: Scratch<'a, V, S>,
    queue_memory: &'a mut [V],
    outputs: OptionalOutputs<V::Element>,
    faults: Faults,
    features: PhantomData<F>,
}

impl<S: Physics, F: Features, V: Vector<Element: Float>> Worker<'_, S, F, V>
where
    Scalar<V::Element>: Real,
{
    fn run(&mut self, numbers: StripNumbers) -> Faults {
        let (tile, strips, prefetcher) = (self.tile, Strips::new(self.tile), self.scratch.prefetcher);
        let mut heights = [V::Element::default(); MAX_STRIP];
        // All of a pack is computed up to its highest cloud, so low and high clouds are kept apart.
        let mut packs = [Pack::default(), Pack::default()];
        let mut next = strips.get(numbers());
        while let Some(strip) = next {
            next = strips.get(numbers());
            next.inspect(|&next| prefetcher.start(tile, next));
            self.survey(strip, &mut heights);
            self.place(&mut packs, strip, &heights[..strip.columns]);
        }
        // The last two are only partly filled, and one pack costs less than two.
        let [low, high] = &mut packs;
        if low.columns + high.columns <= V::WIDTH {
            high.absorb(tile, low);
        }
        for pack in packs.iter_mut().filter(|pack| pack.columns > 0) {
            self.step_pack(pack);
        }
        self.faults
    }

    /// Surveys a strip, and writes the outputs of clear air.
    fn survey(&self, strip: Strip, heights: &mut Heights<V::Element>) {
        // SAFETY: `work`'s caller promises the features and the arrays.
        unsafe { survey::<S, F, V>(self.tile, strip, &self.coefficients.single, heights) };
        vectorised!(self.outputs.write_clear::<V>(self.tile, strip, heights));
    }

    /// Counts a strip's bad columns, and adds its cloudy ones to the packs. A pack is stepped once it is full.
    #[inline]
    fn place(&mut self, packs: &mut [Pack; 2], strip: Strip, heights: &[V::Element]) {
        let (low, mut n) = ((2 * self.tile.levels / 5) as f64, 0);
        while let Some(clear) = heights[n..].iter().position(|&height| height.into() > 0.0) {
            n += clear;
            let (i, mut highest) = (strip.i + n, heights[n].into());
            if highest == BAD {
                self.faults.add(strip.j, i);
                n += 1;
                continue;
            }
            // The neighbours that belong in the same pack go with it.
            let (pack, above, up_to) =
                if highest > low { (&mut packs[1], low, f64::MAX) } else { (&mut packs[0], 0.0, low) };
            let neighbours = heights[n..].iter().take(V::WIDTH - pack.columns).map(|&height| height.into());
            for height in neighbours.take_while(|&height: &f64| above < height && height <= up_to) {
                (n, highest) = (n + 1, if height > highest { height } else { highest });
            }
            pack.push(self.tile, strip, i..strip.i + n, highest as usize);
            if pack.columns == V::WIDTH {
                self.step_pack(pack);
            }
        }
    }

    /// Takes a pack through the call, and empties it.
    #[inline(never)]
    fn step_pack(&mut self, pack: &mut Pack) {
        let (tile, height, minor_steps) = (self.tile, pack.height, self.coefficients.single.minor_steps);
        if self.by_column {
            // SAFETY: `work`'s caller promises the features and the arrays, and the survey has checked the parameters.
            unsafe { self.coefficients.load::<F>(self.call, pack) };
        }
        let levels = vectorised!(pack.falling_levels::<V, S>(tile, &self.coefficients.single));
        let (mut surface, initial) =
            vectorised!((pack.read_surface(tile), read_state(tile, pack, &mut self.scratch.borrowed(), levels)));

        // A call in which no time passes leaves the condensate where it is.
        let (mut extents, mut active) = (initial, if minor_steps == 0 { 0..height } else { 0..0 });
        for step in 0..minor_steps {
            if step > 0 {
                extents = vectorised!(sedimentation::prepare(&mut self.scratch.borrowed(), levels));
            }
            let landed = self.sediment(pack, &extents, levels);
            vectorised!(surface.collect::<S>(landed, &self.coefficients.single));
            for bottom in (0..height).step_by(QUEUED_LEVELS) {
                active = hull(active, self.step_cells(bottom..height.min(bottom + QUEUED_LEVELS)));
            }
        }

        let extents = vectorised!({
            pack.write_surface(tile, &surface);
            write_state(tile, pack, &mut self.scratch.borrowed(), &initial, active)
        });
        if self.outputs.are_wanted() {
            vectorised!(self.outputs.write(tile, pack, &extents, &mut self.scratch.borrowed(), self.coefficients));
        }
        pack.clear();
    }

    /// The sedimentation of one minor step, in the lowest `levels`. Returns what reaches the ground.
    fn sediment(&mut self, pack: &mut Pack, extents: &Extents, levels: usize) -> Amounts<V> {
        let (scratch, PackCoefficients { single: c, paired, .. }) = (&mut self.scratch, &*self.coefficients);
        if !S::edition(c.edition).falls_upwind() {
            return vectorised!(sedimentation::semi_lagrangian(&mut scratch.borrowed(), extents, c, paired));
        }
        let (landed, refused) = vectorised!({
            let (landed, refused) = sedimentation::upwind(&mut scratch.borrowed(), extents, levels, c);
            (landed, V::bits(refused))
        });
        if refused != 0 {
            pack.refuse(refused, &mut self.faults);
        }
        landed
    }

    /// The rest of a minor step, in the cells of some `levels`. Returns the extent of those that were active.
    fn step_cells(&mut self, levels: Range<usize>) -> Range<usize> {
        let (scratch, memory) = (&mut self.scratch, &mut *self.queue_memory);
        let PackCoefficients { single: c, paired, .. } = &*self.coefficients;
        let queued = vectorised!(Queue::new(memory, scratch).fill(&mut scratch.borrowed(), levels, self.by_column, c));
        if queued.count == 0 {
            return 0..0;
        }
        vectorised!(Queue::new(memory, scratch).step(queued.count, scratch.prefetcher, paired));
        vectorised!(Queue::new(memory, scratch).drain(&mut scratch.borrowed(), &queued));
        queued.extent()
    }
}

/// Copies the lowest `levels` to scratch, ready for the first minor step. Returns where the condensates are.
///
/// # Safety
/// As for [`Pack::read`].
#[inline(always)]
unsafe fn read_state<V: Lanes, S: Physics>(
    tile: &RawArrays<V::Element>,
    pack: &Pack,
    scratch: &mut Scratch<V, S>,
    levels: usize,
) -> Extents {
    let mut extents = Extents::default();
    for k in 0..levels {
        // SAFETY: the caller's promise.
        let inputs = unsafe { pack.read::<V, S>(tile, k) };
        let (cell, level) = (inputs.cell(), &mut scratch.values[k]);
        (level[slot::THETA], level[slot::EXNER]) = (inputs[Field::Th], inputs[Field::Pii]);
        level[slot::THICKNESS] = inputs[Field::Delz];
        level[slot::environment(Environment::Density)] = inputs[Field::Den];
        level[slot::LOG_DENSITY] = Log::of(inputs[Field::Den]).log2();
        level[slot::environment(Environment::Pressure)] = inputs[Field::P];
        if !scratch.one_step {
            level[slot::environment(Environment::InitialTemperature)] = cell.temperature;
            level[slot::environment(Environment::InitialVapour)] = cell[Water::Vapour];
        }
        cell.write(scratch, k);
        extents.include(k, &cell);
        sedimentation::clear_fallen(scratch, k);
    }
    scratch.sums(0..levels).fill(V::zero());
    extents
}

/// Copies back the state where it may have changed: at the `active` levels, and where there was condensate `initially`.
/// Scratch is left with the temperature that the caller's new θ gives. Returns where the condensates now are.
///
/// # Safety
/// As for [`Pack::write`].
#[inline(always)]
unsafe fn write_state<V: Lanes, S: Physics>(
    tile: &RawArrays<V::Element>,
    pack: &Pack,
    scratch: &mut Scratch<V, S>,
    initially: &Extents,
    active: Range<usize>,
) -> Extents {
    // The other levels are left with no condensate.
    let mut now = Extents::default();
    for k in active.clone() {
        now.include(k, &Cell::read(scratch, k));
        let level = &mut scratch.values[k];
        level[slot::RESULT] = potential_temperature(level[slot::TEMPERATURE], level[slot::THETA], level[slot::EXNER]);
        level[slot::TEMPERATURE] = temperature(level[slot::RESULT], level[slot::EXNER]);
    }
    // SAFETY: the caller's promise.
    unsafe {
        pack.write(tile, tile[Field::Th], active.clone(), scratch.profile(slot::RESULT));
        for &water in S::WATERS {
            let levels = if water == Water::Vapour { active.clone() } else { hull(initially.of(water), now.of(water)) };
            pack.write(tile, tile[water.field()], levels, scratch.profile(slot::water(water)));
        }
    }
    now
}
