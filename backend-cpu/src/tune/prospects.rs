//! What the passes estimate of one body's plans, and the first guesses that follow.

use std::time::Duration;

use oxcl_ir::Type;
use oxcl_passes::{Body, Estimate, Gang, Inputs, LoopForm, Model, Obstacle, Path, Plan, Rows, Waiting};

use super::planner::{FEWEST_LANES, MOST_LANES};
use super::{Planner, Target};

/// In instructions: the largest kernels that start with four registers a value, with two, and with loops unrolled.
/// Longer ones have enough independent work already, and each copy takes as long again to compile.
const LARGEST_QUADRUPLED: usize = 250;
const LARGEST_PAIRED: usize = 700;
const LARGEST_UNROLLED: usize = 3000;
/// Between two dimensions' estimated costs.
const CLOSE_COSTS: f32 = 1.6;
pub(super) const LONG_KERNEL: usize = 500;
/// The share of a kernel's time from which it starts with its own vectors kept whole.
const MOSTLY_VECTORS: f32 = 0.8;
/// General code is vectorised only if it is estimated to gain this much, and to compile this soon.
const GENERAL_SPEEDUP: f32 = 1.5;
const LONGEST_GENERAL_COMPILE: Duration = Duration::from_millis(8);
/// Gangs without masks are mostly the kernel's final code.
const LONGEST_WIDE_COMPILE: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, Debug, strum::Display)]
pub(crate) enum WhyScalar {
    #[strum(to_string = "{0}")]
    Obstacle(Obstacle),
    #[strum(to_string = "its rows are too short to fill a vector")]
    ShortRows,
    #[strum(to_string = "one work-item at a time looks cheaper, for its own vectors or its scattered accesses")]
    MoreExpensive,
}

/// A vectorised plan, and what is estimated of it.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub plan: Plan,
    /// Along another dimension, if that might be as good.
    pub turned: Option<Plan>,
    /// For a kernel that does little but compute on its own vectors.
    pub packed: Option<Plan>,
    /// For each work-item.
    pub cost: f32,
    /// Of the code for one register of lanes.
    pub size: f32,
    pub can_peel: bool,
    pub most_lanes: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Prospects {
    pub(super) planner: Planner,
    pub(super) instructions: usize,
    /// For each work-item, on the plain scalar path.
    pub(super) plain_cost: f32,
    /// The best guess for one work-item at a time, and what each then costs.
    pub(super) scalar: (Plan, f32),
    pub(super) guess: Result<Guess, WhyScalar>,
    pub(super) longest_vector: Option<(Type, u16)>,
    pub(super) can_unroll: bool,
    pub(super) can_prefetch: bool,
    pub(super) waiting: Waiting,
}

impl Prospects {
    pub fn of(body: &Body, planner: Planner, inputs: Option<Inputs>) -> Self {
        let planner = planner.for_waiting(body.waiting());
        let (model, plain) = (Model { costs: planner.target.costs, inputs }, body.scalar_cost(inputs));
        let scalar = match planner.has_loops.then(|| body.best_loop_lanes(model)) {
            Some(_) if body.can_pack_reductions() => (Plan::scalar(LoopForm::Slp), plain),
            Some((lanes, saving)) if saving > plain / 8.0 => (Plan::scalar(LoopForm::Lanes(lanes)), plain - saving),
            _ => (Plan::SCALAR, plain),
        };
        let mut prospects = Self {
            planner,
            instructions: body.instructions(),
            plain_cost: plain,
            scalar,
            guess: Err(WhyScalar::ShortRows),
            longest_vector: body.longest_vector(),
            can_unroll: planner.has_loops && body.can_unroll(),
            can_prefetch: planner.has_loops && body.can_prefetch(),
            waiting: body.waiting(),
        };
        prospects.guess = prospects.guess(body, model);
        prospects
    }

    /// Of the vectorised guess over the scalar one.
    pub fn speedup(&self) -> Option<f32> {
        self.guess.ok().map(|guess| self.scalar.1 / guess.cost.max(f32::MIN_POSITIVE))
    }

    /// The share of the plain scalar path's time that is saved. About half of what is estimated comes true.
    pub(super) fn gain_from_loop_lanes(&self) -> f32 {
        (1.0 - self.scalar.1 / self.plain_cost.max(f32::MIN_POSITIVE)) / 2.0
    }

    /// Whether it is long and its own vectors fill a register, so that a trial of lanes costs much and gains little.
    pub(super) fn is_wide_already(&self) -> bool {
        let fills_register = |(widest, _): (Type, u16)| widest.bytes() >= 4 * u32::from(self.planner.register);
        self.instructions > LONG_KERNEL && self.longest_vector.is_some_and(fills_register)
    }

    /// The plan that tuning starts with, and why it has no lanes.
    pub fn first(&self) -> (Plan, Option<WhyScalar>) {
        let gains = self.planner.must_vectorise || self.speedup() >= Some(1.0);
        let vectorised =
            self.guess.and_then(|guess| guess.packed.or(gains.then_some(guess.plan)).ok_or(WhyScalar::MoreExpensive));
        (vectorised.unwrap_or(self.scalar.0), vectorised.err())
    }

    /// The gangs without masks that general code should have. `items` are those of the launch that waits for it, if one
    /// does.
    pub fn wide(&self, items: Option<f32>) -> Option<Plan> {
        let (plan, _) = self.first();
        let gains = self.speedup() >= Some(GENERAL_SPEEDUP) || plan.gang()?.packed;
        let pays = self.pays((plan, self.guess.ok()?.cost), items, LONGEST_WIDE_COMPILE);
        (gains && pays && !plan.takes_any_row()).then_some(plan)
    }

    /// Whether a plan with this cost for each work-item wins back what it takes to compile beyond the plain scalar one.
    fn pays(&self, (plan, cost): (Plan, f32), items: Option<f32>, longest: Duration) -> bool {
        let saved = items.map_or(Duration::MAX, |items| Target::running_time(items * (self.plain_cost - cost)));
        let price = self.compile_time(plan);
        price <= longest && price.saturating_sub(self.compile_time(Plan::SCALAR)) <= saved
    }

    /// The plan of code that serves any launch.
    pub fn general(&self, items: Option<f32>) -> Plan {
        let masked = self.guess.ok().map(|guess| (self.planner.masked(guess.plan.dimension()), guess.cost));
        if let (Some((masked, _)), true) = (masked, self.planner.must_vectorise) {
            return masked;
        }
        let gains = self.speedup() >= Some(GENERAL_SPEEDUP) && self.guess.is_ok_and(|guess| guess.packed.is_none());
        // Without a launch to go by, the few work-items that gangs leave over matter only if they have loops.
        let masked = masked.filter(|_| gains && (items.is_some() || self.planner.has_loops));
        let pays = |&option: &(Plan, f32)| self.pays(option, items, LONGEST_GENERAL_COMPILE);
        masked.into_iter().chain([self.scalar]).find(pays).map_or(Plan::SCALAR, |(plan, _)| plan)
    }

    pub(super) fn compile_time(&self, plan: Plan) -> Duration {
        let times = |holds: bool, factor: f32| if holds { factor } else { 1.0 };
        let (scalar, register) = (self.instructions as f32, f32::from(self.planner.target.costs.lanes));
        let size = match (plan.path, self.guess) {
            (Path::Scalar { loops, .. }, _) => scalar * times(loops != LoopForm::Plain, 1.6),
            (Path::Gang(gang), Ok(guess)) if !gang.packed => {
                // The passes see one instruction, however many registers it takes.
                (scalar / 2.0 + guess.size * (f32::from(gang.lanes) / register).max(1.0)) * times(gang.peel, 1.7)
            }
            (Path::Gang(gang), _) => scalar * f32::from(gang.lanes),
        };
        // Loops need more passes, and values that live across them slow the register allocator.
        self.planner.target.compile_time(size * times(plan.unroll, 2.5) * times(self.planner.has_loops, 2.0))
    }

    /// Whether a plan that was made for `other` can be lowered for this body too.
    pub(super) fn allows_plans_of(&self, other: &Self) -> bool {
        let dimensions =
            |it: &Self| it.guess.ok().map(|guess| (guess.plan.dimension(), guess.turned.map(Plan::dimension)));
        let traits = |it: &Self| (dimensions(it), it.longest_vector, it.waiting, it.can_unroll);
        traits(self) == traits(other)
    }

    fn guess(&self, body: &Body, model: Model) -> Result<Guess, WhyScalar> {
        let Planner { register, rows, has_sub_groups, target, .. } = self.planner;
        if let Some(obstacle) = body.obstacle().filter(|_| !has_sub_groups) {
            return Err(WhyScalar::Obstacle(obstacle));
        }
        let consider = |dimension: u8| {
            let row = rows[usize::from(dimension)];
            let speculates = !self.planner.by_groups && row >= 8 * register;
            let gang = Gang::new(register, dimension, if speculates { Rows::Speculative } else { Rows::Whole });
            let estimate = body.estimate(gang, model);
            // The first dimension is the usual choice, and another must be clearly better.
            let bias = if dimension == 0 { 1.0 } else { 1.25 };
            (gang, estimate, bias * estimate.cost / f32::from(row.min(target.costs.lanes)))
        };
        // Where lanes are a must, even the shortest rows get a plan.
        let dimensions = (0..3).filter(|&d| match d {
            0 if self.planner.must_vectorise => true,
            _ => rows[usize::from(d)] >= FEWEST_LANES && !has_sub_groups && (d == 0 || body.uses_ids(d)),
        });
        let mut ranked: Vec<_> = dimensions.map(consider).collect();
        ranked.sort_by(|a, b| a.2.total_cmp(&b.2));
        let &(gang, estimate, cost) = ranked.first().ok_or(WhyScalar::ShortRows)?;
        let runner_up = ranked.get(1).filter(|other| other.1.obstacle.is_none() && other.2 < CLOSE_COSTS * cost);
        if let Some(obstacle) = estimate.obstacle.filter(|_| !has_sub_groups) {
            return Err(WhyScalar::Obstacle(obstacle));
        }
        // With more lanes, a value that was linear becomes varying. That matters only if accesses then scatter.
        let stays_cheap = |&lanes: &u16| {
            u64::from(lanes) <= estimate.most_lanes
                || (self.planner.has_loops || has_sub_groups)
                    && body.estimate(Gang { lanes, ..gang }, model).cost < 1.5 * estimate.cost
        };
        let doubled = std::iter::successors(Some(2 * register), |lanes| Some(2 * lanes));
        let most_lanes = doubled.take_while(|&lanes| lanes <= rows[usize::from(gang.dimension)].min(MOST_LANES));
        let most_lanes = most_lanes.take_while(stays_cheap).last().unwrap_or(register).into();
        let estimate = Estimate { most_lanes, ..estimate };
        let plan = self.sized(gang, &estimate);
        let spilled = estimate.live_words.saturating_sub(target.free_registers + target.cheap_spills);
        // Scalar code has the same values to keep, and spills too.
        let spilling = 1.0 + spilled.min(48) as f32 / 64.0;
        // Unrolling turns the walks along rows into transpositions, unless lanes along those loops do better.
        let transposing = if plan.unroll && self.scalar.0 == Plan::SCALAR { 0.5 } else { 1.0 };
        let fitting = target.free_registers * u32::from(register) / estimate.live_words.max(1);
        let packed = |lanes| self.planner.packed(self.longest_vector, gang, lanes);
        let fullest = packed(None).filter(|_| body.share_in_vectors(model.inputs) >= MOSTLY_VECTORS);
        let packed_lanes = 1 << fitting.clamp(1, MOST_LANES.into()).ilog2();
        Ok(Guess {
            plan,
            turned: runner_up
                .map(|(gang, estimate, _)| self.sized(Gang { peel: estimate.can_peel, ..*gang }, estimate)),
            packed: fullest.and_then(|fullest| packed(Some(fullest.lanes.min(packed_lanes)))).map(Plan::from),
            cost: cost * spilling * transposing,
            size: estimate.size * spilling * spilling,
            can_peel: estimate.can_peel,
            most_lanes: estimate.most_lanes,
        })
    }

    fn sized(&self, gang: Gang, estimate: &Estimate) -> Plan {
        let unroll = estimate.walks_rows && self.can_unroll && self.instructions <= LARGEST_UNROLLED;
        let is_narrow = unroll || self.instructions > LARGEST_PAIRED;
        let registers = if is_narrow { 1 } else { self.registers_per_value(estimate) };
        let lanes = u64::from(self.planner.register * registers).min(estimate.most_lanes) as u16;
        Plan { path: Path::Gang(self.planner.with_lanes(gang, lanes)), unroll }
    }

    /// Several hide the latency of a loop that waits on its own results, and share a gang's scalar work. That
    /// repays a few spills.
    fn registers_per_value(&self, estimate: &Estimate) -> u16 {
        let Planner { target, register, has_loops, .. } = self.planner;
        let allowance = match (estimate.has_ragged_loop, has_loops) {
            (true, _) => 0,
            (false, true) => target.cheap_spills,
            (false, false) => 2 * target.cheap_spills + 1,
        };
        let fewest = if has_loops && !estimate.has_ragged_loop { 2 } else { 1 };
        let most = if self.instructions <= LARGEST_QUADRUPLED { 4 } else { 2 };
        let fitting = ((target.free_registers + allowance) / estimate.live_words.max(1)).clamp(fewest, most);
        (1 << fitting.ilog2()).max(8 / register)
    }
}
