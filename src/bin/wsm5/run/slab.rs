//! Takes one slab of columns through all the steps. Columns are independent, so no other is needed.

use std::time::Instant;

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use ndarray::{Array2, Array3, Axis, Zip};
use wsm5::{Edition, Float, Rate, State, Tile, Wsm5};

use super::{
    Plan, Stored,
    budget::{self, Budget},
    output::Output,
    quantities::{EVOLVING, FALLEN, POSITION, RESIDUAL},
    summary::Summary,
};
use crate::{
    outputs::{DIAGNOSTICS, Outputs},
    window::Window,
};

pub fn run<T: Stored>(
    plan: &Plan,
    window: &Window,
    handle: &Wsm5,
    output: &mut Output,
    summary: &mut Summary,
    progress: &ProgressBar,
) -> Result<()> {
    let mut slab = Slab::<T>::read(plan, window)?;
    let at_start = budget::water(&slab.state);
    let zeroed = budget::condensate(&slab.state, |value| if plan.duration() > 0.0 { (-value).max(0.0) } else { 0.0 });

    let mut over_run = Means::new(&slab.outputs.rates);
    let mut since_record = Means::new(if plan.records.is_empty() { &[] } else { &slab.outputs.rates });
    if !plan.records.is_empty() {
        slab.write_evolving(output, Some(0))?;
    }
    // With no steps, one call of no length still checks the input and gives the diagnostics.
    for step in plan.steps.min(1)..=plan.steps {
        slab.step(step, handle, summary)?;
        if let Some(warning) = handle.take_warning() {
            progress.suspend(|| eprintln!("wsm5: warning: {warning}"));
        }
        over_run.add(&slab.outputs.rates);
        since_record.add(&slab.outputs.rates);
        if let Ok(record @ 1..) = plan.records.binary_search(&step) {
            slab.write_evolving(output, Some(record))?;
            since_record.write_and_clear::<T>(output, Some(record), window)?;
        }
        progress.inc(slab.state.rain.len() as u64);
    }
    over_run.write_and_clear::<T>(output, None, window)?;
    slab.write_evolving(output, None)?;
    slab.write_the_rest(output)?;

    let fallen = &slab.fallen[0] * (plan.settings.constants.denr / 1000.0);
    let budget = Budget { at_start, zeroed, fallen, at_end: budget::water(&slab.state) };
    summary.add(window, &slab.fallen, &budget);
    output.put(RESIDUAL.name, None, window, &budget.residual())
}

struct Slab<'a, T> {
    plan: &'a Plan<'a>,
    window: &'a Window,
    state: State<T>,
    outputs: Outputs<T>,
    /// All precipitation, and its frozen part, since the start, mm.
    fallen: [Array2<f64>; 2],
}

impl<'a, T: Stored> Slab<'a, T> {
    fn read(plan: &'a Plan, window: &'a Window) -> Result<Self> {
        let state = State::from(plan.source.read::<T>(window)?);
        let outputs = Outputs::new(state.th.dim().into(), plan.rates);
        let fallen = std::array::from_fn(|_| Array2::zeros(state.rain.dim()));
        Ok(Self { plan, window, state, outputs, fallen })
    }

    /// Takes step number `step`, counted from 1.
    fn step(&mut self, step: u32, handle: &Wsm5, summary: &mut Summary) -> Result<()> {
        let Self { plan, state, .. } = self;
        let settings = plan.settings;
        // wrf3.0's `rainncv` shows only the last minor step, so there the totals must tell what fell.
        let totals_before = (settings.edition == Edition::Wrf30).then(|| [state.rain.clone(), state.snow.clone()]);

        let tile = self.outputs.attach(Tile { constants: settings.constants, ..state.tile() }, step == plan.steps);
        let start = Instant::now();
        let processor = handle.step(tile, if step == 0 { 0.0 } else { settings.delt }).map_err(|error| {
            let error = plan.source.blame(error, self.window);
            // After the first step it is the run that failed, not the input.
            if step > 1 { anyhow!("at step {step}: {error:#}") } else { error }
        })?;
        summary.add_call(processor, start.elapsed());

        let parts = [(&state.rain, &state.rainncv), (&state.snow, &state.snowncv)];
        for (part, (fallen, (total, last))) in self.fallen.iter_mut().zip(parts).enumerate() {
            match &totals_before {
                Some(before) => Zip::from(fallen)
                    .and(total)
                    .and(&before[part])
                    .for_each(|sum, &now, &before| *sum += now.into() - before.into()),
                None => fallen.zip_mut_with(last, |sum, &last| *sum += last.into()),
            }
        }
        Ok(())
    }

    /// Writes the fields that have a history: one `record` of it, or the end state.
    fn write_evolving(&self, output: &mut Output, record: Option<usize>) -> Result<()> {
        for (name, values) in &self.state.volumes()[..EVOLVING.len()] {
            output.put(name, record, self.window, values)?;
        }
        FALLEN
            .iter()
            .zip(&self.fallen)
            .try_for_each(|(quantity, values)| output.put(quantity.name, record, self.window, values))
    }

    fn write_the_rest(&self, output: &mut Output) -> Result<()> {
        let heights = heights(&self.state.delz);
        let air = self.state.volumes().into_iter().skip(EVOLVING.len());
        for (name, values) in air.chain(self.outputs.named().take(DIAGNOSTICS.len())).chain([("height", &heights)]) {
            output.put(name, None, self.window, values)?;
        }
        for (name, values) in self.state.surfaces() {
            output.put(name, None, self.window, values)?;
        }
        for (quantity, degrees) in POSITION.iter().zip(self.plan.source.position(self.window)?.iter().flatten()) {
            output.put(quantity.name, None, self.window, &degrees.index_axis(Axis(1), 0))?;
        }
        Ok(())
    }
}

/// The height of the middle of each layer above the ground.
fn heights<T: Float>(delz: &Array3<T>) -> Array3<T> {
    let mut tops = delz.mapv(Into::<f64>::into);
    tops.accumulate_axis_inplace(Axis(1), |below, top| *top += below);
    Zip::from(&tops).and(delz).map_collect(|top, &delz| T::from_f64(top - 0.5 * delz.into()))
}

/// The mean of each rate over some steps.
struct Means {
    sums: Vec<Array3<f64>>,
    steps: u32,
}

impl Means {
    fn new<T>(rates: &[Array3<T>]) -> Self {
        Self { sums: rates.iter().map(|rate| Array3::zeros(rate.dim())).collect(), steps: 0 }
    }

    fn add<T: Float>(&mut self, rates: &[Array3<T>]) {
        for (sum, rate) in self.sums.iter_mut().zip(rates) {
            sum.zip_mut_with(rate, |sum, &rate| *sum += rate.into());
        }
        self.steps += 1;
    }

    fn write_and_clear<T: Stored>(
        &mut self,
        output: &mut Output,
        record: Option<usize>,
        window: &Window,
    ) -> Result<()> {
        let steps = f64::from(std::mem::take(&mut self.steps));
        for (rate, sum) in Rate::ALL.iter().zip(&mut self.sums) {
            output.put(rate.name(), record, window, &sum.mapv(|sum| T::from_f64(sum / steps)))?;
            sum.fill(0.0);
        }
        Ok(())
    }
}
