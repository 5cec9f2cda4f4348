//! What a run comes to, as sums over its columns and as text.

use std::collections::BTreeMap;
use std::time::Duration;

use wsm5::{Edition, Processor, Rate, Scheme};

use super::term::substance;
use super::{Budget, Plan, Term};

/// Sums over the columns of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The number of columns.
    pub columns: usize,
    /// All precipitation, mm.
    pub precipitation: f64,
    /// Its snow, ice and graupel, mm of water.
    pub frozen: f64,
    /// The most precipitation in a column, with its `[i, j]`.
    pub wettest: (f64, [usize; 2]),
    /// The water budget.
    pub budget: Budget,
    /// With rates, each term summed over the air's mass and the time. For one in kg kg⁻¹ s⁻¹ that is kg m⁻².
    pub moved: BTreeMap<Term, f64>,
    /// The same for only the negative values of the rates between vapour and a condensate.
    pub reversed: BTreeMap<Term, f64>,
    /// The gap between 1 and the next number in the run's precision.
    pub epsilon: f64,
    /// The time spent in the scheme.
    pub computing: Duration,
    /// The time spent in advection.
    pub advecting: Duration,
    /// What the scheme ran on.
    pub processors: Vec<Processor>,
}

impl Summary {
    /// Adds the columns of another part of the domain, whose first one is at `[i, j]`.
    pub fn merge(&mut self, part: &Self, [i, j]: [usize; 2]) {
        self.columns += part.columns;
        self.precipitation += part.precipitation;
        self.frozen += part.frozen;
        if part.wettest.0 > self.wettest.0 {
            self.wettest = (part.wettest.0, [i + part.wettest.1[0], j + part.wettest.1[1]]);
        }
        self.budget += part.budget;
        for (sums, more) in [(&mut self.moved, &part.moved), (&mut self.reversed, &part.reversed)] {
            more.iter().for_each(|(&term, mass)| *sums.entry(term).or_default() += mass);
        }
        self.epsilon = part.epsilon;
        self.computing += part.computing;
        self.advecting += part.advecting;
        part.processors.iter().for_each(|&processor| self.note(processor));
    }

    pub(super) fn note(&mut self, processor: Processor) {
        if !self.processors.contains(&processor) {
            self.processors.push(processor);
        }
    }

    /// The mass that each process moved from one kind of water to another, largest first: its rate, what it
    /// did, and the mean of the columns in kg m⁻². Evaporation stands apart from condensation, and sublimation
    /// from deposition.
    pub fn processes(&self, scheme: Scheme) -> Vec<(Rate, String, f64)> {
        let mut processes = Vec::new();
        for rate in Rate::of(scheme).filter(|rate| rate.effects_in(scheme).len() == 2) {
            let mass = |sums: &BTreeMap<Term, f64>| sums.get(&Term::Rate(rate)).copied().unwrap_or(0.0);
            let (forwards, backwards) = meanings(rate);
            processes.push((rate, forwards, (mass(&self.moved) - mass(&self.reversed)) / self.columns as f64));
            processes.push((rate, backwards, -mass(&self.reversed) / self.columns as f64));
        }
        processes.retain(|&(.., mass)| mass > 0.0);
        processes.sort_by(|a, b| b.2.total_cmp(&a.2));
        processes
    }

    /// With rates, the latent heating as a mean of the columns and over the run, W m⁻².
    pub fn heating(&self, plan: &Plan) -> Option<f64> {
        let warming = self.moved.get(&Term::Rate(Rate::LatentHeating)).filter(|_| plan.duration() > 0.0)?;
        Some(plan.settings.constants.cpd * warming / (plan.duration() * self.columns as f64))
    }

    /// What to say after a figure that is a mean of several columns.
    pub fn averaged(&self) -> &'static str {
        if self.columns > 1 { ", mean of the columns" } else { "" }
    }

    /// The precipitation and the water budget, as lines of text. `place` words the wettest column.
    pub fn report(&self, plan: &Plan, place: impl Fn([usize; 2]) -> String) -> String {
        let (columns, averaged) = (self.columns as f64, self.averaged());
        let [amount, frozen] = [self.precipitation, self.frozen].map(|sum| figure(sum / columns));
        let mut lines = Vec::new();
        if self.columns > 1 && self.wettest.0 > 0.0 {
            lines.push(format!("Precipitation   mean {amount} mm, of which {frozen} frozen"));
            lines.push(format!("                most {} mm, at {}", figure(self.wettest.0), place(self.wettest.1)));
        } else {
            lines.push(format!("Precipitation   {amount} mm, of which {frozen} frozen"));
        }

        let Budget { at_start, advected, zeroed, precipitation, residual, at_end } = self.budget;
        let terms = [
            Some(("  at the start", at_start)),
            plan.is_forced().then_some(("+ advection", advected)),
            Some(("+ negatives zeroed", zeroed)),
            Some(("- precipitation", precipitation)),
            Some(("+ residual", residual)),
            Some(("= at the end", at_end)),
        ];
        lines.push(format!("Water budget    kg m-2{averaged}"));
        lines.extend(terms.into_iter().flatten().map(|(term, sum)| format!("  {term:20}{:14.8}", sum / columns)));
        let share = if residual == 0.0 { 0.0 } else { residual / at_start };
        // Each step may round every level's vapour the same way.
        let rounding = 0.25 * self.epsilon * f64::from(plan.steps);
        let advice = match share.abs() {
            ..=1e-6 => "",
            size if size <= rounding => ", as rounding can make it in so many steps",
            _ if plan.settings.edition == Edition::Wrf4 && !plan.settings.conserve => {
                "; WRF's sedimentation leaks, and --conserve closes it"
            }
            _ => "",
        };
        lines.push(format!("  the residual is {share:.1e} of the water{advice}"));
        lines.join("\n")
    }

    /// The [processes](Summary::processes) as lines of text, under a heading that ends in `remark`.
    pub fn report_processes(&self, plan: &Plan, remark: &str) -> String {
        let mut lines = vec![format!("Processes       kg m-2 moved{}{remark}", self.averaged())];
        for (rate, meaning, mass) in self.processes(plan.settings.scheme) {
            lines.push(format!("  {:12}{:>10}  {meaning}", rate.name(), figure(mass)));
        }
        lines.join("\n")
    }
}

/// What a rate's positive values do, and what its negative ones do.
fn meanings(rate: Rate) -> (String, String) {
    let (forwards, remark) = rate.description().split_once(" (negative").unwrap_or((rate.description(), ""));
    let backwards = match (remark.strip_prefix(": "), rate.target()) {
        (Some(reverse), Some(water)) => format!("{} of {}", reverse.trim_end_matches(')'), substance(water.field())),
        _ => forwards.into(),
    };
    (forwards.into(), backwards)
}

/// A number with three significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..1e-3 => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}
