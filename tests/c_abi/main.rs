//! The C ABI, as C and Fortran programs see it. Their sources are in `programs/` and `examples/`.

use wsm5_test_support as common;

mod capture;
mod cases;
mod errors;
mod examples;
mod fortran;
mod hosts;
mod libraries;
mod mmm_physics;
mod model_tree;
mod mpas;
mod program;
mod settings;
mod wrf_domains;
mod wrf_module;
mod wrf_switch;
mod wrf_tree;
