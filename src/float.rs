//! The two precisions of a caller's arrays.

use std::fmt::Debug;

use wsm5_physics::advection::Number;
use wsm5_physics::number::Scalar;

use crate::simd::Lanes;

/// The precision of a tile: `f32` or `f64`.
pub trait Float: Number + Default + Debug + Send + Sync + 'static + Sealed {
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value.
    fn from_f64(value: f64) -> Self;
}

/// The part of [`Float`] that is private to this crate.
pub trait Sealed: Sized {
    /// One column in this precision.
    #[doc(hidden)]
    type Scalar: Lanes<Element = Self>;
}

macro_rules! float {
    ($($float:ident)+) => {$(
        impl Float for $float {
            const NAME: &'static str = stringify!($float);

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
        }

        impl Sealed for $float {
            type Scalar = Scalar<$float>;
        }
    )+};
}

float!(f32 f64);
