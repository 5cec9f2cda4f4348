//! The tables of `data/kid`.

/// A table's text.
macro_rules! table {
    ($name:literal) => {
        include_str!(concat!("../../kid/", $name, ".csv"))
    };
}
pub(super) use table;

/// One of its columns.
pub fn column(table: &str, heading: &str) -> Vec<f64> {
    let place = table.lines().take(1).flat_map(|line| line.split(',')).position(|name| name == heading);
    let values = table.lines().skip(1).map(|line| line.split(',').nth(place?)?.parse().ok());
    values.collect::<Option<_>>().expect("a built-in table has its columns")
}
