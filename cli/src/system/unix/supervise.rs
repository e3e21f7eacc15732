//! Waiting for a program so that, to whoever started this command, it seems to be this command.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use libc::*;

use super::Ending;

fn change_mask(how: c_int, signals: &[c_int]) -> sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            sigaddset(set.as_mut_ptr(), signal);
        }
        sigprocmask(how, set.as_ptr(), null_mut());
        set.assume_init()
    }
}

const AWAITED: [c_int; 8] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// Runs the program, and passes on the signals that other processes send. A terminal signals the program by itself.
///
/// The watcher, if there is one, is called with the program's id after each period. That id is given with the status.
pub fn run(command: &mut Command, mut watcher: Option<(Duration, impl FnMut(u32))>) -> io::Result<(u32, ExitStatus)> {
    let awaited = change_mask(SIG_BLOCK, &AWAITED);
    // SAFETY: this process has no handler to lose, and these system calls are safe between `fork` and `exec`.
    unsafe {
        // Under a parent that ignores it, the program's status would be thrown away.
        signal(SIGCHLD, SIG_DFL);
        command.pre_exec(|| {
            change_mask(SIG_UNBLOCK, &AWAITED);
            // The one signal that cannot be passed on.
            #[cfg(target_os = "linux")]
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            Ok(())
        })
    };
    let (mut child, mut watched) = (command.spawn()?, Instant::now());
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok((child.id(), status));
        }
        let timeout = watcher.as_mut().map(|(period, watch)| {
            if watched.elapsed() >= *period {
                watch(child.id());
                watched = Instant::now();
            }
            period.saturating_sub(watched.elapsed())
        });
        if let Some(signal) = signal_from_process(&awaited, timeout).filter(|&signal| signal != SIGCHLD) {
            // SAFETY: the child's id is ours until it is reaped.
            unsafe { kill(child.id() as pid_t, signal) };
        }
    }
}

#[cfg(target_os = "linux")]
fn signal_from_process(awaited: &sigset_t, timeout: Option<Duration>) -> Option<c_int> {
    let timeout = timeout.map(|left| timespec { tv_sec: left.as_secs() as _, tv_nsec: left.subsec_nanos().into() });
    let mut details = MaybeUninit::uninit();
    // SAFETY: `details` is read only after a successful wait.
    unsafe {
        let signal = sigtimedwait(awaited, details.as_mut_ptr(), timeout.as_ref().map_or(std::ptr::null(), |it| it));
        (signal > 0 && details.assume_init().si_code != SI_KERNEL).then_some(signal)
    }
}

/// This call has no timeout and does not name the sender.
#[cfg(not(target_os = "linux"))]
fn signal_from_process(awaited: &sigset_t, _: Option<Duration>) -> Option<c_int> {
    let mut signal = 0;
    // SAFETY: `signal` is valid for writing.
    (unsafe { sigwait(awaited, &mut signal) } == 0).then_some(signal)
}

pub fn exited_with(code: u8) -> ExitStatus {
    ExitStatus::from_raw(c_int::from(code) << 8)
}

pub fn ending(status: ExitStatus) -> Ending {
    match status.signal() {
        None => Ending::Exited,
        Some(SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGABRT) => Ending::Crashed,
        Some(_) => Ending::Killed,
    }
}

pub fn exists(process: u32) -> bool {
    // SAFETY: it only looks the process up.
    unsafe { getpgid(process as pid_t) >= 0 }
}

/// Dies of the signal that killed the program, or else gives its exit code.
pub fn imitate(status: ExitStatus) -> ExitCode {
    let Some(fatal) = status.signal() else { return ExitCode::from(status.code().unwrap_or(1) as u8) };
    // SAFETY: these only change how this process ends. Its own core would overwrite the program's.
    unsafe {
        setrlimit(RLIMIT_CORE, &rlimit { rlim_cur: 0, rlim_max: 0 });
        signal(fatal, SIG_DFL);
        change_mask(SIG_UNBLOCK, &[fatal]);
        raise(fatal);
    }
    ExitCode::from(128 + fatal as u8)
}
