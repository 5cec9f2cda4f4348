//! netCDF in and out. `docs/file-format.md` describes the files.

mod classic;
mod dataset;
mod field;
mod results;
mod settings;
mod source;
mod staged;
mod times;
mod wrf;

pub use dataset::Dataset;
pub use field::{Field, Placing};
pub use results::{Results, steady_columns};
pub use settings::Settings;
pub use source::Source;
pub use staged::Staged;
pub use times::TimeChoice;
pub use wsm5::FORMAT_VERSION;

/// The variable that holds the history of the field `name`.
pub fn history_name(name: &str) -> String {
    format!("{name}_history")
}
