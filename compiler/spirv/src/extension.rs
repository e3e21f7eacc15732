//! LLVM's optimiser writes an `int` index that came from a `size_t` as shifts or a mask of 64 bits. The vectoriser
//! reads strides through conversions, so those are put back.

use oxcl_ir::{BinaryOp, Builder, Cursor, Op, Scalar, Type, Value};

const DEEPEST_FORMULA: u32 = 3;

/// The value of `op` on these operands, if that extends an `i32`.
pub fn recover(out: &mut Cursor, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    let bits = out.function.as_const(b).filter(|_| out.ty(a) == Type::I64 && out.ty(b) == Type::I64)?;
    let (narrow, scale) = match (op, bits) {
        (BinaryOp::And, 0xffff_ffff) => (out.resize(a, Scalar::I32, false), 0),
        (BinaryOp::AShr | BinaryOp::LShr, ..=32) => (high_half(out, a, DEEPEST_FORMULA)?, 32 - bits),
        _ => return None,
    };
    let wide = out.resize(narrow, Scalar::I64, op == BinaryOp::AShr);
    Some(out.binary_imm(BinaryOp::Shl, wide, scale as i64))
}

/// The high 32 bits of a value whose low 32 are plainly zero.
fn high_half(out: &mut Cursor, value: Value, depth: u32) -> Option<Value> {
    let inst = out.function[value].clone();
    Some(match (inst.op, &inst.args[..]) {
        (Op::Const(bits), _) if bits as u32 == 0 => out.int(Type::I32, (bits >> 32) as i64),
        (Op::Binary(BinaryOp::Shl), &[a, count]) if let Some(count @ 32..64) = out.function.as_const(count) => {
            let low = out.resize(a, Scalar::I32, false);
            out.binary_imm(BinaryOp::Shl, low, count as i64 - 32)
        }
        (Op::Binary(BinaryOp::Mul), &[a, b]) if depth > 0 => {
            let mut halves = |high, low| Some((high_half(out, high, depth - 1)?, out.resize(low, Scalar::I32, false)));
            let (high, low) = halves(b, a).or_else(|| halves(a, b))?;
            out.binary(BinaryOp::Mul, low, high)
        }
        (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or)), &[a, b]) if depth > 0 => {
            let (a, b) = (high_half(out, a, depth - 1)?, high_half(out, b, depth - 1)?);
            out.binary(op, a, b)
        }
        _ => return None,
    })
}
