//! The device, and what it says of itself.

use std::sync::LazyLock;

use opencl_sys::*;
use oxcl_frontend::backend::{
    AccessQualifier, Compiler, Device, DeviceDescription, HOST_EXTENSIONS, ImageFormat, ImageLimits, Memory,
    NamedVersion, SpirvSupport, Version,
};
use oxcl_ir::SUB_GROUP_SIZES;
use oxcl_os::machine;
use oxcl_settings::{DeviceType, SETTINGS};

use crate::check::{self, CheckedMemory};
use crate::family::MOST_COMMANDS;
use crate::memory::HostMemory;
use crate::program::CpuCompiler;
use crate::{memory, pixel};

pub const MAX_WORK_GROUP_SIZE: usize = 4096;
pub const LOCAL_MEMORY_SIZE: u64 = 256 << 10;
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// The host's cores, as a device. Nothing is looked up before the first call.
pub fn device() -> &'static dyn Device {
    static DEVICE: LazyLock<CpuDevice> = LazyLock::new(CpuDevice::new);
    &*DEVICE
}

struct CpuDevice {
    description: DeviceDescription,
    memory: Box<dyn Memory>,
}

fn feature(&name: &&'static str) -> NamedVersion {
    NamedVersion { name, version: Version(3, 0, 0) }
}

fn extension(&name: &&'static str) -> NamedVersion {
    NamedVersion { name, version: Version(if name == "cl_khr_integer_dot_product" { 2 } else { 1 }, 0, 0) }
}

impl CpuDevice {
    fn new() -> Self {
        // Clients that size their work by the device's memory must leave some for themselves and the system.
        let global_memory_size = ((machine::memory() >> 20) / 4 * 3) << 20;

        let has_feature = |feature| oxcl_opencl_c::FEATURES.contains(&feature);
        let spirv = oxcl_spirv::Support::new(|name| {
            oxcl_opencl_c::FEATURES.iter().chain(oxcl_opencl_c::EXTENSIONS).any(|&known| known == name)
        });
        let language_extensions = oxcl_opencl_c::EXTENSIONS.iter().chain(oxcl_spirv::EXTENSIONS).map(extension);
        let description = DeviceDescription {
            device_type: match SETTINGS.device_type {
                DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
                DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
                DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
            },
            version: Version(3, 1, 0),
            // The host's mistakes show only where its memory and its time are apart from the device's.
            is_discrete: check::enabled(),
            order_seed: SETTINGS.seed,
            svm_capabilities: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
            queue_properties: CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE,
            has_native_kernels: true,
            has_non_uniform_groups: true,
            has_sub_devices: true,
            answers: Vec::new(),
            compute_units: threads(),
            global_memory_size,
            max_allocation_size: global_memory_size,
            max_constant_size: 2 << 20,
            max_constant_arguments: 64,
            cache_line_size: 64,
            local_memory_size: LOCAL_MEMORY_SIZE,
            max_parameter_size: 8192,
            max_global_variable_size: if has_feature("__opencl_c_program_scope_global_variables") {
                16 << 20
            } else {
                0
            },
            printf_buffer_size: PRINTF_BUFFER_SIZE,
            max_pipe_packet_size: 1 << 16,
            on_device_queue_size: 64 * MOST_COMMANDS as u32,
            base_alignment: memory::ALIGNMENT,
            max_work_group_size: MAX_WORK_GROUP_SIZE,
            max_work_item_sizes: [MAX_WORK_GROUP_SIZE; 3],
            preferred_work_group_multiple: 64,
            native_vector_size: machine::vector_size(),
            max_sub_groups: if has_feature("__opencl_c_subgroups") {
                MAX_WORK_GROUP_SIZE as u32 / u32::from(SUB_GROUP_SIZES[0])
            } else {
                0
            },
            sub_group_size: SETTINGS.sub_group_size.into(),
            sub_group_sizes: SUB_GROUP_SIZES.map(usize::from).into(),
            images: ImageLimits {
                max_2d_size: [16384; 2],
                max_3d_size: [2048; 3],
                max_buffer_width: (global_memory_size as usize / 16).min(1 << 27),
                max_layers: 2048,
                max_read_arguments: 128,
                max_write_arguments: 128,
                max_samplers: 128,
                pitch_alignment: 1,
            },
            extensions: language_extensions.chain(HOST_EXTENSIONS).collect(),
            c_versions: oxcl_opencl_c::VERSIONS
                .iter()
                .map(|version| Version(version.major, version.minor, 0))
                .collect(),
            c_features: oxcl_opencl_c::FEATURES.iter().map(feature).collect(),
            intermediate_languages: (0..=oxcl_spirv::NEWEST_MINOR_VERSION)
                .map(|minor| NamedVersion { name: "SPIR-V", version: Version(1, minor, 0) })
                .collect(),
            spirv: SpirvSupport {
                instruction_sets: oxcl_spirv::INSTRUCTION_SETS.to_vec(),
                extensions: spirv.extensions,
                capabilities: spirv.capabilities,
            },
        };
        let memory = HostMemory::new(global_memory_size, description.compute_units);
        Self { memory: if check::enabled() { Box::new(CheckedMemory(memory)) } else { Box::new(memory) }, description }
    }
}

impl Device for CpuDevice {
    fn description(&self) -> &DeviceDescription {
        &self.description
    }

    fn name(&self) -> String {
        format!("OxCL on {}", machine::processor_name().as_deref().unwrap_or(std::env::consts::ARCH))
    }

    fn clock_megahertz(&self) -> u32 {
        // Clients rank devices by this, and some divide by it, so an unknown speed is not reported as 0.
        machine::megahertz().unwrap_or(1000)
    }

    fn cache_size(&self) -> u64 {
        machine::cache_size().unwrap_or(0)
    }

    fn memory(&self) -> &dyn Memory {
        &*self.memory
    }

    fn compiler(&self) -> &dyn Compiler {
        &CpuCompiler::OWN
    }

    /// As `compiler/builtins/cl/pipe.cl` reads it.
    fn pipe_header(&self, packet_size: u32, packets: u32) -> Vec<u8> {
        [packets, packet_size].into_iter().flat_map(u32::to_ne_bytes).chain([0; 248]).collect()
    }

    fn image_formats(&self, access: AccessQualifier) -> Vec<ImageFormat> {
        pixel::formats(&self.description, access)
    }
}

/// `OXCL_THREADS`, or else what the affinity mask and the cgroup's quota allow.
fn threads() -> usize {
    /// More threads than any machine has cores would only exhaust the address space.
    const MAX_THREADS: usize = 1024;
    let allowed = || std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    oxcl_settings::SETTINGS.threads.unwrap_or_else(allowed).min(MAX_THREADS)
}
