//! Division by a constant as a multiplication, after Granlund and Montgomery. It is exact for every dividend.

use oxcl_ir::{BinaryOp, BinaryOp::*, Builder, Value};

use crate::rewrite::simplify::Simplifier;

pub(crate) fn by_constant(out: &mut Simplifier, op: BinaryOp, dividend: Value, divisor: Value) -> Option<Value> {
    let bits = out.function().as_const(divisor).filter(|&bits| bits > 1)?;
    let quotient = match op {
        UDiv | URem if !bits.is_power_of_two() => unsigned(out, dividend, bits),
        SDiv | SRem => signed(out, dividend, out.ty(divisor).scalar.signed(bits)),
        _ => return None,
    };
    if matches!(op, UDiv | SDiv) {
        return Some(quotient);
    }
    let multiple = out.binary(Mul, quotient, divisor);
    Some(out.binary(Sub, dividend, multiple))
}

/// The multiplier for dividends of up to `bits` bits, without the bits that do not fit, and the shift after it.
fn reciprocal(divisor: u64, bits: u32) -> (i64, i64) {
    let log = (divisor - 1).ilog2() + 1;
    // Taking the divisor off first keeps the numerator within 128 bits.
    let excess = (((1_u128 << log) - u128::from(divisor)) << bits) / u128::from(divisor);
    (((1 << bits) + excess + 1) as i64, i64::from(log) - 1)
}

fn unsigned(out: &mut Simplifier, dividend: Value, divisor: u64) -> Value {
    let is_small = out.is_unsigned(dividend);
    let (multiplier, shift) = reciprocal(divisor, out.ty(dividend).scalar.bits() - u32::from(is_small));
    let mut high = out.binary_imm(UMulHi, dividend, multiplier);
    if !is_small {
        let gap = out.binary(Sub, dividend, high);
        let half = out.binary_imm(LShr, gap, 1);
        high = out.binary(Add, high, half);
    }
    out.binary_imm(LShr, high, shift)
}

fn signed(out: &mut Simplifier, dividend: Value, divisor: i64) -> Value {
    let (ty, size) = (out.ty(dividend), divisor.unsigned_abs());
    let sign = out.binary_imm(AShr, dividend, (ty.scalar.bits() - 1).into());
    let quotient = if size.is_power_of_two() {
        let bias = out.binary_imm(And, sign, (size - 1) as i64);
        let biased = out.binary(Add, dividend, bias);
        out.binary_imm(AShr, biased, size.ilog2().into())
    } else {
        let (multiplier, shift) = reciprocal(size, ty.scalar.bits() - 1);
        let high = out.binary_imm(SMulHi, dividend, multiplier);
        let corrected = out.binary(Add, high, dividend);
        let floor = out.binary_imm(AShr, corrected, shift);
        out.binary(Sub, floor, sign)
    };
    if divisor > 0 {
        return quotient;
    }
    let zero = out.int(ty, 0);
    out.binary(Sub, zero, quotient)
}

#[cfg(test)]
mod tests {
    use oxcl_ir::{Op, Scalar, Type, eval};

    use super::*;

    #[test]
    fn agrees_with_division() {
        let mut random = fastrand::Rng::with_seed(1);
        for ty in [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64] {
            let mut number = || match random.u8(..4) {
                0 => ty.sign_bit().wrapping_add_signed(random.i64(-2..3)) & ty.ones(),
                1 => (random.u64(..) >> random.u32(..64)).wrapping_neg() & ty.ones(),
                _ => (random.u64(..) & ty.ones()) >> random.u32(..ty.bits()),
            };
            for op in [UDiv, URem, SDiv, SRem].repeat(2000) {
                let (a, b) = (number(), number());
                let mut out = Simplifier::new(&[], Type::VOID);
                let [dividend, divisor] = [a, b].map(|bits| out.int(ty.into(), bits as i64));
                if let Some(result) = by_constant(&mut out, op, dividend, divisor) {
                    let expected = eval::lane(&Op::Binary(op), ty, ty, &[a, b]);
                    assert_eq!(out.function().as_const(result), expected, "{op}.{ty} {a}, {b}");
                }
            }
        }
    }
}
