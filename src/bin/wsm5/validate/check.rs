//! The checks on one case, in one edition and precision.

use std::collections::BTreeSet;

use anyhow::Result;
use ndarray::ArrayViewD;
use wsm5::{Edition, Float, State, Tile, Wsm5};

use super::{backends::Backends, expected::Expected};
use crate::{
    files::{Settings, Source},
    outputs::{DIAGNOSTICS, Outputs},
    pass_rule::{self, ANSWERS, Comparison, Fields, ONE_MINOR_STEP, Part, TIGHT},
    window::Window,
};

/// Cells checked at a time. Every built-in case is one slab, so its checksum is that of the whole.
const SLAB_CELLS: usize = 250_000;

pub struct Case<'a> {
    pub source: &'a Source<'a>,
    pub settings: Settings,
    pub expected: Option<Expected<'a>>,
    pub backends: &'a Backends,
}

/// A check that does not apply is `None`.
pub struct Outcome {
    pub case: String,
    pub edition: Edition,
    pub precision: &'static str,
    pub rule: Option<Comparison>,
    pub tight_rule: Option<Comparison>,
    pub diagnostics_pass: Option<bool>,
    /// Each call whose bits are not those of the scalar code.
    pub unequal: BTreeSet<String>,
    pub checksum_as_stored: Option<bool>,
    checksum: u64,
}

impl Outcome {
    pub fn passes(&self) -> bool {
        let checks = [self.rule_passes(), self.tight_rule_passes(), self.diagnostics_pass, self.checksum_as_stored];
        self.unequal.is_empty() && !checks.contains(&Some(false))
    }

    /// A library whose answers wander in most columns proves nothing.
    pub fn rule_passes(&self) -> Option<bool> {
        self.rule.as_ref().map(|rule| rule.passes() && 2 * rule.steady >= rule.columns)
    }

    pub fn tight_rule_passes(&self) -> Option<bool> {
        self.tight_rule.as_ref().map(Comparison::passes)
    }

    pub fn checksum_line(&self) -> String {
        format!("{} {} {} {:016x}", self.case, self.edition, self.precision, self.checksum)
    }
}

/// What one call gave.
struct Answer<T> {
    state: State<T>,
    outputs: Option<Outputs<T>>,
}

impl<T: Float> Answer<T> {
    fn arrays(&self) -> impl Iterator<Item = (&'static str, ArrayViewD<'_, T>)> {
        let volumes = self.state.volumes().into_iter().map(|(name, array)| (name, array.view().into_dyn()));
        let surfaces = self.state.surfaces().into_iter().map(|(name, array)| (name, array.view().into_dyn()));
        let outputs = self.outputs.iter().flat_map(Outputs::named).map(|(name, array)| (name, array.view().into_dyn()));
        volumes.chain(surfaces).chain(outputs)
    }

    /// The fields that both have, but with different bits or with values that are not finite.
    fn unequal_fields(&self, other: &Self) -> Vec<&'static str> {
        let same = |(&a, &b): (&T, &T)| {
            let [a, b]: [f64; 2] = [a.into(), b.into()];
            a.is_finite() && a.to_bits() == b.to_bits()
        };
        let pairs = self.arrays().zip(other.arrays());
        pairs.filter(|((_, a), (_, b))| !a.iter().zip(b).all(same)).map(|((name, _), _)| name).collect()
    }
}

impl Case<'_> {
    pub fn check<T: Float>(&self) -> Result<Outcome> {
        let Settings { delt, edition, .. } = self.settings;
        let tight =
            size_of::<T>() == 8 && delt < ONE_MINOR_STEP && self.expected.as_ref().is_some_and(Expected::is_f64);
        let mut outcome = Outcome {
            case: self.source.file.name.clone(),
            edition,
            precision: T::NAME,
            rule: self.expected.as_ref().map(|_| Comparison::new(&ANSWERS)),
            tight_rule: tight.then(|| Comparison::strict(&ANSWERS, TIGHT)),
            diagnostics_pass: None,
            unequal: BTreeSet::new(),
            checksum_as_stored: None,
            checksum: 0,
        };
        let shape = self.source.shape;
        for slab in shape.window().slabs(SLAB_CELLS / shape.levels) {
            let before = self.source.read::<T>(&slab)?;
            let after = self.agreed_answer(&before, &slab, false, &mut outcome.unequal)?;
            self.agreed_answer(&before, &slab, true, &mut outcome.unequal)?;
            outcome.checksum = pass_rule::checksum(&after);

            let Some(expected) = &self.expected else { continue };
            let (expected, steady) = expected.after(&before.cast(), delt, &slab)?;
            let [inputs, got] = [&before, &after].map(pass_rule::fields);
            let corner = [slab.i.start, slab.j.start];
            for rule in outcome.rule.iter_mut().chain(&mut outcome.tight_rule) {
                rule.add(&Part { before: &inputs, got: &got, expected: &expected, steady: &steady, corner });
            }
            if DIAGNOSTICS.iter().all(|name| expected.contains_key(name)) {
                *outcome.diagnostics_pass.get_or_insert(true) &= self.diagnostics_pass(before, &expected, &slab)?;
            }
        }
        Ok(outcome)
    }

    /// Steps on every back end, with and without the optional outputs. Returns the first answer, and
    /// notes each that is not the same.
    fn agreed_answer<T: Float>(
        &self,
        before: &State<T>,
        slab: &Window,
        conserve: bool,
        unequal: &mut BTreeSet<String>,
    ) -> Result<State<T>> {
        let mut first = None;
        for (name, handle) in self.backends.with(self.settings.edition, conserve) {
            for with_outputs in [true, false] {
                let answer = self.call(handle, before.clone(), self.settings.delt, with_outputs, slab)?;
                let fields = answer.unequal_fields(first.as_ref().unwrap_or(&answer));
                if !fields.is_empty() {
                    let conserving = if conserve { ", conserving" } else { "" };
                    let outputs = if with_outputs { ", with diagnostics and rates" } else { "" };
                    unequal.insert(format!("{name}{conserving}{outputs}: {}", fields.join(" ")));
                }
                first.get_or_insert(answer);
            }
        }
        Ok(first.expect("every processor has the scalar back end").state)
    }

    /// The diagnostics are tested on the expected end state, since a residue can switch a radius.
    fn diagnostics_pass<T: Float>(&self, mut state: State<T>, expected: &Fields, slab: &Window) -> Result<bool> {
        for (name, array) in state.volumes_mut().into_iter().filter(|(name, _)| ANSWERS.contains(name)) {
            *array = expected[name].mapv(T::from_f64);
        }
        for (_, handle) in self.backends.with(self.settings.edition, false) {
            let answer = self.call(handle, state.clone(), 0.0, true, slab)?;
            let mut diagnostics = answer.outputs.iter().flat_map(Outputs::named).take(DIAGNOSTICS.len());
            if !diagnostics.all(|(name, got)| pass_rule::diagnostic_passes(name, got, &expected[name])) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn call<T: Float>(
        &self,
        handle: &Wsm5,
        mut state: State<T>,
        dt: f64,
        with_outputs: bool,
        slab: &Window,
    ) -> Result<Answer<T>> {
        let mut outputs = with_outputs.then(|| Outputs::new(state.th.dim().into(), true));
        let mut tile = Tile { constants: self.settings.constants, ..state.tile() };
        if let Some(outputs) = &mut outputs {
            tile = outputs.attach(tile, true);
        }
        handle.step(tile, dt).map_err(|error| self.source.blame(error, slab))?;
        Ok(Answer { state, outputs })
    }
}
