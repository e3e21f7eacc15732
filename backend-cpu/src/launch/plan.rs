//! The first guess at how to put a kernel's work-items into lanes.

use oxcl_codegen::Generator;
use oxcl_ir::SUB_GROUP_SIZE;
use oxcl_passes::{Body, Estimate, Needs, Obstacle, Plan, Specialisation, Waiting};

use super::routine::Source;

const MOST_LANES: u16 = 64;
const FEWEST_LANES: u16 = 4;
/// In instructions. A larger gang starts with one register a value, since its code would outgrow the caches.
const LARGEST_REPEATED: usize = 3000;
/// Between two dimensions' estimated costs.
const CLOSE_COSTS: f32 = 1.6;
const LONG_KERNEL: usize = 500;
/// The share of a kernel's time from which it starts with its own vectors kept whole.
const MOSTLY_VECTORS: f32 = 0.8;

#[derive(Clone, Copy, Debug, strum::Display)]
pub(super) enum WhyScalar {
    #[strum(to_string = "{0}")]
    Obstacle(Obstacle),
    #[strum(to_string = "its rows are too short to fill a vector")]
    ShortRows,
    #[strum(to_string = "one work-item at a time looks cheaper, for its own vectors or its scattered accesses")]
    MoreExpensive,
    #[strum(to_string = "-cl-opt-disable or OXCL_CODEGEN=scalar is set")]
    TurnedOff,
}

/// Knows which plans can run a kind of launch.
#[derive(Clone, Copy)]
pub(super) struct Planner {
    /// The lanes of one register.
    register: u16,
    /// Those that are free for values, beside constants and masks.
    registers: u32,
    /// Powers of two, rounded down.
    rows: [u16; 3],
    by_groups: bool,
    /// Of a work-group.
    row_lengths: [Option<u32>; 3],
    has_sub_groups: bool,
    most_lanes: u16,
}

/// A vectorised plan, and what it is estimated to gain.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub plan: Plan,
    /// Along another dimension, if that might be as good.
    pub turned: Option<Plan>,
    /// Over the scalar path, which keeps the kernel's own vectors.
    pub speedup: f32,
    /// Whether it is long and its own vectors fill a register, so that a trial of lanes costs much and gains little.
    pub is_wide_already: bool,
    /// For a kernel that does little but compute on its own vectors.
    packed: Option<Plan>,
}

pub(super) struct FirstPlan {
    pub plan: Plan,
    pub guess: Option<Guess>,
    pub why_scalar: Option<WhyScalar>,
}

impl Planner {
    pub fn new(known: &Specialisation, needs: &Needs, rows: [u16; 3], generator: Generator) -> Self {
        Self {
            register: (generator.vector_bytes() as u16 / 4).max(if needs.has_sub_groups { SUB_GROUP_SIZE } else { 0 }),
            registers: generator.vector_registers() - 3,
            rows,
            by_groups: known.by_groups,
            row_lengths: [0, 1, 2].map(|dimension| known.row_length(dimension)),
            has_sub_groups: needs.has_sub_groups,
            most_lanes: MOST_LANES,
        }
    }

    /// Sub-groups that may wait for one another cannot share a gang.
    pub fn for_body(self, body: &Body) -> Self {
        match self.has_sub_groups && body.waiting() == Waiting::Anywhere {
            true => Self { register: SUB_GROUP_SIZE, most_lanes: SUB_GROUP_SIZE, ..self },
            false => self,
        }
    }

    /// The plan to start with.
    pub fn first(&self, body: &Body, source: Source) -> FirstPlan {
        if source.generator().is_none() {
            return FirstPlan { plan: Plan::SCALAR, guess: None, why_scalar: Some(WhyScalar::TurnedOff) };
        }
        let (has_loops, is_forced) = (source.needs.has_loops, source.must_vectorise());
        let guess = self.guess(body, has_loops, is_forced);
        let gains = |guess: Guess| (guess.speedup >= 1.0 || is_forced).then_some(guess.plan);
        let vectorised = guess.and_then(|guess| guess.packed.or(gains(guess)).ok_or(WhyScalar::MoreExpensive));
        let plan = vectorised.unwrap_or_else(|_| self.scalar(body, has_loops));
        FirstPlan { plan, guess: guess.ok(), why_scalar: vectorised.err() }
    }

    /// The best guess for one work-item at a time.
    pub fn scalar(&self, body: &Body, has_loops: bool) -> Plan {
        if has_loops && body.can_pack_reductions() {
            return Plan { slp: true, ..Plan::SCALAR };
        }
        let gains = has_loops && body.saving_from_loop_lanes() > body.scalar_cost() / 8.0;
        Plan { loop_lanes: if gains { 2 * self.register as u8 } else { 1 }, ..Plan::SCALAR }
    }

    /// Runs rows of any length, and never bails out.
    fn general(&self, dimension: u8) -> Plan {
        Plan { lanes: self.register, dimension, masked: true, ..Plan::SCALAR }
    }

    /// For what `plan` leaves over, where it may leave anything.
    pub fn for_remainders(&self, plan: Plan) -> Option<Plan> {
        (!self.by_groups).then(|| self.general(plan.dimension))
    }

    /// The most lanes that fill the rows without a mask.
    fn fitting(&self, plan: Plan) -> u16 {
        let row = self.rows[usize::from(plan.dimension)];
        match (self.by_groups, self.row_lengths[usize::from(plan.dimension)]) {
            (false, _) => row,
            (true, Some(length)) => row.min(1 << length.trailing_zeros().min(6)),
            (true, None) => 1,
        }
    }

    /// Keeps the kernel's own vectors whole, for `lanes` work-items or else for enough to fill four registers.
    pub fn packed(&self, body: &Body, plan: Plan, lanes: Option<u16>) -> Option<Plan> {
        let (widest, longest) = body.longest_vector().filter(|_| !self.has_sub_groups)?;
        let wanted =
            lanes.unwrap_or((16 * u32::from(self.register) / widest.bytes().max(1).next_power_of_two()).max(2) as u16);
        let lanes = wanted.min(MOST_LANES / longest.next_power_of_two()).min(self.fitting(plan));
        (lanes > 1).then_some(Plan { lanes, packed: true, masked: false, ..plan })
    }

    /// With as many of `lanes` as the rows allow.
    pub fn with_lanes(&self, plan: Plan, lanes: u16) -> Plan {
        let (row, fitting) = (self.rows[usize::from(plan.dimension)], self.fitting(plan));
        let fewest = if self.has_sub_groups { SUB_GROUP_SIZE } else { FEWEST_LANES };
        match fitting < self.register.min(row).max(fewest) {
            true => self.general(plan.dimension),
            false => Plan { lanes: lanes.clamp(self.register, self.most_lanes).min(fitting), masked: false, ..plan },
        }
    }

    /// With `is_forced`, even the shortest rows get a plan.
    fn guess(&self, body: &Body, has_loops: bool, is_forced: bool) -> Result<Guess, WhyScalar> {
        if let Some(obstacle) = body.obstacle().filter(|_| !self.has_sub_groups) {
            return Err(WhyScalar::Obstacle(obstacle));
        }
        let consider = |dimension: u8| {
            let row = self.rows[usize::from(dimension)];
            let speculate = !self.by_groups && row >= 8 * self.register;
            let plan = Plan { lanes: self.register, dimension, speculate, ..Plan::SCALAR };
            let estimate = body.estimate(plan);
            // The first dimension is the usual choice, and another must be clearly better.
            let bias = if dimension == 0 { 1.0 } else { 1.25 };
            // The cost is that of eight lanes, and scattered accesses gain nothing from more.
            (plan, estimate, bias * estimate.cost / f32::from(row.min(self.register).min(8)))
        };
        let dimensions = (0..3).filter(|&d| match d {
            0 if is_forced => true,
            _ => self.rows[usize::from(d)] >= FEWEST_LANES && !self.has_sub_groups && (d == 0 || body.uses_ids(d)),
        });
        let mut ranked: Vec<_> = dimensions.map(consider).collect();
        ranked.sort_by(|a, b| a.2.total_cmp(&b.2));
        let &(plan, estimate, cost) = ranked.first().ok_or(WhyScalar::ShortRows)?;
        let runner_up = ranked.get(1).filter(|other| other.1.obstacle.is_none() && other.2 < CLOSE_COSTS * cost);
        if let Some(obstacle) = estimate.obstacle.filter(|_| !self.has_sub_groups) {
            return Err(WhyScalar::Obstacle(obstacle));
        }
        let sized = self.sized(body, plan, &estimate, has_loops);
        let spilling = 1.0 + estimate.live_words.saturating_sub(self.registers + 6).min(48) as f32 / 16.0;
        // What is scattered across work-items may be contiguous along their loops.
        let saving = if estimate.walks_rows { body.saving_from_loop_lanes() } else { 0.0 };
        let fullest = self.packed(body, plan, None).filter(|_| body.share_in_vectors() >= MOSTLY_VECTORS);
        let fitting = self.registers * u32::from(self.register) / estimate.live_words.max(1);
        let packed_lanes = 1 << fitting.clamp(1, MOST_LANES.into()).ilog2();
        Ok(Guess {
            is_wide_already: body.instructions() > LONG_KERNEL
                && body.longest_vector().is_some_and(|(widest, _)| widest.bytes() >= 4 * u32::from(self.register)),
            packed: fullest.and_then(|fullest| self.packed(body, plan, Some(fullest.lanes.min(packed_lanes)))),
            plan: sized,
            turned: runner_up.map(|&(plan, estimate, _)| {
                self.sized(body, Plan { peel: estimate.can_peel, ..plan }, &estimate, has_loops)
            }),
            speedup: (body.scalar_cost() - saving)
                / (cost * spilling * if sized.unroll && saving == 0.0 { 0.5 } else { 1.0 }),
        })
    }

    fn sized(&self, body: &Body, plan: Plan, estimate: &Estimate, has_loops: bool) -> Plan {
        let unroll = estimate.walks_rows && body.can_unroll();
        let is_narrow = unroll || body.instructions() > LARGEST_REPEATED;
        let registers = if is_narrow { 1 } else { self.registers_per_value(estimate, has_loops) };
        self.with_lanes(Plan { unroll, ..plan }, u64::from(self.register * registers).min(estimate.most_lanes) as u16)
    }

    /// Several hide the latency of a loop that waits on its own results, and share a gang's scalar work. That
    /// repays a few spills.
    fn registers_per_value(&self, estimate: &Estimate, has_loops: bool) -> u16 {
        let fitting = (if estimate.has_ragged_loop {
            self.registers
        } else if has_loops {
            3 * self.registers / 2
        } else {
            2 * self.registers
        } / estimate.live_words.max(1))
        .clamp(1, 4);
        (1 << fitting.ilog2()).max(8 / self.register)
    }
}
