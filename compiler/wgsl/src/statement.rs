//! Statements.

use naga::{AtomicFunction, Expression, Handle, Statement, SwitchCase, SwitchValue};
use oxcl_ir::{self as ir, AtomicOp, Block, Builder, Condition, Op, Scope, Terminator};

use crate::Result;
use crate::function::Lowering;
use crate::place::Item;

impl Lowering<'_, '_> {
    pub fn block(&mut self, block: &naga::Block) -> Result<()> {
        block.span_iter().try_for_each(|(statement, &span)| {
            self.locate(span);
            self.statement(statement)
        })
    }

    fn locate(&mut self, span: naga::Span) {
        let Some(start) = span.to_range().map(|range| range.start) else { return };
        let line = self.line_starts.partition_point(|&line_start| line_start <= start);
        let column = (start - self.line_starts[line - 1] + 1).try_into().unwrap_or(u16::MAX);
        self.ir.location = ir::Location { file: 0, line: line as u32, column };
    }

    /// Lowers `body` into `start`, and goes on to `next`.
    fn arm(&mut self, start: Block, body: &naga::Block, next: Block) -> Result<()> {
        self.ir.switch_to(start);
        self.block(body)?;
        self.ir.jump(next, &[]);
        self.ir.switch_to(next);
        Ok(())
    }

    /// What follows goes to a block that nothing reaches.
    fn leave(&mut self, terminator: Terminator) {
        self.ir.terminate(terminator);
        self.ir.block = self.ir.add_block();
    }

    pub fn barrier(&mut self) {
        self.ir.emit(Op::Barrier(Scope::WorkGroup), &[], ir::Type::VOID);
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.locate(self.function.expressions.get_span(handle));
                    let item = self.item(handle)?;
                    self.items.insert(handle, item);
                }
            }
            Statement::Block(ref block) => self.block(block)?,
            Statement::If { condition, ref accept, ref reject } => {
                let (condition, [then, otherwise, end]) =
                    (self.value(condition)?, [(); 3].map(|()| self.ir.add_block()));
                self.ir.branch(condition, then.into(), otherwise.into());
                self.arm(then, accept, end)?;
                self.arm(otherwise, reject, end)?;
            }
            Statement::Switch { selector, ref cases } => self.switch(selector, cases)?,
            Statement::Loop { ref body, ref continuing, break_if } => self.repeat(body, continuing, break_if)?,
            Statement::Break if let Some(to) = self.break_to => self.leave(Terminator::Jump(to.into())),
            Statement::Continue if let Some(to) = self.continue_to => self.leave(Terminator::Jump(to.into())),
            Statement::Return { value } => {
                let mut result = value.map(|value| self.item(value)).transpose()?;
                if let (Some(place), Some(value)) = (self.result, value) {
                    result.take().into_iter().for_each(|item| self.store(place, item, &self.ty(value)));
                }
                self.leave(Terminator::Return(result.map(Item::value)));
            }
            Statement::ControlBarrier(_) => self.barrier(),
            Statement::Store { pointer, value } => {
                let ((place, ty), item) = (self.pointer(pointer)?, self.item(value)?);
                match ty.inner() {
                    naga::TypeInner::Atomic(_) => drop(self.if_inside(place, |out, address| {
                        out.emit(Op::Atomic(AtomicOp::Store, place.space), &[address, item.value()], ir::Type::VOID);
                        None
                    })),
                    _ => self.store(place, item, &ty),
                }
            }
            Statement::Atomic { pointer, fun, value, result } => self.atomic(pointer, fun, value, result)?,
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let (place, ty) = self.pointer(pointer)?;
                self.barrier();
                let item = self.load(place, &ty);
                self.barrier();
                self.items.insert(result, item);
            }
            Statement::Call { function, ref arguments, result } => {
                let item = self.call(function, arguments)?;
                self.items.extend(result.map(|result| (result, item)));
            }
            _ => return Err(unsupported(statement)),
        }
        Ok(())
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &[SwitchCase]) -> Result<()> {
        let selector = self.value(selector)?;
        let blocks: Vec<_> = (0..=cases.len()).map(|_| self.ir.add_block()).collect();
        let end = blocks[cases.len()];
        let (mut targets, mut default) = (Vec::new(), end);
        for (case, &block) in cases.iter().zip(&blocks) {
            match case.value {
                SwitchValue::I32(number) => targets.push((number.cast_unsigned().into(), block)),
                SwitchValue::U32(number) => targets.push((number.into(), block)),
                SwitchValue::Default => default = block,
            }
        }
        targets.sort_unstable();
        self.ir.switch(selector, &targets, default);
        let outer = self.break_to.replace(end);
        for (case, pair) in cases.iter().zip(blocks.windows(2)) {
            self.arm(pair[0], &case.body, if case.fall_through { pair[1] } else { end })?;
        }
        self.break_to = outer;
        self.ir.switch_to(end);
        Ok(())
    }

    fn repeat(
        &mut self,
        body: &naga::Block,
        continuing: &naga::Block,
        break_if: Option<Handle<Expression>>,
    ) -> Result<()> {
        let [head, tail, end] = [(); 3].map(|()| self.ir.add_block());
        let outer = (self.break_to.replace(end), self.continue_to.replace(tail));
        self.ir.jump(head, &[]);
        self.arm(head, body, tail)?;
        self.block(continuing)?;
        match break_if.map(|condition| self.value(condition)).transpose()? {
            Some(condition) => self.ir.branch(condition, end.into(), head.into()),
            None => self.ir.jump(head, &[]),
        }
        (self.break_to, self.continue_to) = outer;
        self.ir.switch_to(end);
        Ok(())
    }

    fn atomic(
        &mut self,
        pointer: Handle<Expression>,
        function: AtomicFunction,
        value: Handle<Expression>,
        result: Option<Handle<Expression>>,
    ) -> Result<()> {
        let ((place, ty), value) = (self.pointer(pointer)?, self.value(value)?);
        let (op, expected) = match function {
            AtomicFunction::Add => (AtomicOp::Add, None),
            AtomicFunction::Subtract => (AtomicOp::Sub, None),
            AtomicFunction::And => (AtomicOp::And, None),
            AtomicFunction::InclusiveOr => (AtomicOp::Or, None),
            AtomicFunction::ExclusiveOr => (AtomicOp::Xor, None),
            AtomicFunction::Min => (if ty.is_signed() { AtomicOp::SMin } else { AtomicOp::UMin }, None),
            AtomicFunction::Max => (if ty.is_signed() { AtomicOp::SMax } else { AtomicOp::UMax }, None),
            AtomicFunction::Exchange { compare: None } => (AtomicOp::Exchange, None),
            AtomicFunction::Exchange { compare: Some(old) } => (AtomicOp::CompareExchange, Some(self.value(old)?)),
        };
        let old = self.if_inside(place, |out, address| {
            let operands: Vec<_> = [address].into_iter().chain(expected).chain([value]).collect();
            Some(out.emit(Op::Atomic(op, place.space), &operands, ir::Type::I32))
        });
        if let Some((result, old)) = result.zip(old) {
            let item = expected.map_or(Item::Number(old), |expected| {
                let exchanged = self.ir.compare(Condition::Eq, old, expected);
                self.compose(&self.ty(result), [old, exchanged].map(Item::Number))
            });
            self.items.insert(result, item);
        }
        Ok(())
    }
}

/// Names a statement or expression of naga's by its variant.
pub fn unsupported(construct: &dyn std::fmt::Debug) -> String {
    let name: String = format!("{construct:?}").chars().take_while(char::is_ascii_alphanumeric).collect();
    format!("the operation {name} is not supported")
}
