//! Loops that count up to a bound.
//!
//! Such a loop has a counter that gains a positive constant in each trip, and a test against an invariant bound that each
//! trip must pass. It may have other exits, so the count is an upper limit. The counter may wrap, as in
//! `for (uchar j = 0; j < n; j += 10)` with `n = 255`; each answer here holds all the same. With `n = 200` and `j = 0`, the
//! next 16 tests pass, since `15 * 10 < 200`. For 32 tests, 310 fits no `uchar`, so the answer is always no.
//!
//! Needs: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{BinaryOp, Block, Builder, Cast, Condition, Condition::*, Function, Op, Terminator, Value};

use crate::rewrite::simplify::Simplifier;

const LARGEST_STRIDE: i64 = 1 << 24;

/// Each trip passes a test that `counter + ahead` is below `bound`, which the loop does not change.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counted {
    pub test: Block,
    /// Which of the test's edges stays in the loop.
    pub stays: usize,
    /// Among the header's parameters.
    pub counter: usize,
    pub bound: Value,
    pub stride: i64,
    /// 0 or `stride`.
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
                let (_, stride) = plus_constant(back.args[counter])
                    .filter(|&(base, stride)| base == param && (1..=LARGEST_STRIDE).contains(&stride))?;
                let is_simple = (ahead == 0 || ahead == stride)
                    && (matches!(condition, SLt | SLe | ULt | ULe) || (condition == Ne && stride == 1));
                (is_simple && !is_inside(bound)).then_some(Self {
                    test,
                    stays,
                    counter,
                    bound,
                    stride,
                    ahead,
                    condition,
                })
            })
        };
        let on_every_trip =
            std::iter::successors(Some(latch), |&block| cfg.immediate_dominator(block).filter(|_| block != header));
        on_every_trip.filter(|&block| loops.of(block) == Some(candidate)).find_map(as_test)
    }

    /// The counter's largest value at the header, if it cannot become negative.
    pub fn largest(&self, out: &Simplifier, initial: Value, bound: Value) -> Option<u64> {
        let (start, limit) = (out.known_bits(initial).max, out.ty(initial).scalar.sign_bit() - 1);
        let last_passing = match self.condition {
            SLt => out.known_bits(bound).max.min(limit).saturating_sub(1),
            ULt => out.known_bits(bound).max.saturating_sub(1),
            SLe | ULe => out.known_bits(bound).max,
            _ => return None,
        };
        let largest =
            start.saturating_add(self.ahead as u64).max(last_passing.saturating_add((self.stride - self.ahead) as u64));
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
        // No room is enough for a distance that the counter's type cannot hold.
        let distance = (self.stride as u64 * u64::from(trips - 1)).min(out.ty(room).scalar.ones());
        let needed = out.int(out.ty(room), distance as i64);
        let has_room = out.compare(ULt, needed, room);
        out.binary(BinaryOp::And, passes, has_room)
    }
}
