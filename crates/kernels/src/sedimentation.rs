//! The falls of a block. Whatever must go down a column in order takes a warp for each fall, and
//! the other warps wait for it. So that is kept short, and all the rest is shared out by rows.

use wsm5_physics::Water::{self, Ice, Rain, Snow};
use wsm5_physics::number::{Flag, Level, Real};
use wsm5_physics::sedimentation::{self, Interfaces, Layer, SubSteps, kilograms};
use wsm5_physics::{Amounts, Column, Environment, FallGroup, Profile, Species};

use super::block::{Block, WARM, corrects, holds};
use super::board::{Spot, Stored};
use super::column::DeviceColumn;
use super::mode::Mode;
use super::thread::{ballot, barrier};
use crate::launch::{Board, Slots, WARPS};

impl<R: Stored, S: Species, M: Mode> Block<'_, R, S, M> {
    /// The fall that this warp takes down the columns, if any. The last warps have the least else to do.
    #[inline(always)]
    fn own_fall(&self) -> Option<FallGroup> {
        let mut own = None;
        each!(S::FALL_GROUPS, |group| {
            if self.warp == WARPS - 1 - group.lead.among_falling() as u32 {
                own = Some(group);
            }
        });
        own
    }

    /// Finds the distances of the semi-Lagrangian interfaces in the lowest levels.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn drop_faces(&mut self, height: Level) {
        // SAFETY: the caller's promise; only whole warps have a fall.
        unsafe {
            let own = self.own_fall().map(|group| (group, self.height(holds(group.lead))));
            let own = own.filter(|&(_, levels)| levels > 0 && self.leads_column());
            if let Some((group, levels)) = own.filter(|(group, _)| group.has_trial()) {
                self.descend::<true>(group.lead, levels);
            }
            barrier();
            for_own!(self, row < self.rows(height), {
                each!(S::FALL_GROUPS, |group| self.correct(group, self.level(row)));
            });
            barrier();
            if let Some((group, levels)) = own {
                self.descend::<false>(group.lead, levels);
            }
            barrier();
        }
    }

    /// Takes the interfaces of the lowest `levels` to the ground. A `TRIAL` keeps only each layer's stretch.
    #[inline(always)]
    fn descend<const TRIAL: bool>(&mut self, lead: Water, levels: Level) {
        let mut interfaces = Interfaces::above(&self.column, lead, levels - 1);
        if !TRIAL {
            self.column.set(Profile::InterfaceDistance(lead), levels, interfaces.last);
        }
        // The whole block waits for this, so the ends of the column are kept out of the inner loop.
        let mut next = levels;
        self.descend_by::<TRIAL, 1>(&mut interfaces, lead, &mut next, false);
        while next >= 2 + 4 {
            self.descend_by::<TRIAL, 4>(&mut interfaces, lead, &mut next, true);
        }
        while next > 0 {
            self.descend_by::<TRIAL, 1>(&mut interfaces, lead, &mut next, false);
        }
    }

    /// The `N` interfaces below interface `next`. All are found before any is stored, or each read would wait for a store.
    #[inline(always)]
    fn descend_by<const TRIAL: bool, const N: usize>(
        &mut self,
        interfaces: &mut Interfaces<R>,
        lead: Water,
        next: &mut Level,
        inside: bool,
    ) {
        let mut found = [R::zero(); N];
        for (n, found) in found.iter_mut().enumerate() {
            let (k, above) = (*next - 1 - n as Level, interfaces.last);
            let interface =
                if inside { interfaces.descend_inside(&self.column, k) } else { interfaces.descend(&self.column, k) };
            *found = if TRIAL { interface - above } else { interface };
        }
        for value in found {
            *next -= 1;
            if TRIAL {
                self.stretch(lead, *next).set(value);
            } else {
                self.column.set(Profile::InterfaceDistance(lead), *next, value);
            }
        }
    }

    /// Where a trial fall keeps the stretch of a layer.
    #[inline(always)]
    fn stretch(&self, lead: Water, k: Level) -> Spot<R> {
        let slot = Slots::<S>::LIST + lead.among_falling() as u32 - 1;
        Spot::new(DeviceColumn::<R, S, M>::slot(self.column.cell(k), slot), 0)
    }

    #[inline(always)]
    fn correct(&mut self, group: FallGroup, k: Level) {
        if group.has_trial() && self.facts(self.column.cell(k)) & corrects(group.lead) != 0 {
            let distance =
                sedimentation::corrected_distance(&self.column, group, k, self.stretch(group.lead, k).get(), self.c);
            self.column.set(Profile::Distance(group.lead), k, distance);
        }
    }

    /// Says which species the falls may leave at level `k`. The masses of semi-Lagrangian layers become contents.
    #[inline(always)]
    pub fn reached(&mut self, k: Level) -> Amounts<bool> {
        let (mut contents, mut reached) = (Amounts::zero(), Amounts::all(false));
        if self.falls_upwind() {
            each!(S::FALLING, |species| reached[species] = self.column.get(Profile::Fallen(species), k).has_bits().0);
            reached[Rain] |= self.column.get(Profile::Environment(Environment::Melted), k).has_bits().0;
            return reached;
        }
        each!(S::FALLING, |species| {
            let mass = self.column.get(Profile::Content(species), k);
            contents[species] = Layer::carried(&self.column, species, k, mass).content;
            reached[species] = may_receive(&self.column, species, k, mass).0;
        });
        each!(S::FALLING, |species| self.column.set(Profile::Content(species), k, contents[species]));
        reached
    }

    /// The masses that they do leave there in a column.
    #[inline(always)]
    pub fn fallen(&self, column: &mut DeviceColumn<R, S, M>, k: Level) -> Amounts<R> {
        let mut fallen = Amounts::zero();
        each!(S::FALLING, |species| {
            if self.falls_upwind() {
                fallen[species] = column.get(Profile::Fallen(species), k);
            } else if may_receive(column, species, k, column.get(Profile::Content(species), k)).0 {
                fallen[species] = sedimentation::received(column, species, k, self.c);
            }
        });
        fallen
    }

    /// What has reached the ground in this minor step, kg m⁻².
    #[inline(always)]
    pub fn landed(&self) -> Amounts<R> {
        let mut landed = Amounts::zero();
        each!(S::FALLING, |species| {
            landed[species] = if self.falls_upwind() {
                Board::landed(species).get()
            } else {
                sedimentation::landed(&self.column, species, self.c)
            };
        });
        landed
    }

    /// The upwind falls, whole. Says whether this thread found that its column needs too many steps.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn upwind(&mut self) -> bool {
        // SAFETY: the caller's promise.
        let [icy, falling, warm] =
            [holds(Ice), holds(Rain) | holds(Snow), WARM].map(|facts| unsafe { self.height(facts) });
        let own = self.own_fall().map(|group| group.lead).filter(|_| self.leads_column());
        let mut too_thin = Flag(false);
        if own == Some(Ice) {
            let mut landed = R::zero();
            if icy > 0 {
                (landed, too_thin) = sedimentation::upwind_ice(&mut self.column, icy - 1, self.c);
            }
            Board::landed(Ice).set(landed);
        }

        let (mut rain, mut snow) = (R::zero(), R::zero());
        if falling > 0 {
            let mut steps = (own == Some(Rain)).then(|| SubSteps::of_rain_and_snow(&self.column, self.column.levels()));
            loop {
                if let Some(steps) = &mut steps {
                    let share = steps.next_share();
                    if let Some(share) = share {
                        let landed = sedimentation::upwind_step(&mut self.column, falling - 1, share, self.c);
                        (rain, snow) = (rain + landed[0], snow + landed[1]);
                    }
                    Board::share(self.column.index).set(share.unwrap_or(R::zero()));
                    too_thin = steps.refused;
                }
                // SAFETY: the caller's promise, and every warp sees the shares of all columns.
                if !unsafe { self.melt(warm.min(falling)) } {
                    break;
                }
            }
        }
        if own == Some(Rain) {
            Board::landed(Rain).set(kilograms(rain));
            Board::landed(Snow).set(kilograms(snow));
        }
        too_thin.0
    }

    /// Melts snow in the lowest `levels` after an upwind step, unless no column has taken one.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    unsafe fn melt(&mut self, levels: Level) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            barrier();
            let share: R = Board::share(self.column.index).get();
            if ballot(share.gt(0.0).0) == 0 {
                return false;
            }
            for_own!(self, row < self.rows(levels), {
                if let k = self.level(row)
                    && k < levels
                {
                    sedimentation::melt(&mut self.column, k, share, self.c);
                }
            });
            barrier();
        }
        true
    }
}

/// Where the fall may leave any of a species at level `k`, given what the level's own layer `holds`.
#[inline(always)]
fn may_receive<R: Real, C: Column<R>>(column: &C, species: Water, k: Level, holds: R) -> R::Mask {
    let interfaces = Profile::InterfaceDistance(C::Species::lead(species));
    holds.gt(0.0) | column.get(interfaces, k + 1).gt(0.0) | column.get(interfaces, k).lt(0.0)
}
