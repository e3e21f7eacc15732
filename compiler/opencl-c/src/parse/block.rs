//! Blocks. The code that a block variable stands for is known where it is declared, so there is no pointer to code.
//!
//! A literal becomes a function that takes the captured variables after its own parameters. Its value is a struct of
//! those variables, whose type leads to the function.

use super::Parser;
use super::attribute::Attributes;
use super::declarator::Declarator;
use super::function::FunctionState;
use super::specifier::Specifiers;
use crate::device::DEVICE_ENQUEUE;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Punct};
use crate::tree::{Block, CallForm, Expr, ExprKind, Function, Initializer, Storage, Variable};
use crate::types::{Qualifiers, Signature, Type, TypeKind};
use oxcl_ir::Linkage;

const CONST: Qualifiers = Qualifiers { is_const: true, is_volatile: false, is_restrict: false, space: None };

impl<'a> Parser<'_, 'a> {
    /// A variable of a function around the current block stands for the block's copy of it.
    pub(super) fn reference(&mut self, variable: &'a Variable<'a>, loc: Loc) -> Expr<'a> {
        let own = self.check.node(ExprKind::Variable(variable), variable.ty.get(), loc);
        let is_outside =
            |it: &&FunctionState| matches!(variable.storage, Storage::Automatic(_)) && variable.depth < it.depth;
        let Some(function) = self.function.as_ref().filter(is_outside) else { return own };
        let value = self.check.value(own);
        let copy = match function.captures.iter().find(|capture| std::ptr::eq(capture.0, variable)) {
            Some(&(_, copy)) => copy,
            None if value.is_constant() => return value,
            None => {
                let copy = self.automatic_variable(variable.name, value.ty.unqualified().qualified(CONST));
                self.state().captures.push((variable, copy));
                copy
            }
        };
        self.check.node(ExprKind::Variable(copy), copy.ty.get(), loc)
    }

    pub(super) fn block_literal(&mut self) -> Result<Expr<'a>> {
        let loc = self.advance().loc;
        self.require_feature("a block", DEVICE_ENQUEUE, loc)?;
        let (result, parameters) = if self.starts_type(0) {
            let specifiers = self.specifiers(Attributes::default())?;
            let Declarator { ty, parameters, .. } = self.declarator(&specifiers)?;
            (Some(if let TypeKind::Function(signature) = ty.kind { signature.result } else { ty }), parameters)
        } else {
            (None, if self.is(Punct::LParen) { self.bracketed(Self::parameters)?.0 } else { &[] })
        };
        let outer = self.function.take();
        let (name, depth) = outer.as_ref().map_or((self.intern("block"), 0), |outer| (outer.name, outer.depth + 1));
        let start = FunctionState {
            infers_result: result.is_none(),
            depth,
            ..FunctionState::new(name, loc, result.unwrap_or(Type::void()))
        };
        let (body, FunctionState { result, captures, .. }) = self.function_body(start, parameters)?;
        self.function = outer;
        if !result.is_void() {
            self.check.size_of(result, loc)?;
        }
        let types = self.arena.alloc_slice_fill_iter(body.parameters.iter().map(|it| it.ty.get().unqualified()));
        let signature = |parameters| &*self.arena.alloc(Signature { result, parameters, variadic: false });
        let (whole, own) = (signature(types), signature(&types[..parameters.len()]));
        self.static_count += 1;
        let symbol = self.arena.alloc_str(&format!("{}.block{}", self.text(name), self.static_count));
        let (linkage, body) = (Linkage::Internal.into(), body.into());
        let function =
            Function { is_builtin: false, linkage, body, ..Function::builtin(symbol, whole, CallForm::Direct) };
        let block = Block { function: self.arena.alloc(function), signature: own, token: <_>::default() };
        let record = self.captures_record(&types[parameters.len()..], self.arena.alloc(block), loc)?;
        let values: Vec<_> = captures.iter().map(|capture| self.reference(capture.0, loc)).collect();
        let parts = record.fields().iter().zip(values).map(|(field, value)| (field.offset, self.check.value(value)));
        let initializer = Initializer { parts: self.arena.alloc_slice_fill_iter(parts), complete: true };
        Ok(self.check.node(ExprKind::CompoundLiteral(initializer), TypeKind::Record(record).into(), loc))
    }

    pub(super) fn block_variable(
        &mut self,
        name: Name,
        specifiers: &Specifiers<'a>,
        declarator: Declarator<'a>,
    ) -> Result<()> {
        if specifiers.storage == Some(Keyword::Extern) || !self.eat(Punct::Assign) {
            bail!(declarator.loc, "a block variable needs an initializer, and cannot be 'extern'");
        }
        let value = self.assignment().and_then(|value| self.check.implicit(value, declarator.ty))?;
        let ty = value.ty.unqualified().qualified(declarator.ty.qualifiers).qualified(CONST);
        self.variable(name, specifiers, &Declarator { ty, ..declarator }, Some(value))
    }

    /// Gives the result of `using` on what a block has captured, after the block has been evaluated once.
    pub(super) fn with_captures(
        &mut self,
        block: Expr<'a>,
        using: impl FnOnce(&mut Self, Vec<Expr<'a>>) -> Result<Expr<'a>>,
    ) -> Result<Expr<'a>> {
        let (first, kept) = self.computed_once(block);
        let fields = if let TypeKind::Record(record) = block.ty.kind { record.fields() } else { &[] };
        let captures = fields.iter().map(|field| self.check.node(ExprKind::Member(kept, field), field.ty, block.loc));
        let result = using(self, captures.collect())?;
        Ok(self.check.node(ExprKind::Comma(first, result), result.ty, result.loc))
    }

    /// Parses the arguments.
    pub(super) fn call_block(&mut self, callee: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let Some(block) = callee.ty.block() else {
            bail!(loc, "a value of type {} cannot be called", self.check.show(callee.ty));
        };
        let (arguments, count) = (self.expression_list()?, block.signature.parameters.len());
        if arguments.len() != count {
            bail!(loc, "the block takes {count} arguments, not {}", arguments.len());
        }
        self.with_captures(callee, |parser, captures| {
            parser.check.call("the block", &[block.function], &[arguments, captures].concat(), loc)
        })
    }
}
