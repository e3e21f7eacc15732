//! Half-precision numbers, which are kept as their bits in 32-bit lanes and computed as floats.
//!
//! A float has over twice a half's digits, so rounding one operation's result through it is the same as rounding once.
//! That does not hold for a fused multiply-add or a double, which are rounded to odd first.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::{Args, Builder, Cast, Condition, Op, Scalar, UnaryOp, Value};

use super::Output;

const SIGN: i64 = 0x8000;
const INFINITY: i64 = 0x7c00;
const QUIET_NAN: i64 = 0x7e00;
const LEAST_NORMAL: i64 = 0x400;
/// How many more fraction bits a float has.
const EXTRA_BITS: i64 = 13;
/// The difference of the exponent biases, in the place of a float's exponent.
const REBIAS: i64 = (127 - 15) << 23;

impl Output {
    pub fn operate_on_halves(&mut self, op: &Op, args: &[Value]) -> Value {
        match op {
            Op::Unary(UnaryOp::FNeg) => return self.binary_imm(Xor, args[0], SIGN),
            Op::Unary(UnaryOp::FAbs) => return self.binary_imm(And, args[0], SIGN - 1),
            _ => {}
        }
        let floats: Args = args.iter().map(|&arg| self.half_to_float(arg)).collect();
        if matches!(op, Op::Fma | Op::MulAdd) {
            return self.fuse_halves(&floats);
        }
        let result = self.operate(op, Scalar::F32, &floats);
        if matches!(op, Op::Compare(_)) { result } else { self.float_to_half(result) }
    }

    /// In doubles the product is exact, and so is every sum that lies near a tie.
    fn fuse_halves(&mut self, floats: &[Value]) -> Value {
        let ty = self.ty(floats[0]);
        let [a, b, c] = [0, 1, 2].map(|index| self.convert(Cast::FloatToFloat, &[floats[index]], ty, Scalar::F64));
        let sums: Args =
            (0..a.len()).map(|at| self.operate(&Op::MulAdd, Scalar::F64, &[a[at], b[at], c[at]])).collect();
        self.convert(Cast::FloatToFloat, &sums, ty.with_scalar(Scalar::F64), Scalar::F16)[0]
    }

    pub fn half_to_float(&mut self, half: Value) -> Value {
        if self.target.half_conversions {
            let packed = self.pack(half, Scalar::I16);
            return self.cast(Cast::FloatToFloat, packed, Scalar::F32);
        }
        let magnitude = self.binary_imm(And, half, SIGN - 1);
        let placed = self.binary_imm(Shl, magnitude, EXTRA_BITS);
        let [normal, special] = [REBIAS, 2 * REBIAS].map(|bias| self.binary_imm(Add, placed, bias));
        let count = self.cast(Cast::SintToFloat, magnitude, Scalar::F32);
        let unit = self.float(self.ty(count), 2f64.powi(-24));
        let subnormal = self.binary(FMul, count, unit);
        let subnormal = self.retype(subnormal, Scalar::I32);
        let [is_finite, is_tiny] = [INFINITY, LEAST_NORMAL].map(|end| self.compare_imm(Condition::SLt, magnitude, end));
        let bits = self.select(is_finite, normal, special);
        let bits = self.select(is_tiny, subnormal, bits);
        let sign = self.binary_imm(And, half, SIGN);
        let sign = self.binary_imm(Shl, sign, 16);
        let bits = self.binary(Or, bits, sign);
        self.retype(bits, Scalar::F32)
    }

    /// Rounds floats or doubles once.
    pub fn float_to_half(&mut self, number: Value) -> Value {
        let float = if self.ty(number).scalar == Scalar::F64 { self.round_to_odd(number) } else { number };
        if self.target.half_conversions {
            let packed = self.cast(Cast::FloatToFloat, float, Scalar::I16);
            return self.cast(Cast::Zext, packed, Scalar::I32);
        }
        let (bits, size) = (self.retype(float, Scalar::I32), self.unary(UnaryOp::FAbs, float));
        let magnitude = self.retype(size, Scalar::I32);
        let kept = self.binary_imm(LShr, magnitude, EXTRA_BITS);
        let is_odd = self.binary_imm(And, kept, 1);
        let raised = self.binary_imm(Add, magnitude, (1 << (EXTRA_BITS - 1)) - 1 - REBIAS);
        let raised = self.binary(Add, raised, is_odd);
        let normal = self.binary_imm(LShr, raised, EXTRA_BITS);
        let infinity = self.int(self.ty(bits), INFINITY);
        let normal = self.operate(&Op::Binary(UMin), Scalar::I32, &[normal, infinity]);
        // The last place of a float near one half is that of a subnormal half, so the sum does the rounding.
        let one_half = self.float(self.ty(float), 0.5);
        let sum = self.binary(FAdd, size, one_half);
        let sum = self.retype(sum, Scalar::I32);
        let subnormal = self.binary_imm(Sub, sum, 0.5f32.to_bits().into());
        let is_tiny = self.compare_imm(Condition::SLt, magnitude, (LEAST_NORMAL << EXTRA_BITS) + REBIAS);
        let half = self.select(is_tiny, subnormal, normal);
        let (is_nan, nan) = (self.compare(Condition::FNe, float, float), self.int(self.ty(bits), QUIET_NAN));
        let half = self.select(is_nan, nan, half);
        let sign = self.binary_imm(LShr, bits, 16);
        let sign = self.binary_imm(And, sign, SIGN);
        self.binary(Or, half, sign)
    }

    /// Narrows doubles, keeping inexactness in a float's last bit so that a second rounding is still right.
    fn round_to_odd(&mut self, double: Value) -> Value {
        const DROPPED: i64 = (1 << 29) - 1;
        let bits = self.retype(double, Scalar::I64);
        let dropped = self.binary_imm(And, bits, DROPPED);
        let carry = self.binary_imm(Add, dropped, DROPPED);
        let sticky = self.binary(Or, bits, carry);
        let short = self.binary_imm(And, sticky, !DROPPED);
        let short = self.retype(short, Scalar::F64);
        self.cast(Cast::FloatToFloat, short, Scalar::F32)
    }
}
