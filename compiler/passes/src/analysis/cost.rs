//! Rough costs of instructions, in simple operations. They steer choices, and no result depends on them.

use oxcl_ir::{BinaryOp::*, Block, Function, Inst, Op, Type, UnaryOp, Value};

pub(crate) fn of(inst: &Inst) -> u32 {
    match inst.op {
        Op::Bitcast | Op::SlotAddress(_) | Op::VariableAddress(_) | Op::Query(..) | Op::Assert(_) => 0,
        Op::Binary(SDiv | UDiv | SRem | URem) => 16,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => 8,
        Op::Atomic(_, oxcl_ir::Space::Local) => 3,
        Op::Atomic(..) | Op::CallHost | Op::Printf | Op::Call(_) | Op::CallLanes(_) => 40,
        _ => 1,
    }
}

/// On the scalar path, which keeps the source's vectors.
pub(crate) fn alone(function: &Function, value: Value) -> f32 {
    match &function[value] {
        inst if inst.ty == Type::I64 && inst.op.is_pure() => 0.4,
        inst if matches!(inst.op, Op::Store(_)) => function.ty(inst.args[1]).bytes().div_ceil(32) as f32,
        inst => (of(inst) * inst.ty.bytes().div_ceil(32).max(1)) as f32,
    }
}

/// The cost of a block, if it is within `budget` and may run when it need not.
pub(crate) fn of_speculating(function: &Function, block: Block, budget: u32) -> Option<u32> {
    function[block].insts.iter().try_fold(0, |sum, &value| {
        let sum = sum + of(&function[value]);
        (function[value].op.is_pure() && sum <= budget).then_some(sum)
    })
}
