//! The bookkeeping of process rates.

use super::phase_changes::PhaseChanges;
use super::transfers::Transfers;
use super::{Cell, Coefficients, Column, Rate};
use crate::number::Real;

/// Books one cell's amounts under their rates, if those are kept.
pub struct Ledger<'a, R, C> {
    pub column: &'a mut C,
    pub k: usize,
    pub c: &'a Coefficients<R>,
}

impl<R: Real, C: Column<R>> Ledger<'_, R, C> {
    #[inline(always)]
    pub fn record(&mut self, rate: Rate, amount: R) {
        self.column.record(rate, self.k, amount, self.c);
    }

    /// What zeroing negatives and traces did to a cell.
    #[inline(always)]
    pub fn zeroing(&mut self, from: &Cell<R>, to: &Cell<R>) {
        self.record(Rate::CloudZeroing, to.cloud - from.cloud);
        self.record(Rate::IceZeroing, to.ice - from.ice);
        self.record(Rate::RainZeroing, to.rain - from.rain);
        self.record(Rate::SnowZeroing, to.snow - from.snow);
    }

    #[inline(always)]
    pub fn phase_changes(&mut self, changes: &PhaseChanges<R>) {
        self.record(Rate::IceMelting, changes.ice_melts);
        self.record(Rate::HomogeneousFreezing, changes.cloud_freezes_whole);
        self.record(Rate::CloudFreezing, changes.cloud_freezes);
        self.record(Rate::RainFreezing, changes.rain_freezes);
    }

    #[inline(always)]
    pub fn transfers(&mut self, moved: &Transfers<R>) {
        self.record(Rate::CloudToRain, moved.cloud_to_rain);
        self.record(Rate::RainCollectsCloud, moved.rain_collects_cloud);
        self.record(Rate::VapourToRain, moved.vapour_to_rain);
        self.record(Rate::Riming, moved.riming);
        self.record(Rate::Shedding, moved.shedding);
        self.record(Rate::SnowCollectsIce, moved.snow_collects_ice);
        self.record(Rate::IceToSnow, moved.ice_to_snow);
        self.record(Rate::VapourToIce, moved.vapour_to_ice);
        self.record(Rate::VapourToSnow, moved.vapour_to_snow);
        self.record(Rate::Nucleation, moved.nucleation);
    }
}
