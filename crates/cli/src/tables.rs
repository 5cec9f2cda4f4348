//! Tables in Markdown, ready to paste into a report.

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use serde_json::{Value, json};
use wsm5_reference::pass_rule::Difference;

/// A table whose cells stay text, whatever is in them.
pub fn markdown(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Table {
    let escaped = |cell: String| cell.replace('\\', r"\\").replace('|', r"\|").replace(char::is_control, " ");
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(escaped)));
    table
}

pub fn verdict(passed: bool) -> &'static str {
    if passed { "pass" } else { "FAIL" }
}

/// The headings of [`difference_cells`].
pub const DIFFERENCE_HEADER: [&str; 6] =
    ["field", "largest difference", "at (i, k, j), from 0", "RMS difference", "share of tolerance", "equal bits"];

pub fn difference_cells(field: &Difference) -> Vec<String> {
    let [i, k, j] = field.at;
    let magnitude = |value: f64| if value == 0.0 { "0".to_owned() } else { format!("{value:.2e}") };
    vec![
        field.quantity.name().to_owned(),
        magnitude(field.largest),
        if field.largest == 0.0 { String::new() } else { format!("({i}, {k}, {j})") },
        magnitude(field.rms()),
        field.share_of_tolerance.map_or("no tolerance".to_owned(), magnitude),
        if field.equal_bits { "yes" } else { "no" }.to_owned(),
    ]
}

pub fn difference_json(field: &Difference, passed: bool) -> Value {
    let [i, k, j] = field.at;
    json!({
        "field": field.quantity.name(),
        "largest": field.largest,
        "at": { "i": i, "k": k, "j": j },
        "rms": field.rms(),
        "share_of_tolerance": field.share_of_tolerance,
        "finite": field.is_finite(),
        "equal_bits": field.equal_bits,
        "pass": passed,
    })
}
