//! Command queues, and the commands that only order others.

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::device::Device;
use oxcl_frontend::ensure;
use oxcl_frontend::error::Error;
use oxcl_frontend::event::Event;
use oxcl_frontend::queue::{Command, Enqueued, Queue};

use crate::abi::{Handle, In, Out};
use crate::call::{create, query, status, status_of};
use crate::reserve;

/// The three arguments that end an enqueuing call.
#[derive(Clone, Copy)]
pub struct Events(pub cl_uint, pub In<Handle<Event>>, pub Out<Handle<Event>>);

#[inline]
pub fn enqueue<F: FnOnce(Command) -> Enqueued>(
    queue: Handle<Queue>,
    command_type: cl_command_type,
    blocking: cl_bool,
    events: Events,
    body: F,
) -> cl_int {
    status_of::<F>(|| submit(queue.get()?, command_type, blocking, events, body))
}

#[inline]
pub fn submit(
    queue: &Queue,
    command_type: cl_command_type,
    blocking: cl_bool,
    Events(count, waits, event): Events,
    body: impl FnOnce(Command) -> Enqueued,
) -> Result<(), Error> {
    queue.on_host()?;
    let waits =
        waits.objects(count, "event_wait_list").map_err(|error| Error { code: CL_INVALID_EVENT_WAIT_LIST, ..error })?;
    let (blocking, wants_event) = (blocking != CL_FALSE, !event.is_null());
    // However full the memory is, the client can still fetch its results.
    if !blocking || wants_event {
        reserve::check()?;
    }
    let created = body(Command { queue, command_type, waits, blocking, wants_event, recorder: None })?;
    if let Some(created) = created.filter(|_| wants_event) {
        event.set(Handle::give(created));
    }
    Ok(())
}

/// Defines enqueuing calls, which start with a queue and end with a wait list and an event.
/// `Name(arguments) => TYPE, blocking, |command| body;`
macro_rules! commands {
    ($($name:ident($($argument:ident: $type:ty),* $(,)?) => $command_type:expr, $blocking:expr, $body:expr;)*) => {$(
        pub extern "C" fn $name(
            queue: $crate::abi::Handle<oxcl_frontend::queue::Queue>,
            $($argument: $type,)*
            wait_count: cl_uint,
            waits: $crate::abi::In<$crate::abi::Handle<oxcl_frontend::event::Event>>,
            event: $crate::abi::Out<$crate::abi::Handle<oxcl_frontend::event::Event>>,
        ) -> cl_int {
            $crate::queue::enqueue(queue, $command_type, $blocking, $crate::queue::Events(wait_count, waits, event), $body)
        }
    )*};
}
pub(crate) use commands;

pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
    errcode: Out<cl_int>,
) -> Handle<Queue> {
    create(errcode, || Queue::new(context.get()?, device.get()?, properties))
}

pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    errcode: Out<cl_int>,
) -> Handle<Queue> {
    create(errcode, || Queue::with_properties(context.get()?, device.get()?, properties.properties()))
}

pub extern "C" fn clGetCommandQueueInfo(
    queue: Handle<Queue>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || queue.get()?.info(name))
}

pub extern "C" fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    properties: u64,
    enable: cl_bool,
    old: Out<u64>,
) -> cl_int {
    status(|| queue.get()?.set_properties(properties, enable != CL_FALSE).map(|previous| old.set(previous)))
}

pub extern "C" fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    queue: Handle<Queue>,
) -> cl_int {
    status(|| {
        let (context, device) = (context.get()?, device.get()?);
        queue.get()?.make_default(context, device)
    })
}

pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    status(|| queue.get()?.on_host().map(Queue::flush))
}

pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    status(|| queue.get()?.on_host()?.finish())
}

commands! {
    clEnqueueMarkerWithWaitList() => CL_COMMAND_MARKER, CL_FALSE, |command| command.synchronize();
    clEnqueueBarrierWithWaitList() => CL_COMMAND_BARRIER, CL_FALSE, |command| command.synchronize();
}

pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> cl_int {
    enqueue(queue, CL_COMMAND_MARKER, CL_FALSE, Events(0, In::NULL, event), |command| {
        ensure!(command.wants_event, CL_INVALID_VALUE, "event is null");
        command.synchronize()
    })
}

pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    clEnqueueBarrierWithWaitList(queue, 0, In::NULL, Out::NULL)
}

pub extern "C" fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    enqueue(queue, CL_COMMAND_BARRIER, CL_FALSE, Events(0, In::NULL, Out::NULL), |command| {
        ensure!(count > 0, CL_INVALID_VALUE, "num_events is 0");
        Command { waits: events.objects(count, "event_list")?, ..command }.synchronize()
    })
}
