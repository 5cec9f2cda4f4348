//! A block's upwind sedimentation, which is wrf3.0's. One warp takes ice down the columns and another rain and snow.
//! After each of the latter's sub-steps, all warps share out the melting.

use wsm5_physics::Water::{Ice, Rain, Snow};
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::sedimentation::{self, SubSteps, kilograms};
use wsm5_physics::{Amounts, Column, Environment, Profile, Species};

use crate::block::ThreadBlock;
use crate::layout::{Heights, SharedHeader};
use crate::mode::Mode;
use crate::shared::ThreadReal;
use crate::thread::{self, ballot, barrier};

impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// It notes a column that needs too many sub-steps as bad.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn fall_upwind(&mut self, heights: &Heights<Level>) {
        let (c, mut too_thin) = (self.column.coefficients(), Flag(false));
        if self.keeps_column() {
            let mut landed = R::zero();
            if heights.ice > 0 {
                (landed, too_thin) = sedimentation::upwind_ice(&mut self.column, heights.ice - 1, c);
            }
            SharedHeader::landed(Ice).set(landed);
        }

        let takes_precipitation = self.warp == thread::warps() - 2 && self.leads_column();
        let (levels, mut rain, mut snow) = (heights.precipitation, R::zero(), R::zero());
        if levels > 0 {
            let mut steps = takes_precipitation.then(|| SubSteps::of_rain_and_snow(&self.column, self.column.levels()));
            loop {
                if let Some(steps) = &mut steps {
                    let share = steps.next_share();
                    if let Some(share) = share {
                        let landed = sedimentation::upwind_step(&mut self.column, levels - 1, share, c);
                        (rain, snow) = (rain + landed[0], snow + landed[1]);
                    }
                    SharedHeader::share(self.column.index).set(share.unwrap_or(R::zero()));
                    too_thin = steps.refused;
                }
                // SAFETY: the caller's promise. Every warp sees the shares of all columns, so all leave together.
                if !unsafe { self.melt(heights.warm.min(levels)) } {
                    break;
                }
            }
        }
        if takes_precipitation {
            SharedHeader::landed(Rain).set(kilograms(rain));
            SharedHeader::landed(Snow).set(kilograms(snow));
        }
        if too_thin.0 {
            self.note_bad_column(true);
        }
    }

    /// Melts snow in the lowest `levels` after a sub-step. Returns false if no column has taken one.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    unsafe fn melt(&mut self, levels: Level) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            barrier();
            let share: R = SharedHeader::share(self.column.index).get();
            if ballot(share.gt(0.0).0) == 0 {
                return false;
            }
            for_each_row!(self, levels, |k| if self.is_below(k, levels) {
                let c = self.column.coefficients();
                sedimentation::melt(&mut self.column, k, share, c);
            });
            barrier();
        }
        true
    }

    /// Which species have reached level `k`. Snow that melted there counts as rain.
    #[inline(always)]
    pub fn reached_upwind(&self, k: Level) -> Amounts<bool> {
        let mut reached = Amounts::all(false);
        each!(S::FALLING, |species| reached[species] = self.column.get(Profile::Fallen(species), k).has_bits().0);
        reached[Rain] |= self.column.get(Profile::Environment(Environment::Melted), k).has_bits().0;
        reached
    }
}
