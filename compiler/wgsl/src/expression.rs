//! Expressions.

use naga::{Expression, Handle, RelationalFunction, TypeInner, UnaryOperator};
use oxcl_ir::{self as ir, AtomicOp, BinaryOp, Builder, Op, Value};

use crate::Result;
use crate::constants::literal_bits;
use crate::function::Lowering;
use crate::place::{Item, Place};
use crate::statement::unsupported;
use crate::types::{self, Type};

impl<'a> Lowering<'a, '_> {
    pub fn ty(&self, handle: Handle<Expression>) -> Type<'a> {
        Type::new(self.source, self.facts[handle].ty.clone())
    }

    pub fn value(&mut self, handle: Handle<Expression>) -> Result<Value> {
        self.item(handle).map(Item::value)
    }

    /// Where a pointer points, and to which type.
    pub fn pointer(&mut self, handle: Handle<Expression>) -> Result<(Place, Type<'a>)> {
        match (self.item(handle)?, self.ty(handle).pointee()) {
            (Item::Memory(place), Some(pointee)) => Ok((place, pointee)),
            _ => Err("an operand is not a pointer".into()),
        }
    }

    /// An expression that no statement evaluates is a constant or a variable, and is lowered at each use.
    pub fn item(&mut self, handle: Handle<Expression>) -> Result<Item> {
        if let Some(&item) = self.items.get(&handle) {
            return Ok(item);
        }
        let ty = self.ty(handle);
        Ok(match (&self.function.expressions[handle], ty.number()) {
            (&Expression::Constant(constant), _) => self.constant(self.source.constants[constant].init)?,
            (Expression::ZeroValue(_), _) => self.zero(&ty),
            (&Expression::FunctionArgument(index), _) => self.arguments[index as usize],
            (Expression::LocalVariable(local), _) => Item::Memory(self.locals[local.index()]),
            (Expression::GlobalVariable(global), _) if let Some(&place) = self.globals.get(global) => {
                Item::Memory(place)
            }
            // A pointer that is taken and never followed.
            (Expression::GlobalVariable(_), _) => {
                Item::Memory(Place::new(self.ir.int(ir::Type::PTR, 0), ir::Space::Generic))
            }
            (Expression::Compose { components, .. }, None) => {
                let parts = components.iter().map(|&part| self.item(part)).collect::<Result<Vec<_>>>()?;
                self.compose(&ty, parts)
            }
            (&Expression::Access { base, index }, _) => {
                let index = self.value(index)?;
                self.access(base, index)?
            }
            (&Expression::AccessIndex { base, index }, _) => {
                let index = self.ir.int(ir::Type::I32, index.into());
                self.access(base, index)?
            }
            (&Expression::Load { pointer }, _) => match self.pointer(pointer)? {
                (place, ty) if let TypeInner::Atomic(_) = ty.inner() => {
                    Item::Number(self.ir.emit(Op::Atomic(AtomicOp::Load, place.space), &[place.address], ir::Type::I32))
                }
                (place, ty) => self.load(place, &ty),
            },
            (&Expression::Binary { op, left, right }, _) => self.binary(op, left, right, &ty)?,
            (&Expression::As { expr, target }, _) => {
                let (from, item) = (self.ty(expr), self.item(expr)?);
                let columns = self.columns(item, &from).into_iter();
                let columns =
                    columns.map(|it| self.convert(it, from.is_signed(), types::scalar(target), ty.is_signed()));
                let columns = columns.collect::<Result<_>>()?;
                self.join_columns(&ty, columns)
            }
            (&Expression::Math { fun, arg, arg1, arg2, arg3 }, _) => {
                let operands: Vec<_> = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.math(fun, &operands, &ty)?
            }
            (expression, Some(ty)) => Item::Number(self.number(expression, ty)?),
            (expression, None) => return Err(unsupported(expression)),
        })
    }

    /// The expressions that only give scalars and vectors.
    fn number(&mut self, expression: &Expression, ty: ir::Type) -> Result<Value> {
        Ok(match *expression {
            Expression::Literal(literal) => self.ir.function.constant(ty, literal_bits(literal)?),
            Expression::Compose { ref components, .. } => {
                let mut lanes = Vec::new();
                for &part in components {
                    lanes.extend(self.value(part).map(|part| self.ir.lanes(part))?);
                }
                self.ir.build(&lanes)
            }
            Expression::Splat { value, .. } => self.value(value).map(|value| self.ir.splat(value, ty.lanes))?,
            Expression::Swizzle { vector, pattern, .. } => {
                let vector = self.value(vector)?;
                self.ir.shuffle(&[vector], pattern.into_iter().take(ty.lanes.into()).map(|lane| lane as u16))
            }
            Expression::Unary { op: UnaryOperator::Negate, expr } => self.value(expr).map(|it| self.ir.negate(it))?,
            Expression::Unary { expr, .. } => self.value(expr).map(|it| self.ir.not(it))?,
            Expression::Select { condition, accept, reject } => {
                let (condition, then, otherwise) = (self.value(condition)?, self.value(accept)?, self.value(reject)?);
                self.ir.select(condition, then, otherwise)
            }
            Expression::Relational { fun: fun @ (RelationalFunction::All | RelationalFunction::Any), argument } => {
                let op = if fun == RelationalFunction::All { BinaryOp::And } else { BinaryOp::Or };
                self.value(argument).map(|it| self.ir.fold_lanes(op, it))?
            }
            Expression::Bitcast { expr, .. } => self.value(expr).map(|it| self.ir.bitcast(it, ty))?,
            Expression::ArrayLength(array) => self.pointer(array).map(|(place, ty)| self.length(place, &ty))?,
            _ => return Err(unsupported(expression)),
        })
    }

    /// A part of a value, or a pointer to a part of what a pointer points to.
    fn access(&mut self, base: Handle<Expression>, index: Value) -> Result<Item> {
        let (ty, known) = (self.ty(base), self.ir.function.as_const(index));
        let (pointee, item) = (ty.pointee(), self.item(base)?);
        let whole = pointee.as_ref().unwrap_or(&ty);
        let (place, part) = match (item, known.filter(|&index| index < whole.count().into())) {
            (Item::Number(vector), Some(lane)) => return Ok(Item::Number(self.ir.extract(vector, lane as u16))),
            (Item::Number(vector), None) => return Ok(Item::Number(self.ir.pick_lane(vector, index))),
            (Item::Memory(place), Some(index)) => self.member(place, whole, index as u32),
            (Item::Memory(place), None) => self.element(place, whole, index),
        };
        Ok(if pointee.is_some() { Item::Memory(place) } else { self.view(place, &part) })
    }
}
