//! Types and their layout, which is that of OpenCL C.

use std::rc::Rc;

use oxcl_ir::{self as ir, ImageAccess, ImageKind, MOST_LEAVES, Scalar, Space};
use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use crate::reader::Instruction;
use crate::translator::Translator;
use crate::{Id, Result};

const DEEPEST_NESTING: u32 = 64;
const LARGEST_TYPE: u64 = 1 << 40;

#[derive(Clone)]
pub enum Kind {
    Void,
    /// An integer of an odd width is held zero-extended, with this many bits to spare.
    Number {
        ty: ir::Type,
        spare_bits: u32,
    },
    /// Of this many bits, over 64.
    WideInteger(u32),
    Pointer {
        space: Space,
        pointee: Id,
    },
    Array {
        element: Id,
        length: u64,
    },
    /// The offset and type of each member.
    Struct(Rc<[(u64, Id)]>),
    Image(ImageKind, ImageAccess),
    Sampler,
    Event,
    Pipe(ImageAccess),
    Queue,
    /// An event of device-side enqueue, or a reservation in a pipe.
    Handle,
    /// A type that has no values, or none that can be stored.
    Opaque,
}

#[derive(Clone)]
pub struct Type {
    pub kind: Kind,
    pub bytes: u64,
    pub align: u64,
    depth: u32,
}

impl Type {
    fn simple(kind: Kind) -> Self {
        let mut ty = Self { kind, bytes: 0, align: 1, depth: 0 };
        if !matches!(ty.kind, Kind::Void | Kind::Opaque) {
            ty.bytes = ty.ir().stored().bytes().next_power_of_two().into();
            ty.align = ty.bytes;
        }
        ty
    }

    /// An aggregate's value is the address of a private copy that never changes.
    pub fn ir(&self) -> ir::Type {
        match self.kind {
            Kind::Void => ir::Type::VOID,
            Kind::Number { ty, .. } => ty,
            Kind::WideInteger(_) => ir::Type::I64.with_lanes(2),
            Kind::Sampler => ir::Type::I32,
            _ => ir::Type::PTR,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_))
    }

    pub fn spare_bits(&self) -> u32 {
        if let Kind::Number { spare_bits, .. } = self.kind { spare_bits } else { 0 }
    }
}

pub fn space(class: u32) -> Result<Space> {
    match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => Ok(Space::Private),
        Some(StorageClass::Workgroup) => Ok(Space::Local),
        Some(StorageClass::CrossWorkgroup) => Ok(Space::Global),
        Some(StorageClass::UniformConstant) => Ok(Space::Constant),
        Some(StorageClass::Generic) => Ok(Space::Generic),
        _ => Err(format!("the storage class {class} is not supported")),
    }
}

/// Explicit layouts are for shaders. One that says what OpenCL C's does can do no harm.
fn check_layout(decoration: &str, given: Option<u32>, bytes: u64) -> Result<()> {
    match given {
        Some(given) if u64::from(given) != bytes => Err(format!("the {decoration} must be {bytes}, not {given}")),
        _ => Ok(()),
    }
}

fn image(inst: &Instruction<'_>) -> Result<Kind> {
    let kind = match (Dim::from_u32(inst.word(2)?), inst.word(3)? == 1, inst.word(4)?, inst.word(5)?) {
        (Some(Dim::Dim1D), false, 0, 0) => ImageKind::D1,
        (Some(Dim::Dim1D), false, 1, 0) => ImageKind::D1Array,
        (Some(Dim::DimBuffer), false, 0, 0) => ImageKind::D1Buffer,
        (Some(Dim::Dim2D), false, 0, 0) => ImageKind::D2,
        (Some(Dim::Dim2D), false, 1, 0) => ImageKind::D2Array,
        (Some(Dim::Dim2D), true, 0, 0) => ImageKind::D2Depth,
        (Some(Dim::Dim2D), true, 1, 0) => ImageKind::D2ArrayDepth,
        (Some(Dim::Dim3D), false, 0, 0) => ImageKind::D3,
        _ => return Err("this kind of image is not supported".into()),
    };
    Ok(Kind::Image(kind, access(inst.word(8)?)?))
}

fn access(qualifier: u32) -> Result<ImageAccess> {
    Ok(match AccessQualifier::from_u32(qualifier).ok_or("the access qualifier is unknown")? {
        AccessQualifier::ReadOnly => ImageAccess::Read,
        AccessQualifier::WriteOnly => ImageAccess::Write,
        AccessQualifier::ReadWrite => ImageAccess::ReadWrite,
    })
}

impl Translator<'_> {
    pub fn ty(&self, id: Id) -> Result<&Type> {
        self.types.get(&id).ok_or_else(|| format!("%{id} is not a type"))
    }

    pub fn pointee(&self, pointer: Id) -> Result<(Space, Id)> {
        match self.ty(pointer)?.kind {
            Kind::Pointer { space, pointee } => Ok((space, pointee)),
            _ => Err(format!("%{pointer} is not a pointer type")),
        }
    }

    /// Says whether the instruction declares a type.
    pub fn declare_type(&mut self, inst: &Instruction<'_>) -> Result<bool> {
        let number = |scalar: Scalar, spare_bits| Type::simple(Kind::Number { ty: scalar.into(), spare_bits });
        let ty = match inst.op {
            Op::TypeVoid => Type::simple(Kind::Void),
            Op::TypeBool => number(Scalar::Bool, 0),
            // LLVM's layout for SPIR-V aligns it so, and its front ends add whatever padding they need.
            Op::TypeInt if let bits @ 65..=128 = inst.word(1)? => {
                self.has_wide_integers = true;
                Type { align: 8, ..Type::simple(Kind::WideInteger(bits)) }
            }
            Op::TypeInt => {
                let bits = inst.word(1)?;
                let fits = |scalar: &Scalar| (1..=scalar.bits()).contains(&bits);
                let scalar = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].into_iter().find(fits);
                let scalar = scalar.ok_or_else(|| format!("integers of {bits} bits are not supported"))?;
                number(scalar, scalar.bits() - bits)
            }
            Op::TypeFloat => match inst.skip(1).words {
                [16] => number(Scalar::F16, 0),
                [32] => number(Scalar::F32, 0),
                [64] => number(Scalar::F64, 0),
                _ => return Err("a float must be an IEEE number of 16, 32 or 64 bits".into()),
            },
            Op::TypeVector => match (&self.ty(inst.word(1)?)?.kind, inst.word(2)?) {
                (&Kind::Number { ty, spare_bits }, lanes @ (2 | 3 | 4 | 8 | 16)) if !ty.is_vector() => {
                    self.elements.insert(inst.word(0)?, inst.word(1)?);
                    Type::simple(Kind::Number { ty: ty.with_lanes(lanes as u16), spare_bits })
                }
                _ => return Err("a vector must have 2, 3, 4, 8 or 16 scalars".into()),
            },
            Op::TypePointer => Type::simple(Kind::Pointer { space: space(inst.word(1)?)?, pointee: inst.word(2)? }),
            Op::TypeForwardPointer => Type::simple(Kind::Pointer { space: space(inst.word(1)?)?, pointee: 0 }),
            Op::TypeArray => {
                let (element, length) = (inst.word(1)?, self.literal(inst.word(2)?)?);
                let &Type { bytes, align, depth, .. } = self.ty(element)?;
                check_layout("ArrayStride", self.annotations.literal(inst.word(0)?, Decoration::ArrayStride), bytes)?;
                Type {
                    kind: Kind::Array { element, length },
                    bytes: bytes.saturating_mul(length),
                    align,
                    depth: depth + 1,
                }
            }
            Op::TypeStruct => self.lay_out(inst.word(0)?, inst.skip(1).words)?,
            Op::TypeImage => Type::simple(image(inst)?),
            Op::TypeSampler => Type::simple(Kind::Sampler),
            Op::TypePipe => Type::simple(Kind::Pipe(access(inst.word(1)?)?)),
            Op::TypeQueue => Type::simple(Kind::Queue),
            Op::TypeDeviceEvent | Op::TypeReserveId => Type::simple(Kind::Handle),
            Op::TypeEvent => Type::simple(Kind::Event),
            Op::TypeOpaque | Op::TypeFunction | Op::TypeSampledImage => Type::simple(Kind::Opaque),
            _ => return Ok(false),
        };
        if ty.depth > DEEPEST_NESTING || ty.bytes > LARGEST_TYPE {
            return Err(format!("a type may have {LARGEST_TYPE} bytes and {DEEPEST_NESTING} levels at most"));
        }
        match self.types.insert(inst.word(0)?, ty).map(|old| old.kind) {
            None => Ok(true),
            Some(Kind::Pointer { pointee: 0, .. }) if inst.op == Op::TypePointer => Ok(true),
            Some(_) => Err("the id is defined twice".into()),
        }
    }

    fn lay_out(&self, id: Id, members: &[Id]) -> Result<Type> {
        let is_packed = self.annotations.has(id, Decoration::CPacked);
        let (mut fields, mut bytes, mut align, mut depth) = (Vec::new(), 0u64, 1, 0);
        for (index, &member) in (0..).zip(members) {
            let ty = self.ty(member)?;
            let member_align = if is_packed { 1 } else { ty.align };
            let offset = bytes.next_multiple_of(member_align);
            let given = self.annotations.of_member(id, index, Decoration::Offset).and_then(<[_]>::first);
            check_layout("Offset", given.copied(), offset)?;
            fields.push((offset, member));
            (bytes, align, depth) = (offset + ty.bytes, align.max(member_align), depth.max(ty.depth));
        }
        Ok(Type { kind: Kind::Struct(fields.into()), bytes: bytes.next_multiple_of(align), align, depth: depth + 1 })
    }

    /// The type of the elements of an array or vector.
    pub fn element(&self, ty: Id) -> Result<Id> {
        match self.ty(ty)?.kind {
            Kind::Array { element, .. } => Ok(element),
            _ => self.elements.get(&ty).copied().ok_or_else(|| format!("%{ty} is not an array or vector type")),
        }
    }

    /// The offset and type of one part of a composite.
    pub fn part(&self, ty: Id, index: u64) -> Result<(u64, Id)> {
        let count = match &self.ty(ty)?.kind {
            Kind::Struct(fields) if let Some(&field) = fields.get(index as usize) => return Ok(field),
            Kind::Array { length, .. } => *length,
            Kind::Number { ty, .. } => ty.lanes.into(),
            _ => 0,
        };
        if index >= count {
            return Err(format!("the type %{ty} has no part {index}"));
        }
        let element = self.element(ty)?;
        Ok((index * self.ty(element)?.bytes, element))
    }

    /// The offsets and types of the scalars and vectors in an object, if they are few.
    pub fn leaves(&self, ty: Id) -> Option<Vec<(u64, ir::Type)>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(0, ty)]);
        while let Some((start, id)) = pending.pop() {
            let ty = self.types.get(&id)?;
            let parts = match &ty.kind {
                _ if ty.bytes == 0 => 0,
                Kind::Struct(fields) => fields.len() as u64,
                Kind::Array { length, .. } => *length,
                _ => {
                    leaves.push((start, ty.ir().stored()));
                    0
                }
            };
            if (leaves.len() + pending.len()) as u64 + parts > MOST_LEAVES as u64 {
                return None;
            }
            for index in (0..parts).rev() {
                pending.push(self.part(id, index).map(|(offset, part)| (start + offset, part)).ok()?);
            }
        }
        Some(leaves)
    }
}
