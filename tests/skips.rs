//! The work that is left out, and the cases next to it that must not be.

mod common;

use common::{assert_same_bits, cpu, every_back_end, stepped, stepped_in_full};
use wsm5::ndarray::s;
use wsm5::{Edition, State, Wsm5};

/// One column of air at 253 K and 500 hPa, where saturation is 1.3 g kg⁻¹ over ice and 1.6 over water.
fn column(vapour: f64) -> State<f64> {
    let mut state = State::zeros(1, 12, 1);
    let values = [253.0, vapour, 0.0, 0.0, 0.0, 0.0, 1.0, 0.7, 5e4, 400.0];
    state.volumes_mut().into_iter().zip(values).for_each(|((_, array), value)| array.fill(value));
    state
}

fn handles() -> impl Iterator<Item = Wsm5> {
    Edition::ALL.iter().flat_map(|&edition| every_back_end(cpu(edition)))
}

#[test]
fn dry_air_clears_a_trace() {
    let (clear, mut input) = (column(5e-4), column(5e-4));
    for condensate in [&mut input.qc, &mut input.qi, &mut input.qr, &mut input.qs] {
        condensate[[0, 5, 0]] = 9e-16;
    }
    for wsm5 in handles() {
        assert_same_bits(&clear, &stepped(&wsm5, &input, 10.0), "a trace");
    }
}

#[test]
fn a_hosts_larger_qmin_loses_no_rain_or_snow() {
    let mut input = column(5e-4);
    input.qs[[0, 5, 0]] = 9e-10;
    for wsm5 in handles() {
        let mut state = input.clone();
        let mut tile = state.tile();
        tile.constants.qmin = 1e-9;
        wsm5.step(tile, 10.0).unwrap();
        approx::assert_abs_diff_eq!((&state.q - &input.q + &state.qs).sum(), 9e-10, epsilon = 1e-16);
    }
}

#[test]
fn a_trace_of_snow_that_falls_out_of_dry_air_still_seeds_the_air_below() {
    let mut input = column(1.45e-3);
    input.q.slice_mut(s![.., 5.., ..]).fill(5e-4);
    input.qs[[0, 5, 0]] = 1e-20;
    for wsm5 in handles() {
        let snow = stepped(&wsm5, &input, 10.0).qs;
        assert!(snow[[0, 4, 0]] > 1e-12 && snow[[0, 5, 0]] == 0.0 && snow[[0, 3, 0]] == 0.0, "{snow}");
    }
}

#[test]
fn in_wrf30_a_thin_empty_layer_above_the_cloud_adds_steps() {
    let mut input = column(5e-4);
    input.qs[[0, 3, 0]] = 1e-3;
    for wsm5 in every_back_end(cpu(Edition::Wrf30)) {
        // Rain would drop 4.04 m there. In one step snow reaches only the next level.
        for (thickness, steps) in [(4.2, 1), (4.05, 1), (4.03, 2), (1.5, 3)] {
            input.delz[[0, 10, 0]] = thickness;
            let after = stepped(&wsm5, &input, 10.0);
            assert_same_bits(&after, &stepped_in_full(&wsm5, &input, 10.0).state, "with every level computed");
            let moistened = (0..3).filter(|&k| after.q[[0, k, 0]] > 5e-4).count();
            assert_eq!(moistened, steps, "{thickness} m");
        }
    }
}
