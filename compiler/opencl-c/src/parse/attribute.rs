//! `__attribute__((...))` and `[[...]]`.

use super::Parser;
use super::elementwise::Elementwise;
use super::mode::mode_named;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Scalar, Type, is_vector_length};
use crate::warnings::Warning;
use crate::{Revision, limits};
use oxcl_ir::{SUB_GROUP_SIZES, Unroll};

#[derive(Clone, Default)]
pub struct KernelAttributes {
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u16>,
    /// Each as `CL_KERNEL_ATTRIBUTES` reports it.
    pub spellings: Vec<String>,
}

#[derive(Clone, Copy)]
enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub align: Option<u64>,
    pub packed: bool,
    /// The greatest alignment of a member, from `#pragma pack`.
    pub pack: Option<u64>,
    pub overloadable: bool,
    pub weak: bool,
    pub internal_linkage: bool,
    pub mode: Option<Scalar>,
    pub unroll: Unroll,
    pub elementwise: Option<Elementwise>,
    pub kernel: Option<Box<KernelAttributes>>,
    vector_size: Option<VectorSize>,
}

fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

const IMPLEMENTED: &str = "aligned packed mode overloadable weak internal_linkage ext_vector_type vector_size \
    reqd_work_group_size intel_reqd_sub_group_size";

/// These cannot change a result. Nor can the rest of Clang's, which get a warning.
const HINTS: &str = "opencl_unroll_hint work_group_size_hint vec_type_hint always_inline noinline const pure nothrow \
    unused used maybe_unused deprecated noreturn convergent noduplicate nodebug optnone flatten hot cold may_alias \
    nonnull warn_unused_result visibility endian nosvm fallthrough annotate format gnu_inline artificial nodiscard \
    likely unlikely";

/// These change what a program means on Clang, so ignoring them would give other results.
const REFUSED: &str = "alias weakref ifunc cleanup constructor destructor enable_if address_space opencl_global \
    opencl_global_device opencl_global_host opencl_local opencl_constant opencl_private opencl_generic matrix_type \
    neon_vector_type neon_polyvector_type ms_struct cpu_dispatch cpu_specific naked";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == bare(name))
}

pub fn is_known_attribute(name: &str) -> bool {
    is_listed(IMPLEMENTED, name) || is_listed(HINTS, name)
}

pub fn changes_meaning(attribute: &str) -> bool {
    is_listed(IMPLEMENTED, attribute) || is_listed(REFUSED, attribute)
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn attribute_follows(&self) -> bool {
        self.is(Keyword::Attribute) || self.is(Punct::LBracket) && self.ahead(1).is(Punct::LBracket)
    }

    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.attribute_follows() {
            let (open, close) = match self.eat(Keyword::Attribute) {
                true => (Punct::LParen, Punct::RParen),
                false => (Punct::LBracket, Punct::RBracket),
            };
            self.expect(open)?;
            self.expect(open)?;
            while !self.eat(close) {
                if !self.eat(Punct::Comma) {
                    self.attribute(attributes)?;
                }
            }
            self.expect(close)?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let is_second = self.since(Revision::Second);
        if !matches!(self.token().kind, Kind::Identifier | Kind::Keyword(_)) {
            return self.expected("an attribute");
        }
        // A vendor's prefix, as in `gnu::packed`.
        if self.ahead(1).is(Punct::Colon) && self.ahead(2).is(Punct::Colon) {
            self.at += 3;
        }
        let token = self.advance();
        let (name, loc) = (bare(self.text(token.name)), token.loc);
        match name {
            "packed" => attributes.packed = true,
            "oxcl_pack" => attributes.pack = Some(self.bracketed(Self::count)?).filter(|most| most.is_power_of_two()),
            "overloadable" => attributes.overloadable = true,
            "weak" => attributes.weak = true,
            "aligned" if self.is(Punct::LParen) => self.alignment(attributes)?,
            // Clang takes the most that a scalar needs; the first revision took that of a vector.
            "aligned" => attributes.align = attributes.align.max(Some(if is_second { 16 } else { 128 })),
            "internal_linkage" if is_second => attributes.internal_linkage = true,
            "mode" if is_second => {
                let mode = self.bracketed(Self::identifier).map(|mode| bare(self.text(mode)))?;
                let Some(scalar) = mode_named(mode) else { bail!(loc, "the machine mode '{mode}' is not supported") };
                attributes.mode = Some(scalar);
            }
            "intel_reqd_sub_group_size" if is_second => {
                let size = self.bracketed(Self::count)?;
                let Some(size) = SUB_GROUP_SIZES.into_iter().find(|&known| size == known.into()) else {
                    bail!(
                        loc,
                        "the kernel requires sub-groups of {size} work-items; they may have {SUB_GROUP_SIZES:?}"
                    );
                };
                let kernel = attributes.kernel.get_or_insert_default();
                kernel.required_sub_group_size = Some(size);
                kernel.spellings.push(format!("{name}({size})"));
            }
            "ext_vector_type" => attributes.vector_size = Some(VectorSize::Lanes(self.bracketed(Self::count)?)),
            "vector_size" => attributes.vector_size = Some(VectorSize::Bytes(self.bracketed(Self::count)?)),
            "opencl_unroll_hint" => {
                attributes.unroll = if self.counts()? == [1] { Unroll::Never } else { Unroll::Wanted };
            }
            "reqd_work_group_size" | "work_group_size_hint" => {
                let sizes = self.counts()?.into_iter().map(|size| u32::try_from(size).unwrap_or(0));
                let [x @ 1..=u32::MAX, y @ 1..=u32::MAX, z @ 1..=u32::MAX] = sizes.collect::<Vec<_>>()[..] else {
                    bail!(loc, "'{name}' takes three positive sizes");
                };
                let kernel = attributes.kernel.get_or_insert_default();
                kernel.spellings.push(format!("{name}({x},{y},{z})"));
                if name == "reqd_work_group_size" {
                    kernel.required_group_size = Some([x, y, z]);
                }
            }
            "vec_type_hint" => {
                let hint = self.bracketed(Self::type_name)?;
                if hint.number().is_none() {
                    bail!(loc, "'{name}' takes a scalar or vector type");
                }
                let hint = Type::from(hint.kind).name(&self.check.session.names);
                attributes.kernel.get_or_insert_default().spellings.push(format!("{name}({hint})"));
            }
            "elementwise" | "elementwise_mask" | "elementwise_named" if self.check.session.library_mode => {
                let elementwise = attributes.elementwise.get_or_insert_default();
                elementwise.mask |= name == "elementwise_mask";
                elementwise.named |= name == "elementwise_named";
                elementwise.scalar_parameters.push(self.counts()?);
            }
            _ if is_second && is_listed(REFUSED, name) => bail!(loc, "the attribute '{name}' is not supported"),
            _ => {
                if !is_known_attribute(name) {
                    self.check.session.warn(
                        Warning::UnknownAttributes,
                        loc,
                        format_args!("unknown attribute '{name}' ignored"),
                    );
                }
                self.skip_brackets()?;
            }
        }
        Ok(())
    }

    /// The bracketed operand of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self, attributes: &mut Attributes) -> Result<()> {
        let loc = self.loc();
        let align = self.bracketed(|it| if it.starts_type(0) { Ok(it.type_name()?.align()) } else { it.count() })?;
        let most = if self.since(Revision::Second) { limits::ALIGNMENT } else { limits::FIRST_ALIGNMENT };
        if !align.is_power_of_two() || align > most {
            bail!(loc, "an alignment must be a power of two up to {most}");
        }
        attributes.align = attributes.align.max(Some(align));
        Ok(())
    }

    /// An optional bracketed list of constants.
    fn counts(&mut self) -> Result<Vec<u64>> {
        let mut counts = Vec::new();
        if self.eat(Punct::LParen) {
            while !self.eat(Punct::RParen) {
                if !counts.is_empty() {
                    self.expect(Punct::Comma)?;
                }
                counts.push(self.count()?);
            }
        }
        Ok(counts)
    }

    pub(super) fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat(Punct::LParen));
        while depth > 0 {
            match self.advance().kind {
                Kind::End => return self.expect(Punct::RParen),
                Kind::Punct(Punct::LParen) => depth += 1,
                Kind::Punct(Punct::RParen) => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes `ty` a vector if an attribute says so, and uses that attribute up.
    pub(super) fn apply_vector_size(&self, ty: Type<'a>, attributes: &mut Attributes, loc: Loc) -> Result<Type<'a>> {
        let Some(size) = attributes.vector_size.take() else { return Ok(ty) };
        let Some(scalar) =
            ty.scalar().filter(|&scalar| scalar != Scalar::Bool && !scalar.is_int128() && ty.bit_width.is_none())
        else {
            bail!(loc, "{} cannot be a vector's element", self.check.show(ty));
        };
        let lanes = match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) => bytes / scalar.bytes(),
        };
        let casts_bits = matches!(size, VectorSize::Bytes(_)) && self.since(Revision::Second);
        match u8::try_from(lanes) {
            Ok(lanes) if is_vector_length(lanes) => {
                Ok(Type { casts_bits, ..Type::vector(scalar, lanes).qualified(ty.qualifiers) })
            }
            _ => bail!(loc, "a vector has 2, 3, 4, 8, 16 or 32 elements"),
        }
    }
}
