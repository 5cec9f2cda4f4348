//! Times the variants of a call by turns, so that a busy machine slows all alike.

use anyhow::Result;
use ndarray::Array2;
use rayon::ThreadPoolBuilder;
use wsm5::{Backend, Field, Fields, Float, Processor, Wsm5};
use wsm5_reference::pass_rule::{self, Comparison, Part};

use super::benchmark::{Benchmark, TimedVariant, handle, restore};
use super::report::Timing;
use super::{floor, gpu};
use crate::info::describe;
use crate::peer::Peer;
use crate::print;

impl<T: Float> Benchmark<'_, T> {
    pub fn run(&self, peer: Option<&Peer>) -> Result<Vec<Timing>> {
        let options = self.hardware.options(&self.settings);
        // This comes first, so that a bad column never reaches a library that checks nothing.
        let mut state = self.outputs.added_to(self.input.clone());
        let cpu = handle(options, Backend::Cpu, options.threads)?;
        self.step(&cpu, &mut state)?;

        let mut variants: Vec<TimedVariant<T>> = Vec::new();
        if let Some(peer) = peer {
            self.warn_if_answers_differ(peer, &cpu)?;
            let input = self.input.cast::<f32>();
            let mut own = input.clone();
            let call = move |_: &mut Fields<T>| {
                restore(&mut own, &input);
                peer.step(&mut own, self.settings.delt)
            };
            let lacking = if self.outputs.is_empty() { String::new() } else { format!(", without {}", self.outputs) };
            variants.push((Timing::new("against", format!("{}{lacking}", peer.name), None), Box::new(call)));
        }
        let mut counts = vec![self.hardware.threads.unwrap_or(1), options.threads];
        counts.dedup();
        for &threads in counts.iter().filter(|_| options.backend != Backend::Gpu) {
            let cpu = handle(options, Backend::Cpu, threads)?;
            let row = Timing::new("cpu", describe(Processor::Cpu(cpu.simd()), threads), Some(threads));
            variants.push((row, Box::new(move |state| self.step(&cpu, state))));
            variants.push(self.floor(threads)?);
            if !self.outputs.is_empty() {
                let cpu = handle(options, Backend::Cpu, threads)?;
                let row = Timing::new("cpu_plain", format!("  without {}", self.outputs), Some(threads));
                variants.push((row, Box::new(move |state| self.time(&cpu, self.arrays(state, false)))));
            }
        }
        let mut device_rows = Vec::new();
        if let Some(gpu) = gpu::start(options)? {
            device_rows.extend(self.on_device(&gpu, &mut state)?);
            for threads in counts {
                variants.extend(self.gpu_variants(options, threads, &mut state)?);
            }
        }

        // The first turn warms each variant up, and is not counted.
        let progress = print::progress(((self.repeats + 1) * variants.len()) as u64);
        for turn in 0..=self.repeats {
            for (row, call) in &mut variants {
                restore(&mut state, self.input);
                let time = call(&mut state)?;
                row.times.extend((turn > 0).then_some(time));
                progress.inc(1);
            }
        }
        Ok(variants.into_iter().map(|(row, _)| row).chain(device_rows).collect())
    }

    fn floor(&self, threads: usize) -> Result<TimedVariant<'_, T>> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        let count = self.input.fields.keys().filter(|field| field.is_volume()).count();
        let writing = if self.outputs.has(Field::ReCloud) { " and writing 3" } else { "" };
        let row = Timing::new("cpu_floor", format!("  floor: only reading {count} fields{writing}"), Some(threads));
        Ok((row, Box::new(move |state| Ok(floor::time(state, &pool)))))
    }

    /// Judges a sample of the columns by the pass rule, sparing some for the scheme's jumps: a twentieth,
    /// or a third where residues carry over from one minor step to the next.
    fn warn_if_answers_differ(&self, peer: &Peer, cpu: &Wsm5) -> Result<()> {
        let (rows, _, width) = self.input.dim();
        let sample = self
            .input
            .gathered(rows.min(64), width.min(64), |j, i| (j * rows / rows.min(64), i * width / width.min(64)));
        let (mut ours, mut theirs) = (sample.clone(), sample.cast());
        self.step(cpu, &mut ours)?;
        peer.step(&mut theirs, self.settings.delt)?;

        let (before, got, expected, delt) = (&sample.cast(), &theirs.cast(), &ours.cast(), self.settings.delt);
        let steady = &Array2::from_elem((rows.min(64), width.min(64)), true);
        let mut comparison = Comparison::new(pass_rule::answers(self.settings.scheme));
        let [before, got, expected] = [before, got, expected].map(|arrays| &arrays.fields);
        comparison.add(&Part { before, got, expected, rates: None, delt, steady, corner: [0, 0] });
        let spared = if delt < pass_rule::ONE_MINOR_STEP { 20 } else { 3 };
        if comparison.failed * spared > comparison.columns || comparison.fields.iter().any(|field| !field.is_finite()) {
            let Comparison { failed, columns, .. } = comparison;
            print::warning(format!(
                "the answers of {} differ from {}'s in {failed} of {columns} columns, as those of another edition or \
                 of other parameters would",
                peer.name,
                self.settings.physics()
            ));
        }
        Ok(())
    }
}
