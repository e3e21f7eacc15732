//! The expressions of `#if` and `#elif`. They have the 128 bits of the widest integer type.

use super::Preprocessor;
use crate::literal::{self, Number};
use crate::session::{Result, Session, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::types::Scalar;

#[derive(Clone, Copy)]
struct Value {
    bits: i128,
    unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), unsigned: false }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn evaluate_condition(&mut self, line: &[Token], loc: Loc) -> Result<bool> {
        let mut tokens = Vec::with_capacity(line.len() + 1);
        self.push_isolated(line, loc);
        while tokens.last().is_none_or(|last: &Token| !last.is(Kind::End)) {
            let mut token = self.next()?;
            if token.is(Kind::Identifier) && self.session.names.bytes(token.name) == b"defined" {
                let digit = if self.defined_operand(token.loc)? { b"1" } else { b"0" };
                token = Token { kind: Kind::Number, name: self.session.names.intern(digit), ..token };
            }
            tokens.push(token);
        }
        let mut evaluator = Evaluator { session: self.session, tokens: &tokens };
        let value = evaluator.list(true)?;
        evaluator.expect(Kind::End, "an operator")?;
        Ok(value.bits != 0)
    }

    fn defined_operand(&mut self, loc: Loc) -> Result<bool> {
        let first = self.next_unexpanded()?;
        let operand = if first.is(Punct::LParen) { self.next_unexpanded()? } else { first };
        let name = self.macro_name(&[operand], loc)?;
        if first.is(Punct::LParen) && !self.next_unexpanded()?.is(Punct::RParen) {
            bail!(loc, "missing ')' after 'defined'");
        }
        Ok(self.word(name).definition.is_some())
    }
}

/// Each method's `live` is false in an operand that is not evaluated, where dividing by zero is no error.
struct Evaluator<'e, 'a> {
    session: &'e mut Session<'a>,
    tokens: &'e [Token],
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(!token.is(Kind::End))..];
        token
    }

    fn expect(&mut self, kind: impl Into<Kind>, what: &str) -> Result<()> {
        let token = self.advance();
        if !token.is(kind) {
            bail!(token.loc, "expected {what} in preprocessor expression");
        }
        Ok(())
    }

    fn list(&mut self, live: bool) -> Result<Value> {
        let mut value = self.conditional(live)?;
        while self.tokens[0].is(Punct::Comma) {
            self.advance();
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Value> {
        let condition = self.binary(1, live)?;
        if !self.tokens[0].is(Punct::Question) {
            return Ok(condition);
        }
        let question = self.advance();
        self.session.enter(question.loc)?;
        let holds = condition.bits != 0;
        let then = self.list(live && holds)?;
        self.expect(Punct::Colon, "':'")?;
        let otherwise = self.conditional(live && !holds)?;
        self.session.leave();
        Ok(Value {
            bits: if holds { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn binary(&mut self, least_precedence: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while let Kind::Punct(operator) = self.tokens[0].kind
            && operator.precedence() >= least_precedence
        {
            let loc = self.advance().loc;
            let decided = operator == if left.bits == 0 { Punct::AndAnd } else { Punct::OrOr };
            let right = self.binary(operator.precedence() + 1, live && !decided)?;
            if live && right.bits == 0 && matches!(operator, Punct::Slash | Punct::Percent) {
                bail!(loc, "division by zero in preprocessor expression");
            }
            left = apply(operator, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value> {
        let token = self.advance();
        self.session.enter(token.loc)?;
        let (text, revision) = (self.session.names.text(token.name), self.session.options.revision);
        let value = match token.kind {
            Kind::Identifier => Value::truth(text == "true"),
            Kind::Number => match literal::number(text, Scalar::Double, revision) {
                Ok(Number::Integer(bits, _)) => {
                    Value { bits: bits.cast_signed(), unsigned: text.contains(['u', 'U']) || bits >> 127 != 0 }
                }
                Ok(Number::Float(..)) => bail!(token.loc, "floating constant in preprocessor expression"),
                Err(problem) => bail!(token.loc, "{problem}"),
            },
            Kind::Character => match literal::character(self.session.names.bytes(token.name), revision) {
                Ok(value) => Value { bits: value.into(), unsigned: false },
                Err(problem) => bail!(token.loc, "{problem}"),
            },
            Kind::Punct(Punct::LParen) => {
                let value = self.list(live)?;
                self.expect(Punct::RParen, "')'")?;
                value
            }
            Kind::Punct(Punct::Plus) => self.unary(live)?,
            Kind::Punct(Punct::Minus) => apply(Punct::Minus, Value::truth(false), self.unary(live)?),
            Kind::Punct(Punct::Tilde) => apply(Punct::Caret, Value { bits: !0, unsigned: false }, self.unary(live)?),
            Kind::Punct(Punct::Bang) => Value::truth(self.unary(live)?.bits == 0),
            _ => bail!(token.loc, "expected a value in preprocessor expression"),
        };
        self.session.leave();
        Ok(value)
    }
}

fn apply(operator: Punct, left: Value, right: Value) -> Value {
    let unsigned = left.unsigned || right.unsigned && !matches!(operator, Punct::Shl | Punct::Shr);
    let (a, b) = (left.bits, right.bits);
    let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
    let (order, count) = (if unsigned { x.cmp(&y) } else { a.cmp(&b) }, y.min(128) as u32);
    let bits = match operator {
        Punct::OrOr => return Value::truth(a != 0 || b != 0),
        Punct::AndAnd => return Value::truth(a != 0 && b != 0),
        Punct::Equal => return Value::truth(a == b),
        Punct::NotEqual => return Value::truth(a != b),
        Punct::Less => return Value::truth(order.is_lt()),
        Punct::Greater => return Value::truth(order.is_gt()),
        Punct::LessEqual => return Value::truth(order.is_le()),
        Punct::GreaterEqual => return Value::truth(order.is_ge()),
        Punct::Pipe => a | b,
        Punct::Caret => a ^ b,
        Punct::Amp => a & b,
        Punct::Shl => a.unbounded_shl(count),
        Punct::Shr if unsigned => x.unbounded_shr(count).cast_signed(),
        Punct::Shr => a.unbounded_shr(count),
        Punct::Plus => a.wrapping_add(b),
        Punct::Minus => a.wrapping_sub(b),
        Punct::Star => a.wrapping_mul(b),
        _ if b == 0 => 0,
        Punct::Slash if unsigned => (x / y).cast_signed(),
        Punct::Slash => a.wrapping_div(b),
        _ if unsigned => (x % y).cast_signed(),
        _ => a.wrapping_rem(b),
    };
    Value { bits, unsigned }
}
