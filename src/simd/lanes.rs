//! What numbers can do on a CPU besides arithmetic: move between lanes and memory.

use wsm5_physics::number::{Flag, Real, Scalar};

/// The most lanes that a vector has.
pub const MAX_LANES: usize = 16;

/// The positions of the bits that are set.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// A [`Real`] whose lanes are neighbours in an array.
pub trait Lanes: Real {
    /// `f32` or `f64`.
    type Element: Copy;

    /// The number of lanes.
    const WIDTH: usize;

    /// Lane n holds where bit n is set.
    fn mask(bits: u64) -> Self::Mask;
    /// The inverse of [`Lanes::mask`].
    fn bits(mask: Self::Mask) -> u64;

    /// Reads all lanes.
    ///
    /// # Safety
    /// All must be readable.
    unsafe fn load(from: *const Self::Element) -> Self;
    /// Reads the lanes of the mask and keeps `self` in the others.
    ///
    /// # Safety
    /// Those lanes must be readable. The others, and so `from` itself, may lie anywhere.
    unsafe fn load_where(self, mask: Self::Mask, from: *const Self::Element) -> Self;
    /// Writes the lanes whose bits are set.
    ///
    /// # Safety
    /// Those lanes must be writable. The others, and so `to` itself, may lie anywhere.
    unsafe fn store_where(self, mask: Self::Mask, to: *mut Self::Element);
    /// Writes all lanes.
    ///
    /// # Safety
    /// All must be writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
    /// The same effect as [`Lanes::store_where`], but the other lanes may be written too, with the values that they
    /// have. That is much faster with AVX2 on AMD's processors, and with NEON.
    ///
    /// # Safety
    /// All lanes must be readable and writable, and no other thread may use any of them.
    #[inline(always)]
    unsafe fn blend_into(self, mask: Self::Mask, to: *mut Self::Element) {
        // SAFETY: the caller's promise.
        unsafe {
            let blended = self.blend(mask, Self::load(to));
            // Without the fence, the compiler turns this back into a masked store.
            std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
            blended.store(to);
        }
    }
}

/// A SIMD vector, whose lanes can be rearranged.
pub trait Vector: Lanes {
    /// For each lane, the lane that it is taken from.
    type Shuffle: Copy;

    /// Brings the lanes of `bits` to the front in order.
    fn compression(bits: u64) -> Self::Shuffle;
    /// Takes the front lanes back to those of `bits`.
    fn expansion(bits: u64) -> Self::Shuffle;
    /// Lanes that a compression leaves over get the value of lane 0, and those that an expansion leaves over any bits.
    fn shuffled(self, shuffle: Self::Shuffle) -> Self;
}

/// For each mask of a vector of `width` lanes, its [compression](Vector::compression) and its expansion, for an
/// instruction that picks each of the vector's `PARTS` by an index.
pub const fn shuffles<const PARTS: usize>(width: usize) -> [[[u8; PARTS]; 2]; 256] {
    let mut table = [[[0; PARTS]; 2]; 256];
    let mut bits = 0;
    while bits < 1 << width {
        let (mut part, mut front) = (0, 0);
        while part < PARTS {
            if bits >> (part * width / PARTS) & 1 == 1 {
                (table[bits][0][front], table[bits][1][part]) = (part as u8, front as u8);
                front += 1;
            }
            part += 1;
        }
        while front < PARTS {
            table[bits][0][front] = (front % (PARTS / width)) as u8;
            front += 1;
        }
        bits += 1;
    }
    table
}

macro_rules! one_lane {
    ($float:ident) => {
        impl Lanes for Scalar<$float> {
            type Element = $float;
            const WIDTH: usize = 1;

            inlined! {
                fn mask(bits: u64) -> Flag { Flag(bits & 1 == 1) }
                fn bits(mask: Flag) -> u64 { mask.0.into() }
            }
            inlined! {
                unsafe fn load(from: *const $float) -> Self {
                    // SAFETY: the caller's promise.
                    Self(unsafe { *from })
                }
                unsafe fn load_where(self, mask: Flag, from: *const $float) -> Self {
                    // SAFETY: the caller's promise, for a lane of the mask.
                    if mask.0 { Self(unsafe { *from }) } else { self }
                }
                unsafe fn store_where(self, mask: Flag, to: *mut $float) {
                    if mask.0 {
                        // SAFETY: the caller's promise, for a lane of the mask.
                        unsafe { *to = self.0 }
                    }
                }
            }
        }
    };
}

one_lane!(f32);
one_lane!(f64);
