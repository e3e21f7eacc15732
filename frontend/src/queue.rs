//! Command queues. A command that can run at once does so on the caller's thread and never enters the graph.

mod activity;
mod buffer;
mod discrete;
mod image;
mod on_device;
mod region;
mod svm;

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use opencl_sys::*;
use parking_lot::Mutex;

use self::activity::Activity;
pub(crate) use self::on_device::DefaultQueues;
pub use self::region::Rect;
use crate::area::Access;
use crate::backend::{Length, Version};
use crate::check::order::QueueOrder;
use crate::command_buffer::Recorder;
use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, Result, contain_panic};
use crate::event::Event;
use crate::graph::{Placement, Work};
use crate::info::{Info, answer, unknown_query};
use crate::mem::Mem;
use crate::object::{Kind, Object};
use crate::scheduler::Profile;
use crate::{ensure, log, properties, scheduler, trace};

pub(crate) const SUPPORTED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub type Queue = Object<QueueData>;

pub struct QueueData {
    pub(crate) context: Arc<Context>,
    pub(crate) device: Arc<Device>,
    properties: AtomicU64,
    property_list: Vec<u64>,
    size_on_device: Option<u32>,
    pub(crate) activity: Activity,
    pub(crate) order: Mutex<QueueOrder>,
    /// The error of a command that failed after its call had returned, until a blocking call reports it. Commands
    /// that are enqueued meanwhile fail too, since they may need what that one should have written.
    failure: AtomicI32,
}

impl Kind for QueueData {
    const TAG: [u8; 4] = *b"oxQu";
    const INVALID: (cl_int, &str) = (CL_INVALID_COMMAND_QUEUE, "command queue");
}

/// What every enqueuing call has in common.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub queue: &'a Queue,
    pub command_type: cl_command_type,
    pub waits: &'a [&'a Event],
    pub blocking: bool,
    pub wants_event: bool,
    /// If there is one, a copy or a fill goes to it and not to the queue.
    pub recorder: Option<&'a Recorder>,
}

/// The command's event, which is there if it was wanted.
pub type Enqueued = Result<Option<Arc<Event>>>;

fn check_properties(properties: cl_command_queue_properties) -> Result {
    let on_device = properties & (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    let needed_on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(
        properties & !SUPPORTED_PROPERTIES == on_device
            && (on_device == 0 || properties & needed_on_device == needed_on_device),
        CL_INVALID_VALUE,
        "the queue properties {properties:#x} are not valid"
    );
    Ok(())
}

fn check_host_properties(properties: cl_command_queue_properties) -> Result {
    check_properties(properties)?;
    let is_on_host = properties & CL_QUEUE_ON_DEVICE == 0;
    ensure!(is_on_host, CL_INVALID_QUEUE_PROPERTIES, "an on-device queue needs clCreateCommandQueueWithProperties");
    Ok(())
}

impl Queue {
    pub fn new(context: &Context, device: &Device, properties: cl_command_queue_properties) -> Result<Arc<Self>> {
        check_host_properties(properties)?;
        Self::with_list(context, device, properties, Vec::new(), None)
    }

    pub fn with_properties(context: &Context, device: &Device, list: &[u64]) -> Result<Arc<Self>> {
        context.check_version(Version(2, 0, 0)).or_else(|_| context.check_supports("cl_khr_create_command_queue"))?;
        let [bits, size] =
            properties::parse(list, [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
        let (bits, limit) = (bits.unwrap_or(0), context.description.on_device_queue_size);
        let is_on_device = bits & CL_QUEUE_ON_DEVICE != 0;
        ensure!(is_on_device || size.is_none(), CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for on-device queues");
        ensure!(size <= Some(limit.into()), CL_INVALID_VALUE, "CL_QUEUE_SIZE exceeds {limit}");
        let size = is_on_device.then_some(size.map_or(limit, |size| size as u32));
        let queue = Self::with_list(context, device, bits, list.to_vec(), size)?;
        Ok(if bits & CL_QUEUE_ON_DEVICE_DEFAULT != 0 { context.default_queues.set(&queue, false) } else { queue })
    }

    fn with_list(
        context: &Context,
        device: &Device,
        properties: u64,
        property_list: Vec<u64>,
        size_on_device: Option<u32>,
    ) -> Result<Arc<Self>> {
        context.check_device(device)?;
        check_properties(properties)?;
        let description = context.description;
        let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | SUPPORTED_PROPERTIES;
        let has_own_queues = size_on_device.is_some() && description.supports("__opencl_c_device_enqueue");
        let lacking = properties & !if has_own_queues { on_device } else { description.queue_properties };
        ensure!(lacking == 0, CL_INVALID_QUEUE_PROPERTIES, "the device lacks the queue properties {lacking:#x}");
        let queue = context.create(QueueData {
            context: context.share(),
            device: device.share(),
            properties: AtomicU64::new(properties),
            property_list,
            size_on_device,
            activity: Activity::default(),
            order: Mutex::default(),
            failure: AtomicI32::new(CL_SUCCESS),
        });
        context.add_queue(&queue);
        Ok(queue)
    }

    fn properties(&self) -> cl_command_queue_properties {
        self.properties.load(Ordering::Relaxed)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.properties() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Returns the properties as they were.
    pub fn set_properties(&self, properties: cl_command_queue_properties, enable: bool) -> Result<u64> {
        check_host_properties(properties)?;
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish()?;
        }
        Ok(match enable {
            true => self.properties.fetch_or(properties, Ordering::Relaxed),
            false => self.properties.fetch_and(!properties, Ordering::Relaxed),
        })
    }

    pub fn info(&self, name: cl_command_queue_info) -> Result<Info> {
        match name {
            CL_QUEUE_CONTEXT => answer(&self.context),
            CL_QUEUE_DEVICE => answer(&self.device),
            CL_QUEUE_REFERENCE_COUNT => answer(self.reference_count()),
            CL_QUEUE_PROPERTIES => answer(self.properties()),
            CL_QUEUE_PROPERTIES_ARRAY => answer(&self.property_list),
            CL_QUEUE_DEVICE_DEFAULT => answer(self.context.default_queues.get(&self.device)),
            CL_QUEUE_SIZE if let Some(size) = self.size_on_device => answer(size),
            CL_QUEUE_SIZE => Err(crate::error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size")),
            _ => Err(unknown_query(name)),
        }
    }

    #[inline]
    pub fn finish(&self) -> Result {
        if self.activity.is_idle() && !self.context.description.is_discrete {
            return self.take_failure();
        }
        Command { blocking: true, wants_event: false, ..self.marker() }.synchronize().map(drop)
    }

    /// It follows all that has been enqueued.
    pub(crate) fn marker(&self) -> Command<'_> {
        Command {
            queue: self,
            command_type: CL_COMMAND_MARKER,
            waits: &[],
            blocking: false,
            wants_event: true,
            recorder: None,
        }
    }

    pub fn flush(&self) {
        if self.context.description.is_discrete { scheduler::late::flush() } else { scheduler::hasten() }
    }

    /// Whether a command may run outside the graph. If so, `end_direct` must follow.
    #[inline]
    fn begin_direct(&self) -> bool {
        if !self.activity.begin_direct() {
            return false;
        }
        // Only now is it certain that every earlier command has left its failure, if it had one.
        let has_failed = self.failure().is_some();
        if has_failed {
            self.end_direct();
        }
        !has_failed
    }

    #[inline]
    fn end_direct(&self) {
        if self.activity.end_direct() {
            scheduler::open_gate(self);
        }
    }

    /// Tells the client why a command has failed.
    pub(crate) fn announce(&self, error: &Error) {
        log::error(format_args!("a command failed: {}", error.reason));
        if let Some(notify) = &self.context.notify {
            notify(&error.reason);
        }
    }

    pub(crate) fn record_failure(&self, code: cl_int) {
        self.failure.store(code, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn failure(&self) -> Option<cl_int> {
        Some(self.failure.load(Ordering::Relaxed)).filter(|&code| code != CL_SUCCESS)
    }

    #[inline]
    fn take_failure(&self) -> Result {
        if self.failure().is_none() {
            return Ok(());
        }
        match self.failure.swap(CL_SUCCESS, Ordering::Relaxed) {
            CL_SUCCESS => Ok(()),
            code => Err(Error::new(code, format_args!("an earlier command in the queue failed"))),
        }
    }
}

impl Command<'_> {
    /// Enqueues `work`, which owns all that it needs. A brief command may hold up a client that did not ask to wait.
    #[inline]
    pub(crate) fn submit(self, is_brief: bool, work: impl FnOnce() -> Result + Send + 'static) -> Enqueued {
        self.submit_named(None, Profile::of(length(is_brief)), work)
    }

    /// The same for work that a command buffer can repeat.
    #[inline]
    fn submit_or_record(
        self,
        is_brief: bool,
        accesses: Vec<Access>,
        work: impl Fn() -> Result + Send + Sync + 'static,
    ) -> Enqueued {
        if let Some(recorder) = self.recorder {
            recorder.take_down(length(is_brief), accesses, work);
            return Ok(None);
        }
        self.submit_named(None, Profile { accesses, ..Profile::of(length(is_brief)) }, work)
    }

    #[inline]
    pub(crate) fn submit_named(
        self,
        kernel_name: Option<&str>,
        profile: Profile,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Enqueued {
        if self.is_discrete() {
            return self.submit_discrete(kernel_name, profile, Box::new(work));
        }
        self.check_waits()?;
        self.trace_and_run(kernel_name, profile, work)
    }

    #[inline]
    fn check_waits(&self) -> Result {
        let context = &self.queue.context;
        self.waits.iter().try_for_each(|event| context.check_same(event.context(), "an event in the wait list"))
    }

    #[inline]
    fn trace_and_run(
        self,
        kernel_name: Option<&str>,
        profile: Profile,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Enqueued {
        if !trace::enabled() {
            return self.run_or_defer(profile, work);
        }
        let category = if kernel_name.is_some() { "kernel" } else { "command" };
        let name = kernel_name.unwrap_or(trace::command_name(self.command_type)).to_owned();
        self.defer(profile, Box::new(move || trace::span(category, &name, work)))
    }

    #[inline]
    fn run_or_defer(self, profile: Profile, work: impl FnOnce() -> Result + Send + 'static) -> Enqueued {
        let queue = self.queue;
        let is_ready = self.waits.iter().all(|event| event.status() == CL_COMPLETE);
        if !(is_ready && (profile.length == Length::Brief || self.blocking) && queue.begin_direct()) {
            return self.defer(profile, Box::new(work));
        }
        let event = self.wants_event.then(|| Event::command(queue, self.command_type));
        let outcome = contain_panic(work);
        if let Some(event) = &event {
            event.advance(CL_COMPLETE);
        }
        queue.end_direct();
        outcome.map(|()| event)
    }

    pub(crate) fn placement(&self) -> Placement {
        let in_order = self.queue.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        Placement {
            late_seed: self.queue.context.description.late_seed(),
            follows_all: matches!(self.command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && self.waits.is_empty(),
            is_barrier: in_order || self.command_type == CL_COMMAND_BARRIER,
        }
    }

    fn defer(self, profile: Profile, work: Work) -> Enqueued {
        let (queue, placement) = (self.queue, self.placement());
        let event = Event::command(queue, self.command_type);
        if self.blocking {
            scheduler::submit_and_wait(queue, &event, work, self.waits, placement);
            let earlier = queue.take_failure();
            self.waits.iter().try_for_each(|wait| wait.outcome())?;
            earlier?;
            event.outcome()?;
        } else {
            scheduler::submit(queue, &event, work, self.waits, placement, profile);
        }
        Ok(Some(event))
    }

    /// A command with nothing to do but take its place in the order, such as a marker or a barrier.
    pub fn synchronize(self) -> Enqueued {
        self.submit(true, || Ok(()))
    }

    /// A command that only keeps `value` until its turn has come.
    pub(crate) fn hold(self, value: impl Send + 'static) -> Enqueued {
        self.submit(true, move || {
            drop(value);
            Ok(())
        })
    }

    /// Runs a function of the client's, and keeps `objects` alive until it has returned.
    pub fn call(self, objects: &[&Mem], function: impl FnOnce() + Send + 'static) -> Enqueued {
        objects.iter().try_for_each(|object| self.check_context(object))?;
        if self.command_type == CL_COMMAND_NATIVE_KERNEL {
            let is_able = self.queue.context.description.has_native_kernels;
            ensure!(is_able, CL_INVALID_OPERATION, "the device cannot run native kernels");
        }
        let owners: Vec<_> = objects.iter().map(|object| object.share()).collect();
        let profile = Profile { accesses: vec![Access::anywhere()], ..Profile::of(Length::Long) };
        self.submit_named(None, profile, move || {
            function();
            drop(owners);
            Ok(())
        })
    }

    /// All devices share their memory, so nothing moves.
    pub fn migrate(self, objects: &[&Mem], flags: cl_mem_migration_flags) -> Enqueued {
        objects.iter().try_for_each(|object| self.check_context(object))?;
        ensure!(!objects.is_empty(), CL_INVALID_VALUE, "the list of memory objects is empty");
        check_migration_flags(flags)?;
        self.synchronize()
    }

    #[inline]
    fn check_context(&self, object: &Mem) -> Result {
        self.queue.context.check_same(&object.context, "the memory object")
    }
}

#[inline]
fn length(is_brief: bool) -> Length {
    if is_brief { Length::Brief } else { Length::Long }
}

fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "the migration flags {flags:#x} are not valid");
    Ok(())
}
