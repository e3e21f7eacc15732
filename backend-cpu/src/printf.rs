//! The kernel's `printf`: collects a launch's output and writes it to the C library's standard output.

mod argument;
mod format;
#[cfg(test)]
mod tests;

use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

pub(crate) use self::format::render;
use crate::device::PRINTF_BUFFER_SIZE;
use crate::services::Sink;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn flockfile(stream: *mut libc::FILE);
    fn funlockfile(stream: *mut libc::FILE);
}

static AVOIDS_STREAM: AtomicBool = AtomicBool::new(false);

/// What the work-items of one launch have printed.
#[derive(Default)]
pub(crate) struct Output {
    /// Each call's text stays in one piece.
    text: Mutex<Vec<u8>>,
}

impl Output {
    /// A full buffer is written out early, so nothing is lost.
    fn append(&self, text: &[u8]) {
        let mut pending = self.text.lock();
        if pending.len() + text.len() > PRINTF_BUFFER_SIZE {
            write_out(&mut pending);
        }
        pending.extend_from_slice(text);
    }

    pub(crate) fn flush(&self) {
        write_out(&mut self.text.lock());
    }
}

/// Goes through the client's own stream, to keep the order with what it has printed.
fn write_out(pending: &mut Vec<u8>) {
    if pending.is_empty() {
        return;
    }
    // SAFETY: the pointer and length are a live vector's. The stream is locked, and its descriptor is not closed.
    unsafe {
        flockfile(stdout);
        if !AVOIDS_STREAM.load(Relaxed) {
            libc::fwrite(pending.as_ptr().cast(), 1, pending.len(), stdout);
            libc::fflush(stdout);
        } else if let descriptor @ 0.. = libc::fileno(stdout) {
            // As above, a closed output is no reason to fail a launch.
            let _ = ManuallyDrop::new(File::from_raw_fd(descriptor)).write_all(pending);
        }
        funlockfile(stdout);
    }
    pending.clear();
}

/// For a process that ends while launches still print. The C library's last flush takes no lock, so what they had just
/// put in the stream's buffer would be written twice. From here on they write past it.
pub(crate) fn leave_stream() {
    if !AVOIDS_STREAM.swap(true, Relaxed) {
        // SAFETY: the C library locks the stream, so this also waits for a launch that is using it.
        unsafe { libc::fflush(stdout) };
    }
}

/// Returns 0, or -1 with nothing printed if the format is bad or does not fit the arguments.
///
/// # Safety
/// `format`, and each pointer printed with `%s`, must be a C string. `arguments` must point to `bytes` bytes.
pub(crate) unsafe extern "C" fn printf(sink: &Sink, format: *const u8, arguments: *const u8, bytes: u64) -> i32 {
    // SAFETY: the caller promises a C string at each address that is read as one.
    let string_at = |address: usize| (address != 0).then(|| unsafe { CStr::from_ptr(address as _) }.to_bytes());
    // SAFETY: the caller promises this many bytes; the address of none may be null.
    let arguments = if bytes == 0 { &[] } else { unsafe { std::slice::from_raw_parts(arguments, bytes as usize) } };
    match string_at(format as usize).and_then(|format| render(format, arguments, &string_at)) {
        Some(text) => {
            sink.output.append(&text);
            0
        }
        None => -1,
    }
}
