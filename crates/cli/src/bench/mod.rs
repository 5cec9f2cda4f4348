//! `wsm5 bench`: times one step on each processor, beside the memory floor and another library.

mod benchmark;
mod floor;
mod gpu;
mod outputs;
mod report;
mod turns;

use std::path::PathBuf;

use anyhow::Result;
use wsm5::{Field, Fields, Float};
use wsm5_reference::pass_rule;

use self::benchmark::Benchmark;
use self::outputs::Outputs;
use self::report::Timings;
use crate::builtin::Builtin;
use crate::files::{Dataset, Source, TimeChoice};
use crate::flags::{self, Hardware, Physics, Precision};
use crate::peer::Peer;
use crate::print::say;
use crate::refusal::refuse;
use crate::window::Shape;

/// The most cells that may be timed with no optional outputs.
const MAX_CELLS: usize = 1 << 28;

/// About how many volumes are then held: the input, and the copy that is stepped.
const VOLUMES: usize = 20;

/// What a built-in case is tiled to, to outgrow the caches.
const DEFAULT_SIZE: (usize, usize) = (425, 300);

#[derive(clap::Args)]
pub struct Args {
    /// A case file or WRF file [default: the scheme's built-in storm]
    #[arg(value_name = "CASE.nc")]
    file: Option<PathBuf>,
    /// Time these built-in cases, one after the other
    #[arg(long = "case", value_name = "NAME", value_parser = Builtin::parser(), ignore_case = true,
          value_delimiter = ',', conflicts_with = "file")]
    cases: Vec<&'static Builtin>,
    /// Make all rows clear air, or a share of them as in --clear=0.7: no condensate, and a tenth of the vapour
    #[arg(long, value_name = "SHARE", num_args = 0..=1, require_equals = true, default_missing_value = "1",
          value_parser = share)]
    clear: Option<f64>,
    /// Repeat or cut the columns to this size [default: a file's own; 425x300 for a built-in case]
    #[arg(long, value_name = "NIxNJ", value_parser = size)]
    size: Option<(usize, usize)>,
    /// Also time a library that exports `wsm5_host_` or `wsm6_host_`: in f32, and with no optional outputs
    #[arg(long, value_name = "LIB.so")]
    against: Option<PathBuf>,
    /// Timed calls for each row
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    #[command(flatten)]
    outputs: outputs::Flags,
    #[command(flatten)]
    physics: Physics,
    #[arg(long, value_parser = flags::precision(), ignore_case = true, default_value = "f32")]
    precision: Precision,
    /// Time step in seconds [default: the file's]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    dt: Option<f64>,
    /// Which time of a WRF file: an index counted from 0, `last`, or a time stamp [default: 0]
    #[arg(long, requires = "file")]
    time: Option<TimeChoice>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

fn size(text: &str) -> Result<(usize, usize), String> {
    let count = |text: &str| text.parse().ok().filter(|&count| count > 0);
    let counts = text.split_once(['x', 'X', '×']).and_then(|(width, rows)| count(width).zip(count(rows)));
    counts.ok_or_else(|| "give the columns along i and along j, such as 425x300".to_owned())
}

fn share(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| "give a share from 0 to 1".to_owned())
}

pub fn main(args: &Args) -> Result<()> {
    let peer = args.against.as_deref().map(Peer::load).transpose()?;
    let scheme = args.physics.choices(None).implied_scheme()?;
    let builtin = |case: &Builtin| Ok((case.input()?, scheme.or(Some(case.scheme))));
    let files = match (&args.file, &args.cases[..]) {
        (Some(path), _) => vec![(Dataset::open(path)?, scheme)],
        (None, []) => vec![builtin(Builtin::storm(scheme))?],
        (None, cases) => cases.iter().copied().map(builtin).collect::<Result<_>>()?,
    };
    let time = if args.precision == Precision::F32 { time::<f32> } else { time::<f64> };
    let mut reports = Vec::new();
    for (file, scheme) in &files {
        let timings = time(&Source::new(file, args.time.as_ref(), *scheme)?, args, peer.as_ref())?;
        if args.json {
            reports.push(timings.json());
        } else {
            timings.print()?;
        }
    }
    if args.json {
        say!("{:#}", serde_json::json!({ "version": wsm5::VERSION, "cases": reports }))?;
    }
    Ok(())
}

fn time<T: Float>(source: &Source, args: &Args, peer: Option<&Peer>) -> Result<Timings> {
    source.announce();
    let settings = source.settings(&args.physics.choices(args.dt))?;
    let outputs = Outputs::new(&args.outputs, settings.scheme)?;

    let own = source.shape;
    let (width, rows) = args.size.unwrap_or(if args.file.is_some() { (own.width, own.rows) } else { DEFAULT_SIZE });
    let shape = Shape { rows, width, ..own };
    let most = MAX_CELLS * VOLUMES / (VOLUMES + outputs.count());
    if shape.cells() > most {
        refuse!("{shape} are more than the {most} cells that can be timed; give a smaller --size");
    }
    let needed = Shape { rows: rows.min(own.rows), width: width.min(own.width), ..own }.window();
    let mut input = source.read::<T>(&needed)?.tiled(rows, width);
    source.conclude();
    let clear = args.clear.unwrap_or(0.0);
    make_clear(&mut input, clear);

    let repeats = args.repeats.into();
    let benchmark = Benchmark { input: &input, outputs: &outputs, settings, hardware: &args.hardware, repeats };
    let rows = benchmark.run(peer).map_err(|error| match error.downcast() {
        Ok(error) => source.blame(error, &own.window()),
        Err(other) => other,
    })?;
    let case = match clear {
        0.0 => source.file.name.clone(),
        1.0 => format!("{} (clear)", source.file.name),
        _ => format!("{} ({} % clear)", source.file.name, (100.0 * clear) as f32),
    };
    Ok(Timings { case, clear, shape, settings, outputs, precision: T::NAME, repeats, rows })
}

/// Clears a `share` of the rows, spread evenly: they get no condensate, and a tenth of their vapour.
fn make_clear<T: Float>(fields: &mut Fields<T>, share: f64) {
    let cleared = |rows: usize| (rows as f64 * share).round();
    for (&field, values) in &mut fields.fields {
        for (_, mut row) in values.outer_iter_mut().enumerate().filter(|&(j, _)| cleared(j + 1) > cleared(j)) {
            match field {
                Field::Q => row.mapv_inplace(|q| T::from_f64(0.1 * q.into())),
                _ if pass_rule::is_water(field) => row.fill(T::default()),
                _ => {}
            }
        }
    }
}
