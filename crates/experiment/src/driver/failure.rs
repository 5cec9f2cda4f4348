//! Why a run stopped.

use std::any::Any;

use wsm5::{BadColumns, Error};

use super::window::Window;
use crate::input::Flaw;

/// Why a [`Job`](super::Job) did not reach its end.
#[derive(Debug)]
pub enum Failure {
    /// A value that cannot be used, at a known place.
    BadValue(Box<BadValue>),
    /// Any other error of the input or of the scheme.
    Library(Error),
    /// The front end's own error in fetching or storing values, handed back to it.
    FrontEnd(Box<dyn Any + Send>),
    /// The front end asked to stop, or another slab failed.
    Stopped,
}

/// A value that cannot be used. Each front end names the place in its own way.
#[derive(Clone, Debug)]
pub struct BadValue {
    /// Its `[j, k, i]` in the input.
    pub at: [usize; 3],
    /// The step that met it, counted from 1. After the first it is the run that failed, and not the input.
    pub step: u32,
    /// How many columns are bad, and the slab in which they were counted.
    pub count: Option<(usize, Window)>,
    /// What is said before and after the place.
    text: [String; 2],
}

impl BadValue {
    /// The message, with `place` for the place and `count` before the cause.
    pub fn message(&self, count: &str, place: &str) -> String {
        let when = if self.step > 1 { format!("at step {}: ", self.step) } else { String::new() };
        format!("{when}{count}{} at {place}{}", self.text[0], self.text[1])
    }
}

impl Failure {
    /// A flaw in the values of the columns `window`.
    pub fn of_input(Flaw { cause, at }: Flaw, window: &Window) -> Self {
        let Some((j, k, i)) = at else { return Error::Argument(cause).into() };
        let at = [window.j.start + j, k, window.i.start + i];
        Self::BadValue(BadValue { at, step: 0, count: None, text: [cause, String::new()] }.into())
    }

    /// The scheme's error in step number `step` of the columns `window`.
    pub fn of_step(error: Error, window: &Window, step: u32) -> Self {
        let Error::BadColumns(bad @ BadColumns { i, k, j, count, .. }) = error else { return error.into() };
        let message = bad.to_string();
        let first = message.split_once("first: ").map_or(&*message, |(_, first)| first);
        let (cause, reason) = first.split_once(&format!(" at (i, k, j) = ({i}, {k}, {j})")).unwrap_or((first, ""));
        let at = [window.j.start + j as usize, k as usize, window.i.start + i as usize];
        let (count, text) = (Some((count, window.clone())), [cause, reason].map(str::to_owned));
        Self::BadValue(BadValue { at, step, count, text }.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}
