//! What a GPU thread can do besides arithmetic.

use core::arch::{asm, global_asm, nvptx};

use crate::launch::LANES;
use crate::number::{Flag, Real, Scalar};

// The block's shared memory, whose size the host gives at each launch.
global_asm!(".extern .shared .align 16 .b8 shared_memory[];");

/// Reads one of the thread's indices.
macro_rules! index {
    ($register:ident) => {
        // SAFETY: it only reads a special register.
        unsafe { nvptx::$register() as u32 as usize }
    };
}

/// The thread's place in its warp.
#[inline(always)]
pub fn lane() -> usize {
    index!(_thread_idx_x)
}

/// The value that another lane of the warp has.
#[inline(always)]
pub fn from_lane(lane: usize, value: u32) -> u32 {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
        fn shuffle(threads: u32, value: u32, lane: u32, last_lane: u32) -> u32;
    }
    // SAFETY: it is never called in a branch that threads take on their own, so the whole warp arrives here.
    unsafe { shuffle(u32::MAX, value, lane as u32, LANES as u32 - 1) }
}

/// The warp's place in its block. Taken from lane 0, so that the compiler knows it to be uniform.
#[inline(always)]
pub fn warp() -> usize {
    from_lane(0, index!(_thread_idx_y) as u32) as usize
}

/// The block's place in the launch.
#[inline(always)]
pub fn block() -> usize {
    index!(_block_idx_x)
}

/// A bit for each lane of the warp in which the flag is set.
#[inline(always)]
pub fn ballot(flag: bool) -> u32 {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.vote.ballot.sync"]
        fn vote(threads: u32, flag: bool) -> u32;
    }
    // SAFETY: it is never called in a branch that threads take on their own, so the whole warp arrives here.
    unsafe { vote(u32::MAX, flag) }
}

/// A bit for each lane of the warp that has the same value.
#[inline(always)]
pub fn lanes_with(value: u32) -> u32 {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.match.any.sync.i32"]
        fn matching(threads: u32, value: u32) -> u32;
    }
    // SAFETY: as for `ballot`.
    unsafe { matching(u32::MAX, value) }
}

/// Waits for the whole block, and for its writes to memory.
#[inline(always)]
pub fn barrier() {
    // SAFETY: the schedule calls it only where every thread of the block arrives.
    unsafe { nvptx::_syncthreads() }
}

/// The start of the block's shared memory.
#[inline(always)]
pub fn shared_memory() -> *mut u8 {
    let address;
    // SAFETY: it only takes an address.
    unsafe { asm!("cvta.shared.u64 {}, shared_memory;", out(reg64) address, options(pure, nomem, nostack)) };
    address
}

/// The same as an offset in the space of shared memory, which is cheaper to index.
#[inline(always)]
pub fn shared_offset() -> u32 {
    let offset;
    // SAFETY: it only takes an address.
    unsafe { asm!("mov.u32 {}, shared_memory;", out(reg32) offset, options(pure, nomem, nostack)) };
    offset
}

/// `start + index * stride`, in a form that the compiler cannot take apart. It would otherwise keep
/// a sum of `start` and each array's address in registers, which are scarce.
#[inline(always)]
pub fn offset(start: usize, index: usize, stride: usize) -> usize {
    let sum;
    // SAFETY: it is only arithmetic.
    unsafe {
        asm!("mad.lo.u64 {}, {}, {}, {};", out(reg64) sum, in(reg64) index, in(reg64) stride, in(reg64) start, options(pure, nomem, nostack))
    };
    sum
}

/// The address of an array's element.
#[inline(always)]
pub fn element<T>(array: *mut T, index: u32) -> *mut T {
    let address;
    // SAFETY: it is only arithmetic.
    unsafe {
        asm!("mad.wide.u32 {}, {}, {}, {};", out(reg64) address, in(reg32) index, const size_of::<T>(), in(reg64) array, options(pure, nomem, nostack))
    };
    address
}

/// Adds to a counter in shared memory, and returns what it held.
#[inline(always)]
pub unsafe fn fetch_add(counter: u32, value: u32) -> u32 {
    let before;
    // SAFETY: the caller's offset is valid.
    unsafe {
        asm!("atom.shared.add.u32 {}, [{}], {};", out(reg32) before, in(reg32) counter, in(reg32) value, options(nostack))
    };
    before
}

/// Adds to a counter in global memory.
#[inline(always)]
pub unsafe fn atomic_add(counter: *mut u64, value: u64) {
    // SAFETY: the caller's pointer is valid.
    unsafe { asm!("red.global.add.u64 [{}], {};", in(reg64) counter, in(reg64) value, options(nostack)) }
}

/// Sets bits in global memory.
#[inline(always)]
pub unsafe fn atomic_or(word: *mut u32, bits: u32) {
    // SAFETY: the caller's pointer is valid.
    unsafe { asm!("red.global.or.b32 [{}], {};", in(reg64) word, in(reg32) bits, options(nostack)) }
}

/// Raises a word in global memory.
#[inline(always)]
pub unsafe fn atomic_max(word: *mut u64, value: u64) {
    // SAFETY: the caller's pointer is valid.
    unsafe { asm!("red.global.max.u64 [{}], {};", in(reg64) word, in(reg64) value, options(nostack)) }
}

/// A value that can be kept in shared memory, at an offset. A plain pointer would be taken for a generic
/// one, which is slower.
pub trait InShared: Copy {
    unsafe fn load_shared(from: u32) -> Self;
    unsafe fn store_shared(self, to: u32);
}

macro_rules! in_shared {
    ($($type:ty: $name:literal $register:ident, $wrap:path, |$value:ident| $unwrap:expr;)+) => {$(
        impl InShared for $type {
            #[inline(always)]
            unsafe fn load_shared(from: u32) -> Self {
                let value;
                // SAFETY: the caller's offset is valid.
                unsafe {
                    asm!(
                        concat!("ld.shared.", $name, " {}, [{}];"),
                        out($register) value, in(reg32) from, options(pure, readonly, nostack),
                    )
                };
                $wrap(value)
            }

            #[inline(always)]
            unsafe fn store_shared(self, to: u32) {
                let $value = self;
                // SAFETY: the caller's offset is valid.
                unsafe { asm!(concat!("st.shared.", $name, " [{}], {};"), in(reg32) to, in($register) $unwrap, options(nostack)) }
            }
        }
    )+};
}

in_shared! {
    u16: "u16" reg16, core::convert::identity, |value| value;
    u32: "u32" reg32, core::convert::identity, |value| value;
    Scalar<f32>: "f32" reg32, Scalar, |value| value.0;
    Scalar<f64>: "f64" reg64, Scalar, |value| value.0;
}

/// A [`Scalar`] that can be read from and written to global memory too, likewise without generic pointers.
pub trait Stored: Real<Mask = Flag> + InShared {
    type Element;

    unsafe fn load(from: *const Self::Element) -> Self;
    unsafe fn store_if(self, wanted: bool, to: *mut Self::Element);
    fn to_f64(self) -> f64;
    /// Whether their bits differ.
    fn differs(self, other: Self) -> bool;
}

macro_rules! stored {
    ($float:ident, $register:ident) => {
        impl Stored for Scalar<$float> {
            type Element = $float;

            #[inline(always)]
            unsafe fn load(from: *const $float) -> Self {
                let value;
                // SAFETY: the caller's pointer is valid.
                unsafe {
                    asm!(
                        concat!("ld.global.", stringify!($float), " {}, [{}];"),
                        out($register) value, in(reg64) from, options(pure, readonly, nostack),
                    )
                };
                Self(value)
            }

            #[inline(always)]
            unsafe fn store_if(self, wanted: bool, to: *mut $float) {
                // SAFETY: the caller's pointer is valid if the store is wanted.
                unsafe {
                    asm!(
                        concat!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p st.global.", stringify!($float), " [{}], {}; }}"),
                        in(reg32) u32::from(wanted), in(reg64) to, in($register) self.0, options(nostack),
                    )
                }
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.0.into()
            }

            #[inline(always)]
            fn differs(self, other: Self) -> bool {
                self.0.to_bits() != other.0.to_bits()
            }
        }
    };
}

stored!(f32, reg32);
stored!(f64, reg64);
