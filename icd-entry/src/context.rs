//! Contexts.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use opencl_sys::*;
use oxcl_frontend::backend::Version;
use oxcl_frontend::context::{Context, Notify};
use oxcl_frontend::device::Device;
use oxcl_frontend::error::Result;
use oxcl_os::sanitizer::call_client;

use crate::abi::{Handle, In, Out, UserData};
use crate::call::{DestructorCallback, add_destructor, create, query, status};
use crate::platform::{PLATFORM, device_of_type};

type ErrorCallback = Option<extern "C" fn(*const c_char, *const u8, usize, UserData)>;

fn new_context(
    properties: In<u64>,
    devices: &[&Device],
    notify: ErrorCallback,
    user_data: UserData,
) -> Result<Arc<Context>> {
    user_data.check_has(notify)?;
    let notify = notify.map(|notify| -> Notify {
        Box::new(move |message| {
            let message = CString::new(message).unwrap_or_default();
            call_client(|| notify(message.as_ptr(), std::ptr::null(), 0, user_data))
        })
    });
    Context::new(&PLATFORM, properties.properties(), devices, notify)
}

pub extern "C" fn clCreateContext(
    properties: In<u64>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: ErrorCallback,
    user_data: UserData,
    errcode: Out<cl_int>,
) -> Handle<Context> {
    create(errcode, || new_context(properties, devices.objects(count, "devices")?, notify, user_data))
}

pub extern "C" fn clCreateContextFromType(
    properties: In<u64>,
    device_type: cl_device_type,
    notify: ErrorCallback,
    user_data: UserData,
    errcode: Out<cl_int>,
) -> Handle<Context> {
    create(errcode, || new_context(properties, &[device_of_type(&PLATFORM, device_type)?], notify, user_data))
}

pub extern "C" fn clGetContextInfo(
    context: Handle<Context>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || context.get()?.info(name))
}

pub extern "C" fn clSetContextDestructorCallback(
    context: Handle<Context>,
    notify: DestructorCallback,
    user_data: UserData,
) -> cl_int {
    status(|| {
        context.get()?.check_version(Version(3, 0, 0))?;
        add_destructor(&context.get()?.destructors, notify, user_data)
    })
}
