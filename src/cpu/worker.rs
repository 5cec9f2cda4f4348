//! What one thread does in a call: the schedule of the CPU path.

use std::marker::PhantomData;

use wsm5_physics::layout::{MAX_LEVELS, RawArrays};
use wsm5_physics::{Amounts, Coefficients, Edition, Physics};

use super::ahead::Ahead;
use super::block::{Block, Changes};
use super::cells::Cells;
use super::extras::Extras;
use super::faults::Faults;
use super::features::Features;
use super::scratch::{Memory, Scratch, Terms};
use super::sedimentation::{self, Extents};
use super::strips::{STRIP, Span, Strips};
use super::survey::{Verdicts, survey};
use crate::call::Call;
use crate::float::Float;
use crate::simd::Lanes;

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
pub unsafe fn work<S: Physics, F: Features, V: Lanes<Element: Float>, C: Cells<V>>(
    call: &Call<V::Element>,
    memory: &mut Memory,
    strips: Numbers,
) -> Faults {
    let (tile, mut spare) = (&call.tile, memory.vectors());
    let (ahead, terms) = (Ahead::new(tile), Terms::new(tile));
    let c = &vectorised!(call.coefficients());
    Worker::<S, F, V, C> {
        tile,
        c,
        scratch: vectorised!(Scratch::new(&mut spare, tile.levels, c.minor_steps == 1, &terms, &ahead)),
        spare,
        cells: &vectorised!(C::new(call)),
        extras: Extras::new(call),
        faults: Faults::default(),
        features: PhantomData,
    }
    .run(strips)
}

/// Only [`work`] makes one, so its caller's promises hold in every method.
struct Worker<'a, S, F, V: Lanes, C> {
    tile: &'a RawArrays<V::Element>,
    c: &'a Coefficients<V>,
    scratch: Scratch<'a, V, S>,
    spare: &'a mut [V],
    cells: &'a C,
    extras: Extras<V::Element>,
    faults: Faults,
    features: PhantomData<F>,
}

impl<S: Physics, F: Features, V: Lanes<Element: Float>, C: Cells<V>> Worker<'_, S, F, V, C> {
    fn run(&mut self, numbers: Numbers) -> Faults {
        let (tile, strips, ahead) = (self.tile, Strips::new(self.tile), self.scratch.ahead);
        let mut verdicts = [V::Element::default(); STRIP];
        // All of a block is computed up to its highest cloud, so low and high clouds are kept apart.
        let mut blocks = [Block::new(), Block::new()];
        let mut next = strips.get(numbers());
        while let Some(strip) = next {
            next = strips.get(numbers());
            next.inspect(|&next| ahead.aim(tile, next));
            self.survey(strip, &mut verdicts);
            for (i, &verdict) in (strip.i..).zip(&verdicts[..strip.columns]) {
                self.place(&mut blocks, strip.j, i, verdict.into());
            }
        }
        // The last two are only partly filled, and one block costs less than two.
        let [low, high] = &mut blocks;
        if low.columns + high.columns <= V::WIDTH {
            high.absorb(tile, low);
        }
        for block in blocks.iter_mut().filter(|block| block.columns > 0) {
            self.step_block(block);
        }
        self.faults
    }

    /// Surveys a strip, and writes the outputs of clear air.
    fn survey(&self, strip: Span, verdicts: &mut Verdicts<V::Element>) {
        // Compiled for each edition, which keeps a branch out of its loop.
        macro_rules! survey_in {
            ($edition:expr) => {
                vectorised!(survey::<V, S>(self.tile, strip, &self.c.in_edition($edition), verdicts))
            };
        }
        match S::edition(self.c.edition) {
            Edition::Wrf4 => survey_in!(Edition::Wrf4),
            Edition::Wrf30 => survey_in!(Edition::Wrf30),
        }
        vectorised!(self.extras.store_clear::<V>(self.tile, strip, verdicts));
    }

    /// Acts on the survey's verdict on column `(j, i)`.
    #[inline]
    fn place(&mut self, blocks: &mut [Block; 2], j: usize, i: usize, verdict: f64) {
        if verdict.is_infinite() {
            self.faults.add(j, i);
        } else if verdict > 0.0 {
            let height = verdict as usize;
            let block = &mut blocks[usize::from(5 * height > 2 * self.tile.levels)];
            block.push(self.tile, j, i, height);
            if block.columns == V::WIDTH {
                self.step_block(block);
            }
        }
    }

    #[inline(never)]
    fn step_block(&mut self, block: &mut Block) {
        let (tile, height, c) = (self.tile, block.height, self.c);
        let staged = vectorised!(block.falling_levels::<V, S>(tile, c));
        let (mut extents, mut changes) = (Extents::none(), [Changes::default(); MAX_LEVELS]);
        let mut surface = vectorised!({
            let mut scratch = self.scratch.borrowed();
            for (k, changes) in changes[..staged].iter_mut().enumerate() {
                *changes = block.stage(tile, k, &mut scratch);
                extents.ready(&mut scratch, k, c);
            }
            block.surface(tile)
        });

        for step in 0..c.minor_steps {
            if step > 0 {
                extents = Extents::none();
                vectorised!({
                    let mut scratch = self.scratch.borrowed();
                    for k in 0..staged {
                        extents.ready(&mut scratch, k, c);
                    }
                });
            }
            let landed = self.fall(block, extents, staged);
            vectorised!({
                surface.collect::<S>(landed, c);
                self.cells.step(&mut self.scratch.borrowed(), &mut changes[..height], self.spare, c);
            });
        }

        vectorised!(block.store(tile, &changes[..height], &mut self.scratch.borrowed(), &surface));
        if self.extras.are_wanted() {
            vectorised!(self.extras.store(tile, block, &mut self.scratch.borrowed(), c));
        }
        block.clear();
    }

    /// The falls of one minor step. Returns what lands.
    fn fall(&mut self, block: &mut Block, extents: Extents, levels: usize) -> Amounts<V> {
        if !S::edition(self.c.edition).falls_upwind() {
            return vectorised!(sedimentation::semi_lagrangian(&mut self.scratch.borrowed(), extents, self.c));
        }
        let (landed, refused) = vectorised!({
            let (landed, refused) = sedimentation::upwind(&mut self.scratch.borrowed(), extents, levels, self.c);
            (landed, V::bits(refused))
        });
        if refused != 0 {
            block.refuse(refused, &mut self.faults);
        }
        landed
    }
}
