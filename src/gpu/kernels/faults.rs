//! Telling the host about a bad column. None of this runs on good input.

use crate::column::{DeviceColumn, Place};
use crate::launch::{Launch, Status};
use crate::mode::Mode;
use crate::scheme::{Column, Input, temperature};
use crate::thread::{self, Stored};

/// Counts a column, and reports its first input that is out of bounds or else its thinnest layer.
///
/// # Safety
/// The launch's status must be valid.
#[inline(always)]
pub unsafe fn report<R: Stored, M: Mode>(
    column: &DeviceColumn<R, M>,
    place: &Place,
    launch: &Launch<R::Element, R>,
    too_thin: bool,
) {
    let (mut level, mut field, mut value) = (0, Status::TOO_THIN, R::from(f64::INFINITY));
    // Backwards, so that the first fault is the last one kept.
    for k in (0..column.levels()).rev() {
        if too_thin {
            let thickness = column.input(Input::Delz, k);
            if thickness.le(value).0 {
                (level, value) = (k, thickness);
            }
            continue;
        }
        // Written out, because a loop over the inputs would put the tile's pointers in local memory.
        macro_rules! check {
            ($($input:ident: $found:expr),+) => {$(
                let found = $found;
                if !Input::$input.admits(found).0 {
                    (level, field, value) = (k, Input::$input as u64, found);
                }
            )+};
            ($($input:ident)+) => { check!($($input: column.input(Input::$input, k)),+) };
        }
        check!(Snow: column.total(Input::Snow, place), Rain: column.total(Input::Rain, place));
        check!(Temperature: temperature(column.input(Input::Th, k), column.input(Input::Pii, k)));
        check!(Delz P Den Qs Qr Qi Qc Q Pii Th);
    }
    let (status, width) = (launch.status, launch.tile.width);
    let key = (place.number as u64) << 32 | (level as u64) << 20 | field << 16;
    // SAFETY: the caller's promise.
    unsafe {
        thread::atomic_add(&raw mut (*status).count, 1);
        // Steps on one stream run in turn, so only this one's threads can be here now.
        let first_step = &raw mut (*status).step;
        if first_step.read_volatile() == 0 {
            first_step.write_volatile(launch.number);
        } else if first_step.read_volatile() != launch.number {
            return;
        }
        let news = u128::from(value.to_f64().to_bits()) | (width as u128) << 64;
        for word in 0..6 {
            thread::atomic_max(&raw mut (*status).first[word], !(key | (news >> (16 * word)) as u64 & 0xffff));
        }
    }
}
