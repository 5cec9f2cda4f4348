//! The parts that figures are made of.

use std::ops::Range;

use anyhow::Result;
use ndarray::{Array2, ArrayView1, Axis, s};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::scale::{BANDS, Scale, number};

pub const FONT: &str = "sans-serif";
pub const INK: RGBColor = RGBColor(30, 30, 30);
pub const FAINT: RGBColor = RGBColor(110, 110, 110);
/// For marks on top of either colour scale.
pub const MARK: RGBColor = RGBColor(0, 150, 255);
const GRID: RGBColor = RGBColor(228, 228, 228);

/// The room that a panel keeps around its plot, in pixels.
pub const LEFT: u32 = 72;
pub const RIGHT: u32 = 20;
pub const ABOVE: u32 = 56;
pub const BELOW: u32 = 54;
pub const BAR_WIDTH: u32 = 110;

pub type Area<B> = DrawingArea<B, Shift>;
pub type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A back end whose errors `anyhow` can carry.
pub trait Canvas: DrawingBackend<ErrorType: 'static> {}
impl<B: DrawingBackend<ErrorType: 'static>> Canvas for B {}

pub fn font(size: u32, colour: &RGBColor) -> TextStyle<'static> {
    (FONT, size).into_font().color(colour)
}

/// Writes the two lines at the top of a page, and returns the rest of it.
pub fn heading<B: Canvas>(page: &Area<B>, title: &str, subtitle: &str) -> Result<Area<B>> {
    page.draw_text(title, &font(32, &INK), (24, 18))?;
    page.draw_text(subtitle, &font(21, &FAINT), (24, 58))?;
    Ok(page.margin(80, 14, 16, 8))
}

/// Writes a few words in the middle of an area.
pub fn remark<B: Canvas>(area: &Area<B>, text: &str) -> Result<()> {
    let (width, height) = area.dim_in_pixel();
    let style = font(21, &FAINT).pos(Pos::new(HPos::Center, VPos::Center));
    Ok(area.draw_text(text, &style, (width as i32 / 2, height as i32 / 2))?)
}

/// One axis of a panel.
#[derive(Clone)]
pub struct PlotAxis {
    pub label: String,
    pub range: Range<f64>,
    /// The most ticks.
    pub ticks: usize,
}

impl PlotAxis {
    pub fn new(label: impl Into<String>, range: Range<f64>) -> Self {
        let range = if range.end - range.start > 1e-30 { range } else { range.start..range.start + 1.0 };
        Self { label: label.into(), range, ticks: 7 }
    }

    /// A tick at 0 comes with a rounding error.
    fn tick_label(&self, value: f64) -> String {
        number(if value.abs() < 1e-9 * (self.range.end - self.range.start) { 0.0 } else { value })
    }

    /// Whole numbers, one for each of `indices`.
    pub fn of_indices(axis: &str, indices: Range<usize>) -> Self {
        let range = indices.start as f64 - 0.5..indices.end as f64 - 0.5;
        Self { ticks: indices.len().min(10), ..Self::new(format!("{axis} (grid points, from 0)"), range) }
    }

    /// Cuts the range so that each of `places` gets the span that is nearest to it.
    pub fn edges_around(&self, places: &[f64]) -> Vec<f64> {
        let between = places.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
        [self.range.start].into_iter().chain(between).chain([self.range.end]).collect()
    }

    /// From the ground to a little above `highest`, but not beyond the top of the model.
    pub fn of_height(highest: Option<f64>, interfaces: &Array2<f64>) -> Self {
        let top = largest(interfaces);
        Self::new("height above the ground (km)", 0.0..highest.map_or(top, |highest| top.min(1.15 * highest)))
    }
}

/// Draws a panel's title, axes and grid.
pub fn axes<'a, B: Canvas>(area: &'a Area<B>, title: &str, x: &PlotAxis, y: &PlotAxis) -> Result<Chart<'a, B>> {
    area.draw_text(title, &font(23, &INK), (LEFT as i32, ABOVE as i32 - 32))?;
    let mut chart = ChartBuilder::on(area)
        .margin_top(ABOVE)
        .margin_right(RIGHT)
        .x_label_area_size(BELOW)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(x.range.clone(), y.range.clone())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(INK)
        .label_style(font(19, &INK))
        .axis_desc_style(font(19, &INK))
        .x_labels(x.ticks)
        .y_labels(y.ticks)
        .x_label_formatter(&|&value| x.tick_label(value))
        .y_label_formatter(&|&value| y.tick_label(value))
        .x_desc(&x.label)
        .y_desc(&y.label)
        .draw()?;
    Ok(chart)
}

/// Values on a grid whose rows need not be level.
pub struct Mesh<'a> {
    /// The edges of the columns.
    pub x: &'a [f64],
    /// The edges of each column's cells, on `(column, cell + 1)`.
    pub y: &'a Array2<f64>,
    /// On `(column, cell)`.
    pub values: &'a Array2<f64>,
}

impl Mesh<'_> {
    /// The top of the highest cell that `scale` shows.
    pub fn highest_shown(&self, scale: &Scale) -> Option<f64> {
        let shown = self.values.indexed_iter().filter(|&(_, &value)| scale.band(value).is_some());
        shown.map(|((column, cell), _)| self.y[[column, cell + 1]]).reduce(f64::max)
    }

    pub fn paint<B: Canvas>(&self, chart: &mut Chart<B>, scale: &Scale) -> Result<()> {
        let columns: Vec<_> = (0..self.values.nrows()).collect();
        for cell in 0..self.values.ncols() {
            let look = |column: usize| {
                (scale.band(self.values[[column, cell]]), self.y[[column, cell]], self.y[[column, cell + 1]])
            };
            // One rectangle for neighbours that look alike keeps an SVG small.
            let rectangles = columns.chunk_by(|&a, &b| look(a) == look(b)).filter_map(|run| {
                let (band, bottom, top) = look(run[0]);
                let corners = [(self.x[run[0]], top), (self.x[run[0] + run.len()], bottom)];
                Some(Rectangle::new(corners, scale.colour(band?).filled()))
            });
            chart.draw_series(rectangles)?;
        }
        frame(chart)
    }
}

pub fn frame<B: Canvas>(chart: &mut Chart<B>) -> Result<()> {
    let (x, y) = (chart.x_range(), chart.y_range());
    chart.draw_series([Rectangle::new([(x.start, y.end), (x.end, y.start)], INK)])?;
    Ok(())
}

pub fn line<B: Canvas>(
    chart: &mut Chart<B>,
    points: impl IntoIterator<Item = (f64, f64)>,
    colour: RGBColor,
    width: u32,
) -> Result<()> {
    chart.draw_series(LineSeries::new(points, colour.stroke_width(width)))?;
    Ok(())
}

/// Draws the highest crossing of 0 °C, given each column's `x`, and its temperatures and interfaces on `(column, k)`.
pub fn melting_level<B: Canvas>(
    chart: &mut Chart<B>,
    x: &[f64],
    celsius: &Array2<f64>,
    interfaces: &Array2<f64>,
) -> Result<()> {
    let middles = middles(interfaces);
    let crossing = |(celsius, z): (ArrayView1<f64>, ArrayView1<f64>)| {
        let k = (1..celsius.len()).rfind(|&k| celsius[k - 1] > 0.0 && celsius[k] <= 0.0)?;
        Some(z[k - 1] + (z[k] - z[k - 1]) * celsius[k - 1] / (celsius[k - 1] - celsius[k]))
            .filter(|&z| z < chart.y_range().end)
    };
    let points: Vec<_> =
        celsius.outer_iter().zip(middles.outer_iter()).map(crossing).zip(x).map(|(z, &x)| Some((x, z?))).collect();
    for stretch in points.split(Option::is_none) {
        line(chart, stretch.iter().flatten().copied(), MARK, 2)?;
    }
    let label = |&point| {
        let backing = Rectangle::new([(-54, -27), (-8, -6)], WHITE.mix(0.85).filled());
        EmptyElement::at(point) + backing + Text::new("0 °C", (-49, -24), font(18, &MARK))
    };
    chart.draw_series(points.iter().flatten().next_back().map(label))?;
    Ok(())
}

/// A vertical colour bar, as tall as the plot of a panel beside it.
pub fn colour_bar<B: Canvas>(area: &Area<B>, scale: &Scale) -> Result<()> {
    let (width, top, bottom) = (24, ABOVE as i32, (area.dim_in_pixel().1 - BELOW) as i32 - 1);
    let edge = |band: usize| bottom - (bottom - top) * band as i32 / BANDS as i32;
    for band in 0..BANDS {
        area.draw(&Rectangle::new([(0, edge(band + 1)), (width, edge(band))], scale.colour(band).filled()))?;
    }
    area.draw(&Rectangle::new([(0, top), (width, bottom)], INK))?;
    area.draw_text(scale.units, &font(19, &INK), (0, top - 30))?;
    let style = font(19, &INK).pos(Pos::new(HPos::Left, VPos::Center));
    for (band, label) in scale.ticks() {
        area.draw(&PathElement::new([(width, edge(band)), (width + 5, edge(band))], INK))?;
        area.draw_text(&label, &style, (width + 10, edge(band)))?;
    }
    Ok(())
}

/// Lists coloured lines with their meanings, under a panel's plot.
pub fn legend<B: Canvas>(
    area: &Area<B>,
    left: i32,
    entries: impl IntoIterator<Item = (RGBColor, String)>,
) -> Result<()> {
    for ((colour, text), top) in entries.into_iter().zip((6..).step_by(24)) {
        area.draw(&Rectangle::new([(left, top + 6), (left + 20, top + 11)], colour.filled()))?;
        area.draw_text(&text, &font(17, &INK), (left + 28, top))?;
    }
    Ok(())
}

/// The heights of the interfaces of layers whose thicknesses in m are on `(column, k)`, km.
pub fn interfaces(delz: &Array2<f64>) -> Array2<f64> {
    let mut interfaces = Array2::zeros((delz.nrows(), delz.ncols() + 1));
    interfaces.slice_mut(s![.., 1..]).assign(&(delz / 1000.0));
    interfaces.accumulate_axis_inplace(Axis(1), |below, above| *above += below);
    interfaces
}

pub fn middles(interfaces: &Array2<f64>) -> Array2<f64> {
    (&interfaces.slice(s![.., 1..]) + &interfaces.slice(s![.., ..-1])) / 2.0
}

/// The largest of some values, or 0.
pub fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().copied().fold(0.0, f64::max)
}
