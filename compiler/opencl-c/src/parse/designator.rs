//! Designators, which move an initializer to a member, an element or a range of elements.

use super::Parser;
use super::initializer::{Cursor, Parts, innermost};
use crate::limits;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct};
use crate::types::TypeKind;

/// The elements of `[first ... last]` before the last, which take the same values as it.
pub struct Repeat {
    count: u64,
    stride: u64,
}

impl Repeat {
    pub fn is_range(&self) -> bool {
        self.count > 0
    }
}

impl<'a> Parser<'_, 'a> {
    /// Moves `path` to what a designation names, if one comes next.
    pub(super) fn designation(&mut self, path: &mut Vec<Cursor<'a>>) -> Result<Option<Vec<Repeat>>> {
        let mut repeats = Vec::new();
        // GNU's old form, `member: value`.
        if self.is(Kind::Identifier) && self.ahead(1).is(Punct::Colon) {
            path.truncate(1);
            self.designate_member(path, self.loc())?;
            return self.expect(Punct::Colon).map(|()| Some(repeats));
        } else if !self.designator_follows() {
            return Ok(None);
        }
        path.truncate(1);
        loop {
            let token = self.advance();
            if token.is(Punct::LBracket) {
                repeats.push(self.designate_elements(innermost(path), token.loc)?);
            } else {
                self.designate_member(path, token.loc)?;
            }
            let Some((ty, offset)) = innermost(path).current() else {
                bail!(token.loc, "the designator is out of bounds")
            };
            if !self.designator_follows() {
                if !self.eat(Punct::Assign) && token.is(Punct::Dot) {
                    self.missing(Punct::Assign)?;
                }
                return Ok(Some(repeats));
            }
            path.push(Cursor::new(ty, offset));
        }
    }

    fn designator_follows(&self) -> bool {
        self.is(Punct::Dot) || self.is(Punct::LBracket)
    }

    fn designate_elements(&mut self, cursor: &mut Cursor<'a>, loc: Loc) -> Result<Repeat> {
        let first = self.count()?;
        let last = if self.eat(Punct::Ellipsis) { self.count()? } else { first };
        self.expect(Punct::RBracket)?;
        let Some(element) = cursor.aggregate.element().filter(|_| last <= limits::OBJECT_BYTES) else {
            bail!(loc, "{} has no element {last}", self.check.show(cursor.aggregate));
        };
        let Some(count) = last.checked_sub(first) else { bail!(loc, "the range is empty") };
        cursor.index = last;
        Ok(Repeat { count, stride: self.check.size_of(element, loc)? })
    }

    fn designate_member(&mut self, path: &mut Vec<Cursor<'a>>, loc: Loc) -> Result<()> {
        let name = self.identifier()?;
        loop {
            let cursor = innermost(path);
            let found = match cursor.aggregate.kind {
                TypeKind::Record(record) => record.position(name).map(|index| (index, record.fields()[index])),
                _ => None,
            };
            let Some((index, field)) = found else {
                bail!(loc, "{} has no member '{}'", self.check.show(cursor.aggregate), self.text(name));
            };
            cursor.index = index as u64;
            if field.name.is_some() {
                return Ok(());
            }
            let anonymous = Cursor::new(field.ty, cursor.offset + field.offset);
            path.push(anonymous);
        }
    }

    /// Gives the parts from index `start` on to the other elements of each range. Their values are computed once.
    pub(super) fn repeat(&mut self, repeats: &[Repeat], parts: &mut Parts<'a>, start: usize, loc: Loc) -> Result<()> {
        if !repeats.iter().any(Repeat::is_range) {
            return Ok(());
        }
        parts.has_range = true;
        let mut copies = Vec::new();
        for (offset, value) in &mut parts.values[start..] {
            let again;
            (*value, again) = self.computed_once(value);
            copies.push((*offset, again));
        }
        let originals = copies.len();
        for &Repeat { count, stride } in repeats {
            let row = copies.len();
            self.repeated_values = self.repeated_values.saturating_add(count.saturating_mul(row as u64));
            if self.repeated_values > limits::REPEATED_VALUES {
                bail!(loc, "ranges of elements exceed the limit of {} values", limits::REPEATED_VALUES);
            }
            for copy in 0..count as usize * row {
                let (offset, value) = copies[copy];
                copies.push((offset - stride, value));
            }
        }
        parts.values.extend(&copies[originals..]);
        Ok(())
    }
}
