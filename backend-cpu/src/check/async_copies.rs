//! Follows a work-group's asynchronous copies from their start to the barrier that awaits them.
//!
//! The library has copied each work-item's share by the time the call returns. What a kernel must leave alone until it
//! has waited is watched here: the objects that a copy touches lose their limits, so their accesses get a closer look.

use std::ops::Range;

use oxcl_check::{CopyArguments, EVERY_EVENT};

use super::accesses::Access;
use super::report::Fault;
use super::worker::Worker;

/// One side of a copy. Sizes are in bytes, and wide enough for any arguments.
#[derive(Clone, Copy)]
struct Elements {
    start: u128,
    size: u128,
    pitch: u128,
    count: u128,
}

impl Elements {
    fn overlaps(self, bytes: Range<u64>) -> bool {
        let (from, to) = (u128::from(bytes.start), u128::from(bytes.end));
        if to <= self.start {
            return false;
        }
        let first_reaching = match from.checked_sub(self.start + self.size) {
            None => 0,
            Some(_) if self.pitch == 0 => return false,
            Some(beyond) => beyond / self.pitch + 1,
        };
        first_reaching < self.count && self.start + first_reaching * self.pitch < to
    }
}

struct InFlight {
    /// How many copies the group had started before.
    number: u64,
    site: u32,
    /// The first work-item to start it.
    item: usize,
    arguments: CopyArguments,
    event: u64,
    is_awaited: bool,
    to: Elements,
    from: Elements,
}

impl InFlight {
    /// `kind` is 1 for a write.
    fn forbids(&self, bytes: Range<u64>, kind: usize) -> bool {
        self.to.overlaps(bytes.clone()) || kind == 1 && self.from.overlaps(bytes)
    }
}

/// Those of the running group.
#[derive(Default)]
pub(super) struct AsyncCopies {
    /// In the order of their numbers.
    in_flight: Vec<InFlight>,
    count: u64,
    /// How many each work-item has started; empty before the first.
    started: Vec<u64>,
}

impl Worker<'_> {
    /// Gives the copy's event.
    pub fn start_copy(&mut self, site: u32, item: usize, arguments: CopyArguments, event: u64) -> u64 {
        self.copies.started.resize(self.order.items, 0);
        let number = self.copies.started[item];
        self.copies.started[item] += 1;
        let event = if event == 0 { number + 1 } else { event };
        if self.arrivals.has_diverged {
            return event;
        }
        if number == self.copies.count {
            let [to, from] = self.sides(site, arguments);
            self.copies.count += 1;
            self.copies.in_flight.push(InFlight { number, site, item, arguments, event, is_awaited: false, to, from });
            self.watch_copy(self.copies.in_flight.len() - 1);
        } else if let Some(first) = self.copy_numbered(number).filter(|it| (it.site, it.arguments) != (site, arguments))
        {
            self.report(site, item, Fault::UnlikeCopy(first.item, first.site));
            self.abandon_group();
        }
        event
    }

    fn copy_numbered(&self, number: u64) -> Option<&InFlight> {
        self.copies.in_flight.get(self.copies.in_flight.binary_search_by_key(&number, |it| it.number).ok()?)
    }

    fn sides(&self, site: u32, CopyArguments { to, from, count, stride }: CopyArguments) -> [Elements; 2] {
        let size = u128::from(self.sites[site as usize].bytes);
        let is_local = |address| self.spans.iter().any(|span| span.is_local && span.is_around(address));
        let strides = if is_local(to) { [(to, 1), (from, stride)] } else { [(to, stride), (from, 1)] };
        strides.map(|(start, stride)| Elements {
            start: start.into(),
            size,
            pitch: size * u128::from(stride),
            count: count.into(),
        })
    }

    fn watch_copy(&mut self, index: usize) {
        let copy = &self.copies.in_flight[index];
        for span in &mut self.spans {
            let bytes = span.start..span.start + span.size;
            (0..2).filter(|&kind| copy.forbids(bytes.clone(), kind)).for_each(|kind| span.limits[kind] = 0);
            if copy.to.overlaps(bytes) {
                span.clear_marks();
            }
        }
    }

    pub fn await_copy(&mut self, event: u64) {
        for copy in &mut self.copies.in_flight {
            copy.is_awaited |= event == copy.event || event == EVERY_EVENT;
        }
    }

    /// The site of a copy that the work-item has started, and that this access must wait for.
    pub fn copy_in_the_way(&self, access: Access, kind: usize) -> Option<u32> {
        // A copy is not in its own way.
        let started =
            self.copies.started.get(access.item)?.saturating_sub(self.sites[access.site as usize].is_async.into());
        let mut earlier = self.copies.in_flight.iter().take_while(|copy| copy.number < started);
        earlier.find(|copy| copy.forbids(access.address..access.address + access.bytes, kind)).map(|copy| copy.site)
    }

    /// The whole group is at a barrier, or at the kernel's end.
    #[inline(always)]
    pub fn settle_copies(&mut self, has_ended: bool) {
        if !self.copies.in_flight.is_empty() {
            self.settle_copies_in_flight(has_ended);
        }
    }

    #[inline(never)]
    fn settle_copies_in_flight(&mut self, has_ended: bool) {
        let fewest = self.copies.started.iter().copied().zip(0..).min();
        if let Some((missed, absent)) = fewest.and_then(|(started, item)| Some((self.copy_numbered(started)?, item))) {
            self.report(missed.site, missed.item, Fault::MissedCopy(absent));
            return self.abandon_group();
        }
        self.copies.in_flight.retain(|copy| !copy.is_awaited);
        if has_ended {
            for copy in std::mem::take(&mut self.copies.in_flight) {
                self.report(copy.site, copy.item, Fault::UnawaitedCopy);
            }
        }
        self.restore_limits();
        (0..self.copies.in_flight.len()).for_each(|index| self.watch_copy(index));
    }

    pub fn forget_copies(&mut self) {
        if !self.copies.started.is_empty() {
            self.copies = AsyncCopies::default();
            self.restore_limits();
        }
    }

    fn restore_limits(&mut self) {
        self.spans.iter_mut().zip(&self.run.objects.spans).for_each(|(own, shared)| own.limits = shared.limits);
    }
}
