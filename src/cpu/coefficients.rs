//! The coefficients in the lanes of vectors: the same in every lane, or each column's own.

use std::any::TypeId;
use std::collections::TryReserveError;
use std::mem::offset_of;
use std::ops::Range;

use wsm5_physics::number::{Real, Scalar};
use wsm5_physics::{Coefficients, Constants, Group, Parameter, Setup};

use super::features::Features;
use super::pack::Pack;
use super::prefetch::CACHE_LINE;
use super::scratch::CacheLine;
use crate::call::Call;
use crate::float::Float;
use crate::simd::{Lanes, MAX_LANES, Pair};

/// The position of a byte of [`Coefficients`] among its [`members`].
const fn position(offset: usize) -> usize {
    (offset - offset_of!(Coefficients<f64>, step)) / size_of::<f64>()
}

const MEMBERS: usize = position(size_of::<Coefficients<f64>>());
/// The members that depend on the parameters: those of the species, and then the processes' factors.
const SPECIES: Range<usize> = position(offset_of!(Coefficients<f64>, cloud))..FACTORS.start;
const FACTORS: Range<usize> = position(offset_of!(Coefficients<f64>, factors))..MEMBERS;

/// The coefficients of a pack of columns.
pub struct PackCoefficients<V, T = <V as Lanes>::Element> {
    pub single: Coefficients<V>,
    /// The same twice, for two vectors at once.
    pub paired: Coefficients<Pair<V>>,
    /// Those of the last column. The setup keeps its gamma functions until their exponent changes.
    setup: Setup,
    scalar: Coefficients<Scalar<T>>,
}

/// A thread's coefficients from one call of its handle to the next. Making them would be a tenth of a small call.
#[derive(Default)]
pub struct KeptCoefficients {
    memory: Vec<CacheLine>,
    /// The type of vector, the constants and the step, if every lane has the handle's coefficients for those.
    made_for: Option<(TypeId, Constants, f64)>,
}

impl KeptCoefficients {
    /// Enough for the widest vectors.
    const LINES: usize = size_of::<PackCoefficients<CacheLine, f64>>() / CACHE_LINE;

    pub fn reserve(&mut self) -> Result<(), TryReserveError> {
        CacheLine::grow(&mut self.memory, Self::LINES)
    }

    /// The coefficients of a call, the same in every lane. All calls must have one setup, as those of a handle do.
    #[inline(always)]
    pub fn of<V: Lanes<Element: Float> + 'static>(&mut self, call: &Call<V::Element>) -> &mut PackCoefficients<V>
    where
        Scalar<V::Element>: Real,
    {
        const { assert!(size_of::<V>() <= CACHE_LINE) };
        assert!(self.memory.len() >= Self::LINES, "the memory was reserved");
        let (kept, wanted) =
            (self.memory.as_mut_ptr().cast::<PackCoefficients<V>>(), (TypeId::of::<V>(), *call.constants, call.dt));
        // SAFETY: the memory is large enough and aligned. Every member is written here, now or in an earlier call.
        unsafe {
            if self.made_for != Some(wanted) {
                let scalar = call.coefficients();
                broadcast(&raw mut (*kept).single, &scalar);
                broadcast(&raw mut (*kept).paired, &scalar);
                (&raw mut (*kept).setup).write(*call.setup);
                (&raw mut (*kept).scalar).write(scalar);
            }
            // Parameters by column will change the lanes.
            self.made_for = (!call.tile.is_by_column()).then_some(wanted);
            &mut *kept
        }
    }
}

impl<T: Copy + Into<f64>, V: Lanes<Element = T>> PackCoefficients<V>
where
    Scalar<T>: Real,
{
    /// Gives each lane of a pack the coefficients of its column.
    ///
    /// # Safety
    /// The processor must have the features `F`. The columns must have been pushed for the call's tile, whose arrays
    /// must be readable.
    pub unsafe fn load<F: Features>(&mut self, call: &Call<T>, pack: &Pack) {
        let (Call { tile, constants, dt, .. }, Self { single, paired, setup, scalar }) = (call, self);
        let mut list = [Parameter::all().next().expect("there are parameters"); Parameter::COUNT];
        let count = list.iter_mut().zip(tile.varying()).map(|(place, parameter)| *place = parameter).count();
        let (varying, mut setups) = (&list[..count], [*setup; MAX_LANES]);
        let factors = &varying[varying.partition_point(|parameter| parameter.scales().is_none())..];

        for (lane, offset) in pack.surface_offsets() {
            if !tile.coefficients.is_null() {
                // SAFETY: the caller's promise.
                put_in_lane(single, lane, unsafe { &*tile.coefficients.add(offset) }, SPECIES.start..MEMBERS);
                continue;
            }
            for &parameter in varying {
                // SAFETY: the caller's promise.
                setup.set(parameter, unsafe { *tile[parameter].add(offset) }.into());
            }
            setups[lane] = *setup;
            if !factors.is_empty() {
                scalar.update(factors.iter().copied(), setup, constants, *dt);
                put_in_lane(single, lane, scalar, FACTORS);
            }
        }
        // SAFETY: the caller's promise.
        unsafe {
            with_features!(F, {
                if tile.coefficients.is_null() && factors.len() < varying.len() {
                    derive_species(single, &setups, *scalar, call);
                }
                for n in SPECIES.start..MEMBERS {
                    members_mut(paired)[n] = Pair(members(single)[n], members(single)[n]);
                }
            });
        }
    }
}

/// Derives the coefficients of the species in each lane from its setup. The compiler vectorises this loop, which would
/// otherwise take as long as the step.
#[inline(always)]
fn derive_species<V: Lanes>(
    wide: &mut Coefficients<V>,
    setups: &[Setup; MAX_LANES],
    mut scalar: Coefficients<Scalar<V::Element>>,
    call: &Call<V::Element>,
) where
    Scalar<V::Element>: Real,
{
    let (constants, dt) = (*call.constants, call.dt);
    for (lane, setup) in setups[..V::WIDTH].iter().enumerate() {
        each_of_many!(Group::ALL, |group| {
            if group != Group::Factors {
                scalar.update_group(group, setup, &constants, dt);
            }
        });
        put_in_lane(wide, lane, &scalar, SPECIES);
    }
}

/// Copies `some` members of a column's coefficients to one lane.
#[inline(always)]
fn put_in_lane<V: Lanes>(
    wide: &mut Coefficients<V>,
    lane: usize,
    scalar: &Coefficients<Scalar<V::Element>>,
    some: Range<usize>,
) {
    assert!(lane < V::WIDTH);
    for n in some {
        // SAFETY: a vector is an array of its lanes.
        unsafe { (&raw mut members_mut(wide)[n]).cast::<V::Element>().add(lane).write(members(scalar)[n].0) };
    }
}

/// All the numbers in some coefficients.
#[inline(always)]
fn members<R>(c: &Coefficients<R>) -> &[R; MEMBERS] {
    // SAFETY: the struct is `repr(C)`, and from `step` on consists of so many `R`s alone.
    unsafe { &*(&raw const *c).byte_add(offset_of!(Coefficients<R>, step)).cast() }
}

#[inline(always)]
fn members_mut<R>(c: &mut Coefficients<R>) -> &mut [R; MEMBERS] {
    // SAFETY: as in `members`.
    unsafe { &mut *(&raw mut *c).byte_add(offset_of!(Coefficients<R>, step)).cast() }
}

/// Copies one column's coefficients to every lane.
///
/// # Safety
/// `wide` must be writable.
#[inline(always)]
unsafe fn broadcast<T: Copy + Into<f64>, R: Real>(wide: *mut Coefficients<R>, scalar: &Coefficients<Scalar<T>>) {
    // SAFETY: the caller's promise, and the layout is as in `members`.
    unsafe {
        ((*wide).edition, (*wide).conserve, (*wide).minor_steps) =
            (scalar.edition, scalar.conserve, scalar.minor_steps);
        for (n, member) in members(scalar).iter().enumerate() {
            wide.byte_add(offset_of!(Coefficients<R>, step)).cast::<R>().add(n).write(R::from(member.0.into()));
        }
    }
}
