//! Constants of 128 bits. Their two halves are held like the lanes of a vector, the low one first.

use super::Checker;
use crate::source::Loc;
use crate::tree::{Expr, ExprKind};
use crate::types::{Scalar, Type};
use oxcl_ir::{BinaryOp, Cast, Condition, Op, UnaryOp, eval};

/// `None` for a division by zero.
fn binary(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    use BinaryOp::*;
    let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
    Some(match op {
        SDiv | SRem | UDiv | URem if b == 0 => return None,
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv => a.wrapping_div(b),
        SRem => a.wrapping_rem(b),
        UDiv => (x / y).cast_signed(),
        URem => (x % y).cast_signed(),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.wrapping_shl(b as u32),
        AShr => a.wrapping_shr(b as u32),
        LShr => x.wrapping_shr(b as u32).cast_signed(),
        _ => return None,
    })
}

fn compare(condition: Condition, a: i128, b: i128) -> Option<bool> {
    Some(match condition {
        Condition::Eq => a == b,
        Condition::Ne => a != b,
        Condition::SLt => a < b,
        Condition::SLe => a <= b,
        Condition::ULt => a.cast_unsigned() < b.cast_unsigned(),
        Condition::ULe => a.cast_unsigned() <= b.cast_unsigned(),
        _ => return None,
    })
}

/// `None` out of range.
fn from_float(number: f64, signed: bool) -> Option<i128> {
    let (whole, limit) = (number.trunc(), -(i128::MIN as f64));
    match signed {
        true => (-limit..limit).contains(&whole).then_some(whole as i128),
        false => (0.0..2.0 * limit).contains(&whole).then_some((whole as u128).cast_signed()),
    }
}

/// Rounds once: whatever a half can hold, a double holds exactly.
fn to_float(value: i128, signed: bool, to: Scalar) -> f64 {
    match (to, signed) {
        (Scalar::Float, true) => (value as f32).into(),
        (Scalar::Float, false) => (value.cast_unsigned() as f32).into(),
        (_, true) => value as f64,
        (_, false) => value.cast_unsigned() as f64,
    }
}

impl<'a> Checker<'_, 'a> {
    /// The low bits of `value`, as an integer of any size.
    pub fn integer(&self, scalar: Scalar, value: i128, loc: Loc) -> Expr<'a> {
        match scalar.is_int128() {
            true => self.constant_lanes(scalar.into(), &[value as u64, (value >> 64) as u64], loc),
            false => self.constant(scalar, value as u64, loc),
        }
    }

    /// Folds an operation on constants whose operands or result have 128 bits.
    pub(super) fn fold_int128(&self, op: &Op, operands: &[Expr<'a>], ty: Type<'a>, loc: Loc) -> Option<Expr<'a>> {
        let (to, first) = (ty.scalar()?, operands.first()?);
        let (a, b) = (first.integer_constant(), operands.last()?.integer_constant());
        let value = match *op {
            Op::Binary(op) => binary(op, a?, b?)?,
            Op::Compare(condition) => compare(condition, a?, b?)?.into(),
            Op::Unary(UnaryOp::Clz) => a?.leading_zeros().into(),
            Op::Unary(UnaryOp::Ctz) => a?.trailing_zeros().into(),
            Op::Unary(UnaryOp::Popcount) => a?.count_ones().into(),
            Op::Cast(Cast::Narrow | Cast::Zext | Cast::Sext) => a?,
            Op::Cast(Cast::FloatToSint | Cast::FloatToUint) => {
                from_float(eval::float_value(first.ty.ir().scalar, first.constant_lane(0)?), to.is_signed())?
            }
            Op::Cast(cast) => return Some(self.float(to, to_float(a?, cast == Cast::SintToFloat, to), loc)),
            _ => return None,
        };
        Some(self.integer(to, value, loc))
    }

    /// A 128-bit constant as `long` or `ulong`, if that keeps its value; anything else as it is. This is for the places
    /// where 128 bits are an error, as in `as_double(1ULL)`.
    pub fn narrowed_constant(&self, value: Expr<'a>) -> Expr<'a> {
        let (Some(scalar), Some(number)) = (value.ty.scalar(), value.integer_constant()) else { return value };
        let narrow = match scalar {
            _ if self.session.is_strict() => return value,
            Scalar::LongLong if Scalar::Long.holds(number) => Scalar::Long,
            Scalar::LongLong | Scalar::ULongLong if Scalar::ULong.holds(number) => Scalar::ULong,
            _ => return value,
        };
        self.node(ExprKind::Constant(number as u64), narrow.into(), value.loc)
    }
}
