//! What the operators and built-ins give, on one lane. `None` is a result that OpenCL C leaves open.

use super::tree::{Atomic, Binary, Builtin, Compare};
use crate::number::{Number, Scalar};

pub fn binary(op: Binary, ty: Number, a: u64, b: u64) -> Option<u64> {
    let scalar = ty.scalar;
    if scalar.is_float() {
        // A double has over twice a float's digits, so rounding through it is the same as rounding once.
        let (a, b) = (scalar.float(a), scalar.float(b));
        return Some(scalar.round(match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            _ => return None,
        }));
    }
    let computed_as = if ty.lanes == 1 && ty.bytes() < 4 { Scalar::Int } else { scalar };
    let count = b % u64::from(computed_as.bits());
    let (a, b) = (scalar.integer(a), scalar.integer(b));
    let fits = |value: i128| !scalar.is_signed() || (computed_as.lowest()..=computed_as.highest()).contains(&value);
    let checked = |value: i128| fits(value).then_some(value);
    Some(scalar.wrap(match op {
        Binary::Add => checked(a + b)?,
        Binary::Sub => checked(a - b)?,
        Binary::Mul => checked(a.wrapping_mul(b))?,
        Binary::Div => checked(a.checked_div(b)?)?,
        Binary::Rem => a - b * checked(a.checked_div(b)?)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
    }))
}

pub fn compare(op: Compare, scalar: Scalar, a: u64, b: u64) -> bool {
    let order = if scalar.is_float() {
        scalar.float(a).partial_cmp(&scalar.float(b))
    } else {
        Some(scalar.integer(a).cmp(&scalar.integer(b)))
    };
    order.map_or(op == Compare::Ne, |order| match op {
        Compare::Eq => order.is_eq(),
        Compare::Ne => order.is_ne(),
        Compare::Lt => order.is_lt(),
        Compare::Le => order.is_le(),
        Compare::Gt => order.is_gt(),
        Compare::Ge => order.is_ge(),
    })
}

pub fn builtin(name: Builtin, scalar: Scalar, args: &[u64]) -> u64 {
    let (int, float) = (|index: usize| scalar.integer(args[index]), |index: usize| scalar.float(args[index]));
    let bits = scalar.bits();
    match name {
        Builtin::Min => scalar.wrap(int(0).min(int(1))),
        Builtin::Max => scalar.wrap(int(0).max(int(1))),
        Builtin::Rotate => {
            let shifted = i128::from(args[0]) << (args[1] % u64::from(bits));
            scalar.wrap(shifted | shifted >> bits)
        }
        Builtin::MulHi => scalar.wrap(int(0).wrapping_mul(int(1)) >> bits),
        Builtin::AddSat => scalar.saturate(int(0) + int(1)),
        Builtin::Clz => (args[0].leading_zeros() - (64 - bits)).into(),
        Builtin::Popcount => args[0].count_ones().into(),
        Builtin::Fabs => scalar.round(float(0).abs()),
        Builtin::Floor => scalar.round(float(0).floor()),
        Builtin::Sqrt => scalar.round(float(0).sqrt()),
        Builtin::Fma if scalar == Scalar::Float => {
            (float(0) as f32).mul_add(float(1) as f32, float(2) as f32).to_bits().into()
        }
        Builtin::Fma => float(0).mul_add(float(1), float(2)).to_bits(),
    }
}

pub fn convert(from: Scalar, to: Scalar, saturate: bool, bits: u64) -> Option<u64> {
    let integer = match (from.is_float(), to.is_float()) {
        (true, true) => return Some(to.round(from.float(bits))),
        (true, false) => from.float(bits) as i128,
        _ => from.integer(bits),
    };
    if saturate {
        return Some(to.saturate(integer));
    }
    let is_defined = !from.is_float() || (!from.is_nan(bits) && (to.lowest()..=to.highest()).contains(&integer));
    is_defined.then(|| to.convert(integer))
}

/// The value that an atomic operation leaves in memory.
pub fn atomic(op: Atomic, scalar: Scalar, old: u64, operands: &[u64]) -> u64 {
    let operand = operands[0];
    match op {
        Atomic::Add => scalar.wrap(old.wrapping_add(operand).into()),
        Atomic::Sub => scalar.wrap(old.wrapping_sub(operand).into()),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
        Atomic::Min => builtin(Builtin::Min, scalar, &[old, operand]),
        Atomic::Max => builtin(Builtin::Max, scalar, &[old, operand]),
        Atomic::Xchg => operand,
        Atomic::Cmpxchg => [old, operands[1]][usize::from(old == operand)],
    }
}
