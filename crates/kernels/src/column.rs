//! A thread's column: its state in the caller's arrays, and the fall's profiles in shared memory.

use core::marker::PhantomData;

use wsm5_physics::diagnostics::radii;
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::{
    Cell, Column, Environment, Field, Inputs, Profile, Rate, Species, Term, potential_temperature, temperature,
};

use super::board::{Spot, Stored};
use super::mode::Mode;
use super::thread;
use crate::launch::{Board, LANES, Launch, PIECE, Slots};

/// Where this thread's column lies in the tile.
pub struct Place {
    /// Counted along the rows.
    pub number: u32,
    volume: usize,
    /// Its offset in a surface field.
    surface: usize,
    /// False in a thread that only shadows the last column of the tile.
    is_real: bool,
}

/// No method can be misused: a level above the top is taken as the top in the caller's arrays.
#[derive(Clone, Copy)]
pub struct DeviceColumn<'a, R: Stored, S, M> {
    pub launch: &'a Launch<R::Element, R>,
    /// Its place among the block's columns.
    pub index: u32,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// False in a bad column, and in one that is not real.
    pub writable: bool,
    kind: PhantomData<(S, M)>,
}

impl<'a, R: Stored, S: Species, M: Mode> DeviceColumn<'a, R, S, M> {
    /// This thread's own.
    ///
    /// # Safety
    /// The launch's arrays and marks must be valid, and the tile not empty.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>) -> Self {
        let mut column = Self { launch, index: 0, volume: 0, writable: false, kind: PhantomData };
        column.index = thread::lane() & if M::NARROW { column.neighbours() - 1 } else { u32::MAX };
        let Place { volume, is_real, .. } = column.place();
        Self { volume, writable: is_real, ..column }
    }

    /// The base-2 logarithm of the block's columns.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        if M::NARROW { self.launch.shape.shift } else { LANES.ilog2() }
    }

    /// The number of those.
    #[inline(always)]
    pub fn neighbours(&self) -> u32 {
        1 << self.shift()
    }

    #[inline(always)]
    pub fn place(&self) -> Place {
        let tile = &self.launch.tile;
        let wanted = (thread::block() << self.shift()) + self.index;
        let number = wanted.min(tile.columns() as u32 - 1);
        let j = number / (tile.width as u32).max(1);
        let (volume, surface) = tile.offsets(j as usize, (number - j * tile.width as u32) as usize);
        Place { number, volume, surface, is_real: wanted == number }
    }

    /// Another of the block's columns.
    ///
    /// # Safety
    /// The whole warp must ask at once, each thread with its own column.
    #[inline(always)]
    pub unsafe fn neighbour(&self, index: u32) -> Self {
        // SAFETY: the caller's promise.
        let half = |bits: usize| unsafe { thread::from_lane(index, bits as u32) as usize };
        let volume = half(self.volume) | if M::GENERAL { half(self.volume >> 32) << 32 } else { 0 };
        Self { index, volume, writable: true, ..*self }
    }

    /// The number of its cell at level `k` among the block's.
    #[inline(always)]
    pub fn cell(&self, k: Level) -> u32 {
        ((k as u32) << self.shift()) + self.index
    }

    /// The offset in shared memory of one of a cell's [`Slots`].
    #[inline(always)]
    pub fn slot(cell: u32, slot: u32) -> u32 {
        size_of::<Board<R>>() as u32 + (cell * Slots::<S>::count(M::STEPS) + slot) * size_of::<R>() as u32
    }

    #[inline(always)]
    fn at(&self, array: *mut R::Element, k: Level) -> *mut R {
        let (k, stride) = (k.min(self.levels() - 1) as u32, self.launch.tile.level_stride);
        if M::GENERAL {
            let size = size_of::<R>();
            array.wrapping_byte_add(thread::offset(self.volume * size, k as usize, stride * size)).cast()
        } else {
            thread::element(array.cast(), (self.volume as u32).wrapping_add(k.wrapping_mul(stride as u32)))
        }
    }

    /// Whether there is such an array. The host has checked that there are those that the scheme needs.
    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        let optional = field.is_optional() || (field == Field::Pii && M::TEMPERATURE);
        field.is_in(S::SCHEME) && (!optional || self.launch.tile.has(field))
    }

    /// A field's value at level `k`, or at the ground, if there is such an array.
    #[inline(always)]
    pub fn field(&self, field: Field, k: Level) -> Option<R> {
        // SAFETY: the place lies in an array that `new` was promised.
        if self.has(field) { Some(unsafe { thread::load(self.pointer(field, k)) }) } else { None }
    }

    /// Writes one, likewise, if the column is writable.
    #[inline(always)]
    pub fn put(&self, field: Field, k: Level, value: R) {
        // SAFETY: as above.
        unsafe { thread::store_if(self.writable & self.has(field), self.pointer(field, k), value) }
    }

    #[inline(always)]
    fn pointer(&self, field: Field, k: Level) -> *mut R {
        let array = self.launch.tile[field];
        if field.is_volume() { self.at(array, k) } else { array.wrapping_add(self.place().surface).cast() }
    }

    /// The inputs at level `k`. Only those that are used are read.
    #[inline(always)]
    pub fn given(&self, k: Level) -> Inputs<R, S> {
        let mut given = Inputs::clear_air();
        each_of_many!(Field::INPUTS, |field| {
            if field.is_in(S::SCHEME) {
                // In place of a missing Π it reads θ, since a load under a condition would not be shared.
                let array = if self.has(field) { self.launch.tile[field] } else { self.launch.tile[Field::Th] };
                // SAFETY: the place lies in an array that `new` was promised.
                given[field] = unsafe { thread::load(self.at(array, k)) }.blend(Flag(self.has(field)), given[field]);
            }
        });
        given
    }

    /// Tells the host, if it has asked, which arrays change when level `k` becomes a `new` cell.
    #[inline(always)]
    pub fn mark(&self, k: Level, new: &Cell<R, S>) {
        let Launch { marks, tile, .. } = self.launch;
        if marks.is_null() {
            return;
        }
        let old = Cell::read(self, k);
        let mut changed = u32::from(old.temperature.differs(new.temperature)) << Field::Th as u32;
        each!(S::WATERS, |water| changed |= u32::from(old[water].differs(new[water])) << water.field() as u32);
        let piece = (self.volume + k.min(self.levels() - 1) as usize * tile.level_stride) / PIECE;
        // SAFETY: the cell lies in the tile, and the marks fill whole words.
        unsafe { thread::atomic_or(marks.cast::<u32>().add(piece / 4), changed << (piece % 4 * 8)) };
    }

    /// Stores the θ and the radii of a cell at the end of the call.
    #[inline(always)]
    pub fn finish(&self, k: Level, mut cell: Cell<R, S>) {
        let given = self.given(k);
        let theta = potential_temperature(cell.temperature, given[Field::Th], given[Field::Pii]);
        self.put(Field::Th, k, theta);
        if self.has(Field::ReCloud) {
            cell.temperature = temperature(theta, given[Field::Pii]);
            self.put_radii(k, radii(&cell, given[Field::Den], &self.launch.coefficients));
        }
    }

    /// Zeroes the rates that the caller asked for.
    #[inline(always)]
    pub fn clear_rates(&mut self, k: Level) {
        // Written out, because a loop would put the tile's pointers in local memory.
        const { assert!(Rate::COUNT <= 4 * 16) };
        each!(&[0, 16, 32, 48], |first| {
            each_of_many!(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], |n| {
                if let Some(&rate) = Rate::ALL.get(first + n) {
                    self.clear_term(Term::Rate(rate), k);
                }
            });
        });
    }

    #[inline(always)]
    pub fn put_radii(&self, k: Level, radii: [R; 3]) {
        each!(&[0, 1, 2], |n| self.put(Field::RADII[n], k, radii[n]));
    }
}

impl<R: Stored, S: Species, M: Mode> Column<R> for DeviceColumn<'_, R, S, M> {
    type Species = S;

    inlined! {
        fn levels(&self) -> Level { self.launch.tile.levels as Level }
        fn keeps_terms(&self) -> bool { M::GENERAL }
        fn keeps(&self, term: Term) -> bool { M::GENERAL && !self.launch.tile.term(term).is_null() }
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: Level) -> R {
        let field = match (Slots::<S>::of(profile, M::STEPS), profile) {
            (Some(slot), _) => return Spot::new(Self::slot(self.cell(k), slot), 0).get(),
            (_, Profile::Temperature | Profile::Environment(Environment::InitialTemperature)) => {
                return self.given(k).cell().temperature;
            }
            (_, Profile::Water(water)) => water.field(),
            (_, Profile::Environment(Environment::InitialVapour)) => Field::Q,
            (_, Profile::Environment(Environment::Density)) => Field::Den,
            (_, Profile::Environment(Environment::Pressure)) => Field::P,
            // It is found when the cell is settled, and stays in a register.
            (_, Profile::Environment(Environment::RainBeforeFall)) => return R::zero(),
            _ => unreachable!(),
        };
        self.field(field, k).unwrap_or(R::zero())
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: Level, value: R) {
        match (Slots::<S>::of(profile, M::STEPS), profile) {
            (Some(slot), _) => Spot::new(Self::slot(self.cell(k), slot), 0).set(value),
            (_, Profile::Water(water)) => self.put(water.field(), k, value),
            _ => unreachable!(),
        }
    }

    #[inline(always)]
    fn add_to_term(&mut self, term: Term, k: Level, value: R) {
        if self.keeps(term) {
            let sum = self.at(self.launch.tile.term(term), k);
            // SAFETY: the place lies in an array that `new` was promised.
            unsafe { thread::store_if(self.writable, sum, thread::load(sum) + value) };
        }
    }

    #[inline(always)]
    fn clear_term(&mut self, term: Term, k: Level) {
        // SAFETY: as above, if the store is made.
        unsafe {
            thread::store_if(self.writable & self.keeps(term), self.at(self.launch.tile.term(term), k), R::zero())
        }
    }
}
