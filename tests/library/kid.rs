//! The kinematic column, against the Met Office's KiD driving WRF's Fortran.

use wsm5::{Backend, Options, Scheme, Wsm5};
use wsm5_experiment::Updraft;
use wsm5_experiment::driver::Precision;
use wsm5_experiment::kid::{Case, Figure};

fn handle(scheme: Scheme) -> Wsm5 {
    let mut options = Options::default();
    (options.scheme, options.backend) = (scheme, Backend::Cpu);
    Wsm5::new(options).unwrap()
}

fn assert_passes(case: Case, scheme: Scheme) {
    let handle = handle(scheme);
    for figures in Precision::ALL.iter().map(|&precision| case.check(&handle, precision).unwrap()) {
        let worst = figures.iter().max_by(|a, b| a.share_of_tolerance.total_cmp(&b.share_of_tolerance)).unwrap();
        println!("{case} with {scheme}: {worst:?}");
        assert!(figures.len() >= 8 && figures.iter().all(Figure::passes), "{case}: {figures:#?}");
    }
}

#[test]
fn all_five_cases_pass_with_wsm5() {
    Case::ALL.iter().for_each(|&case| assert_passes(case, Scheme::Wsm5));
}

#[test]
fn deep2_passes_with_wsm6() {
    assert_passes(Case::Deep2, Scheme::Wsm6);
}

#[test]
fn an_updraft_that_is_off_by_a_tenth_fails() {
    let right = Case::Warm1.updraft::<f32>();
    for factor in [0.9, 1.1] {
        let wrong = Updraft::new(right.times().to_vec(), &right.values().values * factor).unwrap();
        assert!(!Case::Warm1.check_in(&handle(Scheme::Wsm5), wrong).unwrap().iter().all(Figure::passes));
    }
}
