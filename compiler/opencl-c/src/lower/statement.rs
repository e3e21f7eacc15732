//! Statements and the control flow within expressions.

use super::Lowering;
use super::memory::Address;
use crate::session::Result;
use crate::source::Loc;
use crate::tree::{Expr, ExprKind, Label, Statement};
use oxcl_ir::debug::{Role, ScopeId};
use oxcl_ir::{BinaryOp, Block, Builder, Op, Terminator, Type, Value};

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn block(&mut self, label: Label) -> Block {
        *self.labels[label.0 as usize].get_or_insert_with(|| self.ir.add_block())
    }

    /// Code after a jump goes to a block that nothing reaches.
    fn ensure_open_block(&mut self) {
        if self.is_terminated() {
            self.ir.block = self.ir.add_block();
        }
    }

    fn is_terminated(&self) -> bool {
        !matches!(self.ir.function[self.ir.block].terminator, Terminator::Unreachable)
    }

    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) -> Result<()> {
        for statement in statements {
            if !matches!(statement, Statement::Label(..) | Statement::Goto(_) | Statement::Describe(..)) {
                self.ensure_open_block();
            }
            match *statement {
                Statement::Evaluate(expr) => {
                    self.locate(expr.loc);
                    self.effects(expr)?;
                }
                Statement::Declare(variable, loc) => {
                    self.locate(loc);
                    let address = self.variable(variable).value;
                    self.ir.emit(self.ir.function[address].op.clone(), &[], self.ir.ty(address));
                }
                Statement::Mark(loc, scope) => self.mark(loc, scope),
                Statement::Describe(variable, scope) => self.describe_variable(variable, Role::Within(scope)),
                Statement::Initialize(variable, initializer, loc) => {
                    self.locate(loc);
                    let home = self.variable(variable);
                    self.initialize(home, variable.ty.get(), initializer)?;
                }
                Statement::Label(label, unroll) => {
                    self.ir.block = self.go_to(label);
                    self.ir.function[self.ir.block].unroll = unroll;
                }
                Statement::Goto(label) => drop(self.go_to(label)),
                Statement::Branch(condition, then, otherwise) => {
                    self.locate(condition.loc);
                    let (then, otherwise) = (self.block(then), self.block(otherwise));
                    self.branch(condition, then, otherwise)?;
                }
                Statement::Switch { value, cases, default } if value.ty.is_int128() => {
                    let (value, default) = (self.value(value)?, self.block(default));
                    let cases: Vec<_> = cases.iter().map(|&(bits, label)| (bits, self.block(label))).collect();
                    self.int128().switch(value, &cases, default);
                }
                Statement::Switch { value, cases, default } => {
                    let (value, default) = (self.value(value)?, self.block(default));
                    let cases: Vec<_> = cases.iter().map(|&(bits, label)| (bits as u64, self.block(label))).collect();
                    self.ir.switch(value, &cases, default);
                }
                Statement::Return(value) => self.return_value(value)?,
            }
        }
        Ok(())
    }

    fn mark(&mut self, loc: Loc, scope: ScopeId) {
        if let Some(describer) = &mut self.describer {
            describer.scope = scope;
            self.locate(loc);
            self.ir.emit(Op::Mark, &[], Type::VOID);
        }
    }

    /// Lowers statements in the middle of an expression.
    pub(super) fn inner_statements(&mut self, statements: &[Statement<'a>]) -> Result<()> {
        self.statements(statements).map(|()| self.ensure_open_block())
    }

    fn go_to(&mut self, label: Label) -> Block {
        let block = self.block(label);
        if !self.is_terminated() {
            self.ir.jump(block, &[]);
        }
        block
    }

    fn return_value(&mut self, value: Option<Expr<'a>>) -> Result<()> {
        let mut returned = None;
        match (value, self.result_address) {
            (Some(value), Some(address)) => self.assign(Address::private(address), value)?,
            (Some(value), None) if value.ty.is_void() => self.effects(value)?,
            (Some(value), None) => returned = Some(self.value(value)?),
            (None, _) => {}
        }
        self.ir.terminate(Terminator::Return(returned));
        Ok(())
    }

    /// Ends a function whose last statement is no `return`.
    pub(super) fn return_default(&mut self, closing_brace: Loc) {
        if !self.is_terminated() {
            self.mark(closing_brace, ScopeId::default());
            self.ir.return_zero();
        }
    }

    fn branch(&mut self, condition: Expr<'a>, then: Block, otherwise: Block) -> Result<()> {
        self.module.session.enter(condition.loc)?;
        match condition.kind {
            ExprKind::Constant(known) => self.ir.jump(if known != 0 { then } else { otherwise }, &[]),
            ExprKind::Operation(Op::Binary(BinaryOp::Xor), &[negated, one]) if one.constant_lane(0) == Some(1) => {
                self.branch(negated, otherwise, then)?;
            }
            ExprKind::ShortCircuit(deciding, left, right) => {
                let undecided = self.ir.add_block();
                let (if_true, if_false) = if deciding { (then, undecided) } else { (undecided, otherwise) };
                self.branch(left, if_true, if_false)?;
                self.ir.switch_to(undecided);
                self.branch(right, then, otherwise)?;
            }
            _ => {
                let value = self.value(condition)?;
                self.ir.branch(value, then.into(), otherwise.into());
            }
        }
        self.module.session.leave();
        Ok(())
    }

    /// Lowers `arm(true)` or `arm(false)` as `condition` holds, and joins the values they give.
    pub(super) fn choose<const N: usize>(
        &mut self,
        condition: Expr<'a>,
        mut arm: impl FnMut(&mut Self, bool) -> Result<[Value; N]>,
    ) -> Result<[Value; N]> {
        let [then, otherwise, join] = [(); 3].map(|()| self.ir.add_block());
        self.branch(condition, then, otherwise)?;
        let mut lower_arm = |block, holds| {
            self.ir.switch_to(block);
            arm(self, holds).inspect(|values| self.ir.jump(join, values))
        };
        lower_arm(then, true)?;
        let values = lower_arm(otherwise, false)?;
        self.ir.switch_to(join);
        Ok(values.map(|value| self.ir.add_param(join, self.ir.ty(value))))
    }
}
