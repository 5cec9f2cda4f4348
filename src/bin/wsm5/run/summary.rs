//! What a run prints at its end.

use std::time::Duration;

use ndarray::Array2;
use wsm5::{Edition, Processor, Wsm5};

use super::{Plan, budget::Budget};
use crate::{
    flags::Precision,
    info::describe,
    window::{COUNTING, Window},
};

/// Sums over all the columns.
#[derive(Default)]
pub struct Summary {
    precipitation: f64,
    snowfall: f64,
    /// The most precipitation, with its `[i, j]`.
    wettest: (f64, [usize; 2]),
    at_start: f64,
    zeroed: f64,
    fallen: f64,
    at_end: f64,
    residual: f64,
    computing: Duration,
    processors: Vec<Processor>,
}

impl Summary {
    pub fn add_call(&mut self, processor: Processor, time: Duration) {
        self.computing += time;
        if !self.processors.contains(&processor) {
            self.processors.push(processor);
        }
    }

    pub fn add(&mut self, window: &Window, [all, frozen]: &[Array2<f64>; 2], budget: &Budget) {
        self.precipitation += all.sum();
        self.snowfall += frozen.sum();
        for ((j, i), &amount) in all.indexed_iter() {
            if amount > self.wettest.0 {
                self.wettest = (amount, [window.i.start + i, window.j.start + j]);
            }
        }
        self.at_start += budget.at_start.sum();
        self.zeroed += budget.zeroed.sum();
        self.fallen += budget.fallen.sum();
        self.at_end += budget.at_end.sum();
        self.residual += budget.residual().sum();
    }

    pub fn print(&self, plan: &Plan, precision: Precision, handle: &Wsm5) {
        let Plan { source, window, settings, steps, .. } = plan;
        let shape = window.shape(source.shape.levels);
        let columns = shape.columns() as f64;
        let stamp = source.time.stamp.as_ref().map_or(String::new(), |stamp| format!(" at {stamp}"));
        let part = match shape.columns() {
            _ if *window == source.shape.window() => shape.to_string(),
            1 => format!("the column {window} ({COUNTING}), of {} levels", shape.levels),
            _ => format!("{shape}, {window} ({COUNTING})"),
        };
        println!("Input           {}{stamp}: {part}", source.file.name);
        println!("Run             {}, {precision}", settings.describe(*steps));

        let mean = |sum: f64| figure(sum / columns);
        let (most, [i, j]) = self.wettest;
        let (amount, frozen) = (mean(self.precipitation), mean(self.snowfall));
        if columns > 1.0 && most > 0.0 {
            println!("Precipitation   mean {amount} mm, of which {frozen} frozen");
            println!("                most {} mm, at --column {i},{j} ({COUNTING})", figure(most));
        } else {
            println!("Precipitation   {amount} mm, of which {frozen} frozen");
        }

        println!("Water budget    kg m-2{}", if columns > 1.0 { ", mean of the columns" } else { "" });
        let terms =
            [("  at the start", self.at_start), ("+ negatives zeroed", self.zeroed), ("- precipitation", self.fallen)];
        for (term, sum) in terms.into_iter().chain([("+ residual", self.residual), ("= at the end", self.at_end)]) {
            println!("  {term:20}{:14.8}", sum / columns);
        }
        let share = if self.residual == 0.0 { 0.0 } else { self.residual / self.at_start };
        let leaks = settings.edition == Edition::Wrf4 && !settings.conserve && share.abs() > 1e-6;
        let advice = if leaks { "; wrf4's fall leaks, and --conserve closes it" } else { "" };
        println!("  the residual is {share:.1e} of the water{advice}");

        let processors: Vec<_> =
            self.processors.iter().map(|&processor| describe(processor, handle.options().threads)).collect();
        let seconds = self.computing.as_secs_f64();
        let per_cell = 1e9 * seconds / (shape.cells() as f64 * f64::from(*steps).max(1.0));
        println!(
            "Speed           {} s in the scheme, {per_cell:.1} ns a cell and step, on {}",
            figure(seconds),
            processors.join(" and ")
        );
    }
}

/// A number with three significant digits.
fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..1e-3 => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}
