//! What changes a column besides the scheme: the updraft, and the holding of θ.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use ndarray::{Array2, Array3, Axis, Zip};
use wsm5::{Error, Field, Fields, Float, Wsm5};
use wsm5_physics::advection::MAX_SUB_STEPS;

use super::advection::Motion;
use super::{Updraft, species};
use crate::maps::map_of;

/// A thread is not worth waking for fewer cells than this.
const CELLS_FOR_A_THREAD: usize = 20_000;

pub struct Forcing<T> {
    pub updraft: Option<Updraft<T>>,
    /// θ, and the lowest level's vapour, if they are held.
    pub held: Option<(Array3<T>, Array2<T>)>,
    /// What this step's forcing did to θ and to each species, per second.
    pub tendencies: BTreeMap<Field, Array3<T>>,
    /// All the water that it has brought each cell, kg kg⁻¹.
    pub water: Array3<f64>,
}

/// One row's part of the arrays.
struct ForcedRow<'a, T> {
    j: usize,
    delz: &'a [T],
    water: &'a mut [f64],
    /// Each field that moves, with its values and its tendency.
    moving: Vec<(Field, &'a mut [T], &'a mut [T])>,
}

impl<T: Float> Forcing<T> {
    pub fn new(fields: &Fields<T>, updraft: Option<Updraft<T>>, hold_theta: bool) -> Self {
        let held = || (fields[Field::Th].clone(), fields[Field::Q].index_axis(Axis(1), 0).to_owned());
        let forced = [Field::Th].into_iter().chain(species(fields.scheme()));
        let tendencies = map_of(forced.map(|field| (field, Array3::default(fields.dim()))));
        Self { updraft, held: hold_theta.then(held), tendencies, water: Array3::zeros(fields.dim()) }
    }

    /// Advects for `dt` seconds, with the mean wind over the `span` of the updraft's clock.
    pub fn advect(&mut self, handle: &Wsm5, fields: &mut Fields<T>, span: [f64; 2], dt: f64) -> Result<(), Error> {
        let (rows, levels, width) = fields.dim();
        let plane = levels * width;
        let Some(updraft) = self.updraft.as_ref().filter(|_| levels >= 3 && rows * plane > 0) else { return Ok(()) };

        let (mut delz, mut moving) = (&[][..], Vec::new());
        let mut tendencies = self.tendencies.iter_mut().peekable();
        for (&field, values) in &mut fields.fields {
            match tendencies.next_if(|(forced, _)| **forced == field) {
                Some(_) if field == Field::Th && self.held.is_some() => {}
                Some((_, tendency)) => {
                    moving.push((field, packed(values).chunks_mut(plane).zip(packed(tendency).chunks_mut(plane))));
                }
                None if field == Field::Delz => delz = packed(values),
                None => {}
            }
        }
        let planes = delz.chunks(plane).zip(packed(&mut self.water).chunks_mut(plane)).enumerate();
        let queue = Mutex::new(planes.map(|(j, (delz, water))| {
            let next = moving.iter_mut().filter_map(|(field, rows)| rows.next().map(|(x, rate)| (*field, x, rate)));
            ForcedRow { j, delz, water, moving: next.collect() }
        }));
        let next_row = || queue.lock().expect("no row panics").next();

        let (cpu, most) = (handle.cpu(), AtomicU32::new(0));
        cpu.on_threads(rows.min(rows * plane / CELLS_FOR_A_THREAD), || {
            let (mut motion, mut w) = (Motion::new(levels, width), Array2::default((levels, width)));
            while let Some(row) = next_row() {
                updraft.mean(span, row.j, w.view_mut());
                let sub_steps = cpu.vectorised(
                    #[inline(always)]
                    || row.advect(&mut motion, w.as_slice().expect("it is packed"), dt),
                );
                most.fetch_max(sub_steps, Ordering::Relaxed);
            }
        });
        if most.into_inner() > MAX_SUB_STEPS {
            let cause = format!("the updraft crosses more than {MAX_SUB_STEPS} layers in a step; take a shorter one");
            return Err(Error::Argument(cause));
        }
        Ok(())
    }

    /// Puts back what is held, after a step of `dt` seconds. That counts as advection.
    pub fn hold(&mut self, fields: &mut Fields<T>, dt: f64) {
        let Some((th, q)) = &self.held else { return };
        let per_second = per_second::<T>(dt);
        let [th_rate, q_rate] = {
            let mut tendencies = self.tendencies.values_mut();
            [(); 2].map(|()| tendencies.next().expect("θ and vapour come first"))
        };
        Zip::from(&mut fields[Field::Th]).and(th).and(th_rate).for_each(|now, &held, rate| {
            (*rate, *now) = ((held - *now) * per_second, held);
        });
        let lowest = Zip::from(fields[Field::Q].index_axis_mut(Axis(1), 0)).and(q);
        let booked = lowest.and(q_rate.index_axis_mut(Axis(1), 0)).and(self.water.index_axis_mut(Axis(1), 0));
        booked.for_each(|now, &held, rate, water| {
            *water += (held - *now).into();
            (*rate, *now) = ((held - *now) * per_second, held);
        });
    }
}

impl<T: Float> ForcedRow<'_, T> {
    /// Returns the most sub-steps that a column needs. If those are too many it does nothing.
    #[inline(always)]
    fn advect(self, motion: &mut Motion<T>, w: &[T], dt: f64) -> u32 {
        let zero = T::default();
        let sub_steps = motion.start(w, self.delz, T::from_f64(dt));
        let is_moving = (1..=MAX_SUB_STEPS).contains(&sub_steps);
        // Until the end, a tendency's place keeps the values from before.
        let mut moving = Vec::with_capacity(self.moving.len());
        for (field, x, tendency) in self.moving {
            if is_moving && x.iter().fold(false, |any, &x| any | (x != zero)) {
                tendency.copy_from_slice(x);
                moving.push((field, x, tendency));
            } else {
                tendency.fill(zero);
            }
        }
        for sub_step in 0..if is_moving { sub_steps } else { 0 } {
            motion.prepare(sub_step, self.delz);
            for (_, x, _) in &mut moving {
                motion.carry(x);
            }
        }
        let per_second = per_second::<T>(dt);
        for (field, x, tendency) in moving {
            if field != Field::Th {
                for ((water, &x), &before) in self.water.iter_mut().zip(&*x).zip(&*tendency) {
                    *water += (x - before).into();
                }
            }
            for (tendency, &x) in tendency.iter_mut().zip(&*x) {
                *tendency = (x - *tendency) * per_second;
            }
        }
        sub_steps
    }
}

/// 1/`dt`, or 0 for a step of no length.
pub fn per_second<T: Float>(dt: f64) -> T {
    T::from_f64(if dt > 1e-30 { 1.0 / dt } else { 0.0 })
}

fn packed<V>(array: &mut Array3<V>) -> &mut [V] {
    array.as_slice_mut().expect("a run packs its arrays")
}
