//! Rust ends the process when the heap is full. So some memory is set aside, and given up at that moment: the calls
//! under way can end, and those that would take more memory fail until it can be set aside again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use oxcl_frontend::ensure;
use oxcl_frontend::error::Result;
use oxcl_os::memory::RESERVE_BYTES;

/// Its pages are never touched, so it takes only addresses.
static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
const LAYOUT: Layout = Layout::new::<[u8; RESERVE_BYTES]>();

/// For a call that leaves something new behind.
#[inline]
pub fn check() -> Result {
    if RESERVE.load(Ordering::Relaxed).is_null() { refill() } else { Ok(()) }
}

#[cold]
fn refill() -> Result {
    // SAFETY: the layout is not empty.
    let block = unsafe { System.alloc(LAYOUT) };
    ensure!(!block.is_null(), CL_OUT_OF_HOST_MEMORY, "the process has less than {RESERVE_BYTES} bytes left");
    exchange(block);
    Ok(())
}

/// Says whether that freed a block.
fn exchange(block: *mut u8) -> bool {
    let old = RESERVE.swap(block, Ordering::AcqRel);
    if !old.is_null() {
        // SAFETY: the block came from `refill`, and the swap gave it to this thread alone.
        unsafe { System.dealloc(old, LAYOUT) };
    }
    !old.is_null()
}

#[inline]
fn with_reserve(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() { retry(&allocate) } else { block }
}

/// Other threads may free the reserve, or refill it, at the same time.
#[cold]
fn retry(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    loop {
        exchange(null_mut());
        let block = allocate();
        if !block.is_null() || !exchange(null_mut()) {
            return block;
        }
    }
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: each function is the system's, tried again after a failure, which changes nothing.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        with_reserve(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        with_reserve(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        with_reserve(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}
