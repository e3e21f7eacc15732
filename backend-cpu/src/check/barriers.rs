//! Counts the work-items at each barrier.

use oxcl_check::Action;
use oxcl_ir::Scope;

use super::report::Fault;
use super::spans::Span;
use super::worker::Worker;

/// `CLK_LOCAL_MEM_FENCE`. The other flags are for global memory and images.
const LOCAL_FENCE: u64 = 1;

/// The work-items that have reached the end of the kernel, or a barrier that is not complete.
#[derive(Default)]
pub(super) struct Arrivals {
    count: usize,
    /// The first one, and its barrier.
    first: (usize, Option<u32>),
    pub has_diverged: bool,
}

impl Worker<'_> {
    #[inline(always)]
    pub fn barrier(&mut self, site: u32, item: usize, flags: u64, lanes: u64) {
        let (fenced, action) =
            ([flags & !LOCAL_FENCE != 0, flags & LOCAL_FENCE != 0], self.sites[site as usize].action);
        if action == Action::Barrier(Scope::WorkGroup) {
            if self.arrive(item, Some(site)) {
                self.settle_copies(false);
                self.order.meet(None, fenced);
                self.spans.iter_mut().for_each(Span::clear_marks);
            }
            return;
        }
        let (size, missing) = (self.order.sub_group_size(), lanes.trailing_ones() as usize);
        let absent = item - item % size + missing;
        if action != Action::Exchange && missing < size && absent < self.order.items {
            self.report(site, item, Fault::Divergent(absent, None));
        }
        self.order.meet(Some(item), fenced);
    }

    /// At a barrier, or at the kernel's end. Says whether that makes the whole group.
    #[inline(always)]
    pub fn arrive(&mut self, item: usize, barrier: Option<u32>) -> bool {
        if self.arrivals.count == 0 {
            self.arrivals.first = (item, barrier);
        } else if self.arrivals.first.1 != barrier {
            self.diverge(item, barrier);
        }
        self.arrivals.count += 1;
        let is_whole = self.arrivals.count == self.order.items;
        if is_whole {
            self.arrivals.count = 0;
        }
        is_whole
    }

    /// After a divergence, from which the rest of the group's barriers, copies and races would only follow.
    pub fn abandon_group(&mut self) {
        (self.order.is_blind, self.arrivals.has_diverged) = (true, true);
        self.forget_copies();
    }

    #[cold]
    fn diverge(&mut self, item: usize, barrier: Option<u32>) {
        match (self.arrivals.first, barrier) {
            _ if self.arrivals.has_diverged => {}
            ((first, Some(site)), _) => self.report(site, first, Fault::Divergent(item, barrier)),
            ((first, None), Some(site)) => self.report(site, item, Fault::Divergent(first, None)),
            _ => {}
        }
        self.abandon_group();
    }
}
