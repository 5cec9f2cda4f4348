//! The command `wsm5`, used as its users would.

mod bench;
mod compare;
mod forcing;
mod fuzz;
mod layouts;
mod model;
mod plot;
mod refusals;
mod run;
mod sandbox;
mod validate;
