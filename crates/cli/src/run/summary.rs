//! What a run prints at its end.

use std::time::Duration;

use anyhow::Result;
use wsm5_experiment::driver::{Job, UpdraftChoice};
use wsm5_experiment::{Summary, figure};

use super::Args;
use super::input::Input;
use crate::info::describe;
use crate::print::say;
use crate::window::{COUNTING, Window};

pub fn print(summary: &Summary, job: &Job, input: &Input, window: &Window, args: &Args, threads: usize) -> Result<()> {
    let (plan, shape) = (&job.plan, window.shape(input.shape.levels));
    let part = match shape.columns() {
        1 if input.shape.columns() == 1 => format!("one column of {} levels", shape.levels),
        1 => format!("the column {window} ({COUNTING}), of {} levels", shape.levels),
        _ if *window == input.shape.window() => shape.to_string(),
        _ => format!("{shape}, {window} ({COUNTING})"),
    };
    let date = job.time.date.map_or(String::new(), |date| format!(" at {date}"));
    say!("Input           {}{date}: {part}", input.name)?;
    let origin = match plan.settings.step_attribute {
        _ if args.dt.is_some() => "; the step is from --dt".to_owned(),
        Some(name) if input.source().is_some() => format!("; the step is from the attribute {name}"),
        _ => String::new(),
    };
    say!("Run             {}, {}{origin}", plan.settings.describe(plan.steps), job.precision)?;
    if !job.by_column.is_empty() {
        let names: Vec<_> = job.by_column.iter().map(|(parameter, _)| parameter.name()).collect();
        say!("                with {} by column", names.join(", "))?;
    }
    if let Some(UpdraftChoice::Pulse { peak, seconds }) = args.updraft {
        say!("Updraft         {peak} m/s × sin(πt / {seconds} s), then still air")?;
    } else if plan.has_updraft {
        say!("Updraft         the input's own")?;
    }
    say!("{}", summary.report(plan, |[i, j]| format!("--column {i},{j} ({COUNTING})")))?;
    if let Some(heating) = summary.heating(plan) {
        let remark = if job.is_wrf_state_in_still_air() { ", in still air" } else { "" };
        say!("{}", summary.report_processes(plan, remark))?;
        // The rates that only a picture asked for are not the model's, and their heating would mislead.
        if args.rates || !job.is_wrf_state_in_still_air() {
            say!("Latent heating  {} W m-2{}{remark}", figure(heating), summary.averaged())?;
        }
    }

    let cost = |time: Duration, task: &str| {
        let per_cell = 1e9 * time.as_secs_f64() / (shape.cells() as f64 * f64::from(plan.steps.max(1)));
        format!("{} s in {task}, {per_cell:.1} ns a cell and step", figure(time.as_secs_f64()))
    };
    let processors: Vec<_> = summary.processors.iter().map(|&each| describe(each, threads)).collect();
    say!("Speed           {}, on {}", cost(summary.computing, "the scheme"), processors.join(" and "))?;
    if plan.has_updraft {
        say!("                {}", cost(summary.advecting, "advection"))?;
    }
    Ok(())
}
