//! Identities of conversions.

use oxcl_ir::{BinaryOp, Builder, Cast, Cast::*, Claim, Op, Scalar, Type, Value, eval};
use smallvec::SmallVec;

use super::Simplifier;
use crate::diagnostics::is_self_checking;
use crate::self_check;

impl Simplifier {
    /// How and from what type `value` was extended.
    pub(super) fn extension(&self, value: Value) -> Option<(Cast, Scalar)> {
        let inst = &self.function[value];
        let Op::Cast(cast @ (Zext | Sext)) = inst.op else { return None };
        Some((cast, self.ty(inst.args[0]).scalar))
    }

    /// A value of type `narrow` that `cast` turns into `value`, if one is at hand.
    pub(super) fn unextended(&mut self, value: Value, cast: Cast, narrow: Scalar) -> Option<Value> {
        let ty = self.ty(value);
        if let Some(bits) = self.function.as_const(value) {
            let fits = eval::lane(&Op::Cast(cast), narrow, ty.scalar, &[bits & narrow.ones()]) == Some(bits);
            return fits.then(|| self.function.constant(ty.with_scalar(narrow), bits));
        }
        let (actual, from) = self.extension(value)?;
        let inner = self.function[value].args[0];
        (from == narrow && (actual == cast || self.is_unsigned(inner))).then_some(inner)
    }

    pub(super) fn simplify_cast(&mut self, cast: Cast, a: Value, to: Type) -> Option<Value> {
        let from = self.ty(a).scalar;
        let inner = self.function[a].args.first().copied();
        Some(match (cast, self.extension(a)) {
            (Narrow, Some((extension, _))) => self.resize(inner?, to.scalar, extension == Sext),
            (Narrow, None) => return self.narrow_operands(a, to.scalar),
            (Zext | Sext, None)
                if !self.is_unsigned(a)
                    && let Some((counter, ahead)) = self.split_constant(a, BinaryOp::Add)
                    && self.has_room(counter, cast, ahead) =>
            {
                let extended = self.cast(cast, counter, to.scalar);
                let sum = self.binary_imm(BinaryOp::Add, extended, ahead as i64);
                if is_self_checking() {
                    let plain = self.append(Op::Cast(cast), &[a], to);
                    self_check::assert(self, Claim::NoWrap, [sum, plain], None);
                }
                sum
            }
            (Sext, _) if self.is_unsigned(a) => self.cast(Zext, a, to.scalar),
            (Zext | Sext, Some((extension, _))) if extension == cast => self.cast(cast, inner?, to.scalar),
            (Zext, None) => {
                let [wide] = self.operands(a, Op::Cast(Narrow))?;
                let is_whole = self.ty(wide).scalar == Scalar::I32 && self.known_bits(wide).max <= from.ones();
                return is_whole.then(|| self.resize(wide, to.scalar, false));
            }
            (UintToFloat, _) if self.is_unsigned(a) => self.cast(SintToFloat, a, to.scalar),
            (SintToFloat, _) if from == Scalar::I64 && self.known_bits(a).max <= i32::MAX as u64 => {
                let narrow = self.cast(Narrow, a, Scalar::I32);
                self.cast(SintToFloat, narrow, to.scalar)
            }
            (SintToFloat, Some((extension, Scalar::I32))) => {
                self.cast(if extension == Sext { SintToFloat } else { UintToFloat }, inner?, to.scalar)
            }
            (FloatToFloat, _) if from.bits() > to.scalar.bits() => return self.round_operands(a, to),
            _ => return None,
        })
    }

    /// The low bits of these operations depend on the operands' low bits alone.
    fn narrow_operands(&mut self, value: Value, to: Scalar) -> Option<Value> {
        use BinaryOp::*;
        let args = self.function[value].args.clone();
        match self.function[value].op {
            Op::Cast(Narrow) => Some(self.cast(Narrow, args[0], to)),
            Op::Binary(op) if to == Scalar::I32 => {
                let fits = match op {
                    Add | Sub | Mul | And | Or | Xor => true,
                    Shl => self.known_bits(args[1]).max < 32,
                    _ => false,
                };
                (fits && self.narrows_freely(value, 4)).then(|| {
                    let [a, b] = [args[0], args[1]].map(|arg| self.cast(Narrow, arg, to));
                    self.binary(op, a, b)
                })
            }
            // C promotes small integers, and the result often goes back to their type.
            Op::Binary(op) if to.bits() < 32 && self.works_in(value, to, 5) => {
                let [a, b] = [args[0], args[1]].map(|arg| self.cast(Narrow, arg, to));
                let unsigned = [(SMin, UMin), (SMax, UMax)].into_iter().find(|pair| pair.0 == op);
                Some(self.binary(unsigned.map_or(op, |pair| pair.1), a, b))
            }
            _ => None,
        }
    }

    /// Whether the value is a short formula of numbers of a narrow type, whose low bits that type can compute.
    fn works_in(&self, value: Value, narrow: Scalar, depth: u32) -> bool {
        use BinaryOp::*;
        let inst = &self.function[value];
        let fits = |index: usize| self.known_bits(inst.args[index]).max <= narrow.ones();
        let has_small_count = || self.function.as_const(inst.args[1]).is_some_and(|count| count < narrow.bits().into());
        let is_exact = match inst.op {
            Op::Const(_) => return true,
            Op::Cast(Zext | Sext) => return self.ty(inst.args[0]).scalar == narrow,
            Op::Binary(Add | Sub | And | Or | Xor) => true,
            Op::Binary(Mul) => narrow == Scalar::I16,
            Op::Binary(Shl) => has_small_count(),
            Op::Binary(LShr) => has_small_count() && fits(0),
            Op::Binary(SMin | SMax | UMin | UMax) => fits(0) && fits(1),
            _ => false,
        };
        is_exact && depth > 0 && inst.args.iter().all(|&arg| self.works_in(arg, narrow, depth - 1))
    }

    /// Whether the value is a short formula of narrow or scalar numbers.
    fn narrows_freely(&self, value: Value, depth: u32) -> bool {
        use BinaryOp::*;
        let inst = &self.function[value];
        match inst.op {
            Op::Const(_) | Op::ConstLanes(_) | Op::Splat | Op::Cast(Zext | Sext) => true,
            Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl) if depth > 0 => {
                inst.args.iter().all(|&arg| self.narrows_freely(arg, depth - 1))
            }
            _ => false,
        }
    }

    /// One operation in a type with over twice the digits, then rounded, equals the operation in the narrow type.
    fn round_operands(&mut self, value: Value, to: Type) -> Option<Value> {
        use BinaryOp::*;
        let Op::Binary(op @ (FAdd | FSub | FMul | FDiv)) = self.function[value].op else {
            return self.exactly_as(value, to);
        };
        let [a, b] = self.operands(value, Op::Binary(op))?;
        let (a, b) = (self.exactly_as(a, to)?, self.exactly_as(b, to)?);
        Some(self.binary(op, a, b))
    }

    fn exactly_as(&mut self, value: Value, narrow: Type) -> Option<Value> {
        if let Some(bits) = self.function.as_const(value) {
            let number = eval::float_value(self.ty(value).scalar, bits);
            let is_exact = eval::float_value(narrow.scalar, eval::float_bits(narrow.scalar, number)) == number;
            return is_exact.then(|| self.float(narrow, number));
        }
        self.operands(value, Op::Cast(FloatToFloat)).map(|[inner]| inner).filter(|&inner| self.ty(inner) == narrow)
    }

    pub(super) fn simplify_bitcast(&mut self, a: Value, to: Type) -> Option<Value> {
        let from = self.ty(a);
        if from == to {
            return Some(a);
        }
        if let Some([inner]) = self.operands(a, Op::Bitcast) {
            return Some(self.bitcast(inner, to));
        }
        if let Some([scalar]) = self.operands(a, Op::Splat).filter(|_| from.lanes == to.lanes) {
            let cast = self.bitcast(scalar, to.element());
            return Some(self.splat(cast, to.lanes));
        }
        let mut bytes = SmallVec::<[u8; 64]>::new();
        for lane in 0..from.lanes.into() {
            bytes.extend_from_slice(&self.function.const_lane(a, lane)?.to_le_bytes()[..from.scalar.bytes() as usize]);
        }
        Some(self.constant_from_bytes(to, &bytes))
    }

    pub fn constant_from_bytes(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let lanes: SmallVec<[u64; 16]> = bytes.chunks(ty.scalar.bytes() as usize).map(join).collect();
        self.function.constant_lanes(ty, &lanes)
    }
}
