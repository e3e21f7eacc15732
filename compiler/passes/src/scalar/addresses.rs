//! Brings the constant part of an array index out to the end of its address, so that neighbouring accesses are seen
//! to share a base: `a + 4 * sext(i + 1)` becomes `(a + 4 * sext(i)) + 4`.
//!
//! Sums and products wrap alike wherever the constant is added. An extension from 32 bits does not, so a constant
//! passes one for either of two reasons:
//!
//! - Known bits show that the sum does not wrap.
//! - Objects are small, and the extension is the whole offset from an [anchor](crate::analysis::anchors). A valid index
//!   is then far from wrapping as a signed number, even if the source read it as unsigned.
//!
//! In `chunk + zext(position + 1) - start`, neither holds: `position` may be anything. So the terms are first summed
//! in 32 bits, to `chunk + sext(position + 1 - start)`, which is the whole offset.
//!
//! Needs: a reducible function. Keeps: every address that is validly accessed. The result is canonical.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::{Args, BinaryOp::*, Builder, Cast, Claim, Function, Inst, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::anchors::{Anchors, SMALL_OFFSET, Sum, is_small_constant};
use crate::diagnostics::is_self_checking;
use crate::rewrite::rebuild::rewrite;
use crate::rewrite::simplify::Simplifier;
use crate::self_check;

const DEEPEST_INDEX: u32 = 5;

pub(crate) fn separate_constants(function: &Function, small_objects: bool) -> Function {
    let is_access = |inst: &Inst| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    let anchors = small_objects.then(|| Anchors::new(function, &Cfg::new(function), None));
    // Summing terms costs a little, so it is for arrays that gain. All their accesses must then have that form.
    let mut gains_from_summing = EntitySet::new();
    for Sum { start, terms } in
        function.insts().filter(|inst| is_access(inst)).map(|inst| Sum::of(function, inst.args[0]))
    {
        let is_large = |&&term: &&Value| !is_small(function, term, KnownBits::within(function, term, DEEPEST_INDEX));
        let is_sum = terms.iter().filter(is_large).count() > 1;
        if is_sum && terms.iter().any(|&term| has_constant_under_extension(function, term)) {
            gains_from_summing.insert(start);
        }
    }
    let mut done = FxHashMap::default();
    rewrite(function, &mut |out, inst, args| {
        is_access(inst).then(|| {
            let earlier = done.get(&(inst.args[0], args[0])).filter(|&&(_, block)| out.follows(block));
            let address = earlier.map(|&(address, _)| address).unwrap_or_else(|| {
                let start = Sum::of(function, inst.args[0]).start;
                let is_anchored = anchors.as_ref().is_some_and(|anchors| anchors.contains(start));
                let address = separated(out, args[0], is_anchored, gains_from_summing.contains(start));
                done.insert((inst.args[0], args[0]), (address, out.current_block()));
                address
            });
            if address != args[0] && is_self_checking() {
                self_check::assert(out, Claim::NoWrap, [address, args[0]], None);
            }
            let args: Args = [address].into_iter().chain(args[1..].iter().copied()).collect();
            out.emit(inst.op.clone(), &args, inst.ty)
        })
    })
}

fn is_small(function: &Function, offset: Value, known: KnownBits) -> bool {
    is_small_constant(function, offset) || known.max <= SMALL_OFFSET
}

/// An offset as an index and a small constant factor.
fn unscaled(function: &Function, offset: Value) -> (Value, i64) {
    let (mut index, mut scale) = (offset, 1_i64);
    while let (Op::Binary(op @ (Mul | Shl)), &[inner, amount]) = (&function[index].op, &function[index].args[..])
        && let Some(amount) = function.as_signed(amount)
        && let Some(product) = scale.checked_mul(if *op == Mul { amount } else { 1 << (amount & 63) })
        && (1..=SMALL_OFFSET).contains(&product.unsigned_abs())
    {
        (index, scale) = (inner, product);
    }
    (index, scale)
}

fn extended_word(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    (matches!(inst.op, Op::Cast(Cast::Sext | Cast::Zext)) && function.ty(inst.args[0]) == Type::I32)
        .then(|| inst.args[0])
}

fn has_constant_under_extension(function: &Function, offset: Value) -> bool {
    fn has_constant(function: &Function, value: Value, depth: u32) -> bool {
        let within = |&arg: &Value| depth > 0 && has_constant(function, arg, depth - 1);
        match function[value].op {
            Op::Binary(Add | Sub) => function[value].args.iter().any(within),
            Op::Binary(Mul | Shl) => {
                function.as_const(function[value].args[1]).is_some() && within(&function[value].args[0])
            }
            ref other => other.is_const(),
        }
    }
    extended_word(function, unscaled(function, offset).0)
        .is_some_and(|word| has_constant(function, word, DEEPEST_INDEX))
}

fn separated(out: &mut Simplifier, address: Value, is_anchored: bool, may_sum: bool) -> Value {
    let Sum { start, mut terms } = Sum::of(out.function(), address);
    let is_anchored = is_anchored && out.function()[start].op != Op::Binary(PtrAdd);
    let known = |term| if may_sum { KnownBits::default() } else { out.known_bits(term) };
    let large: Args = terms.iter().copied().filter(|&term| !is_small(out.function(), term, known(term))).collect();
    let whole = match large[..] {
        [only] if is_anchored => Some(only),
        [_, _, ..] if is_anchored && may_sum => {
            terms.retain(|term| !large.contains(term));
            terms.push(sum_in_32_bits(out, &large));
            terms.last().copied()
        }
        _ => None,
    };
    terms.into_iter().fold(start, |base, term| {
        let by_anchor = whole.filter(|&whole| whole == term).and_then(|whole| split_whole_offset(out, whole));
        match by_anchor.unwrap_or_else(|| split(out, term, DEEPEST_INDEX)) {
            // A larger constant may be there to make the index wrap.
            (_, constant) if constant.unsigned_abs() > SMALL_OFFSET => out.binary(PtrAdd, base, term),
            (rest, constant) => {
                let indexed = out.binary(PtrAdd, base, rest);
                out.offset(indexed, constant)
            }
        }
    })
}

/// Equals the sum of the offsets if that fits an `i32`.
fn sum_in_32_bits(out: &mut Simplifier, offsets: &[Value]) -> Value {
    let scaled: SmallVec<[_; 4]> = offsets.iter().map(|&offset| unscaled(out.function(), offset)).collect();
    let unit = 1 << scaled.iter().fold(0, |bits, (_, scale)| bits | scale).trailing_zeros();
    let sum = scaled.into_iter().fold(out.int(Type::I32, 0), |sum, (index, scale)| {
        let word = out.cast(Cast::Narrow, index, Scalar::I32);
        let units = out.binary_imm(Mul, word, scale / unit);
        out.binary(Add, sum, units)
    });
    let extended = out.cast(Cast::Sext, sum, Scalar::I64);
    out.binary_imm(Mul, extended, unit)
}

/// Like [`split`], for an offset that is known to be far from wrapping as an `i32`.
fn split_whole_offset(out: &mut Simplifier, offset: Value) -> Option<(Value, i64)> {
    let (index, scale) = unscaled(out.function(), offset);
    let (rest, constant) = split(out, extended_word(out.function(), index)?, DEEPEST_INDEX);
    let extended = out.cast(Cast::Sext, rest, Scalar::I64);
    Some((out.binary_imm(Mul, extended, scale), constant * scale))
}

/// Writes `value` as a sum of a value and a constant, exactly.
fn split(out: &mut Simplifier, value: Value, depth: u32) -> (Value, i64) {
    let (ty, args) = (out.ty(value), Args::from_slice(&out.function()[value].args));
    if let Some(constant) = out.function().as_signed(value) {
        return (out.int(ty, 0), constant);
    }
    let wrapped = |number: i64| ty.scalar.signed(number as u64);
    match out.function()[value].op {
        _ if depth == 0 => (value, 0),
        Op::Binary(op @ (Add | Sub)) => {
            let [(a, x), (b, y)] = [args[0], args[1]].map(|arg| split(out, arg, depth - 1));
            (out.binary(op, a, b), wrapped(if op == Add { x.wrapping_add(y) } else { x.wrapping_sub(y) }))
        }
        Op::Binary(op @ (Mul | Shl)) if let Some(amount) = out.function().as_signed(args[1]) => {
            let (rest, constant) = split(out, args[0], depth - 1);
            let scaled = if op == Mul { constant.wrapping_mul(amount) } else { constant.wrapping_shl(amount as u32) };
            (out.binary(op, rest, args[1]), wrapped(scaled))
        }
        Op::Cast(cast) if let Some(word) = extended_word(out.function(), value) => {
            let (rest, constant) = split(out, word, depth);
            let cannot_wrap = match cast {
                _ if !out.is_unsigned(rest) => false,
                Cast::Zext => constant >= 0 || out.is_unsigned(word),
                _ => constant <= 0 || out.is_unsigned(word),
            };
            if cannot_wrap { (out.cast(Cast::Zext, rest, ty.scalar), constant) } else { (value, 0) }
        }
        _ => (value, 0),
    }
}
