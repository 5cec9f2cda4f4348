//! Tells bad usage or input from a run that failed.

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
