//! The figure of one column: each species against time and height, what changed it, and the whole column against time.

use anyhow::Result;
use ndarray::{Array1, Array2};
use wsm5::{Field, Rate};
use wsm5_experiment::{Term, substance};

use super::panel::{self, Area, BAR_WIDTH, Canvas, FAINT, Mesh, PlotAxis, largest};
use super::run_file::RunFile;
use super::scale::{Scale, handy_unit, rgb};
use super::time_series::TimeSeries;
use crate::files::Staggering;
use crate::window::{COUNTING, Window};

const PANEL_WIDTH: u32 = 440;
const PANEL_HEIGHT: u32 = 460;

/// Below two rows of panels and their legends.
const BOTTOM_ROW: u32 = 2 * PANEL_HEIGHT + 136;

/// The most terms shown for a species.
const LEADING: usize = 5;

/// The most letters that fit in a line under a panel.
const LABEL_LENGTH: usize = 47;

pub struct ColumnFigure {
    title: String,
    subtitle: String,
    time_label: &'static str,
    times: Vec<f64>,
    /// On `(time, k + 1)`, km.
    interfaces: Array2<f64>,
    /// On `(time, k)`.
    celsius: Array2<f64>,
    species: Vec<Species>,
    time_series: TimeSeries,
    has_rates: bool,
    is_lifted: bool,
}

struct Species {
    title: String,
    /// On `(time, k)`, g kg⁻¹.
    history: Array2<f64>,
    /// The terms that moved the most mass, largest first, each with its profile in g kg⁻¹ h⁻¹.
    terms: Vec<(Term, Array1<f64>)>,
}

impl ColumnFigure {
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
        let history = |field: Field| run.history(field.name(), Staggering::Levels, column, count);
        let delz = profile("delz")?;
        let air = profile("den")? * &delz;
        let scheme = run.settings.scheme;
        let kept: Vec<_> = Term::all(scheme, true).filter(|term| run.file.has(&term.name())).collect();

        let mut species = Vec::new();
        for field in run.condensates() {
            let mut terms = Vec::new();
            for (term, sign) in kept.iter().filter_map(|&term| Some((term, term.effect_on(field, scheme)?))) {
                terms.push((term, profile(&term.name())? * (sign * 3.6e6)));
            }
            keep_leading(&mut terms, &air);
            species.push(Species { title: capitalised(substance(field)), history: history(field)? * 1e3, terms });
        }
        let paths = species.iter().map(|each| (each.title.to_lowercase(), each.history.dot(&air) / 1e3));
        let time_series = TimeSeries::read(run, column, count, paths.collect())?;
        // A warm cloud needs no panels for ice.
        if species.iter().any(Species::occurs) {
            species.retain(Species::occurs);
        }

        let [i, j] = [run.corner[0] + column.i.start, run.corner[1] + column.j.start];
        let (title, subtitle) = if run.file.number("input_time_index")?.is_some() {
            (format!("Column i = {i}, j = {j} of {}", run.origin()?), format!("{}; {COUNTING}", run.recipe()))
        } else {
            (format!("The column of {}", run.origin()?), run.recipe())
        };
        Ok(Self {
            title,
            subtitle,
            time_label,
            times: (seconds / unit).to_vec(),
            interfaces: panel::interfaces(&Array2::from_shape_fn((count, delz.len()), |(_, k)| delz[k])),
            celsius: history(Field::Th)? * profile("pii")? - run.settings.constants.t0c,
            species,
            time_series,
            has_rates: !kept.is_empty(),
            is_lifted: run.is_lifted(),
        })
    }

    /// The width and the height, in pixels.
    pub fn size(&self) -> (u32, u32) {
        (PANEL_WIDTH * self.species.len().max(4) as u32 + 120, 1580)
    }

    pub fn draw<B: Canvas>(&self, page: &Area<B>) -> Result<()> {
        let page = panel::heading(page, &self.title, &self.subtitle)?;
        let (page, bottom) = page.split_vertically(BOTTOM_ROW);
        let (panels, bars) = page.split_horizontally(page.dim_in_pixel().0 - BAR_WIDTH);
        let (top, middle) = panels.split_vertically(PANEL_HEIGHT);

        let time = PlotAxis::new(self.time_label, self.times[0]..self.times[self.times.len() - 1]);
        let edges = time.edges_around(&self.times);
        let scale = Scale::logarithmic("g/kg", largest(self.species.iter().flat_map(|each| &each.history)));
        let meshes: Vec<_> =
            self.species.iter().map(|each| Mesh { x: &edges, y: &self.interfaces, values: &each.history }).collect();
        let height = PlotAxis::of_height(
            meshes.iter().filter_map(|mesh| mesh.highest_shown(&scale)).reduce(f64::max),
            &self.interfaces,
        );

        let across = (1, self.species.len());
        for ((species, mesh), area) in self.species.iter().zip(&meshes).zip(top.split_evenly(across)) {
            let mut chart = panel::axes(&area, &species.title, &time, &height)?;
            mesh.paint(&mut chart, &scale)?;
            panel::melting_level(&mut chart, &self.times, &self.celsius, &self.interfaces)?;
        }
        panel::colour_bar(&bars.split_vertically(PANEL_HEIGHT).0, &scale)?;
        if self.has_rates {
            for (species, area) in self.species.iter().zip(middle.split_evenly(across)) {
                self.draw_terms(&area, species, &height)?;
            }
        } else {
            panel::remark(&middle, "Run with --rates to see here which processes changed each species.")?;
        }
        self.time_series.draw(&bottom, &self.times, &self.interfaces, [&time, &height])
    }

    fn draw_terms<B: Canvas>(&self, area: &Area<B>, species: &Species, height: &PlotAxis) -> Result<()> {
        let (plot, key) = area.split_vertically(PANEL_HEIGHT);
        let values = || species.terms.iter().flat_map(|(_, profile)| profile);
        let (loss, gain) = (values().copied().fold(0.0, f64::min), largest(values()));
        let (unit, factor) = handy_unit(gain.max(-loss), &["g/kg", "mg/kg", "µg/kg", "ng/kg"]);
        let margin = if gain > loss { 0.06 * (gain - loss) } else { 1.0 };
        let range = factor * (loss - margin)..factor * (gain + margin);
        let rate = PlotAxis { ticks: 6, ..PlotAxis::new(format!("mean gain ({unit} an hour)"), range) };
        let terms = if self.is_lifted { "leading terms" } else { "terms in still air" };
        let mut chart = panel::axes(&plot, &format!("{}: {terms}", species.title), &rate, height)?;
        panel::line(&mut chart, [(0.0, 0.0), (0.0, height.range.end)], FAINT, 1)?;

        let middles = panel::middles(&self.interfaces);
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
        panel::legend(&key.margin(6, 0, 0, 0), 44, coloured().map(|((term, _), colour)| (colour, term_label(*term))))
    }
}

impl Species {
    fn occurs(&self) -> bool {
        largest(&self.history) > 0.0 || !self.terms.is_empty()
    }
}

/// Keeps the terms that moved the most mass, given the mass of air in each layer.
fn keep_leading(terms: &mut Vec<(Term, Array1<f64>)>, air: &Array1<f64>) {
    let moved = |(_, profile): &(Term, Array1<f64>)| (profile.abs() * air).sum();
    terms.sort_by(|a, b| moved(b).total_cmp(&moved(a)));
    let too_small_to_see = terms.first().map_or(0.0, moved) * 2e-3;
    terms.retain(|term| moved(term) > too_small_to_see);
    terms.truncate(LEADING);
}

/// A term's name and meaning, cut to fit under a panel.
fn term_label(term: Term) -> String {
    let description = term.description();
    let meaning = match term {
        Term::Advection(_) => "advection",
        Term::Rate(rate) if rate.is_fall() => "falling",
        Term::Rate(rate) if rate.is_zeroing() => "zeroing of negatives and traces",
        Term::Rate(Rate::Shedding) => "shed by melting snow",
        Term::Rate(Rate::MeanShedding) => "shed by melting snow and graupel",
        _ if description.ends_with("evaporation)") => "condensation or evaporation",
        _ if description.ends_with("sublimation)") => "deposition or sublimation",
        _ => description.split([',', '(']).next().unwrap_or_default(),
    };
    let label = format!("{}: {meaning}", term.name());
    label.char_indices().nth(LABEL_LENGTH).map_or(label.clone(), |(end, _)| format!("{}…", &label[..end]))
}

fn capitalised(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}
