//! The check that a function is in the [dialect](super) that the generators read.
//!
//! A selector trusts the dialect, and may emit wrong code for anything else. Dominance is left to the generators' own
//! verifiers.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::known_bits::unsigned_bits;
use oxcl_ir::{Condition, Function, Op, Scalar, Type, Value};

use super::{Target, UNDEFINED, container, shuffled_bytes};

/// The error names the first fault.
pub fn verify(function: &Function, target: Target) -> Result<(), String> {
    for block in Cfg::new(function).order {
        let data = &function[block];
        if let Some(value) = data.params.iter().chain(&data.insts).find(|&&value| !is_legal(function, value, target)) {
            return Err(format!("{value} is not legal"));
        }
        for edge in data.terminator.edges() {
            let type_of = |&value: &Value| function.ty(value);
            if !edge.args.iter().map(type_of).eq(function[edge.to].params.iter().map(type_of)) {
                return Err(format!("{block} passes the wrong types to {}", edge.to));
            }
        }
    }
    Ok(())
}

fn fits_register(ty: Type, target: Target) -> bool {
    let has_register = ty.scalar != Scalar::F16 && !(ty.scalar == Scalar::Bool && ty.is_vector());
    has_register && ty.lanes.is_power_of_two() && ty.bytes() <= target.vector_bytes
}

/// The type of the mask that governs a `ty`.
fn mask_for(ty: Type) -> Type {
    if ty.is_vector() { ty.with_scalar(container(ty.scalar).as_int()) } else { Type::BOOL }
}

fn is_legal(function: &Function, value: Value, target: Target) -> bool {
    let (inst, ty) = (&function[value], function.ty(value));
    let args: Vec<Type> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
    let is_wide = |ty: Type| container(ty.scalar) == ty.scalar;
    let is_arithmetic = args.iter().all(|&arg| arg == ty) && (is_wide(ty) || ty.is_vector() && target.narrow_lanes);
    let can_mask = |accessed: Type, mask: Type| {
        target.masked_memory
            && accessed.bytes() >= 16
            && mask == mask_for(accessed)
            && (is_wide(accessed) || target.complete)
    };
    let obeys_rule = match (&inst.op, &args[..]) {
        (Op::Binary(SDiv | UDiv | SRem | URem), _) => is_arithmetic && !ty.is_vector(),
        (Op::Binary(Shl | LShr | AShr), _) if ty.is_vector() => {
            let is_uniform = matches!(function[inst.args[1]].op, Op::Const(_) | Op::Splat);
            let is_wrapped = unsigned_bits(function, inst.args[1]) <= ty.scalar.bits().ilog2();
            is_arithmetic && is_wrapped && (is_uniform || target.lane_shifts && is_wide(ty))
        }
        (Op::Unary(_) | Op::Binary(_) | Op::Fma, _) => is_arithmetic,
        (Op::Compare(condition), &[a, b]) => {
            let is_basic = condition.is_float() || matches!(condition, Condition::Eq | Condition::SLt);
            a == b && is_wide(a) && ty == mask_for(a) && (is_basic || !a.is_vector() || target.complete)
        }
        (Op::Select, &[mask, a, b]) => a == ty && b == ty && is_wide(ty) && mask == mask_for(ty),
        (Op::Cast(_), &[a]) => a.lanes == ty.lanes,
        (Op::Bitcast, &[a]) => a.bytes() == ty.bytes(),
        (Op::Splat, &[a]) => a == ty.element(),
        (Op::Extract(lane), &[a]) => a.bytes() <= 16 && *lane < a.lanes && ty == a.element() && is_wide(ty),
        (Op::Insert(lane), &[a, b]) => a == ty && a.bytes() <= 16 && *lane < a.lanes && b == a.element(),
        (Op::Shuffle(picks), [_] | [_, _]) => {
            let available: u16 = args.iter().map(|arg| arg.lanes).sum();
            args.iter().all(|arg| arg.is_vector() && arg.scalar == ty.scalar)
                && picks.len() == ty.lanes.into()
                && picks.iter().all(|&pick| pick == UNDEFINED || pick < available)
                && moves_words_or_stays_in_groups(shuffled_bytes(function, value, picks))
        }
        (Op::MaskBits | Op::Any | Op::All, &[mask]) => mask.bytes() >= 16 && mask == mask_for(mask),
        (Op::Load(_), &[Type::PTR]) | (Op::Store(_), &[Type::PTR, _]) => true,
        (Op::Load(_), &[Type::PTR, mask]) | (Op::Gather(..), &[Type::PTR, _, mask]) => can_mask(ty, mask),
        (Op::Store(_), &[Type::PTR, stored, mask]) => can_mask(stored, mask),
        (Op::Scatter(..), &[Type::PTR, _, stored, mask]) => target.complete && can_mask(stored, mask),
        (Op::Param(_) | Op::Atomic(..) | Op::Fence | Op::Prefetch | Op::CallHost | Op::SlotAddress(_), _) => true,
        _ => false,
    };
    obeys_rule && args.iter().chain([&ty]).all(|&ty| fits_register(ty, target))
}

fn moves_words_or_stays_in_groups(bytes: [Option<(u8, u8)>; 64]) -> bool {
    let stays_in_groups = bytes.iter().zip(0..).all(|(pick, at)| pick.is_none_or(|(_, byte)| byte / 16 == at / 16));
    let is_word = |word: &[Option<(u8, u8)>]| {
        let mut starts = word.iter().zip(0..).filter_map(|(pick, at)| pick.map(|(operand, byte)| (operand, byte ^ at)));
        starts.next().is_none_or(|first| first.1 % 4 == 0 && starts.all(|start| start == first))
    };
    stays_in_groups || bytes.chunks(4).all(is_word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cross::Machine;

    #[test]
    fn what_a_selector_would_get_wrong_is_refused() {
        let check = |inst: &str| {
            let params = "v0: i64, v1: i32x8, v2: i64x4, v3: i8x32, v4: i32x4";
            let text = format!("function {{\nblock0({params}):\nv5 = {inst}\nreturn\n}}");
            verify(&text.parse().unwrap(), Machine::Avx2.target())
        };
        for (legal, illegal) in [
            ("load.i32x8<global> v0", "load.i32x16<global> v0"),
            ("load.i32x4<global> v0, v4", "load.i64x4<global> v0, v4"),
            ("select.i64x4 v2, v2, v2", "select.i64x4 v4, v2, v2"),
            ("shl.i32x8 v1, 31", "shl.i32x8 v1, v1"),
            ("slt.i32x8 v1, v1", "ult.i32x8 v1, v1"),
            ("extract.i32<3> v4", "extract.i32<3> v1"),
            ("shuffle.i8x4<16 17 18 19> v3", "shuffle.i8x4<17 18 19 20> v3"),
        ] {
            assert_eq!(check(legal), Ok(()), "{legal}");
            assert!(check(illegal).is_err(), "{illegal}");
        }
    }
}
