//! Declarators: a name, and the pointers, arrays and parameters around it.

use super::Parser;
use super::attribute::Attributes;
use super::specifier::Specifiers;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Qualifiers, Signature, Type, TypeKind};
use crate::{Revision, limits};
use oxcl_ir::{ImageAccess, Space};

pub struct Declarator<'a> {
    pub name: Option<Name>,
    pub loc: Loc,
    pub ty: Type<'a>,
    /// With those of the specifiers.
    pub attributes: Attributes,
    /// A function's.
    pub parameters: &'a [Parameter<'a>],
}

impl Declarator<'_> {
    pub fn named(&self) -> Result<Name> {
        match self.name {
            Some(name) => Ok(name),
            None => bail!(self.loc, "expected a name to declare"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    pub name: Option<Name>,
    pub loc: Loc,
    pub ty: Type<'a>,
    pub align: Option<u64>,
}

enum Derivation<'a> {
    Pointer(Qualifiers),
    Array(Option<u64>),
    Function { parameters: &'a [Parameter<'a>], variadic: bool },
}

impl<'a> Parser<'_, 'a> {
    /// Parses a declarator, which need not have a name.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers<'a>) -> Result<Declarator<'a>> {
        let attributes = specifiers.attributes.clone();
        let mut declarator = Declarator { name: None, loc: self.loc(), ty: specifiers.ty, attributes, parameters: &[] };
        let mut derivations = Vec::new();
        self.derivations(&mut declarator, &mut derivations)?;
        let loc = declarator.loc;
        if declarator.attributes.mode.is_some() && !derivations.is_empty() {
            bail!(loc, "a pointer, array or function cannot have a mode");
        }
        let ty = self.apply_mode(declarator.ty, declarator.attributes.mode, loc)?;
        let mut ty = self.apply_vector_size(ty, &mut declarator.attributes, loc)?;
        for derivation in derivations {
            if matches!(ty.kind, TypeKind::Function(_)) {
                bail!(loc, "OpenCL C has no pointers to functions, and no function or array holds one");
            } else if ty.depth() >= limits::TYPE_DEPTH {
                bail!(loc, "the type is nested deeper than the limit of {} levels", limits::TYPE_DEPTH);
            }
            ty = match derivation {
                Derivation::Pointer(_) if ty.is_handle() => bail!(loc, "nothing can point to {}", self.check.show(ty)),
                Derivation::Pointer(qualifiers) => self.check.pointer_to(ty).qualified(qualifiers),
                Derivation::Array(length) => self.check.array_of(ty, length, loc)?,
                Derivation::Function { .. } if ty.element().is_some() => {
                    bail!(loc, "a function cannot return an array")
                }
                Derivation::Function { parameters, variadic } => {
                    declarator.parameters = parameters;
                    let parameters = self.arena.alloc_slice_fill_iter(parameters.iter().map(|it| it.ty.unqualified()));
                    TypeKind::Function(self.arena.alloc(Signature { result: ty, parameters, variadic })).into()
                }
            };
        }
        declarator.ty = ty;
        Ok(declarator)
    }

    /// Appends the derivations in the order in which they apply to the specifiers' type.
    fn derivations(&mut self, declarator: &mut Declarator<'a>, derivations: &mut Vec<Derivation<'a>>) -> Result<()> {
        self.check.session.enter(self.loc())?;
        self.attributes(&mut declarator.attributes)?;
        while self.eat(Punct::Star) {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers)? || self.is(Keyword::Attribute) {
                self.attributes(&mut declarator.attributes)?;
            }
            derivations.push(Derivation::Pointer(qualifiers));
        }
        let suffix_position = derivations.len();
        declarator.loc = self.loc();
        if self.is(Kind::Identifier) {
            declarator.name = Some(self.advance().name);
        } else if self.is(Punct::LParen) && !self.starts_type(1) && !self.ahead(1).is(Punct::RParen) {
            self.bracketed(|parser| parser.derivations(declarator, derivations))?;
        }
        while derivations.len() <= limits::TYPE_DEPTH as usize {
            let suffix = match self.token().kind {
                Kind::Punct(Punct::LBracket) if !self.attribute_follows() => self.array_suffix()?,
                Kind::Punct(Punct::LParen) => self.bracketed(Self::parameters)?,
                _ => break,
            };
            derivations.insert(suffix_position, suffix);
        }
        self.attributes(&mut declarator.attributes)?;
        self.check.session.leave();
        Ok(())
    }

    fn array_suffix(&mut self) -> Result<Derivation<'a>> {
        self.advance();
        while self.qualifier(&mut Qualifiers::default())? || self.eat(Keyword::Static) {}
        let length = if self.is(Punct::RBracket) { None } else { Some(self.count()?) };
        self.expect(Punct::RBracket)?;
        Ok(Derivation::Array(length))
    }

    fn parameters(&mut self) -> Result<Derivation<'a>> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        while !self.is(Punct::RParen) && !variadic {
            if !parameters.is_empty() {
                self.expect(Punct::Comma)?;
            }
            variadic = self.eat(Punct::Ellipsis);
            if !variadic {
                parameters.push(self.parameter()?);
            }
        }
        let parameters = match parameters[..] {
            [only] if only.ty.is_void() && only.name.is_none() => &[],
            _ => &parameters[..],
        };
        Ok(Derivation::Function { parameters: self.arena.alloc_slice_copy(parameters), variadic })
    }

    fn parameter(&mut self) -> Result<Parameter<'a>> {
        let specifiers = self.specifiers(Attributes::default())?;
        let Declarator { name, loc, ty, attributes, .. } = self.declarator(&specifiers)?;
        let ty = match ty.kind {
            _ if let Some(element) = ty.element() => self.check.pointer_to(element),
            TypeKind::Function(_) => bail!(loc, "OpenCL C has no pointers to functions"),
            TypeKind::Image(kind, access) => {
                let default = (!self.check.session.library_mode).then_some(ImageAccess::Read);
                TypeKind::Image(kind, access.or(default)).into()
            }
            _ if ty.space() != Space::Private => {
                bail!(loc, "a parameter cannot be in the {} address space", ty.space())
            }
            _ => ty,
        };
        Ok(Parameter { name, loc, ty, align: attributes.align.filter(|_| self.since(Revision::Second)) })
    }
}
