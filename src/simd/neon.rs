//! Arm's NEON vectors.

use core::arch::aarch64::*;

use wsm5_physics::number::{Real, SQRT_HALF_32, SQRT_HALF_64};

use super::lanes::{Lanes, Vector, shuffles};

macro_rules! vector {
    (
        $vector:ident($register:ty): [$float:ident; $width:literal], $mask:ident($flags:ty): $lane_bits:expr, $sqrt_half:ident,
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $fma:ident $abs:ident
        $less:ident $less_or_equal:ident $equal:ident $blend:ident $load:ident $store:ident,
        $as_integer:ident $as_float:ident $convert:ident $splat_integer:ident $add_integer:ident $sub_integer:ident
        $shift_right:ident $shift_left:ident $overlap:ident,
        $splat_flags:ident $load_flags:ident $and:ident $or:ident $xor:ident $test:ident $sum:ident, $as_bytes:ident $from_bytes:ident
    ) => {
        #[doc = concat!($width, " columns in `", stringify!($float), "`.")]
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $vector($register);

        /// All ones or all zeros in each lane.
        #[derive(Clone, Copy)]
        pub struct $mask($flags);

        mask!([] $mask, |a, b|
            simd!($mask($and(a.0, b.0))), simd!($mask($or(a.0, b.0))),
            simd!($mask($xor(a.0, $splat_flags(!0)))), simd!($sum(a.0) != 0));
        operators!([] $vector, |a, b|
            simd!(Self($add(a.0, b.0))), simd!(Self($sub(a.0, b.0))),
            simd!(Self($mul(a.0, b.0))), simd!(Self($div(a.0, b.0))));

        impl From<f64> for $vector {
            inlined! { fn from(value: f64) -> Self { simd!(Self($splat(value as $float))) } }
        }

        impl Real for $vector {
            type Mask = $mask;
            const SINGLE: bool = size_of::<$float>() == 4;

            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { simd!(Self($fma(term.0, self.0, factor.0))) }
                fn lesser(self, other: Self) -> Self { self.blend(self.less(other), other) }
                fn greater(self, other: Self) -> Self { self.blend(other.less(self), other) }
                fn less(self, other: Self) -> $mask { simd!($mask($less(self.0, other.0))) }
                fn less_or_equal(self, other: Self) -> $mask { simd!($mask($less_or_equal(self.0, other.0))) }
                fn equal(self, other: Self) -> $mask { simd!($mask($equal(self.0, other.0))) }
                fn blend(self, mask: $mask, other: Self) -> Self { simd!(Self($blend(mask.0, self.0, other.0))) }
                fn has_bits(self) -> $mask { simd!($mask($overlap($as_integer(self.0), $as_integer(self.0)))) }
                fn abs(self) -> Self { simd!(Self($abs(self.0))) }
                fn exponent_and_mantissa(self) -> (Self, Self) {
                    const SHIFT: i32 = $float::MANTISSA_DIGITS as i32 - 1;
                    simd! {
                        let bits = $as_integer(self.0);
                        let exponent = $shift_right::<SHIFT>($sub_integer(bits, $splat_integer($sqrt_half)));
                        (Self($convert(exponent)), Self($as_float($sub_integer(bits, $shift_left::<SHIFT>(exponent)))))
                    }
                }
                fn scale(self, whole: Self) -> Self {
                    const SHIFT: i32 = $float::MANTISSA_DIGITS as i32 - 1;
                    simd!(Self($as_float($add_integer($as_integer(self.0), $shift_left::<SHIFT>($as_integer(whole.0))))))
                }
            }
        }

        impl Vector for $vector {
            type Shuffle = uint8x16_t;

            inlined! {
                fn compression(bits: u64) -> uint8x16_t { simd!(vld1q_u8(const { &shuffles::<16>($width) }[bits as u8 as usize][0].as_ptr())) }
                fn expansion(bits: u64) -> uint8x16_t { simd!(vld1q_u8(const { &shuffles::<16>($width) }[bits as u8 as usize][1].as_ptr())) }
                fn shuffled(self, shuffle: uint8x16_t) -> Self { simd!(Self($from_bytes(vqtbl1q_u8($as_bytes(self.0), shuffle)))) }
            }
        }

        // NEON has no masked loads or stores, so those go lane by lane.
        impl Lanes for $vector {
            type Element = $float;
            const WIDTH: usize = $width;

            inlined! {
                fn mask(bits: u64) -> $mask { simd!($mask($test($splat_flags(bits as _), $load_flags($lane_bits.as_ptr())))) }
                fn bits(mask: $mask) -> u64 { simd!($sum($and(mask.0, $load_flags($lane_bits.as_ptr()))) as _) }
            }
            inlined! {
                unsafe fn load(from: *const $float) -> Self { simd!(Self($load(from))) }
                unsafe fn load_where(self, mask: $mask, from: *const $float) -> Self {
                    let (bits, mut lanes) = (Self::bits(mask), [0.0; $width]);
                    for lane in (0..$width).filter(|lane| bits >> lane & 1 == 1) {
                        // SAFETY: the caller's promise, for a lane of the mask.
                        lanes[lane] = unsafe { *from.wrapping_add(lane) };
                    }
                    simd!(Self($load(lanes.as_ptr()))).blend(mask, self)
                }
                unsafe fn store_where(self, mask: $mask, to: *mut $float) {
                    let (bits, mut lanes) = (Self::bits(mask), [0.0; $width]);
                    simd!($store(lanes.as_mut_ptr(), self.0));
                    for lane in (0..$width).filter(|lane| bits >> lane & 1 == 1) {
                        // SAFETY: the caller's promise, for a lane of the mask.
                        unsafe { *to.wrapping_add(lane) = lanes[lane] };
                    }
                }
            }
        }
    };
}

vector! {
    F32x4(float32x4_t): [f32; 4], Mask4(uint32x4_t): [1, 2, 4, 8], SQRT_HALF_32,
    vdupq_n_f32 vaddq_f32 vsubq_f32 vmulq_f32 vdivq_f32 vfmaq_f32 vabsq_f32
    vcltq_f32 vcleq_f32 vceqq_f32 vbslq_f32 vld1q_f32 vst1q_f32,
    vreinterpretq_s32_f32 vreinterpretq_f32_s32 vcvtq_f32_s32 vdupq_n_s32 vaddq_s32 vsubq_s32
    vshrq_n_s32 vshlq_n_s32 vtstq_s32,
    vdupq_n_u32 vld1q_u32 vandq_u32 vorrq_u32 veorq_u32 vtstq_u32 vaddvq_u32, vreinterpretq_u8_f32 vreinterpretq_f32_u8
}

vector! {
    F64x2(float64x2_t): [f64; 2], Mask2(uint64x2_t): [1, 2], SQRT_HALF_64,
    vdupq_n_f64 vaddq_f64 vsubq_f64 vmulq_f64 vdivq_f64 vfmaq_f64 vabsq_f64
    vcltq_f64 vcleq_f64 vceqq_f64 vbslq_f64 vld1q_f64 vst1q_f64,
    vreinterpretq_s64_f64 vreinterpretq_f64_s64 vcvtq_f64_s64 vdupq_n_s64 vaddq_s64 vsubq_s64
    vshrq_n_s64 vshlq_n_s64 vtstq_s64,
    vdupq_n_u64 vld1q_u64 vandq_u64 vorrq_u64 veorq_u64 vtstq_u64 vaddvq_u64, vreinterpretq_u8_f64 vreinterpretq_f64_u8
}
