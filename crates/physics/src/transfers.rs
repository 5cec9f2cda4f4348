//! The limits that keep competing processes within a cell's water, and the moves that they then make.
//! All of it follows from the table of rates.

use crate::air::Heat;
use crate::cell::Cell;
use crate::coefficients::Coefficients;
use crate::column::Column;
use crate::number::{Mask, Real, select};
use crate::process_set::ProcessSet;
use crate::recorder::RateRecorder;
use crate::species::{Amounts, Species};
use crate::water::{Phase, Water};

/// Declares a struct with what each of a scheme's competing processes moves in a minor step, kg kg⁻¹.
/// Every sum takes them in this order.
macro_rules! transfers {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $rate:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<R> {
            $(pub $field: R,)+
            /// The others move nothing, and are left out of the sums.
            acting: ProcessSet,
        }

        impl<R: Real> Transfers<R> for $name<R> {
            const ALL: ProcessSet = ProcessSet::of(&[$(Rate::$rate),+]);

            #[inline(always)]
            fn none(glaciated: bool) -> Self {
                Self { $($field: R::zero(),)+ acting: Self::ALL.acting(glaciated) }
            }

            #[inline(always)]
            fn sum(&self, those: ProcessSet) -> Option<R> {
                let mut sum = None;
                $(if those.include(Rate::$rate) && self.acting.include(Rate::$rate) {
                    sum = Some(if let Some(sum) = sum { sum + self.$field } else { self.$field });
                })+
                sum
            }

            #[inline(always)]
            fn scale(&mut self, those: ProcessSet, share: R) {
                $(if those.include(Rate::$rate) && self.acting.include(Rate::$rate) {
                    self.$field = self.$field * share;
                })+
            }

            #[inline(always)]
            fn record(&self, recorder: &mut RateRecorder<R, impl Column<R>>) {
                $(if self.acting.include(Rate::$rate) {
                    recorder.record(Rate::$rate, self.$field);
                })+
            }
        }
    };
}

/// What a scheme's competing processes move. [`transfers!`] writes all that has no body here.
pub trait Transfers<R: Real> {
    /// The processes.
    const ALL: ProcessSet;

    /// Nothing moves yet. Fewer processes can if the cell is known to be `glaciated`.
    fn none(glaciated: bool) -> Self;
    /// Nothing if there are no such processes.
    fn sum(&self, those: ProcessSet) -> Option<R>;
    fn scale(&mut self, those: ProcessSet, share: R);
    fn record(&self, recorder: &mut RateRecorder<R, impl Column<R>>);

    /// The sum of the first less that of the second.
    #[inline(always)]
    fn net(&self, first: ProcessSet, second: ProcessSet) -> R {
        match (self.sum(first), self.sum(second)) {
            (Some(first), Some(second)) => first - second,
            (Some(first), None) => first,
            (None, Some(second)) => -second,
            (None, None) => R::zero(),
        }
    }

    /// What a species loses to all of them together.
    #[inline(always)]
    fn loss(&self, water: Water) -> R {
        self.net(ProcessSet::taking_from(water), ProcessSet::adding_to(water))
    }

    /// The water that passes from one phase to another.
    #[inline(always)]
    fn changing(&self, from: Phase, to: Phase) -> R {
        self.net(ProcessSet::changing(from, to), ProcessSet::changing(to, from))
    }

    /// For one condensate after the other, scales its processes alike where together they would take more than
    /// there is. Then moves the water and its latent heat.
    /// Each may be drawn on up to its `least` even if it holds less, and so end below 0.
    #[inline(always)]
    fn apply<S: Species>(&mut self, cell: &mut Cell<R, S>, least: Amounts<R>, heat: Heat<R>, c: &Coefficients<R>) {
        let (mut used_up, mut limited) = (Amounts::all(R::nowhere()), false);
        each!(S::CONDENSATES, |water| {
            let (loss, available) = (self.loss(water), cell[water].max(least[water]));
            let overdrawn = loss.gt(available);
            if overdrawn.any() {
                self.scale(ProcessSet::touching(water), available / loss.max(available));
                // That may spare some of a species that an earlier limit left nothing of.
                each!(S::CONDENSATES, |earlier| {
                    if Self::ALL.connect(earlier, water) {
                        used_up[earlier] = used_up[earlier] & !overdrawn;
                    }
                });
                (used_up[water], limited) = (overdrawn, true);
            }
        });
        // A species that was used up ends at exactly 0: a residue would count as cloud in the next step.
        let mut losses = Amounts::zero();
        each!(S::CONDENSATES, |water| losses[water] = self.loss(water));
        if limited {
            each!(S::CONDENSATES, |water| losses[water] =
                select(used_up[water], cell[water].max(least[water]), losses[water]));
        }
        each!(S::CONDENSATES, |water| cell[water] = cell[water] - losses[water]);

        let (deposited, condensed) =
            (self.changing(Phase::Gas, Phase::Solid), self.changing(Phase::Gas, Phase::Liquid));
        let frozen = self.changing(Phase::Liquid, Phase::Solid);
        cell[Water::Vapour] = cell[Water::Vapour] - (deposited + condensed);
        let released =
            c.heat.sublimation.mul_add(deposited, heat.vaporisation.mul_add(condensed, heat.fusion(c) * frozen));
        cell.temperature = heat.warmed(cell.temperature, released);
    }
}
