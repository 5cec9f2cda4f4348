//! Each process against its formula, written out with the standard library's powers. The parameters are not the
//! defaults, so that each must reach its place.

mod formulas;
mod limits;
mod processes;
mod sedimentation;
mod storage;
