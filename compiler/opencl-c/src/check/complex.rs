//! `_Complex` floats. A value is held like a vector of its two parts, and computed as one.

use super::Checker;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::Punct;
use crate::tree::{Expr, ExprKind};
use crate::types::{Scalar, Type, TypeKind};

impl<'a> Checker<'_, 'a> {
    /// The parts of a complex number as a vector; a real number stays as it is.
    fn parts(&self, value: Expr<'a>) -> Expr<'a> {
        value.ty.complex().map_or(value, |scalar| self.retype(value, Type::vector(scalar, 2), value.loc))
    }

    fn joined(&self, parts: Expr<'a>, scalar: Scalar) -> Expr<'a> {
        self.retype(self.convert_lanes(parts, scalar), TypeKind::Complex(scalar).into(), parts.loc)
    }

    /// Of two scalars.
    pub fn make_complex(&self, parts: [Expr<'a>; 2], scalar: Scalar, loc: Loc) -> Expr<'a> {
        let (parts, ty) = (parts.map(|part| self.convert_lanes(part, scalar)), Type::vector(scalar, 2));
        let pair = match parts.map(|part| part.constant_lane(0)) {
            [Some(real), Some(imaginary)] => self.constant_lanes(ty, &[real, imaginary], loc),
            _ => self.node(ExprKind::Concatenate(self.list(&parts)), ty, loc),
        };
        self.joined(pair, scalar)
    }

    /// `zero` is the imaginary part that a real number gets.
    pub(super) fn as_complex(&self, value: Expr<'a>, scalar: Scalar, zero: f64) -> Expr<'a> {
        match value.ty.complex() {
            Some(_) => self.joined(self.parts(value), scalar),
            None => self.make_complex([value, self.float(scalar, zero, value.loc)], scalar, value.loc),
        }
    }

    /// `__real__` or `__imag__`, which give an lvalue of an lvalue.
    pub fn complex_part(&self, operand: Expr<'a>, is_imaginary: bool, loc: Loc) -> Result<Expr<'a>> {
        let (value, lane): (_, &[u8]) = (self.value(operand), if is_imaginary { &[1] } else { &[0] });
        Ok(match (value.ty.complex(), value.ty.scalar()) {
            (Some(_), _) if value.is_constant() => self.pick_lanes(self.parts(value), lane, loc),
            (Some(scalar), _) => {
                self.node(ExprKind::Swizzle(value, lane), Type::from(scalar).qualified(value.ty.qualifiers), loc)
            }
            (_, Some(scalar)) if is_imaginary => {
                self.node(ExprKind::Comma(value, self.constant(scalar, 0, loc)), scalar.into(), loc)
            }
            (_, Some(_)) => operand,
            _ => bail!(loc, "{} has no real or imaginary part", self.show(value.ty)),
        })
    }

    /// The parts' type in an operation on these, if one is complex and the other any scalar number.
    pub(super) fn common_complex(&self, left: Type<'a>, right: Type<'a>) -> Option<Scalar> {
        left.complex().or(right.complex())?;
        Some(left.complex().or(left.scalar())?.max(right.complex().or(right.scalar())?))
    }

    /// The `bool` for whether either lane of a vector of two is not zero.
    pub(super) fn has_nonzero_part(&self, value: Expr<'a>) -> Expr<'a> {
        let bytes = self.convert_lanes(self.is_nonzero(self.parts(value)), Scalar::UChar);
        self.is_nonzero(self.operation(oxcl_ir::Op::Bitcast, &[bytes], Scalar::UShort.into(), value.loc))
    }

    pub(super) fn complex_unary(&self, operator: Punct, value: Expr<'a>, scalar: Scalar, loc: Loc) -> Result<Expr<'a>> {
        let parts = self.parts(value);
        Ok(match operator {
            Punct::Bang => self.unary(operator, self.has_nonzero_part(value), loc)?,
            // The conjugate.
            Punct::Tilde => {
                let signs = self.make_complex([1.0, -1.0].map(|sign| self.float(scalar, sign, loc)), scalar, loc);
                let product = oxcl_ir::Op::Binary(oxcl_ir::BinaryOp::FMul);
                self.joined(self.operation(product, &[parts, self.parts(signs)], parts.ty, loc), scalar)
            }
            _ => self.joined(self.unary(operator, parts, loc)?, scalar),
        })
    }

    /// `None` for an operator that takes no complex numbers.
    pub(super) fn complex_binary(
        &mut self,
        operator: Punct,
        operands: [Expr<'a>; 2],
        scalar: Scalar,
        loc: Loc,
    ) -> Result<Option<Expr<'a>>> {
        let [left_is_real, right_is_real] = operands.map(|operand| operand.ty.complex().is_none());
        // These zeros leave the other operand's imaginary part as it is, sign and all.
        let zeros = [-0.0, if operator == Punct::Minus { 0.0 } else { -0.0 }];
        let [a, b] = [0, 1].map(|side| self.parts(self.as_complex(operands[side], scalar, zeros[side])));
        let [left, right] = operands.map(|operand| self.convert_lanes(self.parts(operand), scalar));
        let parts = match operator {
            Punct::Plus | Punct::Minus => self.binary(operator, a, b, loc)?,
            Punct::Star if left_is_real || right_is_real => self.binary(operator, left, right, loc)?,
            Punct::Slash if right_is_real => self.binary(operator, left, right, loc)?,
            Punct::Star => self.call_library("__complex_product", &[a, b], loc)?,
            Punct::Slash => self.call_library("__complex_quotient", &[a, b], loc)?,
            Punct::Equal | Punct::NotEqual => {
                let differs = self.binary(Punct::NotEqual, a, b, loc).map(|lanes| self.has_nonzero_part(lanes))?;
                return self.binary(operator, differs, self.constant(Scalar::Int, 0, loc), loc).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.joined(parts, scalar)))
    }
}
