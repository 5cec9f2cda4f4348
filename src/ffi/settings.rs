//! The `WSM5_...` environment variables.

use std::collections::BTreeMap;
use std::env::vars_os;

use super::capture::CallRange;
use crate::{Error, Options, Scheme};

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
    pub capture: Vec<CallRange>,
    pub on_error: OnError,
    pub log: Verbosity,
    /// The names of variables that look like ours and are not.
    pub unknown: Vec<String>,
}

impl Settings {
    /// For a handle that ignores the variables.
    pub fn plain(options: Options) -> Self {
        Self { options, capture: Vec::new(), on_error: OnError::Stop, log: Verbosity::Quiet, unknown: Vec::new() }
    }
}

/// Variables by their names. Each is taken out as it is read.
pub(super) struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// The process's variables that begin with `WSM5_` or `WSM6_`, in any letter case.
    pub fn of_process() -> Self {
        let all = vars_os().map(|(name, value)| [name, value].map(|text| text.to_string_lossy().into_owned()));
        let is_ours = |name: &str| ["WSM5_", "WSM6_"].iter().any(|start| name.to_uppercase().starts_with(start));
        Self(all.filter(|[name, _]| is_ours(name)).map(Into::into).collect())
    }

    /// The settings, with `options` where no variable says otherwise.
    pub fn settings(mut self, mut options: Options) -> Result<Settings, Error> {
        let verbosities = [("quiet", Verbosity::Quiet), ("info", Verbosity::Info), ("timing", Verbosity::Timing)];
        self.take("WSM5_PARAMETERS", |text| options.parameters.update(text))?;
        let edition = |text: &str| if options.scheme == Scheme::Wsm5 { text.parse() } else { Ok(options.edition) };
        Ok(Settings {
            options: Options {
                backend: self.take("WSM5_BACKEND", str::parse)?.unwrap_or(options.backend),
                edition: self.take("WSM5_EDITION", edition)?.unwrap_or(options.edition),
                simd: self.take("WSM5_SIMD", str::parse)?.or(options.simd),
                threads: self.take("WSM5_THREADS", threads)?.unwrap_or(options.threads),
                conserve: self.one_of("WSM5_CONSERVE", &[("0", false), ("1", true)])?.unwrap_or(options.conserve),
                ..options
            },
            capture: self.take("WSM5_CAPTURE", calls)?.unwrap_or_default(),
            on_error: self.on_error()?,
            log: self.one_of("WSM5_LOG", &verbosities)?.unwrap_or(Verbosity::Info),
            unknown: self.0.into_keys().collect(),
        })
    }

    /// Reads `WSM5_ON_ERROR` alone, since it also decides what a mistake in the other variables does.
    pub fn on_error(&mut self) -> Result<OnError, Error> {
        Ok(self.one_of("WSM5_ON_ERROR", &[("stop", OnError::Stop), ("warn", OnError::Warn)])?.unwrap_or(OnError::Stop))
    }

    /// A blank variable counts as unset.
    fn take<T, E: std::fmt::Display>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        match self.0.remove(name).unwrap_or_default().trim() {
            "" => Ok(None),
            text => parse(text).map(Some).map_err(|error| Error::Argument(format!("{name}: {error}"))),
        }
    }

    fn one_of<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        self.take(name, |text| {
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

fn calls(text: &str) -> Result<Vec<CallRange>, Error> {
    let calls: Option<_> = text.split(',').map(CallRange::parse).collect();
    calls.ok_or_else(|| unknown(text, "call numbers from 1, as in 300,450 or 300-450 or 300-450/50 or 300- or /50"))
}

fn unknown(text: &str, allowed: &str) -> Error {
    Error::Argument(format!("unknown value {text:?}; use {allowed}"))
}
