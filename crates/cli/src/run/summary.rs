//! What a run prints at its end.

use std::time::Duration;

use anyhow::Result;
use wsm5::Wsm5;
use wsm5_experiment::input::StepOrigin;
use wsm5_experiment::{Summary, figure};

use super::args::Wind;
use super::job::Job;
use crate::flags::Precision;
use crate::info::describe;
use crate::print::say;
use crate::window::COUNTING;

pub fn print(summary: &Summary, job: &Job, precision: Precision, handle: &Wsm5) -> Result<()> {
    let Job { input, window, plan, wind } = job;
    let shape = window.shape(input.shape.levels);
    let stamp = input.source().and_then(|source| source.time.stamp.as_ref());
    let part = match shape.columns() {
        1 if input.shape.columns() == 1 => format!("one column of {} levels", shape.levels),
        1 => format!("the column {window} ({COUNTING}), of {} levels", shape.levels),
        _ if *window == input.shape.window() => shape.to_string(),
        _ => format!("{shape}, {window} ({COUNTING})"),
    };
    say!("Input           {}{}: {part}", input.name, stamp.map_or(String::new(), |stamp| format!(" at {stamp}")))?;
    let origin = match plan.settings.step_origin {
        StepOrigin::Default => String::new(),
        origin => format!("; the step is from {origin}"),
    };
    say!("Run             {}, {precision}{origin}", plan.settings.describe(plan.steps))?;
    match wind {
        Wind::Still => {}
        Wind::Own => say!("Updraft         the input's own")?,
        Wind::Pulse { peak, seconds } => say!("Updraft         {peak} m/s × sin(πt / {seconds} s), then still air")?,
    }
    say!("{}", summary.report(plan, |[i, j]| format!("--column {i},{j} ({COUNTING})")))?;

    let cost = |time: Duration, task: &str| {
        let per_cell = 1e9 * time.as_secs_f64() / (shape.cells() as f64 * f64::from(plan.steps.max(1)));
        format!("{} s in {task}, {per_cell:.1} ns a cell and step", figure(time.as_secs_f64()))
    };
    let processors: Vec<_> = summary.processors.iter().map(|&each| describe(each, handle.options().threads)).collect();
    say!("Speed           {}, on {}", cost(summary.computing, "the scheme"), processors.join(" and "))?;
    if plan.has_updraft {
        say!("                {}", cost(summary.advecting, "advection"))?;
    }
    Ok(())
}
