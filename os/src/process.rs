//! The client's `fork()` and its exit.

use std::ffi::{c_int, c_void};

/// Takes the exit status, where the system tells it, and else 0.
pub type LastHandler = extern "C" fn(status: c_int, unused: *mut c_void);

/// Whether the other threads have been killed, wherever they were, by the time that a [`LastHandler`] runs.
pub const ENDS_THREADS_FIRST: bool = cfg!(windows);

cfg_select! {
    unix => {
        /// As `pthread_atfork`.
        pub fn at_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
            // SAFETY: the handlers are safe functions, and the library is never unloaded.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        }

        /// As `atexit`: other threads still run, and a later handler of the client's may call in again.
        pub fn at_exit(handler: extern "C" fn()) {
            // SAFETY: the library is never unloaded, so the handler stays valid.
            unsafe { libc::atexit(handler) };
        }

        /// Only for the library's hook at the end of the process. On Linux the handler runs after the destructors of all
        /// libraries.
        pub fn run_last(handler: LastHandler) {
            cfg_select! {
                target_os = "linux" => {
                    unsafe extern "C" {
                        fn on_exit(handler: LastHandler, argument: *mut c_void) -> c_int;
                    }
                    // SAFETY: as above.
                    unsafe { on_exit(handler, std::ptr::null_mut()) };
                }
                _ => handler(0, std::ptr::null_mut()),
            }
        }

        /// Only for a [`LastHandler`]. glibc goes on with the remaining ones, flushes the streams, and uses the new status.
        pub fn change_exit_status(status: c_int) {
            // SAFETY: glibc allows the nested call.
            unsafe { libc::exit(status) }
        }
    }
    windows => {
        use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
        use std::sync::{Mutex, PoisonError};

        use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

        /// Windows has no `fork()`.
        pub fn at_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

        /// As `atexit`, in the client's C runtime. If the client ends without one, the handler is not called: by the time
        /// that a library hears of it, the other threads have been killed, and may have left locks held.
        ///
        /// The runtime holds a lock while it calls handlers, so a thread that a handler waits for must not register with it.
        /// Only the first call does, which comes before the driver's threads can act, and the exiting thread, which has
        /// that lock.
        pub fn at_exit(handler: extern "C" fn()) {
            static HANDLERS: Mutex<Vec<extern "C" fn()>> = Mutex::new(Vec::new());
            static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
            /// No thread has the id 0.
            static EXITING_THREAD: AtomicU32 = AtomicU32::new(0);
            #[link(name = "ntdll")]
            unsafe extern "system" {
                safe fn RtlDllShutdownInProgress() -> bool;
            }
            extern "C" fn run_all() {
                if !RtlDllShutdownInProgress() {
                    EXITING_THREAD.store(crate::thread::id(), Relaxed);
                    let newest = || HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).pop();
                    std::iter::from_fn(newest).for_each(|handler| handler());
                }
            }
            HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).push(handler);
            if !IS_REGISTERED.swap(true, Relaxed) || EXITING_THREAD.load(Relaxed) == crate::thread::id() {
                crate::crt::at_exit(run_all);
            }
        }

        /// Only for the library's hook at the end of the process.
        pub fn run_last(handler: LastHandler) {
            handler(0, std::ptr::null_mut());
        }

        /// Only for a [`LastHandler`]. The libraries that have not been told of the end yet never are.
        pub fn change_exit_status(status: c_int) {
            crate::crt::flush_all();
            // SAFETY: the process is ending already.
            unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
        }
    }
}
