//! Decides which loops to unroll; [`rebuild`](crate::rewrite::rebuild) copies them.
//!
//! A loop is unrolled whole if running its constant part shows that it ends soon. Every copy keeps its tests until the
//! builder folds them, so a wrong count costs only code.
//!
//! Needs: LCSSA.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{BinaryOp, Block, Function, Op, Space, Terminator, Unroll, Value};
use smallvec::SmallVec;

use crate::analysis::trip_counts::Counted;
use crate::rewrite::rebuild::{Treatment, Treatments};
use crate::rewrite::simplify::fold_lane;
use crate::vectorise::structure::is_meeting_place;

/// Instructions after unrolling, for a loop that only saves its own overhead.
const PLAIN_BUDGET: usize = 320;
/// The same for a loop that the source marks, or whose unrolling lets a private array live in registers.
const REWARDING_BUDGET: usize = 6000;
const MOST_TRIPS: usize = 256;
/// Past this size a function gains less from unrolling than its compilation loses.
pub(crate) const LARGEST_FUNCTION: usize = 60_000;
/// The values made and blocks copied at which one round of unrolling stops.
pub(crate) const LARGEST_COPY: usize = 4 * LARGEST_FUNCTION;

/// The trip count of a loop that repays unrolling. `initial` has the header's first arguments, and `constant` knows values from before the loop.
pub(crate) fn trips_to_unroll(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    candidate: Loop,
    initial: Vec<Option<u64>>,
    constant: impl Fn(Value) -> Option<u64>,
) -> Option<usize> {
    let header = loops.all[candidate].header;
    let insts = || loops.blocks(candidate).iter().flat_map(|&block| &function[block].insts);
    // Copies of a place where lanes meet would keep apart those that come to it in different trips.
    let may_be_skipped =
        |block: Block| !cfg.predecessors(header).last().is_some_and(|&latch| cfg.dominates(block, latch));
    let leaves = |block: &&Block| function.successors(**block).any(|to| !loops.contains(candidate, to));
    let may_end_early = || loops.blocks(candidate).iter().filter(leaves).count() > 1;
    let runs_once_a_trip = |block: Block| loops.of(block) == Some(candidate) && !may_be_skipped(block);
    let keeps_apart =
        |&block: &Block| is_meeting_place(function, block) && (!runs_once_a_trip(block) || may_end_early());
    if function[header].unroll == Unroll::Never
        || loops.blocks(candidate).iter().any(keeps_apart)
        || function[header].cold
        || insts().any(|&value| matches!(function[value].op, Op::Barrier(_)))
    {
        return None;
    }
    let counter = Counter { function, header, inside: insts().copied().collect(), constant, params: initial };
    let indexes_private_array = insts().any(|&value| {
        let inst = &function[value];
        matches!(inst.op, Op::Load(access) | Op::Store(access) if matches!(access.space, Space::Private | Space::Generic))
            && counter.indexes_slot(inst.args[0])
    });
    let budget = match function[header].unroll == Unroll::Wanted || indexes_private_array {
        true => REWARDING_BUDGET,
        false if loops.all[candidate].is_innermost => PLAIN_BUDGET,
        false => 0,
    };
    // An inner loop may be unrolled in its turn.
    let weight = |&block: &Block| {
        let size = function[block].insts.len() / if function[block].cold { 4 } else { 1 };
        size << (2 * (loops.depth(block) - loops.depth(header))).min(16)
    };
    let size = loops.blocks(candidate).iter().map(weight).sum::<usize>().max(1);
    // One trip is always worth it, if the next copy ends in the header.
    let ends_at_top = function[header].terminator.operand().is_some_and(|test| counter.evaluate(test, 0).is_some())
        && function.successors(header).any(|next| !loops.contains(candidate, next));
    counter.trips_within(cfg, loops, candidate, (budget / size).clamp(ends_at_top.into(), MOST_TRIPS))
}

/// The small innermost loops with one exit, which is counted, and how many trips to make at once in each.
pub(crate) fn worth_repeating(function: &Function) -> Treatments {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let consider = |candidate: Loop| {
        let (header, blocks) = (loops.all[candidate].header, loops.blocks(candidate));
        let exits =
            blocks.iter().flat_map(|&block| function.successors(block)).filter(|&to| !loops.contains(candidate, to));
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value]);
        let is_plain = insts().all(|inst| !inst.op.is_observable() || matches!(inst.op, Op::Store(_)));
        // Enough trips to read 16 bytes of a row.
        let narrowest = insts().filter(|inst| matches!(inst.op, Op::Load(_))).map(|inst| inst.ty.bytes()).min();
        let trips = if narrowest.is_some_and(|bytes| bytes < 4) && insts().count() * 8 <= PLAIN_BUDGET { 8 } else { 4 };
        let is_wanted = loops.all[candidate].is_innermost && function[header].unroll != Unroll::Never && is_plain;
        (is_wanted && exits.count() == 1 && insts().count() * 4 <= PLAIN_BUDGET).then_some(())?;
        Counted::of(function, &cfg, &loops, candidate).map(|_| (header, Treatment::Repeat(trips)))
    };
    loops.all.keys().filter_map(consider).collect()
}

/// Runs a loop's constant part.
struct Counter<'a, F> {
    function: &'a Function,
    header: Block,
    inside: rustc_hash::FxHashSet<Value>,
    constant: F,
    params: Vec<Option<u64>>,
}

impl<F: Fn(Value) -> Option<u64>> Counter<'_, F> {
    const DEEPEST_FORMULA: u32 = 6;

    fn trips_within(mut self, cfg: &Cfg, loops: &Loops, counted: Loop, most: usize) -> Option<usize> {
        let function = self.function;
        let &latch = cfg.predecessors(self.header).last()?;
        let Terminator::Jump(back) = &function[latch].terminator else { return None };
        let exit_test = |&block: &Block| match &function[block].terminator {
            Terminator::Branch(condition, edges) if loops.of(block) == Some(counted) && cfg.dominates(block, latch) => {
                let side = edges.iter().position(|edge| !loops.contains(counted, edge.to))?;
                Some((*condition, u64::from(side == 0)))
            }
            _ => None,
        };
        let tests: SmallVec<[_; 2]> = loops.blocks(counted).iter().filter_map(exit_test).collect();
        for trips in 0..=most {
            let outcomes = || tests.iter().filter_map(|&(test, leaves)| Some(self.evaluate(test, 0)? == leaves));
            match outcomes().max() {
                Some(false) => self.params = back.args.iter().map(|&arg| self.evaluate(arg, 0)).collect(),
                ended => return ended.map(|_| trips),
            }
        }
        None
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<u64> {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Param(block) if block == self.header => {
                self.params[self.function[block].params.iter().position(|&param| param == value)?]
            }
            // Its copy may be left from an earlier trip of an outer loop.
            Op::Param(_) => None,
            _ if !self.inside.contains(&value) => (self.constant)(value),
            _ if depth == Self::DEEPEST_FORMULA || !inst.op.is_lanewise() => None,
            _ => {
                let args: SmallVec<[_; 3]> =
                    inst.args.iter().map(|&arg| self.evaluate(arg, depth + 1)).collect::<Option<_>>()?;
                fold_lane(&inst.op, self.function.ty(*inst.args.last()?).scalar, inst.ty.scalar, &args)
            }
        }
    }

    /// Whether the address is in a private variable, at an index that the loop's counter takes part in.
    fn indexes_slot(&self, mut address: Value) -> bool {
        let mut is_counted = false;
        while self.function[address].op == Op::Binary(BinaryOp::PtrAdd) {
            is_counted |= self.uses_counter(self.function[address].args[1], 0);
            address = self.function[address].args[0];
        }
        is_counted && matches!(self.function[address].op, Op::SlotAddress(_))
    }

    fn uses_counter(&self, value: Value, depth: u32) -> bool {
        let inst = &self.function[value];
        match inst.op {
            Op::Param(block) => block == self.header && self.evaluate(value, 0).is_some(),
            _ => depth < Self::DEEPEST_FORMULA && inst.args.iter().any(|&arg| self.uses_counter(arg, depth + 1)),
        }
    }
}
