//! What the host and the kernels agree on. Both compile this file.

use crate::layout::RawTile;
use crate::scheme::{Coefficients, Edition, Profile};

/// A block of threads steps this many columns: one for each thread of a warp.
pub const LANES: usize = 32;

/// The warps in a block that steps them. There must be at least 3, one for each fall.
pub const WARPS: usize = 8;

/// The most shared memory that every GPU gives a block.
pub const SHARED_BYTES: usize = 64 << 10;

/// The argument of every kernel but the benchmark's. `R` is a `Scalar<T>`.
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
    pub status: *mut Status,
    /// Tells this step from others that report to the same status. Not 0.
    pub number: u64,
}

/// The profiles that outlast a minor step, if there are several: `Temperature` and `InitialVapour`.
pub const HELD_PROFILES: usize = 2;

/// The number of profiles that an edition's fall keeps.
#[inline(always)]
pub const fn fall_profiles(edition: Edition) -> usize {
    match edition {
        Edition::Wrf4 => fall_slot(Profile::Melted),
        Edition::Wrf30 => fall_slot(Profile::Melted) + 1,
    }
}

/// Where one of the fall's profiles lies among those of a level.
#[inline(always)]
pub const fn fall_slot(profile: Profile) -> usize {
    match profile {
        Profile::Fallen(species) => species as usize,
        Profile::Drop(species) => 3 + species as usize,
        _ => 6,
    }
}

/// What the warps of a block tell each other, at the start of its shared memory. A [`Note`]
/// for each level follows it.
#[repr(C, align(16))]
pub struct Board<T> {
    /// For each warp, the lanes in which it found bad input, and those whose fall it refused.
    pub bad: [[u32; WARPS]; 2],
    /// The number of cells that need a step.
    pub cells: u32,
    /// For each species and lane, what landed in this minor step.
    pub landed: [[T; LANES]; 3],
    /// For each lane, its `Surface`.
    pub surface: [[T; 5]; LANES],
}

/// What the survey found at one level of a block.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Note {
    /// A bit for each lane whose cell is active.
    pub active: u32,
    /// What any of the lanes has.
    pub flags: u32,
}

/// The bytes of shared memory before the fall's profiles.
#[inline(always)]
pub const fn board_bytes<T>(levels: usize) -> usize {
    (size_of::<Board<T>>() + levels * size_of::<Note>()).next_multiple_of(128)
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
