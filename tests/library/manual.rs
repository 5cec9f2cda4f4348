//! The manual of the physics has what the tables have.

use wsm5::{Parameter, Rate};

const PHYSICS: &str = include_str!("../../docs/physics.md");

/// The cells of each row of a table whose first names this.
fn rows(name: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = PHYSICS.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
    rows.map(|row| row.split('|').map(str::trim).collect::<Vec<_>>())
        .filter(move |cells| cells[0].contains(&format!("`{name}`")))
}

#[test]
fn every_parameter_with_its_defaults_and_its_range() {
    let numbers = |text: &str| text.split([' ', ';']).filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
    for parameter in Parameter::all().filter(|parameter| parameter.scales().is_none()) {
        let row = rows(parameter.name()).next().unwrap_or_else(|| panic!("{} is missing", parameter.name()));
        let mut defaults = vec![parameter.default(false), parameter.default(true)];
        defaults.dedup();
        assert_eq!((numbers(row[1]), numbers(row[2])), (defaults, <[f64; 2]>::from(parameter.range()).to_vec()));
    }
}

#[test]
fn every_rate_and_whether_it_has_a_factor() {
    for &rate in Rate::ALL {
        let row = rows(rate.name()).next().unwrap_or_else(|| panic!("{} is missing", rate.name()));
        let whole = rate.name().trim_end_matches("_snow");
        let has_factor =
            Parameter::all().any(|parameter| parameter.scales().is_some_and(|scaled| scaled.name() == whole));
        assert_eq!(row.last() == Some(&"✓"), has_factor, "{}", rate.name());
    }
}
