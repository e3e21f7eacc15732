//! How many bits of an integer in a legal function can matter.

use oxcl_ir::{BinaryOp, Cast, Function, Op, Value};

const DEPTH: u32 = 4;

/// Every lane, read as unsigned, is below two to this power.
pub fn unsigned_bits(function: &Function, value: Value) -> u32 {
    bound(function, value, DEPTH)
}

/// Every lane is the sign extension of this many bits.
pub fn signed_bits(function: &Function, value: Value) -> u32 {
    let inst = &function[value];
    let width = inst.ty.scalar.bits();
    let of_number = |bits: u64| {
        let number = inst.ty.scalar.signed(bits);
        65 - (number ^ number >> 63).leading_zeros()
    };
    match &inst.op {
        Op::Const(bits) => of_number(*bits),
        Op::ConstLanes(lanes) => lanes.iter().map(|&bits| of_number(bits)).fold(1, u32::max),
        Op::Cast(Cast::Sext) => function.ty(inst.args[0]).scalar.bits(),
        Op::Splat => signed_bits(function, inst.args[0]),
        Op::Binary(BinaryOp::AShr) => width - function.as_const(inst.args[1]).map_or(0, |count| count as u32 % width),
        _ => width.min(unsigned_bits(function, value) + 1),
    }
}

fn bound(function: &Function, value: Value, depth: u32) -> u32 {
    use BinaryOp::*;
    let inst = &function[value];
    let width = inst.ty.scalar.bits();
    let arg = |index: usize| bound(function, inst.args[index], depth - 1);
    let count = || function.as_const(inst.args[1]).map(|count| count as u32 % width);
    let bits = match &inst.op {
        Op::Const(bits) => 64 - bits.leading_zeros(),
        Op::ConstLanes(lanes) => 64 - lanes.iter().fold(0, |all, lane| all | lane).leading_zeros(),
        Op::Cast(Cast::Zext) => function.ty(inst.args[0]).scalar.bits(),
        _ if depth == 0 => width,
        Op::Splat => arg(0),
        Op::Select => arg(1).max(arg(2)),
        Op::Binary(And | UMin) => arg(0).min(arg(1)),
        Op::Binary(Or | Xor | UMax) => arg(0).max(arg(1)),
        Op::Binary(SMax) => arg(0).max(arg(1)).min(if arg(1) < width { width - 1 } else { width }),
        Op::Binary(SMin) if arg(0).max(arg(1)) < width => arg(0).min(arg(1)),
        Op::Binary(Add) => arg(0).max(arg(1)) + 1,
        Op::Binary(Mul) => arg(0) + arg(1),
        Op::Binary(Shl) => count().map_or(width, |count| arg(0) + count),
        Op::Binary(LShr) => arg(0).saturating_sub(count().unwrap_or(0)),
        _ => width,
    };
    bits.min(width)
}
