//! Finds where kernels spend their time, by stopping one of their threads for a moment and reading its address.
//!
//! A parent may trace its descendants on most systems, whereas containers and several distributions refuse
//! `perf_event_open`. The driver cannot do it, since it installs no signal handler.

use std::collections::HashMap;
use std::io;
use std::mem::MaybeUninit;
use std::time::Duration;

use libc::*;
use oxcl_records::board::Activity;

use crate::records::Records;

pub const PERIOD: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Sampler {
    /// By kernel, the count for each process and address.
    pub samples: HashMap<String, HashMap<(u32, u64), u64>>,
    pub refusal: Option<io::Error>,
    turn: usize,
    /// By process and thread.
    is_ours: HashMap<(u32, u32), bool>,
}

impl Sampler {
    pub fn sample(&mut self, records: &Records, program: u32) {
        // In a namespace of its own, a process has an id that here may be a stranger's.
        let shares_board = |&(process, thread): &(u32, u32)| {
            let maps = std::fs::read(format!("/proc/{process}/task/{thread}/maps")).unwrap_or_default();
            let folder = records.folder.parent().and_then(|folder| folder.file_name()).unwrap_or_default();
            String::from_utf8_lossy(&maps).contains(&*folder.to_string_lossy())
        };
        let is_ours = |it: &Activity| *self.is_ours.entry((it.process, it.thread)).or_insert_with_key(shares_board);
        let mut active: Vec<_> = records.board.activities().filter(is_ours).collect();
        self.turn += 1;
        let Some(turn) = self.turn.checked_rem(active.len()) else { return };
        let (weight, Activity { process, thread, kernel }) = (active.len() as u64, active.swap_remove(turn));
        match address_of(thread as pid_t, program as pid_t) {
            Ok(address) => *self.samples.entry(kernel).or_default().entry((process, address)).or_default() += weight,
            Err(error) => {
                self.is_ours.insert((process, thread), false);
                self.refusal = Some(error).filter(|error| error.raw_os_error() != Some(ESRCH));
            }
        }
    }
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

fn address_of(thread: pid_t, program: pid_t) -> io::Result<u64> {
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
