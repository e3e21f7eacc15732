//! What the operators and built-ins give, on one lane. `None` is a result that OpenCL C leaves open.

use super::tree::{Atomic, Binary, Builtin, Compare, Fold};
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

pub fn builtin(name: Builtin, scalar: Scalar, args: &[u64]) -> Option<u64> {
    let (int, float) = (|index: usize| scalar.integer(args[index]), |index: usize| scalar.float(args[index]));
    let bits = scalar.bits();
    Some(match name {
        Builtin::Min => scalar.wrap(int(0).min(int(1))),
        Builtin::Max => scalar.wrap(int(0).max(int(1))),
        Builtin::Rotate => {
            let shifted = i128::from(args[0]) << (args[1] % u64::from(bits));
            scalar.wrap(shifted | shifted >> bits)
        }
        Builtin::MulHi => scalar.wrap(int(0).wrapping_mul(int(1)) >> bits),
        Builtin::AddSat => scalar.saturate(int(0) + int(1)),
        Builtin::Clz => (args[0].leading_zeros() - (64 - bits)).into(),
        Builtin::Ctz => args[0].trailing_zeros().min(bits).into(),
        Builtin::SubSat => scalar.saturate(int(0) - int(1)),
        Builtin::Hadd => scalar.wrap((int(0) + int(1)) >> 1),
        Builtin::Rhadd => scalar.wrap((int(0) + int(1) + 1) >> 1),
        Builtin::Abs => scalar.wrap(int(0).abs()),
        Builtin::AbsDiff => scalar.wrap((int(0) - int(1)).abs()),
        Builtin::Bitselect => args[0] & !args[2] | args[1] & args[2],
        Builtin::Popcount => args[0].count_ones().into(),
        Builtin::Fabs => scalar.round(float(0).abs()),
        Builtin::Floor => scalar.round(float(0).floor()),
        Builtin::Ceil => scalar.round(float(0).ceil()),
        Builtin::Trunc => scalar.round(float(0).trunc()),
        Builtin::Rint => scalar.round(float(0).round_ties_even()),
        Builtin::Round => scalar.round(float(0).round()),
        // Either of two zeros may be chosen, and a NaN has any sign.
        Builtin::Fmin | Builtin::Fmax if float(0) == float(1) && args[0] != args[1] => return None,
        Builtin::Copysign if float(1).is_nan() => return None,
        Builtin::Fmin => scalar.round(float(0).min(float(1))),
        Builtin::Fmax => scalar.round(float(0).max(float(1))),
        Builtin::Copysign => scalar.round(float(0).copysign(float(1))),
        Builtin::Fmod => scalar.round(float(0) % float(1)),
        // Its product may be rounded or not.
        Builtin::Mad => {
            let product = binary(Binary::Mul, scalar.times(1), args[0], args[1])?;
            let sum = binary(Binary::Add, scalar.times(1), product, args[2])?;
            builtin(Builtin::Fma, scalar, args).filter(|&fused| scalar.same(fused, sum))?
        }
        // Only that of a power of two is exact.
        Builtin::Log2 => {
            Some(float(0).log2().round()).filter(|log| log.exp2() == float(0)).map(|log| scalar.round(log))?
        }
        Builtin::Sqrt => scalar.round(float(0).sqrt()),
        Builtin::Fma if scalar == Scalar::Float => {
            libm::fmaf(float(0) as f32, float(1) as f32, float(2) as f32).to_bits().into()
        }
        Builtin::Fma => libm::fma(float(0), float(1), float(2)).to_bits(),
    })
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

/// The first operand, or the operation on both, in half precision and then as a float.
pub fn in_half(op: Option<Binary>, from: Scalar, a: u64, b: u64) -> Option<u64> {
    let rounded = |bits: u64| {
        let value = f64::from_bits(bits);
        // The value of the last of a half's eleven bits.
        let unit = f64::from_bits(bits & f64::INFINITY.to_bits()).clamp(2f64.powi(-14), 65536.0) / 1024.0;
        let nearest = (value / unit).round_ties_even() * unit;
        if nearest.abs() > 65504.0 { f64::INFINITY.copysign(value) } else { nearest }.to_bits()
    };
    let [a, b] = [a, b].map(|bits| convert(from, Scalar::Double, false, bits).map(rounded));
    // Sums and products of halves are exact as doubles.
    let result = op.map_or(a, |op| binary(op, Scalar::Double.times(1), a?, b?).map(rounded))?;
    convert(Scalar::Double, Scalar::Float, false, result)
}

/// The value that an atomic operation leaves in memory.
pub fn atomic(op: Atomic, scalar: Scalar, old: u64, operands: &[u64]) -> u64 {
    let operand = operands[0];
    match op {
        Atomic::Add => fold(Fold::Add, scalar, old, operand),
        Atomic::Sub => scalar.wrap(old.wrapping_sub(operand).into()),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
        Atomic::Min => fold(Fold::Min, scalar, old, operand),
        Atomic::Max => fold(Fold::Max, scalar, old, operand),
        Atomic::Xchg => operand,
        Atomic::Cmpxchg => [old, operands[1]][usize::from(old == operand)],
    }
}

/// One step of a reduction. Integers wrap.
pub fn fold(op: Fold, scalar: Scalar, a: u64, b: u64) -> u64 {
    match op {
        Fold::Add if scalar.is_float() => scalar.round(scalar.float(a) + scalar.float(b)),
        Fold::Mul if scalar.is_float() => scalar.round(scalar.float(a) * scalar.float(b)),
        Fold::Add => scalar.wrap(a.wrapping_add(b).into()),
        Fold::Mul => scalar.wrap(a.wrapping_mul(b).into()),
        Fold::Min => [a, b][usize::from(compare(Compare::Lt, scalar, b, a))],
        Fold::Max => [a, b][usize::from(compare(Compare::Gt, scalar, b, a))],
        Fold::And => a & b,
        Fold::Or => a | b,
        Fold::Xor => a ^ b,
    }
}

/// The reduction of nothing.
pub fn identity(op: Fold, scalar: Scalar) -> u64 {
    match op {
        Fold::Min if scalar.is_float() => scalar.round(f64::INFINITY),
        Fold::Max if scalar.is_float() => scalar.round(f64::NEG_INFINITY),
        Fold::Min => scalar.wrap(scalar.highest()),
        Fold::Max => scalar.wrap(scalar.lowest()),
        Fold::Mul => scalar.convert(1),
        Fold::And => scalar.wrap(-1),
        Fold::Add | Fold::Or | Fold::Xor => 0,
    }
}
