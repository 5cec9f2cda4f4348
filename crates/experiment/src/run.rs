//! Takes columns through the steps of a plan. Columns are independent, so a domain may be cut in any way.

mod resident;
pub(crate) mod stepper;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Instant;

use ndarray::{Array3, Axis, CowArray, Ix3, Zip, s};
use wsm5::{Error, Field, Fields, Float, Rate, Role, Wsm5, with_default_arithmetic};

use super::budget::{self, Budget, path};
use super::by_column::ColumnParameters;
use super::forcing::Forcing;
use super::means::Means;
use super::updraft::clock;
use super::variables::{Content, PRECIPITATION_KINDS, REFLECTIVITY};
use super::{Plan, Summary, Term, Updraft, Variable};
use crate::maps::map_of;

/// The scheme's usual minor step, s. A call of at most this length takes only one.
const USUAL_MINOR_STEP: f64 = 120.0;

/// The length of the call that [adjusts](Plan::adjusts_first) the air, s. Condensation is complete however short a
/// call is, and no other process gets far in this one.
const ADJUSTMENT: f64 = 1e-3;

/// A run under way. A step advects, with the mean wind over its time, and then calls the scheme.
pub struct Run<'a, T: Float> {
    handle: &'a Wsm5,
    plan: Plan,
    variables: Vec<Variable>,
    fields: Fields<T>,
    forcing: Option<Forcing<T>>,
    /// Each column's own parameters, in place of the handle's.
    parameters: Option<ColumnParameters<T>>,
    steps_taken: u32,
    /// The sum over the steps of each field that says what reached the ground, mm.
    accumulated: BTreeMap<Field, Array3<f64>>,
    /// Each column's water at the start, and what the zeroing of negatives added, kg m⁻².
    at_start: Array3<f64>,
    zeroed: Array3<f64>,
    over_run: Means,
    since_record: Means,
    /// The negative parts of the rates that can also give vapour back.
    reversed: Means,
    /// Where and for how long it has computed.
    effort: Summary,
}

/// The values of a variable at the end of the run, or at one record of its history.
pub struct Output<'a> {
    /// One of the [plan's](Plan::variables).
    pub variable: &'a Variable,
    /// Which record, if the variable is a history.
    pub record: Option<usize>,
    /// On `(j, k, i)`. A surface field has one level.
    pub values: Values<'a>,
}

/// An array in one of two precisions.
pub enum Values<'a> {
    /// In `f32`.
    Single(CowArray<'a, f32, Ix3>),
    /// In `f64`.
    Double(CowArray<'a, f64, Ix3>),
}

/// A type that a run computes in, and whose arrays it can hand out as [`Values`].
pub(super) trait Working: Float {
    fn values(array: CowArray<'_, Self, Ix3>) -> Values<'_>;
}

impl Working for f32 {
    fn values(array: CowArray<'_, Self, Ix3>) -> Values<'_> {
        Values::Single(array)
    }
}

impl Working for f64 {
    fn values(array: CowArray<'_, Self, Ix3>) -> Values<'_> {
        Values::Double(array)
    }
}

impl<'a, T: Float> Run<'a, T> {
    /// Starts from `fields`, in which absent condensate and totals are 0. The handle must have the plan's settings.
    ///
    /// # Errors
    /// If the arguments do not fit each other. Bad columns are reported now or by the first step.
    #[inline(never)] // So that other crates reuse this code, and do not compile it again.
    pub fn new(handle: &'a Wsm5, plan: &Plan, fields: Fields<T>, updraft: Option<Updraft<T>>) -> Result<Self, Error> {
        Self::with_parameters(handle, plan, fields, updraft, None)
    }

    /// The same, where each column may have `parameters` of its own.
    pub(super) fn with_parameters(
        handle: &'a Wsm5,
        plan: &Plan,
        fields: Fields<T>,
        updraft: Option<Updraft<T>>,
        parameters: Option<ColumnParameters<T>>,
    ) -> Result<Self, Error> {
        plan.check()?;
        if plan.has_updraft != updraft.is_some() {
            return Err(Error::Argument("a run needs an updraft if its plan has one, and only then".into()));
        }
        let fields = completed(fields, plan)?;
        // A case with only the temperature is read with Π = 1, so its air would rise without cooling.
        if plan.has_updraft && !plan.settings.hold_theta && fields[Field::Pii].iter().all(|&pii| pii.into() == 1.0) {
            let cause =
                "the case has t in place of th and pii (or pii = 1), but an updraft carries θ; add those, or hold θ";
            return Err(Error::Argument(cause.into()));
        }
        let shape = fields.dim();
        updraft.iter().try_for_each(|updraft| updraft.check(shape))?;

        let scheme = plan.settings.scheme;
        let terms = || Term::all(scheme, plan.is_forced()).filter(|_| plan.rates);
        let takes_vapour = |term: &Term| term.effect_on(Field::Q, scheme) == Some(-1.0);
        let surface = || Array3::zeros((shape.0, 1, shape.2));
        let amounts = PRECIPITATION_KINDS.iter().map(|kind| kind.field).filter(|field| field.is_in(scheme));
        let mut run = Self {
            handle,
            plan: *plan,
            variables: plan.variables(),
            forcing: plan.is_forced().then(|| Forcing::new(&fields, updraft, plan.settings.hold_theta)),
            parameters,
            steps_taken: 0,
            accumulated: map_of(amounts.map(|field| (field, surface()))),
            at_start: budget::water(&fields),
            zeroed: surface(),
            over_run: Means::new(terms(), shape),
            since_record: Means::new(terms().filter(|_| plan.history.is_some()), shape),
            reversed: Means::new(terms().filter(takes_vapour), shape),
            effort: Summary::default(),
            fields,
        };
        // A call of no length checks the input, before an updraft spreads a fault, and gives the diagnostics.
        if plan.has_updraft || plan.steps == 0 || plan.history.is_some() {
            run.call(0.0, 0)?;
        }
        let fluxes = PRECIPITATION_KINDS[0].fluxes.iter().filter(|_| run.needs_fluxes()).copied().collect::<Vec<_>>();
        for rate in Rate::of(scheme).filter(|rate| plan.rates || fluxes.contains(rate)) {
            run.fields.request(rate);
        }
        Ok(run)
    }

    /// The steps taken so far.
    pub fn steps_taken(&self) -> u32 {
        self.steps_taken
    }

    /// Whether those are all of the plan's.
    pub fn is_finished(&self) -> bool {
        self.steps_taken == self.plan.steps
    }

    /// The present state.
    pub fn fields(&self) -> &Fields<T> {
        &self.fields
    }

    /// All precipitation since the start, mm.
    pub fn precipitation(&self) -> &Array3<f64> {
        &self.accumulated[&Field::Rainncv]
    }

    /// Takes the next step, if there is one.
    ///
    /// # Errors
    /// As for [`Wsm5::step`], or if the updraft is too fast for the step. The run cannot then go on.
    #[inline(never)] // So that other crates reuse this code, and do not compile it again.
    pub fn step(&mut self) -> Result<(), Error> {
        if self.is_finished() { Ok(()) } else { with_default_arithmetic(|| self.advance()) }
    }

    fn advance(&mut self) -> Result<(), Error> {
        let dt = self.plan.settings.delt;
        let is_first = self.steps_taken == 0 && dt > 0.0;
        if is_first && self.plan.adjusts_first {
            self.count_negatives();
            self.call(ADJUSTMENT, 0)?;
            self.accumulate_precipitation(ADJUSTMENT);
        }
        if let Some(forcing) = &mut self.forcing {
            let (began, span) = (Instant::now(), [0, 1].map(|more| clock(self.steps_taken + more, dt)));
            forcing.advect(self.handle, &mut self.fields, span, dt)?;
            self.effort.advecting += began.elapsed();
        }
        if is_first {
            self.count_negatives();
        }
        self.call(dt, self.steps_taken + 1)?;
        if let Some(forcing) = &mut self.forcing {
            forcing.hold(&mut self.fields, dt);
        }
        self.accumulate_precipitation(dt);
        if self.plan.rates {
            self.add_terms();
        }
        self.steps_taken += 1;
        Ok(())
    }

    /// Books the negative condensate that the next call will set to zero.
    fn count_negatives(&mut self) {
        self.zeroed += &budget::condensate(&self.fields, |q| (-q).max(0.0));
    }

    /// Calls the scheme, with the diagnostics that are due once `steps` have been taken.
    fn call(&mut self, dt: f64, steps: u32) -> Result<(), Error> {
        self.ask_for_diagnostics(steps);
        let mut arrays = self.fields.arrays();
        arrays.constants = self.plan.settings.constants;
        if let Some(parameters) = &mut self.parameters {
            parameters.apply(&mut arrays, dt);
        }
        let began = Instant::now();
        let processor = self.handle.step_arrays(arrays, dt)?;
        self.effort.computing += began.elapsed();
        self.effort.note(processor);
        Ok(())
    }

    /// Gives the fields the diagnostics that are due once `steps` have been taken, and no others.
    fn ask_for_diagnostics(&mut self, steps: u32) {
        for field in Field::of(self.plan.settings.scheme).filter(|field| field.role() == Role::Diagnostic) {
            if self.is_due(field, steps) {
                self.fields.insert(field);
            } else {
                self.fields.fields.remove(&field);
            }
        }
    }

    /// All diagnostics are due at the end, and the reflectivity at each record too.
    fn is_due(&self, diagnostic: Field, steps: u32) -> bool {
        steps == self.plan.steps || (diagnostic == REFLECTIVITY && self.plan.record_after(steps).is_some())
    }

    /// Whether a step's precipitation must be taken from the fluxes at the ground. wrf3.0's `rainncv` is that of the
    /// last minor step, and a large running total rounds a small amount away.
    fn needs_fluxes(&self) -> bool {
        !self.plan.settings.edition.sums_precipitation() && self.plan.settings.delt > USUAL_MINOR_STEP
    }

    fn accumulate_precipitation(&mut self, dt: f64) {
        let (settings, needs_fluxes) = (&self.plan.settings, self.needs_fluxes());
        let millimetres = dt * 1000.0 / settings.constants.denr;
        for (kind, sum) in PRECIPITATION_KINDS.iter().zip(self.accumulated.values_mut()) {
            if needs_fluxes {
                for &flux in kind.fluxes.iter().filter(|flux| flux.is_in(settings.scheme)) {
                    let at_ground = self.fields[flux].slice(s![.., ..1, ..]);
                    sum.zip_mut_with(&at_ground, |sum, &flux| *sum += flux.into() * millimetres);
                }
            } else {
                sum.zip_mut_with(&self.fields[kind.field], |sum, &amount| *sum += amount.into());
            }
        }
    }

    fn add_terms(&mut self) {
        if self.plan.record_after(self.steps_taken).is_some() {
            self.since_record.clear();
        }
        let values = |term| match (term, &self.forcing) {
            (Term::Rate(rate), _) => &self.fields[rate],
            (Term::Advection(field), Some(forcing)) => &forcing.tendencies[&field],
            (Term::Advection(_), None) => unreachable!("only a forced run has advection"),
        };
        self.over_run.add(values, |rate| rate);
        self.since_record.add(values, |rate| rate);
        self.reversed.add(values, |rate| rate.min(0.0));
    }

    /// What is due after the steps so far: a record of the history if one falls here, and at the end all the rest.
    pub(super) fn outputs(&self) -> impl Iterator<Item = Output<'_>>
    where
        T: Working,
    {
        let record = self.plan.record_after(self.steps_taken);
        let is_due = move |variable: &&Variable| match record {
            _ if !variable.in_time => self.is_finished(),
            Some(0) => !variable.is_mean(),
            _ => record.is_some(),
        };
        self.variables.iter().filter(is_due).map(move |variable| Output {
            variable,
            record: record.filter(|_| variable.in_time),
            values: self.values(variable),
        })
    }

    fn values(&self, variable: &Variable) -> Values<'_>
    where
        T: Working,
    {
        match variable.content {
            Content::Field(field) => T::values(self.fields[field].view().into()),
            Content::Height => T::values(heights(&self.fields[Field::Delz]).into()),
            Content::Updraft => T::values(self.wind().into()),
            Content::Mean(term) if variable.in_time => T::values(self.since_record.of(term).into()),
            Content::Mean(term) => T::values(self.over_run.of(term).into()),
            Content::Accumulated(field) => Values::Double(self.accumulated[&field].view().into()),
            Content::Advected => Values::Double(self.advected().into()),
            Content::Residual => Values::Double(self.residual(&budget::water(&self.fields)).into()),
        }
    }

    /// The updraft now, m s⁻¹.
    fn wind(&self) -> Array3<T> {
        let (mut w, now) = (Array3::default(self.fields.dim()), clock(self.steps_taken, self.plan.settings.delt));
        if let Some(updraft) = self.forcing.as_ref().and_then(|forcing| forcing.updraft.as_ref()) {
            w.outer_iter_mut().enumerate().for_each(|(j, row)| updraft.mean([now, now], j, row));
        }
        w
    }

    /// The water that forcing has brought each column, kg m⁻².
    fn advected(&self) -> Array3<f64> {
        let brought = self.forcing.as_ref().map(|forcing| path(&self.fields, &forcing.water, |q| q));
        brought.unwrap_or_else(|| Array3::zeros(self.at_start.dim()))
    }

    /// Each column's precipitation, kg m⁻².
    fn precipitation_mass(&self) -> Array3<f64> {
        self.precipitation() * (self.plan.settings.constants.denr / 1000.0)
    }

    /// The water that the scheme has made (positive) or lost in each column, given what is there `now`, kg m⁻².
    fn residual(&self, now: &Array3<f64>) -> Array3<f64> {
        (now - &self.at_start) + (self.precipitation_mass() - &self.zeroed) - self.advected()
    }

    /// Sums over the columns, for the steps so far.
    pub fn summary(&self) -> Summary {
        let now = budget::water(&self.fields);
        let budget = Budget {
            at_start: self.at_start.sum(),
            advected: self.advected().sum(),
            zeroed: self.zeroed.sum(),
            precipitation: self.precipitation_mass().sum(),
            residual: self.residual(&now).sum(),
            at_end: now.sum(),
        };
        let masses = |means: &Means| {
            let mass = |sum: &Array3<f64>| path(&self.fields, sum, |rate| rate).sum() * self.plan.settings.delt;
            map_of(means.sums.iter().map(|(&term, sum)| (term, mass(sum))))
        };
        let amounts = self.precipitation().indexed_iter().map(|((j, _, i), &amount)| (amount, [i, j]));
        Summary {
            columns: now.len(),
            precipitation: self.precipitation().sum(),
            frozen: self.accumulated.values().skip(1).map(|amounts| amounts.sum()).sum(),
            wettest: amounts.fold((0.0, [0, 0]), |most, next| if next.0 > most.0 { next } else { most }),
            budget,
            moved: masses(&self.over_run),
            reversed: masses(&self.reversed),
            epsilon: if size_of::<T>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON },
            ..self.effort.clone()
        }
    }
}

/// The fields that the plan's scheme steps, packed, with zeros for those that may be absent.
fn completed<T: Float>(mut given: Fields<T>, plan: &Plan) -> Result<Fields<T>, Error> {
    let (rows, levels, width) = given.get(Field::Q).map_or((0, 0, 0), |q| q.dim());
    if !given.parameters.is_empty() {
        return Err(Error::Argument("a run takes parameters by column from its job, not from its fields".into()));
    }
    let mut fields = Fields::default();
    for field in Field::of(plan.settings.scheme).filter(|field| field.role() != Role::Diagnostic) {
        let (name, shape) = (field.name(), (rows, if field.is_volume() { levels } else { 1 }, width));
        let array = match given.fields.remove(&field) {
            None if field.role() == Role::Air || [Field::Th, Field::Q].contains(&field) => {
                return Err(Error::Argument(format!("a run needs {name}")));
            }
            None => Array3::default(shape),
            Some(array) if array.dim() != shape && rows > 0 => {
                return Err(Error::Argument(format!("{name} has shape {:?}, not {shape:?}", array.dim())));
            }
            Some(array) if array.is_standard_layout() => array,
            Some(array) => array.as_standard_layout().into_owned(),
        };
        fields.fields.insert(field, array);
    }
    if rows * levels * width == 0 {
        return Err(Error::Argument("a run needs at least one column and one level".into()));
    }
    Ok(fields)
}

/// The height of the middle of each layer above the ground.
fn heights<T: Float>(delz: &Array3<T>) -> Array3<T> {
    let mut tops = delz.mapv(Into::<f64>::into);
    tops.accumulate_axis_inplace(Axis(1), |below, top| *top += below);
    Zip::from(&tops).and(delz).map_collect(|top, &delz| T::from_f64(top - 0.5 * delz.into()))
}
