//! Rough costs of instructions, in simple operations. They steer choices, and no result depends on them.

use oxcl_ir::{BinaryOp::*, Block, Function, Inst, Op, Type, UnaryOp, Value};

use super::evaluate::Inputs;

/// What a machine's vector instructions cost.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// The 32-bit lanes of a register, for which the costs are given.
    pub lanes: u16,
    pub arithmetic: f32,
    /// An access to lanes that lie close together, but not side by side.
    pub shuffled_access: f32,
    pub gather: f32,
    pub scatter: f32,
    /// Of 64-bit integers.
    pub long_product: f32,
}

impl Costs {
    /// For choices that are the same on every machine.
    pub const TYPICAL: Self =
        Self { lanes: 8, arithmetic: 1.0, shuffled_access: 4.0, gather: 12.0, scatter: 16.0, long_product: 12.0 };
}

/// The machine and the launch that an estimate is for.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub costs: Costs,
    pub inputs: Option<Inputs<'a>>,
}

impl Model<'_> {
    pub(crate) const TYPICAL: Self = Self { costs: Costs::TYPICAL, inputs: None };
}

pub(crate) fn of(inst: &Inst) -> u32 {
    match inst.op {
        Op::Bitcast | Op::SlotAddress(_) | Op::VariableAddress(_) | Op::Query(..) | Op::Assert(_) => 0,
        Op::Binary(SDiv | UDiv | SRem | URem) => 16,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => 8,
        Op::Atomic(_, oxcl_ir::Space::Local) => 3,
        Op::Atomic(..) | Op::CallHost | Op::Printf | Op::Clock | Op::Trap | Op::Serve | Op::CallLanes(_) => 40,
        // Short functions are inlined.
        Op::Call(_) => 600,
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
