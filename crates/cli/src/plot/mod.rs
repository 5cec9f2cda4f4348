//! `wsm5 plot`: a picture of a run's output.

mod column;
mod domain;
mod panel;
mod run_file;
mod scale;
mod time_series;

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use plotters::prelude::*;
use plotters::style::register_font;

use self::column::ColumnFigure;
use self::domain::Domain;
use self::panel::{Area, Canvas};
use self::run_file::RunFile;
use crate::files::{Dataset, Staged};
use crate::print::say;
use crate::window::{self, Window};

#[derive(clap::Args)]
pub struct Args {
    /// The output of `wsm5 run`
    #[arg(value_name = "RUN.nc")]
    input: PathBuf,
    /// The picture to write: NAME.png or NAME.svg
    #[arg(short, long, value_name = "FILE")]
    output: Picture,
    /// Show the history of this column of RUN.nc, counted from 0, instead of the domain
    #[arg(long, value_name = "I,J", value_parser = window::column, allow_hyphen_values = true)]
    column: Option<Window>,
}

/// The path of a picture, whose ending gives its format.
#[derive(Clone)]
pub struct Picture {
    pub path: PathBuf,
    svg: bool,
}

impl FromStr for Picture {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ends_in = |ending| Path::new(text).extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        let picture = Self { path: text.into(), svg: ends_in("svg") };
        if picture.svg || ends_in("png") { Ok(picture) } else { Err("the name must end in .png or .svg") }
    }
}

enum Figure {
    Column(Box<ColumnFigure>),
    Domain(Box<Domain>),
}

pub fn main(args: &Args) -> Result<()> {
    let staged = Staged::new(&args.output.path, &[&args.input])?;
    write(&args.input, args.column.clone(), &args.output, staged)?;
    say!("Wrote {}", args.output.path.display())
}

/// Draws the run in `input`, or one column of it.
pub fn write(input: &Path, column: Option<Window>, picture: &Picture, staged: Staged) -> Result<()> {
    let file = Dataset::open(input)?;
    let run = RunFile::new(&file)?;
    let figure = match column.or((run.shape.columns() == 1).then(|| run.shape.window())) {
        Some(column) => Figure::Column(ColumnFigure::read(&run, &column)?.into()),
        None => Figure::Domain(Domain::read(&run)?.into()),
    };
    let size = if let Figure::Column(column) = &figure { column.size() } else { domain::SIZE };

    register_font(panel::FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the font is damaged"))?;
    let path = staged.path();
    let drawn = if picture.svg {
        // The SVG back end would drop an error in writing.
        let mut text = String::new();
        let drawn = draw(&figure, &SVGBackend::with_string(&mut text, size).into_drawing_area());
        drawn.and_then(|()| Ok(fs::write(&path, text)?))
    } else {
        let mut pixels = vec![0; 3 * (size.0 * size.1) as usize];
        let drawn = draw(&figure, &BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area());
        drawn.and_then(|()| Ok(fs::write(&path, to_png(&pixels, size)?)?))
    };
    drawn.map_err(|error| staged.blame(error))?;
    staged.commit()
}

/// Compresses rows of red, green and blue bytes.
fn to_png(pixels: &[u8], (width, height): (u32, u32)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_adaptive_filter(png::AdaptiveFilterType::Adaptive);
    encoder.write_header()?.write_image_data(pixels)?;
    Ok(bytes)
}

fn draw<B: Canvas>(figure: &Figure, page: &Area<B>) -> Result<()> {
    page.fill(&WHITE)?;
    match figure {
        Figure::Column(column) => column.draw(page)?,
        Figure::Domain(domain) => domain.draw(page)?,
    }
    Ok(page.present()?)
}
