//! The `WSM5_...` environment variables.

use std::ffi::OsString;
use std::num::NonZero;

use crate::{Error, Options};

/// What the host should do when a step fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OnError {
    Stop,
    Warn,
}

/// What is logged besides warnings and errors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verbosity {
    Quiet,
    Info,
    Timing,
}

/// All that the variables can choose.
#[derive(Debug)]
pub(super) struct Settings {
    pub options: Options,
    pub capture: Vec<NonZero<u64>>,
    pub on_error: OnError,
    pub log: Verbosity,
}

impl Settings {
    /// For a handle that ignores the variables.
    pub fn plain(options: Options) -> Self {
        Self { options, capture: Vec::new(), on_error: OnError::Stop, log: Verbosity::Quiet }
    }
}

/// Finds a variable's value by its name.
pub(super) struct Variables<F: Fn(&'static str) -> Option<OsString>>(pub F);

impl<F: Fn(&'static str) -> Option<OsString>> Variables<F> {
    /// The settings, with `options` where no variable says otherwise.
    pub fn settings(&self, options: Options) -> Result<Settings, Error> {
        let verbosities = [("quiet", Verbosity::Quiet), ("info", Verbosity::Info), ("timing", Verbosity::Timing)];
        Ok(Settings {
            options: Options {
                backend: self.get("WSM5_BACKEND", str::parse)?.unwrap_or(options.backend),
                edition: self.get("WSM5_EDITION", str::parse)?.unwrap_or(options.edition),
                simd: self.get("WSM5_SIMD", str::parse)?.or(options.simd),
                threads: self.get("WSM5_THREADS", threads)?.unwrap_or(options.threads),
                conserve: self.one_of("WSM5_CONSERVE", &[("0", false), ("1", true)])?.unwrap_or(options.conserve),
                ..options
            },
            capture: self.get("WSM5_CAPTURE", call_numbers)?.unwrap_or_default(),
            on_error: self.on_error()?,
            log: self.one_of("WSM5_LOG", &verbosities)?.unwrap_or(Verbosity::Info),
        })
    }

    /// This one alone, since it also governs errors in the others.
    pub fn on_error(&self) -> Result<OnError, Error> {
        Ok(self.one_of("WSM5_ON_ERROR", &[("stop", OnError::Stop), ("warn", OnError::Warn)])?.unwrap_or(OnError::Stop))
    }

    /// A blank variable counts as unset.
    fn get<T>(&self, name: &'static str, parse: impl Fn(&str) -> Result<T, Error>) -> Result<Option<T>, Error> {
        match self.0(name).unwrap_or_default().to_string_lossy().trim() {
            "" => Ok(None),
            text => parse(text).map(Some).map_err(|error| Error::Argument(format!("{name}: {error}"))),
        }
    }

    fn one_of<T: Copy>(&self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        self.get(name, |text| {
            let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
            found.map(|&(_, value)| value).ok_or_else(|| {
                let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
                unknown(text, &format!("one of {}", words.join(", ")))
            })
        })
    }
}

fn threads(text: &str) -> Result<usize, Error> {
    let count = text.parse().ok().filter(|count| (1..=Options::MAX_THREADS).contains(count));
    count.ok_or_else(|| unknown(text, &format!("a count from 1 to {}", Options::MAX_THREADS)))
}

fn call_numbers(text: &str) -> Result<Vec<NonZero<u64>>, Error> {
    let numbers: Result<_, _> = text.split(',').map(|number| number.trim().parse()).collect();
    numbers.map_err(|_| unknown(text, "call numbers from 1, as in 300,450"))
}

fn unknown(text: &str, allowed: &str) -> Error {
    Error::Argument(format!("unknown value {text:?}; use {allowed}"))
}
