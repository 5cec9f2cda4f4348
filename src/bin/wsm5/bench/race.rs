//! Who is timed, and how: in turns, so that a busy machine slows all alike.

use std::time::{Duration, Instant};

use anyhow::Result;
use ndarray::Array2;
use rayon::ThreadPoolBuilder;
use wsm5::{Backend, Float, Options, Processor, State, Tile, Wsm5};

use super::{floor, gpu, report::Row};
use crate::{
    files::Settings,
    flags::Hardware,
    info::describe,
    pass_rule::{self, ANSWERS, Comparison, Part},
    peer::Peer,
};

pub struct Race<'a, T> {
    pub input: &'a State<T>,
    pub settings: Settings,
    pub hardware: &'a Hardware,
    pub repeats: usize,
}

/// A row, and what makes one call on arrays that hold the input and returns how long it took.
pub type Entrant<'a, T> = (Row, Box<dyn FnMut(&mut State<T>) -> Result<Duration> + 'a>);

impl<T: Float> Race<'_, T> {
    pub fn run(&self, peer: Option<&Peer>) -> Result<Vec<Row>> {
        let options = self.hardware.options(self.settings.edition, self.settings.conserve);
        // This comes first, so that a bad column never reaches a library that checks nothing.
        let mut state = self.input.clone();
        let cpu = handle(options, Backend::Cpu, options.threads)?;
        self.step(&cpu, &mut state)?;

        let mut entrants: Vec<Entrant<T>> = Vec::new();
        if let Some(peer) = peer {
            self.warn_if_answers_differ(peer, &cpu)?;
            let input = self.input.cast::<f32>();
            let mut own = input.clone();
            let call = move |_: &mut State<T>| {
                restore(&mut own, &input);
                peer.step(&mut own, self.settings.delt)
            };
            entrants.push((Row::new("against", peer.name.clone(), None), Box::new(call)));
        }
        let mut counts = vec![self.hardware.threads.unwrap_or(1), options.threads];
        counts.dedup();
        for &threads in counts.iter().filter(|_| options.backend != Backend::Gpu) {
            let cpu = handle(options, Backend::Cpu, threads)?;
            let row = Row::new("cpu", describe(Processor::Cpu(cpu.simd()), threads), Some(threads));
            entrants.push((row, Box::new(move |state| self.step(&cpu, state))));
            let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
            let read = move |state: &mut State<T>| Ok(floor::time_reading(state, &pool));
            entrants.push((
                Row::new("cpu_floor", "  floor: only reading the ten fields".into(), Some(threads)),
                Box::new(read),
            ));
        }
        let mut device_rows = Vec::new();
        if let Some(gpu) = gpu::start(options)? {
            device_rows.extend(self.on_device(&gpu, &mut state)?);
            for threads in counts {
                entrants.extend(self.gpu_entrants(options, threads, &mut state)?);
            }
        }

        // The first turn warms each entrant up, and is not counted.
        for turn in 0..=self.repeats {
            for (row, call) in &mut entrants {
                restore(&mut state, self.input);
                let time = call(&mut state)?;
                row.times.extend((turn > 0).then_some(time));
            }
        }
        Ok(entrants.into_iter().map(|(row, _)| row).chain(device_rows).collect())
    }

    pub fn step(&self, handle: &Wsm5, state: &mut State<T>) -> Result<Duration> {
        let tile = Tile { constants: self.settings.constants, ..state.tile() };
        let start = Instant::now();
        handle.step(tile, self.settings.delt)?;
        Ok(start.elapsed())
    }

    /// Judges a sample of the columns by the pass rule, sparing some for the scheme's jumps: a twentieth,
    /// or a third where residues carry over from one minor step to the next.
    fn warn_if_answers_differ(&self, peer: &Peer, cpu: &Wsm5) -> Result<()> {
        let (rows, _, width) = self.input.th.dim();
        let sample = self
            .input
            .gathered(rows.min(64), width.min(64), |j, i| (j * rows / rows.min(64), i * width / width.min(64)));
        let (mut ours, mut theirs) = (sample.clone(), sample.cast());
        self.step(cpu, &mut ours)?;
        peer.step(&mut theirs, self.settings.delt)?;

        let (before, got, expected) =
            (pass_rule::fields(&sample), pass_rule::fields(&theirs), pass_rule::fields(&ours));
        let steady = Array2::from_elem(sample.rain.dim(), true);
        let mut comparison = Comparison::new(&ANSWERS);
        comparison.add(&Part { before: &before, got: &got, expected: &expected, steady: &steady, corner: [0, 0] });
        let spared = if self.settings.delt < pass_rule::ONE_MINOR_STEP { 20 } else { 3 };
        if comparison.failed * spared > comparison.columns || comparison.fields.iter().any(|field| !field.finite) {
            let Comparison { failed, columns, .. } = comparison;
            eprintln!(
                "wsm5: warning: the answers of {} differ from {}'s in {failed} of {columns} columns, as another edition's would",
                peer.name, self.settings.edition
            );
        }
        Ok(())
    }
}

pub fn handle(mut options: Options, backend: Backend, threads: usize) -> Result<Wsm5, wsm5::Error> {
    (options.backend, options.threads) = (backend, threads);
    Wsm5::new(options)
}

/// Copies the input back, in place.
pub fn restore<T: Float>(state: &mut State<T>, input: &State<T>) {
    for ((_, to), (_, from)) in state.volumes_mut().into_iter().zip(input.volumes()) {
        to.assign(from);
    }
    for ((_, to), (_, from)) in state.surfaces_mut().into_iter().zip(input.surfaces()) {
        to.assign(from);
    }
}
