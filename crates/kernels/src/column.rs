//! A thread's column: its state in the caller's arrays, and the profiles of sedimentation in shared memory.

use core::marker::PhantomData;

use wsm5_physics::diagnostics::{radii, reflectivity};
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::sedimentation::Layer;
use wsm5_physics::{
    Amounts, Cell, Coefficients, Column, Density, Environment, Field, Inputs, Profile, Rate, Species, Term, Water,
    potential_temperature, temperature,
};

use crate::launch::{Launch, PIECE};
use crate::layout::{LANES, SharedHeader, Slots, coefficients_stride};
use crate::mode::Mode;
use crate::shared::{SharedPtr, ThreadReal};
use crate::thread;

/// Where a thread's column lies in the tile.
pub struct Position {
    /// Counted along the tile's rows.
    pub number: u32,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// Its offset in a surface field.
    pub surface: usize,
    /// False in a thread beyond the end of the tile, which reads the last column and writes nothing.
    pub is_in_tile: bool,
}

/// Its methods are safe at any level: one above the top is taken as the top in the caller's arrays.
#[derive(Clone, Copy)]
pub struct DeviceColumn<'a, R: ThreadReal, S, M> {
    pub launch: &'a Launch<R::Element, R>,
    /// Its place among the block's columns.
    pub index: u32,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// False in a bad column, and beyond the end of the tile.
    pub writable: bool,
    /// Whether it uses [`Slots::of_cached`].
    cached: bool,
    kind: PhantomData<(S, M)>,
}

impl<'a, R: ThreadReal, S: Species, M: Mode> DeviceColumn<'a, R, S, M> {
    /// This thread's own.
    ///
    /// # Safety
    /// The launch's arrays and marks must be valid, and the tile not empty.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>) -> Self {
        let mut column = Self { launch, index: 0, volume: 0, writable: false, cached: false, kind: PhantomData };
        column.index = thread::lane() & if M::NARROW { column.block_width() - 1 } else { u32::MAX };
        let Position { volume, is_in_tile, .. } = column.position();
        Self { volume, writable: is_in_tile, ..column }
    }

    /// The base-2 logarithm of the number of the block's columns.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        if M::NARROW { self.launch.layout.shift } else { LANES.ilog2() }
    }

    /// The number of the block's columns.
    #[inline(always)]
    pub fn block_width(&self) -> u32 {
        1 << self.shift()
    }

    #[inline(always)]
    pub fn position(&self) -> Position {
        self.position_of(self.index)
    }

    /// That of any of the block's columns.
    #[inline(always)]
    pub fn position_of(&self, index: u32) -> Position {
        let tile = &self.launch.tile;
        let wanted = (thread::block() << self.shift()) + index;
        let number = wanted.min(tile.columns() as u32 - 1);
        let j = ((u128::from(2 * number) * u128::from(self.launch.per_width)) >> 64) as u32;
        let (volume, surface) = tile.offsets(j as usize, (number - j * tile.width as u32) as usize);
        Position { number, volume, surface, is_in_tile: wanted == number }
    }

    /// This column's coefficients.
    #[inline(always)]
    pub fn coefficients(&self) -> &'a Coefficients<R> {
        if !M::BY_COLUMN {
            return &self.launch.coefficients;
        }
        // SAFETY: the survey starts by storing them, and they do not change. A table has the handle's edition, and
        // saying so lets the compiler leave out the code of the other.
        unsafe {
            let c = &*self.shared_coefficients();
            core::hint::assert_unchecked(c.edition == self.launch.coefficients.edition);
            c
        }
    }

    /// Their place in shared memory, if the layout has one.
    #[inline(always)]
    pub fn shared_coefficients(&self) -> *mut Coefficients<R> {
        let stride = if self.launch.tile.coefficients.is_null() { 0 } else { coefficients_stride::<R>() };
        thread::shared_pointer(self.launch.layout.coefficients + self.index * stride)
    }

    /// Tells the block where this column lies.
    #[inline(always)]
    pub fn publish(&self) {
        SharedHeader::<R>::offset(self.index, false).set(self.volume as u32);
        if M::GENERAL {
            SharedHeader::<R>::offset(self.index, true).set((self.volume >> 32) as u32);
        }
    }

    /// Another of the block's columns.
    ///
    /// # Safety
    /// That column must be writable, and have been [published](Self::publish) before a barrier.
    #[inline(always)]
    pub unsafe fn neighbour(&self, index: u32) -> Self {
        let half = |high| SharedHeader::<R>::offset(index, high).get() as usize;
        let volume = half(false) | if M::GENERAL { half(true) << 32 } else { 0 };
        Self { index, volume, writable: true, ..*self }
    }

    /// The same column with its density, temperature and falling species in shared memory.
    #[inline(always)]
    pub fn cached(&self) -> Self {
        Self { cached: true, ..*self }
    }

    /// The number of its cell at level `k` among the block's.
    #[inline(always)]
    pub fn cell(&self, k: Level) -> u32 {
        ((k as u32) << self.shift()) + self.index
    }

    #[inline(always)]
    fn slots(&self) -> Slots {
        Slots::new::<S>(self.launch.coefficients.edition, M::STEPS)
    }

    /// The offset in shared memory of one of a cell's [`Slots`].
    #[inline(always)]
    pub fn slot_offset(&self, cell: u32, slot: u32) -> u32 {
        size_of::<SharedHeader<R>>() as u32 + (cell * self.slots().count() + slot) * size_of::<R>() as u32
    }

    /// One of the slots at level `k`. It is written so that a step to the next level is one addition.
    #[inline(always)]
    fn slot(&self, slot: u32, k: Level) -> SharedPtr<R> {
        let level_bytes = (self.slots().count() * size_of::<R>() as u32) << self.shift();
        SharedPtr::new(self.slot_offset(self.index, 0) + k as u32 * level_bytes, slot)
    }

    /// Where a profile's value at level `k` is, if it is in shared memory.
    #[inline(always)]
    fn shared(&self, profile: Profile, k: Level) -> Option<SharedPtr<R>> {
        let slot = if self.cached { self.slots().of_cached(profile) } else { self.slots().of(profile) };
        Some(self.slot(slot?, k))
    }

    /// Where the slope of a species in layer `k` is kept.
    #[inline(always)]
    pub fn slope(&self, species: Water, k: Level) -> SharedPtr<R> {
        self.slot(self.slots().slope(species), k)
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

    /// Whether there is such an array. The host has checked that the scheme has those that it needs, and that there are
    /// all three radii or none.
    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        let field = if matches!(field, Field::ReIce | Field::ReSnow) { Field::ReCloud } else { field };
        let optional = field.is_optional() || (field == Field::Pii && M::TEMPERATURE);
        field.is_in(S::SCHEME) && (!optional || self.launch.tile.has(field))
    }

    /// A field's value at level `k`, or at the ground, if there is such an array.
    #[inline(always)]
    pub fn field(&self, field: Field, k: Level) -> Option<R> {
        // SAFETY: the element lies in an array that `new` was promised.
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
        if field.is_volume() { self.at(array, k) } else { array.wrapping_add(self.position().surface).cast() }
    }

    /// The inputs at level `k`. The compiler loads only those that are used.
    #[inline(always)]
    pub fn inputs(&self, k: Level) -> Inputs<R, S> {
        let mut inputs = Inputs::clear_air();
        each_of_many!(Field::INPUTS, |field| {
            if field.is_in(S::SCHEME) {
                // In place of a missing Π it reads θ, since the compiler would not reuse a load under a condition.
                let array = if self.has(field) { self.launch.tile[field] } else { self.launch.tile[Field::Th] };
                // SAFETY: the element lies in an array that `new` was promised.
                inputs[field] = unsafe { thread::load(self.at(array, k)) }.blend(Flag(self.has(field)), inputs[field]);
            }
        });
        inputs
    }

    /// Sets the [marks](Launch::marks) of level `k`, which is about to become a `new` cell.
    #[inline(always)]
    pub fn mark(&self, k: Level, new: &Cell<R, S>) {
        let Launch { marks, tile, .. } = self.launch;
        if !M::MARKS || marks.is_null() {
            return;
        }
        // Reading the old values again is cheaper than holding them in registers through the step.
        thread::forget_loads();
        let old = Cell::read(self, k);
        let mut bits = u32::from(old.temperature.differs(new.temperature)) << Field::Th as u32;
        each!(S::WATERS, |water| bits |= u32::from(old[water].differs(new[water])) << water.field() as u32);
        each!(S::CONDENSATES, |water| bits |= u32::from(new[water].has_bits().0) << water.field() as u32);
        let piece = (self.volume + k.min(self.levels() - 1) as usize * tile.level_stride) / PIECE;
        // SAFETY: the cell lies in the tile, and the marks fill whole words.
        unsafe { thread::atomic_or(marks.cast::<u32>().add(piece / 4), bits << (piece % 4 * 8)) };
    }

    /// Stores the θ and the diagnostics of a cell at the end of the call. The reflectivity still lacks the
    /// [bright band](crate::bright_band).
    #[inline(always)]
    pub fn finish(&self, k: Level, mut cell: Cell<R, S>) {
        let (inputs, c) = (self.inputs(k), self.coefficients());
        let theta = potential_temperature(cell.temperature, inputs[Field::Th], inputs[Field::Pii]);
        self.put(Field::Th, k, theta);
        cell.temperature = temperature(theta, inputs[Field::Pii]);
        if self.has(Field::ReCloud) {
            self.put_radii(k, radii(&cell, Density::new(inputs[Field::Den]), c));
        }
        if self.has(Field::Refl10cm) {
            self.put(Field::Refl10cm, k, reflectivity(&cell, inputs[Field::P], Amounts::zero(), c));
        }
    }

    /// Zeroes the rates that the caller asked for.
    #[inline(always)]
    pub fn clear_rates(&mut self, k: Level) {
        each_of_table!(Rate::ALL, |rate| self.clear_term(Term::Rate(rate), k));
    }

    #[inline(always)]
    pub fn put_radii(&self, k: Level, radii: [R; 3]) {
        each!(&[0, 1, 2], |n| self.put(Field::RADII[n], k, radii[n]));
    }
}

impl<R: ThreadReal, S: Species, M: Mode> Column<R> for DeviceColumn<'_, R, S, M> {
    type Species = S;

    inlined! {
        fn levels(&self) -> Level { self.launch.tile.levels as Level }
        fn keeps_terms(&self) -> bool { M::GENERAL }
        fn keeps(&self, term: Term) -> bool { M::GENERAL && !self.launch.tile.term(term).is_null() }
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: Level) -> R {
        let field = match (self.shared(profile, k), profile) {
            (Some(place), _) => return place.get(),
            (_, Profile::Temperature | Profile::Environment(Environment::InitialTemperature)) => {
                return self.inputs(k).cell().temperature;
            }
            (_, Profile::Water(water)) => water.field(),
            (_, Profile::Environment(Environment::InitialVapour)) => Field::Q,
            (_, Profile::Environment(Environment::Density)) => Field::Den,
            (_, Profile::Environment(Environment::Pressure)) => Field::P,
            // `settle` finds it, and it stays in a register.
            (_, Profile::Environment(Environment::RainBeforeFall)) => return R::zero(),
            _ => unreachable!(),
        };
        self.field(field, k).unwrap_or(R::zero())
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: Level, value: R) {
        match (self.shared(profile, k), profile) {
            (Some(place), _) => place.set(value),
            (_, Profile::Water(water)) => self.put(water.field(), k, value),
            _ => unreachable!(),
        }
    }

    #[inline(always)]
    fn shape(&self, species: Water, k: Level) -> [R; 2] {
        [Layer::read(self, species, k).thickness, self.slope(species, k).get()]
    }

    #[inline(always)]
    fn add_to_term(&mut self, term: Term, k: Level, value: R) {
        if self.keeps(term) {
            let sum = self.at(self.launch.tile.term(term), k);
            // SAFETY: the element lies in an array that `new` was promised.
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
