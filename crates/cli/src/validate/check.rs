//! The checks on one case, in one variant and precision.

use std::collections::BTreeSet;

use anyhow::Result;
use indicatif::ProgressBar;
use ndarray::Array3;
use wsm5::{Field, Fields, Float, Rate, Role, Wsm5};
use wsm5_reference::pass_rule::{self, Comparison, DIAGNOSTICS, ONE_MINOR_STEP, PRODUCTION, Part, TIGHT};

use super::backends::Backends;
use super::expected::Expected;
use crate::files::{Settings, Source};
use crate::window::Window;

/// Cells checked at a time. Every built-in case is one slab, so its checksum is that of the whole.
const SLAB_CELLS: usize = 100_000;

/// What is needed to check a case in one variant.
pub struct CaseCheck<'a> {
    pub source: &'a Source<'a>,
    /// Such as `wrf4` or `hail`.
    pub variant: &'static str,
    pub settings: Settings,
    pub expected: Option<Expected<'a>>,
    pub backends: &'a Backends,
    /// Counts the columns that have been checked.
    pub progress: &'a ProgressBar,
}

/// The result of each check. One that does not apply is `None`.
pub struct Verdicts {
    pub case: String,
    pub variant: &'static str,
    pub settings: Settings,
    pub precision: &'static str,
    pub rule: Option<Comparison>,
    pub tight_rule: Option<Comparison>,
    pub diagnostics_pass: Option<bool>,
    /// Each call whose bits are not those of the scalar code.
    pub unequal: BTreeSet<String>,
    pub checksum_as_stored: Option<bool>,
    checksum: u64,
}

impl Verdicts {
    pub fn passes(&self) -> bool {
        let checks = [self.rule_passes(), self.tight_rule_passes(), self.diagnostics_pass, self.checksum_as_stored];
        self.unequal.is_empty() && !checks.contains(&Some(false))
    }

    /// Fails too if most columns are not steady, since the rule then judges too few to prove anything.
    pub fn rule_passes(&self) -> Option<bool> {
        self.rule.as_ref().map(|rule| rule.passes() && 2 * rule.steady >= rule.columns)
    }

    pub fn tight_rule_passes(&self) -> Option<bool> {
        self.tight_rule.as_ref().map(Comparison::passes)
    }

    pub fn title(&self) -> String {
        format!("{} {} {}", self.case, self.variant, self.precision)
    }

    pub fn checksum_line(&self) -> String {
        format!("{} {:016x}", self.title(), self.checksum)
    }
}

/// The arrays of `got` that are not finite, or lack the bits that they have in `full`.
fn unequal_arrays<T: Float>(got: &Fields<T>, full: &Fields<T>) -> Vec<&'static str> {
    let same = |(&a, &b): (&T, &T)| {
        let [a, b]: [f64; 2] = [a.into(), b.into()];
        a.is_finite() && a.to_bits() == b.to_bits()
    };
    let differ = |a: &Array3<T>, b: &Array3<T>| {
        let (a, b) = a.as_slice().zip(b.as_slice()).expect("a step's fields are packed");
        !a.iter().zip(b).all(same)
    };
    let fields = got.fields.iter().filter(|&(&field, array)| differ(array, &full[field]));
    let rates = got.rates.iter().filter(|&(&rate, array)| differ(array, &full[rate]));
    fields.map(|(field, _)| field.name()).chain(rates.map(|(rate, _)| rate.name())).collect()
}

/// The same arrays, and room for every diagnostic and rate.
fn with_outputs<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    for field in Field::of(fields.scheme()) {
        fields.insert(field);
    }
    for rate in Rate::of(fields.scheme()) {
        fields.request(rate);
    }
    fields
}

impl CaseCheck<'_> {
    pub fn check<T: Float>(&self) -> Result<Verdicts> {
        let (delt, shape) = (self.settings.delt, self.source.shape);
        let has = |field| self.expected.as_ref().is_some_and(|expected| expected.has(field));
        let judged =
            || pass_rule::answers(self.settings.scheme).chain(PRODUCTION.into_iter().filter(|&field| has(field)));
        let tight =
            size_of::<T>() == 8 && delt < ONE_MINOR_STEP && self.expected.as_ref().is_some_and(Expected::is_f64);
        let mut outcome = Verdicts {
            case: self.source.file.name.clone(),
            variant: self.variant,
            settings: self.settings,
            precision: T::NAME,
            rule: self.expected.as_ref().map(|_| Comparison::new(judged())),
            tight_rule: tight.then(|| Comparison::strict(judged(), TIGHT)),
            diagnostics_pass: None,
            unequal: BTreeSet::new(),
            checksum_as_stored: None,
            checksum: 0,
        };
        for slab in shape.window().slabs(SLAB_CELLS / shape.levels) {
            let before = self.source.read::<T>(&slab)?;
            let after = self.agreed_answer(&before, &slab, false, &mut outcome.unequal)?;
            self.agreed_answer(&before, &slab, true, &mut outcome.unequal)?;
            outcome.checksum = pass_rule::checksum(&after.fields);

            if let Some(expected) = &self.expected {
                let (expected, steady) = expected.after(&before.cast(), delt, &slab)?;
                let (inputs, got, corner) = (before.cast(), after.cast(), [slab.i.start, slab.j.start]);
                for rule in outcome.rule.iter_mut().chain(&mut outcome.tight_rule) {
                    rule.add(&Part {
                        before: &inputs.fields,
                        got: &got.fields,
                        expected: &expected.fields,
                        rates: None,
                        delt,
                        steady: &steady,
                        corner,
                    });
                }
                if DIAGNOSTICS.into_iter().all(has) {
                    *outcome.diagnostics_pass.get_or_insert(true) &= self.diagnostics_pass(before, &expected, &slab)?;
                }
            }
            self.progress.inc(slab.shape(1).columns() as u64);
        }
        Ok(outcome)
    }

    /// Steps on every back end, with and without the optional outputs. Returns the first answer, and
    /// notes each that is not the same.
    fn agreed_answer<T: Float>(
        &self,
        before: &Fields<T>,
        slab: &Window,
        conserve: bool,
        unequal: &mut BTreeSet<String>,
    ) -> Result<Fields<T>> {
        let mut first = None;
        for (name, handle) in self.backends.with(&Settings { conserve, ..self.settings })?.iter() {
            for (outputs, fields) in
                [(", with diagnostics and rates", with_outputs(before.clone())), ("", before.clone())]
            {
                let answer = self.call(handle, fields, self.settings.delt, slab)?;
                let arrays = unequal_arrays(&answer, first.as_ref().unwrap_or(&answer));
                if !arrays.is_empty() {
                    let conserving = if conserve { ", conserving" } else { "" };
                    unequal.insert(format!("{name}{conserving}{outputs}: {}", arrays.join(" ")));
                }
                first.get_or_insert(answer);
            }
        }
        Ok(first.expect("every processor has the scalar back end"))
    }

    /// The diagnostics are tested on the expected end state, since a rounding residue of condensate can switch a radius on.
    fn diagnostics_pass<T: Float>(&self, mut fields: Fields<T>, expected: &Fields<f64>, slab: &Window) -> Result<bool> {
        for field in Field::of(self.settings.scheme).filter(|field| field.role() == Role::State) {
            fields[field] = expected[field].mapv(T::from_f64);
        }
        for (_, handle) in self.backends.with(&self.settings)?.iter() {
            let got = self.call(handle, with_outputs(fields.clone()), 0.0, slab)?;
            if !DIAGNOSTICS
                .into_iter()
                .all(|field| pass_rule::diagnostic_passes::<T>(field, &got[field].mapv(Into::into), &expected[field]))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn call<T: Float>(&self, handle: &Wsm5, mut fields: Fields<T>, dt: f64, slab: &Window) -> Result<Fields<T>> {
        let mut arrays = fields.arrays();
        arrays.constants = self.settings.constants;
        handle.step_arrays(arrays, dt).map_err(|error| self.source.blame(error, slab))?;
        Ok(fields)
    }
}
