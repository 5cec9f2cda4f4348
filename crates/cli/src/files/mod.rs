//! netCDF in and out. What the variables mean is the library's business, in `experiment::input`.

mod band;
mod classic;
mod dataset;
mod header;
mod reader;
mod results;
mod signals;
mod source;
mod staged;
mod times;

pub use dataset::Dataset;
pub use header::attribute;
pub use reader::Reader;
pub use results::Results;
pub use source::{PIECE_CELLS, Source};
pub use staged::Staged;
pub use times::TimeChoice;
pub use wsm5_experiment::input::{Settings, Staggering};
