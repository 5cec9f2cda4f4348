//! Deciding whether to sort out the clear air of a chunk before it goes to the GPU.

use wsm5_physics::layout::RawArrays;

/// Where most cells need a step, a survey costs more than it saves. Only a few chunks then get one, to notice when the
/// sky clears.
pub struct Cloudiness {
    /// A running mean of the share of the cells that had to be sent.
    share: f64,
    chunks: usize,
}

impl Default for Cloudiness {
    fn default() -> Self {
        Self { share: Self::UNSETTLED, chunks: 0 }
    }
}

impl Cloudiness {
    /// The share from which chunks are better sent whole.
    const OVERCAST: f64 = 0.6;
    /// The mean at the start, and its upper bound after a chunk with little cloud. From here, two cloudy chunks in a
    /// row make it overcast.
    const UNSETTLED: f64 = 0.45;

    pub fn calls_for_survey(&mut self) -> bool {
        self.chunks += 1;
        self.share < Self::OVERCAST || self.chunks.is_multiple_of(32)
    }

    pub fn note<T>(&mut self, sent: &RawArrays<T>, chunk: &RawArrays<T>) {
        let share = (sent.columns() * sent.levels) as f64 / (chunk.columns() * chunk.levels) as f64;
        self.share += (share - self.share) / 4.0;
        if share < Self::UNSETTLED {
            self.share = self.share.min(Self::UNSETTLED);
        }
    }
}
