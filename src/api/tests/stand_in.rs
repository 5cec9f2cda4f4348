//! A fake GPU whose kernels are the CPU's path, and a shower to step with it.

use std::ffi::c_void;
use std::sync::Arc;

use wsm5_kernels::launch::{Cause, Grid, Launch, PIECE, Status};
use wsm5_physics::number::Scalar;
use wsm5_physics::{Fault, Setup};

use crate::call::Call;
use crate::cpu::Cpu;
use crate::gpu::fake::FakeDriver;
use crate::{Backend, Constants, Edition, Error, Field, Fields, Options, Parameters, Processor, Scheme, Simd, Wsm5};

pub const DT: f64 = 30.0;

/// Steps an `f32` tile by [`DT`], and reports as the kernels do.
unsafe fn cpu_as_kernel(name: &str, _: Grid, argument: *const c_void) {
    // The CPU's step has already done this kernel's work.
    if name.contains("band") {
        return;
    }
    let scheme = if name.starts_with("wsm6") { Scheme::Wsm6 } else { Scheme::Wsm5 };
    let setup = Setup::new(scheme, Edition::Wrf4, false, &Parameters::default());
    // SAFETY: the launch's arrays, marks and status are valid.
    unsafe {
        let Launch::<f32, Scalar<f32>> { tile, marks, status, number, .. } = *argument.cast();
        let lines =
            (0..tile.rows).flat_map(|j| (0..tile.levels).map(move |k| tile.offsets(j, 0).0 + k * tile.level_stride));
        let cells: Vec<_> = lines.flat_map(|start| start..start + tile.width).collect();
        let copy = |field: Field| cells.iter().map(|&cell| (*tile[field].add(cell)).to_bits()).collect::<Vec<_>>();
        let before: Vec<_> = tile.given(Field::STATE).map(|field| (field, copy(field))).collect();
        let call = Call::new(tile, &setup, &Constants::WRF, DT).unwrap().unwrap();
        if let Some(bad) = Cpu::new(Simd::best(), 1).unwrap().ready(&call).unwrap().step(&call) {
            let fault = Fault { input: Some(bad.field), level: bad.k as usize, value: bad.value };
            if (*status).step == 0 {
                (*status).step = number;
                (*status).first =
                    Status::encode(Cause::Input(fault), (bad.j * tile.width as i64 + bad.i) as u32, tile.width as u32);
            }
            (*status).count += bad.count as u64;
            // The kernels do not mark a bad column, so the host must not trust any of these marks.
            return;
        }
        for (field, before) in before.into_iter().filter(|_| !marks.is_null()) {
            for ((cell, before), after) in cells.iter().zip(before).zip(copy(field)) {
                *marks.add(cell / PIECE) |=
                    u8::from(before != after || field.is_condensate() && after != 0) << field as u8;
            }
        }
    }
}

pub fn failing_at(call: usize, for_good: bool) -> Arc<FakeDriver> {
    Arc::new(FakeDriver::new(cpu_as_kernel, call, for_good))
}

pub fn healthy() -> Arc<FakeDriver> {
    failing_at(usize::MAX, false)
}

pub fn options(scheme: Scheme, backend: Backend, threads: usize) -> Options {
    Options { scheme, backend, threads, ..Options::default() }
}

/// Rain, different in every column and with clear air between, on enough columns for several chunks.
pub fn shower(scheme: Scheme, rows: usize, width: usize) -> Fields<f32> {
    use Field::*;
    let mut fields = Fields::zeros(scheme, rows, 8, width);
    for (field, value) in [(Th, 290.0), (Q, 5e-3), (Qc, 1e-3), (Pii, 1.0), (Den, 1.0), (P, 9e4), (Delz, 200.0)] {
        fields[field].fill(value);
    }
    fields[Qr].indexed_iter_mut().for_each(|((j, k, i), rain)| *rain = 1e-7 * (1 + j + k + i) as f32);
    for condensate in [Qc, Qr] {
        fields[condensate].indexed_iter_mut().filter(|((j, k, i), _)| (i + j) % 90 > 9 * k).for_each(|(_, q)| *q = 0.0);
    }
    if scheme == Scheme::Wsm6 {
        fields[Qg] = fields[Qr].clone();
    }
    fields
}

pub type Stepped = (Fields<f32>, Result<Processor, Error>);

pub fn on_the_cpu(input: &Fields<f32>) -> Stepped {
    step(&Wsm5::new(options(input.scheme(), Backend::Cpu, 1)).unwrap(), input, false)
}

pub fn inputs(fields: &Fields<f32>) -> Vec<*const u8> {
    Field::INPUTS.iter().filter_map(|&field| Some(fields.get(field)?.as_ptr().cast())).collect()
}

/// Steps the fields while some of their volumes are pinned.
pub fn step_lending(wsm5: &Wsm5, fields: &mut Fields<f32>, starts: &[*const u8]) -> Result<Processor, Error> {
    for &start in starts {
        // SAFETY: they are unpinned below, before the fields are dropped.
        let _ = unsafe { wsm5.pin(start, 4 * fields[Field::Q].len()) };
    }
    let result = wsm5.step_arrays(fields.arrays(), DT);
    starts.iter().for_each(|&start| wsm5.unpin(start));
    result
}

pub fn step(wsm5: &Wsm5, input: &Fields<f32>, pinned: bool) -> Stepped {
    let mut fields = input.clone();
    let lent = if pinned { inputs(&fields) } else { Vec::new() };
    let result = step_lending(wsm5, &mut fields, &lent);
    (fields, result)
}
