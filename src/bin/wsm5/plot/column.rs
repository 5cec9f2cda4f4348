//! The figure of one column: each species against time and height, what changed it, and what fell.

use anyhow::Result;
use ndarray::{Array1, Array2};
use wsm5::Rate;

use super::{
    panel::{self, Area, BAR_WIDTH, Canvas, FAINT, Mesh, Ruler, largest},
    run_file::RunFile,
    scale::{Scale, handy_unit, rgb},
};
use crate::{
    files::Placing,
    window::{COUNTING, Window},
};

pub const SIZE: (u32, u32) = (1880, 1440);

const PANEL_HEIGHT: u32 = 460;

/// Below two rows of panels and their legends.
const BOTTOM_ROW: u32 = 2 * PANEL_HEIGHT + 136;

const SPECIES: [(&str, &str); 4] = [("qc", "Cloud water"), ("qi", "Cloud ice"), ("qr", "Rain"), ("qs", "Snow")];

/// The most terms shown for a species.
const LEADING: usize = 5;

pub struct Column {
    title: String,
    subtitle: String,
    time_label: &'static str,
    times: Vec<f64>,
    /// On `(time, k + 1)`, km.
    faces: Array2<f64>,
    /// On `(time, k)`.
    celsius: Array2<f64>,
    species: Vec<Species>,
    /// All precipitation and its frozen part, on `(time, 1)`, mm.
    fallen: [Array2<f64>; 2],
    has_rates: bool,
}

struct Species {
    title: &'static str,
    /// On `(time, k)`, g kg⁻¹.
    history: Array2<f64>,
    /// The terms that moved the most mass, largest first, each with its profile in g kg⁻¹ h⁻¹.
    terms: Vec<(Rate, Array1<f64>)>,
}

impl Column {
    pub fn read(run: &RunFile, column: &Window) -> Result<Self> {
        if let Some(misfit) = column.misfit(run.shape) {
            return Err(run.file.refusal(misfit));
        }
        let seconds = run.times()?;
        let count = seconds.len();
        let (time_label, unit) = match seconds[count - 1] {
            ..300.0 => ("time (s)", 1.0),
            300.0..18_000.0 => ("time (min)", 60.0),
            _ => ("time (h)", 3600.0),
        };
        let profile = |name: &str| run.volume(name, column).map(Array1::from_iter);
        let delz = profile("delz")?;
        let air = profile("den")? * &delz;
        let has_rates = Rate::ALL.iter().any(|rate| run.file.has(rate.name()));

        let mut species = Vec::new();
        for (name, title) in SPECIES {
            let mut terms = Vec::new();
            for &rate in Rate::ALL.iter().filter(|rate| run.file.has(rate.name())) {
                if let Some((_, sign)) = rate.effects().iter().find(|(field, _)| *field == name) {
                    terms.push((rate, profile(rate.name())? * (sign * 3.6e6)));
                }
            }
            keep_leading(&mut terms, &air);
            species.push(Species { title, history: run.history(name, Placing::Levels, column, count)? * 1e3, terms });
        }
        let [i, j] = [run.corner[0] + column.i.start, run.corner[1] + column.j.start];
        let fallen = |name| run.history(name, Placing::Surface, column, count);
        Ok(Self {
            title: format!("Column i = {i}, j = {j} of {}", run.origin()?),
            subtitle: format!("{}; {COUNTING}", run.recipe()),
            time_label,
            times: (seconds / unit).to_vec(),
            faces: panel::faces(&Array2::from_shape_fn((count, delz.len()), |(_, k)| delz[k])),
            celsius: run.history("th", Placing::Levels, column, count)? * profile("pii")? - run.settings.constants.t0c,
            species,
            fallen: [fallen("precipitation")?, fallen("snowfall")?],
            has_rates,
        })
    }

    pub fn draw<B: Canvas>(&self, page: &Area<B>) -> Result<()> {
        let page = panel::heading(page, &self.title, &self.subtitle)?;
        let (panels, bars) = page.split_horizontally(page.dim_in_pixel().0 - BAR_WIDTH);
        let rows = panels.split_by_breakpoints([0; 0], [PANEL_HEIGHT, BOTTOM_ROW]);

        let time = Ruler::new(self.time_label, self.times[0]..self.times[self.times.len() - 1]);
        let edges = time.edges_around(&self.times);
        let scale = Scale::logarithmic("g/kg", largest(self.species.iter().flat_map(|each| &each.history)));
        let meshes: Vec<_> =
            self.species.iter().map(|each| Mesh { x: &edges, y: &self.faces, values: &each.history }).collect();
        let height =
            Ruler::of_height(meshes.iter().filter_map(|mesh| mesh.highest_shown(&scale)).reduce(f64::max), &self.faces);

        for ((species, mesh), area) in self.species.iter().zip(&meshes).zip(rows[0].split_evenly((1, 4))) {
            let mut chart = panel::axes(&area, species.title, &time, &height)?;
            mesh.paint(&mut chart, &scale)?;
            panel::melting_level(&mut chart, &self.times, &self.celsius, &self.faces)?;
        }
        panel::colour_bar(&bars.split_vertically(PANEL_HEIGHT).0, &scale)?;
        if self.has_rates {
            for (species, area) in self.species.iter().zip(rows[1].split_evenly((1, 4))) {
                self.draw_terms(&area, species, &height)?;
            }
        } else {
            panel::remark(&rows[1], "Run with --rates to see here which processes changed each species.")?;
        }
        self.draw_precipitation(&rows[2], &bars.margin(BOTTOM_ROW + panel::ABOVE, 0, 0, 0), &time)
    }

    fn draw_terms<B: Canvas>(&self, area: &Area<B>, species: &Species, height: &Ruler) -> Result<()> {
        let (plot, key) = area.split_vertically(PANEL_HEIGHT);
        let values = || species.terms.iter().flat_map(|(_, profile)| profile);
        let (loss, gain) = (values().copied().fold(0.0, f64::min), largest(values()));
        let (unit, factor) = handy_unit(gain.max(-loss), &["g/kg", "mg/kg", "µg/kg", "ng/kg"]);
        let margin = if gain > loss { 0.06 * (gain - loss) } else { 1.0 };
        let range = factor * (loss - margin)..factor * (gain + margin);
        let rate = Ruler { ticks: 6, ..Ruler::new(format!("mean gain ({unit} an hour)"), range) };
        let mut chart = panel::axes(&plot, &format!("{}: leading terms", species.title), &rate, height)?;
        panel::line(&mut chart, [(0.0, 0.0), (0.0, height.range.end)], FAINT, 1)?;

        let middles = panel::middles(&self.faces);
        let coloured = || species.terms.iter().zip(colorous::CATEGORY10.map(rgb));
        for ((_, profile), colour) in coloured().rev() {
            let points = (profile * factor).into_iter().zip(middles.row(0).to_vec());
            let points: Vec<_> = points.filter(|&(_, z)| z <= height.range.end).collect();
            // Where a term is idle its line would only hide the others.
            let is_idle = |point: &(f64, f64)| point.0.abs() < 0.05 * factor * margin;
            for stretch in
                points.chunk_by(|below, above| !(is_idle(below) && is_idle(above))).filter(|stretch| stretch.len() > 1)
            {
                panel::line(&mut chart, stretch.iter().copied(), colour, 4)?;
            }
        }
        panel::frame(&mut chart)?;
        panel::legend(&key.margin(6, 0, 0, 0), 44, coloured().map(|((rate, _), colour)| (colour, term_label(*rate))))
    }

    fn draw_precipitation<B: Canvas>(&self, area: &Area<B>, key: &Area<B>, time: &Ruler) -> Result<()> {
        let most = largest(&self.fallen[0]);
        let (unit, factor) = handy_unit(most, &["mm", "µm", "nm"]);
        let amount = Ruler { ticks: 5, ..Ruler::new(format!("{unit} of water"), 0.0..1.08 * most * factor) };
        let mut chart =
            panel::axes(area, "Precipitation since the start", &Ruler { ticks: 16, ..time.clone() }, &amount)?;
        let colours = [colorous::CATEGORY10[0], colorous::CATEGORY10[1]].map(rgb);
        for ((fallen, colour), width) in self.fallen.iter().zip(colours).zip([6, 4]) {
            panel::line(&mut chart, self.times.iter().copied().zip(fallen * factor), colour, width)?;
        }
        panel::frame(&mut chart)?;
        let names = ["all", "frozen"].map(String::from);
        panel::legend(key, 0, colours.into_iter().zip(names))
    }
}

/// Keeps the terms that moved the most mass, given the mass of air in each layer.
fn keep_leading(terms: &mut Vec<(Rate, Array1<f64>)>, air: &Array1<f64>) {
    let moved = |(_, profile): &(Rate, Array1<f64>)| (profile.abs() * air).sum();
    terms.sort_by(|a, b| moved(b).total_cmp(&moved(a)));
    let too_small_to_see = terms.first().map_or(0.0, moved) * 2e-3;
    terms.retain(|term| moved(term) > too_small_to_see);
    terms.truncate(LEADING);
}

/// A term's name and meaning, cut to fit under a panel.
fn term_label(rate: Rate) -> String {
    let meaning = match rate {
        Rate::Condensation => "condensation or evaporation",
        Rate::VapourToRain => "evaporation or condensation",
        Rate::VapourToIce | Rate::VapourToSnow => "deposition or sublimation",
        Rate::Shedding => "shed by melting snow",
        Rate::CloudZeroing | Rate::IceZeroing | Rate::RainZeroing | Rate::SnowZeroing => {
            "zeroing of negatives and traces"
        }
        _ => rate.description(),
    };
    format!("{}: {meaning}", rate.name())
}
