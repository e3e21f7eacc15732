//! Declaration specifiers: the part of a declaration in front of its declarators.

use super::Parser;
use super::attribute::Attributes;
use super::scope::Meaning;
use crate::device::GENERIC_ADDRESSES;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Qualifiers, Scalar, Type, TypeKind};
use crate::warnings::Warning;
use crate::{Revision, Version};
use oxcl_ir::{ImageAccess, Space};

pub struct Specifiers<'a> {
    pub ty: Type<'a>,
    /// `typedef`, `extern` or `static`.
    pub storage: Option<Keyword>,
    /// `__auto_type`, which leaves `ty` a `void` with the qualifiers.
    pub infers_type: bool,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub attributes: Attributes,
}

/// The words that name a type, as they are met.
#[derive(Default)]
struct TypeWords<'a> {
    named: Option<Type<'a>>,
    /// `char`, `short`, `long` or `__int128`, which also stands for `long long`.
    size: Option<Keyword>,
    /// `signed` or `unsigned`.
    sign: Option<Keyword>,
    int: bool,
    complex: bool,
    /// The operand of `_BitInt`.
    width: Option<u64>,
}

impl<'a> TypeWords<'a> {
    fn has_integer_word(&self) -> bool {
        self.size.is_some() || self.sign.is_some() || self.int || self.width.is_some()
    }

    fn is_empty(&self) -> bool {
        self.named.is_none() && !self.has_integer_word() && !self.complex
    }

    fn resolve(&self) -> Option<Type<'a>> {
        if self.complex {
            let part = self.named.map_or(Some(Scalar::Double), Type::scalar).filter(|part| part.is_float())?;
            return (!self.has_integer_word()).then_some(TypeKind::Complex(part).into());
        } else if let Some(width) = self.width {
            let is_alone = self.named.is_none() && self.size.is_none() && !self.int;
            return Type::bit_int(width, self.sign != Some(Keyword::Unsigned)).filter(|_| is_alone);
        }
        if let Some(named) = self.named {
            let is_long_double = self.size == Some(Keyword::Long) && named.scalar() == Some(Scalar::Double);
            return (is_long_double || !self.has_integer_word()).then_some(named);
        }
        let (signed, unsigned) = match self.size {
            Some(Keyword::Char) => (Scalar::Char, Scalar::UChar),
            Some(Keyword::Short) => (Scalar::Short, Scalar::UShort),
            Some(Keyword::Int128) => (Scalar::LongLong, Scalar::ULongLong),
            Some(_) => (Scalar::Long, Scalar::ULong),
            None => (Scalar::Int, Scalar::UInt),
        };
        Some(if self.sign == Some(Keyword::Unsigned) { unsigned } else { signed }.into())
    }
}

fn begins_specifiers(keyword: Keyword) -> bool {
    use Keyword::*;
    let begins_statement =
        matches!(keyword, If | Else | Switch | Case | Default | While | Do | For | Goto | Continue | Break | Return);
    let begins_expression =
        matches!(keyword, Sizeof | Alignof | VecStep | True | False | GenericSelection | Extension | Real | Imag);
    !begins_statement
        && !begins_expression
        && !matches!(keyword, StaticAssert | Asm | LocalLabel | ContractOn | ContractOff)
}

impl<'a> Parser<'_, 'a> {
    /// Whether specifiers begin this many tokens ahead.
    pub(super) fn starts_type(&mut self, distance: usize) -> bool {
        let token = self.ahead(distance);
        match token.kind {
            Kind::Keyword(keyword) => begins_specifiers(keyword),
            Kind::Identifier => matches!(self.meaning(token.name), Some(Meaning::Typedef(_))),
            _ => false,
        }
    }

    /// Consumes a type qualifier or an address space if one comes next.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<bool> {
        let Kind::Keyword(keyword) = self.token().kind else { return Ok(false) };
        let mut new = Qualifiers::default();
        match keyword {
            Keyword::Const => new.is_const = true,
            Keyword::Volatile => new.is_volatile = true,
            Keyword::Restrict => new.is_restrict = true,
            Keyword::Global => new.space = Some(Space::Global),
            Keyword::Local => new.space = Some(Space::Local),
            Keyword::Constant => new.space = Some(Space::Constant),
            Keyword::Private => new.space = Some(Space::Private),
            Keyword::Generic => {
                self.require_feature("the generic address space", GENERIC_ADDRESSES, self.loc())?;
                new.space = Some(Space::Generic);
            }
            _ => return Ok(false),
        }
        *qualifiers = merge(*qualifiers, new, self.advance().loc)?;
        Ok(true)
    }

    pub(super) fn require_version_2(&self, what: &str, loc: Loc) -> Result<()> {
        self.check.session.require_version(what, Version::V2_0, loc)?;
        if self.check.session.version < Version::V2_0 {
            bail!(loc, "{what} needs -cl-std=CL2.0 or -cl-std=CL3.0");
        }
        Ok(())
    }

    /// For what came with OpenCL C 2.0, and is optional from 3.0 on.
    pub(super) fn require_feature(&self, what: &str, feature: &str, loc: Loc) -> Result<()> {
        self.check.session.require(what, &[feature], loc)?;
        self.require_version_2(what, loc)
    }

    pub(super) fn specifiers(&mut self, attributes: Attributes) -> Result<Specifiers<'a>> {
        let loc = self.loc();
        let mut result = Specifiers {
            ty: Type::void(),
            storage: None,
            infers_type: false,
            is_inline: false,
            is_kernel: false,
            attributes,
        };
        let (mut words, mut qualifiers, mut access) = (TypeWords::default(), Qualifiers::default(), None);
        let mut is_pipe = false;
        loop {
            let token = self.token();
            let repeated = match token.kind {
                Kind::Identifier if words.is_empty() && self.eat_pipe() => std::mem::replace(&mut is_pipe, true),
                Kind::Identifier if words.is_empty() => {
                    let Some(Meaning::Typedef(ty)) = self.meaning(token.name) else { break };
                    self.restrict_name(token.name, token.loc)?;
                    self.advance();
                    words.named.replace(ty).is_some()
                }
                _ if self.qualifier(&mut qualifiers)? => false,
                _ if self.attribute_follows() => self.attributes(&mut result.attributes).map(|()| false)?,
                Kind::Keyword(keyword) if begins_specifiers(keyword) || keyword == Keyword::Extension => {
                    self.advance();
                    self.restrict_keyword(keyword, token.name, token.loc)?;
                    self.specifier_keyword(keyword, &mut result, &mut words, &mut access)?
                }
                _ => break,
            };
            if repeated {
                bail!(token.loc, "{} conflicts with an earlier specifier", token.describe(&self.check.session.names));
            }
        }
        let declarator_follows =
            [Punct::Assign, Punct::LParen, Punct::Semicolon].iter().any(|&it| self.ahead(1).is(it));
        if words.is_empty() && self.is(Kind::Identifier) && declarator_follows {
            self.check.session.warn(
                Warning::ImplicitInt,
                self.loc(),
                format_args!("the type is missing, and is taken to be 'int'"),
            );
        } else if words.is_empty() && self.is(Kind::Identifier) {
            bail!(self.loc(), "unknown type name '{}'", self.text(self.token().name));
        } else if words.is_empty() {
            return self.expected("a type");
        }
        let Some(mut ty) = words.resolve() else {
            let hint = if words.complex { "; '_Complex' takes a floating type" } else { "" };
            bail!(loc, "invalid combination of type specifiers{hint}");
        };
        if words.size.is_some() && ty.scalar() == Some(Scalar::Double) && self.since(Revision::Second) {
            bail!(loc, "'long double' is not supported; use 'double'");
        }
        ty.qualifiers = merge(ty.qualifiers, qualifiers, loc)?;
        if is_pipe {
            if access == Some(ImageAccess::ReadWrite) || ty.is_handle() || ty.size().is_none() {
                bail!(loc, "a pipe is read_only or write_only, and its packets have a complete type");
            }
            ty = TypeKind::Pipe(self.arena.alloc(ty.unqualified()), access.unwrap_or(ImageAccess::Read)).into();
        } else if let (TypeKind::Pipe(packet, _), Some(access @ (ImageAccess::Read | ImageAccess::Write))) =
            (ty.kind, access)
        {
            ty.kind = TypeKind::Pipe(packet, access);
        } else if let (TypeKind::Image(kind, _), Some(_)) = (ty.kind, access) {
            if access == Some(ImageAccess::ReadWrite) {
                self.require_feature("a read_write image", "__opencl_c_read_write_images", loc)?;
            }
            ty.kind = TypeKind::Image(kind, access);
        } else if access.is_some() {
            bail!(loc, "only an image or a pipe can have an access qualifier");
        }
        self.check.require_type(ty, loc)?;
        result.ty = self.apply_vector_size(ty, &mut result.attributes, loc)?;
        Ok(result)
    }

    /// `pipe` is a keyword only in front of a type, so that it can still be a name.
    fn eat_pipe(&mut self) -> bool {
        let name = self.token().name;
        let is_keyword = self.text(name) == "pipe" && self.check.session.version >= Version::V2_0;
        is_keyword
            && !matches!(self.meaning(name), Some(Meaning::Typedef(_)))
            && self.starts_type(1)
            && self.eat(Kind::Identifier)
    }

    /// Notes a keyword that has been consumed, and says whether it conflicts with an earlier one.
    fn specifier_keyword(
        &mut self,
        keyword: Keyword,
        result: &mut Specifiers<'a>,
        words: &mut TypeWords<'a>,
        access: &mut Option<ImageAccess>,
    ) -> Result<bool> {
        let mut set_access = |new| access.replace(new).is_some_and(|old| old != new);
        let named = match keyword {
            Keyword::Void => Type::void(),
            Keyword::AutoType => {
                result.infers_type = true;
                Type::void()
            }
            Keyword::Bool => Scalar::Bool.into(),
            Keyword::Half => Scalar::Half.into(),
            Keyword::Float => Scalar::Float.into(),
            Keyword::Double => Scalar::Double.into(),
            Keyword::Struct | Keyword::Union => self.nested(|parser| parser.record(keyword == Keyword::Union))?,
            Keyword::Enum => self.nested(Self::enumeration)?,
            Keyword::Typeof => self.nested(|parser| parser.bracketed(Self::type_or_expression))?,
            Keyword::Atomic => match self.nested(|parser| parser.bracketed(Self::type_name))?.scalar() {
                Some(scalar) if matches!(scalar.bytes(), 4 | 8) => TypeKind::Atomic(scalar).into(),
                _ => bail!(self.loc(), "an atomic type holds a scalar of 32 or 64 bits"),
            },
            Keyword::Long if words.size == Some(Keyword::Long) && self.since(Revision::Second) => {
                words.size = Some(Keyword::Int128);
                return Ok(false);
            }
            Keyword::Char | Keyword::Short | Keyword::Long | Keyword::Int128 => {
                return Ok(words.size.replace(keyword).is_some_and(|old| old != keyword || old != Keyword::Long));
            }
            Keyword::Signed | Keyword::Unsigned => {
                return Ok(words.sign.replace(keyword).is_some_and(|old| old != keyword));
            }
            Keyword::Complex => return Ok(std::mem::replace(&mut words.complex, true)),
            Keyword::BitInt => match self.bracketed(Self::count)? {
                width @ 1..=128 => return Ok(words.width.replace(width).is_some()),
                _ => bail!(self.loc(), "a '_BitInt' has 1 to 128 bits"),
            },
            Keyword::Int => return Ok(std::mem::replace(&mut words.int, true)),
            Keyword::Typedef | Keyword::Extern | Keyword::Static => {
                return Ok(result.storage.replace(keyword).is_some_and(|old| old != keyword));
            }
            Keyword::ReadOnly => return Ok(set_access(ImageAccess::Read)),
            Keyword::WriteOnly => return Ok(set_access(ImageAccess::Write)),
            Keyword::ReadWrite => return Ok(set_access(ImageAccess::ReadWrite)),
            Keyword::Alignas => return self.nested(|parser| parser.alignment(&mut result.attributes)).map(|()| false),
            _ => {
                result.is_inline |= keyword == Keyword::Inline;
                result.is_kernel |= keyword == Keyword::Kernel;
                return Ok(false);
            }
        };
        Ok(words.named.replace(named).is_some())
    }

    /// The operand of `typeof`.
    fn type_or_expression(&mut self) -> Result<Type<'a>> {
        if self.starts_type(0) { self.type_name() } else { Ok(self.unsuspected_if(true, Self::expression)?.ty) }
    }

    pub(super) fn type_name(&mut self) -> Result<Type<'a>> {
        let specifiers = self.nested(|parser| parser.specifiers(Attributes::default()))?;
        if self.is(Punct::RParen) {
            return Ok(specifiers.ty);
        }
        let declarator = self.declarator(&specifiers)?;
        if let Some(name) = declarator.name {
            bail!(declarator.loc, "unexpected '{}' in a type name", self.text(name));
        }
        Ok(declarator.ty)
    }
}

fn merge(old: Qualifiers, new: Qualifiers, loc: Loc) -> Result<Qualifiers> {
    if old.space.zip(new.space).is_some_and(|(old, new)| old != new) {
        bail!(loc, "a type cannot have two address spaces");
    }
    Ok(old.merged(new))
}
