//! Resolves what is the same for every launch: whether the CPU fuses, and the entries of constant tables.

use oxcl_ir::{BinaryOp::*, Builder, Inst, Op, Space, Type, Value};

use crate::Program;
use crate::rewrite::simplify::Simplifier;

pub(crate) fn resolve_for_any_launch(
    program: &Program,
    has_fma: bool,
    out: &mut Simplifier,
    inst: &Inst,
    args: &[Value],
) -> Option<Value> {
    Some(match inst.op {
        Op::HasFma => out.int(Type::BOOL, has_fma.into()),
        Op::MulAdd if has_fma => out.emit(Op::Fma, args, inst.ty),
        Op::MulAdd => {
            let product = out.binary(FMul, args[0], args[1]);
            out.binary(FAdd, product, args[2])
        }
        Op::ImageFormat => out.load(Space::Constant.into(), args[0], Type::I32),
        _ => return read_constant(program, out, inst, args),
    })
}

pub(crate) fn table<'a>(program: &Program<'a>, symbol: &str) -> Option<&'a [u8]> {
    let variable = program.variable(symbol)?;
    (variable.space == Space::Constant && variable.relocations.is_empty()).then_some(&variable.initial)
}

pub(crate) fn read_constant(program: &Program, out: &mut Simplifier, inst: &Inst, args: &[Value]) -> Option<Value> {
    let (Op::Load(_), &[address]) = (&inst.op, args) else { return None };
    let (base, offset) = out.split_constant(address, PtrAdd).unwrap_or((address, 0));
    let Op::VariableAddress(symbol) = &out.function()[base].op else { return None };
    let bytes = table(program, symbol)?.get(offset as usize..)?.get(..inst.ty.bytes() as usize)?;
    Some(out.constant_from_bytes(inst.ty, bytes))
}
