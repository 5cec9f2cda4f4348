//! What the host and the kernels agree on. Both compile this file.

use crate::layout::RawTile;
use crate::scheme::Coefficients;

/// A block of threads steps this many columns: one for each thread of a warp.
pub const LANES: usize = 32;

/// The warps in a block that steps them. There must be at least 3, one for each fall.
pub const WARPS: usize = 12;

/// The warps in a block of the benchmark's floor.
pub const STREAM_WARPS: usize = 8;

/// The argument of every kernel. `R` is a `Scalar<T>`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Launch<T, R> {
    pub tile: RawTile<T>,
    pub coefficients: Coefficients<R>,
    /// The column, counted along the rows, that this launch starts with.
    pub first_column: usize,
    /// For each block, its held profiles and then, unless they are in shared memory, its fall's.
    pub scratch: *mut T,
    /// The elements of `scratch` that one block has.
    pub scratch_stride: usize,
    /// Whether the fall's profiles follow the [`Board`] in shared memory.
    pub fall_is_shared: bool,
    /// If not null, a byte for each [`PIECE`] of a volume. Its bit n is set if the nth array of the state changes there.
    pub marks: *mut u8,
    pub status: *mut Status,
    /// Tells this step from others that report to the same status. Not 0.
    pub number: u64,
}

/// The neighbouring elements of a volume that share a mark.
pub const PIECE: usize = 16;

/// The profiles that outlast a minor step, if there are several: `Temperature` and `InitialVapour`.
pub const HELD_PROFILES: usize = 2;

/// The number of profiles that a fall keeps, each with its [`LID`](crate::scheme::LID).
pub const FALL_PROFILES: usize = 9;

/// The kinds by which a block sorts its cells.
pub const KINDS: usize = 4;

/// What the warps of a block tell each other, at the start of its shared memory. A [`Note`]
/// for each level follows it.
#[repr(C, align(16))]
pub struct Board<T> {
    /// For each warp, the lanes in which it found bad input, and those whose fall it refused.
    pub bad: [[u32; WARPS]; 2],
    /// The number of listed cells of each kind.
    pub counts: [u32; KINDS],
    /// For each lane, the share of the minor step that wrf3.0's rain and snow have just fallen for.
    pub share: [T; LANES],
    /// For each species and lane, what landed in this minor step.
    pub landed: [[T; LANES]; 3],
    /// For each lane, its `Surface`.
    pub surface: [[T; 5]; LANES],
}

/// What the survey found at one level of a block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Note {
    /// A bit for each lane whose cell is active.
    pub active: u32,
    /// A bit for each lane whose cell is dry.
    pub dry: u32,
    /// A bit for each lane whose cell is above the melting point.
    pub warm: u32,
    /// A bit for each lane whose cell has more than a trace of condensate.
    pub solid: u32,
    /// What any of the lanes has.
    pub flags: u32,
}

/// The bytes of shared memory before the fall's profiles.
#[inline(always)]
pub const fn board_bytes<T>(levels: u32) -> u32 {
    (size_of::<Board<T>>() as u32 + levels * size_of::<Note>() as u32 + 127) & !127
}

/// The bad columns that kernels have met. All zeros means none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Status {
    pub count: u64,
    /// The number of the first step that met one. Later steps only count theirs.
    pub step: u64,
    /// The first fault. Each word is the complement of its column (32 bits), level (12) and number
    /// in `Input::ALL` (4), then 16 bits of news: the first four hold its value as an `f64`, and the
    /// last two the tile's width. So an atomic maximum on each word keeps the same fault in all,
    /// with no lock.
    pub first: [u64; 6],
}

impl Status {
    /// In place of an input's number: the fall needs too many sub-steps.
    pub const TOO_THIN: u64 = 15;
}
