//! Initializers, with designators and elided braces.

use super::Parser;
use super::designator::Repeat;
use crate::Revision;
use crate::session::Result;
use crate::source::Loc;
use crate::token::{Kind, Punct};
use crate::tree::{Expr, ExprKind, Initializer};
use crate::types::{Array, Record, Scalar, Type, TypeKind};
use crate::warnings::Warning;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A position among the members or elements of an aggregate.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub aggregate: Type<'a>,
    pub offset: u64,
    pub index: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(aggregate: Type<'a>, offset: u64) -> Self {
        Self { aggregate, offset, index: 0 }
    }

    /// The type and offset of the subobject here; `None` past the last.
    pub fn current(&self) -> Option<(Type<'a>, u64)> {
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
pub struct Parts<'a> {
    pub values: Vec<(u64, Expr<'a>)>,
    /// The end of the furthest subobject that has had an initializer.
    reach: u64,
    has_designator: bool,
    /// The values of a range share a computation, so their order is fixed.
    pub has_range: bool,
    /// The member that was last initialized in the union of each offset and type.
    union_members: FxHashMap<(u64, *const Record<'a>), u64>,
}

impl Parts<'_> {
    /// Puts the values in the order of their objects, without those that are overridden. Clang evaluates them so.
    fn sort(&mut self) {
        let end = |&(offset, value): &(u64, Expr<'_>)| offset + value.ty.size().unwrap_or(0);
        let mut numbered: Vec<_> = self.values.drain(..).enumerate().collect();
        numbered.sort_by_key(|(number, part)| (part.0, Reverse(end(part)), Reverse(*number)));
        // The numbers and ends of the parts that enclose the next one.
        let mut enclosing: Vec<(usize, u64)> = Vec::new();
        for (number, part) in numbered {
            while enclosing.pop_if(|outer| outer.1 <= part.0).is_some() {}
            if enclosing.last().is_none_or(|outer| outer.0 < number) {
                enclosing.push((number, end(&part)));
                self.values.push(part);
            }
        }
    }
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
        if parts.has_designator && !parts.has_range && self.since(Revision::Second) {
            parts.sort();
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
            self.check.session.warn(
                Warning::ExcessInitializers,
                loc,
                format_args!("the string is longer than the array"),
            );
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
            let (loc, start, repeats) = (self.loc(), parts.values.len(), self.designation(&mut path)?);
            parts.has_designator |= repeats.is_some();
            while path.len() > 1 && innermost(&mut path).current().is_none() {
                path.pop();
                innermost(&mut path).advance();
            }
            length = length.max(path[0].index + 1);
            let overrides = parts.reach > 0 && repeats.iter().flatten().any(Repeat::is_range);
            self.initialize_item(&mut path, parts, overrides)?;
            self.repeat(&repeats.unwrap_or_default(), parts, start, loc)?;
            innermost(&mut path).advance();
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        Ok(length)
    }

    fn clear(&self, ty: Type<'a>, offset: u64, parts: &mut Parts<'a>, loc: Loc) {
        let empty = ExprKind::CompoundLiteral(Initializer { parts: &[], complete: false });
        parts.values.push((offset, self.check.node(empty, ty.unqualified(), loc)));
    }

    /// Initializing a union's member drops what another member was given.
    fn switch_union_members(&self, path: &[Cursor<'a>], parts: &mut Parts<'a>, loc: Loc) {
        for &Cursor { aggregate, offset, index } in path {
            if let TypeKind::Record(record @ Record { is_union: true, .. }) = aggregate.kind
                && self.since(Revision::Second)
                && parts.union_members.insert((offset, record), index).is_some_and(|earlier| earlier != index)
            {
                self.clear(aggregate, offset, parts, loc);
            }
        }
    }

    /// Gives one item to the first subobject at the end of `path` that can take it. With `overrides` it will also go
    /// to earlier subobjects.
    fn initialize_item(&mut self, path: &mut Vec<Cursor<'a>>, parts: &mut Parts<'a>, overrides: bool) -> Result<()> {
        let loc = self.loc();
        let mut parsed = None;
        while let Some((ty, offset)) = innermost(path).current() {
            self.switch_union_members(path, parts, loc);
            if parsed.is_none() && (self.is(Punct::LBrace) || !ty.is_aggregate() || self.is_text_for(ty)) {
                // What a list or a string leaves out is zero, even if an earlier item gave it a value.
                if (overrides || offset < parts.reach) && (ty.is_aggregate() || self.is(Punct::LBrace)) {
                    self.clear(ty, offset, parts, loc);
                }
                self.initialize_object(ty, offset, parts)?;
                parts.reach = parts.reach.max(offset + ty.size().unwrap_or(0));
                return Ok(());
            }
            if parsed.is_none() && !self.is(Kind::String) {
                parsed = Some(self.assignment().map(|expr| self.check.value(expr))?);
            }
            if let Some(value) = parsed.filter(|value| !ty.is_aggregate() || value.ty.matches(ty)) {
                parts.values.push((offset, self.check.implicit(value, ty)?));
                parts.reach = parts.reach.max(offset + ty.size().unwrap_or(0));
                return Ok(());
            }
            path.push(Cursor::new(ty, offset));
        }
        self.check.session.warn(Warning::ExcessInitializers, loc, format_args!("excess element in initializer"));
        if parsed.is_none() {
            self.assignment()?;
        }
        Ok(())
    }
}

pub fn innermost<'p, 'a>(path: &'p mut [Cursor<'a>]) -> &'p mut Cursor<'a> {
    path.last_mut().expect("the outermost cursor stays")
}
