//! Vertical advection of a row of columns on the CPU, by the [formulas](wsm5_physics::advection) that the GPU uses too.
//!
//! A row lies level by level in one slice, so a cell's neighbours are `width` before and after it. Each loop here
//! runs over the whole slice, and so fills the vectors whether the row has one column or a thousand. All must be
//! inlined into the function that has the instruction set.

// Indexing several slices of one length reads best, and vectorises.
#![allow(clippy::needless_range_loop)]

use wsm5::Float;
use wsm5_physics::advection;

/// The motion of a row of at least three levels during one step.
pub struct Motion<T> {
    width: usize,
    /// At each interface, how far the air moves in the step, m.
    whole: Vec<T>,
    /// For each column, the sub-steps that keep its Courant number within 1.
    sub_steps: Vec<u32>,
    /// At each interface, d: how far the air moves in this sub-step, m.
    distance: Vec<T>,
    /// At each interface, from the middle of the layer upwind to the middle of what crosses, as a share of that layer.
    offset: Vec<T>,
    /// For each inner cell, its thickness over the distance between its neighbours' middles.
    centring: Vec<T>,
    /// For each inner cell, 1/(Δz − (d⁺ − d⁻)/2).
    per_depth: Vec<T>,
    /// For each cell, the change of x from its bottom to its top.
    slope: Vec<T>,
    /// At each interface, the mean x of what crosses.
    crossing: Vec<T>,
    /// A value for each inner cell.
    inner: Vec<T>,
}

impl<T: Float> Motion<T> {
    pub fn new(levels: usize, width: usize) -> Self {
        let zeros = |levels: usize| vec![T::default(); levels * width];
        let [whole, distance, offset, crossing] = [levels - 1; 4].map(zeros);
        let [centring, per_depth, inner] = [levels - 2; 3].map(zeros);
        let (sub_steps, slope) = (vec![0; width], zeros(levels));
        Self { width, whole, sub_steps, distance, offset, centring, per_depth, slope, crossing, inner }
    }

    /// Takes the wind `w` at the layers' middles, and returns the most sub-steps that a column needs: 0 in still air.
    #[inline(always)]
    pub fn start(&mut self, w: &[T], delz: &[T], dt: T) -> u32 {
        let (width, interfaces, cells) = (self.width, self.whole.len(), self.inner.len());
        let ([w_below, w_above], [dz_below, dz_above]) =
            (levels(w, width, interfaces), levels(delz, width, interfaces));
        for n in 0..interfaces {
            self.whole[n] = advection::distance([w_below[n], w_above[n]], [dz_below[n], dz_above[n]], dt);
        }

        let ([lower, upper], [below, dz, above]) = (levels(&self.whole, width, cells), levels(delz, width, cells));
        let (courant, centring) = (&mut self.inner[..cells], &mut self.centring[..cells]);
        for n in 0..cells {
            courant[n] = advection::courant([lower[n], upper[n]], dz[n]);
            centring[n] = advection::centring([below[n], dz[n], above[n]]);
        }
        let (most, higher) = courant.split_at_mut(width);
        for level in higher.chunks_exact(width) {
            most.iter_mut().zip(level).for_each(|(most, &number)| *most = advection::max(*most, number));
        }
        self.sub_steps.iter_mut().zip(most).for_each(|(count, &mut most)| *count = advection::sub_steps(most));
        self.sub_steps.iter().copied().max().unwrap_or(0)
    }

    /// Prepares a sub-step, counted from 0. A column that has had all its own stands still.
    #[inline(always)]
    pub fn prepare(&mut self, sub_step: u32, delz: &[T]) {
        let (width, interfaces, cells) = (self.width, self.whole.len(), self.inner.len());
        let shares = &mut self.inner[..width];
        for (share, &count) in shares.iter_mut().zip(&self.sub_steps) {
            *share = if sub_step < count { advection::sub_step_fraction(count) } else { T::default() };
        }
        for (distance, whole) in self.distance.chunks_exact_mut(width).zip(self.whole.chunks_exact(width)) {
            for i in 0..width {
                distance[i] = whole[i] * shares[i];
            }
        }

        let ([below, above], d, offset) =
            (levels(delz, width, interfaces), &self.distance[..interfaces], &mut self.offset[..interfaces]);
        for n in 0..interfaces {
            offset[n] = advection::offset(d[n], [below[n], above[n]]);
        }
        let ([lower, upper], [_, dz]) = (levels(d, width, cells), levels(delz, width, cells));
        let per_depth = &mut self.per_depth[..cells];
        for n in 0..cells {
            per_depth[n] = advection::per_depth([lower[n], upper[n]], dz[n]);
        }
    }

    /// Moves `x` through the sub-step.
    #[inline(always)]
    pub fn carry(&mut self, x: &mut [T]) {
        let (width, interfaces, cells) = (self.width, self.whole.len(), self.inner.len());
        let [below, here, above] = levels(x, width, cells);
        let (slope, centring) = (&mut self.slope[width..][..cells], &self.centring[..cells]);
        for n in 0..cells {
            slope[n] = advection::slope([below[n], here[n], above[n]], centring[n]);
        }

        let ([x_below, x_above], [s_below, s_above]) =
            (levels(x, width, interfaces), levels(&self.slope, width, interfaces));
        let (d, offset, crossing) =
            (&self.distance[..interfaces], &self.offset[..interfaces], &mut self.crossing[..interfaces]);
        for n in 0..interfaces {
            crossing[n] = advection::crossing(d[n], offset[n], [x_below[n], x_above[n]], [s_below[n], s_above[n]]);
        }

        let ([d_lower, d_upper], [x_lower, x_upper]) = (levels(d, width, cells), levels(crossing, width, cells));
        let (new, per_depth) = (&mut self.inner[..cells], &self.per_depth[..cells]);
        for n in 0..cells {
            let (distances, crossing) = ([d_lower[n], d_upper[n]], [x_lower[n], x_upper[n]]);
            new[n] = advection::advected([below[n], here[n], above[n]], distances, crossing, per_depth[n]);
        }
        x[width..][..cells].copy_from_slice(new);
    }
}

/// `length` values of a row from its lowest level on, the same from the next level on, and so on.
#[inline(always)]
fn levels<T, const N: usize>(row: &[T], width: usize, length: usize) -> [&[T]; N] {
    let mut shifted = [row; N];
    for k in 0..N {
        shifted[k] = &row[k * width..][..length];
    }
    shifted
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Motion;

    /// One step of one column.
    fn advect(x: &mut [f64], w: &[f64], delz: &[f64], dt: f64) {
        let mut motion = Motion::new(x.len(), 1);
        for sub_step in 0..motion.start(w, delz, dt) {
            motion.prepare(sub_step, delz);
            motion.carry(x);
        }
    }

    /// The mean error in a smooth front after 400 s in w = z/1000 s, on layers that thicken upwards.
    fn error_on(levels: usize, courant: f64) -> f64 {
        let interface = |k: usize| 10_000.0 * (0.3 + 0.7 * k as f64 / levels as f64) * k as f64 / levels as f64;
        let z: Vec<_> = (0..levels).map(|k| (interface(k) + interface(k + 1)) / 2.0).collect();
        let delz: Vec<_> = (0..levels).map(|k| interface(k + 1) - interface(k)).collect();
        let w: Vec<_> = z.iter().map(|z| z / 1000.0).collect();
        let front = |z: f64| ((z - 3500.0) / 500.0).tanh();
        let mut x: Vec<_> = z.iter().map(|&z| front(z)).collect();
        let steps = (0.25 * levels as f64 / courant).ceil();
        (0..steps as usize).for_each(|_| advect(&mut x, &w, &delz, 400.0 / steps));
        x.iter().zip(&z).map(|(x, z)| (x - front(z * (-0.4f64).exp())).abs()).sum::<f64>() / levels as f64
    }

    #[test]
    fn it_is_of_second_order_on_uneven_layers_in_a_stretching_wind_with_and_without_sub_steps() {
        for courant in [0.1, 0.9, 5.0] {
            let (coarse, fine) = (error_on(400, courant), error_on(800, courant));
            assert!(coarse / fine > 3.7 && fine < 1e-4, "{coarse:e} and {fine:e} at {courant}");
        }
    }

    #[test]
    fn a_line_stays_a_line_on_ragged_layers() {
        let delz: Vec<_> = (0..30).map(|k| [20.0, 170.0, 45.0, 300.0][k % 4]).collect();
        let z: Vec<_> = (0..30).map(|k| delz[..k].iter().sum::<f64>() + delz[k] / 2.0).collect();
        for w in [-7.0, 7.0] {
            let mut x = z.clone();
            advect(&mut x, &[w; 30], &delz, 10.0);
            (10..20).for_each(|k| assert!((x[k] - (z[k] - 10.0 * w)).abs() < 1e-9, "{} at {k}", x[k]));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_profile_that_rises_still_does_and_its_ends_stay(
            layers in vec((0.0..1.0f64, -30.0..30.0f64, 5.0..500.0f64), 3..40), dt in 0.0..100.0,
        ) {
            let mut x: Vec<_> = layers.iter().map(|layer| layer.0.powi(8)).collect();
            x.sort_by(f64::total_cmp);
            let (w, delz): (Vec<_>, Vec<_>) = layers.iter().map(|layer| (layer.1, layer.2)).unzip();
            let ends = (x[0], x[x.len() - 1]);
            advect(&mut x, &w, &delz, dt);
            prop_assert_eq!(ends, (x[0], x[x.len() - 1]));
            prop_assert!(x.windows(2).all(|pair| pair[0] <= pair[1] + 1e-15), "{x:?}");
        }

        #[test]
        fn a_uniform_wind_keeps_the_sum_and_makes_no_new_extreme(
            cloud in vec(0.0..1.0f64, 10), delz in vec(50.0..200.0f64, 50), w in -20.0..20.0,
        ) {
            let mut x = [&[0.0; 20][..], &cloud, &[0.0; 20]].concat();
            let sum = |x: &[f64]| x.iter().zip(&delz).map(|(x, dz)| x * dz).sum::<f64>();
            let (before, peak) = (sum(&x), cloud.iter().copied().fold(0.0, f64::max));
            advect(&mut x, &[w; 50], &delz, 30.0);
            prop_assert!((sum(&x) / before - 1.0).abs() < 1e-13 && x.iter().all(|x| (0.0..=peak).contains(x)));
        }
    }
}
