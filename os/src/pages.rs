//! Notices accesses to memory without a signal handler.
//!
//! On Linux, a private page that has been discarded stays absent until something touches it, and the system says which
//! pages are present. Elsewhere a discarded page is cleared, so only a write of something other than zero shows.

use std::ffi::c_void;
use std::ops::Range;

pub fn size() -> usize {
    cfg_select! {
        // SAFETY: the call has no precondition.
        unix => unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize },
        windows => 4096,
    }
}

fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

/// The whole pages within a range.
pub fn within(range: &Range<usize>) -> Range<usize> {
    let start = range.start.next_multiple_of(size()).min(range.end);
    start..(range.end / size() * size()).max(start)
}

/// The pages that a range reaches into.
pub fn around(range: &Range<usize>) -> Range<usize> {
    range.start / size() * size()..range.end.next_multiple_of(size())
}

/// Whether the process has memory in all of the range.
#[cfg(unix)]
pub fn exist(range: &Range<usize>) -> bool {
    let start = range.start / size() * size();
    // SAFETY: with this flag the call only looks the range up.
    range.is_empty() || unsafe { libc::msync(pointer(start), range.end - start, libc::MS_ASYNC) } == 0
}

/// Whether the process has memory in all of the range.
#[cfg(windows)]
pub fn exist(range: &Range<usize>) -> bool {
    use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEMORY_BASIC_INFORMATION, VirtualQuery};

    let (mut next, mut region) = (range.start, MEMORY_BASIC_INFORMATION::default());
    while next < range.end {
        // SAFETY: the call only looks the address up, and the size is that of `region`.
        if unsafe { VirtualQuery(pointer(next), &mut region, size_of_val(&region)) } == 0 || region.State != MEM_COMMIT
        {
            return false;
        }
        next = region.BaseAddress.addr() + region.RegionSize;
    }
    true
}

/// Whether any of these whole pages has been touched since [`discard`].
pub fn are_touched(pages: &Range<usize>) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let mut flags = vec![0; pages.len() / size()];
            // SAFETY: the call only looks the range up, and writes a byte for each page.
            let exist = !flags.is_empty() && unsafe { libc::mincore(pointer(pages.start), pages.len(), flags.as_mut_ptr()) } == 0;
            exist && flags.iter().any(|flag| flag & 1 != 0)
        }
        _ => {
            // SAFETY: the memory is there. The client may be writing to it, so it is read as a device's would be.
            let word = |address| unsafe { pointer(address).cast::<u64>().read_volatile() };
            exist(pages) && pages.clone().step_by(size_of::<u64>()).any(|address| word(address) != 0)
        }
    }
}

/// Says whether [`are_touched`] can tell from now on, which on Linux it cannot for shared or locked memory.
///
/// # Safety
/// The range must be of whole pages, whose content is not needed.
pub unsafe fn discard(pages: &Range<usize>) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        cfg_select! {
            target_os = "linux" => {
                // Otherwise the system may fill the gap by itself, to make a huge page.
                libc::madvise(pointer(pages.start), pages.len(), libc::MADV_NOHUGEPAGE);
                libc::madvise(pointer(pages.start), pages.len(), libc::MADV_DONTNEED);
            }
            _ => {
                pointer(pages.start).cast::<u8>().write_bytes(0, pages.len());
            }
        }
    }
    !are_touched(pages)
}

#[test]
fn a_write_to_a_discarded_page_shows() {
    let mut memory = crate::memory::map_sparse(3 * size(), false).unwrap();
    memory.fill(1);
    let start = memory.as_mut_ptr().expose_provenance();
    let [first, rest] = [start..start + size(), start + size()..start + 3 * size()];
    // SAFETY: they are whole pages of the mapping.
    assert!(unsafe { discard(&rest) });
    assert!(are_touched(&first) && !are_touched(&rest) && exist(&(start + 1..rest.end)) && !exist(&(1..2)));
    memory[2 * size() + 9] = 1;
    assert!(are_touched(&rest));
}
