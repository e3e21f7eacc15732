//! The object model by itself, on a backend that is nothing like the CPU's.

mod backend;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::error::Result;
use oxcl_frontend::event::Event;
use oxcl_frontend::mem::{HostAccess, Mem, MemRequest};
use oxcl_frontend::platform::Platform;
use oxcl_frontend::queue::{Command, Queue, Rect};
use parking_lot::Mutex;

use crate::backend::Mock;

thread_local! {
    static OPENED: Cell<Option<&'static Mock>> = const { Cell::new(None) };
}

struct Session {
    mock: &'static Mock,
    platform: Arc<Platform>,
    context: Arc<Context>,
    queue: Arc<Queue>,
    notices: Arc<Mutex<Vec<String>>>,
}

impl Session {
    fn new() -> Self {
        let mock: &Mock = Box::leak(Box::default());
        OPENED.set(Some(mock));
        let platform = Platform::new(0, || OPENED.get().unwrap());
        let device = platform.device_of_type(CL_DEVICE_TYPE_ACCELERATOR).unwrap();
        let notices = Arc::new(Mutex::new(Vec::new()));
        let sink = notices.clone();
        let notify = Box::new(move |text: &str| sink.lock().push(text.to_owned()));
        let context = Context::new(&platform, &[], &[device], Some(notify)).unwrap();
        let queue = Queue::new(&context, device, 0).unwrap();
        Self { mock, platform, context, queue, notices }
    }

    fn command(&self, command_type: cl_command_type, blocking: bool) -> Command<'_> {
        Command { queue: &self.queue, command_type, waits: &[], blocking, wants_event: true, recorder: None }
    }

    fn buffer(&self, flags: cl_mem_flags, host: &'static mut [u8]) -> Result<Arc<Mem>> {
        let host_address = host.as_mut_ptr().expose_provenance();
        // SAFETY: the memory lives for ever, and is this long.
        unsafe { MemRequest { context: &self.context, properties: &[], flags, host_address }.create_buffer(host.len()) }
    }

    /// It holds 0, 1, 2 ... 31.
    fn counting_buffer(&self) -> Result<Arc<Mem>> {
        self.buffer(CL_MEM_COPY_HOST_PTR, Vec::from_iter(0..32).leak())
    }

    fn read<const N: usize>(&self, buffer: &Mem) -> Result<[u8; N]> {
        let (mut bytes, command) = ([0; N], self.command(CL_COMMAND_READ_BUFFER, true));
        // SAFETY: the call blocks.
        unsafe { command.transfer_buffer(HostAccess::Read, buffer, 0, N, bytes.as_mut_ptr().expose_provenance()) }?;
        Ok(bytes)
    }

    fn map(&self, buffer: &Mem) -> Result<*mut [u8; 4]> {
        let mut address = 0;
        self.command(CL_COMMAND_MAP_BUFFER, true).map_buffer(buffer, CL_MAP_READ | CL_MAP_WRITE, 4, 4, &mut address)?;
        Ok(std::ptr::with_exposed_provenance_mut(address))
    }
}

fn code<T>(outcome: Result<T>) -> cl_int {
    outcome.err().map_or(CL_SUCCESS, |error| error.code)
}

#[test]
fn transfers_reach_memory_that_the_host_cannot_address() {
    let session = Session::new();
    let [source, target] = [(); 2].map(|()| session.counting_buffer().unwrap());
    let part = source.sub_buffer(0, 16, 16).unwrap();
    session.command(CL_COMMAND_FILL_BUFFER, false).fill_buffer(&part, &[7, 9], 4, 4).unwrap();
    let [from, to] = [4, 3].map(|row_pitch| Rect { row_pitch, ..Rect::default() });
    let copy = session.command(CL_COMMAND_COPY_BUFFER_RECT, false);
    copy.copy_buffer_rect((&part, from), (&target, to), [2, 2, 1]).unwrap();
    assert_eq!(session.read(&target).unwrap(), [16, 17, 2, 7, 9, 5]);
}

#[test]
fn a_mapping_is_a_copy_that_the_unmap_sends_back() {
    let session = Session::new();
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        let buffer = session.buffer(flags, Vec::from_iter(0..8).leak()).unwrap();
        let mapping = session.map(&buffer).unwrap();
        // SAFETY: the four bytes are mapped.
        assert_eq!(unsafe { mapping.replace([9; 4]) }, [4, 5, 6, 7]);
        assert_eq!(session.read(&buffer).unwrap(), [0, 1, 2, 3, 4]);
        session.command(CL_COMMAND_UNMAP_MEM_OBJECT, false).unmap(&buffer, mapping.addr()).unwrap();
        assert_eq!(session.read(&buffer).unwrap(), [0, 1, 2, 3, 9]);
    }
}

#[test]
fn a_transfer_that_fails_fails_its_call_and_leaks_nothing() {
    let session = Session::new();
    let buffer = session.counting_buffer().unwrap();
    session.mock.is_broken.store(true, Relaxed);
    assert_eq!(code(session.counting_buffer()), CL_OUT_OF_RESOURCES);
    assert_eq!(session.mock.blocks.lock().len(), 1);
    assert_eq!(code(session.read::<4>(&buffer)), CL_OUT_OF_RESOURCES);
    assert_eq!(code(session.map(&buffer)), CL_MAP_FAILURE);
    assert_eq!(buffer.info(CL_MEM_MAP_COUNT).unwrap()[..], 0_u32.to_ne_bytes());
    session.mock.is_broken.store(false, Relaxed);
    assert_eq!(session.read(&buffer).unwrap(), [0, 1]);
}

#[test]
fn a_late_failure_reaches_the_event_the_callback_and_the_next_blocking_call() {
    let session = Session::new();
    let buffer = session.counting_buffer().unwrap();
    session.mock.is_broken.store(true, Relaxed);
    let event = session.command(CL_COMMAND_FILL_BUFFER, false).fill_buffer(&buffer, &[1], 0, 4).unwrap().unwrap();
    assert_eq!(code(Event::wait_for_all(&[&event])), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(event.info(CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap()[..], CL_OUT_OF_RESOURCES.to_ne_bytes());
    assert!(session.notices.lock()[0].ends_with("the bus is down"));
    assert_eq!([(); 2].map(|()| code(session.queue.finish())), [CL_OUT_OF_RESOURCES, CL_SUCCESS]);
}

#[test]
fn what_a_device_has_comes_from_its_description() {
    let Session { platform, context, .. } = Session::new();
    assert_eq!(code(platform.device_of_type(CL_DEVICE_TYPE_CPU)), CL_DEVICE_NOT_FOUND);
    let device = platform.device_of_type(CL_DEVICE_TYPE_ALL).unwrap();
    assert_eq!(device.info(CL_DEVICE_IMAGE_SUPPORT).unwrap()[..], CL_FALSE.to_ne_bytes());
    assert!(device.info(CL_DEVICE_VERSION).unwrap().starts_with(b"OpenCL 1.2 "));
    assert_ne!(code(context.allocate_svm(0, 64, 0)), CL_SUCCESS);
    assert_eq!(code(Mem::pipe(&context, 0, 4, 4, &[])), CL_INVALID_OPERATION);
    assert_eq!(code(Queue::new(&context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)), CL_INVALID_QUEUE_PROPERTIES);
}
