//! Rough costs of instructions, in simple operations.

use oxcl_ir::{BinaryOp::*, Block, Function, Inst, Op, UnaryOp};

pub(crate) fn of(inst: &Inst) -> u32 {
    match inst.op {
        Op::Bitcast | Op::SlotAddress(_) | Op::VariableAddress(_) | Op::Query(..) => 0,
        Op::Binary(SDiv | UDiv | SRem | URem) => 16,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => 8,
        Op::Atomic(_, oxcl_ir::Space::Local) => 3,
        Op::Atomic(..) | Op::CallHost | Op::Printf | Op::Call(_) | Op::CallLanes(_) => 40,
        _ => 1,
    }
}

/// The cost of a block, if it is within `budget` and may run when it need not.
pub(crate) fn of_speculating(function: &Function, block: Block, budget: u32) -> Option<u32> {
    function[block].insts.iter().try_fold(0, |sum, &value| {
        let sum = sum + of(&function[value]);
        (function[value].op.is_pure() && sum <= budget).then_some(sum)
    })
}
