//! The survey alone, by which the GPU's path picks the columns and levels that it sends.

use std::any::Any;

use wsm5_physics::number::Scalar;
use wsm5_physics::{Scheme, Wsm5, Wsm6};

use super::dispatch::Simd;
#[cfg(target_arch = "x86_64")]
use super::features::{Avx2, Avx512};
use super::features::{Baseline, Features};
use super::strips::Strips;
use super::survey::survey;
use crate::call::Call;
use crate::float::Float;
use crate::simd::{self, Lanes};

/// Gives each column of a tile, row after row, the number of levels up to its highest active cell. That is 0 for a
/// clear column, and all its levels for a bad one.
///
/// # Safety
/// The processor must have the instruction set, and the tile's inputs be readable.
pub unsafe fn find<T: Float>(simd: Simd, call: &Call<T>, heights: &mut [usize]) {
    macro_rules! in_precision {
        ($float:ident, $avx512:ident, $avx2:ident, $neon:ident) => {
            if let Some(&tile) = (&call.tile as &dyn Any).downcast_ref() {
                let find = match simd {
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx512 => in_vectors::<Avx512, simd::$avx512>,
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx2 => in_vectors::<Avx2, simd::$avx2>,
                    #[cfg(target_arch = "aarch64")]
                    Simd::Neon => in_vectors::<Baseline, simd::$neon>,
                    _ => in_vectors::<Baseline, Scalar<$float>>,
                };
                // SAFETY: the caller's promise.
                unsafe { find(&call.on(tile), heights) };
            }
        };
    }
    in_precision!(f32, F32x16, F32x8, F32x4);
    in_precision!(f64, F64x8, F64x4, F64x2);
}

/// # Safety
/// As for [`find`], with the features `F`.
unsafe fn in_vectors<F: Features, V: Lanes<Element: Float>>(call: &Call<V::Element>, heights: &mut [usize]) {
    let survey = match call.setup.scheme {
        Scheme::Wsm5 => survey::<Wsm5, F, V>,
        Scheme::Wsm6 => survey::<Wsm6, F, V>,
    };
    // SAFETY: the caller's promise.
    let (tile, c) = (&call.tile, unsafe { with_features!(F, call.coefficients::<V>()) });
    let (strips, mut found) = (Strips::new(tile), [V::Element::default(); _]);
    for strip in (0..).map_while(|number| strips.get(number)) {
        // SAFETY: the caller's promise.
        unsafe { survey(tile, strip, &c, &mut found) };
        let heights = &mut heights[strip.j * tile.width + strip.i..][..strip.columns];
        for (height, &found) in heights.iter_mut().zip(&found) {
            *height = (found.into() as usize).min(tile.levels);
        }
    }
}
