//! The library, as Rust programs see it.

use wsm5_test_support as common;

mod allocation;
mod arm;
mod bad_input;
mod budgets;
mod by_column;
mod header;
mod kid;
mod manual;
mod properties;
mod ptx;
mod reference;
mod same_bits;
mod skips;
