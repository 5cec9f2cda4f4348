//! What one thread does in a call: the schedule of the CPU path.

use std::marker::PhantomData;

use super::ahead::Ahead;
use super::block::Block;
use super::cells::{Cells, InPlace};
use super::dispatch::Features;
use super::faults::Faults;
use super::scratch::{Memory, Scratch};
use super::survey::{STRIP, Span, survey};
use super::{Call, Float};
use crate::layout::{MAX_LEVELS, RawTile};
use crate::number::{Lanes, Mask};
use crate::scheme::fall::{self, Extent, Medium};
use crate::scheme::{Coefficients, Column, Edition, Profile, Species, diagnose};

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
pub unsafe fn work<F: Features, V: Lanes<Element: Float>, C: Cells<V>>(
    call: &Call<V::Element>,
    memory: &mut [Memory; 2],
    strips: &dyn Fn() -> usize,
) -> Faults {
    let ahead = Ahead::new(&call.tile);
    if call.tile.wants_rates() {
        Worker::<F, V, InPlace, true>::new(call, memory, &ahead).run(strips)
    } else {
        Worker::<F, V, C, false>::new(call, memory, &ahead).run(strips)
    }
}

/// Only [`work`] makes one, so its caller's promises hold in every method.
struct Worker<'a, F, V: Lanes, C: Cells<V>, const RATES: bool> {
    tile: &'a RawTile<V::Element>,
    c: Coefficients<V>,
    scratch: Scratch<'a, V, RATES>,
    spare: &'a mut Memory,
    block: Block,
    /// Whether diagnostics or rates are wanted, which clear columns have too.
    extras: bool,
    faults: Faults,
    features: PhantomData<(F, C)>,
}

impl<'a, F: Features, V: Lanes<Element: Float>, C: Cells<V>, const RATES: bool> Worker<'a, F, V, C, RATES> {
    fn new(call: &'a Call<V::Element>, [memory, spare]: &'a mut [Memory; 2], ahead: &'a Ahead) -> Self {
        let tile = &call.tile;
        Self {
            tile,
            c: vectorised!(Coefficients::new(&call.constants, call.edition, call.conserve, call.dt)),
            scratch: Scratch::new(memory, tile.levels, tile.diagnostics.map(|array| !array.is_null()), ahead),
            spare,
            block: Block::new(),
            extras: RATES || tile.wants_diagnostics(),
            faults: Faults::default(),
            features: PhantomData,
        }
    }

    fn run(&mut self, strips: &dyn Fn() -> usize) -> Faults {
        let tile = self.tile;
        let mut verdicts = [V::Element::default(); STRIP];
        let mut next = Span::strip(tile, strips());
        let mut was_clear = true;
        while let Some(strip) = next {
            next = Span::strip(tile, strips());
            let ahead = self.scratch.ahead;
            next.inspect(|&next| ahead.aim(tile, next));
            // In clear air there will be no computing to hide the next strip's reading behind.
            vectorised!(survey(tile, strip, &self.c, &mut verdicts, was_clear.then_some(ahead)));
            was_clear =
                verdicts[..strip.columns].iter().filter(|&&verdict| verdict.into() > 0.0).count() < strip.columns / 4;
            for (i, &verdict) in (strip.i..).zip(&verdicts[..strip.columns]) {
                self.place(strip.j, i, verdict.into());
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
                C::step(&mut self.scratch.borrowed(), changed, self.spare, &self.c);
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
            self.find_drops([ice, rain, snow]);
            for (species, extent) in Species::ALL.into_iter().zip([ice, rain, snow]) {
                if let Some(extent) = extent {
                    landed[species as usize] =
                        vectorised!(fall::semi_lagrangian(&mut self.scratch.borrowed(), species, extent, &self.c));
                }
            }
            return landed;
        }
        let mut refused = 0;
        if let Some(extent) = ice {
            vectorised!({
                let mut scratch = self.scratch.borrowed();
                for k in 0..extent.top + 1 {
                    scratch.between_levels();
                    fall::prepare_ice(&mut scratch, k, &self.c);
                }
                let (ice, too_thin) = fall::upwind_ice(&mut scratch, extent.top, &self.c);
                (landed[0], refused) = (ice, V::bits(too_thin));
            });
        }
        if let Some(top) = rain.into_iter().chain(snow).map(|extent| extent.top).max() {
            vectorised!({
                let (mut scratch, mut warm_levels) = (self.scratch.borrowed(), 0);
                for k in 0..staged {
                    scratch.between_levels();
                    fall::prepare_rain_and_snow(&mut scratch, k, &self.c);
                    if scratch.get(Profile::Temperature, k).gt(self.c.melting_point).any() {
                        warm_levels = k + 1;
                    }
                }
                let ([rain, snow], too_thin) = fall::upwind_rain_and_snow(&mut scratch, top, warm_levels, &self.c);
                (landed[1], landed[2], refused) = (rain, snow, refused | V::bits(too_thin));
            });
        }
        if refused != 0 {
            self.block.refuse(refused, &mut self.faults);
        }
        landed
    }

    /// Fills each species' `Drop` profile within its extent, for wrf4.
    fn find_drops(&mut self, extents: [Option<Extent>; 3]) {
        vectorised!({
            let mut scratch = self.scratch.borrowed();
            for k in 0..self.block.height {
                scratch.between_levels();
                let medium =
                    Medium::new(scratch.get(Profile::Density, k), scratch.get(Profile::Temperature, k), &self.c);
                for species in Species::ALL {
                    if extents[species as usize].is_some_and(|extent| (extent.bottom..=extent.top).contains(&k)) {
                        let drop = fall::drop_of(species, scratch.get(Profile::Falling(species), k), medium, &self.c);
                        scratch.set(Profile::Drop(species), k, drop);
                    }
                }
            }
        });
    }
}

/// The levels below `height` that hold a species, if any do.
#[inline(always)]
fn extent<V: Lanes>(scratch: &impl Column<V>, species: Species, height: usize) -> Option<Extent> {
    let (mut bottom, mut end) = (0, height);
    while end > 0 && !scratch.get(Profile::Falling(species), end - 1).gt(0.0).any() {
        end -= 1;
    }
    while bottom < end && !scratch.get(Profile::Falling(species), bottom).gt(0.0).any() {
        bottom += 1;
    }
    (bottom < end).then(|| Extent { bottom, top: end - 1 })
}
