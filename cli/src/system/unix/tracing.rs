//! Stops a thread of a descendant for a moment, to read its address.
//!
//! A parent may trace its descendants on most systems, whereas containers and several distributions refuse
//! `perf_event_open`.

use std::io;
use std::mem::MaybeUninit;
use std::path::Path;

use libc::*;

/// Whether the thread has a file of this folder in its memory.
pub fn has_mapped(process: u32, thread: u32, folder: &Path) -> bool {
    let maps = std::fs::read(format!("/proc/{process}/task/{thread}/maps")).unwrap_or_default();
    String::from_utf8_lossy(&maps).contains(&*folder.file_name().unwrap_or_default().to_string_lossy())
}

fn request(request: c_uint, thread: pid_t, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the only request that writes memory is given a valid place for it.
    if unsafe { ptrace(request as _, thread, address, data) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Waits until the thread stops, and gives the cause. One that has ended is passed on to its parent, unless that is us.
fn wait_for_stop(thread: pid_t, program: pid_t) -> io::Result<c_int> {
    let mut details = MaybeUninit::<siginfo_t>::zeroed();
    // SAFETY: `details` is valid for writing, and all zero is a valid value of it.
    unsafe {
        waitid(P_PID, thread as id_t, details.as_mut_ptr(), WSTOPPED | WEXITED | WNOWAIT | __WALL);
        if details.assume_init().si_code == CLD_TRAPPED {
            return Ok(details.assume_init().si_status());
        } else if thread != program {
            waitpid(thread, std::ptr::null_mut(), __WALL);
        }
    }
    Err(io::Error::from_raw_os_error(ESRCH))
}

/// The error is `NotFound` if the thread has ended.
pub fn address_of(thread: u32, program: u32) -> io::Result<u64> {
    let has_ended = |error: &io::Error| error.raw_os_error() == Some(ESRCH);
    stop_and_read(thread as pid_t, program as pid_t)
        .map_err(|error| if has_ended(&error) { io::ErrorKind::NotFound.into() } else { error })
}

fn stop_and_read(thread: pid_t, program: pid_t) -> io::Result<u64> {
    request(PTRACE_SEIZE as _, thread, 0, 0)?;
    let _ = request(PTRACE_INTERRUPT as _, thread, 0, 0);
    let cause = wait_for_stop(thread, program)?;
    let mut registers = MaybeUninit::<user_regs_struct>::zeroed();
    let mut place = iovec { iov_base: registers.as_mut_ptr().cast(), iov_len: size_of::<user_regs_struct>() };
    let read = request(PTRACE_GETREGSET as _, thread, NT_PRSTATUS as usize, &raw mut place as usize);
    // It may have stopped for a signal of its own, which it must still get.
    let signal = if cause >> 8 == PTRACE_EVENT_STOP { 0 } else { cause };
    if request(PTRACE_DETACH as _, thread, 0, signal as usize).is_err() {
        wait_for_stop(thread, program)?;
    }
    // SAFETY: they are all integers.
    let registers = unsafe { registers.assume_init() };
    read.map(|()| {
        cfg_select! {
            target_arch = "x86_64" => registers.rip,
            _ => registers.pc,
        }
    })
}
