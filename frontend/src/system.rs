//! The little that the driver needs from the operating system beyond the standard library.

pub mod pages;

use std::mem::MaybeUninit;
use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;
use std::{io, ptr, thread};

/// Client callbacks, the compiler and kernels all run on our threads. Untouched pages cost nothing.
pub const STACK_SIZE: usize = 64 << 20;

/// What the driver sets aside for the time when the heap is full.
pub const RESERVE_BYTES: usize = 32 << 20;

const SECOND: libc::c_long = 1_000_000_000;
const DISMISSAL_PATIENCE: libc::c_long = SECOND / 2;

fn clock(id: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(id, &mut time) };
    time
}

/// Nanoseconds on the clock of profiling and of the host and device timers.
pub fn now() -> u64 {
    let time = clock(libc::CLOCK_MONOTONIC);
    (time.tv_sec * SECOND + time.tv_nsec) as u64
}

pub fn thread_id() -> libc::c_long {
    // SAFETY: this system call has no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) }
}

/// Whether this much more memory could be had just now.
pub fn check_room(bytes: usize) -> io::Result<()> {
    if bytes <= RESERVE_BYTES { Ok(()) } else { memmap2::MmapMut::map_anon(bytes).map(drop) }
}

/// A thread that got its stack and nothing more would end the process as it started.
pub fn thread_builder(name: &str, stack_bytes: usize) -> io::Result<thread::Builder> {
    check_room(stack_bytes + RESERVE_BYTES)?;
    Ok(thread::Builder::new().name(name.into()).stack_size(stack_bytes))
}

/// Threads of the driver's own.
#[derive(Default)]
pub struct Crew(Vec<JoinHandle<()>>);

impl Crew {
    /// Starts a thread that receives none of the signals sent to the client's process.
    pub fn spawn(&mut self, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        self.0.retain(|thread| !thread.is_finished());
        let builder = thread_builder(name, STACK_SIZE)?;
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
        let spawned = builder.spawn(|| {
            let _passage = crate::sanitizer::enter_driver();
            body();
        });
        // SAFETY: the call above initialised `previous`.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), ptr::null_mut()) };
        spawned.map(|thread| self.0.push(thread))
    }

    /// Waits for threads that have been told to end, but not for one that is held up, or is the caller.
    pub fn dismiss(self) {
        let mut deadline = clock(libc::CLOCK_REALTIME);
        deadline.tv_nsec += DISMISSAL_PATIENCE;
        deadline.tv_sec += deadline.tv_nsec / SECOND;
        deadline.tv_nsec %= SECOND;
        for thread in self.0 {
            // SAFETY: the handle is given up, so the thread is joined at most once.
            unsafe { libc::pthread_timedjoin_np(thread.into_pthread_t(), ptr::null_mut(), &deadline) };
        }
    }
}

/// Leak checkers count what a living thread owns as lost, so idle threads are dismissed when the process exits.
/// Nothing else is torn down, and a later exit handler of the client's starts new ones.
pub fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

/// Has `handler` called with the exit status, after all that is registered by then. Only for the end of a process.
pub(crate) fn on_exit_with_status(handler: extern "C" fn(libc::c_int, *mut libc::c_void)) {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(libc::c_int, *mut libc::c_void), argument: *mut libc::c_void) -> libc::c_int;
    }
    // SAFETY: as above.
    unsafe { on_exit(handler, ptr::null_mut()) };
}

/// Only for an exit handler. glibc goes on with the remaining ones, flushes the streams, and uses the new status.
pub(crate) fn change_exit_status(status: libc::c_int) {
    // SAFETY: glibc allows the nested call.
    unsafe { libc::exit(status) }
}
