//! Conditions such as `id < bound`, whose first and last lanes say whether they hold for any lane or for all.
//!
//! The lanes rise, so the outcome changes at most once, unless they wrap. Known bits or a test rule that out.

use oxcl_ir::{BinaryOp, Block, Builder, Condition, Condition::*, Op, Value};

use super::widen::Widener;

/// The most instructions that get a second copy, without a mask, behind one guard.
const LARGEST_COPY: usize = 64;

/// A comparison of a rising linear value with a uniform one.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    condition: Condition,
    /// Which operand is the linear one.
    side: usize,
    first: Value,
    last: Value,
    bound: Value,
}

impl Widener<'_> {
    pub fn guard(&mut self, tested: Value) -> Option<Guard> {
        let inst = &self.source[tested];
        let Op::Compare(condition) = inst.op else { return None };
        let side = (0..2).find(|&side| self.shapes.is_uniform(inst.args[1 - side]))?;
        let stride = self.shapes.of(inst.args[side]).exact_stride().filter(|stride| (1..1 << 16).contains(stride))?;
        let (first, bound) = (self.first_lane(inst.args[side]), self.first_lane(inst.args[1 - side]));
        let last = self.out.binary_imm(BinaryOp::Add, first, stride * i64::from(self.lanes - 1));
        Some(Guard { condition, side, first, last, bound })
    }

    /// Whether the guard has this outcome in a lane whose linear operand is `id`.
    fn has_outcome(&mut self, guard: Guard, id: Value, outcome: bool) -> Value {
        let (a, b) = if guard.side == 0 { (id, guard.bound) } else { (guard.bound, id) };
        let holds = self.out.compare(guard.condition, a, b);
        if outcome { holds } else { self.out.not(holds) }
    }

    /// Exactly whether any lane has this outcome.
    pub fn for_any(&mut self, guard: Guard, outcome: bool) -> Option<Value> {
        let favours_first = match guard.condition {
            _ if !self.out.is_unsigned(guard.first) || !self.out.is_unsigned(guard.last) => return None,
            SLt | SLe | ULt | ULe => (guard.side == 0) == outcome,
            // Only the first lane can be zero.
            condition if outcome == (condition == Eq) && self.out.function().as_const(guard.bound) == Some(0) => true,
            _ => return None,
        };
        Some(self.has_outcome(guard, if favours_first { guard.first } else { guard.last }, outcome))
    }

    /// Holds only if every lane has this outcome.
    pub fn for_all(&mut self, guard: Guard, outcome: bool) -> Option<Value> {
        let in_order = match guard.condition {
            SLt | SLe => SLt,
            ULt | ULe => ULt,
            _ => return None,
        };
        let at_worst =
            self.has_outcome(guard, if (guard.side == 0) == outcome { guard.last } else { guard.first }, outcome);
        if self.out.is_unsigned(guard.first) && self.out.is_unsigned(guard.last) {
            return Some(at_worst);
        }
        let has_not_wrapped = self.out.compare(in_order, guard.first, guard.last);
        Some(self.out.binary(BinaryOp::And, at_worst, has_not_wrapped))
    }

    /// Whether the code that only this side of a branch leads to is short, and accesses memory.
    pub fn gains_from_copy(&self, side: Block) -> bool {
        let (source, structure) = (self.source, &self.shapes.structure);
        let (mut blocks, mut visited, mut size, mut accesses) = (vec![side], 0, 0, false);
        while let Some(&block) = blocks.get(visited) {
            let ops = || source[block].insts.iter().map(|&value| &source[value].op);
            (visited, size) = (visited + 1, size + 1 + source[block].insts.len());
            if size > LARGEST_COPY || ops().any(|op| matches!(op, Op::Barrier(_))) {
                return false;
            }
            accesses |= ops().any(|op| matches!(op, Op::Load(_) | Op::Store(_)));
            for next in source.successors(block) {
                if structure.cfg.dominates(side, next) && !blocks.contains(&next) {
                    blocks.push(next);
                }
            }
        }
        accesses && !structure.places[side].is_label
    }
}
