//! The bottom row of a column's figure: its updraft, its water paths and its precipitation against time.

use anyhow::Result;
use ndarray::{Array1, Array2};
use wsm5_experiment::history_name;

use super::panel::{self, ABOVE, Area, BAR_WIDTH, Canvas, Mesh, PlotAxis, largest};
use super::run_file::RunFile;
use super::scale::{Scale, handy_unit, rgb};
use crate::files::Staggering;
use crate::window::Window;

/// The room for a legend beside a panel, in pixels.
const KEY_WIDTH: u32 = 130;

/// A name, and a value at each time.
type Curve = (String, Array1<f64>);

pub struct TimeSeries {
    /// On `(time, k)`, m s⁻¹.
    updraft: Option<Array2<f64>>,
    /// kg m⁻².
    paths: Vec<Curve>,
    /// All precipitation and its frozen part, mm.
    precipitation: Vec<Curve>,
}

impl TimeSeries {
    pub fn read(run: &RunFile, column: &Window, times: usize, paths: Vec<Curve>) -> Result<Self> {
        let if_kept = |name: &str, staggering| {
            run.file.has(&history_name(name)).then(|| run.history(name, staggering, column, times)).transpose()
        };
        let precipitation = |name| run.history(name, Staggering::Surface, column, times);
        let graupel = if_kept("graupelfall", Staggering::Surface)?.unwrap_or(Array2::zeros((times, 1)));
        let precipitation =
            [("all", precipitation("precipitation")?), ("frozen", precipitation("snowfall")? + graupel)];
        let precipitation = precipitation.map(|(name, amounts)| (name.to_owned(), Array1::from_iter(amounts))).into();
        Ok(Self { updraft: if_kept("w", Staggering::Levels)?, paths, precipitation })
    }

    /// Draws it, given the interfaces of the layers on `(time, k + 1)`, and the axes of time and height.
    pub fn draw<B: Canvas>(
        &self,
        row: &Area<B>,
        times: &[f64],
        interfaces: &Array2<f64>,
        axes: [&PlotAxis; 2],
    ) -> Result<()> {
        let [time, height] = axes;
        let areas = row.split_evenly((1, 2 + usize::from(self.updraft.is_some())));
        if let Some(w) = &self.updraft {
            let (plot, bar) = areas[0].split_horizontally(areas[0].dim_in_pixel().0 - BAR_WIDTH);
            let scale = Scale::wind(largest(&w.abs()));
            let mut chart = panel::axes(&plot, "Updraft", time, height)?;
            Mesh { x: &time.edges_around(times), y: interfaces, values: w }.paint(&mut chart, &scale)?;
            panel::colour_bar(&bar, &scale)?;
        }
        let panels = [
            ("Water paths", &self.paths, ["kg/m²", "g/m²", "mg/m²"]),
            ("Precipitation since the start", &self.precipitation, ["mm of water", "µm of water", "nm of water"]),
        ];
        for ((title, curves, units), area) in panels.into_iter().zip(&areas[areas.len() - 2..]) {
            let (plot, key) = area.split_horizontally(area.dim_in_pixel().0 - KEY_WIDTH);
            let most = largest(curves.iter().flat_map(|(_, values)| values));
            let (unit, factor) = handy_unit(most, &units);
            let mut chart = panel::axes(&plot, title, time, &PlotAxis::new(unit, 0.0..1.08 * most * factor))?;
            let coloured = curves.iter().zip(colorous::CATEGORY10.map(rgb)).enumerate();
            let shown: Vec<_> = coloured.filter(|(n, ((_, values), _))| *n == 0 || largest(values) > 0.0).collect();
            for (n, ((_, values), colour)) in &shown {
                // The first is the widest, so that it still shows under an equal one.
                let points = times.iter().copied().zip(values * factor);
                panel::line(&mut chart, points, *colour, if *n == 0 { 5 } else { 3 })?;
            }
            panel::frame(&mut chart)?;
            let names = shown.iter().map(|(_, ((name, _), colour))| (*colour, name.clone()));
            panel::legend(&key.margin(ABOVE, 0, 0, 0), 0, names)?;
        }
        Ok(())
    }
}
