//! The grammar of expressions.

use super::Parser;
use super::mistakes::{Outermost, known_truth};
use super::scope::Meaning;
use crate::Revision;
use crate::literal::{self, Number};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::tree::{Data, Expr, ExprKind};
use crate::types::{Qualifiers, Scalar, Type};
use crate::warnings::Warning;
use oxcl_ir::Space;

/// The operator that a compound assignment applies.
fn compound_operator(assignment: Punct) -> Option<Punct> {
    Some(match assignment {
        Punct::PlusAssign => Punct::Plus,
        Punct::MinusAssign => Punct::Minus,
        Punct::StarAssign => Punct::Star,
        Punct::SlashAssign => Punct::Slash,
        Punct::PercentAssign => Punct::Percent,
        Punct::AmpAssign => Punct::Amp,
        Punct::PipeAssign => Punct::Pipe,
        Punct::CaretAssign => Punct::Caret,
        Punct::ShlAssign => Punct::Shl,
        Punct::ShrAssign => Punct::Shr,
        _ => return None,
    })
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn expression(&mut self) -> Result<Expr<'a>> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment().map(|right| self.check.value(right))?;
            left = self.check.node(ExprKind::Comma(left, right), right.ty.unqualified(), right.loc);
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Result<Expr<'a>> {
        let target = self.conditional()?;
        let Token { kind: Kind::Punct(punct), loc, .. } = self.token() else { return Ok(target) };
        let operator = compound_operator(punct);
        if operator.is_none() && punct != Punct::Assign {
            return Ok(target);
        }
        self.advance();
        let value = self.nested(Self::assignment)?;
        let expr = match operator {
            Some(operator) => {
                self.suspect_operands(operator, target, value, loc);
                self.check.update(operator, target, value, false, loc)?
            }
            None => self.check.assign(target, value, loc)?,
        };
        self.outermost = Some(Outermost { expr, operator: punct, loc, end: self.at });
        Ok(expr)
    }

    pub(super) fn integer_constant(&mut self) -> Result<i128> {
        let loc = self.loc();
        match self.nested(Self::conditional).map(|expr| self.check.value(expr))?.integer_constant() {
            Some(value) => Ok(value),
            None => bail!(loc, "expected an integer constant"),
        }
    }

    /// An integer constant that is not negative.
    pub(super) fn count(&mut self) -> Result<u64> {
        let loc = self.loc();
        match self.integer_constant()? {
            ..0 => bail!(loc, "the value cannot be negative"),
            value => u64::try_from(value).or_else(|_| bail!(loc, "the value is too large")),
        }
    }

    fn conditional(&mut self) -> Result<Expr<'a>> {
        let test = self.binary(1)?;
        if !self.is(Punct::Question) {
            return Ok(test);
        }
        let loc = self.advance().loc;
        let truth = known_truth(test);
        let (test, then) = match self.is(Punct::Colon) {
            true => self.computed_once(self.check.value(test)),
            false => (test, self.unsuspected_if(truth == Some(false), |it| it.nested(Self::expression))?),
        };
        self.expect(Punct::Colon)?;
        let otherwise = self.unsuspected_if(truth == Some(true), |it| it.nested(Self::conditional))?;
        self.check.conditional(test, then, otherwise, loc)
    }

    fn binary(&mut self, least_precedence: u8) -> Result<Expr<'a>> {
        let mut left = self.unary()?;
        while let Kind::Punct(operator) = self.token().kind
            && operator.precedence() >= least_precedence
        {
            let (in_left, loc) = (self.bare_operator(left), self.advance().loc);
            let is_decided =
                matches!(operator, Punct::AndAnd | Punct::OrOr) && known_truth(left) == Some(operator == Punct::OrOr);
            let right = self.unsuspected_if(is_decided, |it| it.binary(operator.precedence() + 1))?;
            self.suspect_precedence(operator, [in_left, self.bare_operator(right)].map(|it| Some(it?.0)), loc);
            self.suspect_operands(operator, left, right, loc);
            left = self.check.binary(operator, left, right, loc)?;
            self.outermost = Some(Outermost { expr: left, operator, loc, end: self.at });
        }
        Ok(left)
    }

    /// A unary or cast expression.
    fn unary(&mut self) -> Result<Expr<'a>> {
        use Punct::*;
        let token = self.token();
        self.check.session.enter(token.loc)?;
        let expr = match token.kind {
            Kind::Punct(operator @ (Increment | Decrement | Amp | Star | Plus | Minus | Tilde | Bang)) => {
                self.advance();
                // An address may lie past the end of an array.
                let operand = self.unsuspected_if(operator == Amp, Self::unary)?;
                match operator {
                    Increment | Decrement => self.step(operator, operand, false, token.loc)?,
                    Amp => self.check.address_of(operand, token.loc)?,
                    Star => self.check.dereference(operand, token.loc)?,
                    _ => self.check.unary(operator, operand, token.loc)?,
                }
            }
            Kind::Punct(LParen) if self.starts_type(1) => self.cast()?,
            Kind::Keyword(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => {
                self.unsuspected_if(true, |parser| parser.measure(keyword))?
            }
            Kind::Keyword(part @ (Keyword::Real | Keyword::Imag)) => {
                self.advance();
                self.unary().and_then(|operand| self.check.complex_part(operand, part == Keyword::Imag, token.loc))?
            }
            Kind::Keyword(Keyword::Extension) => {
                self.advance();
                self.unary()?
            }
            _ => self.primary().and_then(|primary| self.postfix(primary))?,
        };
        self.check.session.leave();
        Ok(expr)
    }

    fn step(&mut self, operator: Punct, target: Expr<'a>, gives_old: bool, loc: Loc) -> Result<Expr<'a>> {
        let operator = if operator == Punct::Increment { Punct::Plus } else { Punct::Minus };
        let one = match target.ty.number() {
            Some((element, 2..)) if element.is_float() => {
                self.check.session.forbid("'++' and '--' take no vector of floats", loc)?;
                Scalar::Int
            }
            Some((element, 2..)) => element,
            _ => Scalar::Int,
        };
        self.check.update(operator, target, self.check.constant(one, 1, loc), gives_old, loc)
    }

    /// `sizeof` and its kin.
    fn measure(&mut self, keyword: Keyword) -> Result<Expr<'a>> {
        let (loc, is_second) = (self.advance().loc, self.since(Revision::Second));
        let ty = if self.is(Punct::LParen) && self.starts_type(1) {
            let ty = self.bracketed(Self::type_name)?;
            if self.is(Punct::LBrace) { self.compound_literal(ty, loc)?.ty } else { ty }
        } else {
            match self.unary()? {
                &crate::tree::Node { kind: ExprKind::Variable(variable), .. } if keyword == Keyword::Alignof => {
                    return Ok(self.check.constant(Scalar::ULong, variable.align.get(), loc));
                }
                &crate::tree::Node { kind: ExprKind::Member(_, field), .. }
                    if keyword == Keyword::Alignof && is_second =>
                {
                    return Ok(self.check.constant(Scalar::ULong, field.align, loc));
                }
                operand => operand.ty,
            }
        };
        Ok(match keyword {
            Keyword::Sizeof if ty.is_void() => self.check.constant(Scalar::ULong, 1, loc),
            Keyword::Sizeof => self.check.constant(Scalar::ULong, self.check.size_of(ty, loc)?, loc),
            Keyword::Alignof => self.check.constant(Scalar::ULong, ty.align(), loc),
            _ => {
                let scalar = if is_second { Scalar::ULong } else { Scalar::Int };
                self.check.constant(scalar, ty.lanes().next_power_of_two().into(), loc)
            }
        })
    }

    /// What begins with a bracketed type: a cast, a compound literal or a vector literal.
    fn cast(&mut self) -> Result<Expr<'a>> {
        let loc = self.loc();
        let ty = self.bracketed(Self::type_name)?;
        if self.is(Punct::LBrace) {
            return self.compound_literal(ty, loc);
        }
        let has_list = self.is(Punct::LParen) && !self.ahead(1).is(Punct::LBrace) && !self.starts_type(1);
        let Some(vector @ (_, 2..)) = ty.number().filter(|_| has_list) else {
            let operand = self.unsuspected_if(ty.is_void(), Self::unary)?;
            return self.check.cast(operand, ty, loc);
        };
        let literal = match self.expression_list()?[..] {
            // A literal's one element is converted like any other, where a cast would make -1 of `true`.
            [only] if only.ty.scalar().is_some() && self.since(Revision::Second) => {
                self.check.convert_number(self.check.value(only), vector.0, vector.1)
            }
            [only] if only.ty.scalar().is_some() || only.ty.matches(ty) => self.check.cast(only, ty, loc)?,
            [only] => return self.postfix(only).and_then(|operand| self.check.cast(operand, ty, loc)),
            ref parts => self.check.concatenate(vector, parts, false, loc)?,
        };
        self.postfix(literal)
    }

    fn compound_literal(&mut self, ty: Type<'a>, loc: Loc) -> Result<Expr<'a>> {
        let (ty, initializer) = self.initializer(ty)?;
        let literal = match initializer.parts {
            &[(_, value)] if value.is_constant() && ty.lanes() > 1 => value,
            _ if self.function.is_some() && ty.space() == Space::Private => {
                self.check.node(ExprKind::CompoundLiteral(initializer), ty, loc)
            }
            _ => {
                let data = self.check.static_data(initializer)?;
                self.static_object(ty.in_space(ty.qualifiers.space.unwrap_or(Space::Constant)), data, loc)
            }
        };
        self.postfix(literal)
    }

    /// Bracketed expressions with commas between them.
    pub(super) fn expression_list(&mut self) -> Result<Vec<Expr<'a>>> {
        let mut list = Vec::new();
        self.expect(Punct::LParen)?;
        while !self.is(Punct::RParen) && (list.is_empty() || self.eat(Punct::Comma)) {
            list.push(self.assignment()?);
        }
        self.expect(Punct::RParen)?;
        Ok(list)
    }

    pub(super) fn postfix(&mut self, mut expr: Expr<'a>) -> Result<Expr<'a>> {
        use Punct::*;
        while let Kind::Punct(punct @ (LBracket | Dot | Arrow | Increment | Decrement | LParen)) = self.token().kind {
            let loc = if punct == LParen { self.loc() } else { self.advance().loc };
            expr = match punct {
                LBracket => {
                    let index = self.expression()?;
                    self.expect(RBracket)?;
                    self.suspect_index(expr, index, loc);
                    self.check.subscript(expr, index, loc)?
                }
                Dot | Arrow => {
                    let base = if punct == Arrow { self.check.dereference(expr, loc)? } else { expr };
                    let name = self.identifier()?;
                    self.check.member(base, name, loc)?
                }
                LParen => self.call_block(expr, loc)?,
                _ => self.step(punct, expr, true, loc)?,
            };
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        let Token { kind, loc, .. } = self.token();
        match kind {
            Kind::Identifier => self.named(),
            // A function's name may stand in brackets.
            Kind::Punct(Punct::LParen)
                if self.ahead(2).is(Punct::RParen)
                    && self.ahead(3).is(Punct::LParen)
                    && !matches!(self.meaning(self.ahead(1).name), Some(Meaning::Variable(_))) =>
            {
                let name = self.bracketed(Self::identifier)?;
                self.call(name, loc)
            }
            Kind::Punct(Punct::LParen) if self.ahead(1).is(Punct::LBrace) => {
                self.bracketed(|it| it.statement_expression(loc))
            }
            Kind::Punct(Punct::LParen) => self.bracketed(Self::expression),
            Kind::Punct(Punct::Caret) => self.block_literal(),
            Kind::String => self.string_bytes().and_then(|text| self.string_object(text, loc)),
            Kind::Keyword(Keyword::GenericSelection) => {
                self.advance();
                self.unsuspected_if(true, |parser| parser.bracketed(Self::generic_selection))
            }
            Kind::Number | Kind::Character | Kind::Keyword(Keyword::True | Keyword::False) => self.constant(),
            _ => self.expected("an expression"),
        }
    }

    fn constant(&mut self) -> Result<Expr<'a>> {
        let token = self.advance();
        let default_float =
            if self.check.session.options.single_precision_constant { Scalar::Float } else { Scalar::Double };
        let revision = self.check.session.options.revision;
        let number = match token.kind {
            Kind::Number
                if let Some((front, back)) = self.text(token.name).split_once(['i', 'j', 'I', 'J'])
                    && let Ok(Number::Float(value, scalar)) =
                        literal::number(&[front, back].concat(), default_float, revision)
                    && back.len() < 2
                    && !back.contains(|c: char| c.is_ascii_digit()) =>
            {
                let parts = [0.0, value].map(|part| self.check.float(scalar, part, token.loc));
                return Ok(self.check.make_complex(parts, scalar, token.loc));
            }
            Kind::Number => literal::number(self.text(token.name), default_float, revision),
            Kind::Character => literal::character(self.check.session.names.bytes(token.name), revision)
                .map(|value| Number::Integer(value as u128, Scalar::Int)),
            _ => Ok(Number::Integer(token.is(Keyword::True).into(), Scalar::Bool)),
        };
        if matches!(number, Ok(Number::Float(..)))
            && self.text(token.name).ends_with(['l', 'L'])
            && revision > Revision::First
        {
            self.check.session.warn(
                Warning::LongDouble,
                token.loc,
                format_args!("this 'long double' constant is taken to be a 'double'"),
            );
        }
        match number {
            Ok(Number::Integer(bits, scalar)) => Ok(self.check.integer(scalar, bits.cast_signed(), token.loc)),
            Ok(Number::Float(value, scalar)) => {
                self.check.require_values_of(&[scalar.into()], token.loc)?;
                Ok(self.check.float(scalar, value, token.loc))
            }
            Err(problem) => bail!(token.loc, "{problem}"),
        }
    }

    fn named(&mut self) -> Result<Expr<'a>> {
        let Token { name, loc, .. } = self.advance();
        match self.meaning(name) {
            Some(Meaning::Variable(variable)) => {
                self.mention(variable);
                Ok(self.reference(variable, loc))
            }
            Some(Meaning::Enumerator(scalar, value)) => {
                self.restrict_name(name, loc)?;
                Ok(self.check.integer(scalar, value, loc))
            }
            Some(Meaning::Typedef(_)) => bail!(loc, "expected an expression, found the type '{}'", self.text(name)),
            _ if self.is(Punct::LParen) => self.call(name, loc),
            Some(Meaning::Function) => bail!(loc, "OpenCL C has no pointers to functions"),
            None => match (self.text(name), &self.function) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    self.string_object(self.text(function.name).into(), loc)
                }
                (text, _) => bail!(loc, "use of undeclared identifier '{text}'"),
            },
        }
    }

    /// The text of adjacent string literals.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        if !self.is(Kind::String) {
            return self.expected("a string literal");
        }
        while self.is(Kind::String) {
            let token = self.advance();
            if let Err(problem) = literal::unescape(
                self.check.session.names.bytes(token.name),
                &mut text,
                self.check.session.options.revision,
            ) {
                bail!(token.loc, "{problem}");
            }
        }
        Ok(text)
    }

    fn string_object(&mut self, mut text: Vec<u8>, loc: Loc) -> Result<Expr<'a>> {
        text.push(0);
        let ty =
            self.check.array_of(Type::from(Scalar::Char).in_space(Space::Constant), Some(text.len() as u64), loc)?;
        Ok(self.static_object(ty, Data { bytes: self.arena.alloc_slice_copy(&text), addresses: &[] }, loc))
    }

    fn generic_selection(&mut self) -> Result<Expr<'a>> {
        let control = self.assignment().map(|expr| self.check.value(expr))?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let ty = if self.eat(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(Punct::Colon)?;
            let value = Some(self.assignment()?);
            match ty {
                // A qualified type matches no value.
                Some(ty) if ty.qualifiers != Qualifiers::default() && self.since(Revision::Second) => {}
                // Clang tells `char` from `signed char`, `long long` from `__int128`, and enumerations from each other.
                Some(ty) if ty.matches(control.ty) && chosen.is_some() && self.since(Revision::Second) => {
                    bail!(control.loc, "more than one association is for type {}", self.check.show(control.ty));
                }
                Some(ty) if ty.matches(control.ty) => chosen = value,
                Some(_) => {}
                None => default = value,
            }
        }
        match chosen.or(default) {
            Some(value) => Ok(value),
            None => bail!(control.loc, "no association is for type {}", self.check.show(control.ty)),
        }
    }
}
