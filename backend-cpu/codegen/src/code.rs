//! A compiled function.

use std::fs::File;
use std::io;

use oxcl_os::code::Executable;

use crate::{Error, Image, Outline};

/// A function in executable memory, which is freed on drop.
pub struct Code {
    memory: Executable,
    frame_bytes: u32,
    outline: Option<Outline>,
}

impl Code {
    pub(crate) fn new(image: Image) -> Result<Self, Error> {
        let memory = Executable::new(&image.bytes, &image.windows_unwind_info)?;
        Ok(Self { memory, frame_bytes: image.frame_bytes, outline: Some(image.outline) })
    }

    /// Only the first call gives it.
    pub fn take_outline(&mut self) -> Option<Outline> {
        self.outline.take()
    }

    /// # Safety
    /// As for [`Executable::move_to`].
    pub unsafe fn move_to(&mut self, file: &File, offset: u64) -> io::Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.memory.move_to(file, offset) }
    }

    /// The entry point: a function of [`oxcl_os::kernel_abi`] with the IR function's parameters. Each thread that calls
    /// it must ask for itself.
    #[inline]
    pub fn address(&self) -> *const u8 {
        self.memory.entry()
    }

    /// The instructions, followed by their constants.
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// How much stack a call takes, not counting the host functions that it calls.
    pub fn frame_bytes(&self) -> u32 {
        self.frame_bytes
    }
}
