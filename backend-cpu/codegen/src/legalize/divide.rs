//! Integer division that never traps, and that runs on the float divider for vectors.
//!
//! A divisor of zero, and the -1 of `MIN / -1`, are first replaced by one. A truncated float quotient is exact if the
//! float has more digits than either operand, so the operands' known bits choose between `f32` and `f64`.

use oxcl_ir::BinaryOp::{self, *};
use oxcl_ir::{Args, Builder, Cast, Condition, Op, Scalar, UnaryOp, Value};

use super::Output;
use oxcl_ir::known_bits::{signed_bits, unsigned_bits};

impl Output {
    pub fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let (ty, signed) = (self.ty(a), matches!(op, SDiv | SRem));
        if ty.is_vector() && ty.scalar == Scalar::I64 {
            return self.divide_longs(op, a, b);
        }
        let mut is_special = self.compare_imm(Condition::Eq, b, 0);
        if signed && signed_bits(self.function(), a) == ty.scalar.bits() {
            let is_lowest = self.compare_imm(Condition::Eq, a, ty.scalar.sign_bit() as i64);
            let negates = self.compare_imm(Condition::Eq, b, -1);
            let overflows = self.binary(And, is_lowest, negates);
            is_special = self.binary(Or, is_special, overflows);
        }
        let one = self.int(ty, 1);
        let divisor = self.select(is_special, one, b);
        if !ty.is_vector() {
            return self.binary(op, a, divisor);
        }
        let width =
            |value| if signed { signed_bits(self.function(), value) } else { unsigned_bits(self.function(), value) };
        let quotient = self.divide_as_floats(a, divisor, signed, width(a).max(width(b)));
        if matches!(op, SDiv | UDiv) {
            return quotient;
        }
        let product = self.binary(Mul, quotient, divisor);
        self.binary(Sub, a, product)
    }

    /// Most are sizes and indices, which fit the fraction of a double. Others are divided lane by lane.
    fn divide_longs(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let either = self.binary(Or, a, b);
        let high_bits = self.binary_imm(LShr, either, 52);
        let fits = self.compare_imm(Condition::Eq, high_bits, 0);
        let all_fit = self.reduce_mask(&Op::All, &[fits], ty.lanes);
        let [quick, slow, done] = [false, true, false].map(|cold| self.add_inner_block(cold));
        self.branch(all_fit, quick.into(), slow.into());

        self.switch_to(quick);
        let power = self.float(ty.with_scalar(Scalar::F64), 2f64.powi(52));
        let (exponent, one) = (self.bitcast(power, ty), self.float(self.ty(power), 1.0));
        let [dividend, divisor] = [a, b].map(|long| {
            let bits = self.binary(Or, long, exponent);
            let raised = self.retype(bits, Scalar::F64);
            self.binary(FSub, raised, power)
        });
        let divisor = self.binary(FMax, divisor, one);
        let quotient = self.binary(FDiv, dividend, divisor);
        let mut result = self.unary(UnaryOp::Trunc, quotient);
        if matches!(op, SRem | URem) {
            let product = self.binary(FMul, result, divisor);
            result = self.binary(FSub, dividend, product);
        }
        let raised = self.binary(FAdd, result, power);
        let bits = self.bitcast(raised, ty);
        let result = self.binary(Xor, bits, exponent);
        self.jump(done, &[result]);

        self.switch_to(slow);
        let result = self.lane_by_lane(&[a, b], |out, args| out.divide(op, args[0], args[1]));
        self.jump(done, &[result]);
        self.switch_to(done);
        self.add_param(done, ty)
    }

    /// A quotient that is no integer is further from one than a float with more digits than `bits` can err.
    fn divide_as_floats(&mut self, a: Value, b: Value, signed: bool, bits: u32) -> Value {
        let (ty, float) = (self.ty(a), if bits < 24 { Scalar::F32 } else { Scalar::F64 });
        let is_signed = signed || bits < 32;
        let per_piece = self.piece_type(float, ty.lanes).lanes;
        let [dividends, divisors] = [a, b].map(|value| self.regroup(&[value], ty.lanes, per_piece));
        let quotients: Args = std::iter::zip(dividends, divisors)
            .map(|operands| {
                let [a, b] = <[Value; 2]>::from(operands).map(|value| self.int_to_float(value, is_signed, float));
                let quotient = self.binary(FDiv, a, b);
                self.cast(Cast::FloatToSint, quotient, Scalar::I32)
            })
            .collect();
        let quotient = self.concatenate(&quotients);
        if is_signed {
            return quotient;
        }
        // Only a divisor of one leaves a quotient that is too large for the signed conversion.
        let is_one = self.compare_imm(Condition::Eq, b, 1);
        self.select(is_one, a, quotient)
    }
}
