//! Finds the tests of global ids that a work-item must pass to do anything at all.
//!
//! In `if (x < n - t && y > t) { ... }`, the work-items outside a box return at once, so a launch need not run them.
//! The tests stay in the code. Each bound must follow from the launch alone, and nothing may have an effect before its
//! test or on the way out.
//!
//! Needs: a canonical function, for work-items that run in rows, with ids of 32 bits.

use std::ops::Range;

use oxcl_ir::known_bits::LARGEST_NARROW_ID;
use oxcl_ir::{BinaryOp, Block, Cast, Condition, Function, Op, Query, Terminator, Value};

use super::evaluate::{Inputs, evaluate};

/// Of tests, and of the blocks on a way out.
const MOST_STEPS: usize = 12;

/// A comparison of an id, and the outcome that lets a work-item go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    dimension: u8,
    condition: Condition,
    /// Which operand is the id.
    side: usize,
    limit: Value,
    outcome: bool,
}

pub(crate) fn find_bounds(function: &Function) -> Vec<Bound> {
    let is_idle = |block: Block| function[block].insts.iter().all(|&value| !function[value].op.is_observable());
    let returns_idly = |start: Block| {
        let next = |&block: &Block| {
            if let Terminator::Jump(edge) = &function[block].terminator { Some(edge.to) } else { None }
        };
        let mut way = std::iter::successors(Some(start), next).take(MOST_STEPS).take_while(|&block| is_idle(block));
        way.any(|block| matches!(function[block].terminator, Terminator::Return(_)))
    };
    let (mut bounds, mut block) = (Vec::new(), Function::ENTRY);
    for _ in 0..MOST_STEPS {
        let Terminator::Branch(test, edges) = &function[block].terminator else { break };
        let Some(leaves) = edges.iter().position(|edge| is_idle(block) && returns_idly(edge.to)) else { break };
        add_bounds(function, (*test, leaves == 1), &mut bounds, MOST_STEPS / 2);
        block = edges[1 - leaves].to;
    }
    bounds
}

fn add_bounds(function: &Function, (test, outcome): (Value, bool), bounds: &mut Vec<Bound>, depth: usize) {
    let inst = &function[test];
    let dimension = |id: Value| {
        // Ids are not negative, so either extension keeps them.
        let is_extended = matches!(function[id].op, Op::Cast(Cast::Sext | Cast::Zext));
        let id = if is_extended { function[id].args[0] } else { id };
        if let Op::Query(Query::GlobalId, dimension) = function[id].op { Some(dimension) } else { None }
    };
    match inst.op {
        _ if depth == 0 => {}
        Op::Binary(op) if op == if outcome { BinaryOp::And } else { BinaryOp::Or } => {
            inst.args.iter().for_each(|&part| add_bounds(function, (part, outcome), bounds, depth - 1));
        }
        Op::Binary(BinaryOp::Xor) if function.as_const(inst.args[1]) == Some(1) => {
            add_bounds(function, (inst.args[0], !outcome), bounds, depth - 1);
        }
        Op::Compare(condition) => bounds.extend((0..2).filter_map(|side| {
            Some(Bound { dimension: dimension(inst.args[side])?, condition, side, limit: inst.args[1 - side], outcome })
        })),
        _ => {}
    }
}

impl Bound {
    /// The dimension, and a range that holds all ids along it that pass.
    pub fn passing(&self, function: &Function, inputs: Inputs) -> Option<(usize, Range<u64>)> {
        use Condition::*;
        let (ty, bits) =
            (function.ty(self.limit).scalar, evaluate(function, self.limit, &|it| inputs.shared(function, it))?);
        let limit = if matches!(self.condition, SLt | SLe) { i128::from(ty.signed(bits)) } else { i128::from(bits) };
        // The first id for which the outcome differs from that of the ids below.
        let turn = limit + i128::from(matches!(self.condition, SLe | ULe) == (self.side == 0));
        let [start, end] = match self.condition {
            SLt | SLe | ULt | ULe if self.outcome == (self.side == 0) => [0, turn],
            SLt | SLe | ULt | ULe => [turn, i128::MAX],
            Eq | Ne if self.outcome == (self.condition == Eq) => [limit, limit + 1],
            _ => return None,
        };
        let [start, end] = [start, end].map(|id| id.clamp(0, i128::from(LARGEST_NARROW_ID) + 1) as u64);
        Some((self.dimension.into(), start..end))
    }
}
