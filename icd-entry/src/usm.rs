//! `cl_intel_unified_shared_memory`. Its kernel arguments are set as SVM pointers are.

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::device::Device;
use oxcl_frontend::ensure;
use oxcl_frontend::error::{Error, Result};

use crate::abi::{Handle, In, Out};
use crate::call::{growing, query, status};
use crate::queue::commands;

fn allocated<F: FnOnce() -> Result<usize>>(errcode: Out<cl_int>, allocate: F) -> usize {
    let mut address = 0;
    // These calls have no code of their own for a full device.
    let in_own_terms = |error: Error| match error.code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE => Error { code: CL_OUT_OF_RESOURCES, ..error },
        _ => error,
    };
    errcode.set(growing(|| allocate().map(|allocated| address = allocated).map_err(in_own_terms)));
    address
}

pub extern "C" fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: In<u64>,
    size: usize,
    alignment: cl_uint,
    errcode: Out<cl_int>,
) -> usize {
    let (list, alignment) = (properties.properties(), alignment as usize);
    allocated(errcode, || context.get()?.allocate_usm(CL_MEM_TYPE_HOST_INTEL, None, list, size, alignment))
}

pub extern "C" fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    size: usize,
    alignment: cl_uint,
    errcode: Out<cl_int>,
) -> usize {
    let (kind, list, alignment) = (CL_MEM_TYPE_DEVICE_INTEL, properties.properties(), alignment as usize);
    allocated(errcode, || context.get()?.allocate_usm(kind, Some(device.get()?), list, size, alignment))
}

pub extern "C" fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    size: usize,
    alignment: cl_uint,
    errcode: Out<cl_int>,
) -> usize {
    let (kind, list, alignment) = (CL_MEM_TYPE_SHARED_INTEL, properties.properties(), alignment as usize);
    allocated(errcode, || context.get()?.allocate_usm(kind, device.optional()?, list, size, alignment))
}

pub extern "C" fn clMemFreeINTEL(context: Handle<Context>, address: usize) -> cl_int {
    status(|| context.get()?.free_usm(address, false))
}

pub extern "C" fn clMemBlockingFreeINTEL(context: Handle<Context>, address: usize) -> cl_int {
    status(|| context.get()?.free_usm(address, true))
}

pub extern "C" fn clGetMemAllocInfoINTEL(
    context: Handle<Context>,
    address: usize,
    name: cl_mem_info_intel,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || context.get()?.usm_info(address, name))
}

commands! {
    clEnqueueMemcpyINTEL(blocking: cl_bool, to: usize, from: usize, size: usize)
    => CL_COMMAND_MEMCPY_INTEL, blocking, |command| {
        // SAFETY: the client keeps its memory valid until the command ends.
        unsafe { command.copy_svm(from, to, size) }
    };

    clEnqueueMemFillINTEL(address: usize, pattern: In<u8>, pattern_size: usize, size: usize)
    => CL_COMMAND_MEMFILL_INTEL, CL_FALSE, |command| {
        // SAFETY: as above.
        unsafe { command.fill_svm(address, pattern.slice(pattern_size), size) }
    };

    clEnqueueMemsetINTEL(address: usize, byte: cl_int, size: usize) => CL_COMMAND_MEMFILL_INTEL, CL_FALSE, |command| {
        // SAFETY: as above.
        unsafe { command.fill_svm(address, &[byte as u8], size) }
    };

    clEnqueueMigrateMemINTEL(address: usize, size: usize, flags: cl_mem_migration_flags)
    => CL_COMMAND_MIGRATEMEM_INTEL, CL_FALSE, |command| command.migrate_svm(&[address], &[size], flags);

    clEnqueueMemAdviseINTEL(address: usize, size: usize, advice: cl_uint)
    => CL_COMMAND_MEMADVISE_INTEL, CL_FALSE, |command| {
        ensure!(advice == 0, CL_INVALID_VALUE, "the extension defines no advice {advice:#x}");
        command.migrate_svm(&[address], &[size], 0)
    };
}
