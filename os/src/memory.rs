//! Anonymous memory.

use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

/// What the driver sets aside for the time when the heap is full.
pub const RESERVE_BYTES: usize = 32 << 20;

/// Whether this much more memory could be had just now.
pub fn check_room(bytes: usize) -> io::Result<()> {
    if bytes <= RESERVE_BYTES { Ok(()) } else { MmapMut::map_anon(bytes).map(drop) }
}

/// Cleared memory, of which perhaps only a little will be touched.
pub fn map_sparse(bytes: usize, with_huge_pages: bool) -> io::Result<MmapMut> {
    let mapping = MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?;
    advise_huge_pages(&mapping, 0..bytes, with_huge_pages);
    Ok(mapping)
}

/// Only a hint: where there are no huge pages, ordinary ones serve.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn advise_huge_pages(mapping: &MmapMut, part: Range<usize>, are_wanted: bool) {
    #[cfg(target_os = "linux")]
    {
        let advice = if are_wanted { memmap2::Advice::HugePage } else { memmap2::Advice::NoHugePage };
        let _ = mapping.advise_range(advice, part.start, part.len());
    }
}

/// The size of the guards of [`map_guarded`]: at least a page on any machine.
pub const GUARD_BYTES: usize = 1 << 16;

/// A mapping whose first and last [`GUARD_BYTES`] fault, with at least `bytes` between them.
pub fn map_guarded(bytes: usize) -> io::Result<MmapMut> {
    let mut mapping = MmapMut::map_anon(bytes.next_multiple_of(GUARD_BYTES) + 2 * GUARD_BYTES)?;
    for start in [0, mapping.len() - GUARD_BYTES] {
        let guard = mapping[start..].as_mut_ptr().cast();
        // SAFETY: these are whole pages of our own mapping.
        let is_closed = unsafe {
            cfg_select! {
                unix => libc::mprotect(guard, GUARD_BYTES, libc::PROT_NONE) == 0,
                windows => {{
                    use windows_sys::Win32::System::Memory::{PAGE_NOACCESS, VirtualProtect};
                    VirtualProtect(guard, GUARD_BYTES, PAGE_NOACCESS, &mut 0) != 0
                }}
            }
        };
        is_closed.then_some(()).ok_or_else(io::Error::last_os_error)?;
    }
    Ok(mapping)
}
