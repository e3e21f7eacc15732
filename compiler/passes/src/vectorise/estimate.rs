//! Estimates how well a function would vectorise. No result depends on it.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp::*, Block, Function, Op, Value};

use super::shapes::{Shape, Shapes};
use super::structure::Structure;
use super::{Obstacle, converge};
use crate::analysis::aliases::PlainAccess;
use crate::analysis::cost::{self, Costs, Model};
use crate::analysis::induction::Trips;
use crate::analysis::workload::Workload;
use oxcl_ir::uses::{Homes, homes};

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// One that holds for these lanes, beside [the kernel's](crate::Body::obstacle).
    pub obstacle: Option<Obstacle>,
    /// Of a gang with the model's lanes, in simple operations.
    pub cost: f32,
    /// The same if each instruction ran once, which is about how long its code is.
    pub size: f32,
    /// The most 32-bit words that a work-item holds at once in the hottest code.
    pub live_words: u32,
    /// With more lanes than this, accesses that are contiguous would be scattered.
    pub most_lanes: u64,
    /// Whether a hot loop walks each work-item's own row, which unrolling turns into a transposition.
    pub walks_rows: bool,
    /// Whether lanes leave a hot loop at different times, which takes registers for masks and results.
    pub has_ragged_loop: bool,
    /// Whether [`Gang::peel`](crate::Gang::peel) would change anything.
    pub can_peel: bool,
}

impl Estimate {
    pub(super) fn new(function: &Function, shapes: &Shapes, has_merged_loops: bool, model: Model) -> Self {
        let loops = &shapes.structure.loops;
        let homes = homes(function, &shapes.structure.cfg);
        // Lanes idle once they have left a loop, or while others take a branch.
        let places = &shapes.structure.places;
        let is_ragged = |block| loops.enclosing(block).any(|around| places[loops.all[around].header].loop_loses_lanes);
        let workload = Workload::new(function, &shapes.structure.cfg, loops, model.inputs);
        let (mut cost, mut size) = (0.0, 0.0);
        for &block in &loops.order {
            let runs = workload.runs(block) * if is_ragged(block) { 2.0 } else { 1.0 };
            for &value in &function[block].insts {
                let once = gang_cost(function, shapes, model.costs, value);
                cost += once * runs;
                size += if matches!(function[value].op, Op::Call(_)) { model.costs.scatter } else { once };
            }
        }
        let warm = loops.order.iter().filter(|&&block| !function[block].cold);
        let deepest = warm.clone().map(|&block| loops.depth(block)).max().unwrap_or(0);
        let hottest = warm.filter(|&&block| loops.depth(block) == deepest);
        Self {
            obstacle: (has_merged_loops && converge::is_expensive(shapes)).then_some(Obstacle::MergedLoops),
            cost,
            size,
            has_ragged_loop: hottest.clone().any(|&block| is_ragged(block)),
            can_peel: loops.all.values().any(|it| super::peel::is_worth_peeling(function, shapes, it.header)),
            walks_rows: deepest > 0 && hottest.clone().any(|&block| walks_row(function, shapes, &homes, block)),
            live_words: live_words(function, shapes, hottest.copied()),
            most_lanes: shapes.aligned_up_to,
        }
    }
}

fn gang_cost(function: &Function, shapes: &Shapes, costs: Costs, value: Value) -> f32 {
    let inst = &function[value];
    match inst.op {
        Op::Load(_) | Op::Store(_) => {
            let ty = function.ty(inst.args.get(1).copied().unwrap_or(value));
            match shapes.of(inst.args[0]) {
                Shape::Uniform => 1.0,
                // Mostly interleaved, and read at one index.
                _ if matches!(inst.op, Op::Load(access) | Op::Store(access) if access.space == oxcl_ir::Space::Private) => {
                    2.0 * costs.arithmetic
                }
                Shape::Linear { stride: Some(stride), .. } if stride.unsigned_abs() == ty.bytes().into() => {
                    costs.arithmetic
                }
                Shape::Linear { stride: Some(-64..=64), .. } => costs.shuffled_access,
                _ if shapes.stretch(inst.args[0], ty).is_some() => costs.shuffled_access,
                _ if shapes.has_runs(inst.args[0]) => 2.0 * costs.shuffled_access,
                _ if inst.args.len() == 1 => costs.gather,
                _ => costs.scatter,
            }
        }
        Op::Assert(_) => 0.0,
        Op::Call(_) => 3.0 * costs.arithmetic * cost::of(inst) as f32,
        Op::Atomic(..) | Op::Printf if !shapes.is_uniform(inst.args[0]) => {
            f32::from(costs.lanes) * cost::of(inst) as f32
        }
        _ if shapes.of(value) != Shape::Varying => 0.4,
        Op::Binary(Mul) if inst.ty == oxcl_ir::Type::I64 => costs.long_product,
        _ => costs.arithmetic * (cost::of(inst) * inst.ty.bytes().div_ceil(4).max(1)) as f32,
    }
}

/// Scans the blocks as if they were one, and counts a value that comes from elsewhere as held in memory.
fn live_words(function: &Function, shapes: &Shapes, blocks: impl DoubleEndedIterator<Item = Block> + Clone) -> u32 {
    let mut words = SecondaryMap::<Value, u32>::new();
    for &value in blocks.clone().flat_map(|block| function[block].params.iter().chain(&function[block].insts)) {
        if shapes.of(value) == Shape::Varying && !is_address_arithmetic(function, value) {
            words[value] = function.ty(value).bytes().div_ceil(4).max(1);
        }
    }
    let mut is_live = SecondaryMap::<Value, bool>::new();
    let (mut live, mut most) = (0, 0);
    let mut mark = |value: Value, now: bool| {
        if std::mem::replace(&mut is_live[value], now) != now {
            live = if now { live + words[value] } else { live - words[value] };
            most = most.max(live);
        }
    };
    for block in blocks.rev() {
        function[block].terminator.values().for_each(|value| mark(value, true));
        for &value in function[block].insts.iter().rev() {
            mark(value, false);
            function[value].args.iter().for_each(|&arg| mark(arg, true));
        }
        function[block].params.iter().for_each(|&param| mark(param, false));
    }
    most
}

fn walks_row(function: &Function, shapes: &Shapes, homes: &Homes, block: Block) -> bool {
    let Structure { loops, places, cfg } = &shapes.structure;
    let in_step = (loops.of(block).filter(|&around| !places[loops.all[around].header].loop_loses_lanes))
        .map(|around| Trips { function, cfg, loops, homes, around });
    function[block].insts.iter().filter_map(|&value| PlainAccess::of(function, value)).any(|access| {
        let is_contiguous = |stride: i64| stride.unsigned_abs() == access.ty.bytes().into();
        match shapes.of(access.address) {
            Shape::Linear { stride, .. } => !stride.is_some_and(is_contiguous),
            Shape::Varying => in_step.and_then(|trips| trips.stride(access.address)).is_some_and(is_contiguous),
            _ => false,
        }
    })
}

fn is_address_arithmetic(function: &Function, value: Value) -> bool {
    function[value].op == Op::Binary(PtrAdd)
}
