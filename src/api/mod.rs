//! The safe API: a handle, its options, and the arrays that it steps.

mod arguments;
mod arrays;
mod device;
#[cfg(test)]
mod failing_gpu;
mod fields;
mod handle;
mod options;
mod pace;
mod parameters;
mod state;
mod tile;

pub use arrays::Arrays;
pub use fields::Fields;
pub use handle::{Processor, Wsm5};
pub use options::{Backend, Options};
pub use state::State;
pub use tile::{Radii, Rates, Tile};
