//! The commonest reads and writes, in few enough instructions to need no stack frame: of one granule, initialised, and
//! plainly in no race. Each says whether it has done all that the general code would, and else has changed nothing.

use std::sync::atomic::Ordering::{Relaxed, Release};

use super::accesses::Access;
use super::races::cell;
use super::spans::Span;
use super::worker::Worker;

/// # Safety
/// The bytes must be valid for what is done with them.
#[inline(always)]
unsafe fn bytes<'a, const N: usize>(address: u64) -> &'a mut [u8; N] {
    // SAFETY: as the caller promises.
    unsafe { &mut *(address as *mut [u8; N]) }
}

/// The granule of an access, if it is exactly one.
#[inline(always)]
fn granule<const N: usize>(span: &Span, access: Access) -> Option<u64> {
    (u32::from(span.stamps.granule) == N.ilog2()).then(|| access.address.wrapping_sub(span.stamps.base) / N as u64)
}

impl Worker<'_> {
    /// # Safety
    /// As for [`Worker::read`], of `N` bytes.
    #[inline(always)]
    pub unsafe fn read_quickly<const N: usize>(&self, access: Access) -> Option<()> {
        let (span, order) = (self.named_span(access, 0)?, &self.order);
        // SAFETY: the access lies in the span, and so in its mirror and its stamps; the caller vouches for the frame.
        unsafe {
            let mirror = access.address.wrapping_add(span.mirror_distance);
            (span.mirror_distance == 0 || *bytes::<N>(mirror) == [!0; N]).then_some(())?;
            if span.stamps.reads != 0 {
                let (granule, own) = (granule::<N>(span, access)?, order.stamp(access.site, access.item));
                let (written, reads) =
                    (cell(span.stamps.writes, granule).load(Relaxed), cell(span.stamps.reads, granule));
                order.is_plainly_before(written, own, span.is_local).then_some(())?;
                match reads.load(Relaxed) {
                    read if order.is_plainly_before(read, own, span.is_local) => reads.store(own, Release),
                    read => (!span.stamps.has_atomics && order.is_spread_to_group(read)).then_some(())?,
                }
            }
            (*bytes(access.frame), *bytes(access.frame.wrapping_add(N as u64))) =
                (*bytes::<N>(access.address), [!0; N]);
        }
        Some(())
    }

    /// # Safety
    /// As for [`Worker::write`], of `N` bytes.
    #[inline(always)]
    pub unsafe fn write_quickly<const N: usize>(&self, access: Access) -> Option<()> {
        let (span, order) = (self.named_span(access, 1).filter(|span| span.stamps.writes != 0)?, &self.order);
        let (granule, own) = (granule::<N>(span, access)?, order.stamp(access.site, access.item));
        // SAFETY: the access lies in the span, and so in its mirror and its stamps; the caller vouches for the frame.
        unsafe {
            let read = if span.stamps.reads == 0 { 0 } else { cell(span.stamps.reads, granule).load(Relaxed) };
            let writes = cell(span.stamps.writes, granule);
            let is_plain = *bytes::<N>(access.frame.wrapping_add(N as u64)) == [!0; N]
                && order.is_plainly_before(read, own, span.is_local)
                && order.is_plainly_before(writes.load(Relaxed), own, span.is_local);
            is_plain.then_some(())?;
            if span.mirror_distance != 0 {
                *bytes(access.address.wrapping_add(span.mirror_distance)) = [!0; N];
            }
            *bytes(access.address) = *bytes::<N>(access.frame);
            writes.store(own, Release);
        }
        Some(())
    }
}
