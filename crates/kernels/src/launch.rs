//! What the host and the kernels agree on.

use core::marker::PhantomData;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Level;
use wsm5_physics::{Coefficients, Environment, Fault, GHOST_LEVELS, Input, Profile, Species, Surface};

/// The threads in a warp, and the most columns that a block of threads steps.
pub const LANES: u32 = 32;

/// The warps in a block that steps columns. There must be one for each fall.
pub const WARPS: u32 = 12;

/// The warps in a block of the benchmark's floor.
pub const STREAM_WARPS: u32 = 8;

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
    pub coefficients: Coefficients<R>,
    pub shape: Shape,
    /// If not null, a byte for each [`PIECE`] of a volume. Its bit n is set if the nth array of the state changes there.
    pub marks: *mut u8,
    pub status: *mut Status,
    /// Tells this step from others that report to the same status. Not 0.
    pub number: u64,
}

/// The neighbouring elements of a volume that share a mark.
pub const PIECE: usize = 16;

/// The kinds by which a block sorts its cells.
pub const KINDS: usize = 4;

/// What the warps of a block tell each other, at the start of its shared memory.
#[repr(C, align(16))]
pub struct Board<R> {
    /// For each warp, the lanes in which it found bad input, and those whose fall it refused.
    pub bad: [[u32; WARPS as usize]; 2],
    /// The number of listed cells of each kind.
    pub counts: [u32; KINDS],
    /// For each column, the share of the minor step that rain and snow have just fallen upwind for.
    pub share: [R; LANES as usize],
    /// For each column, the ice, rain and snow that fell upwind to the ground in this minor step.
    pub landed: [[R; LANES as usize]; 3],
    pub surface: [Surface<R>; LANES as usize],
}

/// How a block's cells lie in its shared memory. They are counted along the columns and then up, and each
/// [`LANES`] of them make a *row*, which a warp takes at a time.
///
/// Tall columns would leave room for too few blocks, so a block then takes fewer, and a row has several levels.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Shape {
    /// The base-2 logarithm of a block's columns.
    pub shift: u32,
    /// After the [`Board`] and each cell's [`Slots`], the offsets of a `u16` for each row and of a `u8` for each cell.
    pub row_facts: u32,
    pub cell_facts: u32,
    /// The size of it all.
    pub bytes: u32,
}

impl Shape {
    pub fn new<R>(shift: u32, levels: Level, slots: u32) -> Self {
        let rows = ((levels as u32) << shift).div_ceil(LANES);
        let row_facts =
            size_of::<Board<R>>() as u32 + (((levels + GHOST_LEVELS) as u32) << shift) * size_of::<R>() as u32 * slots;
        Self { shift, row_facts, cell_facts: row_facts + 2 * rows, bytes: row_facts + (2 + LANES) * rows }
    }
}

/// The places of a cell's profiles in shared memory. Those that are never alive at once share one.
pub struct Slots<S>(PhantomData<S>);

impl<S: Species> Slots<S> {
    const CONTENT: u32 = S::FALL_GROUPS.len() as u32;
    const THICKNESS: u32 = Self::CONTENT + S::FALLING.len() as u32;
    /// The place of the list of cells. Before that is made, it and the next hold the stretches of the trial falls.
    pub const LIST: u32 = Self::THICKNESS + 1;
    const HELD: u32 = {
        assert!(S::FALL_GROUPS.len() <= WARPS as usize && S::FALL_GROUPS.len() == 3 && !S::FALL_GROUPS[0].has_trial());
        Self::LIST + 2
    };

    /// Their number, with those that are held between several minor `steps`. It is odd, so that neighbouring cells
    /// lie in different banks.
    #[inline(always)]
    pub const fn count(steps: bool) -> u32 {
        (Self::HELD + 2 * steps as u32) | 1
    }

    /// A profile's place, unless it is in the caller's arrays.
    #[inline(always)]
    pub const fn of(profile: Profile, steps: bool) -> Option<u32> {
        Some(match profile {
            Profile::Distance(lead) | Profile::InterfaceDistance(lead) | Profile::Courant(lead) => {
                lead.among_falling() as u32
            }
            Profile::Content(species) | Profile::Fallen(species) => Self::CONTENT + species.among_falling() as u32,
            Profile::Thickness => Self::THICKNESS,
            Profile::Environment(Environment::Melted) => Self::LIST + 1,
            Profile::Temperature if steps => Self::HELD,
            Profile::Environment(Environment::InitialVapour) if steps => Self::HELD + 1,
            _ => return None,
        })
    }
}

/// The bad columns that kernels have met. All zeros means none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Status {
    pub count: u64,
    /// The number of the first step that met one. Later steps only count theirs.
    pub step: u64,
    /// The first fault. Each word is the complement of its column (32 bits), level (11) and number
    /// in `Input::ALL` (5), then 16 bits of news: the first four hold its value as an `f64`, and the
    /// last two the tile's width. So an atomic maximum on each word keeps the same fault in all,
    /// with no lock.
    pub first: [u64; 6],
}

impl Status {
    /// In place of an input's number: the fall needs too many sub-steps.
    const TOO_THIN: u64 = 31;

    /// The words for a fault in a column, which is counted along the rows of a tile.
    #[inline(always)]
    pub fn encode(Fault { input, level, value }: Fault<f64>, column: u32, width: u32) -> [u64; 6] {
        let input = input.map_or(Self::TOO_THIN, |input| input as u64);
        let key = u64::from(column) << 32 | (level as u64) << 21 | input << 16;
        let news = u128::from(value.to_bits()) | u128::from(width) << 64;
        core::array::from_fn(|word| !(key | (news >> (16 * word)) as u64 & 0xffff))
    }

    /// The first fault and its `(j, i)`, if there is one.
    pub fn decode(&self) -> Option<(Fault<f64>, usize, usize)> {
        let words = self.first.map(|word| !word);
        let news = words.iter().rev().fold(0, |news, word| news << 16 | u128::from(word & 0xffff));
        let (value, width) = (f64::from_bits(news as u64), ((news >> 64) as usize).max(1));
        let (input, column) = (Input::ALL.get((words[0] >> 16 & Self::TOO_THIN) as usize), (words[0] >> 32) as usize);
        let fault = Fault { input: input.copied(), level: (words[0] >> 21 & 0x7ff) as _, value };
        (self.count > 0).then_some((fault, column / width, column % width))
    }
}
