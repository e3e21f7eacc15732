//! Interval arithmetic for 128-bit integers, which tells where 64 bits suffice.

use oxcl_ir::{BinaryOp, Cast, Function, Op, Value};

/// The least and greatest of a value's bits read as signed, whatever the sign of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub least: i128,
    pub greatest: i128,
}

/// The greatest that an integer of up to 64 bits can be, read as unsigned. It looks `depth` instructions back.
fn greatest_unsigned(function: &Function, value: Value, depth: u32) -> u64 {
    let (inst, scalar) = (&function[value], function.ty(value).scalar);
    let operand = |index: usize| greatest_unsigned(function, inst.args[index], depth - 1);
    let constant = |index: usize| function.as_const(inst.args[index]);
    match inst.op {
        Op::Const(bits) => bits,
        _ if depth == 0 => scalar.ones(),
        Op::Cast(Cast::Zext) => operand(0),
        Op::Cast(Cast::Sext) if operand(0) < function.ty(inst.args[0]).scalar.sign_bit() => operand(0),
        Op::Binary(BinaryOp::And) => operand(0).min(operand(1)),
        Op::Binary(BinaryOp::URem) => operand(1).saturating_sub(1),
        Op::Binary(BinaryOp::LShr) if let Some(count) = constant(1) => operand(0) >> (count % u64::from(scalar.bits())),
        _ => scalar.ones(),
    }
}

impl Bounds {
    pub const ANY: Self = Self { least: i128::MIN, greatest: i128::MAX };

    pub fn exactly(value: i128) -> Self {
        Self { least: value, greatest: value }
    }

    /// Of a narrower integer or a `bool`, once it is widened.
    pub fn extended(function: &Function, value: Value, is_signed: bool) -> Self {
        const DEPTH: u32 = 3;
        let (greatest, sign) = (greatest_unsigned(function, value, DEPTH), function.ty(value).scalar.sign_bit());
        match is_signed && greatest >= sign {
            true => Self { least: -i128::from(sign), greatest: i128::from(sign) - 1 },
            false => Self { least: 0, greatest: greatest.into() },
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) }
    }

    pub fn only_value(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    pub fn hold(self, value: i128) -> bool {
        (self.least..=self.greatest).contains(&value)
    }

    pub fn within(self, least: i128, greatest: i128) -> bool {
        least <= self.least && self.greatest <= greatest
    }

    pub fn fit_signed(self) -> bool {
        self.within(i64::MIN.into(), i64::MAX.into())
    }

    pub fn fit_unsigned(self) -> bool {
        self.within(0, u64::MAX.into())
    }

    /// Of an operation's result.
    pub fn of(op: BinaryOp, a: Self, b: Self) -> Self {
        Self::try_of(op, a, b).unwrap_or(Self::ANY)
    }

    fn try_of(op: BinaryOp, a: Self, b: Self) -> Option<Self> {
        use BinaryOp::*;
        let up_to = |greatest| Some(Self { least: 0, greatest });
        let (natural_a, natural_b) = (a.least >= 0, b.least >= 0);
        let counts = if b.within(0, 127) { b } else { Self { least: 0, greatest: 127 } };
        match op {
            Add => a.at_corners(b, i128::checked_add),
            Sub => a.at_corners(b, i128::checked_sub),
            Mul => a.at_corners(b, i128::checked_mul),
            Shl => a.at_corners(counts, |a, count| a.checked_mul(2i128.checked_pow(count as u32)?)),
            AShr => a.at_corners(counts, |a, count| Some(a >> count)),
            LShr if natural_a => Self::try_of(AShr, a, b),
            LShr if counts.least > 0 => up_to((u128::MAX >> counts.least).cast_signed()),
            And if natural_a || natural_b => {
                up_to([a, b].iter().filter(|it| it.least >= 0).map(|it| it.greatest).min()?)
            }
            And | Or | Xor => {
                let ones = |it: i128| i128::MAX >> ((it ^ it >> 127).leading_zeros() - 1);
                let greatest = ones(a.least) | ones(a.greatest) | ones(b.least) | ones(b.greatest);
                Some(Self { least: if natural_a && natural_b { 0 } else { !greatest }, greatest })
            }
            // The remainder of a division by zero is zero, and its quotient the dividend.
            URem if natural_b => up_to((b.greatest - 1).max(0)),
            UDiv | URem if natural_a => up_to(a.greatest),
            SRem => {
                let most = (b.least.checked_abs()?.max(b.greatest.checked_abs()?) - 1).max(0);
                Some(Self { least: a.least.clamp(-most, 0), greatest: a.greatest.clamp(0, most) })
            }
            SDiv if natural_b => Some(a.union(Self::exactly(0))),
            SDiv => Some(a.union(Self::try_of(Sub, Self::exactly(0), a)?)),
            _ => None,
        }
    }

    /// For a function that is monotonic in each operand. `None` if it overflows.
    fn at_corners(self, other: Self, function: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let edge =
            |a| Some(Self::exactly(function(a, other.least)?).union(Self::exactly(function(a, other.greatest)?)));
        Some(edge(self.least)?.union(edge(self.greatest)?))
    }
}
