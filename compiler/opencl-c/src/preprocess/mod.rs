//! The C99 preprocessor.
//!
//! Tokens that wait to be rescanned lie on one stack in front of the file being read. A macro is disabled while any of
//! its expansion is on that stack, which takes the place of hide sets.

mod condition;
mod directive;
mod expand;
mod include;
mod macros;
mod packing;
mod predefined;
mod print;

pub use print::print;

use crate::lexer::Lexer;
use crate::names::{Name, NameMap};
use crate::session::{Result, Session, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::{Header, Library, MacroOption, Revision, Version};
use directive::Conditional;
use include::Origin;
use macros::Definition;
use packing::Packing;
use rustc_hash::{FxHashMap, FxHashSet};

/// Returns the tokens of a translation unit, with a last one of `Kind::End`.
pub fn preprocess<'a>(
    session: &mut Session<'a>,
    source: &[u8],
    headers: &'a [Header<'a>],
    library: &'a dyn Library,
) -> Result<Vec<Token>> {
    let mut preprocessor = Preprocessor {
        session,
        headers,
        library,
        files: Vec::new(),
        words: NameMap::default(),
        pending: Vec::new(),
        expansions: Vec::new(),
        conditionals: Vec::new(),
        included_once: FxHashSet::default(),
        saved_macros: FxHashMap::default(),
        packing: Packing::default(),
        at_line_start: true,
        expands_macros: true,
        inclusions: 0,
        counter: 0,
        expanded_tokens: 0,
        expanded_bytes: 0,
    };
    preprocessor.open("<source>", Origin::Main, source, Loc::default())?;
    preprocessor.apply_macro_options()?;
    let mut tokens = Vec::with_capacity(source.len().min(1 << 20) / 3);
    loop {
        let mut token = preprocessor.next()?;
        if token.is(Kind::Identifier) {
            token.kind = preprocessor.word(token.name).keyword.map_or(Kind::Identifier, Kind::Keyword);
            if matches!(token.kind, Kind::Keyword(Keyword::Struct | Keyword::Union)) {
                preprocessor.push_packing(token.loc)?;
            }
        }
        preprocessor.session.check_room(4 * size_of_val(&*tokens), token.loc)?;
        tokens.push(token);
        if token.is(Kind::End) {
            return Ok(tokens);
        }
    }
}

struct OpenFile<'a> {
    lexer: Lexer<'a>,
    origin: Origin,
    /// How many conditionals were open outside it.
    outer_conditionals: usize,
}

/// What an identifier means to the preprocessor.
#[derive(Clone, Copy, Default)]
struct Word<'a> {
    /// False until the static tables have been consulted.
    looked_up: bool,
    being_expanded: bool,
    keyword: Option<Keyword>,
    definition: Option<Definition<'a>>,
}

struct Preprocessor<'s, 'a> {
    session: &'s mut Session<'a>,
    headers: &'a [Header<'a>],
    library: &'a dyn Library,
    files: Vec<OpenFile<'a>>,
    words: NameMap<Word<'a>>,
    /// Tokens to read before the file, the next one last.
    pending: Vec<Token>,
    /// Each macro being expanded, with the length of `pending` beneath its tokens.
    expansions: Vec<(Name, usize)>,
    conditionals: Vec<Conditional>,
    included_once: FxHashSet<Origin>,
    saved_macros: FxHashMap<Name, Vec<Option<Definition<'a>>>>,
    packing: Packing<'a>,
    at_line_start: bool,
    /// False in the output of an earlier run, where a name that is left must stay.
    expands_macros: bool,
    inclusions: usize,
    counter: u32,
    expanded_tokens: usize,
    expanded_bytes: usize,
}

impl<'a> Preprocessor<'_, 'a> {
    fn apply_macro_options(&mut self) -> Result<()> {
        for option in &self.session.options.macros {
            let text = match option {
                MacroOption::Define { name, value } => format!("{name} {value}").replace(['\n', '\r'], " "),
                MacroOption::Undefine(name) => name.clone(),
            };
            let (text, base) = self.session.sources.add(self.session.arena, "<options>", text.as_bytes());
            let mut lexer = Lexer::new(text, base);
            let line = lexer.line(&mut self.session.names)?;
            match option {
                MacroOption::Define { .. } => self.define(&line, lexer.loc())?,
                MacroOption::Undefine(_) => self.undefine(&line, lexer.loc())?,
            }
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self, name: Name) -> &mut Word<'a> {
        if !self.words.entry(name).looked_up {
            self.look_up(name);
        }
        self.words.entry(name)
    }

    #[cold]
    fn look_up(&mut self, name: Name) {
        let spelling = self.session.names.text(name);
        let keyword = match spelling {
            "generic" if self.session.version >= Version::V2_0 || self.session.is_strict() => Some(Keyword::Generic),
            _ => Keyword::from_spelling(spelling).filter(|keyword| {
                use Keyword::*;
                self.session.since(Revision::Second) || !matches!(keyword, Int128 | Complex | BitInt | Real | Imag)
            }),
        };
        let definition = if keyword.is_some() { None } else { self.predefined(spelling) };
        *self.words.entry(name) = Word { looked_up: true, being_expanded: false, keyword, definition };
    }

    fn lexer(&mut self) -> &mut Lexer<'a> {
        &mut self.files.last_mut().expect("the main file stays open").lexer
    }

    fn next_in_line(&mut self) -> Result<Token> {
        self.files.last_mut().expect("the main file stays open").lexer.next(&mut self.session.names)
    }

    fn rest_of_line(&mut self) -> Result<Vec<Token>> {
        self.files.last_mut().expect("the main file stays open").lexer.line(&mut self.session.names)
    }

    /// The tokens of a line of the compiler's own text, as if they stood at `site`.
    fn tokens_of(&mut self, text: &'a [u8], site: Loc) -> Result<Vec<Token>> {
        let mut tokens = Lexer::new(text, 0).line(&mut self.session.names)?;
        tokens.iter_mut().for_each(|token| token.loc.site = site.site);
        Ok(tokens)
    }

    /// The next token with directives carried out, but not expanded.
    fn next_unexpanded(&mut self) -> Result<Token> {
        let mut space_before = false;
        loop {
            while let Some((name, _)) = self.expansions.pop_if(|(_, floor)| *floor >= self.pending.len()) {
                self.words.entry(name).being_expanded = false;
            }
            if let Some(mut token) = self.pending.pop() {
                token.never_expand |= token.is(Kind::Identifier) && self.words.entry(token.name).being_expanded;
                return Ok(token);
            }
            if std::mem::take(&mut self.at_line_start) && self.lexer().directive_start()? {
                self.directive()?;
                continue;
            }
            let mut token = self.next_in_line()?;
            if !token.is(Kind::End) {
                token.space_before |= space_before;
                return Ok(token);
            }
            space_before = true;
            self.at_line_start = self.lexer().next_line();
            if !self.at_line_start && !self.close_file()? {
                return Ok(token);
            }
        }
    }

    /// Returns to the including file; false at the end of the main one.
    fn close_file(&mut self) -> Result<bool> {
        if let Some(open) = self.open_conditional() {
            bail!(open.loc, "unterminated conditional directive");
        }
        let is_included = self.files.len() > 1 && self.files.pop().is_some();
        let resumption = self.lexer().loc().site;
        self.session.severities.go_on_at(resumption);
        Ok(is_included)
    }
}
