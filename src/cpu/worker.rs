//! What one thread does in a call: the schedule of the CPU path.

use std::marker::PhantomData;

use super::block::Block;
use super::dispatch::Features;
use super::faults::Faults;
use super::scratch::{Memory, Scratch};
use super::survey::{STRIP, Span, survey};
use super::{Call, Float};
use crate::layout::{MAX_LEVELS, RawTile};
use crate::number::{Lanes, Mask};
use crate::scheme::fall::{self, Extent, Faller, Ice, Rain, Snow};
use crate::scheme::{Coefficients, Column, Edition, Profile, Species, diagnose, step_cell};

/// Compiles `$work` as a function of its own, with the processor's features `F`.
macro_rules! vectorised {
    ($work:expr) => {
        // SAFETY: `work`'s caller promises the features, and the arrays that the code follows pointers into.
        unsafe {
            F::enabled(
                #[inline(always)]
                || $work,
            )
        }
    };
}

/// Steps the strips whose numbers `strips` hands out, until it runs past the last.
///
/// # Safety
/// The processor must have the features `F`, and `V` need no others. The tile's arrays must be
/// valid and distinct, and no one else may use the columns of these strips.
pub unsafe fn work<F: Features, V: Lanes<Element: Float>>(
    call: &Call<V::Element>,
    memory: &mut Memory,
    strips: &dyn Fn() -> usize,
) -> Faults {
    if call.tile.wants_rates() {
        Worker::<F, V, true>::new(call, memory).run(strips)
    } else {
        Worker::<F, V, false>::new(call, memory).run(strips)
    }
}

/// Only [`work`] makes one, so its caller's promises hold in every method.
struct Worker<'a, F, V: Lanes, const RATES: bool> {
    tile: &'a RawTile<V::Element>,
    c: Coefficients<V>,
    scratch: Scratch<'a, V, RATES>,
    block: Block,
    /// Whether diagnostics or rates are wanted, which clear columns have too.
    extras: bool,
    faults: Faults,
    features: PhantomData<F>,
}

impl<'a, F: Features, V: Lanes<Element: Float>, const RATES: bool> Worker<'a, F, V, RATES> {
    fn new(call: &'a Call<V::Element>, memory: &'a mut Memory) -> Self {
        let tile = &call.tile;
        Self {
            tile,
            c: vectorised!(Coefficients::new(&call.constants, call.edition, call.conserve, call.dt)),
            scratch: Scratch::new(memory, tile.levels, tile.diagnostics.map(|array| !array.is_null())),
            block: Block::new(),
            extras: RATES || tile.wants_diagnostics(),
            faults: Faults::default(),
            features: PhantomData,
        }
    }

    fn run(&mut self, strips: &dyn Fn() -> usize) -> Faults {
        let tile = self.tile;
        let in_a_row = tile.width.div_ceil(STRIP);
        let mut verdicts = [V::Element::default(); STRIP];
        for number in std::iter::repeat_with(strips).take_while(|&number| number < tile.rows * in_a_row) {
            let (j, i) = (number / in_a_row, number % in_a_row * STRIP);
            let strip = Span { j, i, columns: STRIP.min(tile.width - i) };
            vectorised!(survey(tile, strip, &self.c, &mut verdicts));
            for (i, &verdict) in (i..).zip(&verdicts[..strip.columns]) {
                self.place(j, i, verdict.into());
            }
        }
        if self.block.columns > 0 {
            self.step_block();
        }
        self.faults
    }

    /// Acts on the survey's verdict on column `(j, i)`.
    #[inline]
    fn place(&mut self, j: usize, i: usize, verdict: f64) {
        if verdict < 0.0 {
            self.faults.add(j, i);
        } else if verdict > 0.0 || self.extras {
            self.block.push(self.tile, j, i, verdict as usize);
            if self.block.columns == V::WIDTH {
                self.step_block();
            }
        } else {
            // Nothing lands under clear air.
            for array in self.tile.surface[2..].iter().filter(|array| !array.is_null()) {
                // SAFETY: the column lies in the tile, and in a strip of this thread's.
                unsafe { *array.add(self.tile.offsets(j, i).1) = V::Element::default() };
            }
        }
    }

    #[inline(never)]
    fn step_block(&mut self) {
        let (tile, height) = (self.tile, self.block.height);
        // wrf4's fall looks one level above the cloud; wrf3.0's looks at the whole column.
        let staged =
            if self.extras || self.c.edition == Edition::Wrf30 { tile.levels } else { tile.levels.min(height + 1) };
        let mut surface = vectorised!(self.block.stage(tile, staged, &mut self.scratch.borrowed()));
        let mut changed = [false; MAX_LEVELS];
        let changed = &mut changed[..height];

        for _ in 0..self.c.minor_steps {
            let landed = self.fall(staged);
            vectorised!({
                surface.collect(landed, &self.c);
                let mut scratch = self.scratch.borrowed();
                for (k, changed) in changed.iter_mut().enumerate() {
                    *changed |= step_cell(&mut scratch, k, &self.c).is_some();
                }
            });
        }

        vectorised!(self.block.store(tile, changed, &mut self.scratch.borrowed(), surface));
        if self.extras {
            vectorised!({
                diagnose(&mut self.scratch.borrowed(), &self.c);
                self.block.store_extras(tile, &self.scratch);
            });
        }
        self.block.clear();
    }

    /// The falls of one minor step. Returns the ice, rain and snow that land.
    fn fall(&mut self, staged: usize) -> [V; 3] {
        let height = self.block.height;
        let (mut landed, [ice, rain, snow]) = vectorised!({
            let mut scratch = self.scratch.borrowed();
            for k in 0..staged {
                for species in Species::ALL {
                    scratch.set(Profile::Fallen(species), k, V::zero());
                }
                if self.c.edition == Edition::Wrf30 {
                    scratch.set(Profile::Melted, k, V::zero());
                }
            }
            let scratch = &scratch;
            (
                [V::zero(); 3],
                [
                    extent(scratch, Species::Ice, height),
                    extent(scratch, Species::Rain, height),
                    extent(scratch, Species::Snow, height),
                ],
            )
        });

        if self.c.edition == Edition::Wrf4 {
            self.semi_lagrangian::<Ice>(ice, &mut landed);
            self.semi_lagrangian::<Rain>(rain, &mut landed);
            self.semi_lagrangian::<Snow>(snow, &mut landed);
            return landed;
        }
        let mut refused = 0;
        if let Some(extent) = ice {
            vectorised!({
                let (ice, too_thin) = fall::upwind_ice(&mut self.scratch.borrowed(), extent, &self.c);
                (landed[0], refused) = (ice, V::bits(too_thin));
            });
        }
        if let Some(top) = rain.into_iter().chain(snow).map(|extent| extent.top).max() {
            vectorised!({
                let ([rain, snow], too_thin) = fall::upwind_rain_and_snow(&mut self.scratch.borrowed(), top, &self.c);
                (landed[1], landed[2], refused) = (rain, snow, refused | V::bits(too_thin));
            });
        }
        if refused != 0 {
            self.block.refuse(refused, &mut self.faults);
        }
        landed
    }

    fn semi_lagrangian<S: Faller>(&mut self, extent: Option<Extent>, landed: &mut [V; 3]) {
        if let Some(extent) = extent {
            landed[S::SPECIES as usize] =
                vectorised!(fall::semi_lagrangian::<S, V, _>(&mut self.scratch.borrowed(), extent, &self.c));
        }
    }
}

/// The levels below `height` that hold a species, if any do.
#[inline(always)]
fn extent<V: Lanes>(scratch: &impl Column<V>, species: Species, height: usize) -> Option<Extent> {
    let (mut bottom, mut top) = (usize::MAX, 0);
    for k in 0..height {
        let present = scratch.get(Profile::Falling(species), k).gt(0.0).any();
        (bottom, top) = std::hint::select_unpredictable(present, (bottom.min(k), k), (bottom, top));
    }
    (bottom <= top).then_some(Extent { bottom, top })
}
