//! How a launch's work-items are grouped and walked.

use std::array::from_fn;
use std::cmp::Ordering;
use std::ops;

use oxcl_frontend::backend::NdRange;
use oxcl_passes::abi::Geometry;
use oxcl_passes::{Calls, LARGEST_NARROW_ID, Needs, Specialisation};

use super::arguments::Arguments;

/// The work-group size that is aimed at when the client leaves it open.
const PREFERRED_GROUP: u64 = 256;
/// The most lanes that a gang may overshoot a row by.
const WIDEST_GANG: u64 = 64;

/// A box of ids.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub start: [u64; 3],
    pub end: [u64; 3],
}

impl Tile {
    pub fn extent(&self, dimension: usize) -> u64 {
        self.end[dimension] - self.start[dimension]
    }

    pub fn volume(&self) -> u64 {
        (0..3).fold(1, |volume, dimension| volume.saturating_mul(self.extent(dimension)))
    }

    /// The same but for one dimension.
    pub fn with(mut self, dimension: usize, start: u64, end: u64) -> Self {
        (self.start[dimension], self.end[dimension]) = (start, end);
        self
    }
}

/// Work-items that one piece of code can run.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub tile: Tile,
    pub local_size: [u64; 3],
    by_groups: bool,
}

impl Part {
    pub fn items(&self) -> u64 {
        self.tile.volume().saturating_mul(if self.by_groups { self.local_size.iter().product() } else { 1 })
    }

    /// Without the ids outside a range, but for those that keep the gangs aligned. `None` if there are no others.
    pub fn within(mut self, dimension: usize, ids: ops::Range<u64>) -> Option<Self> {
        let (start, end) = (self.tile.start[dimension], self.tile.end[dimension].min(ids.end));
        let skipped = ids.start.saturating_sub(start) / WIDEST_GANG * WIDEST_GANG;
        self.tile = self.tile.with(dimension, start + skipped, end);
        (ids.start.max(start) < end).then_some(self)
    }

    /// About how many gangs, or work-groups, threads could share.
    pub fn pieces(&self) -> u64 {
        self.tile.volume() / if self.by_groups { 1 } else { WIDEST_GANG.min(self.tile.extent(0)) }
    }

    /// Keeps about one of `shares` and gives the rest, if both have this many pieces. Rows along `lanes` stay whole if
    /// they can.
    pub fn split_off(&mut self, shares: u64, fewest_pieces: u64, lanes: usize) -> Option<Self> {
        let tile = self.tile;
        // Gangs along any dimension should seldom be cut.
        let granule = |d: usize| match d {
            _ if self.by_groups => 1,
            0 => WIDEST_GANG,
            _ => 1 << (tile.extent(d) / 8).clamp(1, WIDEST_GANG).ilog2(),
        };
        let rank = |&d: &usize| (self.by_groups || d != lanes, d);
        let across = (0..3).filter(|&d| tile.extent(d) > granule(d)).max_by_key(rank)?;
        let fewest = fewest_pieces.saturating_mul(tile.extent(across)).div_ceil(self.pieces().max(1));
        let kept = (tile.extent(across) / shares).max(fewest).checked_next_multiple_of(granule(across))?;
        (kept <= tile.extent(across) / 2).then(|| {
            self.tile.end[across] = tile.start[across] + kept;
            Self { tile: tile.with(across, self.tile.end[across], tile.end[across]), ..*self }
        })
    }
}

pub(super) struct Range {
    pub geometry: Geometry,
    pub by_groups: bool,
    /// Whether work-items may wait for earlier ones, so that groups must start in the order of their linear ids.
    pub waits: bool,
    is_uniform: bool,
    one_row: bool,
    /// Whether the code can tell the local size.
    has_groups: bool,
    pub dimensions: u8,
    threads: u64,
}

impl Range {
    pub fn new(
        range: &NdRange,
        needs: &Needs,
        arguments: &Arguments,
        threads: usize,
        largest_group: usize,
        waits: bool,
    ) -> Self {
        let global = range.global.map(|size| size as u64);
        let shares = needs.shares_within_groups() || arguments.local_bytes > 0;
        // The ids of a gang that overshoots its row would wrap. Those of groups, and within them, cannot.
        let is_at_end = (0..3).any(|d| range.offset[d] as u64 + global[d] > u64::MAX - WIDEST_GANG);
        // Rows could keep every thread in one group, or run a part of each group before the rest of an earlier one.
        let is_ordered = waits && (needs.sees_groups || range.local.is_some());
        let has_groups = shares || needs.sees_groups || is_at_end || is_ordered;
        let local = match range.local {
            _ if !has_groups => [1; 3],
            Some(local) => local.map(|size| size as u64),
            None => choose_local_size(global, threads as u64, largest_group as u64),
        };
        let groups = if has_groups { from_fn(|d| global[d].div_ceil(local[d])) } else { global };
        let is_uniform = (0..3).all(|d| groups[d].wrapping_mul(local[d]) == global[d]);
        let geometry = Geometry {
            global_size: global,
            global_offset: range.offset.map(|offset| offset as u64),
            local_size: local,
            enqueued_local_size: local,
            groups,
            sink: 0,
        };
        // Groups that share nothing run side by side, with their ids worked out, unless an offset would hide that a
        // gang lies in one group.
        let by_groups =
            shares || is_at_end || is_ordered || !is_uniform || (range.offset[0] != 0 && local[0].is_multiple_of(16));
        // Otherwise each row is a whole number of sub-groups.
        let one_row = needs.has_sub_groups && !(is_uniform && local[0].is_multiple_of(needs.sub_group_size.into()));
        Self {
            geometry,
            by_groups,
            waits,
            is_uniform,
            one_row,
            has_groups,
            dimensions: range.dimensions as u8,
            threads: threads as u64,
        }
    }

    pub fn items(&self) -> u64 {
        self.geometry.global_size.iter().fold(1, |items, &size| items.saturating_mul(size))
    }

    /// As for a [part](Part::pieces).
    pub fn pieces(&self) -> u64 {
        let Geometry { groups, global_size, .. } = self.geometry;
        if self.by_groups { groups.iter().product() } else { self.items() / WIDEST_GANG.min(global_size[0]) }
    }

    pub fn specialisation(&self, arguments: &Arguments) -> Specialisation {
        let Geometry { global_size, global_offset, local_size, .. } = self.geometry;
        let is_wide = |d: usize| global_offset[d].saturating_add(global_size[d]) > LARGEST_NARROW_ID - WIDEST_GANG;
        Specialisation {
            dimensions: self.dimensions,
            by_groups: self.by_groups,
            one_row: self.one_row,
            local_size: (self.has_groups && self.is_uniform).then(|| local_size.map(|size| size as u32)),
            wide_ids: (0..3).any(is_wide),
            has_offset: global_offset != [0; 3],
            memory: arguments.memory,
            arguments: arguments.formats.clone(),
            calls: Calls::None,
        }
    }

    /// How long the rows are that gangs run along, as far as that matters to the choice of code.
    pub fn row_class(&self) -> [u16; 3] {
        let rows = if self.by_groups { self.geometry.local_size } else { self.geometry.global_size };
        let rows = if self.one_row { [rows.iter().product(), 1, 1] } else { rows };
        // A gang that took more of a small launch would leave threads idle.
        let share = if self.by_groups { u64::MAX } else { (self.items() / self.threads).max(1) };
        rows.map(|length| 1 << length.min(share).min(4 * WIDEST_GANG).ilog2())
    }

    /// A last, smaller group has a part of its own.
    pub fn parts(&self) -> impl Iterator<Item = Part> + '_ {
        let start = if self.by_groups { [0; 3] } else { self.geometry.global_offset };
        std::iter::successors(self.part_at(start), move |last| {
            // Counts like an odometer. Nested iterators would cost a small launch a fifth of its time.
            (0..3).find_map(|moved| {
                self.part_at(from_fn(|d| match d.cmp(&moved) {
                    Ordering::Less => start[d],
                    Ordering::Equal => last.tile.end[d],
                    Ordering::Greater => last.tile.start[d],
                }))
            })
        })
    }

    fn part_at(&self, start: [u64; 3]) -> Option<Part> {
        let Geometry { global_size, global_offset, local_size, groups, .. } = &self.geometry;
        let mut part = Part { tile: Tile { start, end: start }, local_size: *local_size, by_groups: self.by_groups };
        let mut has_smaller_group = false;
        for d in 0..3 {
            let rest = if self.is_uniform { 0 } else { global_size[d] % local_size[d] };
            let end = if self.by_groups { groups[d] - u64::from(rest > 0) } else { global_offset[d] + global_size[d] };
            (part.tile.end[d], part.local_size[d]) = match start[d].cmp(&end) {
                // The smaller group of one row comes before the next row.
                Ordering::Less if self.waits && has_smaller_group => (start[d] + 1, local_size[d]),
                Ordering::Less => (end, local_size[d]),
                Ordering::Equal if rest > 0 => (end + 1, rest),
                _ => return None,
            };
            has_smaller_group |= rest > 0;
        }
        Some(part)
    }
}

/// Divisors of the global size, as long as possible in the first dimension, and in whole vectors if they can be.
pub(super) fn choose_local_size(global: [u64; 3], threads: u64, largest: u64) -> [u64; 3] {
    let items = global.iter().fold(1_u64, |items, &size| items.saturating_mul(size));
    let mut room = (items / (4 * threads)).clamp(16, PREFERRED_GROUP).min(largest);
    global.map(|size| {
        let divisors = (1..=room.min(size)).filter(|&divisor| size.is_multiple_of(divisor));
        let chosen = divisors.max_by_key(|&divisor| (divisor.trailing_zeros().min(4), divisor)).unwrap_or(1);
        room /= chosen;
        chosen
    })
}
