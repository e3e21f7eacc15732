//! Waiting for a program so that, to whoever started this command, it seems to be this command.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::ptr::null;
use std::time::Duration;

use windows_sys::Win32::Foundation::{STATUS_CONTROL_C_EXIT, WAIT_TIMEOUT};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

use super::Ending;

/// The program, but none of its children, is killed if this command is. That lasts while the result lives.
fn tie_to_this_process(child: &Child) -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let (class, bytes) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the new handle has no other owner, and the limits are of that class and size.
    unsafe {
        let job = OwnedHandle::try_from(HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()))).ok()?;
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), bytes);
        AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
        Some(job)
    }
}

fn outlasts(process: &impl AsRawHandle, time: Duration) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), time.as_millis() as u32) == WAIT_TIMEOUT }
}

/// The watcher, if there is one, is called with the program's id after each period. That id is given with the status.
pub fn run(command: &mut Command, watcher: Option<(Duration, impl FnMut(u32))>) -> io::Result<(u32, ExitStatus)> {
    /// The console tells the program of Ctrl-C by itself.
    extern "system" fn ignore(_: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(ignore), 1) };
    let mut child = command.spawn()?;
    let _job = tie_to_this_process(&child);
    if let Some((period, mut watch)) = watcher {
        while outlasts(&child, period) {
            watch(child.id());
        }
    }
    Ok((child.id(), child.wait()?))
}

pub fn exited_with(code: u8) -> ExitStatus {
    ExitStatus::from_raw(code.into())
}

/// A process that crashes exits with the exception's code, which has the bits of an error.
pub fn ending(status: ExitStatus) -> Ending {
    match status.code().unwrap_or(0) {
        STATUS_CONTROL_C_EXIT => Ending::Killed,
        code if code as u32 >> 24 == 0xc0 => Ending::Crashed,
        _ => Ending::Exited,
    }
}

pub fn exists(process: u32) -> bool {
    // SAFETY: the new handle has no other owner.
    let handle = unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, process)) };
    OwnedHandle::try_from(handle).is_ok_and(|process| outlasts(&process, Duration::ZERO))
}

/// An `ExitCode` has too few bits.
pub fn imitate(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
