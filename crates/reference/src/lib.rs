//! WRF's answers, and the rule for comparing with them. This needs only the physics, so that the physics' own tests
//! can use it without compiling the CPU's and the GPU's schedules.

pub mod cases;
pub mod pass_rule;
