//! What a module may declare, and what the device says of that.

use spirv::Capability::{self, *};
use spirv::{AddressingModel, MemoryModel, Op};

use crate::Result;
use crate::reader::Instruction;

/// SPIR-V 1.0 up to 1.this.
pub const NEWEST_MINOR_VERSION: u32 = 6;

/// The OpenCL extensions that the translator provides; each is of version 1.0.0.
pub const EXTENSIONS: &[&str] =
    &["cl_intel_spirv_subgroups", "cl_khr_spirv_linkonce_odr", "cl_khr_spirv_no_integer_wrap_decoration"];

pub const INSTRUCTION_SETS: &[&std::ffi::CStr] = &[c"OpenCL.std"];

/// Each row has the OpenCL extension or feature that it goes with, if any.
const ROWS: &[(Option<&str>, &[&std::ffi::CStr], &[Capability])] = &[
    (None, &[], &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, UniformDecoration, Vector16]),
    (None, &[c"SPV_KHR_linkonce_odr", c"SPV_KHR_no_integer_wrap_decoration"], &[]),
    (Some("__opencl_c_images"), &[], &[ImageBasic, Image1D, ImageBuffer, LiteralSampler, Sampled1D, SampledBuffer]),
    (Some("__opencl_c_read_write_images"), &[], &[ImageReadWrite]),
    (Some("__opencl_c_generic_address_space"), &[], &[GenericPointer]),
    (Some("__opencl_c_work_group_collective_functions"), &[], &[Groups]),
    (Some("__opencl_c_subgroups"), &[], &[Groups, SubgroupDispatch]),
    (Some("__opencl_c_pipes"), &[], &[Pipes]),
    (Some("__opencl_c_device_enqueue"), &[], &[DeviceEnqueue]),
    (Some("cl_khr_fp16"), &[], &[Float16]),
    (Some("cl_khr_fp64"), &[], &[Float64]),
    (Some("cl_khr_int64_base_atomics"), &[], &[Int64Atomics]),
    (Some("cl_khr_expect_assume"), &[c"SPV_KHR_expect_assume"], &[ExpectAssumeKHR]),
    (Some("cl_khr_extended_bit_ops"), &[c"SPV_KHR_bit_instructions"], &[BitInstructions]),
    (
        Some("cl_khr_integer_dot_product"),
        &[c"SPV_KHR_integer_dot_product"],
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    (
        Some("cl_ext_float_atomics"),
        &[c"SPV_EXT_shader_atomic_float_add", c"SPV_EXT_shader_atomic_float_min_max"],
        &[AtomicFloat32AddEXT, AtomicFloat64AddEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
    ),
    (
        Some("cl_intel_subgroups"),
        &[c"SPV_INTEL_subgroups"],
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL],
    ),
    (
        Some("__opencl_c_work_group_collective_functions"),
        &[c"SPV_KHR_uniform_group_instructions"],
        &[GroupUniformArithmeticKHR],
    ),
    (Some("cl_khr_kernel_clock"), &[c"SPV_KHR_shader_clock"], &[ShaderClockKHR]),
    (Some("cl_khr_subgroup_non_uniform_vote"), &[], &[GroupNonUniform, GroupNonUniformVote]),
    (Some("cl_khr_subgroup_ballot"), &[], &[GroupNonUniformBallot]),
    (Some("cl_khr_subgroup_non_uniform_arithmetic"), &[], &[GroupNonUniformArithmetic]),
    (Some("cl_khr_subgroup_clustered_reduce"), &[], &[GroupNonUniformClustered]),
    (Some("cl_khr_subgroup_shuffle"), &[], &[GroupNonUniformShuffle]),
    (Some("cl_khr_subgroup_shuffle_relative"), &[], &[GroupNonUniformShuffleRelative]),
    (Some("cl_khr_subgroup_rotate"), &[c"SPV_KHR_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
];

/// LLVM's optimiser makes integers of odd widths out of ordinary OpenCL C. The rest allow only hints and promises.
const TOLERATED: &[Capability] = &[
    ArbitraryPrecisionIntegersALTERA,
    FPFastMathModeINTEL,
    MemoryAccessAliasingINTEL,
    OptNoneEXT,
    UnstructuredLoopControlsINTEL,
];

/// The answers of `cl_khr_spirv_queries`.
#[derive(Debug, Default)]
pub struct Support {
    pub extensions: Vec<&'static std::ffi::CStr>,
    pub capabilities: Vec<u32>,
}

impl Support {
    /// For a device that has the OpenCL extensions and features for which `has` holds.
    pub fn new(has: impl Fn(&str) -> bool) -> Self {
        let mut support = Self::default();
        for &(_, extensions, capabilities) in ROWS.iter().filter(|row| row.0.is_none_or(&has)) {
            support.extensions.extend(extensions);
            support.capabilities.extend(capabilities.iter().map(|&capability| capability as u32));
        }
        support.capabilities.sort_unstable();
        support.capabilities.dedup();
        support
    }
}

/// An extension needs no check of its own: its capabilities, instructions and storage classes are checked.
pub(crate) fn check(inst: &Instruction<'_>) -> Result<()> {
    let is_known = |capability| TOLERATED.contains(&capability) || ROWS.iter().any(|row| row.2.contains(&capability));
    match inst.op {
        Op::Capability => match Capability::from_u32(inst.word(0)?) {
            Some(capability) if is_known(capability) => Ok(()),
            Some(capability) => Err(format!("the capability {capability:?} is not supported")),
            None => Err(format!("the capability {} is unknown", inst.word(0)?)),
        },
        Op::MemoryModel if inst.words != [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32] => {
            Err("the device needs the addressing model Physical64 and the memory model OpenCL".into())
        }
        _ => Ok(()),
    }
}
