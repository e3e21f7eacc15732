//! Lane-wise arithmetic on one piece.
//!
//! A narrow lane is extended only where its upper bits could reach the result. What the target lacks is made of what it
//! has. Operands may hold anything in their spare bits and lanes, and so may the result.

use oxcl_ir::BinaryOp::{self, *};
use oxcl_ir::{Builder, Cast, Condition, Op, Scalar, UnaryOp, Value};

use super::Output;
use oxcl_ir::known_bits::{signed_bits, unsigned_bits};

impl Output {
    /// A `Unary`, `Binary`, `Fma`, `MulAdd` or `Compare` on pieces that hold lanes of type `scalar`.
    pub fn operate(&mut self, op: &Op, scalar: Scalar, args: &[Value]) -> Value {
        let is_narrow = matches!(scalar, Scalar::I8 | Scalar::I16);
        match (op, args) {
            _ if scalar == Scalar::F16 => self.operate_on_halves(op, args),
            (Op::Unary(op), &[a]) if is_narrow => self.narrow_unary(*op, scalar, a),
            (Op::Unary(op), &[a]) => self.word_unary(*op, a),
            (Op::Binary(op), &[a, b]) if is_narrow => self.narrow_binary(*op, scalar, a, b),
            (Op::Binary(op), &[a, b]) => self.word_binary(*op, a, b),
            (Op::Compare(condition), &[a, b]) => {
                let signed = matches!(condition, Condition::SLt | Condition::SLe);
                let [a, b] = [a, b].map(|value| self.extend(value, scalar, signed));
                self.compare(*condition, a, b)
            }
            (Op::MulAdd, &[a, b, c]) if !self.target.fma => {
                let product = self.binary(FMul, a, b);
                self.binary(FAdd, product, c)
            }
            _ => self.emit(Op::Fma, args, self.ty(args[0])),
        }
    }

    /// Fills the bits of a 32-bit lane above those of `scalar`.
    pub fn extend(&mut self, piece: Value, scalar: Scalar, signed: bool) -> Value {
        let bits = scalar.bits();
        if bits >= 32 || (if signed { signed_bits } else { unsigned_bits })(self.function(), piece) <= bits {
            return piece;
        }
        let is_packed = self.unextended(piece).is_some_and(|packed| self.ty(packed).scalar.bits() == bits);
        if is_packed || !self.ty(piece).is_vector() {
            let packed = self.pack(piece, scalar.as_int());
            self.resize(packed, Scalar::I32, signed)
        } else if signed {
            // A field of a word is raised from where it lies.
            let lowered =
                self.operands_of(piece, LShr).and_then(|(word, by)| Some((word, self.function().as_signed(by)?)));
            let room = i64::from(32 - bits);
            let (word, above) = lowered.filter(|&(_, by)| by <= room).unwrap_or((piece, 0));
            let raised = self.binary_imm(Shl, word, room - above);
            self.binary_imm(AShr, raised, (32 - bits).into())
        } else {
            self.binary_imm(And, piece, scalar.ones() as i64)
        }
    }

    fn narrow_unary(&mut self, op: UnaryOp, scalar: Scalar, a: Value) -> Value {
        let operand = match op {
            UnaryOp::Ctz => self.binary_imm(Or, a, 1 << scalar.bits()),
            _ => self.extend(a, scalar, op == UnaryOp::Abs),
        };
        let result = self.word_unary(op, operand);
        if op == UnaryOp::Clz { self.binary_imm(Sub, result, (32 - scalar.bits()).into()) } else { result }
    }

    fn narrow_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> Value {
        let bits = i64::from(scalar.bits());
        let signed = matches!(op, SMulHi | SDiv | SRem | AShr | SMin | SMax);
        match op {
            Add | Sub | Mul | And | Or | Xor => self.binary(op, a, b),
            Shl | LShr | AShr => {
                let (a, count) = (if op == Shl { a } else { self.extend(a, scalar, signed) }, self.wrap_count(b, bits));
                self.shift(op, a, count)
            }
            Rotl => {
                let a = self.extend(a, scalar, false);
                self.rotate_by_shifts(a, b, bits)
            }
            _ => {
                let [a, b] = [a, b].map(|value| self.extend(value, scalar, signed));
                if !matches!(op, SMulHi | UMulHi) {
                    return self.word_binary(op, a, b);
                }
                let product = self.binary(Mul, a, b);
                self.binary_imm(LShr, product, bits)
            }
        }
    }

    fn word_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        match op {
            UnaryOp::Abs | UnaryOp::Clz if ty.is_vector() && self.target.complete => self.unary(op, a),
            UnaryOp::Popcount if self.target.narrow_lanes => self.unary(op, a),
            UnaryOp::Abs if !ty.is_vector() || ty.scalar == Scalar::I64 => {
                let zero = self.int(ty, 0);
                let negated = self.binary(Sub, zero, a);
                self.word_binary(SMax, a, negated)
            }
            UnaryOp::Ctz if ty.is_vector() => {
                let (inverse, below) = (self.not(a), self.binary_imm(Add, a, -1));
                let trailing = self.binary(And, inverse, below);
                let (width, others) = (self.int(ty, ty.scalar.bits().into()), self.word_unary(UnaryOp::Clz, trailing));
                self.binary(Sub, width, others)
            }
            UnaryOp::Clz | UnaryOp::Popcount if ty.is_vector() && ty.scalar == Scalar::I64 => {
                let words = self.retype(a, Scalar::I32);
                let counts = self.word_unary(op, words);
                let counts = self.bitcast(counts, ty);
                let (high, mut low) = (self.binary_imm(LShr, counts, 32), self.binary_imm(And, counts, 63));
                if op == UnaryOp::Clz {
                    let high_is_empty = self.compare_imm(Condition::Eq, high, 32);
                    low = self.binary(And, low, high_is_empty);
                }
                self.binary(Add, high, low)
            }
            UnaryOp::Clz if ty.is_vector() => self.leading_zeros(a),
            UnaryOp::Popcount if ty.is_vector() => self.count_ones(a),
            _ => self.unary(op, a),
        }
    }

    /// Reads the count from a float's exponent. The bit below the top one is cleared, so that none rounds up.
    fn leading_zeros(&mut self, a: Value) -> Value {
        let halved = self.binary_imm(LShr, a, 1);
        let kept = self.not(halved);
        let sparse = self.binary(And, kept, a);
        let float = self.cast(Cast::SintToFloat, sparse, Scalar::F32);
        let bits = self.retype(float, Scalar::I32);
        let (top, exponent) = (self.int(self.ty(a), 127 + 31), self.binary_imm(LShr, bits, 23));
        let count = self.binary(Sub, top, exponent);
        let count = self.binary_imm(SMax, count, 0);
        self.binary_imm(SMin, count, 32)
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, then the four bytes.
    fn count_ones(&mut self, mut counts: Value) -> Value {
        for (width, fields) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
            let upper = self.binary_imm(LShr, counts, width);
            let [lower, upper] = [counts, upper].map(|value| self.binary_imm(And, value, fields));
            counts = self.binary(Add, lower, upper);
        }
        let summed = self.binary_imm(Mul, counts, 0x0101_0101);
        self.binary_imm(LShr, summed, 24)
    }

    fn word_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let (bits, is_long) = (i64::from(ty.scalar.bits()), ty.scalar == Scalar::I64);
        match op {
            SMin | SMax | UMin | UMax | Rotl if ty.is_vector() && self.target.complete => self.binary(op, a, b),
            SMin | SMax | UMin | UMax if is_long || !ty.is_vector() => {
                let less = self.compare(if matches!(op, SMin | SMax) { Condition::SLt } else { Condition::ULt }, a, b);
                if matches!(op, SMin | UMin) { self.select(less, a, b) } else { self.select(less, b, a) }
            }
            SDiv | UDiv | SRem | URem => self.divide(op, a, b),
            _ if !ty.is_vector() => self.binary(op, a, b),
            PtrAdd => self.binary(Add, a, b),
            // Without an instruction of its own, this product takes five.
            Mul if is_long
                && let Some(factor) = self.function().as_const(b).filter(|factor| factor.count_ones() == 2) =>
            {
                let [high, low] =
                    [factor.ilog2(), factor.trailing_zeros()].map(|count| self.binary_imm(Shl, a, count.into()));
                self.binary(Add, high, low)
            }
            SMulHi | UMulHi if is_long => self.lane_by_lane(&[a, b], |out, args| out.binary(op, args[0], args[1])),
            Shl | LShr | AShr => {
                let count = self.wrap_count(b, bits);
                self.shift(op, a, count)
            }
            Rotl => match self.function().as_const(b).filter(|count| count % 8 == 0) {
                Some(count) => {
                    let (size, bytes) = (ty.scalar.bytes() as u16, self.retype(a, Scalar::I8));
                    let back = size - (count / 8 % u64::from(size)) as u16;
                    let picks = (0..ty.bytes() as u16).map(|at| at / size * size + (at + back) % size);
                    let rotated = self.shuffle(&[bytes], picks);
                    self.bitcast(rotated, ty)
                }
                None => self.rotate_by_shifts(a, b, bits),
            },
            _ => self.binary(op, a, b),
        }
    }

    /// Changes a shift count, and keeps it a `Splat` if it is one.
    fn map_count(&mut self, count: Value, map: impl Fn(&mut Self, Value) -> Value) -> Value {
        let inst = &self.function()[count];
        if inst.op != Op::Splat {
            return map(self, count);
        }
        let (lanes, scalar) = (inst.ty.lanes, inst.args[0]);
        let mapped = map(self, scalar);
        self.splat(mapped, lanes)
    }

    fn wrap_count(&mut self, count: Value, bits: i64) -> Value {
        if unsigned_bits(self.function(), count) <= bits.ilog2() {
            return count;
        }
        self.map_count(count, |out, count| out.binary_imm(And, count, bits - 1))
    }

    fn shift(&mut self, op: BinaryOp, a: Value, count: Value) -> Value {
        let ty = self.ty(a);
        let is_uniform = matches!(self.function()[count].op, Op::Const(_) | Op::Splat);
        if ty.is_vector() && !is_uniform && !self.target.lane_shifts {
            return self.lane_by_lane(&[a, count], |out, args| out.binary(op, args[0], args[1]));
        }
        if !ty.is_vector() || op != AShr || ty.scalar != Scalar::I64 || self.target.complete {
            return self.binary(op, a, count);
        }
        let sign = self.int(ty, i64::MIN);
        let [shifted, sign] = [a, sign].map(|value| self.binary(LShr, value, count));
        let flipped = self.binary(Xor, shifted, sign);
        self.binary(Sub, flipped, sign)
    }

    fn rotate_by_shifts(&mut self, a: Value, count: Value, bits: i64) -> Value {
        let negated = self.map_count(count, |out, count| {
            let zero = out.int(out.ty(count), 0);
            out.binary(Sub, zero, count)
        });
        let [left, right] = [(Shl, count), (LShr, negated)].map(|(op, count)| {
            let count = self.wrap_count(count, bits);
            self.shift(op, a, count)
        });
        self.binary(Or, left, right)
    }
}
