//! Events.

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::event::Event;
use oxcl_frontend::require;
use oxcl_os::sanitizer::call_client;

use crate::abi::{Handle, In, Out, UserData};
use crate::call::{create, query, status};

pub extern "C" fn clCreateUserEvent(context: Handle<Context>, errcode: Out<cl_int>) -> Handle<Event> {
    create(errcode, || context.get().map(Event::user))
}

pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, execution_status: cl_int) -> cl_int {
    status(|| event.get()?.share().set_user_status(execution_status))
}

pub extern "C" fn clWaitForEvents(count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    status(|| Event::wait_for_all(events.objects(count, "event_list")?))
}

pub extern "C" fn clSetEventCallback(
    event: Handle<Event>,
    wanted: cl_int,
    notify: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let event = event.get()?.share();
        let notify = require!(notify, CL_INVALID_VALUE, "pfn_notify is null");
        event.add_callback(
            wanted,
            Box::new(move |event, reached| call_client(|| notify(Handle::of(event), reached, user_data))),
        )
    })
}

pub extern "C" fn clGetEventInfo(
    event: Handle<Event>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || event.get()?.info(name))
}

pub extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || event.get()?.profiling_info(name))
}
