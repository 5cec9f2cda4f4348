//! `wsm5 validate`: every back end against the expected results and against each other.

mod backends;
mod check;
mod expected;
mod report;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use wsm5::Edition;

use self::{
    backends::Backends,
    check::{Case, Outcome},
    expected::Expected,
};
use crate::{
    builtin::{self, Builtin},
    files::{Dataset, Results, Settings, Source, Staged, TimeChoice},
    flags::{self, Hardware, Precision},
    peer::Peer,
    refusal::refuse,
};

/// One line for each built-in case, edition and precision.
const CHECKSUMS: &str = include_str!("../../../../data/checksums.txt");

#[derive(clap::Args)]
pub struct Args {
    /// Case files or WRF files; the results expected of NAME.nc are in NAME.wrf4.nc and NAME.wrf3.0.nc
    /// [default: the built-in cases]
    #[arg(value_name = "CASE.nc")]
    files: Vec<PathBuf>,
    /// Only these built-in cases
    #[arg(long = "case", value_name = "NAME", value_parser = Builtin::parser(), ignore_case = true,
          value_delimiter = ',', conflicts_with = "files")]
    cases: Vec<&'static Builtin>,
    /// Take the expected results from a library that exports `wsm5_host_`
    #[arg(long, value_name = "LIB.so")]
    against: Option<PathBuf>,
    /// Only this edition [default: both; with --against, the file's or else wrf4]
    #[arg(long, value_parser = flags::edition(), ignore_case = true)]
    edition: Option<Edition>,
    /// Only this precision [default: both; with --against, f32]
    #[arg(long, ignore_case = true)]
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "cases", "against", "edition", "precision"])]
    write_checksums: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

/// Where a case comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Builtin(&'static Builtin),
    File(&'a PathBuf),
}

pub fn main(args: &Args) -> Result<bool> {
    let origins: Vec<_> = match (&args.files[..], &args.cases[..]) {
        ([], []) => builtin::CASES.iter().map(Origin::Builtin).collect(),
        ([], cases) => cases.iter().copied().map(Origin::Builtin).collect(),
        (files, _) => files.iter().map(Origin::File).collect(),
    };
    let checksums = args.write_checksums.as_ref().map(|path| Staged::new(path, &[])).transpose()?;
    let peer = args.against.as_deref().map(Peer::load).transpose()?;
    let backends = Backends::new(&args.hardware)?;

    let mut outcomes = Vec::new();
    for origin in origins {
        outcomes.extend(validate(origin, args, peer.as_ref(), &backends)?);
    }
    let passed = outcomes.iter().all(Outcome::passes);
    if args.json {
        println!("{:#}", report::json(&outcomes, &backends, passed));
    } else {
        report::print(&outcomes, &backends, passed);
    }
    if let Some(peer) = peer.filter(|_| !passed && args.edition.is_none()) {
        eprintln!("wsm5: note: if {} computes another edition, name it with --edition", peer.name);
    }
    if let Some(staged) = checksums.filter(|_| passed) {
        let lines: String = outcomes.iter().map(|outcome| outcome.checksum_line() + "\n").collect();
        fs::write(staged.path(), lines).with_context(|| format!("{}: cannot be written", staged.name))?;
        staged.commit()?;
    }
    Ok(passed)
}

/// Checks one case in each edition and precision that the flags leave.
fn validate(origin: Origin, args: &Args, peer: Option<&Peer>, backends: &Backends) -> Result<Vec<Outcome>> {
    let file = match origin {
        Origin::Builtin(case) => case.input()?,
        Origin::File(path) => Dataset::open(path)?,
    };
    let source = Source::new(&file, args.time.as_ref())?;
    source.announce();
    let settings = Settings::read(&file, args.dt)?;
    let editions = args.edition.or(peer.map(|_| settings.edition)).map_or(Edition::ALL.to_vec(), |only| vec![only]);
    let precision = args.precision.or(peer.map(|_| Precision::F32));

    let mut outcomes = Vec::new();
    for edition in editions {
        let answers = match origin {
            _ if peer.is_some() => None,
            Origin::Builtin(case) => Some(case.expected(edition)?),
            Origin::File(path) => {
                let beside = path.with_extension(format!("{edition}.nc"));
                beside.exists().then(|| Dataset::open(&beside)).transpose()?
            }
        };
        let expected = match &answers {
            None => peer.map(Expected::Peer),
            Some(answers) => {
                let results = Results::new(answers, None)?;
                let missing: Vec<_> = expected::missing(&results).collect();
                if !missing.is_empty() {
                    refuse!("{}: missing variables that expected results need: {}", answers.name, missing.join(", "));
                }
                if results.shape != source.shape {
                    let (name, shape) = (&answers.name, results.shape);
                    refuse!("mismatched shapes: {} has {}, but {name} has {shape}", file.name, source.shape);
                }
                Some(Expected::File(Box::new(results)))
            }
        };
        let case = Case { source: &source, settings: Settings { edition, ..settings }, expected, backends };
        for chosen in
            [Precision::F32, Precision::F64].into_iter().filter(|&each| precision.is_none_or(|only| only == each))
        {
            let mut outcome = if chosen == Precision::F32 { case.check::<f32>()? } else { case.check::<f64>()? };
            if matches!(origin, Origin::Builtin(_)) && args.write_checksums.is_none() {
                outcome.checksum_as_stored = Some(CHECKSUMS.lines().any(|line| line == outcome.checksum_line()));
            }
            outcomes.push(outcome);
        }
    }
    Ok(outcomes)
}
