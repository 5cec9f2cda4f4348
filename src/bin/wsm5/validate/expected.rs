//! The results that a step should give.

use anyhow::Result;
use ndarray::Array2;
use wsm5::State;

use crate::{
    files::{Results, steady_columns},
    pass_rule::{self, ANSWERS, Comparison, Fields, Part},
    peer::Peer,
    window::Window,
};

/// How often a library is rerun to find the columns that sit on a jump.
const RERUNS: u64 = 24;

/// Mixing ratios below this are left to the compiler's flags in WRF.
const TRACE: f32 = 1e-28;

/// Cloud water below this freezes into such a trace of ice.
const CLOUD_TRACE: f32 = 1e-15;

pub enum Expected<'a> {
    File(Box<Results<'a>>),
    Peer(&'a Peer),
}

/// The answers that `results` lacks.
pub fn missing(results: &Results) -> impl Iterator<Item = &'static str> {
    ANSWERS.into_iter().filter(|name| !results.names.contains(name))
}

impl Expected<'_> {
    /// The fields after the step in `window`, and its steady columns.
    pub fn after(&self, before: &State<f32>, dt: f64, window: &Window) -> Result<(Fields, Array2<bool>)> {
        match self {
            Self::File(results) => Ok((results.read(window)?, steady_columns(results.steady.as_ref(), window)?)),
            Self::Peer(peer) => ask(peer, before, dt),
        }
    }

    pub fn is_f64(&self) -> bool {
        matches!(self, Self::File(results) if results.is_f64())
    }
}

/// The library's answer, and the columns in which it keeps to that answer when the last bits of the input change.
fn ask(peer: &Peer, before: &State<f32>, dt: f64) -> Result<(Fields, Array2<bool>)> {
    let answer = |mut state: State<f32>| peer.step(&mut state, dt).map(|_| pass_rule::fields(&state));
    let expected = answer(before.clone())?;
    let mut steady = Array2::from_elem(before.rain.dim(), true);
    let inputs = pass_rule::fields(before);
    for seed in 0..RERUNS {
        let nudged = nudged(before, seed);
        let part =
            Part { before: &inputs, got: &answer(nudged)?, expected: &expected, steady: &steady, corner: [0, 0] };
        steady &= &!Comparison::new(&ANSWERS).add(&part);
    }
    Ok((expected, steady))
}

/// The input with traces set to zero (seed 0) or raised until they count (seed 1), or with each last bit moved at random.
fn nudged(input: &State<f32>, seed: u64) -> State<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut nudged = input.clone();
    for (name, field) in nudged.volumes_mut() {
        let trace = if name == "qc" { CLOUD_TRACE } else { TRACE };
        field.mapv_inplace(|value| match seed {
            _ if value <= 0.0 => value,
            0 if value < trace => 0.0,
            1 if value < trace => trace,
            _ => [value.next_down(), value, value.next_up()][random.usize(..3)],
        });
    }
    nudged
}
