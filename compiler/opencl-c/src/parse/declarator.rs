//! Declarators: a name, and the pointers, arrays and parameters around it.

use super::Parser;
use super::attribute::Attributes;
use super::specifier::Specifiers;
use crate::device::DEVICE_ENQUEUE;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Qualifiers, Scalar, Signature, Type, TypeKind};
use crate::warnings::Warning;
use crate::{Revision, Version, limits};
use oxcl_ir::{ImageAccess, Space};

pub struct Declarator<'a> {
    pub name: Option<Name>,
    pub loc: Loc,
    pub ty: Type<'a>,
    /// With those of the specifiers.
    pub attributes: Attributes,
    /// A function's.
    pub parameters: &'a [Parameter<'a>],
    /// The symbol that an assembler label gives it.
    pub label: Option<&'a str>,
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
    Block(Qualifiers),
    Array(Option<u64>),
    Function { parameters: &'a [Parameter<'a>], variadic: bool },
}

impl<'a> Parser<'_, 'a> {
    /// Parses a declarator, which need not have a name.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers<'a>) -> Result<Declarator<'a>> {
        let attributes = specifiers.attributes.clone();
        let mut declarator =
            Declarator { name: None, loc: self.loc(), ty: specifiers.ty, attributes, parameters: &[], label: None };
        let mut derivations = Vec::new();
        self.derivations(&mut declarator, &mut derivations)?;
        if declarator.name.is_some() && self.eat(Keyword::Asm) {
            let label = self.bracketed(Self::string_bytes)?;
            declarator.label = Some(self.arena.alloc_str(&String::from_utf8_lossy(&label)));
            self.unit.labels.extend(declarator.label);
            self.attributes(&mut declarator.attributes)?;
        }
        let loc = declarator.loc;
        if declarator.attributes.mode.is_some() && !derivations.is_empty() {
            bail!(loc, "a pointer, array or function cannot have a mode");
        }
        let ty = self.apply_mode(declarator.ty, declarator.attributes.mode, loc)?;
        let mut ty = self.apply_vector_size(ty, &mut declarator.attributes, loc)?;
        for derivation in derivations {
            if matches!(ty.kind, TypeKind::Block(_)) {
                bail!(loc, "nothing can point to a block, hold one or return one");
            } else if matches!(ty.kind, TypeKind::Function(_)) && !matches!(derivation, Derivation::Block(_)) {
                bail!(loc, "OpenCL C has no pointers to functions, and no function or array holds one");
            } else if ty.depth() >= limits::TYPE_DEPTH {
                bail!(loc, "the type is nested deeper than the limit of {} levels", limits::TYPE_DEPTH);
            }
            ty = match derivation {
                Derivation::Pointer(_) if ty.is_handle() => bail!(loc, "nothing can point to {}", self.check.show(ty)),
                Derivation::Pointer(qualifiers) => self.check.pointer_to(ty).qualified(qualifiers),
                Derivation::Block(qualifiers) if let TypeKind::Function(signature) = ty.kind => {
                    Type::from(TypeKind::Block(signature)).qualified(qualifiers)
                }
                Derivation::Block(_) => bail!(loc, "a block needs a list of parameters"),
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
        while let Kind::Punct(punct @ (Punct::Star | Punct::Caret)) = self.token().kind {
            let loc = self.advance().loc;
            if punct == Punct::Caret {
                self.require_feature("a block", DEVICE_ENQUEUE, loc)?;
            }
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers)? || self.is(Keyword::Attribute) {
                self.attributes(&mut declarator.attributes)?;
            }
            derivations.push(if punct == Punct::Star { Derivation::Pointer } else { Derivation::Block }(qualifiers));
        }
        let suffix_position = derivations.len();
        declarator.loc = self.loc();
        if self.is(Kind::Identifier) {
            let name = *declarator.name.insert(self.advance().name);
            if self.check.session.version >= Version::V2_0 && self.check.session.names.bytes(name) == b"pipe" {
                self.check.session.forbid("'pipe' is a keyword", declarator.loc)?;
            }
        } else if self.is(Punct::LParen) && !self.starts_type(1) && !self.ahead(1).is(Punct::RParen) {
            self.bracketed(|parser| parser.derivations(declarator, derivations))?;
        }
        while derivations.len() <= limits::TYPE_DEPTH as usize {
            let suffix = match self.token().kind {
                Kind::Punct(Punct::LBracket) if !self.attribute_follows() => self.array_suffix()?,
                Kind::Punct(Punct::LParen) if self.names_follow() => self.old_style_parameters()?,
                Kind::Punct(Punct::LParen) => {
                    let (parameters, variadic) = self.bracketed(Self::parameters)?;
                    Derivation::Function { parameters, variadic }
                }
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

    /// Whether a function's brackets come next with only names between them, and then its definition.
    fn names_follow(&mut self) -> bool {
        let mut distance = 1;
        while self.ahead(distance).is(Kind::Identifier) && !self.starts_type(distance) {
            if !self.ahead(distance + 1).is(Punct::Comma) {
                let is_definition = self.ahead(distance + 2).is(Punct::LBrace) || self.starts_type(distance + 2);
                return self.ahead(distance + 1).is(Punct::RParen) && is_definition;
            }
            distance += 2;
        }
        false
    }

    /// The names, and the declarations after them. They are taken for a prototype.
    fn old_style_parameters(&mut self) -> Result<Derivation<'a>> {
        let (mut parameters, mut indices) = (Vec::new(), rustc_hash::FxHashMap::default());
        while !self.advance().is(Punct::RParen) {
            let (loc, name) = (self.loc(), Some(self.identifier()?));
            indices.insert(name, parameters.len());
            parameters.push(Parameter { name, loc, ty: Scalar::Int.into(), align: None });
        }
        while !self.is(Punct::LBrace) {
            let specifiers = self.specifiers(Attributes::default())?;
            while {
                let declared = self.parameter(&specifiers)?;
                let Some(index) = indices.remove(&declared.name) else {
                    bail!(declared.loc, "this is not a parameter, or is declared twice");
                };
                parameters[index] = declared;
                self.eat(Punct::Comma)
            } {}
            self.expect(Punct::Semicolon)?;
        }
        for missing in parameters.iter().filter(|parameter| indices.contains_key(&parameter.name)) {
            let message = format_args!("the type is missing, and is taken to be 'int'");
            self.check.session.warn(Warning::ImplicitInt, missing.loc, message);
        }
        Ok(Derivation::Function { parameters: self.arena.alloc_slice_copy(&parameters), variadic: false })
    }

    /// Also says whether they end in an ellipsis.
    pub(super) fn parameters(&mut self) -> Result<(&'a [Parameter<'a>], bool)> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        while !self.is(Punct::RParen) && !variadic {
            if !parameters.is_empty() {
                self.expect(Punct::Comma)?;
            }
            variadic = self.eat(Punct::Ellipsis);
            if !variadic {
                let specifiers = self.specifiers(Attributes::default())?;
                parameters.push(self.parameter(&specifiers)?);
            }
        }
        let parameters = match parameters[..] {
            [only] if only.ty.is_void() && only.name.is_none() => &[],
            _ => &parameters[..],
        };
        Ok((self.arena.alloc_slice_copy(parameters), variadic))
    }

    fn parameter(&mut self, specifiers: &Specifiers<'a>) -> Result<Parameter<'a>> {
        let Declarator { name, loc, ty, attributes, .. } = self.declarator(specifiers)?;
        let ty = match ty.kind {
            _ if let Some(element) = ty.element() => self.check.pointer_to(element),
            TypeKind::Function(_) => bail!(loc, "OpenCL C has no pointers to functions"),
            TypeKind::Block(_) => bail!(loc, "a parameter cannot be a block"),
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
