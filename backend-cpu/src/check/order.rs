//! Which accesses of a launch are known to come before which.
//!
//! A stamp tells of one access. From its low bits up it holds the site, the work-item within its group, a [`Spread`],
//! the group's clock and the group. The clock starts at one, and ticks at barriers and at atomics that may publish.

use std::array::from_fn;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use oxcl_check::{Action, Checked};
use oxcl_frontend::backend::{LaunchError, NdRange};
use oxcl_ir::Scope;

use super::memory::Zeroed;

const FEWEST_CLOCK_BITS: u32 = 4;

/// How far apart work-items are that nothing orders. In a stamp, it says that others made the same access.
pub(super) type Spread = u64;
pub(super) const ORDERED: Spread = 0;
const IN_SUB_GROUP: Spread = 1;
pub(super) const IN_GROUP: Spread = 2;
const IN_LAUNCH: Spread = 3;

/// Where a stamp's fields start.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    item: u32,
    spread: u32,
    group: u32,
}

impl Fields {
    #[inline(always)]
    pub fn site(self, stamp: u64) -> u32 {
        (stamp & ((1 << self.item) - 1)) as u32
    }

    #[inline(always)]
    pub fn item(self, stamp: u64) -> usize {
        ((stamp & ((1 << self.spread) - 1)) >> self.item) as usize
    }

    #[inline(always)]
    pub fn spread(self, stamp: u64) -> Spread {
        stamp >> self.spread & 3
    }

    #[inline(always)]
    pub fn with_spread(self, stamp: u64, spread: Spread) -> u64 {
        stamp & !(3 << self.spread) | spread << self.spread
    }

    #[inline(always)]
    pub fn group(self, stamp: u64) -> u64 {
        stamp >> self.group
    }
}

/// A launch's work-items.
pub(super) struct Grid {
    range: NdRange,
    local: [u64; 3],
    groups: [u64; 3],
    fields: Fields,
    /// Whether anything orders the accesses of a sub-group alone.
    has_sub_groups: bool,
    sub_group_size: usize,
    /// For each group, what [`Order::released`] holds, as far as atomics on global memory go. There is none if no
    /// work-item can learn anything from an atomic.
    released: Option<Zeroed>,
    /// Whether a group's clock has reached the end of its field.
    pub has_stopped_clock: AtomicBool,
}

impl Grid {
    pub fn new(
        range: &NdRange,
        local: [usize; 3],
        sub_group_size: usize,
        checked: &Checked,
    ) -> Result<Self, LaunchError> {
        let (groups, local) = (from_fn(|d| range.global[d].div_ceil(local[d]) as u64), local.map(|size| size as u64));
        let [group_count, group_items] = [groups, local].map(|sizes| sizes.iter().product::<u64>());
        let bits = |count: u64| (count.max(2) - 1).ilog2() + 1;
        let item = bits(checked.sites.len() as u64);
        let fields = Fields { item, spread: item + bits(group_items), group: u64::BITS - bits(group_count) };
        let too_large = || LaunchError("the launch has too many work-items to be checked".into());
        if fields.spread + 2 + FEWEST_CLOCK_BITS > fields.group {
            return Err(too_large());
        }
        let has = |wanted: fn(Action) -> bool| checked.sites.iter().any(|site| wanted(site.action));
        let synchronises = has(|action| matches!(action, Action::Atomic { .. }))
            && has(|it| matches!(it, Action::Atomic { is_result_used: true, .. } | Action::Read { is_volatile: true }));
        let released =
            synchronises.then(|| Zeroed::new(8 * group_count * (group_items + 1), false).ok_or_else(too_large));
        let has_sub_groups = has(|action| matches!(action, Action::Barrier(Scope::SubGroup) | Action::Exchange));
        let (released, has_stopped_clock) = (released.transpose()?, AtomicBool::new(false));
        Ok(Self { range: *range, local, groups, fields, has_sub_groups, sub_group_size, released, has_stopped_clock })
    }

    pub fn items(&self) -> u64 {
        self.range.global.iter().product::<usize>() as u64
    }

    /// The last group in a dimension may be smaller.
    fn size_of(&self, group: [u64; 3]) -> [u64; 3] {
        from_fn(|d| self.local[d].min(self.range.global[d] as u64 - group[d] * self.local[d]))
    }

    /// Names a work-item by its linear ids.
    pub fn describe(&self, group: u64, item: usize) -> String {
        let split = |id: u64, [x, y, _]: [u64; 3]| [id % x, id / x % y, id / x / y];
        let group = split(group, self.groups);
        let local = split(item as u64, self.size_of(group));
        let global = from_fn(|d| self.range.offset[d] as u64 + group[d] * self.local[d] + local[d]);
        let [global, local, group] = [global, local, group].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        format!("work-item {global}, local id {local} in group {group}")
    }
}

/// The order of accesses, as the running work-group sees it. Times are stamps with only a group and a clock.
pub(super) struct Order<'a> {
    grid: &'a Grid,
    pub fields: Fields,
    pub now: u64,
    /// In the running group.
    pub items: usize,
    /// Set once races can no longer be told in this group.
    pub is_blind: bool,
    /// The last barrier that ordered global memory, and local memory.
    fences: [u64; 2],
    sub_group_fences: Vec<[u64; 2]>,
    /// The last barrier of any kind.
    meeting: u64,
    /// For each work-item, how far the atomics reach whose results it knows of.
    acquired: Vec<Spread>,
    /// For each work-item, the time of its last atomic write. Last, the time before which those cover the whole group.
    released: Vec<u64>,
}

impl<'a> Order<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let items = grid.local.iter().product::<u64>() as usize;
        let sub_group_fences = vec![[0; 2]; items.div_ceil(grid.sub_group_size)];
        let (acquired, released) = (vec![ORDERED; items], vec![0; items + 1]);
        let (now, is_blind, fences, meeting) = Default::default();
        Self { grid, fields: grid.fields, now, items, is_blind, fences, sub_group_fences, meeting, acquired, released }
    }

    pub fn begin(&mut self, group: [u64; 3]) {
        let [columns, rows, _] = self.grid.groups;
        self.now = (group[0] + columns * (group[1] + rows * group[2])) << self.fields.group;
        (self.items, self.is_blind) = (self.grid.size_of(group).iter().product::<u64>() as usize, false);
        self.sub_group_fences.fill([0; 2]);
        if self.grid.released.is_some() {
            self.acquired.fill(ORDERED);
            self.released.fill(0);
        }
        self.tick();
        (self.fences, self.meeting) = ([self.now; 2], self.now);
    }

    pub fn sub_group_size(&self) -> usize {
        self.grid.sub_group_size
    }

    fn sub_group_of(&self, item: usize) -> usize {
        item >> self.grid.sub_group_size.trailing_zeros()
    }

    fn tick(&mut self) {
        let next = self.now.wrapping_add(4 << self.fields.spread);
        if self.fields.group(next) == self.fields.group(self.now) {
            self.now = next;
        } else if !std::mem::replace(&mut self.is_blind, true) {
            self.grid.has_stopped_clock.store(true, Relaxed);
        }
    }

    #[inline(always)]
    pub fn stamp(&self, site: u32, item: usize) -> u64 {
        self.now | (item as u64).wrapping_shl(self.fields.item) | u64::from(site)
    }

    /// A barrier of the work-item's sub-group, or of the whole group. `fenced` is for global and for local memory.
    pub fn meet(&mut self, sub_group_of: Option<usize>, fenced: [bool; 2]) {
        self.tick();
        self.meeting = self.now;
        let size = self.sub_group_size();
        let sub_group = sub_group_of.map(|item| item / size);
        let fences = sub_group.map_or(&mut self.fences, |sub_group| &mut self.sub_group_fences[sub_group]);
        *fences = from_fn(|space| if fenced[space] { self.now } else { fences[space] });
        if self.grid.released.is_some() {
            let members = sub_group.map_or(0..self.items, |it| it * size..self.items.min((it + 1) * size));
            let known = self.acquired[members.clone()].iter().copied().max().unwrap_or(ORDERED);
            self.acquired[members].fill(known);
        }
    }

    /// The work-item learns of what others have published. It is not asked which atomic they did that through.
    pub fn acquire(&mut self, item: usize, is_local: bool) {
        if self.grid.released.is_some() {
            self.acquired[item] = self.acquired[item].max(if is_local { IN_GROUP } else { IN_LAUNCH });
        }
    }

    /// The work-item publishes its accesses so far, and those that it may know of.
    pub fn release(&mut self, item: usize, is_local: bool) {
        if self.grid.released.is_none() {
            return;
        }
        self.tick();
        let (all, known) =
            (self.released.len() - 1, if self.acquired[item] > ORDERED { self.now } else { self.meeting });
        (self.released[item], self.released[all]) = (self.now, self.released[all].max(known));
        for index in [item, all].into_iter().filter(|_| !is_local) {
            self.released_in(self.now, index).inspect(|time| time.store(self.released[index], Relaxed));
        }
    }

    /// In the group of this stamp.
    fn released_in(&self, stamp: u64, index: usize) -> Option<&AtomicU64> {
        let index = self.fields.group(stamp) * self.released.len() as u64 + index as u64;
        // SAFETY: the table has a row of this length for each group.
        Some(unsafe { &*((self.grid.released.as_ref()?.address() + 8 * index) as *const AtomicU64) })
    }

    /// From the accesses of a stamp to the next of this work-item, by barriers alone.
    #[inline(always)]
    fn distance_by_barriers(&self, stamp: u64, item: usize, is_local: bool) -> Spread {
        let (spread, other) = (self.fields.spread(stamp), self.fields.item(stamp));
        if self.fields.group(stamp ^ self.now) != 0 || spread == IN_LAUNCH {
            // Local memory has stamps left from earlier groups.
            if is_local { ORDERED } else { IN_LAUNCH }
        } else if stamp < self.fences[usize::from(is_local)] || (other == item && spread == ORDERED) {
            ORDERED
        } else if !self.grid.has_sub_groups || spread == IN_GROUP || self.sub_group_of(other) != self.sub_group_of(item)
        {
            IN_GROUP
        } else if stamp < self.sub_group_fences[self.sub_group_of(item)][usize::from(is_local)] {
            ORDERED
        } else {
            IN_SUB_GROUP
        }
    }

    /// Most stamps are empty, are from before a barrier in local memory, or differ from `own` in the site alone.
    #[inline(always)]
    pub fn is_plainly_before(&self, stamp: u64, own: u64, is_local: bool) -> bool {
        stamp < if is_local { self.fences[1] } else { 1 } || (stamp ^ own).wrapping_shr(self.fields.item) == 0
    }

    /// Whether the stamp already stands for accesses like those of the running group's work-items.
    #[inline(always)]
    pub fn is_spread_to_group(&self, stamp: u64) -> bool {
        let from_spread = stamp.wrapping_shr(self.fields.spread);
        from_spread & 3 == IN_LAUNCH || from_spread == self.now.wrapping_shr(self.fields.spread) | IN_GROUP
    }

    /// From the accesses of a stamp to the next of this work-item.
    #[inline(always)]
    pub fn distance(&self, stamp: u64, item: usize, is_local: bool) -> Spread {
        if self.is_plainly_before(stamp, self.stamp(0, item), is_local) {
            return ORDERED;
        }
        match self.distance_by_barriers(stamp, item, is_local) {
            ORDERED => ORDERED,
            distance if distance <= self.acquired[item] && self.is_published(stamp, item, is_local) => ORDERED,
            distance => distance,
        }
    }

    /// Of several accesses in one stamp only the first is known, and it answers for all.
    fn is_published(&self, stamp: u64, item: usize, is_local: bool) -> bool {
        let covers = |index: usize| match self.fields.group(stamp ^ self.now) {
            0 => stamp < self.released[index],
            _ => self.released_in(stamp, index).is_some_and(|time| stamp < time.load(Relaxed)),
        };
        self.distance_by_barriers(self.fields.with_spread(stamp, ORDERED), item, is_local) == ORDERED
            || covers(self.fields.item(stamp))
            || covers(self.released.len() - 1)
    }
}
