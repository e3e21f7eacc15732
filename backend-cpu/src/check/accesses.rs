//! Carries out reads and writes with their mirrors, and prepares atomics.

use std::ptr;

use oxcl_check::Action;
use oxcl_ir::AtomicOp;

use super::races;
use super::report::Fault;
use super::spans::Span;
use super::worker::Worker;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub site: u32,
    pub item: usize,
    pub origin: u64,
    pub address: u64,
    pub bytes: u64,
    pub frame: u64,
}

/// # Safety
/// The bytes must be readable.
#[inline(always)]
pub(super) unsafe fn bytes_at<'a>(address: u64, count: u64) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(address as *const u8, count as usize) }
}

/// # Safety
/// The bytes must be readable, and no more than the widest value has.
#[inline(always)]
unsafe fn is_all_set(address: u64, count: u64) -> bool {
    // SAFETY: as the caller promises.
    unsafe { bytes_at(address, count) == &[!0; 256][..count as usize] }
}

impl Worker<'_> {
    #[inline(always)]
    fn report_race(&mut self, access: Access, span: usize, race: Option<races::Race>) {
        if let Some(stamp) = race {
            self.report(access.site, access.item, Fault::Race(self.spot(span, access.address), stamp));
        }
    }

    /// Says whether more such reads can tell nothing new before a barrier.
    #[inline(always)]
    fn stamp_read(&mut self, access: Access, index: usize) -> bool {
        if self.spans[index].stamps.reads == 0 || self.order.is_blind {
            return false;
        }
        // SAFETY: the access has been admitted, and a span with stamps for reads has both kinds.
        let (race, is_settled) = unsafe { races::read(&self.order, self.sites, &self.spans[index], access) };
        self.report_race(access, index, race);
        is_settled
    }

    /// A refused read gives zeros.
    ///
    /// # Safety
    /// The frame must have room for the value and its mirror.
    #[inline(always)]
    pub unsafe fn read(&mut self, access: Access, is_volatile: bool) {
        let (bytes, value) = (access.bytes as usize, access.frame as *mut u8);
        // SAFETY: as the caller promises; and an admitted access lies in its span, and so in that span's mirror.
        unsafe {
            ptr::write_bytes(value.add(bytes), !0, bytes);
            let Some(index) = self.admit(access, 0) else { return ptr::write_bytes(value, 0, bytes) };
            ptr::copy(access.address as *const u8, value, bytes);
            let is_settled = self.stamp_read(access, index);
            let span = &mut self.spans[index];
            if is_volatile {
                self.order.acquire(access.item, span.is_local);
            }
            let mirror = access.address.wrapping_add(span.mirror_distance);
            if span.mirror_distance != 0 && !is_all_set(mirror, access.bytes) {
                ptr::copy(mirror as *const u8, value.add(bytes), bytes);
                self.note_bad_read(access, index);
            } else if is_settled && span.marks != 0 {
                races::granules(span, access).for_each(|granule| *((span.marks + granule) as *mut u8) = !0);
                span.has_marks_set = true;
            }
        }
    }

    #[inline(never)]
    fn note_bad_read(&mut self, access: Access, span: usize) {
        self.bad_read_count += 1;
        self.bad_reads.insert((access.site, access.item), (self.bad_read_count, self.spot(span, access.address)));
    }

    /// # Safety
    /// The frame must hold the value and its mirror.
    #[inline(always)]
    pub unsafe fn write(&mut self, access: Access) {
        let Some(index) = self.admit(access, 1) else { return };
        let (bytes, known) = (access.bytes as usize, access.frame + access.bytes);
        // SAFETY: as the caller promises; and an admitted access lies in its span, and so in that span's mirror.
        unsafe {
            if !is_all_set(known, access.bytes) {
                self.write_uninitialised(access, index);
            }
            let span = &self.spans[index];
            if span.mirror_distance != 0 {
                ptr::copy(known as *const u8, access.address.wrapping_add(span.mirror_distance) as *mut u8, bytes);
            }
            if span.stamps.writes == 0 || self.order.is_blind {
                return ptr::copy(access.frame as *const u8, access.address as *mut u8, bytes);
            }
            let race = races::write(&self.order, span, access, access.frame, self.is_strict);
            self.report_race(access, index, race);
        }
    }

    /// What has been reported counts as initialised, so that one fault does not breed others.
    ///
    /// # Safety
    /// As for `write`.
    #[inline(never)]
    unsafe fn write_uninitialised(&mut self, access: Access, index: usize) {
        let (span, known) = (&self.spans[index], access.frame + access.bytes);
        span.mirror.iter().for_each(|mirror| mirror.spoil(access.address));
        if let Action::Write { required } = self.sites[access.site as usize].action
            && !(span.is_local || span.is_private)
            // SAFETY: as the caller promises.
            && !unsafe { is_all_set(known, required.into()) }
        {
            self.report(access.site, access.item, Fault::Stored(self.spot(index, access.address)));
            // SAFETY: as the caller promises.
            unsafe { ptr::write_bytes(known as *mut u8, !0, access.bytes as usize) };
        }
    }

    /// Gives the address for the operation: the frame's, if it is refused.
    ///
    /// # Safety
    /// The frame must have room for the value.
    #[inline(always)]
    pub unsafe fn atomic(&mut self, access: Access) -> u64 {
        let Action::Atomic { op, is_result_used } = self.sites[access.site as usize].action else {
            return access.frame;
        };
        let Some(index) = self.admit(access, usize::from(op != AtomicOp::Load)) else {
            // SAFETY: as the caller promises.
            unsafe { ptr::write_bytes(access.frame as *mut u8, 0, access.bytes as usize) };
            return access.frame;
        };
        self.stamp_read(access, index);
        let Span { mirror_distance, is_local, .. } = self.spans[index];
        let mirror = access.address.wrapping_add(mirror_distance);
        // SAFETY: an admitted access lies in its span's mirror.
        if mirror_distance != 0 && !unsafe { is_all_set(mirror, access.bytes) } {
            if is_result_used || !matches!(op, AtomicOp::Store | AtomicOp::Exchange) {
                self.report(access.site, access.item, Fault::Updated(self.spot(index, access.address)));
            }
            // SAFETY: as above.
            unsafe { ptr::write_bytes(mirror as *mut u8, !0, access.bytes as usize) };
        }
        if op != AtomicOp::Load {
            self.order.release(access.item, is_local);
        }
        if is_result_used {
            self.order.acquire(access.item, is_local);
        }
        access.address
    }
}
