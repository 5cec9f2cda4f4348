//! The safe API: a handle, its options, and the arrays that it steps.

mod arrays;
mod device;
mod fields;
mod handle;
mod options;
mod per_process;
mod processors;
mod runs;
mod state;
#[cfg(test)]
mod tests;
mod tile;
mod tuner;

pub use arrays::Arrays;
pub use fields::Fields;
pub use handle::{Processor, Wsm5};
pub use options::{Backend, Options};
pub use state::State;
pub use tile::{Radii, Rates, Tile};
