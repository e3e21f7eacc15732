//! Unary, binary, conditional and assignment operators.

use super::Checker;
use super::bit_int::common_bit_int;
use super::convert::{is_null_pointer, space_within};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::Punct;
use crate::tree::{Expr, ExprKind};
use crate::types::{Scalar, Type, TypeKind};
use oxcl_ir::{BinaryOp, Cast, Condition, Op, UnaryOp};

/// Picks by the kind of number.
pub fn by_kind<T>(scalar: Scalar, signed: T, unsigned: T, float: T) -> T {
    match scalar {
        _ if scalar.is_float() => float,
        _ if scalar.is_signed() => signed,
        _ => unsigned,
    }
}

fn is_constant(value: Expr) -> bool {
    matches!(value.kind, ExprKind::Constant(_) | ExprKind::ConstantLanes(_))
}

impl<'a> Checker<'_, 'a> {
    fn combine(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Expr<'a> {
        self.operation(Op::Binary(op), &[left, right], left.ty.kind.into(), loc)
    }

    fn complement(&self, value: Expr<'a>, loc: Loc) -> Expr<'a> {
        self.combine(BinaryOp::Xor, value, self.constant(value.ty, !0, loc), loc)
    }

    fn negate_float(&self, value: Expr<'a>, loc: Loc) -> Expr<'a> {
        self.operation(Op::Unary(UnaryOp::FNeg), &[value], value.ty.kind.into(), loc)
    }

    /// What a test of operands of type `operand` gives: 1 for a true scalar, all ones for a true lane.
    fn truth_value(&self, truth: Expr<'a>, operand: Type<'a>) -> Expr<'a> {
        match operand.number() {
            Some((scalar, lanes @ 2..)) => {
                self.operation(Op::Cast(Cast::Sext), &[truth], Type::vector(scalar.signed_twin(), lanes), truth.loc)
            }
            _ => self.convert_lanes(truth, Scalar::Int),
        }
    }

    pub fn unary(&self, operator: Punct, operand: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let value = self.value(operand);
        self.require_values_of(&[value.ty], loc)?;
        if let Some(scalar) = value.ty.complex() {
            return self.complex_unary(operator, value, scalar, loc);
        } else if value.ty.bit_width.is_some() && operator != Punct::Bang {
            return self.unary(operator, self.held(value), loc).map(|result| self.wrapped(result, value.ty));
        }
        let value = self.promote(value);
        let is_float = value.ty.number().map(|(scalar, _)| scalar.is_float());
        Ok(match (operator, is_float) {
            (Punct::Plus, Some(_)) => self.retype(value, value.ty.unqualified(), loc),
            (Punct::Minus, Some(true)) => self.negate_float(value, loc),
            (Punct::Minus, Some(false)) => self.combine(BinaryOp::Sub, self.constant(value.ty, 0, loc), value, loc),
            (Punct::Tilde, Some(false)) => self.complement(value, loc),
            (Punct::Bang, _) if is_float.is_some() || value.ty.pointee().is_some() => {
                self.truth_value(self.complement(self.is_nonzero(value), loc), value.ty)
            }
            _ => bail!(loc, "invalid operand {} to unary '{}'", self.show(value.ty), operator.spelling()),
        })
    }

    pub fn binary(&mut self, operator: Punct, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let (left, right) = (self.value(left), self.value(right));
        self.require_values_of(&[left.ty, right.ty], loc)?;
        if !matches!(operator, Punct::Shl | Punct::Shr) {
            self.check_ranks(left.ty, right.ty, loc)?;
        }
        let result = match operator {
            Punct::AndAnd | Punct::OrOr if left.ty.lanes() == 1 && right.ty.lanes() == 1 => {
                Some(self.short_circuit(operator == Punct::OrOr, self.condition(left)?, self.condition(right)?, loc))
            }
            _ if let Some(scalar) = self.common_complex(left.ty, right.ty) => {
                self.complex_binary(operator, [left, right], scalar, loc)?
            }
            _ if left.ty.bit_width.or(right.ty.bit_width).is_some() => {
                Some(self.bit_int_binary(operator, [left, right], loc)?)
            }
            Punct::Equal | Punct::NotEqual if let Some([a, b]) = self.handles(left, right) => {
                self.compare(operator, Scalar::ULong, a, b, loc)
            }
            _ if left.ty.pointee().is_some() || right.ty.pointee().is_some() => {
                self.on_pointers(operator, left, right, loc)?
            }
            Punct::Shl | Punct::Shr => self.shift(operator, self.promote(left), right, loc),
            _ => self.balance(left, right).and_then(|(left, right)| self.on_numbers(operator, left, right, loc)),
        };
        match result {
            Some(result) => Ok(result),
            None => bail!(
                loc,
                "invalid operands {} and {} to '{}'",
                self.show(left.ty),
                self.show(right.ty),
                operator.spelling()
            ),
        }
    }

    /// Two queues, events or reservations as integers. One may be null.
    fn handles(&self, left: Expr<'a>, right: Expr<'a>) -> Option<[Expr<'a>; 2]> {
        let is_handle = |ty: &Type<'a>| matches!(ty.kind, TypeKind::Opaque(opaque) if opaque.words() == 1);
        let ty = [left.ty, right.ty].into_iter().find(is_handle)?;
        let bits = |value: Expr<'a>| {
            (value.ty.matches(ty) || is_null_pointer(value))
                .then(|| self.retype(value, Scalar::ULong.into(), value.loc))
        };
        Some([bits(left)?, bits(right)?])
    }

    fn short_circuit(&self, deciding: bool, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Expr<'a> {
        let truth = match left.constant_lane(0) {
            Some(known) if (known != 0) == deciding => left,
            Some(_) => right,
            None => self.node(ExprKind::ShortCircuit(deciding, left, right), left.ty.kind.into(), loc),
        };
        self.convert_lanes(truth, Scalar::Int)
    }

    /// The usual arithmetic conversions.
    fn balance(&self, left: Expr<'a>, right: Expr<'a>) -> Option<(Expr<'a>, Expr<'a>)> {
        let widens = |scalar: Expr<'a>, from: Scalar, to: Scalar| match (from.is_float(), to.is_float()) {
            (from_float, to_float) if from_float != to_float => to_float,
            _ => from.bytes() <= to.bytes() || scalar.is_constant(),
        };
        let (scalar, lanes) = match (left.ty.number()?, right.ty.number()?) {
            ((a, 1), (b, 1)) => (a.max(b).promoted(), 1),
            ((from, 1), vector) if widens(left, from, vector.0) => vector,
            (vector, (from, 1)) if widens(right, from, vector.0) => vector,
            (a, b) if a == b => a,
            _ => return None,
        };
        Some((self.convert_number(left, scalar, lanes), self.convert_number(right, scalar, lanes)))
    }

    fn shift(&self, operator: Punct, value: Expr<'a>, count: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        let ((scalar, lanes), (count_scalar, count_lanes)) = (value.ty.number()?, count.ty.number()?);
        if scalar.is_float() || count_scalar.is_float() || count_lanes != 1 && count_lanes != lanes {
            return None;
        }
        let op = match operator {
            Punct::Shl => BinaryOp::Shl,
            _ if scalar.is_signed() => BinaryOp::AShr,
            _ => BinaryOp::LShr,
        };
        Some(self.combine(op, value, self.convert_number(count, scalar, lanes), loc))
    }

    /// The operands have one type.
    fn on_numbers(&self, operator: Punct, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        use BinaryOp::*;
        let (scalar, _) = left.ty.number()?;
        let op = match operator {
            Punct::Plus | Punct::Minus if let Some(fused) = self.contract(operator, left, right, loc) => {
                return Some(fused);
            }
            Punct::Plus => by_kind(scalar, Add, Add, FAdd),
            Punct::Minus => by_kind(scalar, Sub, Sub, FSub),
            Punct::Star => by_kind(scalar, Mul, Mul, FMul),
            // The reciprocal of a constant folds, and that of any divisor is shared and leaves loops.
            Punct::Slash if self.session.options.unsafe_math && scalar == Scalar::Float && !is_constant(left) => {
                let one = self.constant(right.ty.unqualified(), 1_f32.to_bits().into(), loc);
                return Some(self.combine(FMul, left, self.combine(FDiv, one, right, loc), loc));
            }
            Punct::Slash => by_kind(scalar, SDiv, UDiv, FDiv),
            Punct::Percent => by_kind(scalar, Some(SRem), Some(URem), None)?,
            Punct::Amp if !scalar.is_float() => And,
            Punct::Pipe if !scalar.is_float() => Or,
            Punct::Caret if !scalar.is_float() => Xor,
            Punct::AndAnd | Punct::OrOr => {
                let op = if operator == Punct::AndAnd { And } else { Or };
                return Some(
                    self.truth_value(self.combine(op, self.is_nonzero(left), self.is_nonzero(right), loc), left.ty),
                );
            }
            _ => return self.compare(operator, scalar, left, right, loc),
        };
        Some(self.combine(op, left, right, loc))
    }

    fn contract(&self, operator: Punct, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        let signed = |value| if operator == Punct::Minus { self.negate_float(value, loc) } else { value };
        let ty = left.ty.kind.into();
        match (&left.kind, &right.kind) {
            _ if !self.contracts => None,
            (&ExprKind::Operation(Op::Binary(BinaryOp::FMul), &[a, b]), _) => {
                Some(self.operation(Op::MulAdd, &[a, b, signed(right)], ty, loc))
            }
            (_, &ExprKind::Operation(Op::Binary(BinaryOp::FMul), &[a, b])) => {
                Some(self.rotated_operation(Op::MulAdd, &[signed(a), b, left], ty, loc))
            }
            _ => None,
        }
    }

    fn compare(&self, operator: Punct, scalar: Scalar, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        use Condition::*;
        let condition = match operator {
            Punct::Equal => by_kind(scalar, Eq, Eq, FEq),
            Punct::NotEqual => by_kind(scalar, Ne, Ne, FNe),
            Punct::Less | Punct::Greater => by_kind(scalar, SLt, ULt, FLt),
            Punct::LessEqual | Punct::GreaterEqual => by_kind(scalar, SLe, ULe, FLe),
            _ => return None,
        };
        let (op, ty) = (Op::Compare(condition), Type::vector(Scalar::Bool, left.ty.lanes()));
        let truth = match operator {
            Punct::Greater | Punct::GreaterEqual => self.rotated_operation(op, &[right, left], ty, loc),
            _ => self.operation(op, &[left, right], ty, loc),
        };
        Some(self.truth_value(truth, left.ty))
    }

    /// The distance between the objects that a pointer steps over.
    fn stride(&self, pointee: Type<'a>, loc: Loc) -> Result<u64> {
        if pointee.is_void() { Ok(1) } else { self.size_of(pointee, loc) }
    }

    fn on_pointers(&self, operator: Punct, left: Expr<'a>, right: Expr<'a>, loc: Loc) -> Result<Option<Expr<'a>>> {
        let as_integer = |value: Expr<'a>| match value.ty.pointee() {
            Some(_) => Some(self.retype(value, Scalar::Long.into(), loc)),
            None => value.ty.integer().map(|_| self.convert_lanes(value, Scalar::Long)),
        };
        let (Some(a), Some(b)) = (as_integer(left), as_integer(right)) else { return Ok(None) };
        Ok(match (operator, left.ty.pointee(), right.ty.pointee()) {
            (Punct::Plus, None, Some(_)) => self.on_pointers(operator, right, left, loc)?.map(|sum| match &sum.kind {
                ExprKind::Operation(op, operands) => self.rotated_operation(op.clone(), operands, sum.ty, loc),
                _ => sum,
            }),
            (Punct::Plus | Punct::Minus, Some(pointee), None) => {
                let stride = self.stride(pointee, loc)?;
                let bytes = match if operator == Punct::Minus { stride.wrapping_neg() } else { stride } {
                    1 => b,
                    scale => self.combine(BinaryOp::Mul, b, self.constant(b.ty, scale, loc), loc),
                };
                Some(self.combine(BinaryOp::PtrAdd, left, bytes, loc))
            }
            (_, Some(_), Some(_)) if self.common_pointer(left, right).is_none() => None,
            (Punct::Minus, Some(pointee), Some(other)) if pointee.matches(other) => {
                // The distance is a whole number of objects, so a shift divides it exactly.
                let (op, by) = match self.stride(pointee, loc)? {
                    stride if stride.is_power_of_two() => (BinaryOp::AShr, stride.ilog2().into()),
                    stride => (BinaryOp::SDiv, stride),
                };
                Some(self.combine(op, self.combine(BinaryOp::Sub, a, b, loc), self.constant(a.ty, by, loc), loc))
            }
            _ => self.compare(operator, Scalar::ULong, a, b, loc),
        })
    }

    /// The pointer type that can hold both values.
    fn common_pointer(&self, left: Expr<'a>, right: Expr<'a>) -> Option<Type<'a>> {
        match (left.ty.pointee(), right.ty.pointee()) {
            (Some(_), _) if is_null_pointer(right) || right.ty.integer().is_some() => Some(left.ty),
            (_, Some(_)) if is_null_pointer(left) || left.ty.integer().is_some() => Some(right.ty),
            (Some(a), Some(b)) => {
                let holds_both = |&space: &_| space_within(a.space(), space) && space_within(b.space(), space);
                let space = [a.space(), b.space(), self.default_space()].into_iter().find(holds_both)?;
                let pointee = if a.matches(b) { a } else { Type::void().qualified(a.qualifiers) };
                Some(self.pointer_to(pointee.qualified(b.qualifiers).in_space(space)))
            }
            _ => None,
        }
    }

    pub fn conditional(&self, test: Expr<'a>, then: Expr<'a>, otherwise: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let (test, then, otherwise) = (self.value(test), self.value(then), self.value(otherwise));
        self.check_ranks(then.ty, otherwise.ty, loc)?;
        if test.ty.lanes() > 1 {
            return self.select(test, then, otherwise, loc);
        }
        let test = self.condition(test)?;
        let both_as = |ty| Ok::<_, Box<_>>((self.cast(then, ty, loc)?, self.cast(otherwise, ty, loc)?));
        let complex = self.common_complex(then.ty, otherwise.ty).map(|scalar| TypeKind::Complex(scalar).into());
        let (then, otherwise) = if let Some(common) = complex.or(common_bit_int(then.ty, otherwise.ty)) {
            both_as(common)?
        } else if let Some(numbers) = self.balance(then, otherwise) {
            numbers
        } else if let Some(pointer) = self.common_pointer(then, otherwise) {
            both_as(pointer)?
        } else if then.ty.is_void() || otherwise.ty.is_void() {
            both_as(Type::void())?
        } else if then.ty.matches(otherwise.ty) {
            (then, otherwise)
        } else {
            bail!(loc, "incompatible operands {} and {} to '?:'", self.show(then.ty), self.show(otherwise.ty));
        };
        let ty = then.ty.unqualified();
        Ok(match test.constant_lane(0) {
            Some(known) => self.retype(if known != 0 { then } else { otherwise }, ty, loc),
            None => self.node(ExprKind::Conditional(test, then, otherwise), ty, loc),
        })
    }

    /// `?:` on a vector, which tests the top bit of each lane.
    fn select(&self, test: Expr<'a>, then: Expr<'a>, otherwise: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let lanes = test.ty.lanes();
        let [then, otherwise] = [then, otherwise].map(|operand| self.narrowed_constant(operand));
        let scalar = match (then.ty.scalar(), otherwise.ty.scalar()) {
            (Some(a), Some(b)) => Some(a.max(b).max(Scalar::Char)).filter(|scalar| !scalar.is_int128()),
            _ => {
                self.balance(then, otherwise).and_then(|(a, _)| a.ty.number()).filter(|it| it.1 == lanes).map(|it| it.0)
            }
        };
        let Some(scalar) = scalar.filter(|_| !test.ty.ir().scalar.is_float()) else {
            let [test, then, otherwise] = [test, then, otherwise].map(|operand| self.show(operand.ty));
            bail!(loc, "invalid operands {test}, {then} and {otherwise} to '?:'");
        };
        if test.ty.number().is_some_and(|(tested, _)| tested.bytes() != scalar.bytes()) {
            self.session.forbid("a vector condition's elements must be as wide as the result's", loc)?;
        }
        let mask = match test.kind {
            ExprKind::Operation(Op::Cast(Cast::Sext), &[mask]) if mask.ty.ir().scalar == Scalar::Bool.ir() => mask,
            _ => {
                let zero = self.constant(test.ty, 0, loc);
                self.operation(Op::Compare(Condition::SLt), &[test, zero], Type::vector(Scalar::Bool, lanes), loc)
            }
        };
        let [then, otherwise] = [then, otherwise].map(|operand| self.convert_number(operand, scalar, lanes));
        Ok(self.operation(Op::Select, &[mask, then, otherwise], Type::vector(scalar, lanes), loc))
    }

    fn require_assignable(&self, target: Expr<'a>, loc: Loc) -> Result<()> {
        if !target.is_lvalue() {
            bail!(loc, "expression is not assignable");
        } else if target.ty.is_read_only() {
            bail!(loc, "cannot assign to a read-only object of type '{}'", target.ty.describe(&self.session.names));
        } else if target.ty.is_handle() || target.ty.size().is_none() || matches!(target.ty.kind, TypeKind::Array(_)) {
            bail!(loc, "type {} is not assignable", self.show(target.ty));
        } else if let ExprKind::Swizzle(_, lanes) = target.kind
            && (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]))
        {
            bail!(loc, "a vector is not assignable through repeated components");
        } else if let TypeKind::Atomic(_) = target.ty.kind {
            self.session.forbid("only the atomic functions can change an atomic object", loc)?;
        }
        Ok(())
    }

    pub fn assign(&mut self, target: Expr<'a>, value: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        self.require_assignable(target, loc)?;
        let value = self.implicit(value, target.ty)?;
        Ok(self.node(ExprKind::Assign(target, value), target.ty.unqualified(), loc))
    }

    /// A compound assignment, increment or decrement.
    pub fn update(
        &mut self,
        operator: Punct,
        target: Expr<'a>,
        operand: Expr<'a>,
        gives_old: bool,
        loc: Loc,
    ) -> Result<Expr<'a>> {
        self.require_assignable(target, loc)?;
        let ty = target.ty.unqualified();
        let result = self.binary(operator, self.node(ExprKind::Current, ty, target.loc), operand, loc)?;
        let value = self.implicit(result, ty)?;
        Ok(self.node(ExprKind::Update { target, value, gives_old }, ty, loc))
    }
}
