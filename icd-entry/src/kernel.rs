//! Kernels and their launches.

use std::ffi::c_char;

use opencl_sys::*;
use oxcl_frontend::backend::{AddressSpace, ParameterKind};
use oxcl_frontend::device::Device;
use oxcl_frontend::error::{Result, try_copy};
use oxcl_frontend::kernel::{ArgumentSlot, ArgumentValue, Kernel, RangeRequest};
use oxcl_frontend::mem::Mem;
use oxcl_frontend::program::Program;
use oxcl_frontend::queue::Queue;
use oxcl_frontend::sampler::Sampler;
use oxcl_frontend::{ensure, error, require};
use oxcl_os::sanitizer::call_client;

use crate::abi::{Handle, In, Out};
use crate::call::{create, query, quick_status, status};
use crate::queue::commands;

pub extern "C" fn clCreateKernel(program: Handle<Program>, name: In<c_char>, errcode: Out<cl_int>) -> Handle<Kernel> {
    create(errcode, || {
        let program = program.get()?;
        name.required("kernel_name")?;
        Kernel::new(program, &name.text())
    })
}

pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    capacity: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| kernels.give_all(capacity, count, Kernel::all(program.get()?)?))
}

pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, errcode: Out<cl_int>) -> Handle<Kernel> {
    create(errcode, || kernel.get()?.clone_for_client())
}

#[inline]
fn handle_argument<O>(size: usize, value: In<u8>) -> Result<Option<Handle<O>>> {
    ensure!(size == size_of::<Handle<O>>(), CL_INVALID_ARG_SIZE, "arg_size {size} is not the size of a handle");
    Ok(value.cast().at(0))
}

#[inline(always)]
fn set_object(slot: ArgumentSlot, size: usize, value: In<u8>) -> Result {
    let object = handle_argument::<Mem>(size, value)?.unwrap_or_default();
    slot.set(ArgumentValue::Mem(object.optional()?))
}

pub extern "C" fn clSetKernelArg(kernel: Handle<Kernel>, index: cl_uint, size: usize, value: In<u8>) -> cl_int {
    quick_status(|| set_argument(kernel.get()?, index, size, value))
}

#[inline(always)]
pub fn set_argument(kernel: &Kernel, index: cl_uint, size: usize, value: In<u8>) -> Result {
    let slot = kernel.argument(index as usize)?;
    match slot.kind {
        ParameterKind::Value(_) => {
            ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "arg_value is null for argument {index}");
            slot.set(ArgumentValue::Bytes(value.slice(size)))
        }
        ParameterKind::Pointer(AddressSpace::Global | AddressSpace::Constant) => set_object(slot, size, value),
        _ => set_rarer_argument(kernel, index as usize, size, value),
    }
}

/// With these kinds apart, the common ones need no table of jumps, which would take a quarter of their time.
#[inline(never)]
fn set_rarer_argument(kernel: &Kernel, index: usize, size: usize, value: In<u8>) -> Result {
    let slot = kernel.argument(index)?;
    match slot.kind {
        ParameterKind::Pointer(AddressSpace::Local) => {
            ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "arg_value is not null for local argument {index}");
            slot.set(ArgumentValue::Local(size))
        }
        ParameterKind::Sampler => {
            let sampler = handle_argument::<Sampler>(size, value)?;
            let sampler = require!(sampler, CL_INVALID_SAMPLER, "arg_value is null for argument {index}");
            slot.set(ArgumentValue::Sampler(sampler.get()?))
        }
        ParameterKind::Queue => {
            let queue = handle_argument::<Queue>(size, value)?.unwrap_or_default();
            let queue = require!(queue.get().ok(), CL_INVALID_DEVICE_QUEUE, "argument {index} is not a queue");
            slot.set(ArgumentValue::Queue(queue))
        }
        _ => set_object(slot, size, value),
    }
}

pub extern "C" fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    status(|| kernel.get()?.argument(index as usize)?.set(ArgumentValue::Svm(address)))
}

pub extern "C" fn clSetKernelArgDevicePointerEXT(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    status(|| {
        let slot = kernel.get()?.argument(index as usize)?;
        let is_pointer = matches!(slot.kind, ParameterKind::Pointer(AddressSpace::Global | AddressSpace::Constant));
        ensure!(is_pointer, CL_INVALID_ARG_INDEX, "argument {index} is not a pointer to global memory");
        slot.set(ArgumentValue::Svm(address))
    })
}

pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| kernel.get().and_then(|_| check_exec_info(name, size, value)))
}

/// Every kernel can reach all of the client's memory, so there is nothing to record.
pub fn check_exec_info(name: cl_kernel_exec_info, size: usize, value: In<u8>) -> Result {
    let size_fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            size.is_multiple_of(size_of::<usize>())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => size == size_of::<cl_bool>(),
        _ => return Err(error!(CL_INVALID_VALUE, "param_name {name:#x} is not valid")),
    };
    ensure!(size_fits, CL_INVALID_VALUE, "param_value_size {size} does not suit param_name");
    ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is null");
    Ok(())
}

pub extern "C" fn clGetKernelInfo(
    kernel: Handle<Kernel>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || kernel.get()?.info(name))
}

pub extern "C" fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || kernel.get()?.argument_info(index as usize, name))
}

pub extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || kernel.get()?.work_group_info(device.optional()?, name))
}

pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_uint,
    input_size: usize,
    input: In<usize>,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    const WORD: usize = size_of::<usize>();
    let input = input.slice(if input_size.is_multiple_of(WORD) { input_size / WORD } else { 0 });
    let dimensions = if value.is_null() { 3 } else { size / WORD };
    query(size, value, size_ret, || kernel.get()?.sub_group_info(device.optional()?, name, input, dimensions))
}

#[inline]
pub fn range_request<'a>(dimensions: cl_uint, arrays: [In<usize>; 3]) -> RangeRequest<'a> {
    let count = if dimensions <= 3 { dimensions as usize } else { 0 };
    let [offset, global, local] = arrays.map(|array| array.slice(count));
    RangeRequest { dimensions, offset, global, local }
}

pub extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggested: Out<usize>,
) -> cl_int {
    status(|| {
        let (queue, request) = (queue.get()?, range_request(dimensions, [offset, global, In::NULL]));
        let local = kernel.get()?.suggested_local_size(queue, request)?;
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        suggested.set_all(&local[..dimensions as usize]);
        Ok(())
    })
}

/// The client's block of arguments, aligned for any type, with each buffer's handle replaced by its address.
fn native_arguments(original: &[u8], buffers: &[&Mem], places: &[usize]) -> Result<Vec<u128>> {
    let mut bytes = try_copy(original)?;
    for (buffer, place) in std::iter::zip(buffers, places) {
        let rest = bytes.get_mut(place.wrapping_sub(original.as_ptr().addr())..);
        let slot = require!(rest.and_then(<[u8]>::first_chunk_mut), CL_INVALID_VALUE, "args_mem_loc is outside args");
        *slot = buffer.expose_buffer()?.to_ne_bytes();
    }
    bytes.resize(bytes.len().next_multiple_of(size_of::<u128>()), 0);
    Ok(bytes.as_chunks().0.iter().copied().map(u128::from_ne_bytes).collect())
}

commands! {
    clEnqueueNDRangeKernel(
        kernel: Handle<Kernel>, dimensions: cl_uint, offset: In<usize>, global: In<usize>, local: In<usize>,
    ) => CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, |command| {
        // SAFETY: the client answers for its kernel.
        unsafe { kernel.get()?.enqueue(command, range_request(dimensions, [offset, global, local])) }
    };

    clEnqueueTask(kernel: Handle<Kernel>) => CL_COMMAND_TASK, CL_FALSE, |command| {
        // SAFETY: as above.
        unsafe { kernel.get()?.enqueue(command, RangeRequest { dimensions: 1, offset: &[], global: &[1], local: &[1] }) }
    };

    clEnqueueNativeKernel(
        function: Option<extern "C" fn(*mut u128)>, arguments: In<u8>, size: usize, count: cl_uint,
        buffers: In<Handle<Mem>>, places: In<usize>,
    ) => CL_COMMAND_NATIVE_KERNEL, CL_FALSE, |command| {
        let function = require!(function, CL_INVALID_VALUE, "user_func is null");
        ensure!(arguments.is_null() == (size == 0), CL_INVALID_VALUE, "args does not agree with cb_args");
        let places = places.list(count, "args_mem_loc")?;
        let buffers = buffers.objects(count, "mem_list")?;
        let mut block = native_arguments(arguments.slice(size), buffers, places)?;
        command.call(buffers, move || {
            call_client(|| function(if size == 0 { std::ptr::null_mut() } else { block.as_mut_ptr() }));
        })
    };
}
