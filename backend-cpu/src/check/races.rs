//! Compares an access with the stamps of its memory, and leaves its own.
//!
//! Threads share the stamps of global memory without a lock. Two accesses in the same instant may then miss each
//! other, but whatever is seen did happen.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use oxcl_check::{Action, Site};
use oxcl_ir::AtomicOp;

use super::accesses::{Access, bytes_at};
use super::order::{IN_GROUP, ORDERED, Order, Spread};
use super::spans::Span;

/// The stamp of an earlier access that nothing orders with this one.
pub(super) type Race = u64;

/// Atomics leave their stamps among the reads, since they agree with one another and not with writes.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Plain,
    Updating,
    /// Volatile and atomic loads; and a compare-and-exchange, whose loop usually starts from a plain read.
    Tolerant,
}

#[inline(always)]
fn reader(site: &Site) -> Reader {
    match site.action {
        Action::Read { is_volatile: false } => Reader::Plain,
        Action::Atomic { op, .. } if !matches!(op, AtomicOp::Load | AtomicOp::CompareExchange) => Reader::Updating,
        _ => Reader::Tolerant,
    }
}

/// The granules of an access. They are rounded down, so that accesses that share no byte share no granule.
#[inline(always)]
pub(super) fn granules(span: &Span, access: Access) -> std::ops::Range<u64> {
    let first = access.address.wrapping_sub(span.stamps.base).wrapping_shr(span.stamps.granule.into());
    first..first.wrapping_add(access.bytes.wrapping_shr(span.stamps.granule.into()))
}

/// # Safety
/// `array` must be one of a span's, and the granule in that span.
#[inline(always)]
pub(super) unsafe fn cell<'a>(array: u64, granule: u64) -> &'a AtomicU64 {
    // SAFETY: as the caller promises.
    unsafe { &*(array as *const AtomicU64).wrapping_add(granule as usize) }
}

/// A read or an atomic. Also says whether more plain reads by the group can tell nothing new before a barrier.
///
/// # Safety
/// The access must lie in the span, which must have both kinds of stamps.
#[inline(always)]
pub(super) unsafe fn read(order: &Order, sites: &[Site], span: &Span, access: Access) -> (Option<Race>, bool) {
    let (Access { site, item, .. }, fields) = (access, order.fields);
    let (mut race, mut is_settled) = (None, true);
    for granule in granules(span, access) {
        // SAFETY: as the caller promises.
        let (writes, reads) = unsafe { (cell(span.stamps.writes, granule), cell(span.stamps.reads, granule)) };
        let (written, read) = (writes.load(Relaxed), reads.load(Relaxed));
        // Where several have written one value, it does not matter whose is read.
        if order.distance(written, item, span.is_local) != ORDERED && fields.spread(written) == ORDERED {
            race = race.or(Some(written));
        }
        let distance = order.distance(read, item, span.is_local);
        is_settled &= distance == IN_GROUP;
        if distance == ORDERED {
            reads.store(order.stamp(site, item), Release);
            continue;
        }
        match (reader(&sites[fields.site(read) as usize]), reader(&sites[site as usize])) {
            (Reader::Plain, Reader::Updating) | (Reader::Updating, Reader::Plain) => race = race.or(Some(read)),
            (Reader::Plain | Reader::Updating, Reader::Tolerant) => {}
            _ if distance != fields.spread(read) => reads.store(fields.with_spread(read, distance), Release),
            _ => {}
        }
    }
    (race, is_settled && race.is_none())
}

/// Carries out a write of the bytes at `value`. Each granule changes before its stamp does, so that a thread that
/// sees the stamp compares its own value with the right one.
///
/// # Safety
/// The access must lie in the span, which must have stamps, and `value` must have its bytes.
#[inline(always)]
pub(super) unsafe fn write(order: &Order, span: &Span, access: Access, value: u64, is_strict: bool) -> Option<Race> {
    let (Access { site, item, .. }, fields, mut race) = (access, order.fields, None);
    // What the granules share with others' writes of the same value, if they all do.
    let mut shared: Spread = Spread::MAX;
    for granule in granules(span, access) {
        // SAFETY: as the caller promises. The read's stamp comes first, since its work-item may have written before.
        let (read, written) = unsafe {
            let read = if span.stamps.reads == 0 { 0 } else { cell(span.stamps.reads, granule).load(Acquire) };
            (read, cell(span.stamps.writes, granule).load(Acquire))
        };
        let distance = order.distance(written, item, span.is_local);
        let offset = || (granule - granules(span, access).start) << span.stamps.granule;
        // SAFETY: as the caller promises.
        let part = |base: u64| unsafe { bytes_at(base + offset(), 1 << span.stamps.granule) };
        if distance != ORDERED && !is_strict && part(value) == part(access.address) {
            shared = shared.min(distance);
            continue;
        }
        shared = ORDERED;
        if distance != ORDERED || order.distance(read, item, span.is_local) != ORDERED {
            race = race.or(Some(if distance != ORDERED { written } else { read }));
        }
    }
    // SAFETY: as the caller promises.
    unsafe {
        if shared == ORDERED {
            std::ptr::copy_nonoverlapping(value as *const u8, access.address as *mut u8, access.bytes as usize);
        }
        for granule in granules(span, access) {
            let cell = cell(span.stamps.writes, granule);
            if shared == ORDERED {
                cell.store(order.stamp(site, item), Release);
            } else if let written = cell.load(Relaxed)
                && fields.spread(written) < shared
            {
                cell.store(fields.with_spread(written, shared), Release);
            }
        }
    }
    race
}
