//! What the host passes to a kernel, and what it gets back.

use core::ptr::null_mut;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Real;
use wsm5_physics::{Coefficients, Constants, Fault, Input, Parameter, Setup};

use crate::layout::BlockLayout;
pub use crate::layout::LANES;

/// A launch's numbers of blocks, of warps in each, and of bytes of shared memory for each.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: u32,
    pub warps: u32,
    pub shared_bytes: u32,
}

/// The argument of every kernel. `R` is a `Scalar<T>`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Launch<T, R> {
    pub tile: RawArrays<T>,
    /// The handle's.
    pub coefficients: Coefficients<R>,
    pub layout: BlockLayout,
    /// 2⁶³ over the tile's width, rounded up. It saves each thread a division.
    pub per_width: u64,
    /// If not null, a byte for each [`PIECE`] of a volume, which tells the host what to copy back. The kernel sets bit
    /// n where the nth array of the state changes, and also where that is a condensate and does not end as 0.
    /// So an unmarked condensate is +0, and the host need not copy the next chunk's zeros over it.
    pub marks: *mut u8,
    pub status: *mut Status,
    /// Tells this step from others that report to the same status. Not 0.
    pub number: u64,
    /// What coefficients by column are derived from, besides the tile's parameters.
    pub setup: Setup,
    pub constants: Constants,
    pub dt: f64,
}

impl<T, R: Real> Launch<T, R> {
    /// For a step of `dt` seconds, still without marks or status. The tile must not be empty.
    pub fn new(tile: RawArrays<T>, layout: BlockLayout, setup: &Setup, constants: &Constants, dt: f64) -> Self {
        Self {
            coefficients: Coefficients::new(setup, constants, dt),
            layout,
            per_width: (1u64 << 63).div_ceil(tile.width as u64),
            marks: null_mut(),
            status: null_mut(),
            number: 1,
            setup: *setup,
            constants: *constants,
            dt,
            tile,
        }
    }
}

/// The number of neighbouring elements of a volume that share a mark.
pub const PIECE: usize = 16;

/// The bad columns that kernels have met. All zeros means none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Status {
    pub count: u64,
    /// The number of the first step that met one. Later steps only count theirs.
    pub step: u64,
    /// The first fault. Each word is the complement of its column (32 bits), level (11) and number
    /// in `Input::ALL` (5), then 16 bits of payload: the first four hold its value as an `f64`, and the
    /// last two the tile's width. So an atomic maximum on each word keeps the same fault in all,
    /// with no lock.
    pub first: [u64; 6],
}

/// What is wrong with a bad column.
#[derive(Clone, Copy)]
pub enum Cause {
    Input(Fault<f64>),
    /// A parameter has this value, which is out of range.
    Parameter(Parameter, f64),
}

impl Status {
    /// In place of an input's number: the fall needs too many sub-steps.
    const TOO_THIN: u64 = 31;
    /// Likewise: a parameter is at fault, and its number stands in place of the level.
    const PARAMETER: u64 = 30;

    /// The words for a fault in a column, which is counted along the rows of a tile.
    #[inline(always)]
    pub fn encode(cause: Cause, column: u32, width: u32) -> [u64; 6] {
        let (level, input, value) = match cause {
            Cause::Input(Fault { input, level, value }) => {
                (level as u64, input.map_or(Self::TOO_THIN, |input| input as u64), value)
            }
            Cause::Parameter(parameter, value) => (parameter.number() as u64, Self::PARAMETER, value),
        };
        let key = u64::from(column) << 32 | level << 21 | input << 16;
        let payload = u128::from(value.to_bits()) | u128::from(width) << 64;
        core::array::from_fn(|word| !(key | (payload >> (16 * word)) as u64 & 0xffff))
    }

    /// The first fault and its `(j, i)`, if there is one.
    pub fn decode(&self) -> Option<(Cause, usize, usize)> {
        if self.count == 0 {
            return None;
        }
        let words = self.first.map(|word| !word);
        let payload = words.iter().rev().fold(0, |payload, word| payload << 16 | u128::from(word & 0xffff));
        let (value, width) = (f64::from_bits(payload as u64), ((payload >> 64) as usize).max(1));
        let (column, level, input) = ((words[0] >> 32) as usize, words[0] >> 21 & 0x7ff, words[0] >> 16 & 0x1f);
        let cause = match input {
            Self::PARAMETER => Cause::Parameter(Parameter::ALL[level as usize], value),
            _ => Cause::Input(Fault { input: Input::ALL.get(input as usize).copied(), level: level as _, value }),
        };
        Some((cause, column / width, column % width))
    }
}
