//! Struct, union and enum specifiers.

use super::Parser;
use super::attribute::Attributes;
use super::scope::Tag;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Punct};
use crate::tree::Block;
use crate::types::{Array, Field, Layout, Record, Type, TypeKind};
use crate::{Revision, limits};
use rustc_hash::FxHashSet;

struct Member<'a> {
    name: Option<Name>,
    ty: Type<'a>,
    attributes: Attributes,
    loc: Loc,
}

impl<'a> Parser<'_, 'a> {
    /// Parses what follows `struct` or `union`.
    pub(super) fn record(&mut self, is_union: bool) -> Result<Type<'a>> {
        let mut attributes = Attributes::default();
        let (tag, loc) = self.tag(&mut attributes)?;
        let declares = self.is(Punct::LBrace) || self.is(Punct::Semicolon);
        let record = match tag.and_then(|tag| if declares { self.tags.get_in_current(tag) } else { self.tags.get(tag) })
        {
            Some(Tag::Record(record)) if record.is_union == is_union => record,
            Some(_) => bail!(loc, "the tag was declared as another kind of type"),
            None => {
                let record = &*self.arena.alloc(Record {
                    tag,
                    is_union,
                    packed: false.into(),
                    least_align: None.into(),
                    layout: <_>::default(),
                    block: None,
                });
                tag.into_iter().for_each(|tag| self.tags.bind(tag, Tag::Record(record)));
                record
            }
        };
        let ty = Type::from(TypeKind::Record(record));
        if declares && self.since(Revision::Second) {
            attributes.packed |= record.packed.get();
            attributes.align = attributes.align.max(record.least_align.get());
            record.packed.set(attributes.packed);
            record.least_align.set(attributes.align);
        }
        if self.eat(Punct::LBrace) {
            let members = self.members()?;
            self.attributes(&mut attributes)?;
            if record.layout.set(self.lay_out(&members, is_union, &attributes, loc)?).is_err() {
                bail!(loc, "redefinition of {}", self.check.show(ty));
            }
        }
        Ok(ty)
    }

    pub(super) fn captures_record(&self, types: &[Type<'a>], block: &'a Block<'a>, loc: Loc) -> Result<&'a Record<'a>> {
        let members: Vec<_> =
            types.iter().map(|&ty| Member { name: None, ty, attributes: <_>::default(), loc }).collect();
        let layout = self.lay_out(&members, false, &Attributes::default(), loc)?.into();
        let (packed, least_align) = Default::default();
        Ok(self.arena.alloc(Record { tag: None, is_union: false, packed, least_align, layout, block: Some(block) }))
    }

    pub(super) fn tag(&mut self, attributes: &mut Attributes) -> Result<(Option<Name>, Loc)> {
        self.attributes(attributes)?;
        let loc = self.loc();
        Ok((if self.is(Punct::LBrace) || self.is(Punct::Colon) { None } else { Some(self.identifier()?) }, loc))
    }

    fn members(&mut self) -> Result<Vec<Member<'a>>> {
        let mut members = Vec::new();
        while !self.eat(Punct::RBrace) {
            if self.is(Keyword::StaticAssert) {
                self.static_assertion()?;
            } else if !self.eat(Punct::Semicolon) {
                self.member_declaration(&mut members)?;
            }
        }
        Ok(members)
    }

    fn member_declaration(&mut self, members: &mut Vec<Member<'a>>) -> Result<()> {
        let loc = self.loc();
        let specifiers = self.specifiers(Attributes::default())?;
        if self.eat(Punct::Semicolon) {
            if matches!(specifiers.ty.kind, TypeKind::Record(Record { tag: None, .. })) && specifiers.ty.alias.is_none()
            {
                members.push(Member { name: None, ty: specifiers.ty, attributes: specifiers.attributes, loc });
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            let (ty, loc) = (declarator.ty, declarator.loc);
            if self.is(Punct::Colon) {
                bail!(self.loc(), "OpenCL C has no bit-fields");
            } else if ty.qualifiers.space.is_some() {
                bail!(loc, "a member cannot have an address space");
            } else if ty.is_handle() || matches!(ty.kind, TypeKind::Event | TypeKind::Block(_)) {
                bail!(loc, "a struct or union cannot hold {}", self.check.show(ty));
            }
            members.push(Member { name: Some(declarator.named()?), ty, attributes: declarator.attributes, loc });
            if !self.eat(Punct::Comma) {
                return if self.is(Punct::RBrace) { Ok(()) } else { self.expect(Punct::Semicolon) };
            }
        }
    }

    fn lay_out(&self, members: &[Member<'a>], is_union: bool, attributes: &Attributes, loc: Loc) -> Result<Layout<'a>> {
        let (mut end, mut align, mut depth) = (0u64, attributes.align.unwrap_or(1), 1);
        let (mut fields, mut names) = (Vec::with_capacity(members.len()), FxHashSet::default());
        for (index, member) in members.iter().enumerate() {
            if let Some(name) = member.name.filter(|&name| !names.insert(name)) {
                bail!(member.loc, "duplicate member '{}'", self.text(name));
            }
            let size = match member.ty.kind {
                TypeKind::Array(Array { length: None, .. }) if index + 1 == members.len() => 0,
                _ => self.check.size_of(member.ty, member.loc)?,
            };
            let natural = if attributes.packed || member.attributes.packed { 1 } else { member.ty.align() };
            let member_align = natural.max(member.attributes.align.unwrap_or(1));
            let member_align = attributes.pack.map_or(member_align, |most| member_align.min(most));
            let offset = if is_union { 0 } else { end.next_multiple_of(member_align) };
            (end, align, depth) = (end.max(offset + size), align.max(member_align), depth.max(member.ty.depth() + 1));
            fields.push(Field { name: member.name, ty: member.ty, offset, align: member_align });
        }
        if end > limits::OBJECT_BYTES {
            bail!(loc, "the type exceeds the limit of {} bytes", limits::OBJECT_BYTES);
        } else if depth > limits::TYPE_DEPTH {
            bail!(loc, "the type is nested deeper than the limit of {} levels", limits::TYPE_DEPTH);
        }
        let has_volatile_member = fields.iter().any(|field| field.ty.has_volatile_part());
        let (fields, bytes) = (self.arena.alloc_slice_copy(&fields), end.next_multiple_of(align));
        Ok(Layout { fields, bytes, align, depth, has_volatile_member })
    }
}
