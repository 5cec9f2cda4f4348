//! The memory floor on the CPU: a loop that only reads the volumes, and writes any radii.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;
use wsm5::{Field, Fields, Float};

/// Values of each field that a thread takes at a time.
const BLOCK: usize = 1 << 14;

/// How long it takes to read every value of the input volumes, side by side, and to write the radii if they are there.
pub fn time<T: Float>(fields: &mut Fields<T>, pool: &ThreadPool) -> Duration {
    let (mut inputs, mut radii) = (Vec::new(), Vec::new());
    for (field, array) in fields.fields.iter_mut().filter(|(field, _)| field.is_volume()) {
        let values = array.as_slice_mut().expect("tiled fields are packed");
        if field.is_read() {
            inputs.push(&*values);
        } else if Field::RADII.contains(field) {
            radii.push(values.chunks_mut(BLOCK));
        }
    }
    let block = |start: usize| Block {
        inputs: inputs.iter().map(|values| &values[start..values.len().min(start + BLOCK)]).collect(),
        radii: radii.iter_mut().flat_map(Iterator::next).collect(),
    };
    let mut blocks: Vec<_> = (0..inputs[0].len()).step_by(BLOCK).map(block).collect();
    let start = Instant::now();
    if pool.current_num_threads() == 1 {
        blocks.iter_mut().for_each(Block::stream);
    } else {
        pool.install(|| blocks.par_iter_mut().for_each(Block::stream));
    }
    start.elapsed()
}

struct Block<'a, T> {
    inputs: Vec<&'a [T]>,
    radii: Vec<&'a mut [T]>,
}

impl<T: Float> Block<'_, T> {
    fn stream(&mut self) {
        // A count that is known to the compiler lets it unroll the loop.
        match self.inputs.len() {
            10 => self.stream_so_many::<10>(),
            11 => self.stream_so_many::<11>(),
            count => unreachable!("no scheme reads {count} volumes"),
        }
    }

    fn stream_so_many<const N: usize>(&mut self) {
        let length = self.inputs[0].len();
        let inputs: [&[T]; N] = std::array::from_fn(|n| &self.inputs[n][..length]);
        let sum = |at: usize| inputs.iter().fold(T::default(), |sum, values| sum + values[at]);
        if let [cloud, ice, snow] = &mut self.radii[..] {
            let (cloud, ice, snow) = (&mut cloud[..length], &mut ice[..length], &mut snow[..length]);
            for at in 0..length {
                [cloud[at], ice[at], snow[at]] = [sum(at); 3];
            }
        } else {
            // Counting needs no order of summation, so the compiler makes vectors of it.
            black_box((0..length).fold(0, |count: u32, at| count + u32::from(sum(at) > T::default())));
        }
    }
}
