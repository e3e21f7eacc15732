//! Threads of the driver's own.

use std::io;
use std::thread::{Builder, JoinHandle};

use crate::memory::{RESERVE_BYTES, check_room};

/// Client callbacks, the compiler and kernels all run on our threads. Untouched pages cost nothing.
pub const STACK_SIZE: usize = 64 << 20;

/// The number by which other tools know this thread.
pub fn id() -> u32 {
    // SAFETY: these calls take no pointer and cannot fail.
    unsafe {
        cfg_select! {
            target_os = "linux" => libc::syscall(libc::SYS_gettid) as u32,
            target_os = "macos" => libc::pthread_mach_thread_np(libc::pthread_self()),
            windows => windows_sys::Win32::System::Threading::GetCurrentThreadId(),
        }
    }
}

/// A thread that got its stack and nothing more would end the process as it started.
pub fn builder(name: &str, stack_bytes: usize) -> io::Result<Builder> {
    check_room(stack_bytes + RESERVE_BYTES)?;
    Ok(Builder::new().name(name.into()).stack_size(stack_bytes))
}

/// Threads that are dismissed together.
#[derive(Default)]
pub struct Crew(Vec<JoinHandle<()>>);

impl Crew {
    /// Starts a thread that receives none of the signals sent to the client's process.
    pub fn spawn(&mut self, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        self.0.retain(|thread| !thread.is_finished());
        let builder = builder(name, STACK_SIZE)?;
        let start = || {
            builder.spawn(|| {
                let _passage = crate::sanitizer::enter_driver();
                body();
            })
        };
        without_signals(start).map(|thread| self.0.push(thread))
    }

    /// Waits for threads that have been told to end, but not for one that is held up, or is the caller.
    ///
    /// Only Linux's leak checkers need that, so elsewhere the threads are left to end by themselves.
    pub fn dismiss(self) {
        #[cfg(target_os = "linux")]
        {
            use crate::clock::{self, SECOND};
            use std::os::unix::thread::JoinHandleExt;

            let deadline = clock::read(libc::CLOCK_REALTIME) + SECOND / 2;
            let deadline = libc::timespec { tv_sec: (deadline / SECOND) as _, tv_nsec: (deadline % SECOND) as _ };
            for thread in self.0 {
                // SAFETY: the handle is given up, so the thread is joined at most once.
                unsafe { libc::pthread_timedjoin_np(thread.into_pthread_t(), std::ptr::null_mut(), &deadline) };
            }
        }
    }
}

#[cfg(unix)]
fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    let mut blocked = std::mem::MaybeUninit::uninit();
    let mut previous = std::mem::MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises `blocked`, and `previous` is valid for writing.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let started = start();
    // SAFETY: the call above initialised `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    started
}

#[cfg(windows)]
fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    start()
}
