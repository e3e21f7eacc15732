//! Which gangs fit a kind of launch.

use oxcl_ir::Type;
use oxcl_passes::{Gang, Needs, Plan, Rows, Specialisation, Waiting};

use super::Target;

pub(super) const MOST_LANES: u16 = 64;
pub(super) const FEWEST_LANES: u16 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Planner {
    pub target: Target,
    /// The lanes of one register, or of a sub-group if that has more.
    pub(super) register: u16,
    /// Powers of two, rounded down.
    pub(super) rows: [u16; 3],
    pub(super) by_groups: bool,
    /// Of a work-group.
    row_lengths: [Option<u32>; 3],
    pub(super) has_sub_groups: bool,
    pub(super) has_loops: bool,
    /// Whether to use lanes even where the scalar path would be faster.
    pub(super) must_vectorise: bool,
    /// Those of a sub-group, if it has any.
    pub(super) fewest_lanes: u16,
    most_lanes: u16,
}

impl Planner {
    pub fn new(known: &Specialisation, needs: &Needs, rows: [u16; 3], target: Target, is_forced: bool) -> Self {
        Self {
            target,
            register: target.costs.lanes.max(needs.fewest_lanes()),
            rows,
            by_groups: known.by_groups,
            row_lengths: [0, 1, 2].map(|dimension| known.row_length(dimension)),
            has_sub_groups: needs.has_sub_groups,
            has_loops: needs.has_loops,
            must_vectorise: needs.has_sub_groups || is_forced,
            fewest_lanes: needs.fewest_lanes(),
            most_lanes: MOST_LANES,
        }
    }

    /// Sub-groups that may wait for one another cannot share a gang.
    pub(super) fn for_waiting(self, waiting: Waiting) -> Self {
        match self.has_sub_groups && waiting == Waiting::Anywhere {
            true => Self { register: self.fewest_lanes, most_lanes: self.fewest_lanes, ..self },
            false => self,
        }
    }

    /// Takes the rows of work-groups whose size is unknown to be just as long as their class.
    pub fn with_whole_rows(self) -> Self {
        Self { row_lengths: [0, 1, 2].map(|d| self.row_lengths[d].or(Some(self.rows[d].into()))), ..self }
    }

    /// Runs rows of any length, and never bails out.
    pub fn masked(&self, dimension: u8) -> Plan {
        Gang::new(self.register, dimension, Rows::Masked).into()
    }

    /// The most lanes that fill the rows without a mask.
    fn fitting(&self, dimension: u8) -> u16 {
        let row = self.rows[usize::from(dimension)];
        match (self.by_groups, self.row_lengths[usize::from(dimension)]) {
            (false, _) => row,
            (true, Some(length)) => row.min(1 << length.trailing_zeros().min(6)),
            (true, None) => 1,
        }
    }

    /// Keeps the kernel's own vectors whole, for `lanes` work-items or else for enough to fill four registers.
    pub(super) fn packed(&self, longest: Option<(Type, u16)>, gang: Gang, lanes: Option<u16>) -> Option<Gang> {
        let (widest, longest) = longest.filter(|_| !self.has_sub_groups)?;
        let filling = (16 * u32::from(self.register) / widest.bytes().max(1).next_power_of_two()).max(2) as u16;
        let most = (MOST_LANES / longest.next_power_of_two()).min(self.fitting(gang.dimension));
        let lanes = lanes.unwrap_or(filling).min(most);
        (lanes > 1).then_some(Gang { lanes, packed: true, ..unmasked(gang) })
    }

    /// With as many of `lanes` as the rows allow.
    pub(super) fn with_lanes(&self, gang: Gang, lanes: u16) -> Gang {
        let (row, fitting) = (self.rows[usize::from(gang.dimension)], self.fitting(gang.dimension));
        let fewest = self.fewest_lanes.max(FEWEST_LANES);
        match fitting < self.register.min(row).max(fewest) {
            true => Gang::new(self.register, gang.dimension, Rows::Masked),
            false => Gang { lanes: lanes.clamp(self.register, self.most_lanes).min(fitting), ..unmasked(gang) },
        }
    }
}

fn unmasked(gang: Gang) -> Gang {
    Gang { rows: if gang.rows == Rows::Masked { Rows::Whole } else { gang.rows }, ..gang }
}
