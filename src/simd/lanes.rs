//! What numbers can do on a CPU besides arithmetic: move between lanes and memory.

use wsm5_physics::number::{Flag, Real, Scalar};

/// A [`Real`] whose lanes are neighbours in an array.
pub trait Lanes: Real {
    /// `f32` or `f64`.
    type Element: Copy;

    /// The number of lanes, at most 64.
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
    unsafe fn store_where(self, lanes: u64, to: *mut Self::Element);
}

/// A vector of at most 16 lanes, whose lanes can be moved about.
#[cfg(target_arch = "x86_64")]
pub trait Packable: Lanes {
    /// For each lane, the lane that it is taken from.
    type Shuffle: Copy;

    /// Brings the lanes of `bits` to the front in order.
    fn packing(bits: u64) -> Self::Shuffle;
    /// Takes the front lanes back to those of `bits`.
    fn unpacking(bits: u64) -> Self::Shuffle;
    /// Lanes that packing does not fill get the first lane's value, and those that unpacking does not any bits.
    fn shuffled(self, shuffle: Self::Shuffle) -> Self;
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
                unsafe fn store_where(self, lanes: u64, to: *mut $float) {
                    if lanes & 1 == 1 {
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
