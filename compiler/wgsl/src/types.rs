//! naga's types, in WGSL's layout.

use naga::proc::{IndexableLength, TypeResolution};
use naga::{AddressSpace, ArraySize, ScalarKind, TypeInner};
use oxcl_ir::{self as ir, MOST_LEAVES, Scalar, Space};

use crate::Result;

#[derive(Clone)]
pub struct Type<'a> {
    module: &'a naga::Module,
    resolution: TypeResolution,
}

pub fn scalar(scalar: naga::Scalar) -> Scalar {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Scalar::Bool,
        (ScalarKind::Float, 2) => Scalar::F16,
        (ScalarKind::Float, _) => Scalar::F32,
        _ => Scalar::I32,
    }
}

pub fn space(space: AddressSpace) -> Result<Space> {
    match space {
        AddressSpace::Function | AddressSpace::Private => Ok(Space::Private),
        AddressSpace::WorkGroup => Ok(Space::Local),
        AddressSpace::Uniform => Ok(Space::Constant),
        AddressSpace::Storage { .. } => Ok(Space::Global),
        _ => Err("textures and samplers are not supported; only buffers can be bound".into()),
    }
}

impl<'a> Type<'a> {
    pub fn new(module: &'a naga::Module, resolution: TypeResolution) -> Self {
        Self { module, resolution }
    }

    pub fn named(module: &'a naga::Module, handle: naga::Handle<naga::Type>) -> Self {
        Self::new(module, TypeResolution::Handle(handle))
    }

    /// Every array and struct has one.
    pub fn handle(&self) -> Option<naga::Handle<naga::Type>> {
        self.resolution.handle()
    }

    pub fn inner(&self) -> &TypeInner {
        self.resolution.inner_with(&self.module.types)
    }

    /// `None` for what is handled by its address: pointers, matrices, arrays and structs.
    pub fn number(&self) -> Option<ir::Type> {
        match *self.inner() {
            TypeInner::Scalar(element) | TypeInner::Atomic(element) => Some(scalar(element).into()),
            TypeInner::Vector { size, scalar: element } => Some(ir::Type::new(scalar(element), size as u16)),
            _ => None,
        }
    }

    pub fn is_signed(&self) -> bool {
        match *self.inner() {
            TypeInner::Atomic(element) => element.kind == ScalarKind::Sint,
            ref inner => inner.scalar_kind() == Some(ScalarKind::Sint),
        }
    }

    pub fn pointee(&self) -> Option<Self> {
        Some(Self::new(self.module, self.inner().pointer_base_type()?))
    }

    /// An array of unknown length counts as one element.
    pub fn bytes(&self) -> u64 {
        self.inner().size(self.module.to_ctx()).into()
    }

    /// Whether it ends in an array of unknown length. naga counts one sized by an override too, but that is known here.
    pub fn is_dynamically_sized(&self) -> bool {
        let is_overridden = matches!(self.inner(), TypeInner::Array { size: ArraySize::Pending(_), .. });
        !is_overridden && self.inner().is_dynamically_sized(&self.module.types)
    }

    /// The number of parts; 0 for a scalar or an array of unknown length.
    pub fn count(&self) -> u32 {
        let context = self.module.to_ctx();
        match *self.inner() {
            TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => size as u32,
            TypeInner::Array { size, .. } if let Ok(IndexableLength::Known(length)) = size.resolve(context) => length,
            TypeInner::Struct { ref members, .. } => members.len() as u32,
            _ => 0,
        }
    }

    /// The offset and type of one part of a composite.
    pub fn part(&self, index: u32) -> (u64, Self) {
        let unnamed = |inner| Self::new(self.module, TypeResolution::Value(inner));
        let (stride, ty) = match *self.inner() {
            TypeInner::Struct { ref members, .. } => {
                let member = &members[index as usize];
                return (member.offset.into(), Self::named(self.module, member.ty));
            }
            TypeInner::Array { base, stride, .. } => (stride, Self::named(self.module, base)),
            TypeInner::Matrix { rows, scalar, .. } => {
                let stride = (rows as u32).next_power_of_two() * u32::from(scalar.width);
                (stride, unnamed(TypeInner::Vector { size: rows, scalar }))
            }
            TypeInner::Vector { scalar, .. } => (scalar.width.into(), unnamed(TypeInner::Scalar(scalar))),
            _ => (0, self.clone()),
        };
        (u64::from(stride) * u64::from(index), ty)
    }

    /// The offsets and types of the scalars and vectors in an object, if they are few.
    pub fn leaves(&self) -> Option<Vec<(u64, ir::Type)>> {
        if let Some(ty) = self.number() {
            return Some(vec![(0, ty.stored())]);
        }
        let mut leaves = Vec::new();
        for (start, part) in (0..self.count()).map(|index| self.part(index)) {
            leaves.extend(part.leaves()?.into_iter().map(|(offset, ty)| (start + offset, ty)));
            if leaves.len() > MOST_LEAVES {
                return None;
            }
        }
        Some(leaves)
    }

    /// The text of `CL_KERNEL_ARG_TYPE_NAME`.
    pub fn name(&self) -> String {
        match (self.number(), self.inner(), &self.resolution) {
            (Some(ty), ..) => oxcl_opencl_c::number_name(ty, self.is_signed()),
            (_, TypeInner::Struct { .. }, &TypeResolution::Handle(handle)) => {
                self.module.types[handle].name.clone().unwrap_or_default()
            }
            _ => self.part(0).1.name(),
        }
    }
}
