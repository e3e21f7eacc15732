//! Identities of comparisons and selections.

use oxcl_ir::{BinaryOp, Builder, Cast, Condition, Condition::*, Op, Scalar, Value};

use super::Simplifier;

impl Simplifier {
    /// The truth value of which `value` is the negation.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        let (inner, bits) = self.split_constant(value, BinaryOp::Xor)?;
        (self.ty(value).scalar == Scalar::Bool && bits == 1).then_some(inner)
    }

    /// Vector comparisons keep their negation, which then merges with a neighbouring `And`.
    pub(super) fn opposite_comparison(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let (&Op::Compare(condition), &[a, b], 1) = (&inst.op, &inst.args[..], inst.ty.lanes) else { return None };
        Some(self.compare(condition.opposite()?, b, a))
    }

    pub(super) fn simplify_compare(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        if condition.is_float() {
            return None;
        }
        let ty = self.ty(a).with_scalar(Scalar::Bool);
        if let Some(holds) = self.compare_ranges(condition, a, b) {
            return Some(self.int(ty, holds.into()));
        }
        for (side, other) in [(a, b), (b, a)] {
            if self.function.as_const(other).is_some()
                && let Some((test, outcomes)) = self.as_choice_of_constants(side)
            {
                let [then, otherwise] = outcomes.map(|outcome| {
                    if side == a { self.compare(condition, outcome, b) } else { self.compare(condition, a, outcome) }
                });
                return Some(self.select(test, then, otherwise));
            }
        }
        if matches!(condition, ULt | ULe) && ty.is_vector() && self.is_unsigned(a) && self.is_unsigned(b) {
            return Some(self.compare(if condition == ULt { SLt } else { SLe }, a, b));
        }
        let (cast, Scalar::I32) = self.extension(a).or_else(|| self.extension(b))? else { return None };
        if self.known_bits(a).max.max(self.known_bits(b).max) <= i32::MAX as u64 {
            let [x, y] = [a, b].map(|wide| self.cast(Cast::Narrow, wide, Scalar::I32));
            return Some(self.compare(condition, x, y));
        }
        [cast, Cast::Sext].into_iter().find_map(|cast| {
            let (x, y) = (self.unextended(a, cast, Scalar::I32)?, self.unextended(b, cast, Scalar::I32)?);
            let condition = match (cast, condition) {
                (Cast::Zext, SLt) => ULt,
                (Cast::Zext, SLe) => ULe,
                _ => condition,
            };
            Some(self.compare(condition, x, y))
        })
    }

    fn compare_ranges(&self, condition: Condition, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(matches!(condition, Eq | SLe | ULe));
        }
        let ty = self.ty(a).scalar;
        let signed = matches!(condition, SLt | SLe);
        let range = |value| match self.function.as_const(value) {
            Some(bits) if signed => [i128::from(ty.signed(bits)); 2],
            Some(bits) => [i128::from(bits); 2],
            None if signed && !self.is_unsigned(value) => [-i128::from(ty.sign_bit()), i128::from(ty.sign_bit()) - 1],
            None => [0, self.known_bits(value).max.into()],
        };
        let ([a_min, a_max], [b_min, b_max]) = (range(a), range(b));
        match condition {
            Eq | Ne => (a_max < b_min || b_max < a_min).then_some(condition == Ne),
            SLt | ULt => (a_max < b_min || a_min >= b_max).then_some(a_max < b_min),
            _ => (a_max <= b_min || a_min > b_max).then_some(a_max <= b_min),
        }
    }

    fn as_choice_of_constants(&mut self, value: Value) -> Option<(Value, [Value; 2])> {
        let ty = self.ty(value);
        if let Some((cast, Scalar::Bool)) = self.extension(value) {
            let on = if cast == Cast::Zext { 1 } else { -1 };
            return Some((self.function[value].args[0], [self.int(ty, on), self.int(ty, 0)]));
        }
        let [test, then, otherwise] = self.operands(value, Op::Select)?;
        self.function.as_const(then).and(self.function.as_const(otherwise)).map(|_| (test, [then, otherwise]))
    }

    pub(super) fn simplify_select(&mut self, test: Value, then: Value, otherwise: Value) -> Option<Value> {
        if let Some(holds) = self.decided(test).or((then == otherwise).then_some(true)) {
            return Some(if holds { then } else { otherwise });
        }
        if let Some(opposite) = self.negated(test) {
            return Some(self.select(opposite, otherwise, then));
        }
        let ty = self.ty(then);
        if self.ty(test).lanes != ty.lanes {
            return None;
        }
        if ty.scalar == Scalar::Bool {
            return Some(self.select_truth(test, then, otherwise));
        }
        if let Some((cast, Scalar::Bool)) = self.extension(then).or_else(|| self.extension(otherwise))
            && let Some(x) = self.unextended(then, cast, Scalar::Bool)
            && let Some(y) = self.unextended(otherwise, cast, Scalar::Bool)
        {
            let chosen = self.select_truth(test, x, y);
            return Some(self.cast(cast, chosen, ty.scalar));
        }
        match (self.function.as_signed(then), self.function.as_signed(otherwise)) {
            (Some(on @ (1 | -1)), Some(0)) if ty.scalar.is_int() => Some(self.resize(test, ty.scalar, on < 0)),
            (Some(0), Some(on @ (1 | -1))) if ty.scalar.is_int() => {
                let opposite = self.not(test);
                Some(self.resize(opposite, ty.scalar, on < 0))
            }
            _ => self.min_or_max(test, then, otherwise).or_else(|| self.count_if(test, then, otherwise)),
        }
    }

    fn select_truth(&mut self, test: Value, then: Value, otherwise: Value) -> Value {
        let opposite = self.not(test);
        match (self.function.as_const(then), self.function.as_const(otherwise)) {
            (Some(1), _) => self.binary(BinaryOp::Or, test, otherwise),
            (_, Some(1)) => self.binary(BinaryOp::Or, opposite, then),
            _ => {
                let on = self.binary(BinaryOp::And, test, then);
                let off = self.binary(BinaryOp::And, opposite, otherwise);
                self.binary(BinaryOp::Or, on, off)
            }
        }
    }

    /// A lane of a mask is -1, so counting takes one subtraction.
    fn count_if(&mut self, test: Value, then: Value, otherwise: Value) -> Option<Value> {
        let is_next = |next, count| self.split_constant(next, BinaryOp::Add) == Some((count, 1));
        let (counts, count) = match self.ty(then).is_vector() {
            true if is_next(then, otherwise) => (test, otherwise),
            true if is_next(otherwise, then) => (self.not(test), then),
            _ => return None,
        };
        let minus_one = self.cast(Cast::Sext, counts, self.ty(count).scalar);
        Some(self.binary(BinaryOp::Sub, count, minus_one))
    }

    fn min_or_max(&mut self, test: Value, then: Value, otherwise: Value) -> Option<Value> {
        let Op::Compare(condition) = self.function[test].op else { return None };
        let [min, max] = match condition {
            SLt | SLe => [BinaryOp::SMin, BinaryOp::SMax],
            ULt | ULe => [BinaryOp::UMin, BinaryOp::UMax],
            FLt => [BinaryOp::FMin, BinaryOp::FMax],
            _ => return None,
        };
        match self.function[test].args[..] {
            [a, b] if [a, b] == [then, otherwise] => Some(self.binary(min, then, otherwise)),
            [a, b] if [b, a] == [then, otherwise] => Some(self.binary(max, then, otherwise)),
            _ => None,
        }
    }
}
