//! Makes a huge allocation a failure, even one that is never touched.

use std::alloc::{GlobalAlloc, Layout, System};

/// No input is larger than some kilobytes.
const MOST_BYTES: usize = 128 << 20;

struct Bounded;

#[global_allocator]
static BOUNDED: Bounded = Bounded;

// SAFETY: each call goes to the system's allocator unchanged, or fails with a null pointer.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        if_bounded(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: likewise.
        if_bounded(size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(block, layout) }
    }
}

fn if_bounded(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if size <= MOST_BYTES { allocate() } else { std::ptr::null_mut() }
}
