//! The committed PTX is self-contained, and rounds as the CPU does.

use wsm5_kernels::PTX;

#[test]
fn it_calls_nothing_and_keeps_nothing_in_local_memory() {
    for line in PTX.lines() {
        // The one such declaration only names a block's shared memory.
        assert!(!line.contains(".extern") || line.starts_with(".extern .shared"), "{line}");
        assert!(!line.contains(".func") && !line.contains(".local"), "{line}");
    }
}

#[test]
fn every_operation_is_correctly_rounded() {
    let operations = PTX.lines().filter_map(|line| line.split_whitespace().next());
    let on_floats: Vec<_> = operations.filter(|name| name.ends_with(".f32") || name.ends_with(".f64")).collect();
    assert!(on_floats.len() > 1000);
    // This estimate goes only into `refined_reciprocal`, whose test shows its result to be correctly rounded.
    let (estimates, others): (Vec<&str>, _) = on_floats.into_iter().partition(|&name| name == "rcp.approx.ftz.f32");
    assert_eq!(estimates.len(), PTX.matches(", 0f30800000;").count(), "each is refined with its nudge of 2^-30");
    for name in others {
        // Without `.rn` the driver may fuse a product and a sum.
        let rounds = ["add.", "sub.", "mul.", "div.", "fma.", "rcp."].iter().any(|stem| name.starts_with(stem));
        assert!((!rounds || name.contains(".rn.")) && !name.contains(".approx") && !name.contains(".ftz"), "{name}");
    }
}
