//! A run that stays on the GPU has the bits of one on the CPU. Without a GPU, the host's memory stands in for it.

use std::cell::Cell;

use ndarray::{Array2, Array3, Array4, s};
use wsm5::{
    Backend, Constants, Edition, Error, Field, Fields, Options, Parameters, Processor, RawArrays, Scheme, Workspace,
    Wsm5,
};
use wsm5_kernels::forcing::Task;

use super::stepper::Stepper;
use super::{Run, Values, Working};
use crate::input::Settings;
use crate::kid::Case;
use crate::profiles::Profiles;
use crate::{ColumnParameters, Plan, Updraft};

/// Runs the GPU's tasks thread by thread, and fails from one of its calls on.
struct StandIn<'a> {
    handle: &'a Wsm5,
    memory: Vec<Vec<u64>>,
    calls_left: &'a Cell<u32>,
}

impl StandIn<'_> {
    fn call(&self) -> Result<(), Error> {
        self.calls_left.set(self.calls_left.get().checked_sub(1).ok_or(Error::Gpu("it fell off the bus".into()))?);
        Ok(())
    }
}

impl<T: Working> Workspace<T> for StandIn<'_> {
    fn allocate(&mut self, bytes: usize) -> Result<*mut u8, Error> {
        self.call()?;
        // NaN in both precisions.
        self.memory.push(vec![u64::MAX; bytes.div_ceil(8)]);
        Ok(self.memory.last_mut().unwrap().as_mut_ptr().cast())
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.call().map(|()| unsafe { to.copy_from(from, bytes) })
    }

    unsafe fn force(&self, task: &Task<T>) -> Result<(), Error> {
        // SAFETY: the caller's promise. Threads past the last must do nothing.
        self.call().map(|()| (0..task.threads() + 3).rev().for_each(|thread| unsafe { task.run(thread) }))
    }

    unsafe fn step(&self, tile: &RawArrays<T>, constants: &Constants, dt: f64) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.call().and_then(|()| unsafe { self.handle.step_raw(tile, constants, dt) }.map(drop))
    }

    fn wait(&self) -> Result<(), Error> {
        self.call()
    }
}

const SHAPE: (usize, usize) = (2, 19);

/// Columns of a deep cloud with their own droplets, on uneven layers.
fn start<'a, T: Working>(handle: &'a Wsm5, plan: &Plan, peak: f64) -> Run<'a, T> {
    let ((rows, width), mut fields) = (SHAPE, Case::Deep2.column::<f64>(plan.settings.scheme).tiled(SHAPE.0, SHAPE.1));
    let wave = |j: usize, k: usize, i: usize| ((j * 7 + k * 3 + i * 5) % 11) as f64 / 11.0;
    fields[Field::Delz] *= &Array3::from_shape_fn((rows, 120, width), |(j, k, i)| 0.6 + wave(j, k, i));
    fields[Field::Qr] =
        Array3::from_shape_fn(fields.dim(), |(j, k, i)| if k < 40 && i > 2 { 2e-3 * wave(j, k, i) } else { 0.0 });
    // Five profiles of wind, one of them still, change within a step and are shared among the columns.
    let w = Array4::from_shape_fn((4, 1, 120, 5), |(time, _, k, i)| {
        T::from_f64(peak * i as f64 * (wave(time, k / 9, i) - 0.3) * time as f64)
    });
    let w = Profiles { values: w, lookup: Some([vec![0; rows], (0..width).map(|i| i % 5).collect()]) };
    let times = [0.4, 2.3, 2.6, 7.0].map(|steps| steps * plan.settings.delt);
    let updraft = plan.has_updraft.then(|| Updraft::new(times.to_vec(), w).unwrap());
    let own = Array2::from_shape_fn(SHAPE, |(j, i)| {
        format!("xncr={}e7,bvts=0.{}", 1 + i, 3 + j).parse::<Parameters>().unwrap()
    });
    let own = plan.rates.then(|| ColumnParameters::new(handle.options(), own.view()));
    Run::with_parameters(handle, plan, Fields::cast(&fields), updraft, own).unwrap()
}

/// Every output's name, record and bits.
type OutputBits = Vec<(String, Option<usize>, Vec<u64>)>;

/// Takes a run to its end. After its first step it moves to the workspace, if there is one.
fn finish<'a, T: Working>(
    mut run: Run<'a, T>,
    mut workspace: Option<Box<dyn Workspace<T> + 'a>>,
) -> Result<(OutputBits, Vec<Processor>), (u32, Error)> {
    let (mut stepper, mut outputs, reported) =
        (Stepper::new(run.handle, 0, Some(f64::INFINITY)), Vec::new(), Cell::new(0));
    loop {
        outputs.extend(run.outputs().map(|output| {
            let bits = match output.values {
                Values::Single(values) => values.iter().map(|value| value.to_bits().into()).collect(),
                Values::Double(values) => values.iter().map(|value| value.to_bits()).collect(),
            };
            (output.variable.name.clone(), output.record, bits)
        }));
        if run.is_finished() {
            assert_eq!(reported.get(), run.steps_taken());
            return Ok((outputs, run.summary().processors));
        }
        if let Some(workspace) = workspace.take_if(|_| run.steps_taken() == 1) {
            stepper.move_to(workspace, &mut run).map_err(|error| (1, error))?;
        }
        let progress = |steps| reported.replace(reported.get() + steps) < u32::MAX;
        assert!(stepper.advance(&mut run, &progress).map_err(|error| (run.steps_taken(), error))?);
    }
}

fn handle(plan: &Plan, backend: Backend) -> Result<Wsm5, Error> {
    let mut options = plan.settings.options(Options::default());
    options.backend = backend;
    Wsm5::new(options)
}

fn plans() -> Vec<Plan> {
    let plan = |scheme, edition, delt, [hold_theta, has_updraft, rates]: [bool; 3], history| Plan {
        steps: 11,
        history,
        rates,
        has_updraft,
        adjusts_first: !hold_theta && has_updraft,
        ..Plan::new(Settings { scheme, edition, hold_theta, ..Settings::new(delt) })
    };
    vec![
        plan(Scheme::Wsm6, Edition::Wrf4, 20.0, [false, true, true], Some(4)),
        plan(Scheme::Wsm6, Edition::Wrf4, 1.0, [true, true, false], None),
        plan(Scheme::Wsm5, Edition::Wrf4, 30.0, [true, true, true], Some(1)),
        plan(Scheme::Wsm5, Edition::Wrf4, 10.0, [true, false, true], Some(5)),
        plan(Scheme::Wsm5, Edition::Wrf30, 200.0, [false, false, false], Some(3)),
    ]
}

#[track_caller]
fn assert_same(got: &OutputBits, wanted: &OutputBits, what: &dyn std::fmt::Debug) {
    assert_eq!(got.len(), wanted.len(), "{what:?}");
    for (got, wanted) in got.iter().zip(wanted) {
        assert!(got == wanted, "{} of record {:?} differs: {what:?}", got.0, got.1);
    }
}

fn check_bits<T: Working>() {
    for plan in plans() {
        let (cpu, calls_left) = (handle(&plan, Backend::Cpu).unwrap(), &Cell::new(u32::MAX));
        let (wanted, _) = finish(start::<T>(&cpu, &plan, 1.5), None).unwrap();
        let stand_in = Box::new(StandIn { handle: &cpu, memory: Vec::new(), calls_left });
        let (got, processors) = finish(start::<T>(&cpu, &plan, 1.5), Some(stand_in)).unwrap();
        assert_same(&got, &wanted, &plan);
        assert!(processors.contains(&Processor::Gpu));

        match handle(&plan, Backend::Gpu) {
            Ok(gpu) => assert_same(&finish(start::<T>(&gpu, &plan, 1.5), None).unwrap().0, &wanted, &plan),
            Err(cause) => {
                assert!(std::env::var_os("REQUIRE_GPU").is_none(), "{cause}");
                let line = format!("SKIPPED: a run in {} is not tested on the GPU ({cause})\n", T::NAME);
                if plan.history.is_none() {
                    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
                }
            }
        }
    }
}

#[test]
fn every_output_has_the_cpus_bits() {
    check_bits::<f32>();
    check_bits::<f64>();
}

#[test]
fn a_gpu_that_fails_at_any_time_loses_nothing_under_auto() {
    let plan = plans()[0];
    let run = |backend, calls| {
        let (own, cpu) = (handle(&plan, backend).unwrap(), handle(&plan, Backend::Cpu).unwrap());
        let calls_left = &Cell::new(calls);
        let stand_in = Box::new(StandIn { handle: &cpu, memory: Vec::new(), calls_left });
        let outcome = finish(start::<f32>(&own, &plan, 1.5), Some(stand_in));
        (outcome, calls - calls_left.get(), own.take_warning())
    };
    let (wanted, all_calls, _) = run(Backend::Cpu, u32::MAX);
    let (wanted, _) = wanted.unwrap();
    // The number of waits depends on the clock. This call is surely one of the last copies back.
    let late = all_calls - 50;
    for calls in (0..late).step_by(late as usize / 23).chain([late]) {
        let (got, _, warning) = run(Backend::Auto, calls);
        assert_same(&got.unwrap().0, &wanted, &calls);
        assert!(warning.unwrap().contains("it fell off the bus"));
    }
    assert!(matches!(run(Backend::Cpu, all_calls / 2).0, Err((_, Error::Gpu(_)))));
}

#[test]
fn a_run_that_goes_wrong_fails_with_the_cpus_words_and_step() {
    for (delt, peak, aloft, cause) in [(80_000.0, 30.0, 210f32, "crosses more than"), (20.0, 15.0, 990.0, "bad column")]
    {
        let plan = Plan { rates: false, settings: Settings { delt, ..plans()[0].settings }, ..plans()[0] };
        let (cpu, calls_left) = (handle(&plan, Backend::Cpu).unwrap(), &Cell::new(u32::MAX));
        let [wanted, got] = [None, Some(StandIn { handle: &cpu, memory: Vec::new(), calls_left })].map(|stand_in| {
            let mut run = start::<f32>(&cpu, &plan, peak);
            // Air of 990 K passes the bound on temperature when it sinks.
            let theta = aloft / &run.fields[Field::Pii].slice(s![.., 100.., ..]);
            run.fields[Field::Th].slice_mut(s![.., 100.., ..]).assign(&theta);
            let (step, error) = finish(run, stand_in.map(|it| Box::new(it) as _)).map(drop).unwrap_err();
            (step, error.to_string())
        });
        assert!(got == wanted && got.0 > 0 && got.1.contains(cause), "{got:?} against {wanted:?}");
    }
}
