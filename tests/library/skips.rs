//! The work that is left out, and the cases next to it that must not be.

use wsm5::Field::{Delz, Den, P, Pii, Q, Qg, Qr, Qs, Th};
use wsm5::ndarray::s;
use wsm5::{Constants, Edition, Fields, Rate, Scheme, Wsm5};

use crate::common::{assert_same_bits, attempt, cpu, every_back_end, in_full, physics, scheme, stepped};

/// One column of air at 253 K and 500 hPa, where saturation is 1.3 g kg⁻¹ over ice and 1.6 over water.
fn column(wsm5: &Wsm5, vapour: f64) -> Fields<f64> {
    let mut fields = Fields::zeros(wsm5.options().scheme, 1, 12, 1);
    for (field, value) in [(Th, 253.0), (Q, vapour), (Pii, 1.0), (Den, 0.7), (P, 5e4), (Delz, 400.0)] {
        fields[field].fill(value);
    }
    fields
}

fn handles() -> impl Iterator<Item = Wsm5> {
    physics().into_iter().flat_map(every_back_end)
}

#[test]
fn dry_air_clears_a_trace() {
    for wsm5 in handles() {
        let (clear, mut input) = (column(&wsm5, 5e-4), column(&wsm5, 5e-4));
        for (_, condensate) in input.fields.iter_mut().filter(|(field, _)| field.is_condensate()) {
            condensate[[0, 5, 0]] = 9e-16;
        }
        assert_same_bits(&clear, &stepped(&wsm5, &input, 10.0), "a trace");
    }
}

#[test]
fn a_hosts_larger_qmin_loses_no_rain_or_snow() {
    let mut constants = Constants::WRF;
    constants.qmin = 1e-9;
    for wsm5 in handles() {
        let mut input = column(&wsm5, 5e-4);
        input[Qs][[0, 5, 0]] = 9e-10;
        let (after, None) = attempt(&wsm5, &input, constants, 10.0) else { panic!("it failed") };
        approx::assert_abs_diff_eq!((&after[Q] - &input[Q] + &after[Qs]).sum(), 9e-10, epsilon = 1e-16);
    }
}

#[test]
fn a_trace_of_snow_that_falls_out_of_dry_air_still_seeds_the_air_below() {
    for wsm5 in handles() {
        let mut input = column(&wsm5, 1.45e-3);
        input[Q].slice_mut(s![.., 5.., ..]).fill(5e-4);
        input[Qs][[0, 5, 0]] = 1e-20;
        // WSM6 gives so faint a trace no speed of its own, but it moves with the faces of any graupel.
        if wsm5.options().scheme == Scheme::Wsm6 {
            assert!(stepped(&wsm5, &input, 10.0)[Qs].iter().all(|&snow| snow == 0.0));
            input[Qg][[0, 5, 0]] = 2e-15;
        }
        let snow = &stepped(&wsm5, &input, 10.0)[Qs];
        assert!(snow[[0, 4, 0]] > 1e-12 && snow[[0, 5, 0]] == 0.0 && snow[[0, 3, 0]] == 0.0, "{snow}");
    }
}

#[test]
fn a_face_that_rises_under_graupel_brings_none_up() {
    for wsm5 in every_back_end(scheme(Scheme::Wsm6)) {
        // Below fast graupel the faces of slow snow are interpolated to rise. The rain has used the same scratch.
        let mut input = column(&wsm5, 5e-4);
        input[Qr].fill(1e-3);
        input[Qs].fill(1e-12);
        input[Qg][[0, 6, 0]] = 1e-2;
        let after = stepped(&wsm5, &in_full(&input), 1.0);
        let rate = |name: &str| &after.rates[&Rate::named(name).unwrap()];
        assert!(rate("flux_qs")[[0, 5, 0]] < 0.0 && rate("flux_qg")[[0, 6, 0]] > 0.0);
        assert_eq!(rate("flux_qg")[[0, 5, 0]], 0.0);
    }
}

#[test]
fn in_wrf30_a_trace_that_falls_six_levels_still_takes_up_vapour_in_single_precision() {
    for wsm5 in every_back_end(cpu(Edition::Wrf30)) {
        let mut input = column(&wsm5, 1.45e-3);
        input[Q].slice_mut(s![.., 3.., ..]).fill(5e-4);
        // The thin layer makes six steps, each of which passes on a thousandth. So 1e-39 reaches the moist level 2.
        (input[Qs][[0, 8, 0]], input[Delz][[0, 11, 0]]) = (1e-21, 0.75);
        let (single, double) = (stepped(&wsm5, &input.cast::<f32>(), 10.0), stepped(&wsm5, &input, 10.0));
        assert!(double[Qs][[0, 2, 0]] > 1e-12 && double[Qs][[0, 1, 0]] == 0.0 && single[Qs][[0, 1, 0]] == 0.0);
        approx::assert_relative_eq!(f64::from(single[Qs][[0, 2, 0]]), double[Qs][[0, 2, 0]], max_relative = 1e-3);
    }
}

#[test]
fn in_wrf30_a_thin_empty_layer_above_the_cloud_adds_steps() {
    // In an empty layer rain would fall 4.04 m, and this faster snow 12.06 m. In one step snow reaches only the next level.
    let rain = ("", [(4.2, 1), (4.05, 1), (4.03, 2), (1.5, 3)]);
    let snow = ("avts=58.5,avtr=100", [(12.5, 1), (12.1, 1), (12.0, 2), (5.0, 3)]);
    for (parameters, layers) in [rain, snow] {
        let mut options = cpu(Edition::Wrf30);
        options.parameters = parameters.parse().unwrap();
        for wsm5 in every_back_end(options) {
            let mut input = column(&wsm5, 5e-4);
            input[Qs][[0, 3, 0]] = 1e-3;
            for (thickness, steps) in layers {
                input[Delz][[0, 10, 0]] = thickness;
                let after = stepped(&wsm5, &input, 10.0);
                assert_same_bits(&stepped(&wsm5, &in_full(&input), 10.0), &after, "with every output");
                assert_eq!(
                    (0..3).filter(|&k| after[Q][[0, k, 0]] > 5e-4).count(),
                    steps,
                    "{parameters}: {thickness} m"
                );
            }
        }
    }
}
