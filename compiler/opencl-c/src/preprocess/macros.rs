//! Macro definitions.

use super::Preprocessor;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::warnings::Warning;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Written(&'a Macro<'a>),
    Computed(Computed),
}

/// A macro whose value the preprocessor works out at each use.
#[derive(Clone, Copy, PartialEq)]
pub enum Computed {
    File,
    FileName,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Pragma,
    HasInclude,
    HasAttribute,
    HasBuiltin,
    HasFeature,
    HasWarning,
}

pub struct Macro<'a> {
    /// `None` for an object-like macro. The variable arguments count as one.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub predefined: bool,
    pub body: &'a [Piece],
}

/// One token of a replacement list, with the operators that apply to it.
#[derive(Clone, Copy)]
pub struct Piece {
    pub token: Token,
    pub parameter: Option<u32>,
    pub stringify: bool,
    /// `##` joins it to the piece before.
    pub pasted: bool,
    /// Its place within a `__VA_OPT__`.
    pub optional: Option<u32>,
}

impl Macro<'_> {
    fn same_as(&self, other: &Self) -> bool {
        let key = |piece: &Piece| {
            (piece.token.kind, piece.token.name, piece.parameter, piece.stringify, piece.pasted, piece.optional)
        };
        self.parameters == other.parameters && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

impl<'a> Preprocessor<'_, 'a> {
    pub(super) fn macro_name(&self, line: &[Token], directive: Loc) -> Result<Name> {
        match line.first() {
            Some(token) if token.is(Kind::Identifier) => Ok(token.name),
            token => bail!(token.map_or(directive, |token| token.loc), "macro name must be an identifier"),
        }
    }

    pub(super) fn define(&mut self, line: &[Token], directive: Loc) -> Result<()> {
        let name = self.macro_name(line, directive)?;
        if self.session.names.bytes(name) == b"defined" {
            bail!(line[0].loc, "'defined' cannot be used as a macro name");
        }
        let new = self.parse_macro(&line[1..], false)?;
        // Programs commonly supply their own M_PI and the like, which is no cause for a warning.
        if let Some(Definition::Written(old)) = self.word(name).definition.replace(Definition::Written(new))
            && !old.predefined
            && !old.same_as(new)
        {
            let name = self.session.names.text(name);
            self.session.warn(Warning::MacroRedefined, line[0].loc, format_args!("'{name}' macro redefined"));
        }
        Ok(())
    }

    pub(super) fn undefine(&mut self, line: &[Token], directive: Loc) -> Result<()> {
        let name = self.macro_name(line, directive)?;
        self.word(name).definition = None;
        Ok(())
    }

    /// Parses what follows a macro's name.
    pub(super) fn parse_macro(&mut self, mut rest: &[Token], predefined: bool) -> Result<&'a Macro<'a>> {
        let mut indices = FxHashMap::default();
        let function_like = rest.first().is_some_and(|token| token.is(Punct::LParen) && !token.space_before);
        let variadic = function_like && self.parse_parameters(&mut rest, &mut indices)?;
        let parameter = |token: &Token| indices.get(&token.name).copied().filter(|_| token.is(Kind::Identifier));
        let mut body = bumpalo::collections::Vec::with_capacity_in(rest.len(), self.session.arena);
        let mut pasted = false;
        let mut tokens = rest.iter();
        // Of an open `__VA_OPT__`: where its pieces start, and how many brackets are open within it.
        let mut option: Option<(usize, usize)> = None;
        while let Some(&token) = tokens.next() {
            match (&mut option, token.kind) {
                (_, Kind::Identifier) if variadic && self.session.names.bytes(token.name) == b"__VA_OPT__" => {
                    if option.replace((body.len(), 0)).is_some()
                        || !tokens.next().is_some_and(|it| it.is(Punct::LParen))
                    {
                        bail!(token.loc, "'__VA_OPT__' needs brackets, and cannot be nested");
                    }
                    continue;
                }
                (Some((start, 0)), Kind::Punct(Punct::RParen)) => {
                    (pasted, option) = (pasted && *start < body.len(), None);
                    continue;
                }
                (Some((_, depth)), Kind::Punct(Punct::RParen)) => *depth -= 1,
                (Some((_, depth)), Kind::Punct(Punct::LParen)) => *depth += 1,
                _ => {}
            }
            if token.is(Punct::HashHash) {
                if body.is_empty() || tokens.len() == 0 {
                    bail!(token.loc, "'##' cannot be at either end of a macro");
                }
                pasted = true;
                continue;
            }
            let stringify = function_like && token.is(Punct::Hash);
            let parameter = if stringify { tokens.next().and_then(parameter) } else { parameter(&token) };
            if stringify && parameter.is_none() {
                bail!(token.loc, "'#' is not followed by a macro parameter");
            }
            let optional = option.map(|(start, _)| (body.len() - start) as u32);
            body.push(Piece { token, parameter, stringify, pasted: std::mem::take(&mut pasted), optional });
        }
        if let (Some(_), Some(last)) = (option, rest.last()) {
            bail!(last.loc, "missing ')' after '__VA_OPT__'");
        }
        let parameters = function_like.then_some(indices.len());
        Ok(self.session.arena.alloc(Macro { parameters, variadic, predefined, body: body.into_bump_slice() }))
    }

    /// Consumes a bracketed parameter list, and says whether it is variadic.
    fn parse_parameters(&mut self, rest: &mut &[Token], indices: &mut FxHashMap<Name, u32>) -> Result<bool> {
        let Some(close) = rest.iter().position(|token| token.is(Punct::RParen)) else {
            bail!(rest[0].loc, "missing ')' in macro parameter list");
        };
        let (open, list) = (rest[0].loc, &rest[1..close]);
        *rest = &rest[close + 1..];
        let mut variadic = false;
        for parameter in list.split(|token| token.is(Punct::Comma)).filter(|_| !list.is_empty()) {
            let name = match parameter {
                _ if variadic => bail!(open, "'...' must be the last macro parameter"),
                [dots] if dots.is(Punct::Ellipsis) => self.session.names.intern(b"__VA_ARGS__"),
                [name] if name.is(Kind::Identifier) => name.name,
                [name, dots] if name.is(Kind::Identifier) && dots.is(Punct::Ellipsis) => name.name,
                _ => bail!(open, "invalid macro parameter list"),
            };
            variadic = parameter.last().is_some_and(|token| token.is(Punct::Ellipsis));
            if indices.insert(name, indices.len() as u32).is_some() {
                bail!(parameter[0].loc, "duplicate macro parameter '{}'", self.session.names.text(name));
            }
        }
        Ok(variadic)
    }
}
