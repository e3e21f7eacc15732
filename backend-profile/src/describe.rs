//! Makes a description from a report. No limit is above the wrapped device's, and one that the report lacks is the
//! least that the specification allows.

use std::ops::RangeInclusive;

use opencl_sys::*;
use oxcl_frontend::backend::{DeviceDescription, ImageLimits, Version};
use oxcl_frontend::info::Info;

use crate::language;
use crate::report::{Report, Result, required};

macro_rules! named {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}

/// Answers of 32 bits that limit nothing.
const HINTS: &[(&str, cl_device_info)] = named![
    CL_DEVICE_MAX_CLOCK_FREQUENCY,
    CL_DEVICE_HOST_UNIFIED_MEMORY,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
];

/// Answers of 64 bits that limit nothing.
const WIDE_HINTS: &[(&str, cl_device_info)] = named![CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_SINGLE_FP_CONFIG];

pub struct Described {
    pub description: DeviceDescription,
    pub flushes_denormals: bool,
    pub shortfalls: Vec<String>,
}

struct Reader<'a> {
    report: &'a Report,
    shortfalls: Vec<String>,
}

impl Reader<'_> {
    fn lower(&mut self, key: &str, listed: u64, most: u64) -> u64 {
        if listed > most {
            self.shortfalls.push(format!("{key} is {most}, not {listed}"));
        }
        listed.min(most)
    }

    fn limit(&mut self, key: &str, least: u64, most: u64) -> Result<u64> {
        let listed = self.report.number(key)?.unwrap_or(least.min(most));
        Ok(self.lower(key, listed, most))
    }

    fn size(&mut self, key: &str, least: u64, most: usize) -> Result<usize> {
        self.limit(key, least, most as u64).map(|size| size as usize)
    }

    fn count(&mut self, key: &str, least: u64, most: u32) -> Result<u32> {
        self.limit(key, least, most.into()).map(|count| count as u32)
    }

    fn within(&self, key: &str, default: u64, allowed: RangeInclusive<u64>) -> Result<usize> {
        let value = self.report.number(key)?.unwrap_or(default);
        if allowed.contains(&value) { Ok(value as usize) } else { Err(format!("{key} is not in {allowed:?}")) }
    }

    fn images(&mut self, own: ImageLimits, version: Version) -> Result<ImageLimits> {
        let side = if version >= Version(2, 0, 0) { 16384 } else { 8192 };
        Ok(ImageLimits {
            max_2d_size: [
                self.size("CL_DEVICE_IMAGE2D_MAX_WIDTH", side, own.max_2d_size[0])?,
                self.size("CL_DEVICE_IMAGE2D_MAX_HEIGHT", side, own.max_2d_size[1])?,
            ],
            max_3d_size: [
                self.size("CL_DEVICE_IMAGE3D_MAX_WIDTH", 2048, own.max_3d_size[0])?,
                self.size("CL_DEVICE_IMAGE3D_MAX_HEIGHT", 2048, own.max_3d_size[1])?,
                self.size("CL_DEVICE_IMAGE3D_MAX_DEPTH", 2048, own.max_3d_size[2])?,
            ],
            max_buffer_width: self.size("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", 65536, own.max_buffer_width)?,
            max_layers: self.size("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", 2048, own.max_layers)?,
            max_read_arguments: self.count("CL_DEVICE_MAX_READ_IMAGE_ARGS", 128, own.max_read_arguments)?,
            max_write_arguments: self.count("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 8, own.max_write_arguments)?,
            max_samplers: self.count("CL_DEVICE_MAX_SAMPLERS", 16, own.max_samplers)?,
            pitch_alignment: self.within("CL_DEVICE_IMAGE_PITCH_ALIGNMENT", 1, 0..=1 << 16)?.max(1),
        })
    }

    fn work_item_sizes(&mut self, group: usize, own: [usize; 3]) -> Result<[usize; 3]> {
        const KEY: &str = "CL_DEVICE_MAX_WORK_ITEM_SIZES";
        match self.report.numbers(KEY)?.as_deref() {
            None => Ok([group; 3]),
            Some(sizes @ [_, _, _, ..]) if !sizes.contains(&0) => {
                Ok([0, 1, 2].map(|axis| self.lower(KEY, sizes[axis], own[axis] as u64) as usize))
            }
            Some(_) => Err(format!("{KEY} is not three sizes")),
        }
    }

    fn sub_groups(&mut self, description: &mut DeviceDescription) -> Result<()> {
        let (own, group) = (&mut description.sub_group_sizes, description.max_work_group_size);
        let mut hardware = None;
        for key in
            ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD", "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"]
        {
            hardware = hardware.or(self.report.number(key)?.filter(|&size| (1..=group as u64).contains(&size)));
        }
        description.preferred_work_group_multiple = hardware.unwrap_or(1) as usize;
        if let Some(listed) = self.report.numbers("CL_DEVICE_SUB_GROUP_SIZES_INTEL")?
            && own.iter().any(|&size| listed.contains(&(size as u64)))
        {
            own.retain(|&size| listed.contains(&(size as u64)));
        }
        let size = *own.iter().rfind(|&&size| Some(size as u64) <= hardware).unwrap_or(&own[0]);
        let most = group.div_ceil(own[0]) as u32;
        description.sub_group_size = size;
        description.max_sub_groups = if description.supports("__opencl_c_subgroups") { most } else { 0 };
        if let Some(hardware) = hardware.filter(|&it| it != size as u64 && description.max_sub_groups > 0) {
            self.shortfalls.push(format!("sub-groups have {size} work-items, not {hardware}"));
        }
        Ok(())
    }

    fn answers(&self, description: &DeviceDescription) -> Result<Vec<(cl_device_info, Info)>> {
        let mut answers = Vec::new();
        for &(key, query) in HINTS {
            answers
                .extend(self.report.number(key)?.map(|value| (query, Info::from_slice(&(value as u32).to_ne_bytes()))));
        }
        for &(key, query) in WIDE_HINTS {
            answers.extend(self.report.number(key)?.map(|value| (query, Info::from_slice(&value.to_ne_bytes()))));
        }
        let is_global = self.report.text("CL_DEVICE_LOCAL_MEM_TYPE")? == Some("CL_GLOBAL");
        answers.push((
            CL_DEVICE_LOCAL_MEM_TYPE,
            Info::from_slice(&if is_global { CL_GLOBAL } else { CL_LOCAL }.to_ne_bytes()),
        ));
        let listed = self.report.version("CL_DEVICE_OPENCL_C_VERSION")?.unwrap_or(Version(1, 2, 0));
        let Version(major, minor, _) =
            description.c_versions.iter().copied().rfind(|&it| it <= listed).unwrap_or(listed);
        answers.push((CL_DEVICE_OPENCL_C_VERSION, format!("OpenCL C {major}.{minor} OxCL\0").bytes().collect()));
        if description.svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM == 0 {
            answers.push((CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, Info::from_slice(&[0; 8])));
        }
        Ok(answers)
    }
}

pub fn describe(report: &Report, own: &DeviceDescription) -> Result<Described> {
    let mut reader = Reader { report, shortfalls: Vec::new() };
    let version = required("CL_DEVICE_VERSION", |key| report.version(key))?.clamp(Version(1, 0, 0), own.version);
    let is_2 = version.0 == 2;
    let group = required("CL_DEVICE_MAX_WORK_GROUP_SIZE", |key| report.number(key))?;
    let group = reader.lower("CL_DEVICE_MAX_WORK_GROUP_SIZE", group, own.max_work_group_size as u64) as usize;
    let alignment = reader.within("CL_DEVICE_MEM_BASE_ADDR_ALIGN", 1024, 8..=8 * 4096)?;
    if group == 0 || !alignment.is_power_of_two() {
        return Err("CL_DEVICE_MAX_WORK_GROUP_SIZE is 0, or CL_DEVICE_MEM_BASE_ADDR_ALIGN is not a power of two".into());
    }
    let memory = reader.limit("CL_DEVICE_GLOBAL_MEM_SIZE", u64::MAX, own.global_memory_size)?;
    let queue = report.number("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES")?.or(report.number("CL_DEVICE_QUEUE_PROPERTIES")?);
    let types = [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ACCELERATOR];
    let listed_type = report.number("CL_DEVICE_TYPE")?.unwrap_or(0);
    let svm = report.number("CL_DEVICE_SVM_CAPABILITIES")?.unwrap_or(if is_2 {
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
    } else {
        0
    });
    let mut description = DeviceDescription {
        device_type: types.into_iter().find(|&it| listed_type & it != 0).unwrap_or(CL_DEVICE_TYPE_GPU),
        version,
        is_discrete: true,
        svm_capabilities: own.svm_capabilities & svm,
        queue_properties: own.queue_properties & queue.unwrap_or(CL_QUEUE_PROFILING_ENABLE),
        has_native_kernels: report.number("CL_DEVICE_EXECUTION_CAPABILITIES")?.unwrap_or(0) & CL_EXEC_NATIVE_KERNEL
            != 0,
        has_non_uniform_groups: report.number("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT")?.map_or(is_2, |it| it != 0),
        has_sub_devices: false,
        compute_units: reader.within("CL_DEVICE_MAX_COMPUTE_UNITS", 1, 1..=1 << 20)?,
        global_memory_size: memory,
        max_allocation_size: reader.limit(
            "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
            (memory / 4).clamp(32 << 20, 1 << 30),
            memory,
        )?,
        // Constant memory is global memory to the wrapped device, which has no limit of its own on it.
        max_constant_size: reader.limit("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 64 << 10, memory)?,
        max_constant_arguments: reader.count("CL_DEVICE_MAX_CONSTANT_ARGS", 8, own.max_constant_arguments)?,
        local_memory_size: reader.limit("CL_DEVICE_LOCAL_MEM_SIZE", 32 << 10, own.local_memory_size)?,
        max_parameter_size: reader.size("CL_DEVICE_MAX_PARAMETER_SIZE", 1024, own.max_parameter_size)?,
        max_global_variable_size: reader.size(
            "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE",
            u64::from(is_2) << 16,
            own.max_global_variable_size,
        )?,
        printf_buffer_size: reader.size("CL_DEVICE_PRINTF_BUFFER_SIZE", 1 << 20, own.printf_buffer_size)?,
        max_pipe_packet_size: reader.count("CL_DEVICE_PIPE_MAX_PACKET_SIZE", 1024, own.max_pipe_packet_size)?,
        on_device_queue_size: reader.count(
            "CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE",
            256 << 10,
            own.on_device_queue_size,
        )?,
        base_alignment: own.base_alignment.max(alignment / 8),
        max_work_group_size: group,
        max_work_item_sizes: reader.work_item_sizes(group, own.max_work_item_sizes)?,
        images: reader.images(own.images, version)?,
        ..own.clone()
    };
    let dropped = language::narrow(&mut description, report)?;
    reader.sub_groups(&mut description)?;
    description.answers = reader.answers(&description)?;
    if let Some(bits) = report.number("CL_DEVICE_ADDRESS_BITS")?.filter(|&bits| bits != u64::from(usize::BITS)) {
        reader.shortfalls.push(format!("CL_DEVICE_ADDRESS_BITS is {}, not {bits}", usize::BITS));
    }
    let flushes_denormals = report.number("CL_DEVICE_SINGLE_FP_CONFIG")?.is_some_and(|it| it & CL_FP_DENORM == 0);
    reader.shortfalls.extend(dropped.into_iter().map(|name| format!("no {name}")));
    Ok(Described { description, flushes_denormals, shortfalls: reader.shortfalls })
}
