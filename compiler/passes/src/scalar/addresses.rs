//! Brings the constant part of an array index out to the end of its address, so that neighbouring accesses are seen
//! to share a base.

use oxcl_ir::{Args, BinaryOp::*, Builder, Cast, Function, Op, Scalar, Value};

use crate::rewrite::rebuild::rewrite;
use crate::rewrite::simplify::Simplifier;

const DEEPEST_INDEX: u32 = 5;
/// A larger constant may be there to make the index wrap.
const LARGEST_CONSTANT: u64 = 1 << 24;

/// `small_objects` says that no object has 2 GiB. A valid 32-bit index is then far from wrapping as a signed number.
pub(crate) fn separate_constants(function: &Function, small_objects: bool) -> Function {
    rewrite(function, &mut |out, inst, args| {
        matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)).then(|| {
            let mut args = Args::from_slice(args);
            args[0] = address(out, args[0], small_objects, DEEPEST_INDEX);
            out.emit(inst.op.clone(), &args, inst.ty)
        })
    })
}

fn address(out: &mut Simplifier, value: Value, small_objects: bool, depth: u32) -> Value {
    let Some([base, offset]) = out.operands(value, Op::Binary(PtrAdd)).filter(|_| depth > 0) else { return value };
    let base = address(out, base, small_objects, depth - 1);
    let (rest, constant) = split(out, offset, small_objects, DEEPEST_INDEX);
    if constant.unsigned_abs() > LARGEST_CONSTANT {
        return out.binary(PtrAdd, base, offset);
    }
    let indexed = out.binary(PtrAdd, base, rest);
    out.offset(indexed, constant)
}

/// Writes `value` as a sum of a value and a constant. `is_whole_index` holds while only scaling has been seen.
fn split(out: &mut Simplifier, value: Value, is_whole_index: bool, depth: u32) -> (Value, i64) {
    let (ty, args) = (out.ty(value), out.function()[value].args.clone());
    if let Some(constant) = out.function().as_signed(value) {
        return (out.int(ty, 0), constant);
    }
    let wrapped = |number: i64| ty.scalar.signed(number as u64);
    match out.function()[value].op {
        _ if depth == 0 => (value, 0),
        Op::Binary(op @ (Add | Sub)) => {
            let [(a, x), (b, y)] = [args[0], args[1]].map(|arg| split(out, arg, false, depth - 1));
            (out.binary(op, a, b), wrapped(if op == Add { x.wrapping_add(y) } else { x.wrapping_sub(y) }))
        }
        Op::Binary(op @ (Mul | Shl)) if let Some(amount) = out.function().as_signed(args[1]) => {
            let (rest, constant) = split(out, args[0], is_whole_index, depth - 1);
            let scaled = if op == Mul { constant.wrapping_mul(amount) } else { constant.wrapping_shl(amount as u32) };
            (out.binary(op, rest, args[1]), wrapped(scaled))
        }
        Op::Cast(Cast::Sext | Cast::Zext) if out.ty(args[0]).scalar == Scalar::I32 => {
            let (rest, constant) = split(out, args[0], false, depth);
            let cannot_wrap = out.is_unsigned(args[0]) && out.is_unsigned(rest) && constant >= 0;
            match (is_whole_index || cannot_wrap) && constant.unsigned_abs() <= LARGEST_CONSTANT {
                true => (out.cast(Cast::Sext, rest, ty.scalar), constant),
                false => (value, 0),
            }
        }
        _ => (value, 0),
    }
}
