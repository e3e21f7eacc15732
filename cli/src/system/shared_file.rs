//! A file that other processes can open for as long as this one keeps it.

use std::fs::File;
use std::io;
use std::path::PathBuf;

pub struct SharedFile {
    pub file: File,
    pub path: PathBuf,
    #[cfg(not(target_os = "linux"))]
    _name: tempfile::TempPath,
}

impl SharedFile {
    /// It is in memory, since no folder may be writable.
    #[cfg(target_os = "linux")]
    pub fn new() -> io::Result<Self> {
        use std::os::fd::FromRawFd;

        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"oxcl".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        let path = format!("/proc/{}/fd/{descriptor}", std::process::id()).into();
        // SAFETY: nothing else owns the new descriptor.
        Ok(Self { file: unsafe { File::from_raw_fd(descriptor) }, path })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new() -> io::Result<Self> {
        let (file, name) = tempfile::NamedTempFile::with_prefix("oxcl-")?.into_parts();
        Ok(Self { file, path: name.to_path_buf(), _name: name })
    }
}
