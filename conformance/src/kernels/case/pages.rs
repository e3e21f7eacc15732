//! Memory between pages that fault.

use std::sync::Mutex;

use memmap2::MmapMut;

/// At least a page on any machine.
const GUARD_BYTES: usize = 1 << 16;

/// Mapping and touching fresh pages would take longer than most launches.
static UNUSED: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

/// Always holds its mapping, until it is dropped.
pub struct Pages(Option<MmapMut>);

impl Pages {
    pub fn new(least_bytes: usize) -> std::io::Result<Self> {
        let length = least_bytes.next_power_of_two().max(GUARD_BYTES) + 2 * GUARD_BYTES;
        let mut unused = UNUSED.lock().expect("nothing panics under the lock");
        if let Some(index) = unused.iter().rposition(|pages| pages.len() == length) {
            return Ok(Self(Some(unused.remove(index))));
        }
        let mut pages = MmapMut::map_anon(length)?;
        for start in [0, length - GUARD_BYTES] {
            // SAFETY: these are whole pages of our own mapping, and nothing uses them again.
            if unsafe { libc::mprotect(pages.as_mut_ptr().add(start).cast(), GUARD_BYTES, libc::PROT_NONE) } != 0 {
                return Err(std::io::Error::last_os_error());
            }
        }
        Ok(Self(Some(pages)))
    }

    /// The addresses between the guards.
    pub fn usable(&mut self) -> std::ops::Range<*mut u8> {
        let all = self.0.as_mut().expect("only dropping takes it").as_mut_ptr_range();
        all.start.wrapping_add(GUARD_BYTES)..all.end.wrapping_sub(GUARD_BYTES)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        UNUSED.lock().expect("nothing panics under the lock").extend(self.0.take());
    }
}
