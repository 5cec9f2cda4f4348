//! Two vectors side by side. Their instructions alternate, so that each fills the time in which
//! the other waits for a result: the physics is mostly long chains of dependent operations.

use wsm5_physics::number::{Mask, Real};

/// Two [`Real`]s, or two masks, as one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<T>(pub T, pub T);

/// An expression in some pairs, as a [common](Real::common) formula.
macro_rules! common {
    ($($argument:ident),+ => $value:expr) => {
        R::common(
            ($($argument,)+),
            #[inline(always)]
            |($($argument,)+)| $value,
        )
    };
}

operators!([R: Real] Pair<R>, |a, b|
    common!(a, b => Pair(a.0 + b.0, a.1 + b.1)), common!(a, b => Pair(a.0 - b.0, a.1 - b.1)),
    common!(a, b => Pair(a.0 * b.0, a.1 * b.1)), common!(a, b => Pair(a.0 / b.0, a.1 / b.1)));
mask!([M: Mask] Pair<M>, |a, b| Pair(a.0 & b.0, a.1 & b.1), Pair(a.0 | b.0, a.1 | b.1), Pair(!a.0, !a.1), (a.0 | a.1).any());

impl<R: Real> From<f64> for Pair<R> {
    inlined! { fn from(value: f64) -> Self { common!(value => Pair(R::from(value), R::from(value))) } }
}

/// Forwards methods to both halves.
macro_rules! halves {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)+) => {
        $(#[inline(always)]
        fn $name(self, $($argument: $kind),*) -> $result {
            let pair = self;
            common!(pair $(, $argument)* => Pair(pair.0.$name($($argument.0),*), pair.1.$name($($argument.1),*)))
        })+
    };
}

#[inline(always)]
fn transposed<R>(first: (R, R), second: (R, R)) -> (Pair<R>, Pair<R>) {
    (Pair(first.0, second.0), Pair(first.1, second.1))
}

impl<R: Real> Real for Pair<R> {
    type Mask = Pair<R::Mask>;
    const SINGLE: bool = R::SINGLE;

    halves! {
        fused(factor: Self, term: Self) -> Self;
        lesser(other: Self) -> Self;
        greater(other: Self) -> Self;
        less(other: Self) -> Self::Mask;
        less_or_equal(other: Self) -> Self::Mask;
        equal(other: Self) -> Self::Mask;
        blend(mask: Self::Mask, other: Self) -> Self;
        only_if(mask: Self::Mask) -> Self;
        has_bits() -> Self::Mask;
        abs() -> Self;
        scale(whole: Self) -> Self;
    }

    #[inline(always)]
    fn common<A, T>(arguments: A, formula: impl FnOnce(A) -> T) -> T {
        R::common(arguments, formula)
    }

    inlined! {
        fn exponent_and_mantissa(self) -> (Self, Self) {
            transposed(self.0.exponent_and_mantissa(), self.1.exponent_and_mantissa())
        }
        fn whole_and_fraction(self) -> (Self, Self) {
            transposed(self.0.whole_and_fraction(), self.1.whole_and_fraction())
        }
    }
}
