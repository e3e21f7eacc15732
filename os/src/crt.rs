//! The C runtimes of a Windows process. The client's need not be the one that the driver is linked to, so each that is
//! shared and loaded is served. One that is linked statically cannot be reached.

use std::ffi::c_void;

use libloading::os::windows::Library;

const UNIVERSAL: [&str; 2] = ["ucrtbase.dll", "ucrtbased.dll"];
const LEGACY: &str = "msvcrt.dll";

/// # Safety
/// `F` must be the function's type.
unsafe fn find<F: Copy>(runtime: &str, name: &str) -> Option<F> {
    // SAFETY: as the caller promises. The library is never closed, so the function stays.
    unsafe {
        let library = std::mem::ManuallyDrop::new(Library::open_already_loaded(runtime).ok()?);
        library.get::<F>(name.as_bytes()).ok().map(|function| *function)
    }
}

/// The handler is called by each runtime that ends.
pub fn at_exit(handler: extern "C" fn()) {
    for (runtime, name) in UNIVERSAL.map(|runtime| (runtime, "_crt_atexit")).into_iter().chain([(LEGACY, "atexit")]) {
        // SAFETY: both have this type.
        if let Some(register) = unsafe { find::<extern "C" fn(extern "C" fn()) -> i32>(runtime, name) } {
            register(handler);
        }
    }
}

/// Null stands for all streams.
fn flush(runtime: &str, stream: *mut c_void) {
    // SAFETY: it has this type, and the stream is this runtime's.
    unsafe { find::<unsafe extern "C" fn(*mut c_void) -> i32>(runtime, "fflush").map(|flush| flush(stream)) };
}

pub fn flush_stdout() {
    const LEGACY_STREAM_BYTES: usize = 48;
    for runtime in UNIVERSAL {
        // SAFETY: it has this type.
        if let Some(stream) = unsafe { find::<extern "C" fn(u32) -> *mut c_void>(runtime, "__acrt_iob_func") } {
            flush(runtime, stream(1));
        }
    }
    // SAFETY: it has this type, and gives the array of the standard streams.
    if let Some(streams) = unsafe { find::<extern "C" fn() -> *mut c_void>(LEGACY, "__iob_func") } {
        flush(LEGACY, streams().wrapping_byte_add(LEGACY_STREAM_BYTES));
    }
}

pub fn flush_all() {
    UNIVERSAL.into_iter().chain([LEGACY]).for_each(|runtime| flush(runtime, std::ptr::null_mut()));
}
