//! Initializers, with designators and elided braces.

use super::Parser;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct};
use crate::tree::{Expr, Initializer};
use crate::types::{Array, Scalar, Type, TypeKind};

/// A position among the members or elements of an aggregate.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    aggregate: Type<'a>,
    offset: u64,
    index: u64,
}

impl<'a> Cursor<'a> {
    fn new(aggregate: Type<'a>, offset: u64) -> Self {
        Self { aggregate, offset, index: 0 }
    }

    /// The type and offset of the subobject here; `None` past the last.
    fn current(&self) -> Option<(Type<'a>, u64)> {
        match self.aggregate.kind {
            TypeKind::Array(&Array { element, length }) => {
                let offset = self.offset + self.index.checked_mul(element.size()?)?;
                length.is_none_or(|length| self.index < length).then_some((element, offset))
            }
            TypeKind::Record(record) => {
                let field = record.fields().get(self.index as usize).filter(|field| field.ty.size().is_some())?;
                Some((field.ty, self.offset + field.offset))
            }
            _ => None,
        }
    }

    fn advance(&mut self) {
        match self.aggregate.kind {
            TypeKind::Record(record) if record.is_union => self.index = record.fields().len() as u64,
            _ => self.index += 1,
        }
    }
}

#[derive(Default)]
struct Parts<'a> {
    values: Vec<(u64, Expr<'a>)>,
    has_designator: bool,
}

fn holds_text(ty: Type<'_>) -> bool {
    ty.element().and_then(Type::scalar).is_some_and(|scalar| matches!(scalar, Scalar::Char | Scalar::UChar))
}

impl<'a> Parser<'_, 'a> {
    /// Also returns the type, with an array's missing length filled in.
    pub(super) fn initializer(&mut self, mut ty: Type<'a>) -> Result<(Type<'a>, Initializer<'a>)> {
        let loc = self.loc();
        let mut parts = Parts::default();
        let length = self.initialize_object(ty, 0, &mut parts)?;
        if let (TypeKind::Array(Array { length: None, .. }), Some(element)) = (ty.kind, ty.element()) {
            ty = self.check.array_of(element, Some(length), loc)?;
        }
        let covered: u64 = parts.values.iter().filter_map(|(_, value)| value.ty.size()).sum();
        let complete = covered == self.check.size_of(ty, loc)? && !parts.has_designator;
        Ok((ty, Initializer { parts: self.arena.alloc_slice_copy(&parts.values), complete }))
    }

    /// Parses the initializer of one whole object. For an array, returns how many elements it reaches.
    fn initialize_object(&mut self, ty: Type<'a>, offset: u64, parts: &mut Parts<'a>) -> Result<u64> {
        let loc = self.loc();
        if self.is_text_for(ty) {
            return self.initialize_text(ty, offset, parts);
        }
        if !self.eat(Punct::LBrace) {
            let value = self.assignment()?;
            parts.values.push((offset, self.check.implicit(value, ty)?));
            return Ok(0);
        }
        self.check.session.enter(loc)?;
        let length = match ty.number() {
            _ if ty.is_aggregate() && !self.is_text_for(ty) => self.initialize_aggregate(ty, offset, parts)?,
            _ if self.is(Punct::RBrace) => 0,
            Some(vector @ (_, 2..)) if !self.is(Punct::LBrace) => {
                let mut lanes = vec![self.assignment()?];
                while self.eat(Punct::Comma) && !self.is(Punct::RBrace) {
                    lanes.push(self.assignment()?);
                }
                parts.values.push((offset, self.check.concatenate(vector, &lanes, true, loc)?));
                0
            }
            _ => self.initialize_object(ty, offset, parts)?,
        };
        self.eat(Punct::Comma);
        self.expect(Punct::RBrace)?;
        self.check.session.leave();
        Ok(length)
    }

    /// Whether a string literal that is not part of a larger expression comes next, and `ty` can hold it.
    fn is_text_for(&self, ty: Type<'a>) -> bool {
        holds_text(ty) && self.is(Kind::String) && !self.ahead(1).is(Punct::LBracket)
    }

    fn initialize_text(&mut self, ty: Type<'a>, offset: u64, parts: &mut Parts<'a>) -> Result<u64> {
        let loc = self.loc();
        let text = self.string_bytes()?;
        let room = ty.size().unwrap_or(u64::MAX);
        if text.len() as u64 > room {
            self.check.session.warn(loc, format_args!("the string is longer than the array"));
        }
        let bytes = (0..room).zip(&text);
        parts
            .values
            .extend(bytes.map(|(at, &byte)| (offset + at, self.check.constant(Scalar::Char, byte.into(), loc))));
        Ok(text.len() as u64 + 1)
    }

    /// Parses the items between an aggregate's braces.
    fn initialize_aggregate(&mut self, ty: Type<'a>, offset: u64, parts: &mut Parts<'a>) -> Result<u64> {
        // The outermost cursor first; the others are in aggregates whose braces are left out.
        let mut path = vec![Cursor::new(ty, offset)];
        let mut length = 0;
        while !self.is(Punct::RBrace) {
            if self.is(Punct::Dot) || self.is(Punct::LBracket) {
                parts.has_designator = true;
                self.designation(&mut path)?;
            }
            while path.len() > 1 && innermost(&mut path).current().is_none() {
                path.pop();
                innermost(&mut path).advance();
            }
            length = length.max(path[0].index + 1);
            self.initialize_item(&mut path, parts)?;
            innermost(&mut path).advance();
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        Ok(length)
    }

    /// Gives one item to the first subobject at the end of `path` that can take it.
    fn initialize_item(&mut self, path: &mut Vec<Cursor<'a>>, parts: &mut Parts<'a>) -> Result<()> {
        let loc = self.loc();
        let mut parsed = None;
        while let Some((ty, offset)) = innermost(path).current() {
            if parsed.is_none() && (self.is(Punct::LBrace) || !ty.is_aggregate() || self.is_text_for(ty)) {
                return self.initialize_object(ty, offset, parts).map(drop);
            }
            if parsed.is_none() && !self.is(Kind::String) {
                parsed = Some(self.assignment().map(|expr| self.check.value(expr))?);
            }
            if let Some(value) = parsed.filter(|value| !ty.is_aggregate() || value.ty.matches(ty)) {
                parts.values.push((offset, self.check.implicit(value, ty)?));
                return Ok(());
            }
            path.push(Cursor::new(ty, offset));
        }
        self.check.session.warn(loc, format_args!("excess element in initializer"));
        if parsed.is_none() {
            self.assignment()?;
        }
        Ok(())
    }

    fn designation(&mut self, path: &mut Vec<Cursor<'a>>) -> Result<()> {
        path.truncate(1);
        loop {
            let loc = self.loc();
            if self.eat(Punct::LBracket) {
                let index = self.count()?;
                self.expect(Punct::RBracket)?;
                if innermost(path).aggregate.element().is_none() || index > crate::limits::OBJECT_BYTES {
                    bail!(loc, "{} has no element {index}", self.check.show(innermost(path).aggregate));
                }
                innermost(path).index = index;
            } else {
                self.advance();
                self.designate_member(path, loc)?;
            }
            let Some((ty, offset)) = innermost(path).current() else { bail!(loc, "the designator is out of bounds") };
            if !self.is(Punct::Dot) && !self.is(Punct::LBracket) {
                return self.expect(Punct::Assign);
            }
            path.push(Cursor::new(ty, offset));
        }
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
}

fn innermost<'p, 'a>(path: &'p mut [Cursor<'a>]) -> &'p mut Cursor<'a> {
    path.last_mut().expect("the outermost cursor stays")
}
