//! The figure of a domain: a map of precipitation, and sections through the heaviest column.

use std::ops::Range;

use anyhow::Result;
use ndarray::{Array2, Axis};
use plotters::prelude::*;

use super::panel::{self, ABOVE, Area, BAR_WIDTH, BELOW, Canvas, LEFT, MARK, Mesh, PlotAxis, RIGHT, largest};
use super::run_file::RunFile;
use super::scale::Scale;
use crate::files::Staggering;
use crate::window::Window;

pub const SIZE: (u32, u32) = (1880, 860);

/// The most boxes along an axis. In a larger domain a box stands for several columns.
const BOXES: usize = 320;

/// Cells read at a time.
const SLAB_CELLS: usize = 1_000_000;

pub struct Domain {
    title: String,
    subtitle: String,
    /// The i and j of the run's input that it covers.
    extent: [Range<usize>; 2],
    /// Columns in a box, along each axis.
    stride: usize,
    /// The most precipitation in each box, on `(i, j)`, mm.
    map: Array2<f64>,
    /// The `[i, j]` of the column with the most precipitation, or if none fell, the strongest echo.
    heaviest: [usize; 2],
    section: Section,
}

/// A vertical cut, with its fields on `(column, k)`.
struct Section {
    /// 0 for a cut along i, 1 along j.
    axis: usize,
    /// The index of each column shown.
    places: Vec<f64>,
    interfaces: Array2<f64>,
    celsius: Array2<f64>,
    reflectivity: Array2<f64>,
    /// g kg⁻¹.
    condensate: Array2<f64>,
}

impl Domain {
    pub fn read(run: &RunFile) -> Result<Self> {
        let shape = run.shape;
        let stride = shape.width.max(shape.rows).div_ceil(BOXES);
        let mut map = Array2::<f64>::zeros((shape.width.div_ceil(stride), shape.rows.div_ceil(stride)));
        let mut heaviest = scan(run, "precipitation", Staggering::Surface, |[i, j], amount| {
            let most = &mut map[[i / stride, j / stride]];
            *most = most.max(amount);
        })?;
        if largest(&map) == 0.0 {
            heaviest = scan(run, "refl_10cm", Staggering::Levels, |_, _| {})?;
        }
        let [i, j] = run.corner;
        Ok(Self {
            title: format!("Precipitation and clouds of {}", run.origin()?),
            subtitle: run.recipe(),
            extent: [i..i + shape.width, j..j + shape.rows],
            stride,
            map,
            heaviest: [i + heaviest[0], j + heaviest[1]],
            section: Section::read(run, heaviest)?,
        })
    }

    pub fn draw<B: Canvas>(&self, page: &Area<B>) -> Result<()> {
        let page = panel::heading(page, &self.title, &self.subtitle)?;
        let (left, right) = page.split_horizontally(860);
        let axes = [("i", &self.extent[0]), ("j", &self.extent[1])]
            .map(|(axis, range)| PlotAxis::of_indices(axis, range.clone()));
        self.draw_map(&left, &axes)?;

        let section = &self.section;
        let along = &axes[section.axis];
        let edges = along.edges_around(&section.places);
        let mesh = |values| Mesh { x: &edges, y: &section.interfaces, values };
        let condensate = Scale::logarithmic("g/kg", largest(&section.condensate));
        let panels = [
            ("Radar reflectivity", mesh(&section.reflectivity), Scale::reflectivity()),
            ("All condensate", mesh(&section.condensate), condensate),
        ];
        let highest = panels.iter().filter_map(|(_, mesh, scale)| mesh.highest_shown(scale)).reduce(f64::max);
        let height = PlotAxis::of_height(highest, &section.interfaces);
        let place = format!("{} = {}", ["j", "i"][section.axis], self.heaviest[1 - section.axis]);
        for ((title, mesh, scale), area) in panels.iter().zip(right.split_evenly((2, 1))) {
            let (plot, bar) = area.split_horizontally(area.dim_in_pixel().0 - BAR_WIDTH);
            let mut chart = panel::axes(&plot, &format!("{title} at the end, along {place}"), along, &height)?;
            mesh.paint(&mut chart, scale)?;
            panel::melting_level(&mut chart, &section.places, &section.celsius, &section.interfaces)?;
            panel::colour_bar(&bar, scale)?;
        }
        Ok(())
    }

    fn draw_map<B: Canvas>(&self, area: &Area<B>, [x, y]: &[PlotAxis; 2]) -> Result<()> {
        // Grid boxes are square, unless that would make a sliver of the map.
        let (width, height) = area.dim_in_pixel();
        let room = [width - BAR_WIDTH - LEFT - RIGHT, height - ABOVE - BELOW].map(f64::from);
        let counts = self.extent.clone().map(|range| range.len() as f64);
        let side = (room[0] / counts[0]).min(room[1] / counts[1]);
        let spare = [0, 1].map(|axis| (room[axis] - (side * counts[axis]).max(260.0)) as u32);
        let area = area.margin(0, spare[1], 0, spare[0]);
        let (plot, bar) = area.split_horizontally(area.dim_in_pixel().0 - BAR_WIDTH);

        let edge = |axis: &PlotAxis, index: usize| axis.range.end.min(axis.range.start + (index * self.stride) as f64);
        let (across, up) = self.map.dim();
        let edges: Vec<_> = (0..=across).map(|index| edge(x, index)).collect();
        let rows = Array2::from_shape_fn((across, up + 1), |(_, index)| edge(y, index));
        let most = largest(&self.map);
        let scale = Scale::logarithmic("mm", if most > 0.0 { most } else { 1.0 });
        let [i, j] = self.heaviest;
        let title = if most > 0.0 {
            format!("Precipitation in the run; most at i = {i}, j = {j}")
        } else {
            "No precipitation in the run".into()
        };
        let mut chart = panel::axes(&plot, &title, x, y)?;
        Mesh { x: &edges, y: &rows, values: &self.map }.paint(&mut chart, &scale)?;

        let (i, j) = (i as f64, j as f64);
        let cuts = [[(x.range.start, j), (x.range.end, j)], [(i, y.range.start), (i, y.range.end)]];
        chart.draw_series(DashedLineSeries::new(cuts[self.section.axis], 10, 8, MARK.stroke_width(2)))?;
        chart.draw_series([Circle::new((i, j), 5, WHITE.filled())])?;
        panel::colour_bar(&bar, &scale)
    }
}

/// Shows every value of a field to `visit`, with its `[i, j]`, and returns where the largest is.
fn scan(
    run: &RunFile,
    name: &str,
    staggering: Staggering,
    mut visit: impl FnMut([usize; 2], f64),
) -> Result<[usize; 2]> {
    let field = run.field(name, staggering)?;
    let mut best = (f64::NEG_INFINITY, [0, 0]);
    for slab in run.shape.window().slabs(SLAB_CELLS / field.shape().levels) {
        for ((j, _, i), &value) in run.finite(name, field.read(0, &slab)?)?.indexed_iter() {
            let place = [slab.i.start + i, slab.j.start + j];
            visit(place, value);
            if value > best.0 {
                best = (value, place);
            }
        }
    }
    Ok(best.1)
}

impl Section {
    /// The cut through the column `[i, j]` of the file: along i, unless the domain is much longer along j.
    fn read(run: &RunFile, through: [usize; 2]) -> Result<Self> {
        let axis = usize::from(run.shape.rows >= 2 * run.shape.width);
        let ([i, j], whole) = (through, run.shape.window());
        let cut = if axis == 0 { Window { j: j..j + 1, ..whole } } else { Window { i: i..i + 1, ..whole } };
        let length = cut.shape(1).columns();
        let stride = length.div_ceil(BOXES);
        let shown: Vec<_> = (through[axis] % stride..length).step_by(stride).collect();
        let field = |name| {
            let values = run.volume(name, &cut)?.permuted_axes([0, 2, 1]);
            Ok::<_, anyhow::Error>(values.index_axis(Axis(axis), 0).select(Axis(0), &shown))
        };
        let interfaces = panel::interfaces(&field("delz")?);
        let mut condensate = Array2::zeros((shown.len(), run.shape.levels));
        for species in run.condensates() {
            condensate += &(field(species.name())? * 1e3);
        }
        Ok(Self {
            axis,
            places: shown.iter().map(|index| (run.corner[axis] + index) as f64).collect(),
            interfaces,
            celsius: field("th")? * field("pii")? - run.settings.constants.t0c,
            reflectivity: field("refl_10cm")?,
            condensate,
        })
    }
}
