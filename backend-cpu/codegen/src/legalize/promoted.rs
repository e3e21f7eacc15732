//! C computes on bytes as `int`s. While their values are known to fit 16 bits, a register holds twice as many.
//!
//! A promoted value's lanes are its low 16 bits, and its interval says how to extend them. Sums and products need only
//! a result that fits. What depends on order also needs both operands to fit under the same reading.

use oxcl_ir::{BinaryOp::*, Cast, Condition::*, Op, Scalar, UnaryOp};

/// The least and greatest value of a 32-bit integer, read as signed.
#[derive(Clone, Copy)]
pub(super) struct Interval(i64, i64);

impl From<i64> for Interval {
    fn from(only: i64) -> Self {
        Self(only, only)
    }
}

impl Interval {
    pub fn of_extension(cast: Cast, from: Scalar) -> Self {
        let least = if cast == Cast::Sext { -(from.sign_bit() as i64) } else { 0 };
        Self(least, least + from.ones() as i64)
    }

    pub fn has_negatives(self) -> bool {
        self.0 < 0
    }

    /// As signed numbers if it has negatives, and else as unsigned ones.
    fn fits(self) -> bool {
        let all = Self::of_extension(if self.has_negatives() { Cast::Sext } else { Cast::Zext }, Scalar::I16);
        all.0 <= self.0 && self.1 <= all.1
    }

    fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// The operation on 16-bit lanes that gives the same numbers, and their interval unless they are a mask.
pub(super) fn in_shorts(op: &Op, operands: &[Interval]) -> Option<(Op, Option<Interval>)> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    // What depends on order must read both operands in one way.
    let (is_ordered, is_signed) = (a.with(b).fits(), a.with(b).has_negatives());
    let count = (b.0 == b.1 && (0..16).contains(&b.0)).then_some(b.0);
    let either = |signed, unsigned| Op::Binary(if is_signed { signed } else { unsigned });
    let (op, result) = match *op {
        Op::Select => (Op::Select, a.with(b)),
        Op::Binary(Add) => (op.clone(), Interval(a.0 + b.0, a.1 + b.1)),
        Op::Binary(Sub) => (op.clone(), Interval(a.0 - b.1, a.1 - b.0)),
        Op::Binary(Mul) => {
            let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1].map(Interval::from);
            (op.clone(), corners.into_iter().reduce(Interval::with)?)
        }
        Op::Binary(Shl) => (op.clone(), Interval(a.0 << count?, a.1 << count?)),
        _ if !is_ordered => return None,
        Op::Binary(AShr) => (either(AShr, LShr), Interval(a.0 >> count?, a.1 >> count?)),
        Op::Binary(SMin) => (either(SMin, UMin), Interval(a.0.min(b.0), a.1.min(b.1))),
        Op::Binary(SMax) => (either(SMax, UMax), Interval(a.0.max(b.0), a.1.max(b.1))),
        Op::Unary(UnaryOp::Abs) if is_signed => (op.clone(), Interval(0, a.1.max(-a.0))),
        Op::Compare(Eq | Ne) => return Some((op.clone(), None)),
        Op::Compare(SLt | SLe) if is_signed => return Some((op.clone(), None)),
        _ if is_signed => return None,
        Op::Compare(SLt | ULt) => return Some((Op::Compare(ULt), None)),
        Op::Compare(SLe | ULe) => return Some((Op::Compare(ULe), None)),
        Op::Binary(LShr) => return in_shorts(&Op::Binary(AShr), operands),
        Op::Binary(UMin) => return in_shorts(&Op::Binary(SMin), operands),
        Op::Binary(UMax) => return in_shorts(&Op::Binary(SMax), operands),
        Op::Binary(And) => (op.clone(), Interval(0, a.1.min(b.1))),
        Op::Binary(Or | Xor) => (op.clone(), Interval(0, (a.1.max(b.1) as u64 + 1).next_power_of_two() as i64 - 1)),
        _ => return None,
    };
    result.fits().then_some((op, Some(result)))
}
