//! After its first call, a handle allocates nothing, however many columns it is given.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use wsm5::Edition;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only counts, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_step_allocates_nothing() {
    let (input, dt) = common::case::<f32>("winter");
    for wsm5 in Edition::ALL.iter().flat_map(|&edition| common::every_back_end(common::cpu(edition))) {
        // The GPU's buffers grow until they hold a whole chunk; the CPU's do not depend on the columns.
        let first = if wsm5.device().is_some() { input.tiled(20, 300) } else { input.tiled(1, 1) };
        common::stepped(&wsm5, &first, dt);
        let mut state = input.tiled(20, 300);
        let before = ALLOCATIONS.get();
        wsm5.step(state.tile(), dt).unwrap();
        assert_eq!(ALLOCATIONS.get(), before, "{:?}", wsm5.options());
    }
}
