//! Addresses, subscripts, members, and taking vectors apart and together.

use super::{Checker, constant_address};
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::Punct;
use crate::tree::{Expr, ExprKind};
use crate::types::{Qualifiers, Scalar, Type, TypeKind, VECTOR_LANES};
use smallvec::SmallVec;

/// The lanes that a component name such as `xy`, `s01` or `hi` picks.
fn components(name: &str, lanes: u8) -> Option<SmallVec<[u8; 16]>> {
    let padded = lanes.next_power_of_two();
    let spelled = |letters: &str, alphabet: &str| -> Option<SmallVec<[u8; 16]>> {
        letters
            .chars()
            .map(|letter| alphabet[..alphabet.len().min(lanes.into())].find(letter).map(|at| at as u8))
            .collect()
    };
    let picked = match name {
        "lo" => (0..padded / 2).collect(),
        "hi" => (padded / 2..padded).collect(),
        "even" => (0..padded).step_by(2).collect(),
        "odd" => (1..padded).step_by(2).collect(),
        _ if name.starts_with(['s', 'S']) => spelled(&name[1..].to_ascii_lowercase(), "0123456789abcdef")?,
        _ => spelled(name, "xyzw").or_else(|| spelled(name, "rgba"))?,
    };
    Some(picked).filter(|picked| picked.len() == 1 || VECTOR_LANES.iter().any(|&lanes| picked.len() == lanes.into()))
}

impl<'a> Checker<'_, 'a> {
    /// The address of `object`, as a pointer to `pointee`.
    pub fn address(&self, object: Expr<'a>, pointee: Type<'a>) -> Expr<'a> {
        let ty = self.pointer_to(pointee.in_space(object.ty.space()));
        let address = self.node(ExprKind::AddressOf(object), ty, object.loc);
        // This makes the traditional `offsetof` a constant.
        if let Some((None, offset)) = constant_address(address) {
            self.constant(ty, offset, object.loc)
        } else {
            address
        }
    }

    pub fn address_of(&self, object: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        if matches!(object.kind, ExprKind::Swizzle(..)) {
            bail!(loc, "cannot take the address of a vector component");
        } else if !object.is_lvalue() || object.ty.is_handle() {
            bail!(loc, "cannot take the address of a value of type {}", self.show(object.ty));
        }
        Ok(self.address(object, object.ty))
    }

    pub fn dereference(&self, pointer: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let pointer = self.value(pointer);
        match pointer.ty.pointee() {
            Some(pointee) => Ok(self.node(ExprKind::Deref(pointer), pointee, loc)),
            None => bail!(loc, "{} is not a pointer", self.show(pointer.ty)),
        }
    }

    pub fn subscript(&mut self, base: Expr<'a>, index: Expr<'a>, loc: Loc) -> Result<Expr<'a>> {
        let index = self.value(index);
        let pointer = match (base.ty.number(), index.integer_constant()) {
            (Some((_, lanes @ 2..)), Some(lane)) if (0..lanes.into()).contains(&lane) => {
                return Ok(self.pick_lanes(base, &[lane as u8], loc));
            }
            (Some((scalar, 2..)), _) if base.is_lvalue() && !matches!(base.kind, ExprKind::Swizzle(..)) => {
                self.address(base, Type::from(scalar).qualified(base.ty.qualifiers))
            }
            (Some((scalar, 2..)), _) => {
                let read_only = Qualifiers { is_const: true, ..Qualifiers::default() };
                self.address(self.retype(base, base.ty.unqualified(), loc), Type::from(scalar).qualified(read_only))
            }
            _ => self.value(base),
        };
        if pointer.ty.pointee().is_none() && index.ty.pointee().is_none() {
            bail!(loc, "subscripted value of type {} is not an array, pointer or vector", self.show(base.ty));
        } else if pointer.ty.integer().is_none() && index.ty.integer().is_none() {
            bail!(index.loc, "array subscript is not an integer");
        }
        let address = self.binary(Punct::Plus, pointer, index, loc)?;
        self.dereference(address, loc)
    }

    pub fn member(&self, base: Expr<'a>, name: Name, loc: Loc) -> Result<Expr<'a>> {
        match base.ty.kind {
            TypeKind::Record(record) if let Some(index) = record.position(name) => {
                let field = &record.fields()[index];
                let member = self.node(ExprKind::Member(base, field), field.ty.qualified(base.ty.qualifiers), loc);
                if field.name.is_some() { Ok(member) } else { self.member(member, name, loc) }
            }
            TypeKind::Number(_, lanes @ 2..) if let Some(picked) = components(self.session.names.text(name), lanes) => {
                Ok(self.pick_lanes(base, &picked, loc))
            }
            _ => bail!(loc, "{} has no member '{}'", self.show(base.ty), self.session.names.text(name)),
        }
    }

    pub fn pick_lanes(&self, vector: Expr<'a>, lanes: &[u8], loc: Loc) -> Expr<'a> {
        let Some((scalar, count)) = vector.ty.number() else { return vector };
        let ty = Type::vector(scalar, lanes.len() as u8);
        if vector.is_constant() {
            let bits = lanes.iter().filter_map(|&lane| vector.constant_lane(lane.min(count - 1).into()));
            return self.constant_lanes(ty, &bits.collect::<SmallVec<[u64; 16]>>(), loc);
        }
        let arena = self.session.arena;
        let kind = match vector.kind {
            ExprKind::Swizzle(base, first) => {
                let composed = lanes.iter().map(|&lane| first.get(usize::from(lane)).copied().unwrap_or(u8::MAX));
                ExprKind::Swizzle(base, arena.alloc_slice_fill_iter(composed))
            }
            _ => ExprKind::Swizzle(vector, arena.alloc_slice_copy(lanes)),
        };
        self.node(kind, ty.qualified(vector.ty.qualifiers), loc)
    }

    /// A vector of the lanes of `parts`; with `padded`, zeros make up for any that are missing.
    pub fn concatenate(
        &mut self,
        (scalar, lanes): (Scalar, u8),
        parts: &[Expr<'a>],
        padded: bool,
        loc: Loc,
    ) -> Result<Expr<'a>> {
        let ty = Type::vector(scalar, lanes);
        let convert = |part: &Expr<'a>| self.implicit(part, Type::vector(scalar, part.ty.lanes()));
        let mut parts = parts.iter().map(convert).collect::<Result<SmallVec<[Expr<'a>; 16]>>>()?;
        let given: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if given > lanes.into() || given < lanes.into() && !padded {
            bail!(loc, "{} needs {lanes} elements, not {given}", self.show(ty));
        }
        if given < lanes.into() {
            self.session.forbid(format_args!("{} needs {lanes} elements, not {given}", self.show(ty)), loc)?;
        }
        parts.extend((given..lanes.into()).map(|_| self.constant(scalar, 0, loc)));
        let bits = parts.iter().flat_map(|part| (0..part.ty.lanes().into()).map(|lane| part.constant_lane(lane)));
        Ok(match bits.collect::<Option<SmallVec<[u64; 16]>>>() {
            Some(bits) => self.constant_lanes(ty, &bits, loc),
            None => self.node(ExprKind::Concatenate(self.list(&parts)), ty, loc),
        })
    }
}
