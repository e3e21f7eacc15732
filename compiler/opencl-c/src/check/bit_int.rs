//! `_BitInt(N)`. A value is held extended in the smallest standard integer, and wrapped after each operation.

use super::Checker;
use crate::session::Result;
use crate::source::Loc;
use crate::token::Punct;
use crate::tree::Expr;
use crate::types::{Scalar, Type};
use oxcl_ir::{BinaryOp, Op};

/// The type that the usual conversions give two integers of which one at least is a `_BitInt`, which is not promoted.
pub(super) fn common_bit_int<'a>(left: Type<'a>, right: Type<'a>) -> Option<Type<'a>> {
    left.bit_width.or(right.bit_width)?;
    let ranked = |ty: Type<'a>| {
        let scalar = ty.integer()?;
        Some(match ty.bit_width {
            Some(width) => ((u32::from(width), false, !scalar.is_signed()), scalar, ty.unqualified()),
            None => ((scalar.promoted().bits(), true, false), scalar.promoted(), scalar.promoted().into()),
        })
    };
    let [a, b] = [ranked(left)?, ranked(right)?];
    let ((low_rank, low, _), (high_rank, high, ty)) = if a.0 < b.0 { (a, b) } else { (b, a) };
    let needs_unsigned = high_rank.0 == low_rank.0 && high.is_signed() && !low.is_signed();
    Some(if needs_unsigned { high.unsigned_twin().into() } else { ty })
}

impl<'a> Checker<'_, 'a> {
    /// A `_BitInt` as the integer that holds it; anything else as it is.
    pub(super) fn held(&self, value: Expr<'a>) -> Expr<'a> {
        if value.ty.bit_width.is_some() { self.retype(value, value.ty.kind.into(), value.loc) } else { value }
    }

    /// Converts an integer to `ty` if that is a `_BitInt`.
    pub(super) fn wrapped(&self, value: Expr<'a>, ty: Type<'a>) -> Expr<'a> {
        let Some((width, scalar)) = ty.bit_width.zip(ty.integer()) else { return value };
        let spare = self.integer(scalar, (scalar.bits() - u32::from(width)).into(), value.loc);
        let shift = |value, op| self.operation(Op::Binary(op), &[value, spare], scalar.into(), spare.loc);
        let shifts = [BinaryOp::Shl, if scalar.is_signed() { BinaryOp::AShr } else { BinaryOp::LShr }];
        self.retype(shifts.into_iter().fold(self.convert_lanes(value, scalar), shift), ty.unqualified(), value.loc)
    }

    /// One operand at least is a `_BitInt`.
    pub(super) fn bit_int_binary(&mut self, operator: Punct, operands: [Expr<'a>; 2], loc: Loc) -> Result<Expr<'a>> {
        use Punct::*;
        let [mut left, mut right] = operands;
        if let Some(common) = common_bit_int(left.ty, right.ty).filter(|_| !matches!(operator, Shl | Shr)) {
            [left, right] = operands.map(|operand| self.convert(operand, common));
        }
        let result = self.binary(operator, self.held(left), self.held(right), loc)?;
        let keeps_type = matches!(operator, Plus | Minus | Star | Slash | Percent | Amp | Pipe | Caret | Shl | Shr);
        Ok(if keeps_type && result.ty.integer().is_some() { self.wrapped(result, left.ty) } else { result })
    }
}

impl Type<'_> {
    /// `None` for a width that no such type has.
    pub fn bit_int(width: u64, is_signed: bool) -> Option<Self> {
        let holders = [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long, Scalar::LongLong];
        let holder = holders.into_iter().find(|it| (1 + u64::from(is_signed)..=it.bits().into()).contains(&width))?;
        let holder = if is_signed { holder } else { holder.unsigned_twin() };
        Some(Self { bit_width: Some(width as u8), ..holder.into() })
    }
}
