//! The library gives WRF's answers.

use wsm5::{Fields, Float, Wsm5};
use wsm5_reference::cases::assert_gives_wrfs_answers;

use crate::common::{options_for, stepped};

fn check<T: Float>() {
    assert_gives_wrfs_answers::<T>(|wrf, fields, dt| {
        let input = Fields { fields, ..Fields::default() }.cast::<T>();
        stepped(&Wsm5::new(options_for(wrf)).unwrap(), &input, dt).cast().fields
    });
}

#[test]
fn single_precision_meets_the_pass_rule() {
    check::<f32>();
}

#[test]
fn double_precision_meets_it_ten_thousand_times_tighter_in_one_minor_step() {
    check::<f64>();
}
