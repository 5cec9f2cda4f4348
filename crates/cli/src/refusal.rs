//! Tells bad usage or input from a run that failed.

use anyhow::anyhow;
use wsm5_experiment::driver::{COUNTING, Failure, Shape};

/// What the user asked for or supplied cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// Returns a [`Refusal`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::refusal::Refusal(format!($($message)+)).into())
    };
}
pub(crate) use refuse;

/// 2 for bad usage or input, otherwise 1.
pub fn exit_status(error: &anyhow::Error) -> i32 {
    let refused_by_library =
        matches!(error.downcast_ref(), Some(wsm5::Error::Argument(_) | wsm5::Error::BadColumns(_)));
    if error.is::<Refusal>() || refused_by_library { 2 } else { 1 }
}

/// An error of the command's own, to pass through the driver.
pub fn handed_back(error: anyhow::Error) -> Failure {
    Failure::FrontEnd(Box::new(error))
}

/// Words the driver's failure on the input `name`, whose whole domain has `shape`.
pub fn explain(failure: Failure, name: &str, shape: Shape) -> anyhow::Error {
    match failure {
        Failure::BadValue(bad) => {
            let count = bad.count.as_ref().map_or(String::new(), |(count, slab)| {
                let part = if *slab == shape.window() { String::new() } else { format!("in {slab}: ") };
                format!("{part}{count} bad column{}; first: ", if *count == 1 { "" } else { "s" })
            });
            let [j, k, i] = bad.at;
            let message =
                format!("{name}: {} ({COUNTING})", bad.message(&count, &format!("(i, k, j) = ({i}, {k}, {j})")));
            if bad.step > 1 { anyhow!(message) } else { Refusal(message).into() }
        }
        Failure::Library(error) => anyhow::Error::from(error).context(name.to_owned()),
        Failure::FrontEnd(error) => *error.downcast().expect("only `handed_back` makes these"),
        Failure::Stopped => anyhow!("{name}: the run was stopped"),
    }
}
