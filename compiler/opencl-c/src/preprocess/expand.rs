//! Macro expansion.

use super::Preprocessor;
use super::macros::{Computed, Definition, Macro};
use crate::lexer::Lexer;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::warnings::Warning;
use crate::{limits, literal};
use smallvec::SmallVec;
use std::ops::Range;

/// The arguments of one macro call.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 4]>,
}

impl<'a> Preprocessor<'_, 'a> {
    /// The next token after macro expansion.
    pub(super) fn next(&mut self) -> Result<Token> {
        loop {
            let token = self.next_unexpanded()?;
            if !token.is(Kind::Identifier) || token.never_expand || !self.expands_macros {
                return Ok(token);
            }
            let definition = self.word(token.name).definition;
            match definition {
                Some(Definition::Computed(computed)) => self.expand_computed(computed, token)?,
                Some(Definition::Written(definition)) if self.expand_written(definition, token)? => {}
                _ => return Ok(token),
            }
        }
    }

    /// Makes `tokens` the input, up to a token of `Kind::End` that stands at `end`.
    pub(super) fn push_isolated(&mut self, tokens: &[Token], end: Loc) {
        self.pending.push(Token { loc: end, ..Token::default() });
        self.pending.extend(tokens.iter().rev());
    }

    pub(super) fn expand_isolated(&mut self, tokens: &[Token], site: Loc) -> Result<Vec<Token>> {
        let mut expanded = Vec::new();
        self.push_isolated(tokens, site);
        self.drain_isolated(&mut expanded, site)?;
        Ok(expanded)
    }

    fn drain_isolated(&mut self, expanded: &mut Vec<Token>, site: Loc) -> Result<()> {
        self.session.enter(site)?;
        loop {
            let token = self.next()?;
            if token.is(Kind::End) {
                self.session.leave();
                return Ok(());
            }
            expanded.push(token);
        }
    }

    /// Consumes a `(` if one comes next.
    fn call_follows(&mut self) -> Result<bool> {
        let next = self.next_unexpanded()?;
        if !next.is(Punct::LParen) {
            self.pending.push(next);
        }
        Ok(next.is(Punct::LParen))
    }

    /// False for the name of a function-like macro that is not called.
    fn expand_written(&mut self, definition: &'a Macro<'a>, name: Token) -> Result<bool> {
        let arguments = match definition.parameters {
            None => Arguments::default(),
            Some(_) if !self.call_follows()? => return Ok(false),
            Some(count) => self.collect_arguments(name, count, definition.variadic)?,
        };
        let mut replacement = self.substitute(definition, name.loc, arguments)?;
        if let Some(first) = replacement.first_mut() {
            first.space_before = name.space_before;
        }
        self.words.entry(name.name).being_expanded = true;
        self.expansions.push((name.name, self.pending.len()));
        self.pending.extend(replacement.iter().rev());
        Ok(true)
    }

    /// Reads from after a call's `(` to its `)`.
    fn collect_arguments(&mut self, name: Token, count: usize, variadic: bool) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        let (mut depth, mut start) = (0usize, 0);
        loop {
            let token = self.next_unexpanded()?;
            let takes_commas = variadic && arguments.written.len() + 1 == count;
            if depth == 0 && (token.is(Punct::RParen) || token.is(Punct::Comma) && !takes_commas) {
                arguments.written.push(start..arguments.tokens.len());
                start = arguments.tokens.len();
                if token.is(Punct::RParen) {
                    break;
                }
                continue;
            }
            match token.kind {
                Kind::End => bail!(name.loc, "unterminated call of macro {}", name.describe(&self.session.names)),
                Kind::Punct(Punct::LParen) => depth += 1,
                Kind::Punct(Punct::RParen) => depth -= 1,
                _ => {}
            }
            arguments.tokens.push(token);
        }
        if variadic && arguments.written.len() + 1 == count {
            arguments.written.push(0..0);
        }
        let given = arguments.written.len();
        if given != count && !(count == 0 && given == 1 && arguments.tokens.is_empty()) {
            bail!(name.loc, "macro {} takes {count} arguments, not {given}", name.describe(&self.session.names));
        }
        self.charge(arguments.tokens.len(), 0, name.loc)?;
        Ok(arguments)
    }

    fn substitute(&mut self, definition: &Macro<'a>, site: Loc, mut arguments: Arguments) -> Result<Vec<Token>> {
        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len() + arguments.tokens.len());
        let mut expanded: SmallVec<[Option<Range<usize>>; 4]> = smallvec::smallvec![None; arguments.written.len()];
        // Whether the left operand of a `##` here has any token.
        let mut has_left_operand = false;
        self.charge(1, 0, site)?;
        let mut has_variable_arguments = false;
        if definition.variadic && definition.body.iter().any(|piece| piece.optional.is_some()) {
            let last = arguments.written.len() - 1;
            let range = self.expand_argument(&mut arguments.tokens, arguments.written[last].clone(), site)?;
            (has_variable_arguments, expanded[last]) = (!range.is_empty(), Some(range));
        }
        for (index, piece) in definition.body.iter().enumerate() {
            if let Some(place) = piece.optional.filter(|_| !has_variable_arguments) {
                // All of it together is one empty operand.
                has_left_operand &= piece.pasted || place > 0;
                continue;
            }
            let start = output.len();
            let loc = Loc { site: site.site, spelling: piece.token.loc.spelling };
            let mut joins = piece.pasted && has_left_operand;
            if let Some(parameter) = piece.parameter.map(|parameter| parameter as usize) {
                let written = arguments.written[parameter].clone();
                let is_variable = definition.variadic && parameter + 1 == arguments.written.len();
                if piece.stringify {
                    output.push(self.stringify(&arguments.tokens[written], loc)?);
                } else if joins && is_variable && output[start - 1].is(Punct::Comma) {
                    // GNU's `, ## __VA_ARGS__` drops the comma when there are no arguments.
                    output.truncate(start - usize::from(written.is_empty()));
                    output.extend_from_slice(&arguments.tokens[written]);
                    joins = false;
                } else if piece.pasted || definition.body.get(index + 1).is_some_and(|next| next.pasted) {
                    output.extend_from_slice(&arguments.tokens[written]);
                } else {
                    let range = match &expanded[parameter] {
                        Some(range) => range.clone(),
                        None => self.expand_argument(&mut arguments.tokens, written, site)?,
                    };
                    output.extend_from_slice(&arguments.tokens[range.clone()]);
                    expanded[parameter] = Some(range);
                }
            } else {
                output.push(Token { loc, ..piece.token });
            }
            let added = output.len().saturating_sub(start);
            self.charge(added.max(1), 0, site)?;
            if added > 0 {
                output[start].space_before = piece.token.space_before;
                if joins {
                    let right = output.remove(start);
                    output[start - 1] = self.paste(output[start - 1], right, loc)?;
                }
            }
            has_left_operand = added > 0 || joins;
        }
        Ok(output)
    }

    /// Returns where in `tokens` the expansion of `tokens[written]` lies.
    fn expand_argument(&mut self, tokens: &mut Vec<Token>, written: Range<usize>, site: Loc) -> Result<Range<usize>> {
        let mut is_macro = |token: &Token| token.is(Kind::Identifier) && self.word(token.name).definition.is_some();
        if !tokens[written.clone()].iter().any(&mut is_macro) {
            return Ok(written);
        }
        let start = tokens.len();
        self.push_isolated(&tokens[written], site);
        self.drain_isolated(tokens, site)?;
        Ok(start..tokens.len())
    }

    fn charge(&mut self, tokens: usize, bytes: usize, site: Loc) -> Result<()> {
        self.expanded_tokens += tokens;
        self.expanded_bytes += bytes;
        if self.expanded_tokens > limits::EXPANDED_TOKENS {
            bail!(site, "macro expansion exceeds the limit of {} tokens", limits::EXPANDED_TOKENS);
        }
        if self.expanded_bytes > limits::EXPANDED_BYTES {
            bail!(site, "macro expansion exceeds the limit of {} bytes", limits::EXPANDED_BYTES);
        }
        self.session.check_room(2 * (self.expanded_tokens * size_of::<Token>() + self.expanded_bytes), site)
    }

    pub(super) fn keep(&mut self, spelling: &[u8], site: Loc) -> Result<&'a [u8]> {
        self.charge(0, spelling.len(), site)?;
        Ok(self.session.arena.alloc_slice_copy(spelling))
    }

    fn stringify(&mut self, tokens: &[Token], loc: Loc) -> Result<Token> {
        let mut spelling = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            let text = token.spelling(&self.session.names);
            self.charge(0, text.len(), loc)?;
            if token.space_before && index > 0 {
                spelling.push(b' ');
            }
            match token.kind {
                Kind::Stray if text == b"\\" && index + 1 < tokens.len() => spelling.push(b'\\'),
                _ => literal::escape(text, &mut spelling),
            }
        }
        spelling.push(b'"');
        let name = self.session.names.intern(self.session.arena.alloc_slice_copy(&spelling));
        Ok(Token { kind: Kind::String, name, loc, ..Token::default() })
    }

    fn paste(&mut self, left: Token, right: Token, loc: Loc) -> Result<Token> {
        let spelling = [left.spelling(&self.session.names), right.spelling(&self.session.names)].concat();
        let mut lexer = Lexer::new(self.keep(&spelling, loc)?, 0);
        match lexer.next(&mut self.session.names) {
            Ok(token) if !token.is(Kind::End) && !lexer.next_line() => {
                Ok(Token { space_before: left.space_before, loc, ..token })
            }
            _ => bail!(loc, "pasting formed '{}', which is not a token", String::from_utf8_lossy(&spelling)),
        }
    }

    fn expand_computed(&mut self, computed: Computed, name: Token) -> Result<()> {
        let position = self.session.sources.position(name.loc.site);
        let spelling = match computed {
            Computed::File => literal::quote(position.file.as_bytes()),
            Computed::FileName => literal::quote(position.file.rsplit('/').next().unwrap_or_default().as_bytes()),
            Computed::Line => position.line.to_string().into(),
            Computed::IncludeLevel => (self.files.len() - 1).to_string().into(),
            Computed::Counter => {
                self.counter += 1;
                (self.counter - 1).to_string().into()
            }
            // C allows any valid date where none is available; a fixed one keeps builds reproducible.
            Computed::Date => literal::quote(b"Jan  1 1970"),
            Computed::Time => literal::quote(b"00:00:00"),
            Computed::Pragma => {
                let operand = self.operand(name)?;
                return self.pragma_operator(&operand, name.loc);
            }
            _ => {
                let operand = self.operand(name)?;
                u8::from(self.has(computed, &operand, name.loc)?).to_string().into()
            }
        };
        let spelling = self.keep(&spelling, name.loc)?;
        let tokens = self.tokens_of(spelling, name.loc)?;
        self.pending.extend(tokens.iter().map(|&token| Token { space_before: name.space_before, ..token }));
        Ok(())
    }

    /// The bracketed operand of `_Pragma` or one of the `__has_` family.
    fn operand(&mut self, name: Token) -> Result<Vec<Token>> {
        if !self.call_follows()? {
            bail!(name.loc, "missing '(' after {}", name.describe(&self.session.names));
        }
        Ok(self.collect_arguments(name, 1, true)?.tokens)
    }

    fn has(&mut self, question: Computed, operand: &[Token], loc: Loc) -> Result<bool> {
        let word = operand.first().map_or("", |token| self.session.names.text(token.name));
        Ok(match question {
            Computed::HasInclude => {
                let (name, quoted) = self.header_name(operand, loc)?;
                self.find_header(&name, quoted).is_some()
            }
            Computed::HasWarning => word.trim_matches('"').strip_prefix("-W").is_some_and(Warning::is_known),
            Computed::HasAttribute => crate::parse::is_known_attribute(word),
            Computed::HasBuiltin => {
                crate::parse::is_compiler_builtin(word)
                    || word.starts_with("__") && !self.library.overloads(word).is_empty()
            }
            Computed::HasFeature => matches!(
                word,
                "attribute_ext_vector_type"
                    | "attribute_overloadable"
                    | "c_alignas"
                    | "c_alignof"
                    | "c_generic_selections"
                    | "c_static_assert"
            ),
            _ => false,
        })
    }
}
