//! What one thread does in a call: the schedule of the CPU path.

use std::marker::PhantomData;

use super::ahead::Ahead;
use super::block::{Block, Changes};
use super::cells::{Cells, InPlace};
use super::dispatch::Features;
use super::falls::{self, Extents};
use super::faults::Faults;
use super::scratch::{Memory, Scratch};
use super::survey::{STRIP, Strips, survey};
use super::{Call, Float};
use crate::layout::{MAX_LEVELS, RawTile};
use crate::number::Lanes;
use crate::scheme::{Coefficients, Column, Edition, Species, diagnose};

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

/// Hands out the numbers of strips.
pub type Numbers<'a> = &'a mut dyn FnMut() -> usize;

/// Steps the strips that it is handed, until their numbers run past the last.
///
/// # Safety
/// The processor must have the features `F`, and `V` need no others. The tile's arrays must be
/// valid and distinct, and no one else may use the columns of these strips.
pub unsafe fn work<F: Features, V: Lanes<Element: Float>, C: Cells<V>>(
    call: &Call<V::Element>,
    memory: &mut [Memory; 2],
    strips: Numbers,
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
    cells: C,
    /// Whether diagnostics or rates are wanted, which clear columns have too.
    extras: bool,
    faults: Faults,
    features: PhantomData<F>,
}

impl<'a, F: Features, V: Lanes<Element: Float>, C: Cells<V>, const RATES: bool> Worker<'a, F, V, C, RATES> {
    fn new(call: &'a Call<V::Element>, [memory, spare]: &'a mut [Memory; 2], ahead: &'a Ahead) -> Self {
        let tile = &call.tile;
        let c: Coefficients<V> = vectorised!(call.coefficients());
        let wanted = tile.diagnostics.map(|array| !array.is_null());
        Self {
            tile,
            c,
            scratch: vectorised!(Scratch::new(memory, tile.levels, c.minor_steps == 1, wanted, ahead)),
            spare,
            cells: vectorised!(C::new(call)),
            extras: RATES || tile.wants_diagnostics(),
            faults: Faults::default(),
            features: PhantomData,
        }
    }

    fn run(&mut self, numbers: Numbers) -> Faults {
        let (tile, strips, ahead) = (self.tile, Strips::new(self.tile), self.scratch.ahead);
        let mut verdicts = [V::Element::default(); STRIP];
        // All of a block is computed up to its highest cloud, so low and high clouds are kept apart.
        let mut blocks = [Block::new(), Block::new()];
        let mut next = strips.get(numbers());
        while let Some(strip) = next {
            next = strips.get(numbers());
            next.inspect(|&next| ahead.aim(tile, next));
            // Compiled for each edition, which keeps a branch out of its loop.
            macro_rules! survey_in {
                ($edition:expr) => {
                    vectorised!(survey(tile, strip, &Coefficients { edition: $edition, ..self.c }, &mut verdicts))
                };
            }
            if self.c.edition == Edition::Wrf4 {
                survey_in!(Edition::Wrf4)
            } else {
                survey_in!(Edition::Wrf30)
            }
            for (i, &verdict) in (strip.i..).zip(&verdicts[..strip.columns]) {
                self.place(&mut blocks, strip.j, i, verdict.into());
            }
        }
        for block in blocks.iter_mut().filter(|block| block.columns > 0) {
            self.step_block(block);
        }
        self.faults
    }

    /// Acts on the survey's verdict on column `(j, i)`.
    #[inline]
    fn place(&mut self, blocks: &mut [Block; 2], j: usize, i: usize, verdict: f64) {
        if verdict.is_infinite() {
            self.faults.add(j, i);
        } else if verdict > 0.0 || self.extras {
            let height = verdict as usize;
            let block = &mut blocks[usize::from(5 * height > 2 * self.tile.levels)];
            block.push(self.tile, j, i, height);
            if block.columns == V::WIDTH {
                self.step_block(block);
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
    fn step_block(&mut self, block: &mut Block) {
        let (tile, height) = (self.tile, block.height);
        let staged = if self.extras { tile.levels } else { vectorised!(block.falling_levels(tile, &self.c)) };
        let (mut extents, mut changes) = (Extents::default(), [Changes::default(); MAX_LEVELS]);
        let mut surface = vectorised!({
            let mut scratch = self.scratch.borrowed();
            for (k, changes) in changes[..staged].iter_mut().enumerate() {
                scratch.between_levels();
                *changes = block.stage(tile, k, &mut scratch);
                extents.ready(&mut scratch, k, &self.c);
            }
            block.surface(tile)
        });

        for step in 0..self.c.minor_steps {
            if step > 0 {
                extents = Extents::default();
                vectorised!({
                    let mut scratch = self.scratch.borrowed();
                    for k in 0..staged {
                        extents.ready(&mut scratch, k, &self.c);
                    }
                });
            }
            let landed = self.fall(block, extents, staged);
            vectorised!({
                surface.collect(landed, &self.c);
                self.cells.step(&mut self.scratch.borrowed(), &mut changes[..height], self.spare, &self.c);
            });
        }

        vectorised!(block.store(tile, &changes[..height], &mut self.scratch.borrowed(), surface));
        if self.extras {
            vectorised!({
                diagnose(&mut self.scratch.borrowed(), &self.c);
                block.store_extras(tile, &self.scratch);
            });
        }
        block.clear();
    }

    /// The falls of one minor step. Returns the ice, rain and snow that land.
    fn fall(&mut self, block: &mut Block, extents: Extents, levels: usize) -> [V; 3] {
        if self.c.edition == Edition::Wrf30 {
            let (landed, refused) = vectorised!({
                let (landed, refused) = falls::upwind(&mut self.scratch.borrowed(), extents, levels, &self.c);
                (landed, V::bits(refused))
            });
            if refused != 0 {
                block.refuse(refused, &mut self.faults);
            }
            return landed;
        }
        vectorised!({
            let (mut scratch, mut landed) = (self.scratch.borrowed(), [V::zero(); 3]);
            for species in Species::ALL {
                if let Some(extent) = extents.0[species as usize] {
                    landed[species as usize] = falls::semi_lagrangian(&mut scratch, species, extent, &self.c);
                }
            }
            landed
        })
    }
}
