//! With one thread on the CPU, a handle allocates nothing after its first call, and a first call that finds no memory is an error.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use wsm5::{Error, Wsm5};

use crate::common::{assert_same_bits, case_for, every_back_end, in_full, physics, stepped};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static EXHAUSTED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

// SAFETY: it only counts or fails, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        if EXHAUSTED.get() { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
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
    for wsm5 in physics().into_iter().flat_map(every_back_end).filter(|wsm5| wsm5.device().is_none()) {
        let (input, dt) = case_for::<f32>(wsm5.options().scheme, "long");
        // The scratch does not depend on the number of columns.
        stepped(&wsm5, &input.tiled(1, 1), dt);
        let mut fields = input.tiled(20, 600);
        let before = ALLOCATIONS.get();
        wsm5.step_arrays(fields.arrays(), dt).unwrap();
        assert_eq!(ALLOCATIONS.get(), before, "{:?}", wsm5.options());
    }
}

#[test]
fn with_no_memory_a_step_fails_and_changes_nothing() {
    for options in physics() {
        let (wsm5, (input, dt)) = (Wsm5::new(options).unwrap(), case_for::<f32>(options.scheme, "storm"));
        let (input, mut fields) = (in_full(&input), in_full(&input));
        let mut step_without_memory = || {
            EXHAUSTED.set(true);
            let result = wsm5.step_arrays(fields.arrays(), dt);
            EXHAUSTED.set(false);
            (result, fields.clone())
        };
        let (result, after) = step_without_memory();
        assert!(matches!(result, Err(Error::Memory)));
        assert_same_bits(&input, &after, "after the failure");

        // Once it has its scratch, it needs no more.
        let wanted = stepped(&wsm5, &input, dt);
        let (result, after) = step_without_memory();
        result.unwrap();
        assert_same_bits(&wanted, &after, "with scratch");
    }
}
