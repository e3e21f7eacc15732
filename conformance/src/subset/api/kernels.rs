//! Kernels, their arguments and their launches.

use anyhow::{Result, ensure};
use opencl_sys::*;

use crate::client::{Info, Local, Range, Session};
use crate::subset::Check;

pub fn checks() -> Vec<Check> {
    checks![argument_rules, argument_info, arguments_are_captured, range_rules, work_item_functions]
}

const MIXED: &str = "kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void k(global float4* restrict out, constant uint* table, local int* scratch, int3 v) { *out = *table + v.z; }";

fn argument_rules(session: &Session) -> Result<()> {
    let (kernel, buffer) = (session.build(MIXED, "")?.kernel("k")?, session.buffer(&[0; 4])?);
    refuses!(kernel.set_arg(4, &0), CL_INVALID_ARG_INDEX);
    refuses!(kernel.set_arg(0, &&[0u8; 3][..]), CL_INVALID_ARG_SIZE);
    refuses!(kernel.set_arg(2, &0), CL_INVALID_ARG_VALUE);
    refuses!(kernel.set_arg(3, &Local(16)), CL_INVALID_ARG_VALUE);
    refuses!(kernel.set_arg(3, &&[0; 3][..]), CL_INVALID_ARG_SIZE);
    kernel.set_arg(0, &buffer)?;
    refuses!(session.queue.launch(&kernel, &Range::groups(&[4], &[4]), &[]), CL_INVALID_KERNEL_ARGS);
    Ok(())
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
    let kernel = session.build("kernel void k(global int* out, int i) { out[i] = i + 1; }", "")?.kernel("k")?;
    let (gate, out) = (session.context.user_event()?, session.buffer(&[0; 40])?);
    kernel.set_arg(0, &out)?;
    for index in 0..40 {
        kernel.set_arg(1, &index)?;
        session.queue.launch(&kernel, &Range::items(1), &[&gate])?;
    }
    drop(kernel);
    gate.set_status(CL_COMPLETE)?;
    same!(session.read::<i32>(&out)?, (1..=40).collect::<Vec<_>>());
    Ok(())
}

fn range_rules(session: &Session) -> Result<()> {
    let program = session
        .build("kernel void loose() {} kernel __attribute__((reqd_work_group_size(2, 1, 1))) void two() {}", "")?;
    let run = |name, range| session.run(&program, name, &[], &range);
    let most: usize = session.device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    refuses!(run("loose", Range::default()), CL_INVALID_WORK_DIMENSION);
    refuses!(run("loose", Range::groups(&[7], &[2])), CL_INVALID_WORK_GROUP_SIZE);
    refuses!(
        run("loose", Range::groups(&[most, 2], &[most, 2])),
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE
    );
    refuses!(run("two", Range::groups(&[4], &[4])), CL_INVALID_WORK_GROUP_SIZE);
    refuses!(run("loose", Range { offset: vec![usize::MAX], ..Range::items(2) }), CL_INVALID_GLOBAL_OFFSET);
    Ok(run("two", Range::groups(&[4], &[2]))?)
}

fn work_item_functions(session: &Session) -> Result<()> {
    let source = "kernel void k(global uint8* out) {
        size_t item = 0;
        for (int d = 2; d >= 0; d--) item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (uint d = 0; d < 4; d++)
            out[item * 4 + d] = (uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
                                        get_local_size(d), get_num_groups(d), get_global_offset(d), get_work_dim());
    }";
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
