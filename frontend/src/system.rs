//! The little that the driver needs from the operating system beyond the standard library.

use std::mem::MaybeUninit;
use std::{io, ptr, thread};

/// Client callbacks, the compiler and kernels all run on our threads. Untouched pages cost nothing.
const STACK_SIZE: usize = 64 << 20;

/// Nanoseconds on the clock of profiling and of the host and device timers.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub(crate) fn thread_id() -> libc::c_long {
    // SAFETY: this system call has no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) }
}

/// Starts a thread that is never joined, and that receives none of the signals sent to the client's process.
pub fn spawn_thread(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut blocked = MaybeUninit::uninit();
    let mut previous = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises `blocked`, and `previous` is valid for writing.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let spawned = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE).spawn(body);
    // SAFETY: the call above initialised `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), ptr::null_mut()) };
    spawned.map(drop)
}

pub type ForkHandler = Option<unsafe extern "C" fn()>;

/// Registers functions to be called before `fork()`, and after it in each process.
///
/// # Safety
/// The handlers must be safe to call at any time.
pub unsafe fn on_fork(before: ForkHandler, parent: ForkHandler, child: ForkHandler) {
    // SAFETY: the library is never unloaded, so the handlers stay valid.
    unsafe { libc::pthread_atfork(before, parent, child) };
}
