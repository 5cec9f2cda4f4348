//! The C ABI: the original symbols and the handle API. `include/wsm5.h` is generated from it.

mod boundary;
mod bounds;
mod capture;
mod constants;
mod device;
mod entries;
mod exit_report;
#[cfg(test)]
mod fuzz;
mod handle;
mod location;
mod log;
mod options;
mod original;
mod overlap;
mod settings;
mod size_versioned;
mod text;
mod tile;
mod timing;
