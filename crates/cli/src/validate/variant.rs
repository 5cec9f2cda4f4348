//! The ways in which a case is run, each with the results expected of it.

use std::path::PathBuf;

use anyhow::Result;
use wsm5::{Edition, Parameters, Scheme};

use crate::builtin::Builtin;
use crate::files::{Dataset, Settings};

/// Where a case comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Builtin(&'static Builtin),
    File(&'a PathBuf),
}

impl Origin<'_> {
    pub fn input(self) -> Result<Dataset> {
        match self {
            Self::Builtin(case) => case.input(),
            Self::File(path) => Dataset::open(path),
        }
    }

    /// The results expected of a variant, which for `NAME.nc` are in `NAME.VARIANT.nc`.
    fn expected(self, variant: &str) -> Result<Option<Dataset>> {
        match self {
            Self::Builtin(case) => case.expected(variant),
            Self::File(path) => {
                let beside = path.with_extension(format!("{variant}.nc"));
                beside.exists().then(|| Dataset::open(&beside)).transpose()
            }
        }
    }
}

pub struct CaseVariant {
    /// An edition of WSM5, `wsm6`, `hail` or `tuned`.
    pub name: &'static str,
    pub settings: Settings,
    pub answers: Option<Dataset>,
}

impl CaseVariant {
    /// The variant that `settings` give, with no expected results.
    pub fn plain(settings: Settings) -> Self {
        Self { name: settings.physics(), settings, answers: None }
    }

    /// Each edition of the scheme, or `only` one. With `answers`, also hail and other parameters, where there are
    /// results for those.
    pub fn all(settings: Settings, only: Option<Edition>, answers: Option<Origin>) -> Result<Vec<Self>> {
        let is_wanted = |edition: Edition| {
            only.is_none_or(|only| only == edition) && (settings.scheme == Scheme::Wsm5 || edition == Edition::Wrf4)
        };
        let editions = Edition::ALL.iter().copied().filter(|&edition| is_wanted(edition));
        let mut variants: Vec<_> = editions.map(|edition| Self::plain(Settings { edition, ..settings })).collect();
        let Some(origin) = answers else { return Ok(variants) };
        for variant in &mut variants {
            variant.answers = origin.expected(variant.name)?;
        }
        let others = [("hail", "hail_opt=1", Some(Scheme::Wsm6)), ("tuned", "", None)];
        for (name, implied, scheme) in others {
            let applies = is_wanted(Edition::Wrf4) && scheme.is_none_or(|scheme| scheme == settings.scheme);
            let Some(answers) = origin.expected(name)?.filter(|_| applies) else { continue };
            let text = format!("{implied},{}", answers.text("parameters")?.unwrap_or_default());
            let parameters = answers.named(text.parse::<Parameters>().map_err(Into::into))?;
            let settings = Settings { edition: Edition::Wrf4, parameters, ..settings };
            variants.push(Self { name, settings, answers: Some(answers) });
        }
        Ok(variants)
    }
}
