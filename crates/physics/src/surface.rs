//! Precipitation at the ground.

use core::ops::{Index, IndexMut};

use crate::coefficients::Coefficients;
use crate::field::Field;
use crate::number::{Real, select};
use crate::species::{Amounts, Species};
use crate::water::Water::{Graupel, Ice, Rain, Snow};

/// A column's [`Field::SURFACES`], in mm of water.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Surface<R>([R; Field::SURFACES.len()]);

impl<R> Index<Field> for Surface<R> {
    type Output = R;

    #[inline(always)]
    fn index(&self, field: Field) -> &R {
        &self.0[field as usize - Field::SURFACES[0] as usize]
    }
}

impl<R> IndexMut<Field> for Surface<R> {
    #[inline(always)]
    fn index_mut(&mut self, field: Field) -> &mut R {
        &mut self.0[field as usize - Field::SURFACES[0] as usize]
    }
}

impl<R: Real> Surface<R> {
    /// As at the start of a call, once the running totals have been put in.
    #[inline(always)]
    pub fn zero() -> Self {
        Self([R::zero(); _])
    }

    /// Adds what `landed` in a minor step, kg m⁻².
    #[inline(always)]
    pub fn collect<S: Species>(&mut self, landed: Amounts<R>, c: &Coefficients<R>) {
        let snow = (landed[Snow] + landed[Ice]) * c.millimetres;
        self.add(Field::Snow, Field::Snowncv, snow, c);
        let (mut frozen, mut frozen_so_far) = (snow, self[Field::Snowncv]);
        if Field::Graupel.is_in(S::SCHEME) {
            let graupel = landed[Graupel] * c.millimetres;
            self.add(Field::Graupel, Field::Graupelncv, graupel, c);
            (frozen, frozen_so_far) = (frozen + graupel, frozen_so_far + self[Field::Graupelncv]);
        }
        self.add(Field::Rain, Field::Rainncv, landed[Rain].mul_add(c.millimetres, frozen), c);
        self[Field::Sr] = (frozen_so_far / (self[Field::Rainncv] + 1e-12)).min(1.0);
    }

    #[inline(always)]
    fn add(&mut self, total: Field, of_the_call: Field, depth: R, c: &Coefficients<R>) {
        self[total] = select(depth.gt(0.0), self[total] + depth, self[total]);
        self[of_the_call] = if c.edition.sums_precipitation() { self[of_the_call] + depth } else { depth };
    }
}
