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
