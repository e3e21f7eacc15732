//! `clGetDeviceInfo`.

use opencl_sys::*;

use super::Device;
use crate::backend::{NamedVersion, Version};
use crate::error::Result;
use crate::info::{Info, answer, names, unknown_query};
use crate::{command_buffer, platform, queue};

/// Outside the ranges of PCI and of Khronos, so that no client takes the device for another vendor's.
const VENDOR_ID: u32 = u32::from_be_bytes(*b"OxCL");

const DOT_PRODUCT_ACCELERATION: [cl_device_info; 2] = [
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT,
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED,
];

// Of cl_ext_float_atomics, which `opencl_sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

const IEEE_ARITHMETIC: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

fn identifier(text: &str, size: u32) -> Info {
    text.bytes().chain(std::iter::repeat(0)).take(size as usize).collect()
}

impl Device {
    pub fn info(&self, name: cl_device_info) -> Result<Info> {
        if !self.knows_query(name) {
            return Err(unknown_query(name));
        }
        if let Some((_, given)) = self.description.answers.iter().find(|(query, _)| *query == name) {
            return Ok(given.clone());
        }
        let groups = [
            Self::identity,
            Self::execution,
            Self::pipes_and_queues,
            Self::memory,
            Self::images,
            Self::language,
            Self::vectors,
        ];
        groups.iter().find_map(|group| group(self, name)).unwrap_or_else(|| Err(unknown_query(name)))
    }

    /// Whether the device has the version or the extension that brought this query.
    fn knows_query(&self, name: cl_device_info) -> bool {
        let has = |extension| self.description.supports(extension);
        let is_at_least = |major, minor| self.description.version >= Version(major, minor, 0);
        match name {
            CL_DEVICE_IL_VERSION if has("cl_khr_il_program") => true,
            CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION
                if has("cl_khr_extended_versioning") =>
            {
                true
            }
            CL_DEVICE_UUID..=CL_DEVICE_NODE_MASK => has("cl_khr_device_uuid") || is_at_least(3, 1),
            CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => is_at_least(2, 0),
            CL_DEVICE_IL_VERSION..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => is_at_least(2, 1),
            CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => is_at_least(3, 0),
            CL_DEVICE_SUB_GROUP_SIZES_INTEL => has("cl_intel_required_subgroup_size"),
            CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
                has("cl_intel_unified_shared_memory")
            }
            _ => true,
        }
    }

    pub(crate) fn extensions(&self) -> Vec<NamedVersion> {
        let mut extensions = self.description.extensions.clone();
        extensions.sort_by_key(|extension| extension.name);
        extensions
    }

    fn identity(&self, name: cl_device_info) -> Option<Result<Info>> {
        Some(match name {
            CL_DEVICE_TYPE => answer(self.description.device_type),
            CL_DEVICE_NAME => answer(self.backend.name()),
            CL_DEVICE_VENDOR => answer(platform::NAME),
            CL_DEVICE_VENDOR_ID => answer(VENDOR_ID),
            CL_DEVICE_PLATFORM => answer(self.platform),
            CL_DEVICE_PROFILE => answer(platform::PROFILE),
            CL_DEVICE_VERSION => {
                let Version(major, minor, _) = self.description.version;
                answer(format!("OpenCL {major}.{minor} {} {}", platform::NAME, platform::DRIVER_VERSION))
            }
            CL_DEVICE_NUMERIC_VERSION => answer(self.description.version),
            CL_DEVICE_UUID => Ok(identifier("OxCL host cores", CL_UUID_SIZE)),
            CL_DRIVER_UUID => Ok(identifier(&format!("OxCL {}", platform::DRIVER_VERSION), CL_UUID_SIZE)),
            CL_DEVICE_LUID => Ok(identifier("", CL_LUID_SIZE)),
            CL_DEVICE_LUID_VALID => answer(false),
            CL_DEVICE_NODE_MASK => answer(0u32),
            CL_DRIVER_VERSION => answer(platform::DRIVER_VERSION),
            // The form for a device that Khronos has not certified.
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => answer("v0000-01-01-00"),
            CL_DEVICE_EXTENSIONS => answer(names(&self.extensions())),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => answer(self.extensions()),
            CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => answer(true),
            CL_DEVICE_REFERENCE_COUNT => answer(if self.is_root() { 1 } else { self.reference_count() }),
            CL_DEVICE_PARENT_DEVICE => answer(&self.parent),
            CL_DEVICE_PARTITION_MAX_SUB_DEVICES => answer(self.max_sub_devices() as u32),
            CL_DEVICE_PARTITION_PROPERTIES if self.max_sub_devices() == 0 => answer(0isize),
            CL_DEVICE_PARTITION_PROPERTIES => answer([CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS]),
            CL_DEVICE_PARTITION_AFFINITY_DOMAIN => answer(0u64),
            CL_DEVICE_PARTITION_TYPE if self.is_root() => answer(0isize),
            CL_DEVICE_PARTITION_TYPE => answer(&self.partition),
            _ => return None,
        })
    }

    fn execution(&self, name: cl_device_info) -> Option<Result<Info>> {
        let description = self.description;
        Some(match name {
            CL_DEVICE_MAX_COMPUTE_UNITS => answer(self.compute_units as u32),
            CL_DEVICE_MAX_CLOCK_FREQUENCY => answer(self.backend.clock_megahertz()),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => answer(3u32),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => answer(description.max_work_group_size),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => answer(description.max_work_item_sizes),
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer(description.preferred_work_group_multiple),
            CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => answer(description.has_non_uniform_groups),
            CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => answer(true),
            CL_DEVICE_MAX_NUM_SUB_GROUPS => answer(description.max_sub_groups),
            CL_DEVICE_SUB_GROUP_SIZES_INTEL => answer(&description.sub_group_sizes),
            CL_DEVICE_MAX_PARAMETER_SIZE => answer(description.max_parameter_size),
            CL_DEVICE_PRINTF_BUFFER_SIZE => answer(description.printf_buffer_size),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => answer(1usize),
            CL_DEVICE_EXECUTION_CAPABILITIES => {
                answer(CL_EXEC_KERNEL | if description.has_native_kernels { CL_EXEC_NATIVE_KERNEL } else { 0 })
            }
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
                answer(description.queue_properties)
            }
            CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => answer(0u64),
            CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => answer(
                CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                    | self.flag_if("__opencl_c_device_enqueue", CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR)
                    | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
            ),
            CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => answer(command_buffer::UPDATABLE_FIELDS),
            CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => answer(self.flag_if(
                "cl_khr_kernel_clock",
                CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                    | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                    | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
            )),
            CL_DEVICE_BUILT_IN_KERNELS => answer(""),
            CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Ok(Info::new()),
            CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => answer(false),
            _ => return None,
        })
    }

    /// The counts are what a client can rely on; more works as long as there is memory.
    fn pipes_and_queues(&self, name: cl_device_info) -> Option<Result<Info>> {
        let (description, enqueue) = (self.description, "__opencl_c_device_enqueue");
        let [pipes, queues] = ["__opencl_c_pipes", enqueue].map(|feature| u32::from(description.supports(feature)));
        Some(match name {
            CL_DEVICE_PIPE_SUPPORT => answer(pipes),
            CL_DEVICE_MAX_PIPE_ARGS => answer(pipes * 64),
            CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => answer(pipes * 16),
            CL_DEVICE_PIPE_MAX_PACKET_SIZE => answer(pipes * description.max_pipe_packet_size),
            CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
                answer(self.flag_if(enqueue, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT))
            }
            CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => answer(self.flag_if(enqueue, queue::SUPPORTED_PROPERTIES)),
            CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
                answer(queues * description.on_device_queue_size)
            }
            CL_DEVICE_MAX_ON_DEVICE_QUEUES => answer(queues * 16),
            CL_DEVICE_MAX_ON_DEVICE_EVENTS => answer(queues * 65536),
            _ => return None,
        })
    }

    fn memory(&self, name: cl_device_info) -> Option<Result<Info>> {
        let description = self.description;
        Some(match name {
            CL_DEVICE_ADDRESS_BITS => answer(usize::BITS),
            CL_DEVICE_ENDIAN_LITTLE => answer(cfg!(target_endian = "little")),
            CL_DEVICE_HOST_UNIFIED_MEMORY => answer(true),
            CL_DEVICE_ERROR_CORRECTION_SUPPORT => answer(false),
            CL_DEVICE_GLOBAL_MEM_SIZE => answer(description.global_memory_size),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => answer(description.max_allocation_size),
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => answer(description.max_constant_size),
            CL_DEVICE_MAX_CONSTANT_ARGS => answer(description.max_constant_arguments),
            CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => answer(CL_READ_WRITE_CACHE),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => answer(description.cache_line_size),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => answer(self.backend.cache_size()),
            CL_DEVICE_LOCAL_MEM_TYPE => answer(CL_GLOBAL),
            CL_DEVICE_LOCAL_MEM_SIZE => answer(description.local_memory_size),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => answer(description.base_alignment as u32 * 8),
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => answer(description.base_alignment as u32),
            CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
                answer(description.max_global_variable_size)
            }
            CL_DEVICE_SVM_CAPABILITIES => answer(description.svm_capabilities),
            CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => answer(
                CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
            ),
            CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => {
                answer(description.cache_line_size)
            }
            CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => answer(0u32),
            _ => return None,
        })
    }

    fn images(&self, name: cl_device_info) -> Option<Result<Info>> {
        let (description, limits) = (self.description, self.description.images);
        let from_buffer =
            |alignment: usize| answer(self.flag_if("cl_khr_image2d_from_buffer", alignment as u64) as u32);
        Some(match name {
            CL_DEVICE_IMAGE_SUPPORT => answer(description.supports("__opencl_c_images")),
            CL_DEVICE_MAX_READ_IMAGE_ARGS => answer(limits.max_read_arguments),
            CL_DEVICE_MAX_WRITE_IMAGE_ARGS => answer(limits.max_write_arguments),
            CL_DEVICE_MAX_SAMPLERS => answer(limits.max_samplers),
            CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
                answer(self.flag_if("__opencl_c_read_write_images", limits.max_write_arguments.into()) as u32)
            }
            CL_DEVICE_IMAGE2D_MAX_WIDTH => answer(limits.max_2d_size[0]),
            CL_DEVICE_IMAGE2D_MAX_HEIGHT => answer(limits.max_2d_size[1]),
            CL_DEVICE_IMAGE3D_MAX_WIDTH => answer(limits.max_3d_size[0]),
            CL_DEVICE_IMAGE3D_MAX_HEIGHT => answer(limits.max_3d_size[1]),
            CL_DEVICE_IMAGE3D_MAX_DEPTH => answer(limits.max_3d_size[2]),
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => answer(limits.max_buffer_width),
            CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => answer(limits.max_layers),
            CL_DEVICE_IMAGE_PITCH_ALIGNMENT => from_buffer(limits.pitch_alignment),
            CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => from_buffer(1),
            _ => return None,
        })
    }

    fn language(&self, name: cl_device_info) -> Option<Result<Info>> {
        let description = self.description;
        Some(match name {
            CL_DEVICE_OPENCL_C_VERSION => answer(format!("OpenCL C 3.0 {}", platform::NAME)),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => answer(Version(3, 0, 0)),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
                let named = |&version| NamedVersion { name: "OpenCL C", version };
                answer(description.c_versions.iter().map(named).collect::<Vec<_>>())
            }
            CL_DEVICE_OPENCL_C_FEATURES => answer(&description.c_features),
            CL_DEVICE_IL_VERSION => {
                let text =
                    |&NamedVersion { name, version: Version(major, minor, _) }| format!("{name}_{major}.{minor}");
                answer(description.intermediate_languages.iter().map(text).collect::<Vec<_>>().join(" "))
            }
            CL_DEVICE_ILS_WITH_VERSION => answer(&description.intermediate_languages),
            CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => answer(&description.spirv.instruction_sets),
            CL_DEVICE_SPIRV_EXTENSIONS => answer(&description.spirv.extensions),
            CL_DEVICE_SPIRV_CAPABILITIES => answer(&description.spirv.capabilities),
            CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => answer(
                self.flag_if("__opencl_c_integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT)
                    | self.flag_if(
                        "__opencl_c_integer_dot_product_input_4x8bit_packed",
                        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                    ),
            ),
            name if DOT_PRODUCT_ACCELERATION.contains(&name) => answer([false; 6]),
            CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => answer(self.float_atomic_capabilities("fp16")),
            CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => answer(self.float_atomic_capabilities("fp32")),
            CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => answer(self.float_atomic_capabilities("fp64")),
            CL_DEVICE_SINGLE_FP_CONFIG => answer(IEEE_ARITHMETIC | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            CL_DEVICE_DOUBLE_FP_CONFIG => answer(self.flag_if("cl_khr_fp64", IEEE_ARITHMETIC)),
            CL_DEVICE_HALF_FP_CONFIG => {
                answer(self.flag_if("cl_khr_fp16", CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST))
            }
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => answer(self.atomic_capabilities()),
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
                answer(self.atomic_capabilities() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
            }
            CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => answer(description.supports("__opencl_c_generic_address_space")),
            CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
                answer(description.supports("__opencl_c_work_group_collective_functions"))
            }
            _ => return None,
        })
    }

    fn atomic_capabilities(&self) -> cl_device_atomic_capabilities {
        CL_DEVICE_ATOMIC_ORDER_RELAXED
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | self.flag_if("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | self.flag_if("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | self.flag_if("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | self.flag_if("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
    }

    fn float_atomic_capabilities(&self, precision: &str) -> cl_bitfield {
        let mut capabilities = 0;
        for (space, first_bit) in [("global", 0), ("local", 16)] {
            for (bit, operation) in (first_bit..).zip(["load_store", "add", "min_max"]) {
                // Loads and stores of floats and doubles are in the core language, so they have no feature macro.
                let is_core = operation == "load_store" && precision != "fp16";
                let feature = format!("__opencl_c_ext_{precision}_{space}_atomic_{operation}");
                capabilities |= u64::from(is_core || self.description.supports(&feature)) << bit;
            }
        }
        capabilities
    }

    /// Scalar code is preferred, since the vectoriser fills the lanes with work-items.
    fn vectors(&self, name: cl_device_info) -> Option<Result<Info>> {
        let bytes = self.description.native_vector_size;
        let has = |extension| u32::from(self.description.supports(extension));
        Some(answer(match name {
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => 1,
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => has("cl_khr_fp64"),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => has("cl_khr_fp16"),
            CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => bytes,
            CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => bytes / 2,
            CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => bytes / 4,
            CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => bytes / 8,
            CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => has("cl_khr_fp64") * bytes / 8,
            CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => has("cl_khr_fp16") * bytes / 4,
            _ => return None,
        }))
    }
}
