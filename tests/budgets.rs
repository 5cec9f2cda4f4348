//! The rates account for every change, and water is conserved where the scheme conserves it.

mod common;

use common::{CASES, Full, case, conserving, cpu, stepped_in_full, variants, water_residuals};
use wsm5::ndarray::{Array3, Axis, Zip};
use wsm5::{Edition, Float, Rate, State, Wsm5};

fn rate<T: Float>(full: &Full<T>, rate: Rate) -> Array3<f64> {
    full.rates[rate as usize].mapv(Into::into)
}

fn terms_add_up<T: Float>(epsilon: f64) {
    for options in variants() {
        let wsm5 = Wsm5::new(options).unwrap();
        for name in CASES {
            let (input, dt) = case::<T>(name);
            let full = stepped_in_full(&wsm5, &input, dt);
            let (before, after) = (input.cast::<f64>(), full.state.cast::<f64>());
            for ((field, before), (_, after)) in before.volumes().into_iter().zip(after.volumes()).skip(1).take(5) {
                let (mut residual, mut scale) = (after - before, before.abs() + after.abs());
                for &term in Rate::ALL {
                    for &(_, sign) in term.effects().iter().filter(|effect| effect.0 == field) {
                        residual.scaled_add(-sign * dt, &rate(&full, term));
                        scale.scaled_add(dt, &rate(&full, term).abs());
                    }
                }
                // Over several minor steps a term can change sign, so its mean understates what was rounded.
                let largest = scale.fold_axis(Axis(1), 0.0, |a: &f64, &b| a.max(b)).insert_axis(Axis(1));
                let allowed = if dt < 180.0 { scale } else { largest.broadcast(scale.dim()).unwrap().to_owned() };
                Zip::indexed(&residual).and(&allowed).for_each(|at, residual, scale| {
                    let close = residual.abs() <= 8.0 * epsilon * scale + 1e-37 * dt;
                    assert!(close, "{name} {options:?}: {field} at {at:?} is off by {residual:e} of {scale:e}");
                });
            }
            let warming = (&after.th - &before.th) * &before.pii - rate(&full, Rate::LatentHeating) * dt;
            assert!(warming.iter().all(|residual| residual.abs() < 4.0 * epsilon * 300.0), "{name}");
        }
    }
}

#[test]
fn the_terms_of_each_species_add_up_to_its_change() {
    terms_add_up::<f32>(f32::EPSILON.into());
    terms_add_up::<f64>(f64::EPSILON);
}

#[test]
fn the_cases_exercise_every_term() {
    let wsm5 = Wsm5::new(cpu(Edition::Wrf4)).unwrap();
    let steps = ["harsh", "wild"].map(case::<f32>).map(|(input, dt)| stepped_in_full(&wsm5, &input, dt));
    for &term in Rate::ALL {
        assert!(steps.iter().any(|full| rate(full, term).iter().any(|&value| value != 0.0)), "{}", term.name());
    }
}

#[test]
fn water_closes_in_wrf30_and_in_the_conserving_variant() {
    for options in [cpu(Edition::Wrf30), conserving()] {
        let wsm5 = Wsm5::new(options).unwrap();
        for name in CASES {
            let (input, dt) = case::<f64>(name);
            let worst =
                water_residuals(&input, &stepped_in_full(&wsm5, &input, dt), dt).fold(0.0, |a: f64, b| a.max(b.abs()));
            assert!(worst < 1e-11, "{name} {options:?}: {worst:e}");
        }
    }
}

#[test]
fn wrf4_loses_what_is_in_its_top_layers() {
    let (input, dt) = case::<f64>("thin3");
    let full = stepped_in_full(&Wsm5::new(cpu(Edition::Wrf4)).unwrap(), &input, dt);
    assert!(water_residuals(&input, &full, dt).iter().any(|&residual| residual < -1e-3));
}

#[test]
fn the_fluxes_carry_the_fall_and_end_as_precipitation() {
    let pairs = [(Rate::IceFlux, Rate::IceFall), (Rate::RainFlux, Rate::RainFall), (Rate::SnowFlux, Rate::SnowFall)];
    for options in variants() {
        let wsm5 = Wsm5::new(options).unwrap();
        for name in CASES {
            let (input, dt): (State<f64>, _) = case(name);
            let full = stepped_in_full(&wsm5, &input, dt);
            let mut unexplained = &full.state.rain - &input.rain;
            for (flux, fall) in pairs.map(|(flux, fall)| (rate(&full, flux), rate(&full, fall))) {
                unexplained.scaled_add(-dt, &flux.index_axis(Axis(1), 0));
                if options.edition == Edition::Wrf4 && !options.conserve {
                    continue;
                }
                for ((j, k, i), change) in (fall * &input.den * &input.delz).indexed_iter() {
                    let convergence = flux.get([j, k + 1, i]).unwrap_or(&0.0) - flux[[j, k, i]];
                    approx::assert_abs_diff_eq!(convergence, change, epsilon = 1e-13);
                }
            }
            assert!(unexplained.iter().all(|millimetres| millimetres.abs() < 1e-12), "{name} {options:?}");
        }
    }
}
