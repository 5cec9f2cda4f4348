//! `wsm5 validate`: every back end against the expected results and against each other.

mod backends;
mod check;
mod expected;
mod kid_runs;
mod report;
mod variant;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wsm5::{Edition, Scheme};
use wsm5_experiment::input::Choices;
use wsm5_experiment::kid;

use self::backends::Backends;
use self::check::{CaseCheck, Verdicts};
use self::expected::Expected;
use self::kid_runs::KidRun;
use self::report::Report;
use self::variant::{CaseVariant, Origin};
use crate::builtin::{self, Builtin};
use crate::files::{Source, Staged, TimeChoice};
use crate::flags::{self, Hardware, Precision, Tuning};
use crate::peer::Peer;
use crate::print::{self, say};
use crate::refusal::refuse;

/// One line for each built-in case, variant and precision.
const CHECKSUMS: &str = include_str!("../../data/checksums.txt");

#[derive(clap::Args)]
pub struct Args {
    /// Case files or WRF files; the results expected of NAME.nc are in NAME.wrf4.nc, NAME.wrf3.0.nc,
    /// NAME.tuned.nc, NAME.wsm6.nc and NAME.hail.nc [default: the built-in cases]
    #[arg(value_name = "CASE.nc")]
    files: Vec<PathBuf>,
    /// Only these built-in cases
    #[arg(long = "case", value_name = "NAME", value_parser = BuiltinCase::parser(), ignore_case = true,
          value_delimiter = ',', conflicts_with = "files")]
    cases: Vec<BuiltinCase>,
    /// Take the expected results from a library that exports `wsm5_host_` or `wsm6_host_`
    #[arg(long, value_name = "LIB.so")]
    against: Option<PathBuf>,
    /// Only this scheme's built-in cases, or the named cases by this scheme [default: each case's own]
    #[arg(long, value_parser = flags::scheme(), ignore_case = true)]
    scheme: Option<Scheme>,
    /// Only this edition of wsm5 [default: both; with --against, the file's or else wrf4]
    #[arg(long, value_parser = flags::edition(), ignore_case = true)]
    edition: Option<Edition>,
    #[command(flatten)]
    tuning: Tuning,
    /// Only this precision [default: both; with --against, f32]
    #[arg(long, value_parser = flags::precision(), ignore_case = true)]
    precision: Option<Precision>,
    /// Time step in seconds [default: the file's]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds, requires = "files")]
    dt: Option<f64>,
    /// Which time of a WRF file: an index counted from 0, `last`, or a time stamp [default: 0]
    #[arg(long, requires = "files")]
    time: Option<TimeChoice>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// If all else passes, write the checksums of the built-in cases here instead of checking them
    #[arg(long, value_name = "FILE", 
          conflicts_with_all = ["files", "cases", "against", "scheme", "edition", "set", "precision"])]
    write_checksums: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

/// A built-in case: one call with WRF's answers, or a run with KiD's.
#[derive(Clone, Copy)]
enum BuiltinCase {
    Call(&'static Builtin),
    Kid(kid::Case),
}

impl BuiltinCase {
    fn all() -> impl Iterator<Item = Self> {
        builtin::CASES.iter().map(Self::Call).chain(kid::Case::ALL.iter().copied().map(Self::Kid))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Call(case) => case.name,
            Self::Kid(case) => case.name(),
        }
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(Self::all().map(Self::name))
            .try_map(|name| Self::all().find(|case| case.name().eq_ignore_ascii_case(&name)).ok_or("no such case"))
    }
}

pub fn main(args: &Args) -> Result<bool> {
    let Args { dt: delt, scheme, edition, .. } = *args;
    let choices = Choices { delt, scheme, edition, conserve: None, parameters: args.tuning.text() };
    let checksums = args.write_checksums.as_ref().map(|path| Staged::new(path, &[])).transpose()?;
    let peer = args.against.as_deref().map(Peer::load).transpose()?;
    let validation = Validation { args, choices, peer, backends: Backends::new(&args.hardware)? };

    let (kid_runs, mut outcomes) = (validation.check_kid_cases()?, Vec::new());
    for origin in validation.origins()? {
        outcomes.extend(validation.check(origin)?);
    }
    let report = Report { outcomes: &outcomes, kid_runs: &kid_runs, backends: &validation.backends };
    if args.json { say!("{:#}", report.json()) } else { report.print() }?;
    let passed = report.passes();
    let wsm5_failed = outcomes.iter().any(|outcome| outcome.settings.scheme == Scheme::Wsm5 && !outcome.passes());
    if let Some(peer) = validation.peer.filter(|_| wsm5_failed && edition.is_none()) {
        print::note(format!("if {} computes another edition, name it with --edition", peer.name));
    }
    if let Some(staged) = checksums.filter(|_| passed) {
        let lines: String = outcomes.iter().map(|outcome| outcome.checksum_line() + "\n").collect();
        fs::write(staged.path(), lines).map_err(|error| staged.blame(error))?;
        staged.commit()?;
    }
    Ok(passed)
}

struct Validation<'a> {
    args: &'a Args,
    choices: Choices,
    peer: Option<Peer>,
    backends: Backends,
}

impl Validation<'_> {
    /// The scheme to which the flags limit the built-in cases. Only WSM5 has editions.
    fn only_scheme(&self) -> Result<Option<Scheme>> {
        Ok(self.choices.implied_scheme()?.or(self.args.edition.map(|_| Scheme::Wsm5)))
    }

    fn precisions(&self) -> Vec<Precision> {
        let only = self.args.precision.or(self.peer.as_ref().map(|_| Precision::F32));
        only.map_or(vec![Precision::F32, Precision::F64], |only| vec![only])
    }

    /// Runs those of KiD's cases that are named, or else all for which KiD's answers hold under the flags.
    fn check_kid_cases(&self) -> Result<Vec<KidRun>> {
        let Self { args, choices, peer, .. } = self;
        let is_comparable = peer.is_none() && choices.parameters.is_empty() && args.edition != Some(Edition::Wrf30);
        let only = self.only_scheme()?;
        let all = (args.files.is_empty() && args.cases.is_empty()).then(|| BuiltinCase::all().collect());
        let mut runs = Vec::new();
        for &named in all.as_ref().unwrap_or(&args.cases) {
            let BuiltinCase::Kid(case) = named else { continue };
            let schemes =
                case.schemes().iter().filter(|&&scheme| is_comparable && only.is_none_or(|only| only == scheme));
            if all.is_none() && schemes.clone().count() == 0 {
                refuse!(
                    "KiD has no answers for {case} under these flags; `wsm5 run --case {case}` runs it all the same"
                );
            }
            runs.extend(
                schemes.flat_map(|&scheme| self.precisions().into_iter().map(move |each| (case, scheme, each))),
            );
        }
        let check = |(case, scheme, precision)| KidRun::check(case, scheme, precision, &args.hardware);
        print::progress(runs.len() as u64).wrap_iter(runs.into_iter()).map(check).collect()
    }

    /// The cases that are named, or else the built-in ones of the schemes that the flags and `--against` allow.
    fn origins(&self) -> Result<Vec<Origin<'_>>> {
        let Args { files, cases, .. } = self.args;
        if !files.is_empty() || !cases.is_empty() {
            let calls =
                cases.iter().filter_map(|&case| if let BuiltinCase::Call(case) = case { Some(case) } else { None });
            return Ok(files.iter().map(Origin::File).chain(calls.map(Origin::Builtin)).collect());
        }
        let chosen = self.only_scheme()?;
        let is_wanted =
            |scheme| chosen.map_or(self.peer.as_ref().is_none_or(|peer| peer.has(scheme)), |only| only == scheme);
        Ok(builtin::CASES.iter().filter(|case| is_wanted(case.scheme)).map(Origin::Builtin).collect())
    }

    /// Checks one case in each variant and precision that the flags allow.
    fn check(&self, origin: Origin) -> Result<Vec<Verdicts>> {
        let Self { args, choices, peer, backends } = self;
        let own_scheme = if let Origin::Builtin(case) = origin { Some(case.scheme) } else { None };
        let file = origin.input()?;
        let source = Source::new(&file, args.time.as_ref(), choices.implied_scheme()?.or(own_scheme))?;
        source.announce();
        let settings = source.settings(choices)?;

        // What is stored for a built-in case holds only for its own scheme and parameters.
        let is_as_stored = own_scheme == Some(settings.scheme) && settings.parameters.is_default();
        let variants = match peer {
            Some(_) => vec![CaseVariant::plain(settings)],
            None => CaseVariant::all(settings, args.edition, (is_as_stored || own_scheme.is_none()).then_some(origin))?,
        };
        let precisions = self.precisions();
        let progress = print::progress((source.shape.columns() * variants.len() * precisions.len()) as u64);

        let mut outcomes = Vec::new();
        for &CaseVariant { name: variant, settings, ref answers } in &variants {
            let in_file = answers.as_ref().map(|answers| Expected::in_file(answers, &source)).transpose()?;
            let expected = in_file.or(peer.as_ref().map(Expected::Peer));
            let case = CaseCheck { source: &source, variant, settings, expected, backends, progress: &progress };
            for &precision in &precisions {
                let mut outcome = if precision == Precision::F32 { case.check::<f32>()? } else { case.check::<f64>()? };
                if is_as_stored && args.write_checksums.is_none() {
                    outcome.checksum_as_stored = Some(CHECKSUMS.lines().any(|line| line == outcome.checksum_line()));
                }
                outcomes.push(outcome);
            }
        }
        source.conclude();
        Ok(outcomes)
    }
}
