//! Warnings about code that is legal but probably wrong.
//!
//! They wait for the end of their function, since code that cannot run gets none. Nor does the text of a macro, which
//! is written for many uses. A warning that `-Werror` makes an error belongs only where Clang gives it too.

mod flow;
mod format;
mod operators;
mod unset;

pub use flow::known_truth;
pub use operators::Outermost;

use super::Parser;
use super::function::FunctionState;
use crate::session::Result;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::tree::{Label, Statement};
use crate::warnings::Warning;

/// What has been noticed in one function.
#[derive(Default)]
pub struct Suspicions {
    found: Vec<Suspicion>,
    /// By the index of each private variable.
    unset: Vec<unset::State>,
    /// The ends of the switches that may test an enumeration, and have no default. Some case is taken to match.
    pub exhaustive_switches: Vec<Label>,
}

struct Suspicion {
    warning: Warning,
    loc: Loc,
    message: String,
    /// The index of the statement that it is in.
    statement: usize,
    /// The index of a variable whose assignment anywhere in the function would clear it.
    unless_set: Option<usize>,
}

fn is_written_out(loc: Loc) -> bool {
    loc.site == loc.spelling
}

impl<'a> Parser<'_, 'a> {
    fn suspect(&mut self, warning: Warning, loc: Loc, message: std::fmt::Arguments<'_>) -> Option<&mut Suspicion> {
        let function = self.function.as_mut().filter(|_| is_written_out(loc) && !self.check.session.library_mode)?;
        let (message, statement) = (message.to_string(), function.statements.len());
        function.suspicions.found.push(Suspicion { warning, loc, message, statement, unless_set: None });
        function.suspicions.found.last_mut()
    }

    /// Parses something that may never be evaluated, and then forgets what it has aroused.
    #[inline]
    pub(super) fn unsuspected_if<T>(&mut self, is_dead: bool, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.function.as_ref().map_or(0, |function| function.suspicions.found.len());
        let result = inner(self)?;
        if let Some(function) = self.function.as_mut().filter(|_| is_dead) {
            function.suspicions.found.truncate(before);
        }
        Ok(result)
    }

    /// Stands after the condition of an `if`.
    pub(super) fn suspect_empty_body(&mut self) {
        let (close, next) = (self.tokens[self.at - 1].loc, self.token());
        if !next.is(Punct::Semicolon) || self.ahead(1).is(Keyword::Else) || !is_written_out(close) {
            return;
        }
        // A macro that expands to nothing leaves no token, so this asks the text.
        let at = self.check.session.sources.position(close.site);
        if at.line_text.get(at.column as usize..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b";")) {
            self.suspect(Warning::EmptyBody, next.loc, format_args!("this semicolon is the whole body of the 'if'"));
        }
    }

    /// The function's body began at token `start`, and has just ended.
    pub(super) fn report_suspicions(&mut self, function: &FunctionState<'a>, start: usize) {
        let (suspicions, needs_value) = (&function.suspicions, !function.result.is_void());
        let always_returns = matches!(function.statements.last(), Some(Statement::Return(_)));
        if suspicions.found.is_empty() && (always_returns || !needs_value) || self.has_hidden_effects(start) {
            return;
        }
        let is_reached = flow::reached(function);
        let session = &mut *self.check.session;
        for Suspicion { warning, loc, message, statement, unless_set } in &suspicions.found {
            if is_reached[*statement] && unless_set.is_none_or(|index| suspicions.unset[index].is_never_set()) {
                session.warn(*warning, *loc, format_args!("{message}"));
            }
        }
        if needs_value && is_reached[function.statements.len()] && !session.library_mode {
            let message = format_args!("the function can end without returning a value");
            session.warn(Warning::ReturnType, self.tokens[self.at - 1].loc, message);
        }
    }

    /// Whether the body may jump, stop or assign where its list of statements does not show it.
    fn has_hidden_effects(&mut self, start: usize) -> bool {
        let (tokens, names) = (self.tokens, &self.check.session.names);
        let is_one_of = |token: &Token, words: &[&str]| words.iter().any(|it| it.as_bytes() == token.spelling(names));
        let mentions_noreturn = || tokens.iter().any(|it| is_one_of(it, &["noreturn", "__noreturn__", "_Noreturn"]));
        *self.mentions_noreturn.get_or_insert_with(mentions_noreturn)
            || tokens[start..self.at].windows(2).any(|pair| match pair[0].kind {
                Kind::Punct(Punct::LParen) => pair[1].is(Punct::LBrace),
                Kind::Identifier => {
                    is_one_of(&pair[0], &["__builtin_unreachable", "__builtin_trap", "__builtin_assume"])
                }
                kind => kind == Keyword::Asm.into(),
            })
    }
}
