//! Memory between pages that fault.

use std::sync::Mutex;

use memmap2::MmapMut;
use oxcl_os::memory::{GUARD_BYTES, map_guarded};

/// Mapping and touching fresh pages would take longer than most launches.
static UNUSED: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

/// Always holds its mapping, until it is dropped.
pub struct Pages(Option<MmapMut>);

impl Pages {
    pub fn new(least_bytes: usize) -> std::io::Result<Self> {
        let bytes = least_bytes.next_power_of_two().max(GUARD_BYTES);
        let mut unused = UNUSED.lock().expect("nothing panics under the lock");
        let spare = unused.iter().rposition(|pages| pages.len() == bytes + 2 * GUARD_BYTES).map(|at| unused.remove(at));
        Ok(Self(Some(spare.map_or_else(|| map_guarded(bytes), Ok)?)))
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
