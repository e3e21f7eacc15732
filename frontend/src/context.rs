//! Contexts.

mod coarse;
mod pointers;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use self::coarse::CoarseBlocks;
use self::pointers::Pointers;
use crate::area::Area;
use crate::backend::{self, Allocation, DeviceDescription, Direction, Version};
use crate::device::{self, Device};
use crate::error::{Result, map_failure};
use crate::info::{Info, answer, unknown_query};
use crate::object::{Destructors, Kind, Object};
use crate::platform::Platform;
use crate::queue::{DefaultQueues, Queue};
use crate::{check, ensure, properties, require};

pub type Context = Object<ContextData>;

/// Tells the client of an error that no call can return.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct ContextData {
    pub(crate) devices: Vec<Arc<Device>>,
    pub(crate) backend: &'static dyn backend::Device,
    pub(crate) description: &'static DeviceDescription,
    properties: Vec<u64>,
    pub(crate) notify: Option<Notify>,
    pub(crate) pointers: Pointers,
    /// Empty unless the device is discrete.
    pub(crate) coarse: CoarseBlocks,
    queues: Mutex<Vec<Weak<Queue>>>,
    pub(crate) default_queues: DefaultQueues,
    /// Those that have no status yet.
    pub(crate) open_user_events: AtomicUsize,
    pub destructors: Destructors,
}

impl Kind for ContextData {
    const TAG: [u8; 4] = *b"oxCx";
    const INVALID: (cl_int, &str) = (CL_INVALID_CONTEXT, "context");

    fn destroy(&mut self, handle: usize) {
        self.destructors.run(handle);
        self.coarse.check_at_end();
    }
}

impl ContextData {
    pub(crate) fn map_in_place(&self, area: Area, is_writable: bool) -> Result {
        self.backend.memory().map(area.place, area.extent, is_writable).map_err(map_failure)
    }

    /// # Safety
    /// The areas must be of one shape, disjoint, and valid on the sides that `direction` names.
    #[inline]
    pub(crate) unsafe fn copy(&self, direction: Direction, from: Area, to: Area) -> Result {
        // SAFETY: as the caller promises.
        Ok(unsafe { self.backend.memory().copy(direction, from.place, to.place, from.extent) }?)
    }

    /// The rows of an area, one after another.
    ///
    /// # Safety
    /// The area must lie in an allocation.
    pub(crate) unsafe fn download(&self, area: Area) -> Result<Vec<u8>> {
        let mut content = vec![0; area.extent.iter().product()];
        let target = Area::packed(content.as_mut_ptr().expose_provenance(), area.extent);
        // SAFETY: the vector holds the target, and the caller answers for the source.
        unsafe { self.copy(Direction::ToHost, area, target) }.map(|()| content)
    }
}

impl Context {
    pub fn new(platform: &Platform, list: &[u64], devices: &[&Device], notify: Option<Notify>) -> Result<Arc<Self>> {
        let names = [CL_CONTEXT_PLATFORM as u64, CL_CONTEXT_INTEROP_USER_SYNC as u64];
        let [named_platform, user_sync] = properties::parse(list, names, CL_INVALID_PROPERTY)?;
        ensure!(
            named_platform.is_none_or(|handle| handle == platform.handle() as u64),
            CL_INVALID_PLATFORM,
            "CL_CONTEXT_PLATFORM is not this platform"
        );
        ensure!(user_sync <= Some(1), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
        let first = require!(devices.first(), CL_INVALID_VALUE, "the list of devices is empty");
        let context = platform.create(ContextData {
            devices: device::distinct(devices),
            backend: first.backend,
            description: first.description,
            properties: list.to_vec(),
            notify,
            pointers: Pointers::default(),
            coarse: CoarseBlocks::default(),
            queues: Mutex::default(),
            default_queues: DefaultQueues::default(),
            open_user_events: AtomicUsize::new(0),
            destructors: Destructors::default(),
        });
        if check::enabled() {
            check::add_context(&context);
        }
        Ok(context)
    }

    pub fn info(&self, name: cl_context_info) -> Result<Info> {
        match name {
            CL_CONTEXT_REFERENCE_COUNT => answer(self.reference_count()),
            CL_CONTEXT_NUM_DEVICES => answer(self.devices.len() as u32),
            CL_CONTEXT_DEVICES => answer(&self.devices),
            CL_CONTEXT_PROPERTIES => answer(&self.properties),
            _ => Err(unknown_query(name)),
        }
    }

    pub fn check_device(&self, device: &Device) -> Result {
        ensure!(device.position_in(&self.devices).is_some(), CL_INVALID_DEVICE, "the device is not in the context");
        Ok(())
    }

    #[inline]
    pub(crate) fn check_same(&self, other: &Context, what: &str) -> Result {
        ensure!(self == other, CL_INVALID_CONTEXT, "{what} belongs to another context");
        Ok(())
    }

    pub fn check_version(&self, needed: Version) -> Result {
        self.devices[0].check_version(needed)
    }

    /// `name` is that of an extension or a feature.
    pub fn check_supports(&self, name: &str) -> Result {
        ensure!(self.description.supports(name), CL_INVALID_OPERATION, "the device lacks {name}");
        Ok(())
    }

    pub(crate) fn check_allocation_size(&self, size: usize) -> Result {
        let limit = self.description.max_allocation_size;
        ensure!((1..=limit).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "size {size} is not in 1..={limit}");
        Ok(())
    }

    pub(crate) fn allocate(&self, size: usize, alignment: usize) -> Result<Box<dyn Allocation>> {
        let memory = self.backend.memory().allocate(size, alignment.max(self.description.base_alignment));
        Ok(require!(memory, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} bytes cannot be allocated"))
    }

    pub(crate) fn add_queue(&self, queue: &Queue) {
        let mut queues = self.queues.lock();
        if queues.len() == queues.capacity() {
            queues.retain(|queue| queue.strong_count() > 0);
        }
        queues.push(queue.watch());
    }

    /// Keeps `value` until all that has been enqueued has ended. It waits for that, unless the commands may be waiting
    /// for a user event that the caller has yet to set.
    fn drop_after_commands(&self, value: impl Send + Sync + 'static) -> Result {
        let queues: Vec<_> = self.queues.lock().iter().filter_map(Weak::upgrade).collect();
        let (value, busy) = (Arc::new(value), queues.iter().filter(|queue| !queue.activity.is_idle()));
        let markers: Vec<_> = busy.map(|queue| queue.marker().hold(value.clone())).collect::<Result<_>>()?;
        if self.open_user_events.load(Ordering::Relaxed) == 0 {
            markers.iter().flatten().for_each(|marker| marker.await_end());
        }
        Ok(())
    }
}
