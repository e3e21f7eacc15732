//! Enum specifiers.

use super::Parser;
use super::attribute::Attributes;
use super::scope::{Meaning, Tag};
use crate::session::{Result, bail};
use crate::token::{Kind, Punct};
use crate::types::{Scalar, Type};

impl<'a> Parser<'_, 'a> {
    /// Parses what follows `enum`. Unless it is written, the type is the integer that holds the values, unsigned if
    /// none is negative.
    pub(super) fn enumeration(&mut self) -> Result<Type<'a>> {
        let mut attributes = Attributes::default();
        let (tag, loc) = self.tag(&mut attributes)?;
        let written = self.underlying_type()?;
        let declared = if self.eat(Punct::LBrace) {
            let (least, greatest) = self.enumerators(written)?;
            self.attributes(&mut attributes)?;
            written.or(Some(narrowest_holding(least, greatest, if attributes.packed { 1 } else { 4 })))
        } else {
            written
        };
        if let Some((tag, scalar)) = tag.zip(declared) {
            match self.tags.get_in_current(tag) {
                None => self.tags.bind(tag, Tag::Enum(scalar)),
                Some(Tag::Enum(earlier)) if written == Some(earlier) => {}
                Some(_) => bail!(loc, "redefinition of '{}'", self.text(tag)),
            }
        }
        let scalar = match tag.and_then(|tag| self.tags.get(tag)) {
            Some(Tag::Enum(scalar)) => scalar,
            Some(Tag::Record(_)) => bail!(loc, "the tag was declared as another kind of type"),
            None => declared.unwrap_or(Scalar::UInt),
        };
        let alias = tag.map(|tag| self.intern(&format!("enum {}", self.text(tag))));
        Ok(Type { alias, ..scalar.into() })
    }

    /// The `: TYPE` after a tag. In `_Generic` an expression follows such a colon.
    fn underlying_type(&mut self) -> Result<Option<Scalar>> {
        if !self.is(Punct::Colon) || !self.starts_type(1) {
            return Ok(None);
        }
        let loc = self.advance().loc;
        let ty = self.specifiers(Attributes::default())?.ty;
        match ty.integer() {
            None => bail!(loc, "an enumeration needs an integer type, not {}", self.check.show(ty)),
            scalar => Ok(scalar),
        }
    }

    /// Declares the enumerators, and returns the range of their values and zero.
    fn enumerators(&mut self, written: Option<Scalar>) -> Result<(i128, i128)> {
        let (mut value, mut least, mut greatest) = (0, 0, 0);
        while self.is(Kind::Identifier) {
            let token = self.advance();
            self.attributes(&mut Attributes::default())?;
            if self.eat(Punct::Assign) {
                value = self.integer_constant()?;
            }
            let scalar = match written {
                Some(scalar) if holds(scalar, value) => scalar,
                Some(scalar) => bail!(token.loc, "{value} does not fit in '{}'", scalar.name()),
                None if holds(Scalar::Int, value) => Scalar::Int,
                None => narrowest_holding(value, value, 4),
            };
            self.declare(token.name, Meaning::Enumerator(scalar, value as u64), token.loc)?;
            (least, greatest, value) = (least.min(value), greatest.max(value), value + 1);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        Ok((least, greatest))
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    scalar.integer_value(value as u64 & scalar.ir().ones()) == value
}

fn narrowest_holding(least: i128, greatest: i128, least_bytes: u64) -> Scalar {
    use Scalar::*;
    let fits = |&scalar: &Scalar| scalar.bytes() >= least_bytes && holds(scalar, least) && holds(scalar, greatest);
    [UChar, Char, UShort, Short, UInt, Int, ULong].into_iter().find(fits).unwrap_or(Long)
}
