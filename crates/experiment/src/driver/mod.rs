//! The one driver of runs, which the command and the Python package share.
//!
//! A front end opens its input and makes a [`Description`] of it. From that and the user's [`Request`], a [`Job`]
//! settles every default and lists the variables of the result. It then runs slab by slab, fetching values through
//! [`InputArrays`] and storing them through [`OutputArrays`]. Notes and failures come back as values to be shown.

mod arrays;
mod column_case;
mod description;
mod execution;
mod failure;
mod gpu_watch;
mod job;
mod parameters;
mod place;
mod provenance;
mod request;
mod result;
mod small_variables;
mod stamp;
mod times;
mod wind;
mod window;

pub use arrays::{InputArrays, OutputArrays, PIECE_CELLS, read_fields};
pub use column_case::ColumnCase;
pub use description::Description;
pub use execution::Outcome;
pub use failure::{BadValue, Failure};
pub use job::{Job, Lift, Scope};
pub use parameters::parameter_attributes;
pub use place::nearest;
pub use provenance::elapsed;
pub use request::{Precision, Request, UpdraftChoice};
pub use small_variables::{IS_SET, SmallValues, SmallVariables};
pub use stamp::Stamp;
pub use times::{Time, TimeChoice};
pub use wind::Wind;
pub use window::{COUNTING, Shape, Window};
