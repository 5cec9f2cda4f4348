//! `wsm5 bench`: times one step on each processor, beside the memory floor and another library.

mod floor;
mod gpu;
mod race;
mod report;

use std::path::PathBuf;

use anyhow::Result;
use wsm5::{Edition, Float, State};

use self::{race::Race, report::Timings};
use crate::{
    builtin::{self, Builtin},
    files::{Dataset, Settings, Source, TimeChoice},
    flags::{self, Hardware, Precision},
    peer::Peer,
    refusal::refuse,
    window::Shape,
};

/// The most cells that may be timed. They take 80 bytes each in f32.
const MAX_CELLS: usize = 1 << 28;

/// What a built-in case is tiled to, to outgrow the caches.
const DEFAULT_SIZE: (usize, usize) = (425, 300);

#[derive(clap::Args)]
pub struct Args {
    /// A case file or WRF file [default: the built-in storm]
    #[arg(value_name = "CASE.nc")]
    file: Option<PathBuf>,
    /// Time these built-in cases, one after the other
    #[arg(long = "case", value_name = "NAME", value_parser = Builtin::parser(), ignore_case = true,
          value_delimiter = ',', conflicts_with = "file")]
    cases: Vec<&'static Builtin>,
    /// Make the case clear air: no condensate, and a tenth of the vapour
    #[arg(long)]
    clear: bool,
    /// Repeat or cut the columns to this size [default: a file's own; 425x300 for a built-in case]
    #[arg(long, value_name = "NIxNJ", value_parser = size)]
    size: Option<(usize, usize)>,
    /// Also time a library that exports `wsm5_host_`, in f32
    #[arg(long, value_name = "LIB.so")]
    against: Option<PathBuf>,
    /// Timed calls for each row
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// [default: the file's, or else wrf4]
    #[arg(long, value_parser = flags::edition(), ignore_case = true)]
    edition: Option<Edition>,
    /// Use the variant of wrf4's fall that conserves water
    #[arg(long)]
    conserve: bool,
    #[arg(long, ignore_case = true, default_value = "f32")]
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

pub fn main(args: &Args) -> Result<()> {
    let peer = args.against.as_deref().map(Peer::load).transpose()?;
    let files = match (&args.file, &args.cases[..]) {
        (Some(path), _) => vec![Dataset::open(path)?],
        (None, []) => vec![builtin::STORM.input()?],
        (None, cases) => cases.iter().map(|case| case.input()).collect::<Result<_>>()?,
    };
    let time = if args.precision == Precision::F32 { time::<f32> } else { time::<f64> };
    let mut reports = Vec::new();
    for file in &files {
        let timings = time(file, args, peer.as_ref())?;
        if args.json {
            reports.push(timings.json());
        } else {
            timings.print();
        }
    }
    if args.json {
        println!("{:#}", serde_json::json!({ "version": wsm5::VERSION, "cases": reports }));
    }
    Ok(())
}

fn time<T: Float>(file: &Dataset, args: &Args, peer: Option<&Peer>) -> Result<Timings> {
    let source = Source::new(file, args.time.as_ref())?;
    source.announce();
    let mut settings = Settings::read(file, args.dt)?;
    settings.edition = args.edition.unwrap_or(settings.edition);
    settings.conserve |= args.conserve;

    let own = source.shape;
    let (width, rows) = args.size.unwrap_or(if args.file.is_some() { (own.width, own.rows) } else { DEFAULT_SIZE });
    let shape = Shape { rows, width, ..own };
    if shape.cells() > MAX_CELLS {
        refuse!("{shape} are more than the {MAX_CELLS} cells that can be timed; give a smaller --size");
    }
    let needed = Shape { rows: rows.min(own.rows), width: width.min(own.width), ..own }.window();
    let mut input = source.read::<T>(&needed)?;
    if args.clear {
        make_clear(&mut input);
    }
    let input = input.tiled(rows, width);

    let race = Race { input: &input, settings, hardware: &args.hardware, repeats: args.repeats.into() };
    let rows = race.run(peer).map_err(|error| match error.downcast() {
        Ok(error) => source.blame(error, &own.window()),
        Err(other) => other,
    })?;
    let case = if args.clear { format!("{} (clear)", file.name) } else { file.name.clone() };
    Ok(Timings { case, shape, settings, precision: T::NAME, repeats: race.repeats, rows })
}

fn make_clear<T: Float>(state: &mut State<T>) {
    for condensate in [&mut state.qc, &mut state.qi, &mut state.qr, &mut state.qs] {
        condensate.fill(T::default());
    }
    state.q.mapv_inplace(|q| T::from_f64(0.1 * q.into()));
}
