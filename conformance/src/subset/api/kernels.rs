//! Kernels, their arguments and their launches.

use anyhow::{Result, ensure};
use opencl_sys::*;

use super::programs::EMPTY;
use crate::client::{self, Event, Info, Kernel, Object, Range, Session};
use crate::subset::Check;
use crate::support::require_groups_of;

pub fn checks() -> Vec<Check> {
    checks![
        argument_info: KERNEL_QUERIES "a kernel reports its arguments' names, types and qualifiers",
        arguments_are_captured: ARGUMENTS "a launch has the arguments that were set when it was enqueued",
        required_group_size: LAUNCHES "a kernel runs in groups of the size that it requires",
        work_item_functions: WORK_ITEMS "ids and sizes follow the launch, and are 0 and 1 beyond its dimensions",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        argument_index: ARGUMENTS "an index past the last argument" => CL_INVALID_ARG_INDEX,
            mixed(session)?.set_arg(4, &0);
        buffer_argument_size: ARGUMENTS "a buffer with another size than a handle's" => CL_INVALID_ARG_SIZE, {
            let buffer = session.buffer(&[0; 4])?;
            mixed(session)?.set_arg(0, &&[buffer.raw() as usize, 0][..])
        };
        value_argument_size: ARGUMENTS "a value with another size than its type's" => CL_INVALID_ARG_SIZE,
            mixed(session)?.set_arg(3, &&[0; 3][..]);
        unset_arguments: LAUNCHES "an argument that is not set" => CL_INVALID_KERNEL_ARGS, {
            let (kernel, buffer) = (mixed(session)?, session.buffer(&[0; 4])?);
            kernel.set_arg(0, &buffer)?;
            session.queue.launch(&kernel, &Range::groups(&[4], &[4]), &[])
        };
        too_many_dimensions: LAUNCHES "a range of more dimensions than the device has" => CL_INVALID_WORK_DIMENSION, {
            let most: u32 = session.device.info(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?;
            launch_empty(session, &Range::groups(&vec![1; most as usize + 1], &[]))?
        };
        uneven_groups: LAUNCHES "in OpenCL C 1.2, a group that does not divide the range" => CL_INVALID_WORK_GROUP_SIZE,
            launch_empty(session, &Range::groups(&[7], &[2]))?;
        huge_groups: LAUNCHES "a group over the limits" => CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE, {
            let most: usize = session.device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
            launch_empty(session, &Range::groups(&[most, 2], &[most, 2]))?
        };
        other_group_size: LAUNCHES "another group size than the required one" => CL_INVALID_WORK_GROUP_SIZE,
            session.run(&session.build(PAIRS, "")?, "k", &[&session.buffer(&[0])?], &Range::groups(&[4], &[4]));
        wrapping_offset: LAUNCHES "an overflowing sum of offset and size" => CL_INVALID_GLOBAL_OFFSET,
            launch_empty(session, &Range { offset: vec![usize::MAX], ..Range::items(2) })?;
    ]
}

const MIXED: &str = "kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void k(global float4* restrict out, constant uint* table, local int* scratch, int3 v) { *out = *table + v.z; }";

const PAIRS: &str = "kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void k(global int* out) { atomic_add(out, (int)get_local_size(0)); }";

/// A kernel that takes two buffers, local memory and an `int3`.
pub fn mixed(session: &Session) -> Result<Kernel> {
    Ok(session.build(MIXED, "")?.kernel("k")?)
}

/// The inner result is the launch's own.
pub fn launch_empty(session: &Session, range: &Range) -> Result<client::Result<Event>> {
    Ok(session.queue.launch(&session.build(EMPTY, "")?.kernel("k")?, range, &[]))
}

fn argument_info(session: &Session) -> Result<()> {
    let kernel = session.build(MIXED, "-cl-kernel-arg-info")?.kernel("k")?;
    same!(kernel.info::<u32>(CL_KERNEL_NUM_ARGS)?, 4);
    same!(kernel.group_info(&session.device).info::<[usize; 3]>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?, [4, 1, 1]);
    let expected = [
        ("out", "float4*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_RESTRICT),
        ("table", "uint*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST),
        ("scratch", "int*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_NONE),
        ("v", "int3", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
    ];
    for (index, (name, ty, space, qualifiers)) in (0..).zip(expected) {
        let arg = kernel.arg_info(index);
        same!(arg.info_text(CL_KERNEL_ARG_NAME)?, name);
        same!(arg.info_text(CL_KERNEL_ARG_TYPE_NAME)?, ty);
        same!(arg.info::<u32>(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?, space);
        same!(arg.info::<u64>(CL_KERNEL_ARG_TYPE_QUALIFIER)?, u64::from(qualifiers));
    }
    Ok(())
}

fn arguments_are_captured(session: &Session) -> Result<()> {
    launch_behind_an_event(session, |kernel| kernel)
}

/// Enqueues launches with different arguments. What `meanwhile` gives is kept until they are let go.
pub fn launch_behind_an_event<T>(session: &Session, meanwhile: impl FnOnce(Kernel) -> T) -> Result<()> {
    let kernel = session.build("kernel void k(global int* out, int i) { out[i] = i + 1; }", "")?.kernel("k")?;
    let (gate, out) = (session.context.user_event()?, session.buffer(&[0; 40])?);
    kernel.set_arg(0, &out)?;
    for index in 0..40 {
        kernel.set_arg(1, &index)?;
        session.queue.launch(&kernel, &Range::items(1), &[&gate])?;
    }
    let _kept = meanwhile(kernel);
    gate.set_status(CL_COMPLETE)?;
    same!(session.read::<i32>(&out)?, (1..=40).collect::<Vec<_>>());
    Ok(())
}

fn required_group_size(session: &Session) -> Result<()> {
    require_groups_of(session, 2)?;
    let (program, out) = (session.build(PAIRS, "")?, session.buffer(&[0])?);
    session.run(&program, "k", &[&out], &Range::groups(&[4], &[2]))?;
    same!(session.read::<i32>(&out)?, [8]);
    Ok(())
}

fn work_item_functions(session: &Session) -> Result<()> {
    let source = "kernel void k(global uint8* out) {
        size_t item = 0;
        for (int d = 2; d >= 0; d--) item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (uint d = 0; d < 4; d++)
            out[item * 4 + d] = (uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
                                        get_local_size(d), get_num_groups(d), get_global_offset(d), get_work_dim());
    }";
    require_groups_of(session, 7 * 2 * 3)?;
    let program = session.build(source, "")?;
    for dimensions in 1..=3 {
        let [global, local, offset] = [[21, 4, 6], [7, 2, 3], [5, 0, 100]].map(|list| list[..dimensions].to_vec());
        let (range, items) = (Range { global, local, offset }, [21, 84, 504][dimensions - 1]);
        let out = session.buffer(&vec![[0u32; 32]; items])?;
        session.run(&program, "k", &[&out], &range)?;
        for (mut item, answers) in session.read::<[[u32; 8]; 4]>(&out)?.into_iter().enumerate() {
            for (dimension, found) in answers.into_iter().enumerate() {
                let of = |list: &[usize], otherwise| list.get(dimension).copied().unwrap_or(otherwise);
                let (global, local, offset) = (of(&range.global, 1), of(&range.local, 1), of(&range.offset, 0));
                let id = item % global;
                item /= global;
                let expected = [id + offset, id % local, id / local, global, local, global / local, offset, dimensions];
                ensure!(
                    found.map(|value| value as usize) == expected,
                    "dimension {dimension}: {found:?}, not {expected:?}"
                );
            }
        }
    }
    Ok(())
}
