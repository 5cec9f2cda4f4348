//! The plainest way to store a column: every profile has a place of its own at each level.

use core::marker::PhantomData;

use crate::column::{Column, Environment, GHOST_LEVELS, Profile, Term};
use crate::number::{Level, Real};
use crate::sedimentation::Layer;
use crate::species::{Amounts, Species};
use crate::water::Water;

/// What the plain column stores for one level. It consists of `R`s alone.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LevelData<R> {
    temperature: R,
    water: Amounts<R>,
    environment: [R; Environment::ALL.len()],
    thickness: R,
    distance: Amounts<R>,
    interface_distance: Amounts<R>,
    content: Amounts<R>,
    courant: Amounts<R>,
    fallen: Amounts<R>,
    terms: [R; Term::COUNT],
}

impl<R: Real> LevelData<R> {
    #[inline(always)]
    pub fn zero() -> Self {
        let (zero, none) = (R::zero(), Amounts::zero());
        Self {
            temperature: zero,
            water: none,
            environment: [zero; _],
            thickness: zero,
            distance: none,
            interface_distance: none,
            content: none,
            courant: none,
            fallen: none,
            terms: [zero; _],
        }
    }
}

/// The member of a [`LevelData`] that holds a profile.
macro_rules! member {
    ($profile:expr, $($level:tt)+) => {
        match $profile {
            Profile::Temperature => $($level)+.temperature,
            Profile::Water(water) => $($level)+.water[water],
            Profile::Environment(what) => $($level)+.environment[what as usize],
            Profile::Thickness => $($level)+.thickness,
            Profile::Distance(lead) => $($level)+.distance[lead],
            Profile::InterfaceDistance(lead) => $($level)+.interface_distance[lead],
            Profile::Content(species) => $($level)+.content[species],
            Profile::Courant(species) => $($level)+.courant[species],
            Profile::Fallen(species) => $($level)+.fallen[species],
        }
    };
}

/// The profiles of one column.
pub struct Profiles<'a, R, S> {
    data: &'a mut [LevelData<R>],
    records_rates: bool,
    species: PhantomData<S>,
}

impl<'a, R: Real, S> Profiles<'a, R, S> {
    /// So many `levels` of zeros.
    #[inline(always)]
    pub fn new(scratch: &'a mut [LevelData<R>], levels: Level, records_rates: bool) -> Self {
        let data = &mut scratch[..levels + GHOST_LEVELS];
        data.fill(LevelData::zero());
        Self { data, records_rates, species: PhantomData }
    }

    /// The sum of a term at level `k`.
    #[inline(always)]
    pub fn term(&self, term: Term, k: Level) -> R {
        self.data[k].terms[term.number()]
    }
}

impl<R: Real, S: Species> Column<R> for Profiles<'_, R, S> {
    type Species = S;

    inlined! {
        fn levels(&self) -> Level { self.data.len() - GHOST_LEVELS }
        fn get(&self, profile: Profile, k: Level) -> R { member!(profile, self.data[k]) }
        fn set(&mut self, profile: Profile, k: Level, value: R) { *member!(profile, &mut self.data[k]) = value }
        fn keeps_terms(&self) -> bool { self.records_rates }
        fn keeps(&self, _: Term) -> bool { self.records_rates }
        fn add_to_term(&mut self, term: Term, k: Level, value: R) { self.data[k].terms[term.number()] = self.term(term, k) + value }
        fn clear_term(&mut self, term: Term, k: Level) { self.data[k].terms[term.number()] = R::zero() }
    }

    #[inline(always)]
    fn shape(&self, species: Water, k: Level) -> [R; 2] {
        [Layer::read(self, species, k).thickness, Layer::slope_at(self, species, k)]
    }
}
