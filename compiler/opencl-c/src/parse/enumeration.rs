//! Enum specifiers.

use super::Parser;
use super::attribute::Attributes;
use super::scope::{Meaning, Tag};
use crate::Revision;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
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
            Some(self.enumeration_body(written, attributes, loc)?)
        } else {
            written.map(Type::from)
        };
        if let Some((tag, ty)) = tag.zip(declared) {
            match self.tags.get_in_current(tag) {
                None => self.tags.bind(tag, Tag::Enum(ty)),
                Some(Tag::Enum(earlier)) if written == earlier.scalar() => {}
                Some(_) => bail!(loc, "redefinition of '{}'", self.text(tag)),
            }
        }
        let ty = match tag.and_then(|tag| self.tags.get(tag)) {
            Some(Tag::Enum(ty)) => ty,
            Some(Tag::Record(_)) => bail!(loc, "the tag was declared as another kind of type"),
            None => declared.unwrap_or(Scalar::UInt.into()),
        };
        let alias = tag.map(|tag| self.intern(&format!("enum {}", self.text(tag))));
        Ok(Type { alias, ..ty })
    }

    /// Parses what follows the opening brace.
    fn enumeration_body(&mut self, written: Option<Scalar>, mut attributes: Attributes, loc: Loc) -> Result<Type<'a>> {
        let enumerators = self.enumerators(written)?;
        self.attributes(&mut attributes)?;
        let values = || enumerators.iter().map(|&(_, value)| value);
        let (least, greatest) = (values().fold(0, i128::min), values().fold(0, i128::max));
        let scalar = written.unwrap_or(self.narrowest_holding(least, greatest, if attributes.packed { 1 } else { 4 }));
        if !self.since(Revision::Second) {
            return Ok(scalar.into());
        }
        // An enumerator that is no `int` has the enumeration's type from here on.
        for &(name, value) in enumerators.iter().filter(|&&(_, value)| !Scalar::Int.holds(value)) {
            self.ordinary.bind(name, Meaning::Enumerator(scalar, value));
        }
        let ty = self.apply_mode(scalar.into(), attributes.mode, loc)?;
        Ok(Type { align_shift: attributes.align.map(|align| align.ilog2() as u8), ..ty })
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

    /// Declares the enumerators, and returns them with their values.
    fn enumerators(&mut self, written: Option<Scalar>) -> Result<Vec<(Name, i128)>> {
        let (mut value, mut enumerators) = (0, Vec::new());
        while self.is(Kind::Identifier) {
            let token = self.advance();
            self.attributes(&mut Attributes::default())?;
            if self.eat(Punct::Assign) {
                value = self.integer_constant()?;
            }
            let scalar = match written {
                Some(scalar) if scalar.holds(value) => scalar,
                Some(scalar) => bail!(token.loc, "{value} does not fit in '{}'", scalar.name()),
                None if Scalar::Int.holds(value) => Scalar::Int,
                None => self.narrowest_holding(value, value, 4),
            };
            self.declare(token.name, Meaning::Enumerator(scalar, value), token.loc)?;
            enumerators.push((token.name, value));
            value = value.wrapping_add(1);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        Ok(enumerators)
    }

    fn narrowest_holding(&self, least: i128, greatest: i128, least_bytes: u64) -> Scalar {
        use Scalar::*;
        let fits = |&scalar: &Scalar| scalar.bytes() >= least_bytes && scalar.holds(least) && scalar.holds(greatest);
        match [UChar, Char, UShort, Short, UInt, Int, ULong, Long].into_iter().find(fits) {
            Some(scalar) => scalar,
            None if !self.since(Revision::Second) => Long,
            None if least < 0 => LongLong,
            None => ULongLong,
        }
    }
}
