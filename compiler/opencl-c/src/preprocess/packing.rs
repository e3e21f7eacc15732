//! `#pragma pack` and `#pragma align`, which reach the parser as an attribute of each struct and union that they cover.

use super::Preprocessor;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};

#[derive(Default)]
pub struct Packing<'a> {
    /// The greatest alignment of a member.
    current: Option<u8>,
    /// With the label, if any, that it was pushed under.
    saved: Vec<(Option<&'a str>, Option<u8>)>,
}

impl Preprocessor<'_, '_> {
    /// `operand` is the rest of the line.
    pub(super) fn pack(&mut self, operand: &[Token], loc: Loc) -> Result<()> {
        let operand = self.expand_isolated(operand, loc)?;
        let words = |kind| operand.iter().filter(move |it| it.is(kind)).map(|it| self.session.names.text(it.name));
        let (mut names, number) = (words(Kind::Identifier), words(Kind::Number).next());
        let alignment = match number.map(str::parse) {
            None | Some(Ok(0)) => None,
            Some(Ok(alignment @ (1 | 2 | 4 | 8 | 16))) => Some(alignment),
            Some(_) => bail!(loc, "#pragma pack takes 1, 2, 4, 8 or 16"),
        };
        let Packing { current, saved } = &mut self.packing;
        match (names.next(), names.next()) {
            (None, _) if operand.first().is_some_and(|token| token.is(Punct::LParen)) => *current = None,
            (Some("push"), label) => saved.push((label, *current)),
            (Some("pop"), label) => {
                if let Some(index) = saved.iter().rposition(|&(pushed_as, _)| label.is_none() || label == pushed_as) {
                    *current = saved[index].1;
                    saved.truncate(index);
                }
            }
            _ => return Ok(()),
        }
        if number.is_some() {
            *current = alignment;
        }
        Ok(())
    }

    /// `#pragma align=MODE`, which shares its stack with `#pragma pack`.
    pub(super) fn align(&mut self, mode: &[u8], loc: Loc) -> Result<()> {
        let Packing { current, saved } = &mut self.packing;
        match mode {
            b"packed" => saved.push((None, current.replace(1))),
            b"natural" | b"native" | b"power" => saved.push((None, current.take())),
            b"reset" => *current = saved.pop().and_then(|(_, earlier)| earlier),
            _ => bail!(loc, "#pragma align takes packed, natural, native, power or reset"),
        }
        Ok(())
    }

    /// Follows the keyword `struct` or `union`.
    pub(super) fn push_packing(&mut self, loc: Loc) -> Result<()> {
        if let Some(alignment) = self.packing.current {
            let text = self.keep(format!("__attribute__((__oxcl_pack__({alignment})))").as_bytes(), loc)?;
            let tokens = self.tokens_of(text, loc)?;
            self.pending.extend(tokens.iter().rev().map(|&token| Token { never_expand: true, ..token }));
        }
        Ok(())
    }
}
