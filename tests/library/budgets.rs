//! The rates account for every change, and water is conserved where the scheme conserves it.

use wsm5::ndarray::{Axis, Zip, s};
use wsm5::{Field, Fields, Float, Options, Parameter, Rate, Scheme, Wsm5};

use crate::common;
use crate::common::{budgets, case, case_for, cases, conserves, in_full, scheme, stepped, variants, water_residuals};

/// A case's input and all that a step makes of it, in `f64` whatever the precision of the step.
fn before_and_after<T: Float>(options: Options, name: &str) -> (Fields<f64>, Fields<f64>, f64) {
    let (input, dt) = case::<T>(name);
    (input.cast(), stepped(&Wsm5::new(options).unwrap(), &in_full(&input), dt).cast(), dt)
}

fn each_variant_and_case() -> impl Iterator<Item = (Options, &'static str)> {
    variants().into_iter().flat_map(|options| cases(options.scheme).iter().map(move |&name| (options, name)))
}

fn terms_add_up<T: Float>(epsilon: f64) {
    for (options, name) in each_variant_and_case() {
        let (before, after, dt) = before_and_after::<T>(options, name);
        for (field, residual, scale) in budgets(&before, &after, dt) {
            // Over several minor steps a term can change sign, so its mean understates what was rounded.
            let largest = scale.fold_axis(Axis(1), 0.0, |a: &f64, &b| a.max(b)).insert_axis(Axis(1));
            let allowed = if dt < 180.0 { scale } else { largest.broadcast(scale.dim()).unwrap().to_owned() };
            Zip::indexed(&residual).and(&allowed).for_each(|at, residual, scale| {
                let close = residual.abs() <= 8.0 * epsilon * scale + 1e-37 * dt;
                assert!(close, "{name} {options:?}: {field:?} at {at:?} is off by {residual:e} of {scale:e}");
            });
        }
        let warming = (&after[Field::Th] - &before[Field::Th]) * &before[Field::Pii] - &after[Rate::LatentHeating] * dt;
        assert!(warming.iter().all(|residual| residual.abs() < 4.0 * epsilon * 300.0), "{name}");
    }
}

#[test]
fn the_terms_of_each_species_add_up_to_its_change() {
    terms_add_up::<f32>(f32::EPSILON.into());
    terms_add_up::<f64>(f64::EPSILON);
}

/// Whether a term is anything but 0 in the cases that have every process.
fn acts(options: Options, term: Rate) -> bool {
    ["harsh", "wild", "mixed"].into_iter().any(|kind| {
        let (mut input, dt) = case_for::<f32>(options.scheme, kind);
        input.request(term).fill(f32::NAN);
        stepped(&Wsm5::new(options).unwrap(), &input, dt)[term].iter().any(|&value| value != 0.0)
    })
}

#[test]
fn the_cases_exercise_every_term_of_a_scheme_and_the_others_are_zero() {
    for (&of, &term) in Scheme::ALL.iter().flat_map(|of| Rate::ALL.iter().map(move |term| (of, term))) {
        assert_eq!(acts(scheme(of), term), term.is_in(of), "{of}: {}", term.name());
    }
}

#[test]
fn a_factor_of_zero_turns_its_process_off() {
    for options in common::physics() {
        for factor in Parameter::all().filter(|parameter| parameter.is_in(options.scheme)) {
            let (Some(process), mut options) = (factor.scales(), options) else { continue };
            options.parameters.set(factor.name(), 0.0).unwrap();
            let its_parts = Rate::ALL.iter().filter(|part| part.name().split('_').next() == Some(process.name()));
            its_parts.for_each(|&part| assert!(!acts(options, part), "{options:?}: {}", part.name()));
        }
    }
}

#[test]
fn a_factor_multiplies_its_process() {
    // In so short a step no cap binds in most cells, and the stages before a process leave it much as it was.
    let dt = 1e-4;
    for options in common::physics() {
        let input = in_full(&case_for::<f64>(options.scheme, "wild").0);
        let plain = stepped(&Wsm5::new(options).unwrap(), &input, dt);
        for factor in Parameter::all().filter(|parameter| parameter.is_in(options.scheme)) {
            let (Some(process), mut options) = (factor.scales(), options) else { continue };
            options.parameters.set(factor.name(), 0.25).unwrap();
            let ratios = &stepped(&Wsm5::new(options).unwrap(), &input, dt)[process] / &plain[process];
            let exact = ratios.iter().filter(|&&ratio| (ratio - 0.25).abs() < 1e-6).count();
            assert!(exact > 3, "{options:?}: in {exact} cells");
        }
    }
}

#[test]
fn water_closes_in_wrf30_and_in_the_conserving_variants() {
    for (options, name) in each_variant_and_case().filter(|(options, _)| conserves(options)) {
        let (before, after, dt) = before_and_after::<f64>(options, name);
        let worst = water_residuals(&before, &after, 1000.0, dt).fold(0.0, |a: f64, b| a.max(b.abs()));
        assert!(worst < 1e-11, "{name} {options:?}: {worst:e}");
    }
}

#[test]
fn the_semi_lagrangian_fall_loses_what_is_in_its_top_layers() {
    for (of, name) in [(Scheme::Wsm5, "thin3"), (Scheme::Wsm6, "thin6")] {
        let (before, after, dt) = before_and_after::<f64>(scheme(of), name);
        assert!(water_residuals(&before, &after, 1000.0, dt).iter().any(|&residual| residual < -1e-3));
    }
}

#[test]
fn the_fluxes_carry_the_fall_and_end_as_precipitation() {
    for (options, name) in each_variant_and_case() {
        let (before, after, dt) = before_and_after::<f64>(options, name);
        let mut unexplained = &after[Field::Rain] - &before[Field::Rain];
        for fall in Rate::of(options.scheme).filter(|rate| rate.is_fall()) {
            let flux = &after[Rate::named(&fall.name().replace("fall", "flux")).unwrap()];
            unexplained.scaled_add(-dt, &flux.slice(s![.., ..1, ..]));
            if !conserves(&options) {
                continue;
            }
            for ((j, k, i), change) in (&after[fall] * &before[Field::Den] * &before[Field::Delz]).indexed_iter() {
                let convergence = flux.get([j, k + 1, i]).unwrap_or(&0.0) - flux[[j, k, i]];
                approx::assert_abs_diff_eq!(convergence, change, epsilon = 1e-13);
            }
        }
        assert!(unexplained.iter().all(|millimetres| millimetres.abs() < 1e-12), "{name} {options:?}");
    }
}
