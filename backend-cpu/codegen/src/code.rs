//! Executable memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::FromRawFd;

use memmap2::{Mmap, MmapMut, MmapOptions};

use crate::{Error, Image, Outline};

/// A function in executable memory, which is freed on drop.
pub struct Code {
    map: Mmap,
    frame_bytes: u32,
    outline: Option<Outline>,
}

impl Code {
    pub(crate) fn new(image: Image) -> Result<Self, Error> {
        let mut map = MmapMut::map_anon(image.bytes.len())?;
        map.copy_from_slice(&image.bytes);
        // Linux brings the instruction cache up to date when it first makes a page executable.
        let map = map.make_exec().or_else(|refusal| map_from_file(&image.bytes).map_err(|_| refusal))?;
        Ok(Self { map, frame_bytes: image.frame_bytes, outline: Some(image.outline) })
    }

    /// Only the first call gives it.
    pub fn take_outline(&mut self) -> Option<Outline> {
        self.outline.take()
    }

    /// Gives it a new address, at which a profiler takes it for a part of this file.
    ///
    /// # Safety
    /// The file must hold a copy of the code at `offset`, and must not change. Nothing may use the old address.
    pub unsafe fn move_to(&mut self, file: &File, offset: u64) -> io::Result<()> {
        // SAFETY: as the caller promises.
        self.map = unsafe { MmapOptions::new().offset(offset).len(self.map.len()).map_exec(file) }?;
        Ok(())
    }

    /// The entry point: a C function with the IR function's parameters.
    pub fn address(&self) -> *const u8 {
        self.map.as_ptr()
    }

    /// The instructions, followed by their constants.
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// How much stack a call takes, not counting the host functions that it calls.
    pub fn frame_bytes(&self) -> u32 {
        self.frame_bytes
    }
}

/// For a process that may not make memory executable once it has been writable, as under `PR_SET_MDWE` or systemd's
/// `MemoryDenyWriteExecute`. A file in memory is executable from the moment that it is mapped.
fn map_from_file(bytes: &[u8]) -> io::Result<Mmap> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    // Writing past it would end the process with a signal.
    if limit.rlim_cur < bytes.len() as libc::rlim_t {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // SAFETY: the name is a C string.
    let mut file = match unsafe { libc::memfd_create(c"oxcl-code".as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => return Err(io::Error::last_os_error()),
        // SAFETY: nothing else owns a new descriptor.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(bytes)?;
    // SAFETY: the file has no name and is closed at once, so nothing can change it.
    unsafe { MmapOptions::new().map_exec(&file) }
}
