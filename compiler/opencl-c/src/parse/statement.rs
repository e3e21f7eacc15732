//! Statements, which become a flat list with labels and jumps.

use super::Parser;
use super::attribute::Attributes;
use super::mistakes::known_truth;
use super::scope::Meaning;
use super::standard::number_named;
use crate::Revision;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::tree::{Expr, ExprKind, Label, Statement};
use crate::types::Type;
use oxcl_ir::Unroll;
use oxcl_ir::debug::ScopeId;
use std::collections::BTreeMap;

/// A `switch` whose body is being parsed.
pub struct Switch {
    /// How many loops hold it.
    loop_depth: usize,
    /// The bits that the tested value has.
    mask: u128,
    cases: BTreeMap<u128, Label>,
    default: Option<Label>,
    /// An enumeration is its integer type here, so this goes by the names of the type and the cases.
    may_test_enumeration: bool,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn emit(&mut self, statement: Statement<'a>) {
        self.state().statements.push(statement);
    }

    pub(super) fn mark(&mut self, loc: Loc) {
        if self.check.session.options.describes {
            let scope = self.state().scope;
            self.emit(Statement::Mark(loc, scope));
        }
    }

    fn new_label(&mut self) -> Label {
        let function = self.state();
        function.label_count += 1;
        Label(function.label_count - 1)
    }

    fn place(&mut self, label: Label) {
        self.emit(Statement::Label(label, Unroll::Auto));
    }

    /// Parses `{ ... }` in the current scope, and returns the last item if it is an expression.
    pub(super) fn block_items(&mut self) -> Result<Option<Expr<'a>>> {
        let contracts = self.check.contracts;
        let mut last = None;
        self.expect(Punct::LBrace)?;
        let mut hidden = Vec::new();
        while self.eat(Keyword::LocalLabel) {
            while {
                let name = self.identifier()?;
                hidden.push((name, self.state().labels.remove(&name)));
                self.eat(Punct::Comma)
            } {}
            self.expect(Punct::Semicolon)?;
        }
        while !self.eat(Punct::RBrace) {
            last = self.statement()?;
        }
        for (name, outer) in hidden.into_iter().rev() {
            if let Some((_, Some(used))) = self.state().labels.remove(&name) {
                bail!(used, "use of undeclared label '{}'", self.text(name));
            }
            self.state().labels.extend(outer.map(|outer| (name, outer)));
        }
        self.check.contracts = contracts;
        Ok(last)
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (describes, function) = (self.check.session.options.describes, self.state());
        let outer = function.scope;
        if describes {
            function.scopes.push(outer);
            function.scope = ScopeId::from_u32(function.scopes.len() as u32);
        }
        self.open_scope();
        let result = inner(self)?;
        self.state().scope = outer;
        self.close_scope();
        Ok(result)
    }

    /// A type that is declared in a statement's condition ends with that statement.
    fn statement_scope(&mut self, inner: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.since(Revision::Second) { self.scoped(inner) } else { inner(self) }
    }

    /// Parses the `{ ... }` of `({ ... })`.
    pub(super) fn statement_expression(&mut self, loc: Loc) -> Result<Expr<'a>> {
        let Some(function) = &mut self.function else { bail!(loc, "a statement expression must be in a function") };
        let start = function.statements.len();
        // A case of an enclosing switch would jump into the middle of an expression.
        let switches = std::mem::take(&mut function.switches);
        let value = self.scoped(Self::block_items)?.map(|last| self.check.value(last));
        self.state().switches = switches;
        let mut statements = self.state().statements.split_off(start);
        statements.truncate(statements.len() - usize::from(value.is_some()));
        let ty = value.map_or(Type::void(), |value| value.ty.unqualified());
        Ok(self.check.node(ExprKind::Statements(self.arena.alloc_slice_fill_iter(statements), value), ty, loc))
    }

    /// Parses a statement or declaration, and returns its expression if it is no more than that.
    fn statement(&mut self) -> Result<Option<Expr<'a>>> {
        let (start, mut attributes) = (self.at, Attributes::default());
        loop {
            self.attributes(&mut attributes)?;
            if !self.label()? && !self.contraction_pragma() {
                break;
            }
        }
        self.check.session.enter(self.loc())?;
        let mut expression = None;
        match self.token().kind {
            // What ends a block may follow a label or a pragma.
            Kind::Punct(Punct::RBrace) if self.at > start => {}
            Kind::Punct(Punct::Semicolon) => drop(self.advance()),
            Kind::Punct(Punct::LBrace) => drop(self.scoped(Self::block_items)?),
            Kind::Keyword(Keyword::If) => self.statement_scope(Self::if_statement)?,
            Kind::Keyword(Keyword::While | Keyword::For) => {
                self.scoped(|parser| parser.top_tested_loop(attributes.unroll))?
            }
            Kind::Keyword(Keyword::Do) => self.statement_scope(|parser| parser.do_loop(attributes.unroll))?,
            Kind::Keyword(Keyword::Switch) => self.statement_scope(Self::switch_statement)?,
            Kind::Keyword(Keyword::Goto | Keyword::Break | Keyword::Continue) => self.jump()?,
            Kind::Keyword(Keyword::Return) => self.return_statement()?,
            Kind::Keyword(Keyword::StaticAssert) => self.static_assertion()?,
            Kind::Keyword(Keyword::Asm) => self.empty_assembly()?,
            _ => expression = self.simple_statement(attributes)?,
        }
        self.check.session.leave();
        Ok(expression)
    }

    /// Programs use assembly with no instruction to restrain an optimiser; it does nothing here.
    fn empty_assembly(&mut self) -> Result<()> {
        let loc = self.advance().loc;
        self.eat(Keyword::Volatile);
        if !self.ahead(1).is(Kind::String) || self.text(self.ahead(1).name) != "\"\"" || self.ahead(2).is(Kind::String)
        {
            bail!(loc, "inline assembly is not supported");
        }
        let start = self.at;
        self.skip_brackets()?;
        // An input whose constraint names an output is copied to it, even by no instruction.
        let is_tied =
            |it: &Token| it.is(Kind::String) && self.text(it.name).contains(|c: char| c.is_ascii_digit() || c == '[');
        let operands = self.tokens[start..self.at].windows(2).filter(|pair| pair[1].is(Punct::LParen));
        if operands.map(|pair| &pair[0]).any(is_tied) && self.since(Revision::Second) {
            bail!(loc, "inline assembly with an input tied to an output is not supported");
        }
        self.expect(Punct::Semicolon)
    }

    /// A declaration, or an expression and its semicolon.
    fn simple_statement(&mut self, attributes: Attributes) -> Result<Option<Expr<'a>>> {
        while self.eat(Keyword::Extension) {}
        if self.starts_type(0) || self.is(Kind::Identifier) && self.ahead(1).is(Kind::Identifier) {
            return self.declaration(attributes).map(|()| None);
        }
        self.mark(self.loc());
        let expression = self.expression()?;
        self.suspect_statement(expression);
        self.emit(Statement::Evaluate(expression));
        self.expect(Punct::Semicolon)?;
        Ok(Some(expression))
    }

    /// Parses a label of any kind if one comes next.
    fn label(&mut self) -> Result<bool> {
        let token = self.token();
        let label = match token.kind {
            Kind::Identifier if self.ahead(1).is(Punct::Colon) => {
                let label = self.named_label()?;
                if self.state().labels.insert(token.name, (label, None)).is_some_and(|(_, used)| used.is_none()) {
                    bail!(token.loc, "redefinition of label '{}'", self.text(token.name));
                }
                let state = self.state();
                state.has_irregular_loops |= !state.continue_targets.is_empty();
                label
            }
            Kind::Keyword(Keyword::Case | Keyword::Default) => self.case_label()?,
            _ => return Ok(false),
        };
        self.place(label);
        self.expect(Punct::Colon)?;
        Ok(true)
    }

    fn named_label(&mut self) -> Result<Label> {
        let (loc, name, fresh) = (self.loc(), self.identifier()?, self.new_label());
        Ok(self.state().labels.entry(name).or_insert((fresh, Some(loc))).0)
    }

    fn case_label(&mut self) -> Result<Label> {
        /// A range of cases is entered value by value.
        const WIDEST_RANGE: i128 = 1024;
        let (token, label) = (self.advance(), self.new_label());
        let state = self.state();
        state.has_irregular_loops |=
            state.switches.last().is_some_and(|it| it.loop_depth < state.continue_targets.len());
        let next = self.token();
        let names_enumerator =
            next.is(Kind::Identifier) && matches!(self.meaning(next.name), Some(Meaning::Enumerator(..)));
        let first = if token.is(Keyword::Case) { Some(self.integer_constant()?) } else { None };
        let last = if first.is_some() && self.eat(Punct::Ellipsis) { Some(self.integer_constant()?) } else { first };
        let Some(switch) = self.state().switches.last_mut() else { bail!(token.loc, "this label is not in a switch") };
        switch.may_test_enumeration |= names_enumerator;
        let repeated = match first.zip(last) {
            Some((first, last)) if last.saturating_sub(first) >= WIDEST_RANGE => {
                bail!(token.loc, "the range exceeds the limit of {WIDEST_RANGE} cases");
            }
            Some((first, last)) => {
                (first..=last).any(|it| switch.cases.insert(it.cast_unsigned() & switch.mask, label).is_some())
            }
            None => switch.default.replace(label).is_some(),
        };
        if repeated {
            bail!(token.loc, "duplicate label in a switch");
        }
        Ok(label)
    }

    fn test(&mut self) -> Result<Expr<'a>> {
        let expression = self.expression()?;
        self.suspect_condition(expression);
        self.check.condition(expression)
    }

    /// A chain of `else if` does not count as nesting.
    fn if_statement(&mut self) -> Result<()> {
        let end = self.new_label();
        while self.eat(Keyword::If) {
            self.mark(self.loc());
            let (condition, then, otherwise) = (self.bracketed(Self::test)?, self.new_label(), self.new_label());
            self.suspect_empty_body();
            let branch = self.state().statements.len();
            self.emit(Statement::Branch(condition, then, end));
            self.place(then);
            self.scoped(Self::statement)?;
            if !self.eat(Keyword::Else) {
                break;
            }
            self.state().statements[branch] = Statement::Branch(condition, then, otherwise);
            self.emit(Statement::Goto(end));
            self.place(otherwise);
            if !self.is(Keyword::If) {
                self.scoped(Self::statement)?;
                break;
            }
        }
        self.place(end);
        Ok(())
    }

    fn loop_body(&mut self, next: Label, end: Label) -> Result<()> {
        self.in_loop(next, end, |parser| parser.scoped(Self::statement))?;
        self.place(next);
        Ok(())
    }

    /// A `break` in a statement expression there leaves this loop; in the first revision, the one around it.
    fn loop_header<T>(&mut self, next: Label, end: Label, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.since(Revision::Second) { self.in_loop(next, end, inner) } else { inner(self) }
    }

    fn in_loop<T>(&mut self, next: Label, end: Label, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.state().continue_targets.push(next);
        let result = self.breakable(end, inner)?;
        self.state().continue_targets.pop();
        Ok(result)
    }

    fn breakable<T>(&mut self, end: Label, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.state().break_targets.push(end);
        let result = inner(self)?;
        self.state().break_targets.pop();
        Ok(result)
    }

    fn top_tested_loop(&mut self, unroll: Unroll) -> Result<()> {
        let is_for = self.advance().is(Keyword::For);
        let [head, body, next, end] = [(); 4].map(|()| self.new_label());
        let (condition, step) = self.bracketed(|parser| {
            if is_for && !parser.eat(Punct::Semicolon) {
                parser.simple_statement(Attributes::default())?;
            }
            parser.loop_header(next, end, |it| if is_for { it.for_clauses() } else { Ok((Some(it.test()?), None)) })
        })?;
        self.emit(Statement::Label(head, unroll));
        if let Some(condition) = condition {
            self.mark(condition.loc);
            self.emit(Statement::Branch(condition, body, end));
            self.place(body);
        }
        self.loop_body(next, end)?;
        if let Some(step) = step {
            self.mark(step.loc);
            self.emit(Statement::Evaluate(step));
        }
        self.emit(Statement::Goto(head));
        self.place(end);
        Ok(())
    }

    /// The condition and the step.
    fn for_clauses(&mut self) -> Result<(Option<Expr<'a>>, Option<Expr<'a>>)> {
        let condition = if self.is(Punct::Semicolon) { None } else { Some(self.test()?) };
        self.expect(Punct::Semicolon)?;
        let never_steps = condition.and_then(known_truth) == Some(false);
        Ok((
            condition,
            if self.is(Punct::RParen) { None } else { Some(self.unsuspected_if(never_steps, Self::expression)?) },
        ))
    }

    fn do_loop(&mut self, unroll: Unroll) -> Result<()> {
        self.advance();
        let [head, next, end] = [(); 3].map(|()| self.new_label());
        self.emit(Statement::Label(head, unroll));
        self.loop_body(next, end)?;
        if !self.eat(Keyword::While) {
            return self.expected("'while'");
        }
        let condition = self.loop_header(next, end, |parser| parser.bracketed(Self::test))?;
        self.mark(condition.loc);
        self.emit(Statement::Branch(condition, head, end));
        self.place(end);
        self.expect(Punct::Semicolon)
    }

    fn switch_statement(&mut self) -> Result<()> {
        self.mark(self.loc());
        self.advance();
        let value = self.bracketed(Self::expression)?;
        let may_test_enumeration = value.ty.alias.is_some_and(|alias| number_named(self.text(alias)).is_none());
        let value = self.check.promote(self.check.value(value));
        let Some(scalar) = value.ty.integer() else {
            bail!(value.loc, "a switch needs an integer, not {}", self.check.show(value.ty));
        };
        let end = self.new_label();
        let dispatch = self.state().statements.len();
        self.emit(Statement::Goto(end));
        let loop_depth = self.state().continue_targets.len();
        self.state().switches.push(Switch {
            loop_depth,
            mask: u128::MAX >> (128 - scalar.bits()),
            cases: BTreeMap::new(),
            default: None,
            may_test_enumeration,
        });
        self.breakable(end, |parser| parser.scoped(Self::statement))?;
        if let Some(Switch { cases, default, may_test_enumeration, .. }) = self.state().switches.pop() {
            if may_test_enumeration && default.is_none() {
                self.state().suspicions.exhaustive_switches.push(end);
            }
            let cases = self.arena.alloc_slice_fill_iter(cases);
            self.state().statements[dispatch] = Statement::Switch { value, cases, default: default.unwrap_or(end) };
        }
        self.place(end);
        Ok(())
    }

    fn jump(&mut self) -> Result<()> {
        let token = self.advance();
        let target = match token.kind {
            Kind::Keyword(Keyword::Break) => self.state().break_targets.last().copied(),
            Kind::Keyword(Keyword::Continue) => self.state().continue_targets.last().copied(),
            _ => {
                let (name, label) = (self.ahead(0).name, self.named_label()?);
                let state = self.state();
                state.has_irregular_loops |= matches!(state.labels.get(&name), Some((_, None)));
                Some(label)
            }
        };
        let Some(target) = target else { bail!(token.loc, "'{}' is not in a loop", self.text(token.name)) };
        self.mark(token.loc);
        self.emit(Statement::Goto(target));
        self.expect(Punct::Semicolon)
    }

    fn return_statement(&mut self) -> Result<()> {
        let loc = self.advance().loc;
        self.mark(loc);
        let value = if self.is(Punct::Semicolon) { None } else { Some(self.expression()?) };
        if std::mem::take(&mut self.state().infers_result) {
            self.state().result = value.map_or(Type::void(), |value| self.check.value(value).ty.unqualified());
        }
        let result = self.state().result;
        let value = match value {
            None if result.is_void() => None,
            None => bail!(loc, "the function must return a value"),
            Some(value) if result.is_void() && !value.ty.is_void() => {
                bail!(loc, "a void function cannot return a value")
            }
            Some(value) => Some(self.check.implicit(value, result)?),
        };
        self.emit(Statement::Return(value));
        self.expect(Punct::Semicolon)
    }
}
