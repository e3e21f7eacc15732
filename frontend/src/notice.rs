//! Event callbacks that are due.

use std::cell::Cell;
use std::sync::Arc;

use opencl_sys::cl_int;

use crate::event::{Callback, Event};

/// A brief command has ended before its callback is set. So a callback that enqueues the next command, and sets itself
/// on that one, would otherwise recurse until the stack ran out.
const DEEPEST_CALLBACK: u32 = 8;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Making the callbacks, like dropping the event, may enter the client's code.
pub struct Notice {
    pub event: Arc<Event>,
    pub callbacks: Vec<(cl_int, Callback)>,
}

impl Notice {
    /// Whether another thread should deliver it.
    pub fn is_too_deep(&self) -> bool {
        !self.callbacks.is_empty() && DEPTH.get() >= DEEPEST_CALLBACK
    }

    pub fn deliver(self) {
        let status = self.event.status();
        for (wanted, callback) in self.callbacks {
            DEPTH.set(DEPTH.get() + 1);
            callback(&self.event, if status < 0 { status } else { wanted });
            DEPTH.set(DEPTH.get() - 1);
        }
    }
}
