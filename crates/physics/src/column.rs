//! What the physics needs from a back end: a place to store a column's profiles.

use crate::air::Density;
use crate::field::Field;
use crate::number::{Level, Real};
use crate::rate::Rate;
use crate::species::Species;
use crate::variant::Edition;
use crate::water::Water;

/// A cell's environment: its density, its pressure and its initial state.
#[derive(Clone, Copy, PartialEq)]
pub enum Environment {
    /// Of dry air, kg m⁻³.
    Density,
    /// Pa.
    Pressure,
    /// The temperature at the start of the call, K.
    InitialTemperature,
    /// The vapour then, kg kg⁻¹.
    InitialVapour,
    /// Upwind: the rain that gives the drops their sizes, kg kg⁻¹.
    RainBeforeFall,
    /// Upwind: snow that melted during the fall, kg kg⁻¹.
    Melted,
}

impl Environment {
    pub const ALL: &[Self] = &[
        Self::Density,
        Self::Pressure,
        Self::InitialTemperature,
        Self::InitialVapour,
        Self::RainBeforeFall,
        Self::Melted,
    ];

    /// Whether it exists in an edition.
    #[inline(always)]
    pub fn is_in(self, edition: Edition) -> bool {
        edition.falls_upwind() || !matches!(self, Self::RainBeforeFall | Self::Melted)
    }
}

/// A quantity with a value at each level.
#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    /// K.
    Temperature,
    /// A mixing ratio, kg kg⁻¹.
    Water(Water),
    Environment(Environment),
    /// Of the layer, m.
    Thickness,
    /// Semi-Lagrangian: how far a layer falls in a minor step, for the fall group that this species leads, m.
    Distance(Water),
    /// Semi-Lagrangian: the same for the interface at the bottom of the layer, m.
    InterfaceDistance(Water),
    /// Semi-Lagrangian: the mean of what a layer holds of a species where it has come to rest, in
    /// `MASS_UNIT`s a metre.
    Content(Water),
    /// Upwind: how many times its layer's thickness a species falls in a minor step.
    Courant(Water),
    /// What a level holds of a species during and after the fall, in `MASS_UNIT`s.
    Fallen(Water),
}

/// The levels above a column's top at which the semi-Lagrangian fall reads `Thickness`, `InterfaceDistance` and
/// `Content`. All are 0 there, but for the distance of the top layer's upper interface.
pub const GHOST_LEVELS: Level = 2;

/// An output that is summed up while cells are stepped. The back end zeroes it before the call.
#[derive(Clone, Copy)]
pub enum Term {
    Rate(Rate),
    /// One of [`Term::SCAVENGING`].
    Field(Field),
}

impl Term {
    /// The fields that tell of the last minor step alone.
    pub const SCAVENGING: &[Field] = &[Field::Rainprod, Field::Evapprod];

    pub const COUNT: usize = Rate::COUNT + Self::SCAVENGING.len();

    /// In the order of their [numbers](Term::number).
    pub fn all() -> impl Iterator<Item = Self> {
        Rate::ALL.iter().copied().map(Self::Rate).chain(Self::SCAVENGING.iter().copied().map(Self::Field))
    }

    #[inline(always)]
    pub const fn number(self) -> usize {
        match self {
            Self::Rate(rate) => rate as usize,
            Self::Field(field) => Rate::COUNT + field as usize - Self::SCAVENGING[0] as usize,
        }
    }
}

/// The profiles of the columns that are computed together.
pub trait Column<R: Real> {
    /// The scheme's.
    type Species: Species;

    /// The number of levels.
    fn levels(&self) -> Level;

    /// A profile's value at level `k`.
    fn get(&self, profile: Profile, k: Level) -> R;

    /// Changes a profile's value at level `k`.
    fn set(&mut self, profile: Profile, k: Level, value: R);

    /// Adds to a profile's value at level `k`.
    #[inline(always)]
    fn add(&mut self, profile: Profile, k: Level, value: R) {
        self.set(profile, k, self.get(profile, k) + value);
    }

    /// The density at level `k`, whose logarithm a back end may store rather than work out anew.
    #[inline(always)]
    fn density(&self, k: Level) -> Density<R> {
        Density::new(self.get(Profile::Environment(Environment::Density), k))
    }

    /// The thickness and the [slope](super::sedimentation::Layer::slope) of a species' layer that has been carried
    /// down, which a back end may store or work out anew.
    fn shape(&self, species: Water, k: Level) -> [R; 2];

    /// Whether the caller asked for any [`Term`]. If not, they are never computed.
    fn keeps_terms(&self) -> bool;

    /// Whether the caller asked for this one.
    fn keeps(&self, term: Term) -> bool;

    /// Adds to a term at level `k`, if the caller asked for it.
    fn add_to_term(&mut self, term: Term, k: Level, value: R);

    /// Zeroes it, likewise.
    fn clear_term(&mut self, term: Term, k: Level);
}
