//! netCDF in and out. What the variables mean is the library's business, in `experiment::input`.

mod band;
mod classic;
mod dataset;
mod header;
mod reader;
mod results;
mod signals;
mod small_variables;
mod source;
mod staged;

pub use dataset::Dataset;
pub use header::attribute;
pub use reader::Reader;
pub use results::Results;
pub use source::Source;
pub use staged::Staged;
pub use wsm5_experiment::driver::{PIECE_CELLS, TimeChoice};
pub use wsm5_experiment::input::{Settings, Staggering};
