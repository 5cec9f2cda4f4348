//! Growth from vapour, and its sharing among the processes that draw on it.

use crate::air::Supersaturation;
use crate::number::{Real, select};

impl<R: Real> Supersaturation<R> {
    /// What particles of some `capacitance` take from the vapour, or give to it if negative, times a process's
    /// `factor`, kg kg⁻¹. They go at most half way to saturation, and give no more than they hold (HDC 14).
    #[inline(always)]
    pub fn exchange(self, capacitance: R, holds: R, factor: R) -> R {
        let (unlimited, half_way) = (self.growth * capacitance * factor, self.excess * 0.5);
        select(self.growth.lt(0.0), unlimited.max(half_way).max(-holds), unlimited.min(half_way))
    }
}

/// The vapour above saturation over ice, as the cold processes share it out in turn.
pub struct VapourSupply<R: Real> {
    over_ice: Supersaturation<R>,
    /// By the processes so far, kg kg⁻¹.
    taken: R,
    /// Where the air is cold and they have not yet brought it to saturation.
    open: R::Mask,
}

impl<R: Real> VapourSupply<R> {
    /// In `cold` air, from which rain has already `taken` so much.
    #[inline(always)]
    pub fn new(over_ice: Supersaturation<R>, taken: R, cold: R::Mask) -> Self {
        Self { over_ice, taken, open: cold }
    }

    #[inline(always)]
    fn left(&self) -> R {
        self.over_ice.excess - self.taken
    }

    /// Deposition on a species, or its sublimation if negative, kg kg⁻¹. WRF's `pidep` for ice (HDC 9),
    /// `psdep` for snow (HDC 14) and `pgdep` for graupel (HL A21).
    #[inline(always)]
    pub fn deposit_on(&mut self, capacitance: R, holds: R, factor: R) -> R {
        let active = self.open & holds.gt(0.0) & factor.gt(0.0);
        let alone = self.over_ice.exchange(capacitance, holds, factor);
        let amount = select(self.over_ice.growth.lt(0.0), alone.max(self.left()), alone.min(self.left()));
        let amount = amount.only_if(active);
        self.taken = self.taken + amount;
        self.open = self.open & !(active & self.taken.abs().ge(self.over_ice.excess.abs()));
        amount
    }

    /// Where vapour is left for new crystals.
    #[inline(always)]
    pub fn has_excess(&self) -> R::Mask {
        self.open & self.over_ice.excess.gt(0.0)
    }

    /// As much of a `demand` as the vapour can meet, kg kg⁻¹.
    #[inline(always)]
    pub fn meet(&self, demand: R) -> R {
        demand.min(self.over_ice.excess).min(self.left())
    }
}
