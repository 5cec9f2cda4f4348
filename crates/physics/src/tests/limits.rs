//! The limits on competing processes, and the water and heat that they move.

use super::formulas::{Air, LS, coefficients};
use super::storage::{Number, assert_close};
use crate::Water::{self, Cloud, Graupel, Ice, Rain, Snow, Vapour};
use crate::air::Heat;
use crate::number::{Real, Scalar};
use crate::process_set::ProcessSet;
use crate::transfers::Transfers;
use crate::{Amounts, Cell, Column, Edition, Rate, RateRecorder, Scheme, Wsm6};

transfers! {
    Some6 {
        praut: CloudToRain,
        paacw: MeanRiming,
        paacw_snow: MeanRimingToSnow,
        pidep: VapourToIce,
        psaut: IceToSnow,
        piacr: IceCollectsRain,
        pgaut: SnowToGraupel,
        psevp: VapourToMeltingSnow,
    }
}

/// Applies amounts to a cell of 260 K with these mixing ratios, both in units of 1e-4.
fn applied(holds: [f64; 6], amounts: [f64; 8]) -> (Cell<Number, Wsm6>, Some6<Number>) {
    let c = &coefficients(Scheme::Wsm6, Edition::Wrf4, "", 1.0);
    let [praut, paacw, paacw_snow, pidep, psaut, piacr, pgaut, psevp] = amounts.map(|amount| Scalar(amount * 1e-4));
    let (mut moved, mut cell) = (
        Some6 { praut, paacw, paacw_snow, pidep, psaut, piacr, pgaut, psevp, acting: Some6::<Number>::ALL },
        Cell::empty(Scalar(260.0)),
    );
    Water::ALL.iter().zip(holds).for_each(|(&water, q)| cell[water] = Scalar(q * 1e-4));
    moved.apply(&mut cell, Amounts::all(c.qmin), Heat::held(Scalar(260.0), Number::zero(), c), c);
    (cell, moved)
}

#[test]
fn within_the_limits_water_and_heat_move_as_the_table_says() {
    let (cell, _) = applied([20.0; 6], [1.0, 2.0, 2.0, 3.0, 4.0, 5.0, 6.0, -7.0]);
    for (water, q) in [(Vapour, 24.0), (Cloud, 15.0), (Ice, 19.0), (Rain, 16.0), (Snow, 13.0), (Graupel, 33.0)] {
        assert_close(cell[water].0, q * 1e-4, water.field().name());
    }
    let vaporisation = Air(260.0).vaporisation();
    let released = LS * 3e-4 - vaporisation * 7e-4 + (LS - vaporisation) * 9e-4;
    assert_close(cell.temperature.0 - 260.0, released / 1004.5, "heating");
}

#[test]
fn an_overdrawn_species_scales_all_its_processes_alike_and_ends_at_zero() {
    let (cell, moved) = applied([20.0, 2.5, 1.0, 9.0, 9.0, 0.0], [1.0, 2.0, 2.0, 1.0, 4.0, 0.0, 0.0, 0.0]);
    for (got, wanted) in [(moved.praut, 0.5), (moved.paacw, 1.0), (moved.pidep, 1.0 / 3.0), (moved.psaut, 4.0 / 3.0)] {
        assert_close(got.0, wanted * 1e-4, "an amount");
    }
    assert!(cell[Cloud].0 == 0.0 && cell[Ice].0 == 0.0);
}

#[test]
fn a_later_limit_sees_the_earlier_ones_and_scales_even_what_makes_graupel() {
    // Cloud's limit halves the riming. Snow then loses 9 - 1 and has 4.
    let (cell, moved) = applied([20.0, 2.0, 0.0, 9.0, 4.0, 0.0], [0.0, 2.0, 2.0, 0.0, 0.0, 3.0, 9.0, 0.0]);
    for (got, wanted) in [(moved.paacw, 0.5), (moved.piacr, 1.5), (moved.pgaut, 4.5), (cell[Cloud], 1.0)] {
        assert_close(got.0, wanted * 1e-4, "an amount");
    }
    assert!(cell[Snow].0 == 0.0);
}
