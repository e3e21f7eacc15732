//! Identities of integer and floating-point arithmetic. None changes a result's bits.

use oxcl_ir::{BinaryOp, BinaryOp::*, Builder, Cast, Op, Scalar, UnaryOp, Value, eval};

use super::Simplifier;

impl Simplifier {
    pub(super) fn simplify_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        match op {
            UnaryOp::FNeg => self.operands(a, Op::Unary(op)).map(|[inner]| inner),
            UnaryOp::FAbs => self.operands::<1>(a, Op::Unary(op)).map(|_| a),
            UnaryOp::Abs => self.is_unsigned(a).then_some(a),
            _ => None,
        }
    }

    pub(super) fn simplify_mul_add(&mut self, a: Value, b: Value, c: Value) -> Option<Value> {
        match self.float_constant(b)? {
            1.0 => Some(self.binary(FAdd, a, c)),
            -1.0 => Some(self.binary(FSub, c, a)),
            _ => None,
        }
    }

    fn float_constant(&self, value: Value) -> Option<f64> {
        self.function.as_const(value).map(|bits| eval::float_value(self.ty(value).scalar, bits))
    }

    pub(super) fn simplify_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if op.is_float() {
            return self.simplify_float(op, a, b);
        }
        let with_constant = self.function.as_const(b).and_then(|bits| self.with_constant(op, a, b, bits));
        with_constant.or_else(|| self.with_any_operands(op, a, b)).or_else(|| self.in_narrower_type(op, a, b))
    }

    fn simplify_float(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let is_power_of_two = |number: f64| number.to_bits() << 12 == 0 && (1e-4..1e4).contains(&number.abs());
        match (op, self.float_constant(b)) {
            (FMul | FDiv, Some(1.0)) => Some(a),
            (FDiv, Some(divisor)) if is_power_of_two(divisor) => {
                let inverse = self.float(ty, 1.0 / divisor);
                Some(self.binary(FMul, a, inverse))
            }
            (FAdd | FSub, _) => {
                let [negated] = self.operands(b, Op::Unary(UnaryOp::FNeg))?;
                Some(self.binary(if op == FAdd { FSub } else { FAdd }, a, negated))
            }
            _ => None,
        }
    }

    /// `value` as an operand and a constant, if it is this operation on those.
    pub fn split_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        let [a, b] = self.operands(value, Op::Binary(op))?;
        Some((a, self.function.as_const(b)?))
    }

    fn with_constant(&mut self, op: BinaryOp, a: Value, b: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(a);
        let (ones, width) = (ty.scalar.ones(), u64::from(ty.scalar.bits()));
        let known_bits = self.known_bits(a);
        let possible_bits = u64::MAX.checked_shr(known_bits.max.leading_zeros()).unwrap_or(0)
            & u64::MAX.checked_shl(known_bits.zeros).unwrap_or(0);
        let log = i64::from(bits.trailing_zeros());
        Some(match op {
            Add | PtrAdd | Sub | Or | Xor | Shl | LShr | AShr | Rotl | UMax if bits == 0 => a,
            Mul | And | UMin | UMulHi | SMulHi if bits == 0 => b,
            Mul | SDiv | UDiv if bits <= 1 => a,
            SRem | URem if bits <= 1 => self.int(ty, 0),
            Or if bits == ones => b,
            And if possible_bits & !bits == 0 => a,
            And if possible_bits & bits == 0 => self.int(ty, 0),
            Or | Xor if ty.scalar.is_int() && known_bits.zeros > 0 && possible_bits & bits == 0 && bits < 256 => {
                self.binary(Add, a, b)
            }
            Sub => self.binary_imm(Add, a, bits.wrapping_neg() as i64),
            Shl | LShr | AShr | Rotl if bits >= width => self.binary_imm(op, a, (bits % width) as i64),
            LShr if known_bits.max >> bits == 0 => self.int(ty, 0),
            UMin if known_bits.max <= bits => a,
            URem if known_bits.max < bits => a,
            SMin if self.is_unsigned(a) && ty.scalar.signed(bits) >= known_bits.max as i64 => a,
            SMax if self.is_unsigned(a) && ty.scalar.signed(bits) <= 0 => a,
            Mul if bits.is_power_of_two() => self.binary_imm(Shl, a, log),
            UDiv if bits.is_power_of_two() => self.binary_imm(LShr, a, log),
            URem if bits.is_power_of_two() => self.binary_imm(And, a, (bits - 1) as i64),
            Xor if ty.scalar == Scalar::Bool
                && let Some(opposite) = self.opposite_comparison(a) =>
            {
                opposite
            }
            Add | PtrAdd | Mul | And | Or | Xor | SMin | SMax | UMin | UMax => {
                let (inner, first) = self.split_constant(a, op)?;
                let merged = eval::lane(&Op::Binary(op), ty.scalar, ty.scalar, &[first, bits])?;
                self.binary_imm(op, inner, merged as i64)
            }
            Shl | LShr => {
                let (inner, first) = self.split_constant(a, op)?;
                if first + bits < width { self.binary_imm(op, inner, (first + bits) as i64) } else { self.int(ty, 0) }
            }
            _ => return None,
        })
    }

    fn with_any_operands(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let both_unsigned = self.is_unsigned(a) && self.is_unsigned(b);
        Some(match op {
            Sub | Xor if a == b => self.int(ty, 0),
            And | Or | SMin | SMax | UMin | UMax if a == b => a,
            And | Or if self.negated(a) == Some(b) || self.negated(b) == Some(a) => self.int(ty, -i64::from(op == Or)),
            Shl | LShr | AShr | Rotl if self.function.as_const(a) == Some(0) => a,
            Shl | LShr | AShr | Rotl
                if let Some((count, mask)) = self.split_constant(b, And)
                    && mask == u64::from(ty.scalar.bits() - 1) =>
            {
                self.binary(op, a, count)
            }
            // The steps of a tree.
            URem | SRem if self.known_bits(b).is_single_bit && (op == URem || self.is_unsigned(a)) => {
                let divisor = self.binary_imm(UMax, b, 1);
                let below = self.binary_imm(Add, divisor, -1);
                self.binary(And, a, below)
            }
            UDiv if self.known_bits(b).is_single_bit => {
                let count = self.unary(UnaryOp::Ctz, b);
                self.binary(LShr, a, count)
            }
            AShr if self.is_unsigned(a) => self.binary(LShr, a, b),
            SDiv if both_unsigned => self.binary(UDiv, a, b),
            SRem if both_unsigned => self.binary(URem, a, b),
            Sub if let Some([x, y]) = self.operands(a, Op::Binary(Add))
                && (x == b || y == b) =>
            {
                if x == b {
                    y
                } else {
                    x
                }
            }
            // The constant part of an address goes last, where an instruction can hold it.
            PtrAdd if self.function.as_const(b).is_none() => {
                let (base, index, bytes) = match (self.split_constant(a, PtrAdd), self.split_constant(b, Add)) {
                    (Some((base, bytes)), _) => (base, b, bytes),
                    (_, Some((index, bytes))) if i32::try_from(bytes as i64).is_ok() => (a, index, bytes),
                    _ => return None,
                };
                let indexed = self.binary(PtrAdd, base, index);
                self.offset(indexed, bytes as i64)
            }
            Sub if self.function.as_const(a) == Some(0) && self.extension(b) == Some((Cast::Zext, Scalar::Bool)) => {
                self.cast(Cast::Sext, self.function[b].args[0], ty.scalar)
            }
            Add if ty.is_vector()
                && let Some((count, one)) = [(a, b), (b, a)]
                    .into_iter()
                    .find(|&(_, one)| self.extension(one) == Some((Cast::Zext, Scalar::Bool))) =>
            {
                let minus_one = self.cast(Cast::Sext, self.function[one].args[0], ty.scalar);
                self.binary(Sub, count, minus_one)
            }
            Or | Xor if let Some(shorter) = self.majority(a, b).or_else(|| self.majority(b, a)) => shorter,
            Add | Or | Xor => {
                return self.rejoined(op, a, b).or_else(|| self.rejoined(op, b, a)).or_else(|| self.joined_bytes(a, b));
            }
            _ => return None,
        })
    }

    /// The majority of three values' bits takes one operation fewer where the difference of two of them is known.
    fn majority(&mut self, both: Value, either: Value) -> Option<Value> {
        let ([x, y], [p, q]) = (self.operands(both, Op::Binary(And))?, self.operands(either, Op::Binary(And))?);
        let is_difference = |value| self.operands(value, Op::Binary(Xor)) == Some([x, y]);
        let (near, z) = [(p, q), (q, p)].into_iter().find(|&(near, _)| is_difference(near))?;
        // Operands are in the order of their definitions, and the older one is the likelier to have met `z`.
        let far = self.binary(Xor, x, z);
        let outvoted = self.binary(And, near, far);
        Some(self.binary(Xor, x, outvoted))
    }

    /// Recognises a number put together again from its parts.
    fn rejoined(&mut self, op: BinaryOp, high: Value, low: Value) -> Option<Value> {
        if op == Add
            && let Some([whole, part]) = self.operands(low, Op::Binary(Sub))
        {
            return (part == high).then_some(whole);
        }
        if op == Add
            && let Some([whole, divisor]) = self.operands(low, Op::Binary(URem))
            && let Some([quotient, factor]) = self.operands(high, Op::Binary(Mul))
        {
            return (factor == divisor
                && self.function.as_const(divisor).is_some()
                && self.operands(quotient, Op::Binary(UDiv)) == Some([whole, divisor]))
            .then_some(whole);
        }
        let (shifted, count) = self.split_constant(high, Shl)?;
        if self.split_constant(low, LShr) == Some((shifted, u64::from(self.ty(low).scalar.bits()) - count)) {
            return Some(self.binary_imm(Rotl, shifted, count as i64));
        }
        let (whole, mask) = self.split_constant(low, And)?;
        (mask == (1 << count) - 1 && self.split_constant(shifted, LShr) == Some((whole, count))).then_some(whole)
    }

    /// Does an operation on extended operands before the extension, where that is the same: truth values stay
    /// masks, and `size_t` arithmetic on small numbers takes half the lanes' width.
    fn in_narrower_type(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let wide = self.ty(a).scalar;
        let (cast, narrow) = self.extension(a).or_else(|| self.extension(b))?;
        let fits = match (op, narrow) {
            (And | Or | Xor, Scalar::Bool | Scalar::I32) => true,
            // The difference of the larger and the smaller of two numbers.
            (Sub, _) if cast == Cast::Zext => {
                let inner = |wide: Value, op| self.operands::<2>(*self.function[wide].args.first()?, Op::Binary(op));
                inner(a, UMax).is_some_and(|pair| inner(b, UMin) == Some(pair))
            }
            (_, Scalar::I32) if cast == Cast::Zext => {
                let (x, y) = (self.known_bits(a).max, self.known_bits(b).max);
                match op {
                    UDiv | URem | UMin | UMax => true,
                    LShr => y < 32,
                    // Not an address's scale, which the access itself applies.
                    Shl => y < 16 && x << y < 256,
                    Add => x.saturating_add(y) <= i32::MAX as u64,
                    Mul => x.saturating_mul(y) <= i32::MAX as u64,
                    _ => false,
                }
            }
            _ => false,
        };
        if !fits {
            return None;
        }
        let (x, y) = (self.unextended(a, cast, narrow)?, self.unextended(b, cast, narrow)?);
        let result = self.binary(op, x, y);
        Some(self.cast(cast, result, wide))
    }
}
