//! AVX2 and FMA vectors.

use core::arch::x86_64::*;

use wsm5_physics::number::{Real, SQRT_HALF_32, SQRT_HALF_64};

use super::lanes::{Lanes, Vector, shuffles};

macro_rules! vector {
    (
        $vector:ident($register:ty): [$float:ident; $width:literal], $mask:ident, $lane_bits:expr, $split:ident,
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $fma:ident $min:ident $max:ident
        $and:ident $or:ident $xor:ident $and_not:ident $compare:ident $blend:ident $signs:ident
        $load:ident $load_where:ident $store_where:ident,
        $as_integer:ident $as_float:ident $splat_integer:ident $add_integer:ident $shift_left:ident $same:ident
    ) => {
        #[doc = concat!($width, " columns in `", stringify!($float), "`.")]
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $vector($register);

        /// All ones or all zeros in each lane.
        #[derive(Clone, Copy)]
        pub struct $mask($register);

        mask!([] $mask, |a, b|
            simd!($mask($and(a.0, b.0))), simd!($mask($or(a.0, b.0))),
            simd!($mask($xor(a.0, $as_float($splat_integer(-1))))), simd!($signs(a.0) != 0));
        operators!([] $vector, |a, b|
            simd!(Self($add(a.0, b.0))), simd!(Self($sub(a.0, b.0))),
            simd!(Self($mul(a.0, b.0))), simd!(Self($div(a.0, b.0))));

        impl From<f64> for $vector {
            inlined! { fn from(value: f64) -> Self { simd!(Self($splat(value as $float))) } }
        }

        impl Real for $vector {
            type Mask = $mask;
            const SINGLE: bool = size_of::<$float>() == 4;

            common_with!("avx2,fma");

            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { simd!(Self($fma(self.0, factor.0, term.0))) }
                fn lesser(self, other: Self) -> Self { simd!(Self($min(self.0, other.0))) }
                fn greater(self, other: Self) -> Self { simd!(Self($max(self.0, other.0))) }
                fn less(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_LT_OQ>(self.0, other.0))) }
                fn less_or_equal(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_LE_OQ>(self.0, other.0))) }
                fn equal(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_EQ_OQ>(self.0, other.0))) }
                fn blend(self, mask: $mask, other: Self) -> Self { simd!(Self($blend(other.0, self.0, mask.0))) }
                fn only_if(self, mask: $mask) -> Self { simd!(Self($and(mask.0, self.0))) }
                fn has_bits(self) -> $mask { !simd!($mask($as_float($same($as_integer(self.0), $splat_integer(0))))) }
                fn abs(self) -> Self { simd!(Self($and_not($splat(-0.0), self.0))) }
                fn exponent_and_mantissa(self) -> (Self, Self) { $split(self) }
                fn scale(self, whole: Self) -> Self {
                    const SHIFT: i32 = $float::MANTISSA_DIGITS as i32 - 1;
                    simd!(Self($as_float($add_integer($as_integer(self.0), $shift_left::<SHIFT>($as_integer(whole.0))))))
                }
            }
        }

        impl Vector for $vector {
            type Shuffle = __m256i;

            inlined! {
                fn compression(bits: u64) -> __m256i { widened(const { &shuffles($width) }[bits as u8 as usize][0]) }
                fn expansion(bits: u64) -> __m256i { widened(const { &shuffles($width) }[bits as u8 as usize][1]) }
                fn shuffled(self, shuffle: __m256i) -> Self {
                    simd!(Self($as_float(_mm256_permutevar8x32_epi32($as_integer(self.0), shuffle))))
                }
            }
        }

        impl Lanes for $vector {
            type Element = $float;
            const WIDTH: usize = $width;

            inlined! {
                fn mask(bits: u64) -> $mask {
                    simd!($mask($as_float($same(_mm256_and_si256($splat_integer(bits as _), $lane_bits), $lane_bits))))
                }
                fn bits(mask: $mask) -> u64 { simd!($signs(mask.0) as u64) }
            }
            inlined! {
                unsafe fn load(from: *const $float) -> Self { simd!(Self($load(from))) }
                unsafe fn load_where(self, mask: $mask, from: *const $float) -> Self {
                    simd!(Self($or($load_where(from, $as_integer(mask.0)), $and_not(mask.0, self.0))))
                }
                unsafe fn store_where(self, mask: $mask, to: *mut $float) { simd!($store_where(to, $as_integer(mask.0), self.0)) }
            }
        }
    };
}

vector! {
    F32x8(__m256): [f32; 8], Mask8, _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128), split_f32,
    _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_fmadd_ps
    _mm256_min_ps _mm256_max_ps _mm256_and_ps _mm256_or_ps _mm256_xor_ps _mm256_andnot_ps
    _mm256_cmp_ps _mm256_blendv_ps _mm256_movemask_ps
    _mm256_loadu_ps _mm256_maskload_ps _mm256_maskstore_ps,
    _mm256_castps_si256 _mm256_castsi256_ps _mm256_set1_epi32 _mm256_add_epi32 _mm256_slli_epi32 _mm256_cmpeq_epi32
}

vector! {
    F64x4(__m256d): [f64; 4], Mask4, _mm256_setr_epi64x(1, 2, 4, 8), split_f64,
    _mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_fmadd_pd
    _mm256_min_pd _mm256_max_pd _mm256_and_pd _mm256_or_pd _mm256_xor_pd _mm256_andnot_pd
    _mm256_cmp_pd _mm256_blendv_pd _mm256_movemask_pd
    _mm256_loadu_pd _mm256_maskload_pd _mm256_maskstore_pd,
    _mm256_castpd_si256 _mm256_castsi256_pd _mm256_set1_epi64x _mm256_add_epi64 _mm256_slli_epi64 _mm256_cmpeq_epi64
}

#[inline(always)]
fn split_f32(x: F32x8) -> (F32x8, F32x8) {
    simd! {
        let bits = _mm256_castps_si256(x.0);
        let exponent = _mm256_srai_epi32::<23>(_mm256_sub_epi32(bits, _mm256_set1_epi32(SQRT_HALF_32)));
        let mantissa = _mm256_sub_epi32(bits, _mm256_slli_epi32::<23>(exponent));
        (F32x8(_mm256_cvtepi32_ps(exponent)), F32x8(_mm256_castsi256_ps(mantissa)))
    }
}

/// AVX2 can neither shift nor convert signed 64-bit integers, so the exponent keeps its bias and
/// becomes the low bits of 2⁵².
#[inline(always)]
fn split_f64(x: F64x4) -> (F64x4, F64x4) {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    simd! {
        let moved = _mm256_add_epi64(_mm256_castpd_si256(x.0), _mm256_set1_epi64x(1f64.to_bits() as i64 - SQRT_HALF_64));
        let biased = _mm256_or_pd(_mm256_castsi256_pd(_mm256_srli_epi64::<52>(moved)), _mm256_set1_pd(TWO_TO_52));
        let fraction = _mm256_and_si256(moved, _mm256_set1_epi64x((1 << 52) - 1));
        let mantissa = _mm256_add_epi64(fraction, _mm256_set1_epi64x(SQRT_HALF_64));
        (F64x4(biased) - (TWO_TO_52 + 1023.0), F64x4(_mm256_castsi256_pd(mantissa)))
    }
}

#[inline(always)]
fn widened(bytes: [u8; 8]) -> __m256i {
    simd!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(bytes))))
}
