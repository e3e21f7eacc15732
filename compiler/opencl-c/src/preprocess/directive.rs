//! Directives: conditionals, `#line`, diagnostics and pragmas.

use super::Preprocessor;
use crate::device::HALF;
use crate::parse::changes_meaning;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::warnings::{Severity, Warning};
use crate::{EXTENSIONS, literal};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub loc: Loc,
    /// One of its groups has been chosen.
    taken: bool,
    seen_else: bool,
}

impl<'a> Preprocessor<'_, 'a> {
    /// Carries out the directive whose `#` has been read, and stops in front of the end of a line.
    pub(super) fn directive(&mut self) -> Result<()> {
        let token = self.next_in_line()?;
        let loc = token.loc;
        match self.session.names.text(token.name) {
            _ if token.is(Kind::End) => {}
            _ if token.is(Kind::Number) => {
                let line = [vec![token], self.rest_of_line()?].concat();
                self.renumber(&line, loc)?;
            }
            "define" => self.rest_of_line().and_then(|line| self.define(&line, loc))?,
            "undef" => self.rest_of_line().and_then(|line| self.undefine(&line, loc))?,
            "include" => self.include(loc)?,
            "line" => self.rest_of_line().and_then(|line| self.renumber(&line, loc))?,
            "pragma" => self.rest_of_line().and_then(|line| self.pragma(&line, loc))?,
            "ident" | "sccs" => drop(self.lexer().skip_line()?),
            "error" => bail!(loc, "{}", String::from_utf8_lossy(self.lexer().skip_line()?.trim_ascii())),
            "warning" => {
                let message = String::from_utf8_lossy(self.lexer().skip_line()?.trim_ascii());
                self.session.warn(Warning::Directive, loc, format_args!("{message}"));
            }
            name @ ("if" | "ifdef" | "ifndef") => {
                let taken = self.test(name, loc)?;
                self.conditionals.push(Conditional { loc, taken, seen_else: false });
                if !taken {
                    self.skip_groups()?;
                }
            }
            name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif") => {
                if !self.next_group(name, loc)? {
                    self.skip_groups()?;
                }
            }
            _ => bail!(loc, "invalid preprocessing directive {}", token.describe(&self.session.names)),
        }
        Ok(())
    }

    /// The innermost conditional that was opened in the current file.
    pub(super) fn open_conditional(&mut self) -> Option<&mut Conditional> {
        self.conditionals[self.files.last()?.outer_conditionals..].last_mut()
    }

    /// Evaluates the rest of the line of an `#if`, `#ifdef` or `#ifndef`.
    fn test(&mut self, directive: &str, loc: Loc) -> Result<bool> {
        let line = self.rest_of_line()?;
        if directive == "if" {
            return self.evaluate_condition(&line, loc);
        }
        let name = self.macro_name(&line, loc)?;
        Ok(self.word(name).definition.is_some() == (directive == "ifdef"))
    }

    /// Handles a directive that ends a group, and says whether the text after it is wanted.
    fn next_group(&mut self, directive: &str, loc: Loc) -> Result<bool> {
        let Some(open) = self.open_conditional() else { bail!(loc, "#{directive} without #if") };
        if open.seen_else && directive != "endif" {
            bail!(loc, "#{directive} after #else");
        }
        open.seen_else = directive == "else";
        let wanted = match directive {
            "endif" => self.conditionals.pop().is_some(),
            _ if open.taken => false,
            "else" => true,
            _ => self.test(&directive[2..], loc)?,
        };
        if let Some(open) = self.open_conditional().filter(|_| directive != "endif") {
            open.taken |= wanted;
        }
        self.lexer().skip_line()?;
        Ok(wanted)
    }

    /// Skips to the next group of the innermost conditional that is wanted, or past its end.
    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0usize;
        while self.lexer().next_line() {
            if self.lexer().directive_start()? {
                let token = self.next_in_line()?;
                match self.session.names.text(token.name) {
                    "if" | "ifdef" | "ifndef" => depth += 1,
                    "endif" if depth > 0 => depth -= 1,
                    name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif")
                        if depth == 0 && self.next_group(name, token.loc)? =>
                    {
                        break;
                    }
                    _ => {}
                }
            }
            self.lexer().skip_line()?;
        }
        Ok(())
    }

    fn string_value(&self, token: &Token) -> Result<&'a [u8]> {
        if !token.is(Kind::String) {
            bail!(token.loc, "expected a string literal");
        }
        let mut bytes = Vec::new();
        if let Err(problem) =
            literal::unescape(self.session.names.bytes(token.name), &mut bytes, self.session.options.revision)
        {
            bail!(token.loc, "{problem}");
        }
        Ok(self.session.arena.alloc_slice_copy(&bytes))
    }

    fn renumber(&mut self, line: &[Token], loc: Loc) -> Result<()> {
        let line = self.expand_isolated(line, loc)?;
        let Some(number) = line.first().and_then(|token| self.session.names.text(token.name).parse().ok()) else {
            bail!(loc, "#line needs a line number");
        };
        let name = match line.get(1) {
            Some(name) => self.session.arena.alloc_str(&String::from_utf8_lossy(self.string_value(name)?)),
            None => self.session.sources.position(loc.site).file,
        };
        let end = self.lexer().loc().site;
        self.session.sources.renumber(end, number, name);
        Ok(())
    }

    pub(super) fn pragma_operator(&mut self, operand: &[Token], loc: Loc) -> Result<()> {
        let [text] = self.expand_isolated(operand, loc)?[..] else { bail!(loc, "_Pragma takes one string literal") };
        let line = self.tokens_of(self.string_value(&text)?, loc)?;
        self.pragma(&line, loc)
    }

    /// Carries out a pragma, or passes it to the parser as ordinary tokens. The rest cannot change a result.
    fn pragma(&mut self, line: &[Token], loc: Loc) -> Result<()> {
        let words: Vec<&[u8]> = line.iter().map(|token| token.spelling(&self.session.names)).collect();
        match words[..] {
            [b"once"] => self.included_once.extend(self.files.last().map(|file| file.origin.clone())),
            [b"oxcl", b"preprocessed"] => {
                (self.expands_macros, self.session.is_rebuild) = (false, true);
                // The text says what it means, whatever the device.
                self.session.has_private_pointers = false;
            }
            [b"oxcl", b"private_pointers"] if self.session.is_rebuild => self.session.has_private_pointers = true,
            [b"clang" | b"GCC", b"diagnostic", action, ..] => self.diagnostic_pragma(action, line.get(3), loc),
            [b"OPENCL" | b"STDC", b"FP_CONTRACT", state @ (b"ON" | b"OFF" | b"DEFAULT"), ..] => {
                self.push_contraction(state != b"OFF", loc)?;
            }
            [b"OPENCL" | b"STDC", b"FP_CONTRACT", ..] => {
                self.session.warn(
                    Warning::IgnoredPragmas,
                    loc,
                    format_args!("FP_CONTRACT takes ON, OFF or DEFAULT; the pragma is ignored"),
                );
            }
            [b"clang", b"fp", ref settings @ ..] => {
                for setting in settings.chunks(4) {
                    match *setting {
                        [b"contract", _, state, _] => self.push_contraction(state != b"off", loc)?,
                        [b"eval_method", _, method, _] if method != b"source" => {
                            bail!(loc, "only 'eval_method(source)' is supported");
                        }
                        _ => {}
                    }
                }
            }
            [b"STDC", b"FENV_ROUND", b"FE_UPWARD" | b"FE_DOWNWARD" | b"FE_TOWARDZERO" | b"FE_TONEARESTFROMZERO"] => {
                bail!(loc, "only rounding to the nearest even is supported");
            }
            [b"redefine_extname", ..] | [b"ms_struct", b"on"] | [b"weak", _, b"=", ..] => {
                bail!(loc, "this '#pragma {}' is not supported", String::from_utf8_lossy(words[0]));
            }
            [b"clang", b"attribute", ..] => {
                let line = self.expand_isolated(line, loc)?;
                if let Some(name) =
                    line.iter().map(|it| self.session.names.text(it.name)).find(|it| changes_meaning(it))
                {
                    bail!(loc, "'#pragma clang attribute' cannot apply '{name}'; write it on each declaration");
                }
            }
            [b"options", b"align", b"=", mode] | [b"align", b"=", mode] => self.align(mode, loc)?,
            [b"OPENCL", b"EXTENSION", _, b":", b"enable" | b"require"] => self.enable_extension(line[2]),
            [b"pack", ..] => self.pack(&line[1..], loc)?,
            [b"unroll", ..] => self.push_unroll_hint(&line[1..], loc)?,
            [b"clang", b"loop", b"unroll_count", ..]
                if let Some(end) = line.iter().position(|t| t.is(Punct::RParen)) =>
            {
                self.push_unroll_hint(&line[3..=end], loc)?;
            }
            [b"clang", b"loop", b"unroll", b"(", b"full" | b"enable", ..] => self.push_unroll_hint(&[], loc)?,
            [b"nounroll"] | [b"clang", b"loop", b"unroll", b"(", b"disable", ..] => {
                let once = self.tokens_of(b"1", loc)?;
                self.push_unroll_hint(&once, loc)?;
            }
            [action @ (b"push_macro" | b"pop_macro"), b"(", _, b")"] => {
                let name = self.session.names.intern(self.string_value(&line[2])?);
                let current = self.word(name).definition;
                let saved = self.saved_macros.entry(name).or_default();
                if action == b"push_macro" {
                    saved.push(current);
                } else if let Some(definition) = saved.pop() {
                    self.word(name).definition = definition;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn enable_extension(&mut self, token: Token) {
        let name = self.session.names.text(token.name);
        self.session.enables_half |= name == HALF;
        let is_known = if self.session.is_strict() { self.session.has(name) } else { EXTENSIONS.contains(&name) };
        if !is_known && !self.session.library_mode {
            let message = format_args!("OpenCL extension '{name}' is not supported");
            self.session.warn(Warning::IgnoredPragmas, token.loc, message);
        }
    }

    fn diagnostic_pragma(&mut self, action: &[u8], option: Option<&Token>, loc: Loc) {
        let option = option.map_or("", |token| self.session.names.text(token.name));
        let (regions, group) = (&mut self.session.severities, option.trim_matches('"').trim_start_matches("-W"));
        match action {
            b"push" => regions.saved.push(regions.current),
            b"pop" => regions.current = regions.saved.pop().unwrap_or(regions.current),
            b"ignored" => regions.current.set(group, Severity::Ignored),
            b"warning" => regions.current.set(group, Severity::NeverError),
            b"error" | b"fatal" => regions.current.set(group, Severity::Error),
            _ => {}
        }
        regions.go_on_at(loc.site);
    }

    fn push_contraction(&mut self, contracts: bool, loc: Loc) -> Result<()> {
        let tokens = self.tokens_of(if contracts { b"__oxcl_contract_on" } else { b"__oxcl_contract_off" }, loc)?;
        self.pending.extend(tokens);
        Ok(())
    }

    fn push_unroll_hint(&mut self, count: &[Token], loc: Loc) -> Result<()> {
        let open = self.tokens_of(b"__attribute__((__opencl_unroll_hint__(", loc)?;
        let close = self.tokens_of(b")))", loc)?;
        self.pending.extend(open.iter().chain(count).chain(&close).rev());
        Ok(())
    }
}
