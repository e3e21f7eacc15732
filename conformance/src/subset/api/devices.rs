//! Platforms, devices, contexts and queues.

use anyhow::{Result, ensure};
use opencl_sys::*;

use crate::client::{Context, Info, Object, Range, Session};
use crate::subset::Check;
use crate::support::{require, version};

pub const UNKNOWN_QUEUE_PROPERTY: u64 = 1 << 20;

pub fn checks() -> Vec<Check> {
    checks![
        version_strings: DEVICES "a version is `OpenCL` or `OpenCL C`, a space, MAJOR.MINOR and a space",
        platform_extensions: PLATFORMS "a platform lists each extension that all its devices have",
        minimum_limits: DEVICES "no limit is under the full profile's minimum",
        query_rules: DEVICES "a query gives its answer's size, and a string ends in a NUL",
        contexts_and_queues: CONTEXTS "a context and its queues report what they were made with",
        retained_objects: RELEASING_MEMORY "an object lives until each of its references is released",
        sub_devices: PARTITIONS "an equal partition gives as many sub-devices as fit, and each runs kernels",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        short_device_answer: DEVICES "too little room for the answer" => CL_INVALID_VALUE,
            session.device.info::<u32>(CL_DEVICE_TYPE);
        unknown_device_query: DEVICES "an unknown query" => CL_INVALID_VALUE,
            session.device.info::<u64>(CL_PLATFORM_NAME);
        short_platform_answer: PLATFORMS "too little room for the answer" => CL_INVALID_VALUE,
            session.platform.info::<u8>(CL_PLATFORM_VERSION);
        context_without_devices: CONTEXTS "an empty list of devices" => CL_INVALID_VALUE, Context::new(&[]);
        unknown_queue_property: QUEUES "an unknown property" => CL_INVALID_VALUE | CL_INVALID_QUEUE_PROPERTIES,
            session.context.queue(&session.device, UNKNOWN_QUEUE_PROPERTY);
    ]
}

fn version_strings(session: &Session) -> Result<()> {
    for (text, prefix) in [
        (session.platform.info_text(CL_PLATFORM_VERSION)?, "OpenCL "),
        (session.device.info_text(CL_DEVICE_VERSION)?, "OpenCL "),
        (session.device.info_text(CL_DEVICE_OPENCL_C_VERSION)?, "OpenCL C "),
    ] {
        let rest = text.strip_prefix(prefix).map(str::as_bytes);
        ensure!(matches!(rest, Some([b'1'..=b'9', b'.', b'0'..=b'9', b' ', ..])), "malformed version {text:?}");
    }
    Ok(())
}

fn platform_extensions(Session { platform, device, .. }: &Session) -> Result<()> {
    // What a platform with several devices leaves out depends on the others.
    let kinds = [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR];
    require(kinds.into_iter().filter(|&kind| platform.first_device(kind).is_ok()).count() == 1, "devices of one type")?;
    let listed = platform.info_text(CL_PLATFORM_EXTENSIONS)?;
    for name in device.info_text(CL_DEVICE_EXTENSIONS)?.split_whitespace() {
        ensure!(listed.split(' ').any(|listed| listed == name), "the platform does not list {name}");
    }
    Ok(())
}

fn minimum_limits(Session { device, .. }: &Session) -> Result<()> {
    let limits = [
        ("compute units", device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?.into(), 1),
        ("dimensions", device.info::<u32>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?.into(), 3),
        ("base alignment", device.info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)?.into(), 1024),
        ("constant arguments", device.info::<u32>(CL_DEVICE_MAX_CONSTANT_ARGS)?.into(), 8),
        ("parameter size", device.info::<u64>(CL_DEVICE_MAX_PARAMETER_SIZE)?, 1024),
        ("constant buffer size", device.info(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?, 64 << 10),
        ("local memory", device.info(CL_DEVICE_LOCAL_MEM_SIZE)?, 32 << 10),
        ("printf buffer", device.info(CL_DEVICE_PRINTF_BUFFER_SIZE)?, 1 << 20),
        ("allocation size", device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?, 32 << 20),
    ];
    for (name, value, least) in limits {
        ensure!(value >= least, "{name}: {value} is under {least}");
    }
    Ok(())
}

fn query_rules(Session { platform, device, .. }: &Session) -> Result<()> {
    same!(device.info_into(CL_DEVICE_TYPE, &mut [0; 64])?, 8);
    same!(device.info_list::<u8>(CL_DEVICE_NAME)?.pop(), Some(0));
    same!(device.info::<usize>(CL_DEVICE_PLATFORM)?, platform.raw() as usize);
    Ok(())
}

fn contexts_and_queues(session @ Session { context, device, .. }: &Session) -> Result<()> {
    same!(context.info_list::<usize>(CL_CONTEXT_DEVICES)?, [device.raw() as usize]);
    // Before 3.0, a list may have its terminator alone.
    let properties = context.info_list::<usize>(CL_CONTEXT_PROPERTIES)?;
    ensure!(properties.is_empty() || (properties == [0] && version(session)? < [3, 0]), "properties {properties:?}");
    let queue = context.queue(device, CL_QUEUE_PROFILING_ENABLE)?;
    same!(queue.info::<u64>(CL_QUEUE_PROPERTIES)?, CL_QUEUE_PROFILING_ENABLE);
    same!(queue.info::<usize>(CL_QUEUE_CONTEXT)?, context.raw() as usize);
    Ok(())
}

fn retained_objects(session: &Session) -> Result<()> {
    let first = session.buffer(&[7])?;
    let second = first.clone();
    drop(first);
    same!(session.read::<i32>(&second)?, [7]);
    Ok(())
}

fn sub_devices(session: &Session) -> Result<()> {
    let ways = session.device.info_list::<cl_device_partition_property>(CL_DEVICE_PARTITION_PROPERTIES)?;
    require(ways.contains(&CL_DEVICE_PARTITION_EQUALLY), "equal partitions")?;
    let parts = session.device.partition_equally(1)?;
    let [units, most] = [CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_PARTITION_MAX_SUB_DEVICES]
        .map(|query| session.device.info::<u32>(query));
    same!(parts.len(), units?.min(most?) as usize);
    same!(parts[0].info::<usize>(CL_DEVICE_PARENT_DEVICE)?, session.device.raw() as usize);
    let context = Context::new(&parts.iter().collect::<Vec<_>>())?;
    let (program, total) =
        (context.program("kernel void k(global int* n) { atomic_inc(n); }")?, context.buffer_from(0, &[0])?);
    program.build("")?;
    let kernel = program.kernel("k")?;
    kernel.set_arg(0, &total)?;
    for (part, runs) in parts.iter().zip(1..) {
        let queue = context.queue(part, 0)?;
        queue.launch(&kernel, &Range::items(100), &[])?;
        same!(queue.read::<i32>(&total, 0, 1)?, [100 * runs]);
    }
    Ok(())
}
