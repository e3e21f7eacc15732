//! The values of expressions.

use super::Lowering;
use super::memory::Place;
use crate::Revision;
use crate::int128::{Bounds, Halves};
use crate::session::{Result, bail};
use crate::tree::{Expr, ExprKind, Function};
use oxcl_ir::{self as ir, Args, Builder, Op, Value};

/// A compound assignment, and as far as it has come, where its target is and what that held.
pub struct Update<'a> {
    target: Expr<'a>,
    place: Option<Place<'a>>,
    old: Option<Value>,
}

/// Whether the expression is the target of a compound assignment, perhaps converted.
fn is_current(mut expr: Expr<'_>) -> bool {
    while let ExprKind::Retype(inner) | ExprKind::Operation(Op::Cast(_), &[inner]) = expr.kind {
        expr = inner;
    }
    matches!(expr.kind, ExprKind::Current)
}

impl<'a> Lowering<'_, '_, 'a> {
    /// Evaluates an expression of any type, and drops its value.
    pub(super) fn effects(&mut self, expr: Expr<'a>) -> Result<()> {
        self.module.session.enter(expr.loc)?;
        match expr.kind {
            ExprKind::Retype(inner) => self.effects(inner)?,
            ExprKind::Comma(first, second) => self.effects(first).and_then(|()| self.effects(second))?,
            ExprKind::Conditional(test, then, otherwise) => {
                self.choose(test, |this, holds| this.effects(if holds { then } else { otherwise }).map(|()| []))?;
            }
            ExprKind::Statements(statements, last) => {
                self.inner_statements(statements)?;
                last.map_or(Ok(()), |last| self.effects(last))?;
            }
            ExprKind::Deref(pointer) if expr.ty.is_void() => self.effects(pointer)?,
            _ => drop(self.value(expr)?),
        }
        self.module.session.leave();
        Ok(())
    }

    /// An aggregate's value is its address.
    pub(super) fn value(&mut self, expr: Expr<'a>) -> Result<Value> {
        if expr.ty.is_aggregate() {
            return Ok(self.address(expr)?.value);
        }
        self.module.session.enter(expr.loc)?;
        let value = match expr.kind {
            _ if expr.ty.is_int128()
                && let Some(number) = expr.integer_constant() =>
            {
                self.int128().constant(number)
            }
            ExprKind::Constant(bits) => self.ir.function.constant(expr.ty.ir(), bits),
            ExprKind::ConstantLanes(lanes) => self.ir.function.constant_lanes(expr.ty.ir(), lanes),
            ExprKind::Swizzle(base, lanes) if !base.is_lvalue() => {
                self.value(base).map(|it| self.swizzle(it, lanes))?
            }
            ExprKind::Variable(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..)
            | ExprKind::CompoundLiteral(_) => {
                let place = self.place(expr)?;
                self.locate(expr.loc);
                self.read(place)
            }
            ExprKind::AddressOf(object) => self.address_only(object)?,
            ExprKind::Retype(inner) => self.value(inner)?,
            ExprKind::Operation(ref op, operands) | ExprKind::Rotated(ref op, operands) => {
                self.operation(op, operands, expr)?
            }
            ExprKind::Concatenate(parts) => self.concatenate(parts)?,
            ExprKind::ShortCircuit(..) => {
                self.choose(expr, |this, holds| Ok([this.ir.int(ir::Type::BOOL, holds.into())]))?[0]
            }
            ExprKind::Conditional(test, then, otherwise) => self.conditional(test, then, otherwise)?,
            ExprKind::Comma(first, second) => self.effects(first).and_then(|()| self.value(second))?,
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.value(value)?, self.place(target)?);
                self.locate(expr.loc);
                self.write(place, value);
                value
            }
            ExprKind::Update { target, value, gives_old } => self.update(target, value, gives_old)?,
            ExprKind::Current => self.current(expr)?,
            ExprKind::Call(function, arguments) => self.call(function, arguments, None, expr)?,
            ExprKind::Printf(arguments) => self.printf(arguments)?,
            ExprKind::Statements(statements, last) => {
                self.inner_statements(statements)?;
                self.value(last.expect("only `effects` meets a statement expression with no value"))?
            }
        };
        self.module.session.leave();
        Ok(value)
    }

    fn conditional(&mut self, test: Expr<'a>, then: Expr<'a>, otherwise: Expr<'a>) -> Result<Value> {
        let arm = |this: &mut Self, holds| this.value(if holds { then } else { otherwise });
        if !then.ty.is_int128() {
            return Ok(self.choose(test, |this, holds| Ok([arm(this, holds)?]))?[0]);
        }
        let mut bounds = Bounds::exactly(0);
        let halves = self.choose(test, |this, holds| {
            let value = arm(this, holds).map(|value| this.int128().split(value))?;
            bounds = bounds.union(value.bounds);
            Ok([value.low, value.high])
        })?;
        Ok(self.int128().join(Halves { bounds, ..Halves::new(halves) }))
    }

    fn operation(&mut self, op: &Op, operands: &[Expr<'a>], expr: Expr<'a>) -> Result<Value> {
        let values = match (&expr.kind, operands) {
            (ExprKind::Rotated(..), [rest @ .., first]) if !is_current(first) => {
                let first = self.value(first)?;
                self.operands(rest)?.into_iter().chain([first]).collect()
            }
            _ => self.operands(operands)?,
        };
        let has_int128 = expr.ty.is_int128() || operands.first().is_some_and(|first| first.ty.is_int128());
        match has_int128 && *op != Op::Bitcast {
            true => self.int128().operation(op, &values, expr.ty.ir()).or_else(|problem| bail!(expr.loc, "{problem}")),
            false => Ok(self.ir.emit(op.clone(), &values, expr.ty.ir())),
        }
    }

    /// In `x += f(&x)` the call comes before the read of `x`, as programs expect.
    fn operands(&mut self, operands: &[Expr<'a>]) -> Result<Args> {
        if let &[left, right] = operands
            && is_current(left)
        {
            let right = self.value(right)?;
            return Ok(Args::from_slice(&[self.value(left)?, right]));
        }
        let mut values = Args::new();
        for operand in operands {
            values.push(self.argument(operand)?);
        }
        Ok(values)
    }

    fn update(&mut self, target: Expr<'a>, value: Expr<'a>, gives_old: bool) -> Result<Value> {
        // Clang finds the target after it has evaluated the right side.
        let place = if self.module.session.since(Revision::Second) { None } else { Some(self.place(target)?) };
        self.updates.push(Update { target, place, old: None });
        let new = self.value(value)?;
        let Some(Update { place: Some(place), old: Some(old), .. }) = self.updates.pop() else {
            unreachable!("the new value is computed from the old one")
        };
        self.locate(target.loc);
        self.write(place, new);
        Ok(if gives_old { old } else { new })
    }

    fn current(&mut self, expr: Expr<'a>) -> Result<Value> {
        let innermost = self.updates.len() - 1;
        let Update { target, place, .. } = self.updates[innermost];
        let place = place.map_or_else(|| self.place(target), Ok)?;
        self.locate(expr.loc);
        let old = self.read(place);
        self.updates[innermost] = Update { target, place: Some(place), old: Some(old) };
        Ok(old)
    }

    pub(super) fn swizzle(&mut self, vector: Value, lanes: &[u8]) -> Value {
        let last = self.ir.ty(vector).lanes - 1;
        match *lanes {
            [lane] => self.ir.extract(vector, last.min(lane.into())),
            _ => self.ir.shuffle(&[vector], lanes.iter().map(|&lane| last.min(lane.into()))),
        }
    }

    fn concatenate(&mut self, parts: &[Expr<'a>]) -> Result<Value> {
        let mut lanes = Vec::new();
        for part in self.operands(parts)? {
            lanes.extend((0..self.ir.ty(part).lanes).map(|lane| self.ir.extract(part, lane)));
        }
        Ok(self.ir.build(&lanes))
    }

    pub(super) fn call(
        &mut self,
        function: &'a Function<'a>,
        arguments: &[Expr<'a>],
        result_address: Option<Value>,
        call: Expr<'a>,
    ) -> Result<Value> {
        let function = function.repeats.filter(|_| function.body.get().is_none()).unwrap_or(function);
        let mut values = self.operands(arguments)?;
        self.locate(call.loc);
        let (symbol, ty) = (self.module.function_symbol(function), call.ty.ir());
        if let Some(address) = result_address {
            values.insert(0, address);
            return Ok(self.ir.emit(Op::Call(symbol), &values, ir::Type::VOID));
        }
        let pointees = function.signature.parameters.iter().map(|ty| ty.pointee().map(|pointee| pointee.ir()));
        Ok(function.form.call(&mut self.ir, symbol, values.into_iter().zip(pointees), ty))
    }

    fn printf(&mut self, arguments: &[Expr<'a>]) -> Result<Value> {
        let values = self.operands(arguments)?;
        let printed: Vec<_> =
            values.iter().zip(arguments).map(|(&value, it)| (value, it.ty.pointee().is_some())).collect();
        Ok(self.ir.printf(values[0], &printed[1..]))
    }
}
