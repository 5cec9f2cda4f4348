//! What `thread.rs` gives a GPU's thread, for a thread of the CPU. The lanes of a warp do not move in step here,
//! so a missing barrier shows sooner than on a GPU.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use crate::launch::Grid;
use crate::layout::LANES;

struct Warp {
    meeting: Barrier,
    /// What each lane has to say, by turns in one and in the other, so that one wait a round is enough.
    values: [[AtomicU32; LANES as usize]; 2],
}

struct Block {
    barrier: Barrier,
    warps: Vec<Warp>,
    shared: Vec<AtomicU64>,
    shared_bytes: u32,
}

struct Thread {
    block: Arc<Block>,
    number: u32,
    block_number: AtomicU32,
    rounds: AtomicU32,
}

thread_local! {
    static THREAD: OnceCell<Thread> = const { OnceCell::new() };
}

fn with<T>(work: impl FnOnce(&Thread) -> T) -> T {
    THREAD.with(|thread| work(thread.get().expect("only a kernel asks")))
}

/// Runs a kernel's blocks one after the other. Each starts with NaNs in its shared memory.
pub fn launch(Grid { blocks, warps, shared_bytes }: Grid, kernel: &(dyn Fn() + Sync)) {
    let warp = |_| Warp { meeting: Barrier::new(LANES as usize), values: Default::default() };
    let block = Arc::new(Block {
        barrier: Barrier::new((warps * LANES) as usize),
        warps: (0..warps).map(warp).collect(),
        shared: (0..shared_bytes.div_ceil(8)).map(|_| AtomicU64::default()).collect(),
        shared_bytes,
    });
    let life = |number| {
        let own = Thread { block: Arc::clone(&block), number, block_number: 0.into(), rounds: 0.into() };
        THREAD.with(|thread| drop(thread.set(own)));
        for block_number in 0..blocks {
            with(|thread| thread.block_number.store(block_number, Relaxed));
            if block.barrier.wait().is_leader() {
                block.shared.iter().for_each(|word| word.store(u64::MAX, Relaxed));
            }
            block.barrier.wait();
            // The others would wait for ever for a thread that has panicked.
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(kernel)).unwrap_or_else(|_| std::process::abort());
        }
    };
    std::thread::scope(|scope| (0..warps * LANES).for_each(|number| drop(scope.spawn(move || life(number)))));
}

/// What every lane of the warp gives.
fn exchange(value: u32) -> [u32; LANES as usize] {
    with(|thread| {
        let warp = &thread.block.warps[(thread.number / LANES) as usize];
        let values = &warp.values[thread.rounds.fetch_add(1, Relaxed) as usize % 2];
        values[lane() as usize].store(value, Relaxed);
        warp.meeting.wait();
        values.each_ref().map(|value| value.load(Relaxed))
    })
}

pub fn shared_pointer<T>(offset: u32) -> *mut T {
    with(|Thread { block, .. }| {
        assert!(offset as usize + size_of::<T>() <= block.shared_bytes as usize, "{offset} is beyond shared memory");
        assert!((offset as usize).is_multiple_of(align_of::<T>()));
        block.shared.as_ptr().cast::<T>().cast_mut().wrapping_byte_add(offset as usize)
    })
}

pub fn lane() -> u32 {
    with(|thread| thread.number % LANES)
}

pub unsafe fn warp() -> u32 {
    with(|thread| thread.number / LANES)
}

pub fn warps() -> u32 {
    with(|thread| thread.block.warps.len() as u32)
}

pub fn block() -> u32 {
    with(|thread| thread.block_number.load(Relaxed))
}

pub unsafe fn from_lane(lane: u32, value: u32) -> u32 {
    exchange(value)[lane as usize]
}

pub unsafe fn ballot(flag: bool) -> u32 {
    exchange(flag.into()).iter().rev().fold(0, |bits, flag| bits << 1 | flag)
}

pub unsafe fn lanes_with(value: u32) -> u32 {
    exchange(value).iter().rev().fold(0, |bits, &other| bits << 1 | u32::from(other == value))
}

pub unsafe fn barrier() {
    with(|thread| thread.block.barrier.wait());
}

pub fn forget_loads() {}

pub fn keep_loop_rolled() {}

pub fn offset(start: usize, index: usize, stride: usize) -> usize {
    start + index * stride
}

pub fn element<T>(array: *mut T, index: u32) -> *mut T {
    array.wrapping_add(index as usize)
}

macro_rules! shared_atomics {
    ($($name:ident)+) => {$(
        pub fn $name(offset: u32, value: u32) -> u32 {
            // SAFETY: `shared_pointer` has checked the place.
            unsafe { AtomicU32::from_ptr(shared_pointer(offset)) }.$name(value, Relaxed)
        }
    )+};
}

shared_atomics!(fetch_add fetch_max fetch_or);

macro_rules! through_pointers {
    ($($name:ident$(<$generic:ident>)?($($argument:ident: $type:ty),+) $(-> $result:ty)? = $body:expr;)+) => {$(
        pub unsafe fn $name$(<$generic>)?($($argument: $type),+) $(-> $result)? {
            // SAFETY: the caller's promise, as on a GPU.
            unsafe { $body }
        }
    )+};
}

through_pointers! {
    atomic_add(word: *mut u64, value: u64) = _ = AtomicU64::from_ptr(word).fetch_add(value, Relaxed);
    atomic_or(word: *mut u32, value: u32) = _ = AtomicU32::from_ptr(word).fetch_or(value, Relaxed);
    atomic_max(word: *mut u64, value: u64) = _ = AtomicU64::from_ptr(word).fetch_max(value, Relaxed);
    load_shared<T>(offset: u32) -> T = shared_pointer::<T>(offset).read_volatile();
    store_shared<T>(offset: u32, value: T) = shared_pointer::<T>(offset).write_volatile(value);
    load<T>(from: *const T) -> T = from.read_volatile();
    store_if<T>(wanted: bool, to: *mut T, value: T) = if wanted { to.write_volatile(value) };
}
