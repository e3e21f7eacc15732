//! Keeps ThreadSanitizer from reporting races that the driver rules out.
//!
//! In a client built with it, the sanitizer sees the driver's calls to `memcpy` and `malloc`, but not its atomics and
//! futexes. So it is told to ignore what the driver does, and to take each passage between the client's code and the
//! driver's as a use of one lock. Races within the client's own code are still found.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

use crate::library::find_global as find;

type Annotation = extern "C" fn(file: *const c_char, line: c_int);
type Synchronisation = extern "C" fn(object: *const c_void);

struct Runtime {
    ignore: Annotation,
    heed: Annotation,
    release: Synchronisation,
    acquire: Synchronisation,
}

static RUNTIME: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    // SAFETY: these are the types in the sanitizer's headers. Despite their names, the last two cover writes too.
    unsafe {
        Some(Runtime {
            release: find(c"__tsan_release")?,
            acquire: find(c"__tsan_acquire")?,
            ignore: find(c"AnnotateIgnoreReadsBegin")?,
            heed: find(c"AnnotateIgnoreReadsEnd")?,
        })
    }
});

thread_local!(static IS_IN_DRIVER: Cell<bool> = const { Cell::new(false) });

/// Goes back when dropped.
pub struct Passage(Option<(&'static Runtime, bool)>);

#[cold]
fn pass(runtime: &'static Runtime, into_driver: bool) -> Passage {
    let (lock, was_in_driver) = (std::ptr::from_ref(runtime).cast(), IS_IN_DRIVER.replace(into_driver));
    if into_driver && !was_in_driver {
        (runtime.release)(lock);
        (runtime.ignore)(c"".as_ptr(), 0);
    } else if was_in_driver && !into_driver {
        (runtime.heed)(c"".as_ptr(), 0);
        (runtime.acquire)(lock);
    }
    Passage(Some((runtime, was_in_driver)))
}

impl Drop for Passage {
    #[inline]
    fn drop(&mut self) {
        if let Some((runtime, was_in_driver)) = self.0 {
            std::mem::forget(pass(runtime, was_in_driver));
        }
    }
}

/// For an entry point, and for the whole life of a thread of the driver's.
#[inline]
pub fn enter_driver() -> Passage {
    RUNTIME.as_ref().map_or(Passage(None), |runtime| pass(runtime, true))
}

/// For a callback or a native kernel.
pub fn call_client<T>(call: impl FnOnce() -> T) -> T {
    let _passage = RUNTIME.as_ref().map(|runtime| pass(runtime, false));
    call()
}
