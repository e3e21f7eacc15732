//! The parser. It checks types as it goes, so its result is a checked tree.

mod attribute;
mod block;
mod call;
mod declaration;
mod declarator;
mod designator;
mod elementwise;
mod enqueue;
mod enumeration;
mod expression;
mod function;
mod initializer;
mod mistakes;
mod mode;
mod record;
mod scope;
mod specifier;
mod standard;
mod statement;
mod strict;

pub use attribute::{changes_meaning, is_known_attribute};
pub use call::is_compiler_builtin;

use crate::check::Checker;
use crate::library::Library;
use crate::limits;
use crate::names::{Name, NameMap};
use crate::session::{Result, Session, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::tree::{Function, Unit, Variable};
use function::FunctionState;
use scope::{Meaning, Scopes, Tag};

/// Errors go to the session's log. After one, parsing goes on with the next declaration at file scope.
pub fn parse<'a>(session: &mut Session<'a>, tokens: &[Token], library: &'a dyn Library) -> Unit<'a> {
    let mut parser = Parser {
        arena: session.arena,
        check: Checker { contracts: !session.library_mode, session, library },
        tokens,
        at: 0,
        ordinary: Scopes::default(),
        tags: Scopes::default(),
        linked: NameMap::default(),
        standard: NameMap::default(),
        function: None,
        static_count: 0,
        repeated_values: 0,
        calls: <_>::default(),
        outermost: None,
        mentions_noreturn: None,
        unit: Unit::default(),
    };
    while !parser.is(Kind::End) && parser.check.session.errors < limits::ERRORS && !parser.check.session.out_of_stack {
        let (start, contracts) = (parser.at, parser.check.contracts);
        if let Err(error) = parser.external_declaration() {
            parser.check.session.report(&error);
            parser.check.contracts = contracts;
            parser.recover(start);
        }
    }
    if let Err(error) = parser.restrict_recursion() {
        parser.check.session.report(&error);
    }
    parser.unit
}

/// What a name stands for across the whole translation unit, whatever scope declared it.
#[derive(Default)]
struct Linked<'a> {
    variable: Option<&'a Variable<'a>>,
    functions: Vec<&'a Function<'a>>,
    /// Decoded on first use.
    builtins: Option<&'a [&'a Function<'a>]>,
    /// The attributes of a kernel's declarations so far.
    kernel: Option<Box<attribute::KernelAttributes>>,
}

struct Parser<'s, 'a> {
    arena: &'a bumpalo::Bump,
    check: Checker<'s, 'a>,
    /// The last is `Kind::End`, and `at` never passes it.
    tokens: &'s [Token],
    at: usize,
    ordinary: Scopes<Meaning<'a>>,
    tags: Scopes<Tag<'a>>,
    linked: NameMap<Linked<'a>>,
    /// The predeclared meaning of each name that has been asked for.
    standard: NameMap<Option<Option<&'a Meaning<'a>>>>,
    function: Option<FunctionState<'a>>,
    static_count: u32,
    repeated_values: u64,
    /// Kept only under another device's language.
    calls: strict::Calls<'a>,
    outermost: Option<mistakes::Outermost<'a>>,
    /// Found out on first use.
    mentions_noreturn: Option<bool>,
    unit: Unit<'a>,
}

impl<'a> Parser<'_, 'a> {
    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn loc(&self) -> Loc {
        self.token().loc
    }

    fn is(&self, kind: impl Into<Kind>) -> bool {
        self.token().is(kind)
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(!token.is(Kind::End));
        token
    }

    fn eat(&mut self, kind: impl Into<Kind>) -> bool {
        let found = self.is(kind);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.missing(punct) }
    }

    #[cold]
    fn missing(&self, punct: Punct) -> Result<()> {
        self.expected(&format!("'{}'", punct.spelling()))
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Result<T> {
        bail!(self.loc(), "expected {what}, found {}", self.token().describe(&self.check.session.names));
    }

    fn identifier(&mut self) -> Result<Name> {
        if self.is(Kind::Identifier) { Ok(self.advance().name) } else { self.expected("an identifier") }
    }

    fn text(&self, name: Name) -> &'a str {
        self.check.session.names.text(name)
    }

    fn since(&self, revision: crate::Revision) -> bool {
        self.check.session.since(revision)
    }

    fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Punct::LParen)?;
        let result = inside(self)?;
        self.expect(Punct::RParen)?;
        Ok(result)
    }

    /// Runs a step of a recursion that the input drives.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check.session.enter(self.loc())?;
        let result = inner(self)?;
        self.check.session.leave();
        Ok(result)
    }

    fn intern(&mut self, text: &str) -> Name {
        self.check.session.names.intern(self.arena.alloc_slice_copy(text.as_bytes()))
    }

    fn open_scope(&mut self) {
        self.ordinary.open();
        self.tags.open();
    }

    fn close_scope(&mut self) {
        self.ordinary.close();
        self.tags.close();
    }

    /// Skips the declaration that began at token `start` and failed at the current one.
    fn recover(&mut self, start: usize) {
        while self.ordinary.depth() > 0 {
            self.close_scope();
        }
        self.function = None;
        let failed_at = std::mem::replace(&mut self.at, start);
        let (mut depth, mut in_body) = (0usize, false);
        loop {
            let follows_bracket = self.at > 0 && self.tokens[self.at - 1].is(Punct::RParen);
            let kind = self.advance().kind;
            match kind {
                Kind::End => return,
                Kind::Punct(Punct::LBrace) => {
                    in_body |= depth == 0 && follows_bracket;
                    depth += 1;
                }
                Kind::Punct(Punct::RBrace) => depth = depth.saturating_sub(1),
                _ => {}
            }
            let ends = kind == Punct::Semicolon.into() || kind == Punct::RBrace.into() && in_body;
            if ends && depth == 0 && self.at >= failed_at {
                return;
            }
        }
    }
}
