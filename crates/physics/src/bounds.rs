//! The checks on a column's input, and which fault is named. Within the bounds every output is finite.

use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use crate::cell::{Cell, temperature};
use crate::field::Field;
use crate::number::{Level, Mask, Real};
use crate::species::Species;

/// The most sub-steps that wrf3.0's fall may need in one minor step.
pub const MAX_FALL_STEPS: u32 = 10_000;

macro_rules! inputs {
    ($($variant:ident $(as $field:ident)?),+) => {
        /// A quantity that is checked before a column is stepped: a [`Field`], or the product of `th` and `pii`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Input {
            $(#[doc = concat!("See [`Field::", inputs!(@name $($field)? $variant), "`].")] $variant,)+
        }

        impl Input {
            /// Every input, in the order in which the faults of a level are reported.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The field whose bounds it has.
            #[inline(always)]
            pub const fn field(self) -> Field {
                match self { $(Self::$variant => inputs!(@field $($field)? $variant)),+ }
            }
        }
    };
    (@name $field:ident $($_:ident)?) => { stringify!($field) };
    (@field $field:ident $($_:ident)?) => { Field::$field };
}

inputs!(Th, Pii, Q, Qc, Qi, Qr, Qs, Den, P, Delz, Temperature as T, Rain, Snow, Qg, Graupel, T);

impl Input {
    /// WRF's name for it.
    pub const fn name(self) -> &'static str {
        if matches!(self, Self::Temperature) { "th*pii" } else { self.field().name() }
    }

    /// The least and the greatest value that is accepted, in SI units (totals in mm).
    #[inline(always)]
    pub const fn bounds(self) -> (f64, f64) {
        self.field().bounds().expect("every input has bounds")
    }
}

impl Field {
    /// Where a value of a field that is read is within its bounds, which a NaN never is.
    #[inline(always)]
    pub fn admits<R: Real>(self, value: R) -> R::Mask {
        let (low, high) = self.bounds().expect("it is read");
        match high {
            // In single precision this bound would round to infinity, and admit it.
            f64::MAX => value.abs().lt(f64::INFINITY),
            _ if low == -high => value.abs().le(high),
            _ => value.ge(low) & value.le(high),
        }
    }
}

/// A cell's [`Field::INPUTS`] as the caller gave them. Where that is a temperature, it stands as θ with Π = 1.
#[derive(Clone, Copy)]
pub struct Inputs<R, S>([R; Field::INPUTS.len()], PhantomData<S>);

impl<R, S> Index<Field> for Inputs<R, S> {
    type Output = R;

    #[inline(always)]
    fn index(&self, field: Field) -> &R {
        &self.0[field as usize]
    }
}

impl<R, S> IndexMut<Field> for Inputs<R, S> {
    #[inline(always)]
    fn index_mut(&mut self, field: Field) -> &mut R {
        &mut self.0[field as usize]
    }
}

impl<R: Real, S: Species> Inputs<R, S> {
    /// Clear, dry air, in which nothing happens.
    #[inline(always)]
    pub fn clear_air() -> Self {
        let mut air = Self([R::zero(); _], PhantomData);
        (air[Field::Th], air[Field::Pii], air[Field::Den]) = (250.0.into(), 1.0.into(), 1.0.into());
        (air[Field::P], air[Field::Delz]) = (1e5.into(), 1e3.into());
        air
    }

    #[inline(always)]
    pub fn cell(&self) -> Cell<R, S> {
        let mut cell = Cell::empty(temperature(self[Field::Th], self[Field::Pii]));
        each!(S::WATERS, |water| cell[water] = self[water.field()]);
        cell
    }

    /// Where it is so far within bounds that a few operations show it, as nearly all weather is.
    /// Elsewhere [`Inputs::is_within_bounds`] must decide.
    #[inline(always)]
    pub fn is_ordinary(&self) -> R::Mask {
        // Between these values of Π, the bounds on temperature imply those on θ. The lower one also serves
        // for ρ, p and Δz, whose own are no higher.
        const EXNER: (f64, f64) = (1e-3, 4.9);
        let (cell, exner) = (self.cell(), self[Field::Pii]);
        let least = exner.min(self[Field::Den]).min(self[Field::P].min(self[Field::Delz]));
        let above = least.gt(EXNER.0) & cell.temperature.ge(Input::T.bounds().0);
        // The shares of their upper bounds. A NaN in any makes the sum a NaN, which fails the test.
        let mut shares = self[Field::Q].abs();
        each!(S::CONDENSATES, |water| shares = shares + cell[water].abs());
        shares = cell.temperature.mul_add(1.0 / Input::T.bounds().1, shares);
        each!(&[Input::Den, Input::P, Input::Delz], |input| {
            shares = self[input.field()].mul_add(1.0 / input.bounds().1, shares);
        });
        above & exner.mul_add(1.0 / EXNER.1, shares).lt(0.99)
    }

    #[inline(always)]
    pub fn is_within_bounds(&self) -> R::Mask {
        let mut within = Field::T.admits(self.cell().temperature);
        each_of_many!(Field::INPUTS, |field| {
            if field.is_in(S::SCHEME) {
                within = within & field.admits(self[field]);
            }
        });
        within
    }
}

/// What is wrong with one bad column.
#[derive(Clone, Copy)]
pub struct Fault<R> {
    /// The first input that is out of bounds, from the ground up. If there is none, the fall needed too many
    /// sub-steps, and the level and the value are those of the thinnest layer.
    pub input: Option<Input>,
    pub level: Level,
    pub value: R,
}

impl<R: Real> Fault<R> {
    /// `read` gives a field's value at a level, or nothing if the caller has no such array.
    #[inline(always)]
    pub fn find(levels: Level, read: impl Fn(Field, Level) -> Option<R>) -> Self {
        let mut thinnest = Self { input: None, level: 0, value: R::from(f64::INFINITY) };
        for level in 0..levels {
            let (theta, exner) = (read(Field::Th, level), read(Field::Pii, level));
            each_of_many!(Input::ALL, |input| {
                let value = match (input, theta, exner) {
                    (Input::Temperature, Some(theta), Some(exner)) => Some(temperature(theta, exner)),
                    (Input::T, _, None) => theta,
                    (Input::Temperature | Input::T, ..) | (Input::Th, _, None) => None,
                    _ => read(input.field(), level),
                };
                match value {
                    Some(value) if !input.field().admits(value).all() => {
                        return Self { input: Some(input), level, value };
                    }
                    Some(value) if input == Input::Delz && value.lt(thinnest.value).all() => {
                        thinnest = Self { input: None, level, value };
                    }
                    _ => {}
                }
            });
        }
        thinnest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Wsm6;
    use crate::number::Scalar;

    const WEATHER: [f32; 11] = [300.0, 0.02, 1e-3, -1e-9, 1e-2, 0.0, 1e-3, 1.0, 1.2, 1e5, 50.0];

    #[test]
    fn an_ordinary_cell_is_within_bounds() {
        let weather = Inputs::<_, Wsm6>(WEATHER.map(Scalar), PhantomData);
        assert!(weather.is_ordinary().0);
        let bounds = Input::ALL.iter().flat_map(|input| <[f64; 2]>::from(input.bounds())).map(|bound| bound as f32);
        let near = bounds.chain([0.0, -300.0, 4.9, 6.0]).flat_map(|bound| [bound.next_down(), bound, bound.next_up()]);
        let values: Vec<f32> = near.chain([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]).collect();
        let changes: Vec<_> =
            Field::INPUTS.iter().flat_map(|&field| values.iter().map(move |&value| (field, value))).collect();
        for (first, second) in changes.iter().flat_map(|first| changes.iter().map(move |second| (first, second))) {
            let mut cell = weather;
            (cell[first.0].0, cell[second.0].0) = (first.1, second.1);
            assert!(!cell.is_ordinary().0 || cell.is_within_bounds().0, "{first:?} {second:?}");
        }
    }

    #[test]
    fn every_field_that_is_read_is_an_input() {
        for field in Field::ALL.iter().filter(|field| field.is_read()) {
            assert!(Input::ALL.iter().any(|input| input.name() == field.name()), "{field:?}");
        }
    }
}
