//! AVX-512 (F and DQ) vectors.

use core::arch::x86_64::*;

use wsm5_physics::number::{Real, SQRT_HALF_32, SQRT_HALF_64};

use super::lanes::{Lanes, Vector};

macro_rules! vector {
    (
        $vector:ident($register:ty): [$float:ident; $width:literal], $mask:ident($bits:ty), $sqrt_half:ident,
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $fma:ident $min:ident $max:ident $abs:ident
        $compare:ident $blend:ident $reduce:ident $scale:ident $load:ident $load_where:ident $store_where:ident,
        $as_integer:ident $as_float:ident $convert:ident $splat_integer:ident $sub_integer:ident
        $shift_right:ident $shift_left:ident $test:ident,
        $compress:ident $expand:ident $permute:ident $lane_numbers:expr
    ) => {
        #[doc = concat!($width, " columns in `", stringify!($float), "`.")]
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $vector($register);

        /// A bit for each lane.
        #[derive(Clone, Copy)]
        pub struct $mask($bits);

        mask!([] $mask, |a, b| $mask(a.0 & b.0), $mask(a.0 | b.0), $mask(!a.0), a.0 != 0);
        operators!([] $vector, |a, b|
            simd!(Self($add(a.0, b.0))), simd!(Self($sub(a.0, b.0))),
            simd!(Self($mul(a.0, b.0))), simd!(Self($div(a.0, b.0))));

        impl From<f64> for $vector {
            inlined! { fn from(value: f64) -> Self { simd!(Self($splat(value as $float))) } }
        }

        impl Real for $vector {
            type Mask = $mask;
            const SINGLE: bool = size_of::<$float>() == 4;

            common_with!("avx512f,avx512dq");

            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { simd!(Self($fma(self.0, factor.0, term.0))) }
                fn lesser(self, other: Self) -> Self { simd!(Self($min(self.0, other.0))) }
                fn greater(self, other: Self) -> Self { simd!(Self($max(self.0, other.0))) }
                fn less(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_LT_OQ>(self.0, other.0))) }
                fn less_or_equal(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_LE_OQ>(self.0, other.0))) }
                fn equal(self, other: Self) -> $mask { simd!($mask($compare::<_CMP_EQ_OQ>(self.0, other.0))) }
                fn blend(self, mask: $mask, other: Self) -> Self { simd!(Self($blend(mask.0, other.0, self.0))) }
                fn has_bits(self) -> $mask { simd!($mask($test($as_integer(self.0), $as_integer(self.0)))) }
                fn abs(self) -> Self { simd!(Self($abs(self.0))) }
                fn exponent_and_mantissa(self) -> (Self, Self) {
                    const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                    simd! {
                        let bits = $as_integer(self.0);
                        let exponent = $shift_right::<SHIFT>($sub_integer(bits, $splat_integer($sqrt_half)));
                        (Self($convert(exponent)), Self($as_float($sub_integer(bits, $shift_left::<SHIFT>(exponent)))))
                    }
                }
                fn whole_and_fraction(self) -> (Self, Self) {
                    let fraction = simd!(Self($reduce::<_MM_FROUND_TO_NEAREST_INT>(self.0)));
                    (self - fraction, fraction)
                }
                fn scale(self, whole: Self) -> Self { simd!(Self($scale(self.0, whole.0))) }
            }
        }

        impl Vector for $vector {
            type Shuffle = __m512i;

            inlined! {
                fn compression(bits: u64) -> __m512i { simd!($compress(bits as $bits, $lane_numbers)) }
                fn expansion(bits: u64) -> __m512i { simd!($expand(bits as $bits, $lane_numbers)) }
                fn shuffled(self, shuffle: __m512i) -> Self { simd!(Self($permute(shuffle, self.0))) }
            }
        }

        impl Lanes for $vector {
            type Element = $float;
            const WIDTH: usize = $width;

            inlined! {
                fn mask(bits: u64) -> $mask { $mask(bits as $bits) }
                fn bits(mask: $mask) -> u64 { mask.0.into() }
            }
            inlined! {
                unsafe fn load(from: *const $float) -> Self { simd!(Self($load(from))) }
                unsafe fn load_where(self, mask: $mask, from: *const $float) -> Self {
                    simd!(Self($load_where(self.0, mask.0, from)))
                }
                unsafe fn store_where(self, mask: $mask, to: *mut $float) { simd!($store_where(to, mask.0, self.0)) }
                unsafe fn blend_into(self, mask: $mask, to: *mut $float) { simd!($store_where(to, mask.0, self.0)) }
            }
        }
    };
}

vector! {
    F32x16(__m512): [f32; 16], Mask16(u16), SQRT_HALF_32,
    _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_fmadd_ps
    _mm512_min_ps _mm512_max_ps _mm512_abs_ps _mm512_cmp_ps_mask _mm512_mask_blend_ps _mm512_reduce_ps
    _mm512_scalef_ps _mm512_loadu_ps _mm512_mask_loadu_ps _mm512_mask_storeu_ps,
    _mm512_castps_si512 _mm512_castsi512_ps _mm512_cvtepi32_ps _mm512_set1_epi32 _mm512_sub_epi32
    _mm512_srai_epi32 _mm512_slli_epi32 _mm512_test_epi32_mask,
    _mm512_maskz_compress_epi32 _mm512_maskz_expand_epi32 _mm512_permutexvar_ps
    _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
}

vector! {
    F64x8(__m512d): [f64; 8], Mask8(u8), SQRT_HALF_64,
    _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_fmadd_pd
    _mm512_min_pd _mm512_max_pd _mm512_abs_pd _mm512_cmp_pd_mask _mm512_mask_blend_pd _mm512_reduce_pd
    _mm512_scalef_pd _mm512_loadu_pd _mm512_mask_loadu_pd _mm512_mask_storeu_pd,
    _mm512_castpd_si512 _mm512_castsi512_pd _mm512_cvtepi64_pd _mm512_set1_epi64 _mm512_sub_epi64
    _mm512_srai_epi64 _mm512_slli_epi64 _mm512_test_epi64_mask,
    _mm512_maskz_compress_epi64 _mm512_maskz_expand_epi64 _mm512_permutexvar_pd
    _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7)
}
