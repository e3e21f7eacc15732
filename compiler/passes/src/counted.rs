//! Loops that count up to a bound, and what follows their counters.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{BinaryOp, Block, Builder, Cast, Condition, Condition::*, Function, Op, Terminator, Value};

use crate::simplify::Simplifier;
use crate::ssa::Homes;

const LARGEST_STEP: i64 = 1 << 24;
const DEEPEST_ADDRESS: u32 = 8;

/// Each trip passes a test that `counter + ahead` is below `bound`, which the loop does not change.
#[derive(Clone, Copy)]
pub(crate) struct Counted {
    pub test: Block,
    /// Which of the test's edges stays in the loop.
    pub stays: usize,
    /// Among the header's parameters.
    pub counter: usize,
    pub bound: Value,
    pub step: i64,
    /// 0 or `step`.
    ahead: i64,
    condition: Condition,
}

impl Counted {
    pub fn of(function: &Function, cfg: &Cfg, loops: &Loops, candidate: Loop) -> Option<Self> {
        let header = loops.all[candidate].header;
        let &[_, latch] = cfg.predecessors(header) else { return None };
        let Terminator::Jump(back) = &function[latch].terminator else { return None };
        let plus_constant = |value: Value| match function[value].args[..] {
            [base, amount] if matches!(function[value].op, Op::Binary(BinaryOp::Add | BinaryOp::PtrAdd)) => {
                function.as_signed(amount).map(|amount| (base, amount))
            }
            _ => None,
        };
        let is_inside = |value| {
            loops
                .blocks(candidate)
                .iter()
                .any(|&block| function[block].params.contains(&value) || function[block].insts.contains(&value))
        };
        let as_test = |test: Block| {
            let Terminator::Branch(compared, edges) = &function[test].terminator else { return None };
            let stays = 1 - edges.iter().position(|edge| !loops.contains(candidate, edge.to))?;
            let (&Op::Compare(condition), &[a, b]) = (&function[*compared].op, &function[*compared].args[..]) else {
                return None;
            };
            let (condition, a, b) = if stays == 0 { (condition, a, b) } else { (condition.opposite()?, b, a) };
            let orders = [(a, b), (b, a)];
            orders[..if condition == Ne { 2 } else { 1 }].iter().find_map(|&(tested, bound)| {
                let (param, ahead) = plus_constant(tested).unwrap_or((tested, 0));
                let counter = function[header].params.iter().position(|&other| other == param)?;
                let (_, step) = plus_constant(back.args[counter])
                    .filter(|&(base, step)| base == param && (1..=LARGEST_STEP).contains(&step))?;
                let is_simple = (ahead == 0 || ahead == step)
                    && (matches!(condition, SLt | SLe | ULt | ULe) || (condition == Ne && step == 1));
                (is_simple && !is_inside(bound)).then_some(Self { test, stays, counter, bound, step, ahead, condition })
            })
        };
        let on_every_trip =
            std::iter::successors(Some(latch), |&block| cfg.immediate_dominator(block).filter(|_| block != header));
        on_every_trip.filter(|&block| loops.of(block) == Some(candidate)).find_map(as_test)
    }

    /// The counter's largest value at the header, if it cannot become negative.
    pub fn largest(&self, out: &Simplifier, initial: Value, bound: Value) -> Option<u64> {
        let (start, limit) = (out.facts(initial).max, out.ty(initial).scalar.sign_bit() - 1);
        let last_passing = match self.condition {
            SLt => out.facts(bound).max.min(limit).saturating_sub(1),
            ULt => out.facts(bound).max.saturating_sub(1),
            SLe | ULe => out.facts(bound).max,
            _ => return None,
        };
        let largest =
            start.saturating_add(self.ahead as u64).max(last_passing.saturating_add((self.step - self.ahead) as u64));
        (largest.saturating_add(self.ahead as u64) <= limit).then_some(largest)
    }

    /// The extension that the counter's next values survive, while the test lets them pass.
    pub fn safe_extension(&self) -> Option<Cast> {
        match self.condition {
            SLt | SLe if self.ahead == 0 => Some(Cast::Sext),
            ULt | ULe if self.ahead == 0 => Some(Cast::Zext),
            _ => None,
        }
    }

    /// Whether the next `trips` tests will all pass.
    pub fn has_trips(&self, out: &mut Simplifier, counter: Value, bound: Value, trips: u8) -> Value {
        let tested = out.binary_imm(BinaryOp::Add, counter, self.ahead);
        let (passes, room) = (out.compare(self.condition, tested, bound), out.binary(BinaryOp::Sub, bound, tested));
        let needed = out.int(out.ty(room), self.step * (i64::from(trips) - 1));
        let has_room = out.compare(ULt, needed, room);
        out.binary(BinaryOp::And, passes, has_room)
    }
}

/// Follows values from one trip of a loop to the next.
#[derive(Clone, Copy)]
pub(crate) struct Trips<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub loops: &'a Loops,
    pub homes: &'a Homes,
    pub around: Loop,
}

impl Trips<'_> {
    pub fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.around, home))
    }

    /// What an address gains in each trip, unless its index wraps.
    pub fn step(&self, address: Value) -> Option<i64> {
        self.step_within(address, DEEPEST_ADDRESS)
    }

    fn step_within(&self, value: Value, depth: u32) -> Option<i64> {
        use BinaryOp::*;
        let (function, inst) = (self.function, &self.function[value]);
        let step = |index: usize| self.step_within(inst.args[index], depth.checked_sub(1)?);
        match inst.op {
            _ if self.is_invariant(value) => Some(0),
            Op::Param(header) if header == self.loops.all[self.around].header => {
                let position = function[header].params.iter().position(|&param| param == value)?;
                let back = function[*self.cfg.predecessors(header).last()?].terminator.edges().first()?;
                let next = &function[back.args[position]];
                let is_counter = matches!(next.op, Op::Binary(Add | PtrAdd)) && next.args[0] == value;
                is_counter.then(|| function.as_signed(next.args[1]))?
            }
            Op::Binary(Add | PtrAdd) => step(0)?.checked_add(step(1)?),
            Op::Binary(Mul) => step(0)?.checked_mul(function.as_signed(inst.args[1])?),
            Op::Binary(Shl) => step(0)?.checked_shl(function.as_const(inst.args[1])? as u32),
            Op::Cast(Cast::Sext | Cast::Zext) => step(0),
            _ => None,
        }
    }
}
