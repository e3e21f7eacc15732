//! Binary operators and conversions. The IR's divisions and shifts already behave as WGSL's do.

use naga::{BinaryOperator, Expression, Handle};
use oxcl_ir::{BinaryOp, Builder, Cast, Condition, Scalar, Value};
use oxcl_opencl_c::{Argument, number_name};

use crate::Result;
use crate::function::Lowering;
use crate::place::Item;
use crate::types::Type;

const GREATEST_F16: f64 = 65504.0;

impl<'a> Lowering<'a, '_> {
    pub fn binary(
        &mut self,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
        ty: &Type<'a>,
    ) -> Result<Item> {
        let a = self.item(left).map(|item| self.columns(item, &self.ty(left)))?;
        let b = self.item(right).map(|item| self.columns(item, &self.ty(right)))?;
        let are_not_scalars = self.ir.ty(a[0]).is_vector() && self.ir.ty(b[0]).is_vector();
        let columns = match (op == BinaryOperator::Multiply && are_not_scalars, &a[..], &b[..]) {
            (true, [_, _, ..], _) => b.iter().map(|&vector| self.transform(&a, vector)).collect(),
            (true, &[vector], [_, _, ..]) => {
                let lanes: Vec<_> = b.iter().map(|&column| self.ir.dot(vector, column)).collect();
                vec![self.ir.build(&lanes)]
            }
            // Exact, like the remainder of constants. `a - b * trunc(a / b)` can even exceed `b`.
            (_, &[a], &[b]) if op == BinaryOperator::Modulo && self.ir.ty(a).scalar.is_float() => {
                let lanes = self.ir.ty(a).lanes.max(self.ir.ty(b).lanes);
                let arguments = [a, b].map(|value| Argument::number(self.ir.splat(value, lanes), true));
                vec![self.builtin("fmod", &arguments)?]
            }
            _ => {
                let (pairs, signed) = (a.iter().cycle().zip(b.iter().cycle()), self.ty(left).is_signed());
                pairs.take(a.len().max(b.len())).map(|(&a, &b)| self.operate(op, a, b, signed)).collect()
            }
        };
        Ok(self.join_columns(ty, columns))
    }

    /// The product of a matrix and a column vector.
    fn transform(&mut self, columns: &[Value], vector: Value) -> Value {
        let weights = self.ir.lanes(vector);
        let first = self.operate(BinaryOperator::Multiply, columns[0], weights[0], true);
        columns.iter().zip(weights).skip(1).fold(first, |sum, (&column, weight)| {
            let term = self.operate(BinaryOperator::Multiply, column, weight, true);
            self.ir.contracted(BinaryOp::FAdd, term, sum)
        })
    }

    /// Works lane by lane; a scalar stands for all lanes.
    pub fn operate(&mut self, op: BinaryOperator, a: Value, b: Value, signed: bool) -> Value {
        use BinaryOp::*;
        let out = &mut self.ir;
        let (scalar, lanes) = (out.ty(a).scalar, out.ty(a).lanes.max(out.ty(b).lanes));
        let (a, b) = (out.splat(a, lanes), out.splat(b, lanes));
        let kind = if scalar.is_float() { 0 } else { 2 - usize::from(signed) };
        let (less, at_most) = (
            [Condition::FLt, Condition::SLt, Condition::ULt][kind],
            [Condition::FLe, Condition::SLe, Condition::ULe][kind],
        );
        let op = match op {
            BinaryOperator::Equal if scalar == Scalar::Bool => {
                let differ = out.binary(Xor, a, b);
                return out.not(differ);
            }
            BinaryOperator::NotEqual if scalar == Scalar::Bool => Xor,
            BinaryOperator::Equal => return out.compare([Condition::FEq, Condition::Eq][kind.min(1)], a, b),
            BinaryOperator::NotEqual => return out.compare([Condition::FNe, Condition::Ne][kind.min(1)], a, b),
            BinaryOperator::Less => return out.compare(less, a, b),
            BinaryOperator::Greater => return out.compare(less, b, a),
            BinaryOperator::LessEqual => return out.compare(at_most, a, b),
            BinaryOperator::GreaterEqual => return out.compare(at_most, b, a),
            BinaryOperator::Add => [FAdd, Add, Add][kind],
            BinaryOperator::Subtract => [FSub, Sub, Sub][kind],
            BinaryOperator::Multiply => [FMul, Mul, Mul][kind],
            BinaryOperator::Divide => [FDiv, SDiv, UDiv][kind],
            BinaryOperator::Modulo => [URem, SRem][usize::from(signed)],
            BinaryOperator::And | BinaryOperator::LogicalAnd => And,
            BinaryOperator::InclusiveOr | BinaryOperator::LogicalOr => Or,
            BinaryOperator::ExclusiveOr => Xor,
            BinaryOperator::ShiftLeft => Shl,
            BinaryOperator::ShiftRight => [LShr, AShr][usize::from(signed)],
        };
        out.contracted(op, a, b)
    }

    /// A float that an integer type cannot hold becomes the nearest number that both types hold.
    pub fn convert(&mut self, value: Value, from_signed: bool, to: Scalar, to_signed: bool) -> Result<Value> {
        let from = self.ir.ty(value);
        Ok(match (from.scalar.is_float(), to.is_float()) {
            _ if from.scalar == to => value,
            _ if to == Scalar::Bool => {
                let zero = self.ir.int(from, 0);
                self.operate(BinaryOperator::NotEqual, value, zero, false)
            }
            (true, true) => self.ir.cast(Cast::FloatToFloat, value, to),
            (true, false) => {
                let name = format!("convert_{}_sat", number_name(from.with_scalar(to), to_signed));
                let value = self.limit_for_integer(value, to_signed);
                self.builtin(&name, &[Argument::number(value, true)])?
            }
            (false, true) => {
                let value = self.ir.resize(value, Scalar::I32, from_signed);
                let fits_signed = from_signed || from.scalar != Scalar::I32;
                self.ir.cast(if fits_signed { Cast::SintToFloat } else { Cast::UintToFloat }, value, to)
            }
            (false, false) => self.ir.resize(value, to, from_signed),
        })
    }

    /// Keeps a float from saturating to an integer that its own type does not hold. A NaN stays.
    fn limit_for_integer(&mut self, value: Value, signed: bool) -> Value {
        let (ty, beyond) = (self.ir.ty(value), 2f32.powi(32 - i32::from(signed)));
        let greatest = if ty.scalar == Scalar::F16 { GREATEST_F16 } else { beyond.next_down().into() };
        let [high, low] = [greatest, -greatest].map(|bound| self.ir.float(ty, bound));
        let value = self.ir.binary(BinaryOp::FMin, high, value);
        // The least `i32` is an `f32` too.
        if ty.scalar == Scalar::F16 { self.ir.binary(BinaryOp::FMax, low, value) } else { value }
    }
}
