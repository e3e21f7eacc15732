//! Shared virtual memory.

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::queue::Queue;
use oxcl_os::sanitizer::call_client;

use crate::abi::{Handle, In, UserData};
use crate::call::{growing, status};
use crate::queue::commands;

pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    let mut address = 0;
    growing(|| context.get()?.allocate_svm(flags, size, alignment as usize).map(|allocated| address = allocated));
    address
}

pub extern "C" fn clSVMFree(context: Handle<Context>, address: usize) {
    status(|| context.get()?.free_svm(address));
}

type FreeCallback = Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>;

commands! {
    clEnqueueSVMFree(count: cl_uint, pointers: In<usize>, free: FreeCallback, user_data: UserData)
    => CL_COMMAND_SVM_FREE, CL_FALSE, |command| {
        let mut pointers = pointers.list(count, "svm_pointers")?.to_vec();
        let Some(free) = free else { return command.free_svm(pointers) };
        let queue = command.queue.share();
        command.call(&[], move || call_client(|| free(Handle::of(&queue), count, pointers.as_mut_ptr(), user_data)))
    };

    clEnqueueSVMMemcpy(blocking: cl_bool, to: usize, from: usize, size: usize)
    => CL_COMMAND_SVM_MEMCPY, blocking, |command| {
        // SAFETY: the client keeps its memory valid until the command ends.
        unsafe { command.copy_svm(from, to, size) }
    };

    clEnqueueSVMMemFill(address: usize, pattern: In<u8>, pattern_size: usize, size: usize)
    => CL_COMMAND_SVM_MEMFILL, CL_FALSE, |command| {
        // SAFETY: as above.
        unsafe { command.fill_svm(address, pattern.slice(pattern_size), size) }
    };

    clEnqueueSVMMap(blocking: cl_bool, flags: cl_map_flags, address: usize, size: usize)
    => CL_COMMAND_SVM_MAP, blocking, |command| command.map_svm(flags, address, size);

    clEnqueueSVMUnmap(address: usize) => CL_COMMAND_SVM_UNMAP, CL_FALSE, |command| command.unmap_svm(address);

    clEnqueueSVMMigrateMem(count: cl_uint, pointers: In<usize>, sizes: In<usize>, flags: cl_mem_migration_flags)
    => CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, |command| {
        command.migrate_svm(pointers.list(count, "svm_pointers")?, sizes.slice(count as usize), flags)
    };
}
