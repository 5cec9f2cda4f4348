//! What a run of columns does between the scheme's steps: it advects, holds θ, and adds up sums. These tasks let the
//! run's state stay on the GPU, and have the bits of their counterparts in `wsm5-experiment`.
//!
//! All arrays are packed on `(j, k, i)`. A task's threads never wait for each other.

use wsm5_physics::advection::{self, MAX_SUB_STEPS, Number, interpolate};

/// The size of the arrays.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent {
    pub rows: u32,
    pub levels: u32,
    pub width: u32,
}

impl Extent {
    #[inline(always)]
    fn columns(self) -> u32 {
        self.rows * self.width
    }

    #[inline(always)]
    fn cells(self) -> u32 {
        self.columns() * self.levels
    }

    /// The lowest cell of a column, which is counted along the rows.
    #[inline(always)]
    fn ground(self, column: u32) -> u32 {
        column / self.width * self.levels * self.width + column % self.width
    }
}

/// What a run's forcing changes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Forced<T> {
    pub extent: Extent,
    /// So many volumes, one after the other: θ, vapour and each condensate.
    pub fields: u32,
    pub values: *mut T,
    /// The change of each by forcing, per second.
    pub tendencies: *mut T,
    /// All the water that forcing has brought each cell, kg kg⁻¹.
    pub water: *mut f64,
    /// The first of the volumes that is advected: 1 if θ is held.
    pub first_advected: u32,
    pub per_second: T,
}

/// The mean wind of a step, and the layers that it blows through.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flow<T> {
    /// Columns may share a profile. Each starts at its `offsets`, and has a level every `stride` values.
    pub w: *const T,
    pub offsets: *const u32,
    pub stride: u32,
    pub delz: *const T,
    pub dt: T,
    /// Set if a column needs more than [`MAX_SUB_STEPS`].
    pub too_fast: *mut u32,
}

/// One launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Task<T> {
    /// Interpolates the wind between two of its times, and blends it into the step's mean with a `weight`. The first
    /// piece of a step starts the mean.
    Wind { count: u32, mean: *mut T, before: *const T, after: *const T, fraction: T, weight: T, is_first: bool },
    /// Advects each field of each column, and leaves its old values in its tendency.
    Advect(Forced<T>, Flow<T>),
    /// Then turns those into tendencies, and counts the water.
    Tendencies(Forced<T>),
    /// Puts back θ, and the vapour of the lowest level.
    Hold { forced: Forced<T>, theta: *const T, vapour: *const T },
    /// Adds the lowest level of `values`, times a factor, to a sum for each column.
    AddAtGround { extent: Extent, sum: *mut f64, values: *const T, factor: f64 },
    /// Adds `values`, or only their negative parts, to sums that may first `restart` from 0.
    Add { count: u32, sum: *mut f64, values: *const T, negative: bool, restart: bool },
}

impl<T: Number> Task<T> {
    /// The number of threads that it needs.
    #[inline(always)]
    pub fn threads(&self) -> u32 {
        match *self {
            Self::Wind { count, .. } | Self::Add { count, .. } => count,
            Self::Advect(forced, _) => (forced.fields - forced.first_advected) * forced.extent.columns(),
            Self::Tendencies(forced) | Self::Hold { forced, .. } => forced.extent.cells(),
            Self::AddAtGround { extent, .. } => extent.columns(),
        }
    }

    /// Does the work of one thread.
    ///
    /// # Safety
    /// The task's arrays must be valid, and no other thread may have this number.
    #[inline(always)]
    pub unsafe fn run(&self, thread: u32) {
        if thread >= self.threads() {
            return;
        }
        let n = thread as usize;
        // SAFETY: the caller's promise. Each thread writes only its own elements.
        unsafe {
            match *self {
                Self::Wind { mean, before, after, fraction, weight, is_first, .. } => {
                    let w = if before == after {
                        *before.add(n)
                    } else {
                        interpolate([*before.add(n), *after.add(n)], fraction)
                    };
                    *mean.add(n) = if is_first { w } else { interpolate([*mean.add(n), w], weight) };
                }
                Self::Advect(forced, flow) => forced.advect(&flow, thread),
                Self::Tendencies(forced) => {
                    for field in forced.first_advected..forced.fields {
                        let at = forced.start(field) + n;
                        forced.count(field, thread, *forced.values.add(at) - *forced.tendencies.add(at));
                    }
                }
                Self::Hold { forced, theta, vapour } => {
                    forced.put_back(0, thread, *theta.add(n));
                    if thread < forced.extent.columns() {
                        forced.put_back(1, forced.extent.ground(thread), *vapour.add(n));
                    }
                }
                Self::AddAtGround { extent, sum, values, factor } => {
                    *sum.add(n) += (*values.add(extent.ground(thread) as usize)).into() * factor;
                }
                Self::Add { sum, values, negative, restart, .. } => {
                    let (value, so_far): (f64, f64) =
                        ((*values.add(n)).into(), if restart { 0.0 } else { *sum.add(n) });
                    *sum.add(n) = so_far + if negative && value >= 0.0 { 0.0 } else { value };
                }
            }
        }
    }
}

/// Each `unsafe` method needs valid arrays, and elements that no other thread uses.
impl<T: Number> Forced<T> {
    #[inline(always)]
    fn start(&self, field: u32) -> usize {
        field as usize * self.extent.cells() as usize
    }

    /// Counts a change in a cell as forcing.
    #[inline(always)]
    unsafe fn count(&self, field: u32, cell: u32, change: T) {
        // SAFETY: the caller's promise.
        unsafe {
            *self.tendencies.add(self.start(field) + cell as usize) = change * self.per_second;
            if field > 0 {
                *self.water.add(cell as usize) += change.into();
            }
        }
    }

    #[inline(always)]
    unsafe fn put_back(&self, field: u32, cell: u32, held: T) {
        // SAFETY: the caller's promise.
        unsafe { self.count(field, cell, held - self.values.add(self.start(field) + cell as usize).replace(held)) }
    }

    /// Advects one field of one column in place, from the ground up.
    #[inline(always)]
    unsafe fn advect(&self, flow: &Flow<T>, thread: u32) {
        let (extent, zero) = (self.extent, T::from(0.0));
        let (field, column, top) =
            (self.first_advected + thread / extent.columns(), thread % extent.columns(), extent.levels - 1);
        let cell = |k: u32| (extent.ground(column) + k.min(top) * extent.width) as usize;
        // SAFETY: the caller's promise.
        unsafe {
            let (x, old) = (self.values.add(self.start(field)), self.tendencies.add(self.start(field)));
            let (wind, dz) = (flow.w.add(*flow.offsets.add(column as usize) as usize), |k| *flow.delz.add(cell(k)));
            let w = |k: u32| *wind.add((k * flow.stride) as usize);
            // At the top of layer `k`.
            let distance = |k| advection::distance([w(k), w(k + 1)], [dz(k), dz(k + 1)], flow.dt);

            let (mut courant, mut lower, mut is_empty) = (zero, distance(0), true);
            for k in 0..top + 1 {
                let (value, upper) = (*x.add(cell(k)), distance(k.min(top - 1)));
                if 0 < k && k < top {
                    courant = advection::max(courant, advection::courant([lower, upper], dz(k)));
                }
                (*old.add(cell(k)), lower, is_empty) = (value, upper, is_empty && value == zero);
            }
            let sub_steps = advection::sub_steps(courant);
            if sub_steps > MAX_SUB_STEPS {
                return *flow.too_fast = 1;
            }

            for _ in 0..if is_empty { 0 } else { sub_steps } {
                let fraction: T = advection::sub_step_fraction(sub_steps);
                let (mut below, mut here, mut above) = (zero, *x.add(cell(0)), *x.add(cell(1)));
                let (mut slope, mut lower, mut entering) = (zero, zero, zero);
                for k in 0..top {
                    let (next, thickness) = (*x.add(cell(k + 2)), [dz(k), dz(k + 1), dz(k + 2)]);
                    let slope_above = advection::slope([here, above, next], advection::centring(thickness));
                    let (slope_above, upper) = (if k + 1 < top { slope_above } else { zero }, distance(k) * fraction);
                    let offset = advection::offset(upper, [thickness[0], thickness[1]]);
                    let leaving = advection::crossing(upper, offset, [here, above], [slope, slope_above]);
                    if k > 0 {
                        let per_depth = advection::per_depth([lower, upper], thickness[0]);
                        *x.add(cell(k)) =
                            advection::advected([below, here, above], [lower, upper], [entering, leaving], per_depth);
                    }
                    (below, here, above, slope, lower, entering) = (here, above, next, slope_above, upper, leaving);
                }
            }
        }
    }
}

#[cfg(target_arch = "nvptx64")]
macro_rules! entries {
    ($($name:ident $float:ident),+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(task: Task<$float>) {
            use crate::thread::{block, lane, warp, warps};
            // SAFETY: the host launches whole warps on valid arrays, and each thread has a number of its own.
            unsafe { task.run((block() * warps() + warp()) * crate::layout::LANES + lane()) }
        }
    )+};
}

#[cfg(target_arch = "nvptx64")]
entries!(forcing_f32 f32, forcing_f64 f64);
