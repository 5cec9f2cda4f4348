//! The falls of a block. Whatever must go down a column in order takes a warp for each species, and
//! the other warps wait for it. So that is kept short, and all the rest is shared out by levels.

use crate::board::{WARM, corrects, holds};
use crate::column::LIST_SLOT;
use crate::launch::WARPS;
use crate::mode::Mode;
use crate::number::{Flag, Mask};
use crate::schedule::Block;
use crate::scheme::fall::{self, Faces, Layer, Steps, kilograms};
use crate::scheme::{Coefficients, Column, Edition, Profile, Species};
use crate::thread::{self, Stored, ballot, barrier};

impl<R: Stored, M: Mode> Block<'_, R, M> {
    /// The species that this warp takes down the columns, if any. The last warps have the least else to do.
    #[inline(always)]
    fn own_species(&self) -> Option<Species> {
        let number = WARPS - 1 - self.warp;
        // SAFETY: these are the numbers of the species.
        (number < Species::ALL.len()).then(|| unsafe { core::mem::transmute::<u8, Species>(number as u8) })
    }

    /// Finds the drops of wrf4's faces.
    #[inline(always)]
    pub fn drop_faces(&mut self, height: usize) {
        let own = self
            .own_species()
            .and_then(|species| Some((species, self.shared.extent(self.column.levels(), holds(species))?)));
        if let Some((species @ (Species::Rain | Species::Snow), extent)) = own {
            self.descend::<true>(species, extent.top);
        }
        barrier();
        for_own!(self, k < height, {
            self.correct(Species::Rain, k);
            self.correct(Species::Snow, k);
        });
        barrier();
        if let Some((species, extent)) = own {
            self.descend::<false>(species, extent.top);
        }
        barrier();
    }

    /// Takes the faces from `top` to the ground. A `TRIAL` keeps only each layer's stretch.
    #[inline(always)]
    fn descend<const TRIAL: bool>(&mut self, species: Species, top: usize) {
        let mut faces = Faces::above(&self.column, species, top);
        if !TRIAL {
            self.column.set(Profile::FaceDrop(species), top + 1, faces.last);
        }
        // The whole block waits for this, so the ends of the column are kept out of the inner loop.
        let mut next = top as u32 + 1;
        self.descend_by::<TRIAL, 1>(&mut faces, species, &mut next, false);
        while next >= 2 + 4 {
            self.descend_by::<TRIAL, 4>(&mut faces, species, &mut next, true);
        }
        while next > 0 {
            self.descend_by::<TRIAL, 1>(&mut faces, species, &mut next, false);
        }
    }

    /// The `N` faces below face `next`. All are found before any is stored, or each read would wait for a store.
    #[inline(always)]
    fn descend_by<const TRIAL: bool, const N: usize>(
        &mut self,
        faces: &mut Faces<R>,
        species: Species,
        next: &mut u32,
        inside: bool,
    ) {
        let mut found = [R::zero(); N];
        for n in 0..N {
            let (k, above) = ((*next - 1 - n as u32) as usize, faces.last);
            let drop = if inside { faces.descend_inside(&self.column, k) } else { faces.descend(&self.column, k) };
            found[n] = if TRIAL { drop - above } else { drop };
        }
        for value in found {
            *next -= 1;
            if TRIAL {
                // SAFETY: it is a level of the column.
                unsafe { self.column.write_fall(self.stretch(species, *next as usize), value) };
            } else {
                self.column.set(Profile::FaceDrop(species), *next as usize, value);
            }
        }
    }

    /// Where the stretch of a layer of rain or snow is kept.
    #[inline(always)]
    fn stretch(&self, species: Species, k: usize) -> u32 {
        self.column.fall_offset(LIST_SLOT + species as usize - Species::Rain as usize, k, thread::lane())
    }

    #[inline(always)]
    fn correct(&mut self, species: Species, k: usize) {
        if self.shared.note(k).flags & corrects(species) != 0 {
            // SAFETY: it is a level of the column.
            let stretch = unsafe { self.column.read_fall(self.stretch(species, k)) };
            let drop = fall::corrected_drop(&self.column, species, k, stretch, &self.launch.coefficients);
            self.column.set(Profile::Drop(species), k, drop);
        }
    }

    /// Turns the masses of wrf4's layers from level `k` into contents, and says which species it may receive.
    #[inline(always)]
    pub fn fill_layers(&mut self, k: usize) -> [Flag; 3] {
        let (mut contents, mut reached) = ([R::zero(); 3], [Flag(false); 3]);
        for species in Species::ALL {
            let mass = self.column.get(Profile::Content(species), k);
            contents[species as usize] = Layer::carried(&self.column, species, k, mass).content;
            reached[species as usize] = may_receive(&self.column, species, k, mass);
        }
        for species in Species::ALL {
            self.column.set(Profile::Content(species), k, contents[species as usize]);
        }
        reached
    }

    /// What has reached the ground in this minor step, kg m⁻².
    #[inline(always)]
    pub fn landed(&self, species: Species) -> R {
        let c = &self.launch.coefficients;
        if c.edition == Edition::Wrf4 {
            kilograms(fall::passed(&self.column, species, 0, c))
        } else {
            self.shared.landed(species).get()
        }
    }

    /// wrf3.0's falls, whole.
    #[inline(always)]
    pub fn upwind(&mut self) {
        let (c, levels) = (&self.launch.coefficients, self.column.levels());
        let (own, mut too_thin) = (self.own_species(), Flag(false));
        if own == Some(Species::Ice) {
            let mut landed = R::zero();
            if let Some(extent) = self.shared.extent(levels, holds(Species::Ice)) {
                (landed, too_thin) = fall::upwind_ice(&mut self.column, extent.top, c);
            }
            self.shared.landed(Species::Ice).set(landed);
        }

        let (mut rain, mut snow) = (R::zero(), R::zero());
        if let Some(extent) = self.shared.extent(levels, holds(Species::Rain) | holds(Species::Snow)) {
            let warm_levels = self.shared.extent(levels, WARM).map_or(0, |warm| warm.top.min(extent.top) + 1);
            let mut steps = (own == Some(Species::Rain)).then(|| Steps::of_rain_and_snow(&self.column, levels));
            loop {
                if let Some(steps) = &mut steps {
                    let share = steps.next_share();
                    if let Some(share) = share {
                        let landed = fall::upwind_step(&mut self.column, extent.top, share, c);
                        (rain, snow) = (rain + landed[0], snow + landed[1]);
                    }
                    self.shared.share().set(share.unwrap_or(R::zero()));
                    too_thin = steps.refused;
                }
                barrier();
                let share = self.shared.share().get();
                if !share.gt(0.0).any() {
                    break;
                }
                for_own!(self, k < warm_levels, { fall::melt(&mut self.column, k, share, c) });
                barrier();
            }
        }
        if own == Some(Species::Rain) {
            self.shared.landed(Species::Rain).set(kilograms(rain));
            self.shared.landed(Species::Snow).set(kilograms(snow));
        }
        self.refuse(ballot(too_thin.0), true);
    }
}

/// Whether wrf4's fall may leave any of a species at level `k`, given what the level's own layer `holds`.
#[inline(always)]
fn may_receive<R: Stored>(column: &impl Column<R>, species: Species, k: usize, holds: R) -> Flag {
    let drops = Profile::FaceDrop(species);
    holds.gt(0.0) | column.get(drops, k + 1).gt(0.0) | column.get(drops, k).lt(0.0)
}

/// The mass that it does leave there.
#[inline(always)]
pub fn receive<R: Stored>(column: &mut impl Column<R>, species: Species, k: usize, c: &Coefficients<R>) -> R {
    if !may_receive(column, species, k, column.get(Profile::Content(species), k)).0 {
        return R::zero();
    }
    fall::record_flux(column, species, k, c);
    fall::received(column, species, k, c)
}
