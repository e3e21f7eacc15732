//! A device and its description.

use std::ffi::CStr;

use super::{AccessQualifier, Compiler, ImageFormat, Memory};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedVersion {
    pub name: &'static str,
    pub version: Version,
}

#[derive(Clone, Debug)]
pub struct DeviceDescription {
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
    /// The limit on a work-group, and on each of its dimensions.
    pub max_work_group_size: usize,
    pub preferred_work_group_multiple: usize,
    /// Bytes in one of the hardware's vectors.
    pub native_vector_size: u32,
    /// 0 without sub-groups.
    pub max_sub_groups: u32,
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
}

/// In pixels, but for `max_arguments` and `max_layers`.
#[derive(Clone, Copy, Debug)]
pub struct ImageLimits {
    pub max_2d_side: usize,
    pub max_3d_side: usize,
    pub max_buffer_width: usize,
    pub max_layers: usize,
    pub max_arguments: u32,
}
