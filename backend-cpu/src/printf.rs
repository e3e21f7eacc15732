//! The kernel's `printf`: collects a launch's output and writes it to the C library's standard output.

mod argument;
mod format;
#[cfg(test)]
mod tests;

use std::ffi::CStr;

use oxcl_os::kernel_abi;
use parking_lot::Mutex;

pub(crate) use self::format::render;
use crate::device::PRINTF_BUFFER_SIZE;
use crate::services::Sink;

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

fn write_out(pending: &mut Vec<u8>) {
    if !pending.is_empty() {
        oxcl_os::stdout::write(pending);
        pending.clear();
    }
}

kernel_abi! {
    /// Returns 0, or -1 with nothing printed if the format is bad or does not fit the arguments.
    ///
    /// # Safety
    /// `format`, and each pointer printed with `%s`, must be a C string. `arguments` must point to `bytes` bytes.
    pub(crate) unsafe fn printf(sink: &Sink, format: *const u8, arguments: *const u8, bytes: u64) -> i32 {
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
}
