//! Operators whose operands or place suggest a slip.

use super::{Parser, is_written_out};
use crate::source::Loc;
use crate::token::{Kind, Punct};
use crate::tree::{Expr, ExprKind};
use crate::types::{Scalar, TypeKind};
use crate::warnings::Warning;

/// The latest binary operation or assignment. Its node does not show how it was written.
#[derive(Clone, Copy)]
pub struct Outermost<'a> {
    pub expr: Expr<'a>,
    pub operator: Punct,
    pub loc: Loc,
    /// The token after it.
    pub end: usize,
}

fn is_comparison(operator: Punct) -> bool {
    use Punct::*;
    matches!(operator, Equal | NotEqual | Less | Greater | LessEqual | GreaterEqual)
}

fn is_bitwise(operator: Punct) -> bool {
    matches!(operator, Punct::Amp | Punct::Pipe | Punct::Caret)
}

impl<'a> Parser<'_, 'a> {
    /// The operator that has made the expression just parsed, unless brackets are around it.
    pub(in crate::parse) fn bare_operator(&self, expr: Expr<'a>) -> Option<(Punct, Loc)> {
        self.outermost.filter(|it| it.end == self.at && std::ptr::eq(it.expr, expr)).map(|it| (it.operator, it.loc))
    }

    pub(in crate::parse) fn suspect_condition(&mut self, condition: Expr<'a>) {
        if let Some((Punct::Assign, loc)) = self.bare_operator(condition) {
            let message = format_args!("this condition assigns; write '==' to compare, or put it in brackets");
            self.suspect(Warning::Parentheses, loc, message);
        }
    }

    pub(in crate::parse) fn suspect_statement(&mut self, statement: Expr<'a>) {
        if let Some((_, loc)) = self.bare_operator(statement).filter(|it| is_comparison(it.0)) {
            self.suspect(Warning::UnusedComparison, loc, format_args!("the result of this comparison is not used"));
        }
    }

    /// `inner` has the bare operators of the two operands.
    pub(in crate::parse) fn suspect_precedence(&mut self, operator: Punct, inner: [Option<Punct>; 2], loc: Loc) {
        let mut inner = inner.into_iter().flatten();
        let (warning, first) = match operator {
            Punct::Shl | Punct::Shr => {
                (Warning::ShiftOpParentheses, inner.find(|it| matches!(it, Punct::Plus | Punct::Minus)))
            }
            // Between two comparisons, as in `a < b & c < d`, it is meant as a logical operator.
            _ if is_bitwise(operator) && !inner.clone().any(is_bitwise) => {
                let mut comparisons = inner.filter(|&it| is_comparison(it));
                (Warning::Parentheses, comparisons.next().filter(|_| comparisons.next().is_none()))
            }
            _ => return,
        };
        if let Some(first) = first {
            let (first, second) = (first.spelling(), operator.spelling());
            self.suspect(warning, loc, format_args!("'{first}' is evaluated before '{second}'; add brackets"));
        }
    }

    /// Stands after the right operand.
    pub(in crate::parse) fn suspect_operands(&mut self, operator: Punct, left: Expr<'a>, right: Expr<'a>, loc: Loc) {
        let (Some(scalar), Some(_)) = (left.ty.integer(), right.ty.integer()) else { return };
        match operator {
            Punct::Slash | Punct::Percent if self.plain_constant(right) == Some(0) => {
                self.suspect(Warning::DivisionByZero, loc, format_args!("division by zero"));
            }
            // A count that is computed may rely on being taken modulo the width.
            Punct::Shl | Punct::Shr if self.is_last_number(right) && left.ty.bit_width.is_none() => {
                let bits = scalar.promoted().bits();
                if let Some(count) = right.integer_constant().filter(|&count| count >= bits.into()) {
                    let taken = count % i128::from(bits);
                    let message = format_args!("a value of {bits} bits is shifted by {taken}, not by {count}");
                    self.suspect(Warning::ShiftCountOverflow, loc, message);
                }
            }
            _ if is_comparison(operator) => {
                self.suspect_range(operator, left, right, false, loc);
                self.suspect_range(operator, right, left, true, loc);
            }
            _ => {}
        }
    }

    /// Clang does not look into constant vectors.
    fn plain_constant(&self, operand: Expr<'a>) -> Option<i128> {
        if let ExprKind::Swizzle(..) = operand.kind { None } else { self.check.value(operand).integer_constant() }
    }

    fn is_last_number(&self, operand: Expr<'a>) -> bool {
        let [before, last] = [2, 1].map(|back| self.tokens[self.at - back]);
        last.is(Kind::Number) && last.loc == operand.loc && is_written_out(last.loc) && !before.is(Punct::RParen)
    }

    fn suspect_range(&mut self, operator: Punct, value: Expr<'a>, limit: Expr<'a>, is_swapped: bool, loc: Loc) {
        let (Some(number), Some(scalar), Some(other)) =
            (self.plain_constant(limit), value.ty.integer(), limit.ty.integer())
        else {
            return;
        };
        let common = scalar.max(other).promoted();
        let keeps_values = common.holds(number) && (common.is_signed() || !scalar.is_signed());
        let is_plain = scalar != Scalar::Bool && value.ty.bit_width.or(limit.ty.bit_width).is_none();
        if scalar.holds(number) || !keeps_values || !is_plain || self.check.value(value).is_constant() {
            return;
        }
        let left_is_less = (number > 0) != is_swapped;
        let result = match operator {
            Punct::Less | Punct::LessEqual => left_is_less,
            Punct::Greater | Punct::GreaterEqual => !left_is_less,
            _ => operator == Punct::NotEqual,
        };
        let message = format_args!("no '{}' is {number}, so this comparison is always {result}", scalar.name());
        self.suspect(Warning::TautologicalConstantOutOfRangeCompare, loc, message);
    }

    /// Stands after the subscript.
    pub(in crate::parse) fn suspect_index(&mut self, base: Expr<'a>, index: Expr<'a>, loc: Loc) {
        let TypeKind::Array(array) = base.ty.kind else { return };
        let (Some(length), Some(index)) = (array.length, self.plain_constant(index)) else { return };
        // Programs end a struct with a short array that stands for a longer one, and take the address of a row.
        let is_open_ended = length == 0 || length == 1 && matches!(base.kind, ExprKind::Member(..));
        let is_row = array.element.element().is_some() && !self.is(Punct::LBracket);
        if !(0..length.into()).contains(&index) && !is_open_ended && !is_row {
            let message = format_args!("the index {index} is outside an array of {length} elements");
            self.suspect(Warning::ArrayBounds, loc, message);
        }
    }
}
