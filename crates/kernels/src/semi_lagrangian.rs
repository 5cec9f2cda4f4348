//! A block's semi-Lagrangian sedimentation. All of it is shared out by rows, except the fall of the interfaces.
//!
//! An interface is pushed down by the one above if that would otherwise come too close, so each depends on all those
//! above it. To keep the other warps from waiting for long, a column is cut into segments:
//!
//! 1. Each segment's interfaces fall as if nothing pushed from above, all segments at once.
//! 2. One thread follows the pushes across the ends of the segments, which is seldom far.
//!
//! That gives the bits of a single pass from the top, because a push is a monotonic function of the distance above.

use wsm5_physics::number::Level;
use wsm5_physics::sedimentation::{self, AirLayer, Interfaces, Layer, limited_distance};
use wsm5_physics::{Amounts, Cell, Column, Environment, FallGroup, Profile, Species, Water};

use crate::block::ThreadBlock;
use crate::column::DeviceColumn;
use crate::mode::Mode;
use crate::shared::ThreadReal;
use crate::thread::{self, barrier};

/// The number of levels in a segment.
const SEGMENT: Level = 8;

impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// Keeps in shared memory what the fall speeds at level `k` depend on, until the interfaces have fallen.
    #[inline(always)]
    pub fn cache(&self, k: Level, cell: &Cell<R, S>, density: R) {
        let mut cached = self.column.cached();
        each!(S::FALLING, |species| cached.set(Profile::Water(species), k, cell[species]));
        cached.set(Profile::Environment(Environment::Density), k, density);
        if !M::STEPS {
            cached.set(Profile::Temperature, k, cell.temperature);
        }
    }

    /// Makes the trial fall of the lowest `levels` and then the real one, which leaves the distances of the interfaces
    /// and the contents of the layers between them.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn move_layers(&mut self, levels: Level) {
        // SAFETY: the caller's promise.
        unsafe {
            self.move_interfaces::<true>(levels);
            for_each_row!(self, levels, |k| if self.is_below(k, levels) {
                self.correct_distances(k);
            });
            barrier();

            self.move_interfaces::<false>(levels);
            for_each_row!(self, levels, |k| if self.is_below(k, levels) {
                self.find_contents(k);
            });
            if self.keeps_column() {
                each!(S::FALLING, |species| self.column.slope(species, levels).set(R::zero()));
            }
            barrier();
        }
    }

    /// Finds the distances of the interfaces of the lowest `levels`, and at least two more.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    unsafe fn move_interfaces<const TRIAL: bool>(&mut self, levels: Level) {
        // The first group has no trial fall.
        let groups = S::FALL_GROUPS.len() as u32 - u32::from(TRIAL);
        let lead = |number: u32| {
            let mut lead = S::FALL_GROUPS[0].lead;
            each!(S::FALL_GROUPS, |group| if group.lead.among_falling() as u32 == number + u32::from(TRIAL) {
                lead = group.lead;
            });
            lead
        };

        // Warps take segments as they take rows, each for one group.
        #[allow(clippy::manual_div_ceil, reason = "`div_ceil` takes the GPU more instructions")]
        let (segments, mut task) = ((levels + SEGMENT - 1) / SEGMENT, self.warp);
        while task < self.rows(segments) * groups {
            let segment = self.level(task / groups);
            if self.is_below(segment, segments) {
                move_segment(&mut self.column, lead(task % groups), segment * SEGMENT);
            }
            task += thread::warps();
        }
        // SAFETY: the caller's promise.
        unsafe { barrier() };
        if self.warp < groups && self.leads_column() {
            join_segments(&mut self.column, lead(self.warp), segments);
        }
        // SAFETY: the caller's promise.
        unsafe { barrier() };
    }

    /// Corrects the distances of layer `k` after the trial fall.
    #[inline(always)]
    fn correct_distances(&self, k: Level) {
        let (mut column, mut cell) = (self.column.cached(), Cell::<R, S>::empty(R::zero()));
        each!(S::FALLING, |species| cell[species] = column.get(Profile::Water(species), k));
        each!(S::FALL_GROUPS, |group| {
            if group.has_trial() && sedimentation::needs_correction(group, sedimentation::mixing_ratios(group, &cell)).0
            {
                let interfaces = Profile::InterfaceDistance(group.lead);
                let stretch = column.get(interfaces, k) - column.get(interfaces, k + 1);
                let distance = sedimentation::corrected_distance(&column, group, k, stretch, column.coefficients());
                column.set(Profile::Distance(group.lead), k, distance);
            }
        });
    }

    /// Turns the mixing ratios of layer `k` into its contents after the real fall.
    #[inline(always)]
    fn find_contents(&self, k: Level) {
        let (mut column, mut contents) = (self.column.cached(), Amounts::zero());
        each!(S::FALLING, |species| {
            let mass = AirLayer::read(&column, k).mass_of(column.get(Profile::Water(species), k));
            contents[species] = Layer::carried(&column, species, k, mass).content;
        });
        each!(S::FALLING, |species| column.set(Profile::Content(species), k, contents[species]));
    }

    /// Stores the slopes of layer `k`, and returns the leads of the groups that may leave something at that level.
    #[inline(always)]
    pub fn find_slopes(&self, k: Level) -> Amounts<bool> {
        let (column, mut slopes, mut reached) = (&self.column, Amounts::zero(), Amounts::all(false));
        each!(S::FALL_GROUPS, |group| {
            reached[group.lead] = may_receive(column, group, k);
            if has_content(column, group, k) {
                each_member!(group, |species| slopes[species] = Layer::slope_at(column, species, k));
            }
        });
        each!(S::FALLING, |species| column.slope(species, k).set(slopes[species]));
        reached
    }

    /// The masses that have fallen to level `k` of one of the block's columns.
    #[inline(always)]
    pub fn received(&self, column: &mut DeviceColumn<R, S, M>, k: Level) -> Amounts<R> {
        let mut masses = Amounts::zero();
        each!(S::FALL_GROUPS, |group| {
            if may_receive(column, group, k) {
                each_member!(group, |species| masses[species] =
                    sedimentation::received(column, species, k, &column.launch.coefficients));
            }
        });
        masses
    }
}

/// Moves the interfaces of the segment that starts at level `bottom`, as if nothing pushed from above.
#[inline(always)]
fn move_segment<R: ThreadReal>(column: &mut impl Column<R>, lead: Water, bottom: Level) {
    const ALL: &[Level] = &[7, 6, 5, 4, 3, 2, 1, 0];
    const { assert!(ALL.len() == SEGMENT as usize) };
    let (profile, top) = (Profile::InterfaceDistance(lead), bottom + SEGMENT);
    if top <= column.levels() {
        // All are found before any is stored, so that the loads overlap.
        let (mut interfaces, mut found) = (Interfaces::partway(column, lead, top - 1), [R::zero(); SEGMENT as usize]);
        each_of_many!(ALL, |n| {
            let (k, near_an_end) = (bottom + n, !(2..SEGMENT - 1).contains(&n));
            found[n as usize] =
                if near_an_end { interfaces.descend(column, k) } else { interfaces.descend_inside(column, k) };
        });
        each_of_many!(ALL, |n| column.set(profile, bottom + n, found[n as usize]));
    } else {
        let mut interfaces = Interfaces::partway(column, lead, column.levels() - 1);
        for k in (bottom..column.levels()).rev() {
            thread::keep_loop_rolled();
            column.set(profile, k, interfaces.descend(column, k));
        }
    }
}

/// Applies the pushes that the lowest `segments` have ignored, and sets the two interfaces above them.
#[inline(always)]
fn join_segments<R: ThreadReal>(column: &mut impl Column<R>, lead: Water, segments: Level) {
    let (profile, mut k) = (Profile::InterfaceDistance(lead), (segments * SEGMENT).min(column.levels()));
    let mut above = Interfaces::above(column, lead, k - 1).last;
    column.set(profile, k + 1, R::zero());
    column.set(profile, k, above);
    while k > 0 {
        k -= 1;
        let (unpushed, bottom) = (column.get(profile, k), k / SEGMENT * SEGMENT);
        let lowest = column.get(profile, bottom);
        above = limited_distance(unpushed, above, column.get(Profile::Thickness, k));
        if above.gt(unpushed).0 {
            column.set(profile, k, above);
        } else {
            // The rest of the segment is right as it is.
            (k, above) = (bottom, lowest);
        }
    }
}

/// Whether layer `k` holds any species of a fall group.
#[inline(always)]
fn has_content<R: ThreadReal>(column: &impl Column<R>, group: FallGroup, k: Level) -> bool {
    let mut any = false;
    each_member!(group, |species| any |= column.get(Profile::Content(species), k).gt(0.0).0);
    any
}

/// Whether a fall group may leave anything at level `k`.
#[inline(always)]
fn may_receive<R: ThreadReal>(column: &impl Column<R>, group: FallGroup, k: Level) -> bool {
    let interfaces = Profile::InterfaceDistance(group.lead);
    has_content(column, group, k) | column.get(interfaces, k + 1).gt(0.0).0 | column.get(interfaces, k).lt(0.0).0
}
