//! Notices any access to memory, reads included, without a signal handler.
//!
//! A private page that has been discarded stays absent until something touches it, and the system says which pages are
//! present.

use std::ffi::c_void;
use std::ops::Range;

pub fn size() -> usize {
    // SAFETY: the call has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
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

/// `None` if the process has no memory in a part of the range.
fn presence(range: &Range<usize>) -> Option<Vec<u8>> {
    let pages = if range.is_empty() { return Some(Vec::new()) } else { around(range) };
    let mut flags = vec![0; pages.len() / size()];
    // SAFETY: the call only looks the range up, and writes a byte for each page.
    (unsafe { libc::mincore(pointer(pages.start), pages.len(), flags.as_mut_ptr()) } == 0).then_some(flags)
}

pub fn exist(range: &Range<usize>) -> bool {
    presence(range).is_some()
}

/// Whether any of these pages has been touched since `discard`.
pub fn are_touched(pages: &Range<usize>) -> bool {
    presence(pages).is_some_and(|flags| flags.iter().any(|flag| flag & 1 != 0))
}

/// Says whether `are_touched` can tell from now on, which it cannot for shared or locked memory.
///
/// # Safety
/// The range must be of whole pages, whose content is not needed.
pub unsafe fn discard(pages: &Range<usize>) -> bool {
    // Otherwise the system may fill the gap by itself, to make a huge page.
    for advice in [libc::MADV_NOHUGEPAGE, libc::MADV_DONTNEED] {
        // SAFETY: as the caller promises.
        unsafe { libc::madvise(pointer(pages.start), pages.len(), advice) };
    }
    !are_touched(pages)
}
