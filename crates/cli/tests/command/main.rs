//! The command `wsm5`, used as its users would.

mod bench;
mod compare;
mod files;
mod forcing;
mod fuzz;
mod layouts;
mod meanings;
mod model;
mod outputs;
mod plot;
mod refusals;
mod run;
mod sandbox;
mod schemes;
mod tutorial;
mod validate;
