//! Coefficients that differ from column to column. A block copies those of its columns from the tile's table to shared
//! memory. If the caller has given parameters instead, a kernel of its own first derives that table.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Coefficients, Group, Parameter, Species, Wsm5};

use crate::block::ThreadBlock;
use crate::column::Position;
use crate::launch::{Cause, Launch};
use crate::layout::{LANES, coefficients_stride};
use crate::mode::{Derive, Mode};
use crate::shared::{SharedPtr, ThreadReal};
use crate::thread::{self, barrier};

impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// Puts the coefficients in shared memory: each column's own, or else one copy of the handle's for all.
    #[inline(always)]
    pub fn load_coefficients(&self) {
        let launch = self.column.launch;
        if !launch.tile.coefficients.is_null() {
            // SAFETY: the table is one of the arrays that `new` was promised.
            self.for_each_number(|shared, in_table| shared.set(unsafe { thread::load(in_table) }));
        } else if self.is_last_warp() && thread::lane() == 0 {
            // SAFETY: the layout has room for them, and no other thread uses it yet.
            unsafe { self.column.shared_coefficients().write(launch.coefficients) };
        }
    }

    /// Pairs the numbers of the columns' coefficients in shared memory with those in the table. Each warp takes whole
    /// columns, so that its lanes access neighbouring addresses.
    #[inline(always)]
    fn for_each_number(&self, work: impl Fn(SharedPtr<R>, *mut R)) {
        let (launch, mut index) = (self.column.launch, self.warp);
        let count = (size_of::<Coefficients<R>>() / size_of::<R>()) as u32;
        while index < self.column.block_width() {
            let in_table = launch.tile.coefficients.wrapping_add(self.column.position_of(index).surface).cast_mut();
            let offset = launch.layout.coefficients + index * coefficients_stride::<R>();
            for first in (0..count).step_by(LANES as usize) {
                let n = first + thread::lane();
                if n < count {
                    work(SharedPtr::new(offset, n), in_table.cast::<R>().wrapping_add(n as usize));
                }
            }
            index += thread::warps();
        }
    }
}

/// Fills the tile's table of coefficients from its parameters, a thread to a column in blocks of one warp. It reports a
/// column with a parameter out of range, and gives it a `step` that is NaN, so that it is not stepped.
///
/// # Safety
/// The launch's parameters and status must be valid, its table writable, and its layout that for the coefficients of
/// 32 columns. The whole block must call it at once.
#[inline(always)]
pub unsafe fn derive<R: ThreadReal>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise.
    unsafe {
        let block = ThreadBlock::<R, Wsm5, Derive>::new(launch);
        let Position { number, surface, is_in_tile, .. } = block.column.position();
        let (mut setup, mut varying, mut cause) = (launch.setup, 0, None);
        each_of_table!(&Parameter::ALL, |parameter| {
            if let Some(value) = own_value::<R>(&launch.tile, parameter, surface) {
                varying |= 1 << parameter.group() as u32;
                if parameter.admits_in::<R>(value) {
                    setup.set(parameter, value);
                } else if cause.is_none() {
                    cause = Some((parameter, value));
                }
            }
        });

        let mut c = launch.coefficients;
        each_of_many!(Group::ALL, |group| if varying >> group as u32 & 1 != 0 {
            c.update_group(group, &setup, &launch.constants, launch.dt);
        });
        if let Some((parameter, value)) = cause {
            c.step = R::from(f64::NAN);
            if is_in_tile {
                launch.report(Cause::Parameter(parameter, value), number);
            }
        }
        block.column.shared_coefficients().write(c);
        barrier();
        block.for_each_number(|shared, in_table| thread::store_if(true, in_table, shared.get()));
    }
}

/// A column's value of a parameter, if the tile has an array for it.
///
/// # Safety
/// `offset` must be that of one of the tile's columns.
#[inline(always)]
unsafe fn own_value<R: ThreadReal>(tile: &RawArrays<R::Element>, parameter: Parameter, offset: usize) -> Option<f64> {
    let array = tile[parameter];
    // SAFETY: the caller's promise.
    if array.is_null() { None } else { Some(unsafe { thread::load(array.add(offset).cast::<R>()) }.to_f64()) }
}
