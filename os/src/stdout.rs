//! The client's standard output. A closed one is no reason to fail.

use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;

cfg_select! {
    unix => {
        use std::os::fd::FromRawFd;
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

        unsafe extern "C" {
            #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
            static stdout: *mut libc::FILE;
            fn flockfile(stream: *mut libc::FILE);
            fn funlockfile(stream: *mut libc::FILE);
        }

        static AVOIDS_STREAM: AtomicBool = AtomicBool::new(false);

        /// Goes through the client's own stream, to keep the order with what it has printed.
        pub fn write(text: &[u8]) {
            // SAFETY: the pointer and length are a slice's. The stream is locked, and its descriptor is not closed.
            unsafe {
                flockfile(stdout);
                if !AVOIDS_STREAM.load(Relaxed) {
                    libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
                    libc::fflush(stdout);
                } else if let descriptor @ 0.. = libc::fileno(stdout) {
                    let _ = ManuallyDrop::new(File::from_raw_fd(descriptor)).write_all(text);
                }
                funlockfile(stdout);
            }
        }

        /// For a process that ends while other threads still write. The C library's last flush takes no lock, so what they
        /// had just put in the stream's buffer would be written twice. From here on they write past it.
        pub fn leave_stream() {
            if !AVOIDS_STREAM.swap(true, Relaxed) {
                // SAFETY: the C library locks the stream, so this also waits for a thread that is using it.
                unsafe { libc::fflush(stdout) };
            }
        }
    }
    windows => {
        use std::os::windows::io::{AsRawHandle, FromRawHandle};

        /// Writes out what the client has printed first, to keep the order.
        pub fn write(text: &[u8]) {
            crate::crt::flush_stdout();
            // SAFETY: the handle is not closed, and a call with a null one only fails.
            let _ = ManuallyDrop::new(unsafe { File::from_raw_handle(std::io::stdout().as_raw_handle()) }).write_all(text);
        }

        /// Here [`write`] never uses the stream's buffer.
        pub fn leave_stream() {}
    }
}
