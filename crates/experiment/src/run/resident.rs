//! A copy of a run's arrays on the GPU, and its steps there.
//!
//! The run's own arrays change only when a copy has come back whole. So if the GPU fails, the run can go on from them.

use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

use ndarray::{Array2, Array3, ArrayRef, Dimension};
use wsm5::{Error, Field, Float, RawArrays, Role, Workspace};
use wsm5_kernels::forcing::{Extent, Flow, Forced, Task};

use super::Run;
use crate::forcing::per_second;
use crate::maps::map_of;
use crate::updraft::clock;
use crate::variables::{PRECIPITATION_KINDS, REFLECTIVITY};
use crate::{Term, species};

/// The sums of a run that steps add to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sum {
    Precipitation(Field),
    AdvectedWater,
    OverRun(Term),
    SinceRecord(Term),
    Reversed(Term),
}

/// Every pointer is to the workspace's memory, and to as many values as the run's own array has.
pub struct Resident<'a, T> {
    gpu: Box<dyn Workspace<T> + 'a>,
    /// With the reflectivity, if the run has a history.
    tile: RawArrays<T>,
    forced: Forced<T>,
    /// The table of the wind at all its times, and the advection's arguments, which hold one step's mean of it.
    wind: Option<(*const T, Flow<T>)>,
    /// θ and the lowest level's vapour, if they are held.
    held: Option<(*const T, *const T)>,
    sums: BTreeMap<Sum, *mut f64>,
    /// Since the start of the run.
    pub steps_taken: u32,
}

impl<'a, T: Float> Resident<'a, T> {
    /// Copies a run to the GPU. It must have taken its first step, which alone adjusts the air and books negatives.
    pub fn upload(mut gpu: Box<dyn Workspace<T> + 'a>, run: &mut Run<T>) -> Result<Self, Error> {
        let (device, settings, (rows, levels, width)) = (&mut *gpu, run.plan.settings, run.fields.dim());
        let (cells, mut tile) = (rows * levels * width, RawArrays::new(rows, levels, width));

        let fields = forced_fields(run).count();
        let values: *mut T = allocate(device, fields * cells)?;
        for (n, field) in forced_fields(run).enumerate() {
            tile[field] = copy_to(device, values.wrapping_add(n * cells), &run.fields[field])?;
        }
        for field in Field::of(settings.scheme).filter(|field| field.role() != Role::State) {
            tile[field] = match field.role() {
                Role::Diagnostic if field == REFLECTIVITY && run.plan.history.is_some() => allocate(device, cells)?,
                Role::Diagnostic => null_mut(),
                _ => upload(device, &run.fields[field])?,
            };
        }
        for &rate in run.fields.rates.keys() {
            tile[rate] = allocate(device, cells)?;
        }
        if let Some(parameters) = &mut run.parameters {
            tile.coefficients = upload(device, parameters.coefficients(settings.constants, settings.delt))?.cast();
        }
        let sums = sums(run).map(|(sum, values)| Ok((sum, upload(device, values)?)));
        let sums = map_of(sums.collect::<Result<Vec<_>, Error>>()?);

        let mut forced = Forced {
            extent: Extent { rows: rows as u32, levels: levels as u32, width: width as u32 },
            fields: fields as u32,
            values,
            tendencies: null_mut(),
            water: sums.get(&Sum::AdvectedWater).copied().unwrap_or(null_mut()),
            first_advected: settings.hold_theta.into(),
            per_second: per_second(settings.delt),
        };
        let (mut wind, mut held) = (None, None);
        if let Some(forcing) = &run.forcing {
            forced.tendencies = allocate(device, fields * cells)?;
            for (n, tendency) in forcing.tendencies.values().enumerate() {
                copy_to(device, forced.tendencies.wrapping_add(n * cells), tendency)?;
            }
            if let Some((theta, vapour)) = &forcing.held {
                held = Some((upload(device, theta)?.cast_const(), upload(device, vapour)?.cast_const()));
            }
            if let Some(w) = forcing.updraft.as_ref().map(|updraft| updraft.values()).filter(|_| levels >= 3) {
                let (times, _, _, stride) = w.values.dim();
                let flow = Flow {
                    w: allocate::<T, T>(device, w.values.len() / times)?,
                    offsets: upload(device, &Array2::from_shape_fn((rows, width), |(j, i)| w.offset(j, i) as u32))?,
                    stride: stride as u32,
                    delz: tile[Field::Delz],
                    dt: T::from_f64(settings.delt),
                    too_fast: upload(device, &ndarray::arr0(0))?,
                };
                wind = Some((upload(device, &w.values)?.cast_const(), flow));
            }
        }
        Ok(Self { gpu, tile, forced, wind, held, sums, steps_taken: run.steps_taken })
    }

    /// Starts the next step, which must not be the last, as [`Run::step`] takes it. It does not wait.
    pub fn step(&mut self, run: &Run<T>) -> Result<(), Error> {
        let (settings, mut tile) = (&run.plan.settings, self.tile);
        self.advect(run)?;
        if !run.is_due(REFLECTIVITY, self.steps_taken + 1) {
            tile[REFLECTIVITY] = null_mut();
        }
        // SAFETY: each array is a part of the workspace of its own.
        unsafe { self.gpu.step(&tile, &settings.constants, settings.delt)? };
        if let Some((theta, vapour)) = self.held {
            self.launch(Task::Hold { forced: self.forced, theta, vapour })?;
        }
        self.add_sums(run)?;
        self.steps_taken += 1;
        Ok(())
    }

    fn advect(&self, run: &Run<T>) -> Result<(), Error> {
        let updraft = run.forcing.as_ref().and_then(|forcing| forcing.updraft.as_ref());
        let Some(((table, flow), updraft)) = self.wind.zip(updraft) else { return Ok(()) };
        let span = [0, 1].map(|more| clock(self.steps_taken + more, run.plan.settings.delt));
        let count = updraft.values().values.len() / updraft.times().len();
        for (n, piece) in updraft.pieces(span).enumerate() {
            let [before, after] = piece.times.map(|time| table.wrapping_add(time * count));
            let (count, mean, fraction, weight) = (count as u32, flow.w.cast_mut(), piece.fraction, piece.weight);
            self.launch(Task::Wind { count, mean, before, after, fraction, weight, is_first: n == 0 })?;
        }
        self.launch(Task::Advect(self.forced, flow))?;
        self.launch(Task::Tendencies(self.forced))
    }

    fn add_sums(&self, run: &Run<T>) -> Result<(), Error> {
        let (settings, extent, cells) = (&run.plan.settings, self.forced.extent, run.fields[Field::Q].len());
        for (&kind, &sum) in &self.sums {
            let add = |term, negative, restart| {
                let values = match term {
                    Term::Rate(rate) => self.tile[rate],
                    Term::Advection(field) => {
                        let n = forced_fields(run).take_while(|&forced| forced != field).count();
                        self.forced.tendencies.wrapping_add(n * cells)
                    }
                };
                self.launch(Task::Add { count: cells as u32, sum, values, negative, restart })
            };
            match kind {
                Sum::Precipitation(field) if run.needs_fluxes() => {
                    let factor = settings.delt * 1000.0 / settings.constants.denr;
                    let fluxes =
                        PRECIPITATION_KINDS.iter().filter(|kind| kind.field == field).flat_map(|kind| kind.fluxes);
                    for &flux in fluxes.filter(|flux| flux.is_in(settings.scheme)) {
                        self.launch(Task::AddAtGround { extent, sum, values: self.tile[flux], factor })?;
                    }
                }
                Sum::Precipitation(field) => {
                    let extent = Extent { levels: 1, ..extent };
                    self.launch(Task::AddAtGround { extent, sum, values: self.tile[field], factor: 1.0 })?;
                }
                Sum::AdvectedWater => {}
                Sum::OverRun(term) => add(term, false, false)?,
                Sum::SinceRecord(term) => add(term, false, run.plan.record_after(self.steps_taken).is_some())?,
                Sum::Reversed(term) => add(term, true, false)?,
            }
        }
        Ok(())
    }

    fn launch(&self, task: Task<T>) -> Result<(), Error> {
        // SAFETY: every task here is made of this struct's pointers.
        unsafe { self.gpu.force(&task) }
    }

    /// Waits for the steps so far. After a bad column the run repeats them one by one, to name the step.
    pub fn wait(&self) -> Result<(), Error> {
        self.gpu.wait()?;
        match self.wind.map_or(null(), |(_, flow)| flow.too_fast) {
            flag if flag.is_null() || self.download(flag, 1)? == [0] => Ok(()),
            _ => Err(Error::Argument("the updraft is too fast".into())),
        }
    }

    /// Brings the run up to date, or leaves it as it was. No record of the history may fall between its step and this
    /// one.
    pub fn store(&self, run: &mut Run<T>) -> Result<(), Error> {
        let (cells, columns) = (run.fields[Field::Q].len(), self.tile.columns());
        let is_wanted = |field: &Field| match field.role() {
            Role::Diagnostic => run.is_due(*field, self.steps_taken),
            _ => field.is_written(),
        };
        let fetch = |field: Field| {
            Ok((field, self.download(self.tile[field], if field.is_volume() { cells } else { columns })?))
        };
        let fields: Vec<_> =
            Field::of(run.plan.settings.scheme).filter(is_wanted).map(fetch).collect::<Result<_, Error>>()?;
        let fetch = |(sum, values): (Sum, &mut Array3<f64>)| self.download(self.sums[&sum], values.len());
        let new_sums: Vec<_> = sums(run).map(fetch).collect::<Result<_, _>>()?;

        run.ask_for_diagnostics(self.steps_taken);
        fields.into_iter().for_each(|(field, values)| replace(&mut run.fields[field], values));
        sums(run).zip(new_sums).for_each(|((_, sum), values)| replace(sum, values));
        if run.plan.record_after(run.steps_taken).is_some() {
            run.since_record.steps = 0;
        }
        for means in [&mut run.over_run, &mut run.since_record, &mut run.reversed] {
            means.steps += self.steps_taken - run.steps_taken;
        }
        run.steps_taken = self.steps_taken;
        Ok(())
    }

    fn download<V: Copy + Default>(&self, from: *const V, count: usize) -> Result<Vec<V>, Error> {
        let mut values = vec![V::default(); count];
        // SAFETY: both have so many values.
        unsafe { self.gpu.copy(values.as_mut_ptr().cast(), from.cast(), size_of_val(&*values))? };
        Ok(values)
    }
}

/// θ and each species, in their order on the GPU.
fn forced_fields<T: Float>(run: &Run<T>) -> impl Iterator<Item = Field> + use<T> {
    [Field::Th].into_iter().chain(species(run.plan.settings.scheme))
}

fn sums<'a, T: Float>(run: &'a mut Run<T>) -> impl Iterator<Item = (Sum, &'a mut Array3<f64>)> {
    let precipitation = run.accumulated.iter_mut().map(|(&field, sum)| (Sum::Precipitation(field), sum));
    let water = run.forcing.iter_mut().map(|forcing| (Sum::AdvectedWater, &mut forcing.water));
    let kinds: [fn(Term) -> Sum; 3] = [Sum::OverRun, Sum::SinceRecord, Sum::Reversed];
    let means = kinds.into_iter().zip([&mut run.over_run, &mut run.since_record, &mut run.reversed]);
    let means = means.flat_map(|(kind, means)| means.sums.iter_mut().map(move |(&term, sum)| (kind(term), sum)));
    precipitation.chain(water).chain(means)
}

fn replace<V>(array: &mut Array3<V>, values: Vec<V>) {
    *array = Array3::from_shape_vec(array.dim(), values).expect("there are as many values");
}

fn allocate<T, V>(gpu: &mut dyn Workspace<T>, count: usize) -> Result<*mut V, Error> {
    Ok(gpu.allocate(count * size_of::<V>())?.cast())
}

fn upload<T, V: Copy, D: Dimension>(gpu: &mut dyn Workspace<T>, array: &ArrayRef<V, D>) -> Result<*mut V, Error> {
    let to = allocate(gpu, array.len())?;
    copy_to(gpu, to, array)
}

/// `to` must have room for the array.
fn copy_to<T, V: Copy, D: Dimension>(
    gpu: &dyn Workspace<T>,
    to: *mut V,
    array: &ArrayRef<V, D>,
) -> Result<*mut V, Error> {
    let packed = array.as_standard_layout();
    // SAFETY: this file calls it only with room that it has allocated for such an array.
    unsafe { gpu.copy(to.cast(), packed.as_ptr().cast(), packed.len() * size_of::<V>())? };
    Ok(to)
}
