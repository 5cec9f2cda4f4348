//! The inputs that the scheme accepts. Within these bounds every output is finite.

use crate::number::Real;

/// The most sub-steps that wrf3.0's fall may need in one minor step.
pub const MAX_FALL_STEPS: u32 = 10_000;

macro_rules! inputs {
    ($($variant:ident $name:literal $low:literal..=$high:literal,)+) => {
        /// A quantity that is checked before a column is stepped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Input {
            $(#[doc = concat!("`", $name, "`, from ", stringify!($low), " to ", stringify!($high), ".")] $variant,)+
        }

        impl Input {
            /// Every input, in the order in which faults are reported.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// WRF's name for it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The least and the greatest value that is accepted, in SI units (totals in mm).
            #[inline(always)]
            pub const fn bounds(self) -> (f64, f64) {
                match self { $(Self::$variant => ($low, $high)),+ }
            }
        }
    };
}

inputs! {
    Th "th" 10.0..=1e6,
    Pii "pii" 1e-4..=10.0,
    Q "q" -1.0..=1.0,
    Qc "qc" -1.0..=1.0,
    Qi "qi" -1.0..=1.0,
    Qr "qr" -1.0..=1.0,
    Qs "qs" -1.0..=1.0,
    Den "den" 1e-9..=100.0,
    P "p" 1e-3..=1e7,
    Delz "delz" 1e-3..=1e5,
    Temperature "th*pii" 50.0..=1000.0,
    Rain "rain" -1.0..=1e9,
    Snow "snow" -1.0..=1e9,
}

impl Input {
    /// The inputs with a value at each level, and an array of their own.
    pub(crate) const VOLUMES: [Self; 10] =
        [Self::Th, Self::Pii, Self::Q, Self::Qc, Self::Qi, Self::Qr, Self::Qs, Self::Den, Self::P, Self::Delz];

    /// Where a value is within bounds, which a NaN never is.
    #[inline(always)]
    pub(crate) fn admits<R: Real>(self, value: R) -> R::Mask {
        let (low, high) = self.bounds();
        if low == -high { value.abs().le(high) } else { value.ge(low) & value.le(high) }
    }

    /// Where a cell is so far within bounds that a few operations show it, as nearly all weather is.
    /// Elsewhere [`Input::admit_cell`] must decide.
    #[inline(always)]
    pub(crate) fn is_ordinary<R: Real>([th, pii, q, qc, qi, qr, qs, den, p, delz]: [R; 10]) -> R::Mask {
        // Between these values of Π, the bounds on temperature imply those on θ. The lower one also serves
        // for ρ, p and Δz, whose own are no higher.
        const EXNER: (f64, f64) = (1e-3, 4.9);
        let temperature = super::temperature(th, pii);
        let above = pii.min(den).min(p.min(delz)).gt(EXNER.0) & temperature.ge(Self::Temperature.bounds().0);
        // The shares of their upper bounds. A NaN in any makes the sum a NaN, which fails the test.
        let mut shares = q.abs() + qc.abs() + qi.abs() + qr.abs() + qs.abs();
        for (value, input) in [(temperature, Self::Temperature), (den, Self::Den), (p, Self::P), (delz, Self::Delz)] {
            shares = value.mul_add(1.0 / input.bounds().1, shares);
        }
        above & pii.mul_add(1.0 / EXNER.1, shares).lt(0.99)
    }

    /// Where a whole cell is within bounds, given its [`Input::VOLUMES`].
    #[inline(always)]
    pub(crate) fn admit_cell<R: Real>([th, pii, q, qc, qi, qr, qs, den, p, delz]: [R; 10]) -> R::Mask {
        let heat = Self::Th.admits(th) & Self::Pii.admits(pii) & Self::Temperature.admits(super::temperature(th, pii));
        let condensate = Self::Qc.admits(qc) & Self::Qi.admits(qi) & Self::Qr.admits(qr) & Self::Qs.admits(qs);
        let air = Self::Den.admits(den) & Self::P.admits(p) & Self::Delz.admits(delz);
        heat & Self::Q.admits(q) & condensate & air
    }
}

/// The temperature at which the formulae are evaluated, K. The floor is out of any weather's reach,
/// but melting a kilogram of ice for each of air would cool a cell past absolute zero.
#[inline(always)]
pub fn usable_temperature<R: Real>(temperature: R) -> R {
    temperature.max(Input::Temperature.bounds().0)
}

#[cfg(test)]
mod tests {
    use super::Input;
    use crate::number::Scalar;

    const WEATHER: [f32; 10] = [300.0, 1.0, 0.02, 1e-3, -1e-9, 1e-2, 0.0, 1.2, 1e5, 50.0];

    #[test]
    fn an_ordinary_cell_is_within_bounds() {
        assert!(Input::is_ordinary(WEATHER.map(Scalar)).0);
        let bounds = Input::ALL.iter().flat_map(|input| <[f64; 2]>::from(input.bounds())).map(|bound| bound as f32);
        let near = bounds.chain([0.0, -300.0, 4.9, 6.0]).flat_map(|bound| [bound.next_down(), bound, bound.next_up()]);
        let values: Vec<f32> = near.chain([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]).collect();
        let changes: Vec<_> = (0..10).flat_map(|field| values.iter().map(move |&value| (field, value))).collect();
        for (first, second) in changes.iter().flat_map(|first| changes.iter().map(move |second| (first, second))) {
            let mut cell = WEATHER.map(Scalar);
            (cell[first.0].0, cell[second.0].0) = (first.1, second.1);
            assert!(!Input::is_ordinary(cell).0 || Input::admit_cell(cell).0, "{cell:?}");
        }
    }
}
