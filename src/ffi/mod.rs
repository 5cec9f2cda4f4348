//! The C ABI: the original symbols and the handle API. `include/wsm5.h` is generated from it.

mod boundary;
mod bounds;
mod capture;
mod constants;
mod device;
mod entries;
mod epilogue;
#[cfg(test)]
mod fuzz;
mod growable;
mod handle;
mod log;
mod options;
mod original;
mod overlap;
mod settings;
mod text;
mod tile;
mod timing;
