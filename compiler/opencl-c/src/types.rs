//! The types of OpenCL C and their layout.

use crate::names::{Name, Names};
use crate::tree::Block;
use oxcl_ir::{self as ir, ImageAccess, ImageKind, Space};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, OnceCell};

/// An arithmetic type, in order of conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    /// An IR `bool` as a value, and a byte in memory. Only comparisons make vectors of it.
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// Of 128 bits, and the same type as `__int128`. No vector has such elements.
    LongLong,
    ULongLong,
    Half,
    Float,
    Double,
}

pub const VECTOR_LANES: [u8; 5] = [2, 3, 4, 8, 16];

/// Attributes can also make vectors of 32, for which there are no built-in functions.
pub fn is_vector_length(lanes: u8) -> bool {
    lanes == 32 || VECTOR_LANES.contains(&lanes)
}

impl Scalar {
    const ALL: [(Self, &str, ir::Scalar); 14] = [
        (Self::Bool, "bool", ir::Scalar::Bool),
        (Self::Char, "char", ir::Scalar::I8),
        (Self::UChar, "uchar", ir::Scalar::I8),
        (Self::Short, "short", ir::Scalar::I16),
        (Self::UShort, "ushort", ir::Scalar::I16),
        (Self::Int, "int", ir::Scalar::I32),
        (Self::UInt, "uint", ir::Scalar::I32),
        (Self::Long, "long", ir::Scalar::I64),
        (Self::ULong, "ulong", ir::Scalar::I64),
        (Self::LongLong, "long long", ir::Scalar::I64),
        (Self::ULongLong, "unsigned long long", ir::Scalar::I64),
        (Self::Half, "half", ir::Scalar::F16),
        (Self::Float, "float", ir::Scalar::F32),
        (Self::Double, "double", ir::Scalar::F64),
    ];

    /// Any but `bool`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL[1..].iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// For a 128-bit integer, the type of its halves.
    pub fn ir(self) -> ir::Scalar {
        Self::ALL[self as usize].2
    }

    pub fn bytes(self) -> u64 {
        if self.is_int128() { 16 } else { self.ir().bytes().max(1).into() }
    }

    pub fn bits(self) -> u32 {
        if self.is_int128() { 128 } else { self.ir().bits() }
    }

    pub fn is_int128(self) -> bool {
        matches!(self, Self::LongLong | Self::ULongLong)
    }

    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long | Self::LongLong)
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The signed integer of the same size.
    pub fn signed_twin(self) -> Self {
        match self.bytes() {
            1 => Self::Char,
            2 => Self::Short,
            4 => Self::Int,
            _ => Self::Long,
        }
    }

    /// Any type but a signed integer stays as it is.
    pub fn unsigned_twin(self) -> Self {
        if self.is_signed() { Self::ALL[self as usize + 1].0 } else { self }
    }

    /// The number that the low bits of `value` stand for in this integer type. An `unsigned long long` with its top
    /// bit set comes out negative.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.is_signed() {
            value << unused >> unused
        } else {
            (value.cast_unsigned() << unused >> unused).cast_signed()
        }
    }

    /// Whether this integer type has the value.
    pub fn holds(self, value: i128) -> bool {
        self.wrap(value) == value && (self.is_signed() || value >= 0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
}

impl Qualifiers {
    pub fn merged(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            space: other.space.or(self.space),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    /// Those of an array are also its elements'.
    pub qualifiers: Qualifiers,
    /// The typedef or enumeration it was named by. It shows in messages and argument info, and means nothing else.
    pub alias: Option<Name>,
    /// The logarithm of the alignment that a typedef's attribute gave it.
    pub align_shift: Option<u8>,
    /// A vector made by `vector_size`, to and from which a cast keeps the bits.
    pub casts_bits: bool,
    /// Makes an integer a `_BitInt`.
    pub bit_width: Option<u8>,
}

#[derive(Clone, Copy)]
pub enum TypeKind<'a> {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Atomic(Scalar),
    Pointer(&'a Type<'a>),
    Array(&'a Array<'a>),
    Record(&'a Record<'a>),
    Function(&'a Signature<'a>),
    /// A library function's parameter with no access takes any.
    Image(ImageKind, Option<ImageAccess>),
    Sampler,
    Event,
    /// Of two floats.
    Complex(Scalar),
    Opaque(Opaque),
    /// With its packets' type.
    Pipe(&'a Type<'a>, ImageAccess),
    /// What a declaration says of a block. Its value has a [record](Record::block) type.
    Block(&'a Signature<'a>),
}

/// The types of device-side enqueue and of pipes whose insides only the library knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
pub enum Opaque {
    #[strum(serialize = "queue_t")]
    Queue,
    #[strum(serialize = "clk_event_t")]
    Event,
    #[strum(serialize = "reserve_id_t")]
    Reservation,
    #[strum(serialize = "ndrange_t")]
    Range,
}

impl Opaque {
    /// It is held as this many `ulong`.
    pub fn words(self) -> u8 {
        if self == Self::Range { 16 } else { 1 }
    }
}

pub struct Array<'a> {
    pub element: Type<'a>,
    pub length: Option<u64>,
}

/// A struct or union.
pub struct Record<'a> {
    pub tag: Option<Name>,
    pub is_union: bool,
    /// What the attributes of its declarations so far ask for.
    pub packed: Cell<bool>,
    pub least_align: Cell<Option<u64>>,
    pub layout: OnceCell<Layout<'a>>,
    /// The literal whose captured variables it holds.
    pub block: Option<&'a Block<'a>>,
}

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    pub bytes: u64,
    pub align: u64,
    pub depth: u32,
    pub has_volatile_member: bool,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// `None` for an anonymous struct or union.
    pub name: Option<Name>,
    pub ty: Type<'a>,
    pub offset: u64,
    pub align: u64,
}

impl<'a> Record<'a> {
    pub fn fields(&self) -> &'a [Field<'a>] {
        self.layout.get().map_or(&[], |layout| layout.fields)
    }

    /// The index of the field that has this name, or is anonymous and holds it.
    pub fn position(&self, name: Name) -> Option<usize> {
        self.fields().iter().position(|field| match (field.name, field.ty.kind) {
            _ if self.block.is_some() => false,
            (None, TypeKind::Record(inner)) => inner.position(name).is_some(),
            _ => field.name == Some(name),
        })
    }
}

pub struct Signature<'a> {
    pub result: Type<'a>,
    pub parameters: &'a [Type<'a>],
    pub variadic: bool,
}

pub const IMAGE_NAMES: [(ImageKind, &str); 8] = [
    (ImageKind::D1, "image1d_t"),
    (ImageKind::D1Array, "image1d_array_t"),
    (ImageKind::D1Buffer, "image1d_buffer_t"),
    (ImageKind::D2, "image2d_t"),
    (ImageKind::D2Array, "image2d_array_t"),
    (ImageKind::D2Depth, "image2d_depth_t"),
    (ImageKind::D2ArrayDepth, "image2d_array_depth_t"),
    (ImageKind::D3, "image3d_t"),
];

impl<'a> From<TypeKind<'a>> for Type<'a> {
    fn from(kind: TypeKind<'a>) -> Self {
        Self {
            kind,
            qualifiers: Qualifiers::default(),
            alias: None,
            align_shift: None,
            casts_bits: false,
            bit_width: None,
        }
    }
}

impl From<Scalar> for Type<'_> {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl<'a> Type<'a> {
    pub fn void() -> Self {
        TypeKind::Void.into()
    }

    pub fn vector(scalar: Scalar, lanes: u8) -> Self {
        TypeKind::Number(scalar, lanes).into()
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Self {
        Self { qualifiers: self.qualifiers.merged(qualifiers), ..self }
    }

    pub fn unqualified(self) -> Self {
        Self { qualifiers: Qualifiers::default(), ..self }
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { qualifiers: Qualifiers { space: Some(space), ..self.qualifiers }, ..self }
    }

    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.space() == Space::Constant
    }

    /// Whether it, or any member or element at any depth, is volatile.
    pub fn has_volatile_part(self) -> bool {
        self.qualifiers.is_volatile
            || match self.kind {
                TypeKind::Array(array) => array.element.has_volatile_part(),
                TypeKind::Record(record) => record.layout.get().is_some_and(|layout| layout.has_volatile_member),
                _ => false,
            }
    }

    pub fn number(self) -> Option<(Scalar, u8)> {
        if let TypeKind::Number(scalar, lanes) = self.kind { Some((scalar, lanes)) } else { None }
    }

    pub fn scalar(self) -> Option<Scalar> {
        if let TypeKind::Number(scalar, 1) = self.kind { Some(scalar) } else { None }
    }

    pub fn integer(self) -> Option<Scalar> {
        self.scalar().filter(|scalar| !scalar.is_float())
    }

    pub fn complex(self) -> Option<Scalar> {
        if let TypeKind::Complex(scalar) = self.kind { Some(scalar) } else { None }
    }

    pub fn block(self) -> Option<&'a Block<'a>> {
        if let TypeKind::Record(record) = self.kind { record.block } else { None }
    }

    pub fn is_int128(self) -> bool {
        self.scalar().is_some_and(Scalar::is_int128)
    }

    pub fn lanes(self) -> u8 {
        self.number().map_or(1, |(_, lanes)| lanes)
    }

    pub fn pointee(self) -> Option<Self> {
        if let TypeKind::Pointer(pointee) = self.kind { Some(*pointee) } else { None }
    }

    /// An array's element type.
    pub fn element(self) -> Option<Self> {
        if let TypeKind::Array(array) = self.kind { Some(array.element.qualified(self.qualifiers)) } else { None }
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind, TypeKind::Void)
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, TypeKind::Array(_) | TypeKind::Record(_))
    }

    /// Whether it is an image, a sampler or a pipe, which nothing may hold or point to.
    pub fn is_handle(self) -> bool {
        matches!(self.kind, TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Pipe(..))
    }

    /// `None` for an incomplete type.
    pub fn size(self) -> Option<u64> {
        match self.kind {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Block(_) => None,
            TypeKind::Number(scalar, lanes) => Some(scalar.bytes() * u64::from(lanes.next_power_of_two())),
            TypeKind::Array(array) => Some(array.element.size()?.saturating_mul(array.length?)),
            TypeKind::Record(record) => record.layout.get().map(|layout| layout.bytes),
            _ => Some(self.ir().bytes().into()),
        }
    }

    pub fn align(self) -> u64 {
        match (self.align_shift, self.kind) {
            (Some(shift), _) => 1 << shift,
            (_, TypeKind::Array(array)) => array.element.align(),
            (_, TypeKind::Record(record)) => record.layout.get().map_or(1, |layout| layout.align),
            (_, TypeKind::Complex(scalar)) => scalar.bytes(),
            (_, TypeKind::Opaque(_)) => 8,
            _ => self.size().unwrap_or(1),
        }
    }

    /// How deep the functions that walk a type recurse.
    pub fn depth(self) -> u32 {
        match self.kind {
            TypeKind::Pointer(Type { kind: TypeKind::Record(_), .. }) => 1,
            TypeKind::Pointer(inner) | TypeKind::Array(Array { element: inner, .. }) => inner.depth() + 1,
            TypeKind::Record(record) => record.layout.get().map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    /// The type of its values in IR; an aggregate is handled by address.
    pub fn ir(self) -> ir::Type {
        match self.kind {
            TypeKind::Void => ir::Type::VOID,
            TypeKind::Number(scalar, _) if scalar.is_int128() => ir::Type::new(scalar.ir(), 2),
            TypeKind::Number(scalar, lanes) => ir::Type::new(scalar.ir(), lanes.into()),
            TypeKind::Atomic(scalar) => scalar.ir().into(),
            TypeKind::Sampler => ir::Type::I32,
            TypeKind::Complex(scalar) => ir::Type::new(scalar.ir(), 2),
            TypeKind::Opaque(opaque) => ir::Type::I64.with_lanes(opaque.words().into()),
            _ => ir::Type::PTR,
        }
    }

    /// Whether the types are compatible, their own qualifiers aside.
    pub fn matches(self, other: Self) -> bool {
        use TypeKind::*;
        match (self.kind, other.kind) {
            (Number(a, a_lanes), Number(b, b_lanes)) => {
                a == b && a_lanes == b_lanes && self.bit_width == other.bit_width
            }
            (Void, Void) | (Sampler, Sampler) | (Event, Event) => true,
            (Atomic(a), Atomic(b)) | (Complex(a), Complex(b)) => a == b,
            (Opaque(a), Opaque(b)) => a == b,
            (Pipe(a, a_access), Pipe(b, b_access)) => a_access == b_access && a.matches(*b),
            (Pointer(a), Pointer(b)) => a.qualifiers == b.qualifiers && a.matches(*b),
            (Array(a), Array(b)) => a.element.matches(b.element) && a.length.zip(b.length).is_none_or(|(a, b)| a == b),
            (Record(a), Record(b)) => std::ptr::eq(a, b),
            (Function(a), Function(b)) | (Block(a), Block(b)) => a.result.matches(b.result) && a.same_parameters(b),
            (Image(a, a_access), Image(b, b_access)) => a == b && a_access == b_access,
            _ => false,
        }
    }

    /// The type as source spells it, without its own qualifiers.
    pub fn name(self, names: &Names<'_>) -> String {
        if let Some(alias) = self.alias {
            return names.text(alias).to_owned();
        }
        match self.kind {
            TypeKind::Void => "void".to_owned(),
            TypeKind::Number(scalar, _) if let Some(width) = self.bit_width => {
                format!("{}_BitInt({width})", if scalar.is_signed() { "" } else { "unsigned " })
            }
            TypeKind::Number(scalar, 1) => scalar.name().to_owned(),
            TypeKind::Complex(scalar) => format!("_Complex {}", scalar.name()),
            TypeKind::Opaque(opaque) => opaque.to_string(),
            TypeKind::Pipe(packet, _) => format!("pipe {}", packet.name(names)),
            TypeKind::Block(signature) | TypeKind::Record(&Record { block: Some(&Block { signature, .. }), .. }) => {
                let parameters: Vec<_> = signature.parameters.iter().map(|ty| ty.name(names)).collect();
                format!("{} (^)({})", signature.result.name(names), parameters.join(", "))
            }
            TypeKind::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            TypeKind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            TypeKind::Pointer(pointee) => format!("{}*", pointee.describe(names)),
            TypeKind::Array(Array { element, length }) => {
                format!("{}[{}]", element.name(names), length.map_or(String::new(), |length| length.to_string()))
            }
            TypeKind::Record(record) => {
                let keyword = if record.is_union { "union" } else { "struct" };
                format!("{keyword} {}", record.tag.map_or("(unnamed)", |tag| names.text(tag)))
            }
            TypeKind::Function(signature) => format!("{}(...)", signature.result.name(names)),
            TypeKind::Image(kind, _) => IMAGE_NAMES.iter().filter(|it| it.0 == kind).map(|it| it.1).collect(),
            TypeKind::Sampler => "sampler_t".to_owned(),
            TypeKind::Event => "event_t".to_owned(),
        }
    }

    /// The type as source spells it.
    pub fn describe(self, names: &Names<'_>) -> String {
        let Qualifiers { is_const, is_volatile, space, .. } = self.qualifiers;
        let access = match self.kind {
            TypeKind::Image(_, Some(ImageAccess::Read)) | TypeKind::Pipe(_, ImageAccess::Read) => "read_only ",
            TypeKind::Image(_, Some(ImageAccess::Write)) | TypeKind::Pipe(..) => "write_only ",
            TypeKind::Image(_, Some(ImageAccess::ReadWrite)) => "read_write ",
            _ => "",
        };
        let space = space.map_or(String::new(), |space| format!("{space} "));
        let (constant, volatile) = (if is_const { "const " } else { "" }, if is_volatile { "volatile " } else { "" });
        format!("{space}{constant}{volatile}{access}{}", self.name(names))
    }

    /// A spelling that is the same for types that match, and fits in a symbol.
    pub fn mangled(self, names: &Names<'_>) -> String {
        match self.kind {
            TypeKind::Pointer(pointee) => {
                let qualifiers = Type::void().qualified(pointee.qualifiers).describe(names).replace(' ', "_");
                format!("{}{}_p", qualifiers.trim_end_matches("void"), pointee.mangled(names))
            }
            TypeKind::Array(array) => format!("{}_{}", array.element.mangled(names), array.length.unwrap_or(0)),
            TypeKind::Record(Record { tag: None, .. }) => self.name(names),
            kind => Type { bit_width: self.bit_width, ..kind.into() }.describe(names).replace([' ', '(', ')'], "_"),
        }
    }
}

impl<'a> Signature<'a> {
    pub fn same_parameters(&self, other: &Self) -> bool {
        self.parameters.len() == other.parameters.len()
            && self.parameters.iter().zip(other.parameters).all(|(a, b)| a.matches(*b))
    }
}
