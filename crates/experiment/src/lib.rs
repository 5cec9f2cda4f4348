//! Many steps on arrays: a kinematic column, with its histories and budgets. It reads and writes no files.
//!
//! The [`driver`] runs a whole input for the command and for Python. Beneath it, a [`Plan`] says what to do and lists
//! the [`Variable`]s that come of it, and a [`Run`] takes columns through that plan a step at a time.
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
pub mod driver;
mod forcing;
pub mod from_profile;
mod hydrostatic;
pub mod input;
pub mod kid;
mod maps;
mod means;
mod plan;
pub mod processes;
mod profiles;
mod run;
mod sounding;
mod summary;
mod term;
mod thermodynamics;
mod updraft;
mod variables;

pub use budget::{Budget, condensate, path, species};
pub use by_column::ColumnParameters;
pub use plan::Plan;
pub use profiles::Profiles;
pub use run::{Output, Run, Values};
pub use sounding::Sounding;
pub use summary::{Summary, figure};
pub use term::{Term, substance};
pub use thermodynamics::GRAVITY;
pub use updraft::Updraft;
pub use variables::{Labels, TIME_BOUNDS, Variable, attributes_of, history_name};
