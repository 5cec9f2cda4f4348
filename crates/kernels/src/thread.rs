//! What a GPU thread can do besides arithmetic. In tests `stand_in.rs` takes the place of this file.

use core::arch::{asm, global_asm, nvptx};
use core::mem::transmute_copy;

// The block's shared memory, whose size the host gives at each launch.
global_asm!(".extern .shared .align 16 .b8 shared_memory[];");

/// Reads one of the thread's indices.
macro_rules! index {
    ($register:ident) => {
        // SAFETY: it only reads a special register.
        unsafe { nvptx::$register() }
    };
}

/// The thread's place in its warp.
#[inline(always)]
pub fn lane() -> u32 {
    index!(_thread_idx_x)
}

/// The warp's place in its block. Taken from lane 0, so that the compiler knows it to be uniform.
///
/// # Safety
/// The whole warp must ask at once.
#[inline(always)]
pub unsafe fn warp() -> u32 {
    // SAFETY: the caller's promise.
    unsafe { from_lane(0, nvptx::_thread_idx_y()) }
}

/// The number of warps in the block.
#[inline(always)]
pub fn warps() -> u32 {
    index!(_block_dim_y)
}

/// The block's place in the launch.
#[inline(always)]
pub fn block() -> u32 {
    index!(_block_idx_x)
}

unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle(threads: u32, value: u32, lane: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote(threads: u32, flag: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn matching(threads: u32, value: u32) -> u32;
}

/// The value that another lane of the warp has.
///
/// # Safety
/// As for [`warp`].
#[inline(always)]
pub unsafe fn from_lane(lane: u32, value: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { shuffle(u32::MAX, value, lane, u32::BITS - 1) }
}

/// A bit for each lane of the warp in which the flag is set.
///
/// # Safety
/// As for [`warp`].
#[inline(always)]
pub unsafe fn ballot(flag: bool) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { vote(u32::MAX, flag) }
}

/// A bit for each lane of the warp that has the same value.
///
/// # Safety
/// As for [`warp`].
#[inline(always)]
pub unsafe fn lanes_with(value: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { matching(u32::MAX, value) }
}

/// Waits for the whole block, and for its writes to memory.
///
/// # Safety
/// Every thread of the block must arrive.
#[inline(always)]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise.
    unsafe { nvptx::_syncthreads() }
}

/// Keeps the compiler from holding what has been read so far for a later load of the same place.
#[inline(always)]
pub fn forget_loads() {
    // SAFETY: it does nothing.
    unsafe { asm!("", options(nostack)) }
}

/// At the start of a loop's body, keeps the assembler from unrolling it.
#[inline(always)]
pub fn keep_loop_rolled() {
    // SAFETY: it is only a hint.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}

/// Where the block's shared memory starts, in its own space. A plain pointer would be slower.
#[inline(always)]
fn shared_memory() -> u32 {
    let offset;
    // SAFETY: it only takes an address.
    unsafe { asm!("mov.u32 {}, shared_memory;", out(reg32) offset, options(pure, nomem, nostack)) };
    offset
}

/// An ordinary pointer into shared memory.
#[inline(always)]
pub fn shared_pointer<T>(offset: u32) -> *mut T {
    let start: *mut T;
    // SAFETY: it only takes an address.
    unsafe { asm!("cvta.shared.u64 {}, shared_memory;", out(reg64) start, options(pure, nomem, nostack)) };
    start.wrapping_byte_add(offset as usize)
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
#[expect(clippy::pointers_in_nomem_asm_block, reason = "the pointer is only added to")]
pub fn element<T>(array: *mut T, index: u32) -> *mut T {
    let address;
    // SAFETY: it is only arithmetic.
    unsafe {
        asm!("mad.wide.u32 {}, {}, {}, {};", out(reg64) address, in(reg32) index, const size_of::<T>(), in(reg64) array, options(pure, nomem, nostack))
    };
    address
}

/// Defines atomic updates of a word in shared memory, which return its previous value.
macro_rules! shared_atomics {
    ($($name:ident = $instruction:literal;)+) => {$(
        #[inline(always)]
        pub fn $name(offset: u32, value: u32) -> u32 {
            let word = shared_memory() + offset;
            let before;
            // SAFETY: shared memory holds only numbers, and an access beyond it stops the kernel.
            unsafe { asm!(concat!($instruction, " {}, [{}], {};"), out(reg32) before, in(reg32) word, in(reg32) value, options(nostack)) };
            before
        }
    )+};
}

shared_atomics! {
    fetch_add = "atom.shared.add.u32";
    fetch_max = "atom.shared.max.u32";
    fetch_or = "atom.shared.or.b32";
}

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident($type:ty, $register:ident) = $instruction:literal;)+) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The pointer must be valid.
        #[inline(always)]
        pub unsafe fn $name(word: *mut $type, value: $type) {
            // SAFETY: the caller's promise.
            unsafe { asm!(concat!($instruction, " [{}], {};"), in(reg64) word, in($register) value, options(nostack)) }
        }
    )+};
}

atomics! {
    /// Adds to a counter in global memory.
    atomic_add(u64, reg64) = "red.global.add.u64";
    /// Sets bits in global memory.
    atomic_or(u32, reg32) = "red.global.or.b32";
    /// Raises a word in global memory.
    atomic_max(u64, reg64) = "red.global.max.u64";
}

/// Loads a `T` from a space of memory. It stands in an `unsafe` block.
macro_rules! load {
    ($space:literal, $register:ident $address:expr) => {
        match size_of::<T>() {
            1 => load!(@ $space "u8" reg16 u16, $register $address),
            2 => load!(@ $space "u16" reg16 u16, $register $address),
            4 => load!(@ $space "b32" reg32 u32, $register $address),
            _ => load!(@ $space "b64" reg64 u64, $register $address),
        }
    };
    (@ $space:literal $width:literal $into:ident $type:ty, $register:ident $address:expr) => {{
        let value: $type;
        asm!(
            concat!("ld.", $space, ".", $width, " {}, [{}];"),
            out($into) value, in($register) $address, options(pure, readonly, nostack),
        );
        transmute_copy(&value)
    }};
}

/// Reads shared memory, beyond which the GPU ends the kernel.
///
/// # Safety
/// `T` must be a number of at most 8 bytes.
#[inline(always)]
pub unsafe fn load_shared<T>(offset: u32) -> T {
    // SAFETY: the caller's promise.
    unsafe { load!("shared", reg32 shared_memory() + offset) }
}

/// # Safety
/// As for [`load_shared`].
#[inline(always)]
pub unsafe fn store_shared<T>(offset: u32, value: T) {
    let to = shared_memory() + offset;
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            1 => {
                let value = u16::from(transmute_copy::<T, u8>(&value));
                asm!("st.shared.u8 [{}], {};", in(reg32) to, in(reg16) value, options(nostack));
            }
            2 => {
                asm!("st.shared.u16 [{}], {};", in(reg32) to, in(reg16) transmute_copy::<T, u16>(&value), options(nostack))
            }
            4 => {
                asm!("st.shared.b32 [{}], {};", in(reg32) to, in(reg32) transmute_copy::<T, u32>(&value), options(nostack))
            }
            _ => {
                asm!("st.shared.b64 [{}], {};", in(reg32) to, in(reg64) transmute_copy::<T, u64>(&value), options(nostack))
            }
        }
    }
}

/// Reads global memory. A plain pointer would be slower, since it may point to any space of memory.
///
/// # Safety
/// The pointer must be valid, and `T` a number of 4 or 8 bytes.
#[inline(always)]
pub unsafe fn load<T>(from: *const T) -> T {
    // SAFETY: the caller's promise.
    unsafe { load!("global", reg64 from) }
}

/// Writes global memory. The cache evicts such lines first, and so keeps the inputs, which are read twice.
///
/// # Safety
/// As for [`load`], if the store is `wanted`.
#[inline(always)]
pub unsafe fn store_if<T>(wanted: bool, to: *mut T, value: T) {
    macro_rules! store {
        ($width:literal $register:ident $type:ty) => {
            asm!(
                concat!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p st.global.cs.", $width, " [{}], {}; }}"),
                in(reg32) u32::from(wanted), in(reg64) to, in($register) transmute_copy::<T, $type>(&value),
                options(nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe { if size_of::<T>() == 4 { store!("b32" reg32 u32) } else { store!("b64" reg64 u64) } }
}

// The build script looks for this in the committed PTX.
global_asm!(concat!("// ", env!("WSM5_KERNEL_STAMP")));

/// Never reached: panics are compiled to traps.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only ends the kernel.
    unsafe { nvptx::trap() }
}
