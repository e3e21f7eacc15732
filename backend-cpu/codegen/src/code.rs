//! Executable memory.

use memmap2::{Mmap, MmapMut};

use crate::{Error, Image};

/// A function in executable memory, which is freed on drop.
pub struct Code {
    map: Mmap,
    frame_bytes: u32,
}

impl Code {
    pub(crate) fn new(image: &Image) -> Result<Self, Error> {
        let mut map = MmapMut::map_anon(image.bytes.len())?;
        map.copy_from_slice(&image.bytes);
        // Linux brings the instruction cache up to date when it first makes a page executable.
        Ok(Self { map: map.make_exec()?, frame_bytes: image.frame_bytes })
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
