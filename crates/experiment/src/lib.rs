//! Many steps on arrays: a kinematic column, with its histories and budgets. It reads and writes no files.
//!
//! A [`Plan`] says what to do and lists the [`Variable`]s that come of it. A [`Run`] takes columns through it,
//! a step at a time.
//!
//! ```
//! use wsm5_experiment::{Plan, Run, kid::Case};
//! use wsm5::{Options, Scheme, Wsm5};
//!
//! // The first five minutes of a warm cumulus.
//! let case = Case::Warm1;
//! let plan = Plan { steps: 300, has_updraft: true, ..Plan::new(case.settings()) };
//! let handle = Wsm5::new(Options::default())?;
//! let mut run = Run::<f32>::new(&handle, &plan, case.column(Scheme::Wsm5), Some(case.updraft()))?;
//! while !run.is_finished() {
//!     run.step()?;
//! }
//! assert!(run.summary().budget.advected > 1.0);
//! # Ok::<(), wsm5::Error>(())
//! ```

mod advection;
mod budget;
mod by_column;
mod forcing;
mod hydrostatic;
pub mod input;
pub mod kid;
mod means;
pub mod pass_rule;
mod place;
mod plan;
mod run;
mod sounding;
mod summary;
mod term;
mod thermodynamics;
mod updraft;
mod variables;

pub use budget::{Budget, condensate, path, species};
pub use by_column::ColumnParameters;
pub use place::nearest;
pub use plan::{Plan, steps_in, usual_history};
pub use run::{Output, Run, Values};
pub use sounding::Sounding;
pub use summary::{Summary, figure};
pub use term::{Term, substance};
pub use updraft::Updraft;
pub use variables::{Labels, Variable, attributes_of, history_name, time_attributes};
