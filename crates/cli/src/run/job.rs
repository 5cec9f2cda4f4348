//! What a run is to do, with every default settled.

use anyhow::Result;
use ndarray::{Array4, Axis};
use wsm5::Float;
use wsm5_experiment::{Plan, Term, Updraft, nearest, steps_in, usual_history};

use super::args::{Args, Wind};
use super::input::Input;
use crate::print;
use crate::refusal::Refusal;
use crate::window::{COUNTING, Window};

pub struct Job<'a> {
    pub input: &'a Input<'a>,
    /// The columns of the input that are run.
    pub window: Window,
    pub plan: Plan,
    pub wind: Wind,
}

impl<'a> Job<'a> {
    pub fn new(args: &Args, input: &'a Input<'a>) -> Result<Self> {
        let window = match args.at {
            Some(place) => column_at(input, place)?,
            None => args.column.clone().or(args.window.clone()).unwrap_or(input.shape.window()),
        };
        if let Some(misfit) = window.misfit(input.shape) {
            return Err(input.refusal(misfit));
        }
        let steps = match (args.steps, args.duration.or(input.duration)) {
            (None, Some(duration)) => steps_in(duration, input.settings.delt)?,
            (steps, _) => steps.unwrap_or(1),
        };
        // A WRF file's W is used only on request.
        let has_own = input.case().is_some() || input.source().is_some_and(|file| file.has_updraft() && !file.is_wrf());
        let wind = args.updraft.unwrap_or(if has_own { Wind::Own } else { Wind::Still });

        let single = window.shape(1).columns() == 1;
        let plan = Plan {
            settings: input.settings,
            steps,
            history: args.history.or(single.then(|| usual_history(steps))),
            rates: args.rates || (single && args.plot.is_some()),
            has_updraft: wind != Wind::Still,
        };
        plan.check().map_err(|error| Refusal(format!("{error} with --history")))?;
        Ok(Self { input, window, plan, wind })
    }

    /// Prints what the user should know about the input and its updraft.
    pub fn announce(&self, args: &Args) {
        let (name, source) = (&self.input.name, self.input.source());
        source.inspect(|source| source.announce());
        match (self.wind, source, self.input.case()) {
            (Wind::Still, Some(file), _) if file.is_wrf() && self.plan.rates => print::warning(format_args!(
                "{name}: in still air these are not the model's rates, and the latent heating may even have the wrong \
                 sign; --updraft file lifts the air by WRF's W{}",
                if file.has_updraft() { "" } else { ", which this file lacks" }
            )),
            (Wind::Still, None, None) if args.updraft.is_none() && self.plan.steps > 0 => {
                print::note(format_args!("{name}: the air is still; lift it with --updraft W,SECONDS, such as 2,600"));
            }
            (Wind::Own, Some(_), _) if args.updraft.is_none() => {
                print::note(format_args!("{name}: used its updraft w; --updraft none gives still air"));
            }
            (Wind::Own, _, Some(case)) if self.plan.duration() > case.duration() => {
                print::note(format_args!("{name}: the case ends at {} s, and its air is then still", case.duration()));
            }
            _ => {}
        }
    }

    /// The updraft of some columns.
    pub fn updraft<T: Float>(&self, window: &Window) -> Result<Option<Updraft<T>>> {
        let (times, w): (_, Array4<f64>) = match self.wind {
            Wind::Still => return Ok(None),
            Wind::Pulse { peak, seconds } => return Ok(Some(Updraft::pulse(peak, seconds, self.input.shape.levels)?)),
            Wind::Own => self.input.updraft(window)?,
        };
        Updraft::new(times, w.mapv(T::from_f64)).map(Some).map_err(|error| self.input.refusal(error))
    }

    /// The updraft of up to two by two columns, which shows its times and whether all columns share it.
    pub fn sample_of_updraft<T: Float>(&self) -> Result<Option<Updraft<T>>> {
        let [i, j] = [&self.window.i, &self.window.j].map(|range| range.start..range.end.min(range.start + 2));
        self.updraft(&Window { i, j })
    }

    /// How many columns fit in so much memory, given how many times the updraft has for each.
    pub fn columns_in<T>(&self, megabytes: u32, updraft_times: usize) -> usize {
        let (Plan { settings, rates, .. }, forced) = (self.plan, self.plan.is_forced());
        // The fields, and room to read and write them; each term with its sums; the forcing.
        let terms = if rates { Term::all(settings.scheme, forced).count() } else { 0 };
        let forcing = if forced { 8 * size_of::<T>() + 8 + updraft_times * (2 * size_of::<T>() + 16) } else { 0 };
        let cell_bytes = 17 * size_of::<T>() + 52 + terms * (size_of::<T>() + 18) + forcing;
        megabytes as usize * 1_000_000 / (cell_bytes * (self.input.shape.levels + 1))
    }
}

/// The column nearest to a latitude and a longitude.
fn column_at(input: &Input, place: [f64; 2]) -> Result<Window> {
    let Some([lat, lon]) = input.position(&input.shape.window())? else {
        return Err(input.refusal("has no latitudes and longitudes, which --at needs; give --column I,J"));
    };
    let [lat, lon] = [lat, lon].map(|degrees| degrees.remove_axis(Axis(1)));
    let [i, j] = nearest(lat.view(), lon.view(), place).map_err(|error| input.refusal(error))?;
    let (name, lat, lon) = (&input.name, lat[[j, i]], lon[[j, i]]);
    print::note(format_args!("{name}: the nearest is --column {i},{j} ({COUNTING}), at {lat:.3}, {lon:.3}"));
    Ok(Window { i: i..i + 1, j: j..j + 1 })
}
