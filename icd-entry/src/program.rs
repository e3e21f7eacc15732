//! Programs.

use std::ffi::c_char;

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::device::Device;
use oxcl_frontend::error::Result;
use oxcl_frontend::program::{BuildRequest, Program};
use oxcl_frontend::{ensure, error};
use oxcl_os::sanitizer::call_client;

use crate::abi::{Handle, In, Out, UserData};
use crate::call::{check_room, create, growing, query, status};

type BuildCallback = Option<extern "C" fn(Handle<Program>, UserData)>;

pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
    errcode: Out<cl_int>,
) -> Handle<Program> {
    create(errcode, || {
        let context = context.get()?;
        let strings = strings.list(count, "strings")?;
        ensure!(count > 0, CL_INVALID_VALUE, "count is 0");
        ensure!(strings.iter().all(|string| !string.is_null()), CL_INVALID_VALUE, "an entry of strings is null");
        let part = |(index, string): (usize, &In<c_char>)| match lengths.at(index) {
            None | Some(0) => string.c_string(),
            Some(length) => string.cast().slice(length),
        };
        Program::with_source(context, &strings.iter().enumerate().map(part).collect::<Vec<_>>())
    })
}

pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: In<u8>,
    length: usize,
    errcode: Out<cl_int>,
) -> Handle<Program> {
    create(errcode, || Program::with_il(context.get()?, il.slice(length)))
}

pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    binary_status: Out<cl_int>,
    errcode: Out<cl_int>,
) -> Handle<Program> {
    create(errcode, || {
        let (context, devices) = (context.get()?, devices.objects(count, "device_list")?);
        let parts = std::iter::zip(binaries.list(count, "binaries")?, lengths.list(count, "lengths")?);
        let binaries: Vec<_> = parts.map(|(binary, &length)| binary.slice(length)).collect();
        Program::with_binaries(context, devices, &binaries, |index, status| binary_status.set_at(index, status))
    })
}

pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    _names: In<c_char>,
    errcode: Out<cl_int>,
) -> Handle<Program> {
    create(errcode, || {
        let context = context.get()?;
        devices.objects(count, "device_list")?.iter().try_for_each(|device| context.check_device(device))?;
        Err(error!(CL_INVALID_VALUE, "the device has no built-in kernels"))
    })
}

fn with_request<T>(
    (count, devices): (cl_uint, In<Handle<Device>>),
    options: In<c_char>,
    (notify, user_data): (BuildCallback, UserData),
    body: impl FnOnce(&BuildRequest) -> Result<T>,
) -> Result<T> {
    let devices = devices.objects(count, "device_list")?;
    user_data.check_has(notify)?;
    let notify = |program: &Program| {
        notify.into_iter().for_each(|notify| call_client(|| notify(Handle::of(program), user_data)))
    };
    body(&BuildRequest { devices, options: &options.text(), notify: &notify })
}

pub extern "C" fn clBuildProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    notify: BuildCallback,
    user_data: UserData,
) -> cl_int {
    growing(|| {
        // The callback, or another thread, may release the client's last reference.
        let program = program.get()?.share();
        with_request((count, devices), options, (notify, user_data), |request| program.build(request))
    })
}

pub extern "C" fn clCompileProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: In<In<c_char>>,
    notify: BuildCallback,
    user_data: UserData,
) -> cl_int {
    growing(|| {
        let program = program.get()?.share();
        let names = header_names.list(header_count, "header_include_names")?;
        ensure!(names.iter().all(|name| !name.is_null()), CL_INVALID_VALUE, "a header's name is null");
        let names: Vec<_> = names.iter().map(|name| name.text()).collect();
        let headers = headers.objects(header_count, "input_headers")?;
        let headers: Vec<_> = std::iter::zip(&names, headers).map(|(name, &header)| (name.as_ref(), header)).collect();
        with_request((count, devices), options, (notify, user_data), |request| program.compile(request, &headers))
    })
}

pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    notify: BuildCallback,
    user_data: UserData,
    errcode: Out<cl_int>,
) -> Handle<Program> {
    let mut linked = Handle::default();
    errcode.set(growing(|| {
        let (context, inputs) = (context.get()?, inputs.objects(input_count, "input_programs")?);
        with_request((count, devices), options, (notify, user_data), |request| {
            Program::link(context, request, inputs, |program| linked = Handle::give(program))
        })
    }));
    linked
}

pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| program.get()?.specialize(id, value.slice(size)))
}

pub extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    if name != CL_PROGRAM_BINARIES {
        return query(size, value, size_ret, || program.get()?.info(name));
    }
    // This query alone reads `value`: it holds where to write each binary.
    status(|| {
        let binaries = program.get()?.binaries();
        let needed = binaries.len() * size_of::<usize>();
        check_room(size, value, needed)?;
        for (index, binary) in binaries.iter().enumerate() {
            if let (Some(binary), Some(target)) = (binary, value.as_in::<Out<u8>>().at(index)) {
                target.set_all(binary.binary());
            }
        }
        size_ret.set(needed);
        Ok(())
    })
}

pub extern "C" fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || program.get()?.build_info(device.get()?, name))
}
