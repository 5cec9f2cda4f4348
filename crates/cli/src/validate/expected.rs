//! The results that a step should give.

use anyhow::Result;
use ndarray::Array2;
use wsm5::{Field, Fields};
use wsm5_reference::pass_rule::{self, Comparison, Part};

use crate::files::{Dataset, Results, Source};
use crate::peer::Peer;
use crate::refusal::refuse;
use crate::window::Window;

/// How often a library is rerun to find the columns that sit on one of the scheme's thresholds.
const RERUNS: u64 = 24;

/// In WRF, the effect of a mixing ratio below this depends on the compiler's flags.
const TRACE: f32 = 1e-28;

/// Cloud water below this freezes into such a trace of ice.
const CLOUD_TRACE: f32 = 1e-15;

pub enum Expected<'a> {
    File(Box<Results<'a>>),
    Peer(&'a Peer),
}

impl<'a> Expected<'a> {
    /// The results in a file, which must answer the case in `source`.
    pub fn in_file(answers: &'a Dataset, source: &Source) -> Result<Self> {
        let results = Results::new(answers, None)?;
        let missing = pass_rule::answers(source.scheme()).filter(|&field| !results.has(field));
        let missing: Vec<_> = missing.map(Field::name).collect();
        if !missing.is_empty() {
            refuse!("{}: missing variables that expected results need: {}", answers.name, missing.join(", "));
        }
        if results.shape != source.shape {
            let (name, shape) = (&answers.name, results.shape);
            refuse!("mismatched shapes: {} has {}, but {name} has {shape}", source.file.name, source.shape);
        }
        Ok(Self::File(Box::new(results)))
    }

    /// The fields after the step in `window`, and its steady columns.
    pub fn after(&self, before: &Fields<f32>, dt: f64, window: &Window) -> Result<(Fields<f64>, Array2<bool>)> {
        match self {
            Self::File(results) => Ok((results.read(window, &results.quantities)?, results.steady_columns(window)?)),
            Self::Peer(peer) => answer_of_library(peer, before, dt),
        }
    }

    /// Whether there are expected values of this diagnostic.
    pub fn has(&self, diagnostic: Field) -> bool {
        matches!(self, Self::File(results) if results.has(diagnostic))
    }

    pub fn is_f64(&self) -> bool {
        matches!(self, Self::File(results) if results.is_f64())
    }
}

/// The library's answer, and the columns in which that answer survives when the last bits of the input change.
fn answer_of_library(peer: &Peer, before: &Fields<f32>, delt: f64) -> Result<(Fields<f64>, Array2<bool>)> {
    let answer = |mut fields: Fields<f32>| peer.step(&mut fields, delt).map(|_| fields.cast());
    let (inputs, expected, (rows, _, width)) = (before.cast(), answer(before.clone())?, before.dim());
    let mut steady = Array2::from_elem((rows, width), true);
    for seed in 0..RERUNS {
        let got = answer(perturbed(before, seed))?;
        let part = Part {
            before: &inputs.fields,
            got: &got.fields,
            expected: &expected.fields,
            rates: None,
            delt,
            steady: &steady,
            corner: [0, 0],
        };
        steady &= &!Comparison::new(pass_rule::answers(before.scheme())).add(&part);
    }
    Ok((expected, steady))
}

/// The input with traces set to zero (seed 0) or raised until they count (seed 1), or with each last bit moved at random.
fn perturbed(input: &Fields<f32>, seed: u64) -> Fields<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut perturbed = input.clone();
    for (&field, values) in perturbed.fields.iter_mut().filter(|(field, _)| field.is_volume()) {
        let trace = if field == Field::Qc { CLOUD_TRACE } else { TRACE };
        values.mapv_inplace(|value| match seed {
            _ if value <= 0.0 => value,
            0 if value < trace => 0.0,
            1 if value < trace => trace,
            _ => [value.next_down(), value, value.next_up()][random.usize(..3)],
        });
    }
    perturbed
}
