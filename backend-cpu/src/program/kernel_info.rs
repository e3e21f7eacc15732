//! A kernel's signature, in the front end's terms.

use oxcl_frontend::backend::{AccessQualifier, AddressSpace, ImageKind, KernelInfo, Parameter, ParameterKind};
use oxcl_ir::{self as ir, ImageAccess, ParamKind, Space};

pub fn describe(kernel: &ir::Kernel, has_argument_info: bool) -> KernelInfo {
    let parameter = |parameter: &ir::KernelParam| Parameter {
        name: parameter.name.clone(),
        type_name: parameter.type_name.clone(),
        kind: parameter_kind(parameter.kind),
        is_const: parameter.is_const,
        is_restrict: parameter.is_restrict,
        is_volatile: parameter.is_volatile,
    };
    KernelInfo {
        name: kernel.name.clone(),
        attributes: kernel.attributes.clone(),
        parameters: kernel.params.iter().filter(|param| param.measures.is_none()).map(parameter).collect(),
        has_argument_info,
        required_work_group_size: kernel.required_group_size.map(|sizes| sizes.map(|size| size as usize)),
        required_sub_groups: kernel.required_sub_groups.map(|count| count as usize),
        required_sub_group_size: kernel.required_sub_group_size.map(usize::from),
        uniform_work_groups: kernel.uniform_groups,
    }
}

fn parameter_kind(kind: ParamKind) -> ParameterKind {
    match kind {
        // Three lanes take the room of four.
        ParamKind::Value(value_type) => {
            ParameterKind::Value((value_type.stored().bytes() as usize).next_power_of_two())
        }
        ParamKind::Aggregate { bytes, .. } => ParameterKind::Value(bytes as usize),
        ParamKind::Pointer(space) => ParameterKind::Pointer(address_space(space)),
        ParamKind::Image(kind, access) => ParameterKind::Image(image_kind(kind), access_qualifier(access)),
        ParamKind::Sampler => ParameterKind::Sampler,
        ParamKind::Pipe(access) => ParameterKind::Pipe(access_qualifier(access)),
        ParamKind::Queue => ParameterKind::Queue,
    }
}

fn image_kind(kind: ir::ImageKind) -> ImageKind {
    match kind {
        ir::ImageKind::D1 => ImageKind::Image1d,
        ir::ImageKind::D1Array => ImageKind::Image1dArray,
        ir::ImageKind::D1Buffer => ImageKind::Image1dBuffer,
        ir::ImageKind::D2 | ir::ImageKind::D2Depth => ImageKind::Image2d,
        ir::ImageKind::D2Array | ir::ImageKind::D2ArrayDepth => ImageKind::Image2dArray,
        ir::ImageKind::D3 => ImageKind::Image3d,
    }
}

fn access_qualifier(access: ImageAccess) -> AccessQualifier {
    match access {
        ImageAccess::Read => AccessQualifier::ReadOnly,
        ImageAccess::Write => AccessQualifier::WriteOnly,
        ImageAccess::ReadWrite => AccessQualifier::ReadWrite,
    }
}

pub fn address_space(space: Space) -> AddressSpace {
    match space {
        Space::Local => AddressSpace::Local,
        Space::Constant => AddressSpace::Constant,
        _ => AddressSpace::Global,
    }
}
