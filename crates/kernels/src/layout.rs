//! The layout of a block's shared memory: a [`SharedHeader`], each cell's [`Slots`], any coefficients of
//! each column's own, and a byte of flags for each cell.
//!
//! Cells are numbered across the block's columns and then upward. Each [`LANES`] of them make a *row*, which one warp
//! handles at a time. So a row is one level, unless the columns are so tall that the block takes fewer than [`LANES`].

use wsm5_physics::number::Level;
use wsm5_physics::{Coefficients, Edition, Environment, GHOST_LEVELS, Profile, Species, Surface, Water};

/// The threads in a warp, and the most columns that a block steps.
pub const LANES: u32 = 32;

/// The number of kinds by which a block sorts its cells.
pub const KINDS: usize = 4;

/// The sizes that depend on the number of levels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlockLayout {
    /// The base-2 logarithm of the number of columns.
    pub shift: u32,
    /// The offset of the columns' coefficients.
    pub coefficients: u32,
    /// The offset of the cells' flags.
    pub flags: u32,
    /// The size of the whole.
    pub bytes: u32,
}

impl BlockLayout {
    /// For `1 << shift` columns of numbers of type `R`, and so many `sets` of coefficients.
    pub fn new<R>(shift: u32, levels: Level, slots: Slots, sets: u32) -> Self {
        let cells = ((levels + GHOST_LEVELS) as u32) << shift;
        let coefficients = size_of::<SharedHeader<R>>() as u32 + cells * slots.count() * size_of::<R>() as u32;
        let flags = coefficients + sets * coefficients_stride::<R>();
        Self { shift, coefficients, flags, bytes: flags + cells }
    }

    /// For a kernel that keeps only so many `bytes` for each of [`LANES`] columns.
    pub fn per_column(bytes: u32) -> Self {
        Self { shift: LANES.ilog2(), coefficients: 0, flags: 0, bytes: LANES * bytes }
    }
}

/// The bytes from one column's coefficients to the next's. Like [`Slots::count`], it makes an odd count of numbers.
#[inline(always)]
pub fn coefficients_stride<R>() -> u32 {
    let numbers = size_of::<Coefficients<R>>() / size_of::<R>();
    ((numbers | 1) * size_of::<R>()) as u32
}

/// What the warps of a block tell each other.
#[repr(C, align(16))]
pub struct SharedHeader<R> {
    pub counters: Counters,
    /// For each column, the low and the high half of its offset in a volume.
    pub offsets: [[u32; LANES as usize]; 2],
    /// For each column, the share of the minor step that the last upwind sub-step of rain and snow took.
    pub share: [R; LANES as usize],
    /// For each column, the ice, rain and snow that upwind sedimentation brought to the ground in this minor step.
    pub landed: [[R; LANES as usize]; 3],
    pub surface: [Surface<R>; LANES as usize],
}

/// Words that start at 0 and are updated atomically.
#[repr(C)]
pub struct Counters {
    /// The number of listed cells of each kind.
    pub listed: [u32; KINDS],
    /// The number of batches of listed cells that warps have taken after their first.
    pub taken: u32,
    /// A bit for each column that has bad input, and for each whose layers are too thin for upwind sedimentation.
    pub bad: [u32; 2],
    pub heights: Heights<u32>,
}

/// The numbers of levels from the ground up to the block's highest cell of each sort.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Heights<T> {
    /// It may change even if nothing falls into it. Only upwind sedimentation needs the others.
    pub active: T,
    /// It is above the melting point.
    pub warm: T,
    /// It holds ice.
    pub ice: T,
    /// It holds rain or snow.
    pub precipitation: T,
}

/// The places of a cell's profiles, counted in numbers. Profiles that are never needed at once share a slot:
///
/// | Slots | Until the interfaces have fallen | Afterwards | Upwind |
/// |---|---|---|---|
/// | 3 | temperature, and the trial's interfaces | distances of the lower interface | Courant numbers |
/// | 1 | thickness | thickness | thickness |
/// | 1 | density | the list of cells | the list of cells |
/// | 3 or 4 | mixing ratios | contents | masses |
/// | 3 or 4 | distances of the layer | slopes | melted snow, in 1 slot |
/// | 2, with several minor steps | temperature and initial vapour | the same | the same |
#[derive(Clone, Copy)]
pub struct Slots {
    /// The number of species that fall.
    species: u32,
    upwind: bool,
    several_steps: bool,
}

impl Slots {
    const THICKNESS: u32 = 3;
    pub const LIST: u32 = 4;
    const CONTENTS: u32 = 5;

    #[inline(always)]
    pub fn new<S: Species>(edition: Edition, several_steps: bool) -> Self {
        // The temperature borrows the slot of the first group's interface, which the trial fall must leave alone.
        const { assert!(S::FALL_GROUPS.len() == 3 && !S::FALL_GROUPS[0].has_trial()) };
        Self { species: S::FALLING.len() as u32, upwind: edition.falls_upwind(), several_steps }
    }

    #[inline(always)]
    fn slopes(self) -> u32 {
        Self::CONTENTS + self.species
    }

    /// The slot of a species' slope.
    #[inline(always)]
    pub fn slope(self, species: Water) -> u32 {
        self.slopes() + species.among_falling() as u32
    }

    /// The first of those that last from one minor step to the next.
    #[inline(always)]
    fn lasting(self) -> u32 {
        self.slopes() + if self.upwind { 1 } else { self.species }
    }

    /// Their number. It is odd, so that neighbouring cells lie in different banks of shared memory.
    #[inline(always)]
    pub fn count(self) -> u32 {
        (self.lasting() + 2 * u32::from(self.several_steps)) | 1
    }

    /// A profile's slot, unless it is in the caller's arrays.
    #[inline(always)]
    pub fn of(self, profile: Profile) -> Option<u32> {
        Some(match profile {
            Profile::InterfaceDistance(lead) | Profile::Courant(lead) => lead.among_falling() as u32,
            Profile::Thickness => Self::THICKNESS,
            Profile::Content(species) | Profile::Fallen(species) => Self::CONTENTS + species.among_falling() as u32,
            Profile::Distance(lead) => self.slope(lead),
            Profile::Environment(Environment::Melted) => self.slopes(),
            Profile::Temperature if self.several_steps => self.lasting(),
            Profile::Environment(Environment::InitialVapour) if self.several_steps => self.lasting() + 1,
            _ => return None,
        })
    }

    /// The same until the interfaces have fallen, when there is room for copies of what the fall speeds depend on.
    #[inline(always)]
    pub fn of_cached(self, profile: Profile) -> Option<u32> {
        match profile {
            Profile::Water(species) => self.of(Profile::Content(species)),
            Profile::Environment(Environment::Density) => Some(Self::LIST),
            Profile::Temperature if !self.several_steps => Some(0),
            _ => self.of(profile),
        }
    }
}
