//! What the lane-wise operations mean, on the bits of one lane: the constant folder, and the tests' reference.

use half::f16;

use crate::{BinaryOp, Cast, Condition, Op, Scalar, UnaryOp};

/// The result of `op` on operands of type `from`, or `None` where it is unspecified or depends on the CPU.
pub fn lane(op: &Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Unary(op), &[a]) => unary(*op, from, a),
        (Op::Binary(op), &[a, b]) if op.is_float() => float_binary(*op, from, a, b),
        (Op::Binary(op), &[a, b]) => int_binary(*op, from, a, b),
        (Op::Fma, &[a, b, c]) if from == Scalar::F32 => {
            let [a, b, c] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
            libm::fmaf(a, b, c).to_bits().into()
        }
        (Op::Fma, &[a, b, c]) if from == Scalar::F64 => {
            libm::fma(f64::from_bits(a), f64::from_bits(b), f64::from_bits(c)).to_bits()
        }
        (Op::Compare(condition), &[a, b]) => compare(*condition, from, a, b).into(),
        (Op::Select, &[condition, a, b]) => [b, a][condition as usize],
        (Op::Cast(kind), &[a]) => cast(*kind, from, to, a)?,
        _ => return None,
    };
    Some(bits & to.ones())
}

/// Reads a float of any size exactly.
pub fn float_value(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn is_denormal(ty: Scalar, bits: u64) -> bool {
    match ty {
        Scalar::F32 => f32::from_bits(bits as u32).is_subnormal(),
        Scalar::F64 => f64::from_bits(bits).is_subnormal(),
        _ => false,
    }
}

/// Rounds to a float of any size, once.
pub fn float_bits(ty: Scalar, number: f64) -> u64 {
    match ty {
        Scalar::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Keeps inexactness in the last bit, so that a second, coarser rounding is still right.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > number.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

fn unary(op: UnaryOp, ty: Scalar, a: u64) -> u64 {
    let through = |function: fn(f64) -> f64| float_bits(ty, function(float_value(ty, a)));
    match op {
        UnaryOp::Abs => ty.signed(a).unsigned_abs(),
        UnaryOp::Clz => (a.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::Ctz => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => a.count_ones().into(),
        UnaryOp::FNeg => a ^ ty.sign_bit(),
        UnaryOp::FAbs => a & !ty.sign_bit(),
        UnaryOp::Sqrt => through(f64::sqrt),
        UnaryOp::Floor => through(f64::floor),
        UnaryOp::Ceil => through(f64::ceil),
        UnaryOp::Trunc => through(f64::trunc),
        UnaryOp::Rint => through(f64::round_ties_even),
    }
}

/// A double has over twice a float's digits, so rounding through it gives the same result as rounding once.
fn float_binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> u64 {
    let (x, y) = (float_value(ty, a), float_value(ty, b));
    match op {
        BinaryOp::FAdd => float_bits(ty, x + y),
        BinaryOp::FSub => float_bits(ty, x - y),
        BinaryOp::FMul => float_bits(ty, x * y),
        BinaryOp::FDiv => float_bits(ty, x / y),
        BinaryOp::FMin => [b, a][usize::from(x < y)],
        _ => [b, a][usize::from(x > y)],
    }
}

fn int_binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    let (x, y) = (ty.signed(a), ty.signed(b));
    let count = (b % u64::from(ty.bits())) as u32;
    let signed_divisor = if y == 0 { 1 } else { y };
    match op {
        Add | PtrAdd => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SMulHi => ((i128::from(x) * i128::from(y)) >> ty.bits()) as u64,
        UMulHi => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        SDiv => x.wrapping_div(signed_divisor) as u64,
        UDiv => a / b.max(1),
        SRem => x.wrapping_rem(signed_divisor) as u64,
        URem => a % b.max(1),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        LShr => a >> count,
        AShr => (x >> count) as u64,
        Rotl => a << count | a >> ((ty.bits() - count) % ty.bits()),
        SMin => x.min(y) as u64,
        SMax => x.max(y) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        FAdd | FSub | FMul | FDiv | FMin | FMax => unreachable!("{op} is not an integer operation"),
    }
}

fn compare(condition: Condition, ty: Scalar, a: u64, b: u64) -> bool {
    match condition {
        Condition::Eq => a == b,
        Condition::Ne => a != b,
        Condition::SLt => ty.signed(a) < ty.signed(b),
        Condition::SLe => ty.signed(a) <= ty.signed(b),
        Condition::ULt => a < b,
        Condition::ULe => a <= b,
        Condition::FEq => float_value(ty, a) == float_value(ty, b),
        Condition::FNe => float_value(ty, a) != float_value(ty, b),
        Condition::FLt => float_value(ty, a) < float_value(ty, b),
        Condition::FLe => float_value(ty, a) <= float_value(ty, b),
    }
}

fn cast(kind: Cast, from: Scalar, to: Scalar, a: u64) -> Option<u64> {
    let int_to_float = |number: i128| match to {
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => float_bits(to, number as f64),
    };
    let float_to_int = |lowest: i128| {
        let number = float_value(from, a);
        let range = lowest..=lowest + i128::from(to.ones());
        (!number.is_nan() && range.contains(&(number as i128))).then_some(number as i128 as u64)
    };
    match kind {
        Cast::Narrow | Cast::Zext => Some(a),
        Cast::Sext => Some(from.signed(a) as u64),
        Cast::FloatToSint => float_to_int(-i128::from(to.sign_bit())),
        Cast::FloatToUint => float_to_int(0),
        Cast::SintToFloat => Some(int_to_float(from.signed(a).into())),
        Cast::UintToFloat => Some(int_to_float(a.into())),
        Cast::FloatToFloat => Some(float_bits(to, float_value(from, a))),
    }
}
