//! A device and its description.

use std::ffi::CStr;

use opencl_sys::*;

use super::{AccessQualifier, Compiler, ImageFormat, Memory};
use crate::info::Info;

pub trait Device: Send + Sync {
    fn description(&self) -> &DeviceDescription;

    /// The model's name. Like the next two, it is apart from the description because it may be slow to find.
    fn name(&self) -> String;

    fn clock_megahertz(&self) -> u32;

    fn cache_size(&self) -> u64;

    fn memory(&self) -> &dyn Memory;

    fn compiler(&self) -> &dyn Compiler;

    /// What an empty pipe holds in front of its packets.
    fn pipe_header(&self, packet_size: u32, packets: u32) -> Vec<u8>;

    /// The formats that kernels can access in this way, for every kind of image.
    fn image_formats(&self, access: AccessQualifier) -> Vec<ImageFormat>;
}

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Version(pub u32, pub u32, pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedVersion {
    pub name: &'static str,
    pub version: Version,
}

/// The extensions that the front end carries out for a backend that lists them.
pub const HOST_EXTENSIONS: [NamedVersion; 11] = [
    NamedVersion { name: "cl_ext_buffer_device_address", version: Version(1, 0, 2) },
    NamedVersion { name: "cl_intel_unified_shared_memory", version: Version(1, 1, 0) },
    NamedVersion { name: "cl_khr_command_buffer", version: Version(0, 9, 8) },
    NamedVersion { name: "cl_khr_command_buffer_mutable_dispatch", version: Version(0, 9, 5) },
    extension("cl_khr_create_command_queue"),
    extension("cl_khr_device_uuid"),
    extension("cl_khr_extended_versioning"),
    extension("cl_khr_icd"),
    extension("cl_khr_il_program"),
    extension("cl_khr_spirv_queries"),
    extension("cl_khr_suggested_local_work_size"),
];

const fn extension(name: &'static str) -> NamedVersion {
    NamedVersion { name, version: Version(1, 0, 0) }
}

/// The default has nothing.
#[derive(Clone, Debug, Default)]
pub struct DeviceDescription {
    pub device_type: cl_device_type,
    pub version: Version,
    /// The host sees only copies of its memory, and its commands run as late as the specification allows.
    pub is_discrete: bool,
    /// Chooses the order of a discrete device's unordered commands.
    pub order_seed: u64,
    pub svm_capabilities: cl_device_svm_capabilities,
    pub queue_properties: cl_command_queue_properties,
    pub has_native_kernels: bool,
    pub has_non_uniform_groups: bool,
    pub has_sub_devices: bool,
    /// Answers to queries that take the place of the front end's own. The backend must keep to them.
    pub answers: Vec<(cl_device_info, Info)>,
    pub compute_units: usize,
    pub global_memory_size: u64,
    pub max_allocation_size: u64,
    pub max_constant_size: u64,
    pub max_constant_arguments: u32,
    pub cache_line_size: u32,
    pub local_memory_size: u64,
    pub max_parameter_size: usize,
    pub max_global_variable_size: usize,
    pub printf_buffer_size: usize,
    pub max_pipe_packet_size: u32,
    /// The default, and the most that may be asked for.
    pub on_device_queue_size: u32,
    /// Of every buffer, in bytes.
    pub base_alignment: usize,
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub preferred_work_group_multiple: usize,
    /// Bytes in one of the hardware's vectors.
    pub native_vector_size: u32,
    /// 0 without sub-groups.
    pub max_sub_groups: u32,
    /// Of a kernel that requires none.
    pub sub_group_size: usize,
    /// Those that a kernel may require.
    pub sub_group_sizes: Vec<usize>,
    pub images: ImageLimits,
    pub extensions: Vec<NamedVersion>,
    pub c_versions: Vec<Version>,
    /// The `__opencl_c_*` features. Capability queries are answered from these and the extensions.
    pub c_features: Vec<NamedVersion>,
    pub intermediate_languages: Vec<NamedVersion>,
    pub spirv: SpirvSupport,
}

/// What a SPIR-V module may declare.
#[derive(Clone, Debug, Default)]
pub struct SpirvSupport {
    pub instruction_sets: Vec<&'static CStr>,
    pub extensions: Vec<&'static CStr>,
    pub capabilities: Vec<u32>,
}

impl DeviceDescription {
    /// Whether the device has this extension or OpenCL C feature.
    pub fn supports(&self, name: &str) -> bool {
        self.extensions.iter().chain(&self.c_features).any(|entry| entry.name == name)
    }

    pub fn is_gpu(&self) -> bool {
        self.device_type == CL_DEVICE_TYPE_GPU
    }

    pub(crate) fn late_seed(&self) -> Option<u64> {
        self.is_discrete.then_some(self.order_seed)
    }
}

/// In pixels, but for the counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageLimits {
    pub max_2d_size: [usize; 2],
    pub max_3d_size: [usize; 3],
    pub max_buffer_width: usize,
    pub max_layers: usize,
    pub max_read_arguments: u32,
    pub max_write_arguments: u32,
    pub max_samplers: u32,
    /// Of the rows of an image that is made from a buffer.
    pub pitch_alignment: usize,
}
