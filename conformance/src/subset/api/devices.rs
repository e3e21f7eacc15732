//! Platforms, devices, contexts and queues.

use anyhow::{Result, ensure};
use opencl_sys::*;

use crate::client::{Context, Info, Object, Range, Session};
use crate::subset::{Check, require};

pub fn checks() -> Vec<Check> {
    checks![
        version_strings,
        platform_extensions,
        minimum_limits,
        query_rules,
        contexts_and_queues,
        reference_counts,
        sub_devices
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
    require(device.info_text(CL_DEVICE_PROFILE)? == "FULL_PROFILE", "full profile")?;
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
    refuses!(device.info::<u32>(CL_DEVICE_TYPE), CL_INVALID_VALUE);
    refuses!(device.info::<u64>(CL_PLATFORM_NAME), CL_INVALID_VALUE);
    refuses!(platform.info::<u8>(CL_PLATFORM_VERSION), CL_INVALID_VALUE);
    refuses!(platform.first_device(0), CL_INVALID_DEVICE_TYPE);
    Ok(())
}

fn contexts_and_queues(Session { context, device, .. }: &Session) -> Result<()> {
    same!(context.info_list::<usize>(CL_CONTEXT_DEVICES)?, [device.raw() as usize]);
    same!(context.info_into(CL_CONTEXT_PROPERTIES, &mut [])?, 0);
    refuses!(Context::new(&[]), CL_INVALID_VALUE);
    let queue = context.queue(device, CL_QUEUE_PROFILING_ENABLE)?;
    same!(queue.info::<u64>(CL_QUEUE_PROPERTIES)?, CL_QUEUE_PROFILING_ENABLE);
    same!(queue.info::<usize>(CL_QUEUE_CONTEXT)?, context.raw() as usize);
    refuses!(context.queue(device, 1 << 20), CL_INVALID_VALUE);
    Ok(())
}

fn reference_counts(session: &Session) -> Result<()> {
    fn counts<T: Clone + Info>(object: T, query: u32) -> Result<[u32; 3]> {
        let (first, copy) = (object.info(query)?, object.clone());
        let retained = object.info(query)?;
        drop(copy);
        Ok([first, retained, object.info(query)?])
    }
    let (context, source) = (&session.context, "kernel void k() {}");
    same!(counts(Context::new(&[&session.device])?, CL_CONTEXT_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.queue(&session.device, 0)?, CL_QUEUE_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.buffer(0, 4)?, CL_MEM_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.program(source)?, CL_PROGRAM_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(session.build(source, "")?.kernel("k")?, CL_KERNEL_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.user_event()?, CL_EVENT_REFERENCE_COUNT)?, [1, 2, 1]);
    Ok(())
}

fn sub_devices(session: &Session) -> Result<()> {
    let ways = session.device.info_list::<cl_device_partition_property>(CL_DEVICE_PARTITION_PROPERTIES)?;
    require(ways.contains(&CL_DEVICE_PARTITION_EQUALLY), "equal partitions")?;
    let parts = session.device.partition_equally(1)?;
    same!(parts.len(), session.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize);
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
