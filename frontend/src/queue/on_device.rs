//! The queues that kernels enqueue to. The backend runs their commands, and knows each only by its handle.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use super::Queue;
use crate::context::Context;
use crate::device::Device;
use crate::ensure;
use crate::error::Result;

/// A context's default queues, one for a device at most.
#[derive(Default)]
pub(crate) struct DefaultQueues {
    /// Spares the launches of most contexts the lock.
    has_had_any: AtomicBool,
    queues: Mutex<Vec<(usize, Weak<Queue>)>>,
}

impl DefaultQueues {
    #[inline]
    pub fn get(&self, device: &Device) -> Option<Arc<Queue>> {
        if self.has_had_any.load(Relaxed) { Self::find(&self.queues.lock(), device) } else { None }
    }

    fn find(queues: &[(usize, Weak<Queue>)], device: &Device) -> Option<Arc<Queue>> {
        queues.iter().find(|entry| entry.0 == device.handle())?.1.upgrade()
    }

    /// Gives the default queue afterwards.
    pub(super) fn set(&self, queue: &Queue, replaces: bool) -> Arc<Queue> {
        let mut queues = self.queues.lock();
        if !replaces && let Some(existing) = Self::find(&queues, &queue.device) {
            return existing;
        }
        queues.retain(|entry| entry.0 != queue.device.handle());
        queues.push((queue.device.handle(), queue.watch()));
        self.has_had_any.store(true, Relaxed);
        queue.share()
    }
}

impl Queue {
    #[inline]
    pub fn on_host(&self) -> Result<&Self> {
        ensure!(self.size_on_device.is_none(), CL_INVALID_COMMAND_QUEUE, "only kernels can use an on-device queue");
        Ok(self)
    }

    pub fn make_default(&self, context: &Context, device: &Device) -> Result {
        context.check_device(device)?;
        let fits = self.size_on_device.is_some() && *self.context == *context && *self.device == *device;
        ensure!(fits, CL_INVALID_COMMAND_QUEUE, "it is not an on-device queue of this context and device");
        context.default_queues.set(self, true);
        Ok(())
    }
}
