//! Events and their callbacks.

use std::ffi::c_void;

use opencl_sys::{CL_EVENT_COMMAND_EXECUTION_STATUS, cl_event, cl_int};

use super::object::facet;
use super::{Context, Event, Info, Object, Result};

impl Context {
    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the handle is alive.
        unsafe { create!(Event, clCreateUserEvent(self.raw())) }
    }
}

impl Event {
    pub fn status(&self) -> Result<cl_int> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn set_status(&self, status: cl_int) -> Result<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(clSetUserEventStatus(self.raw(), status)) }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list has one live event.
        unsafe { call!(clWaitForEvents(1, &self.raw())) }
    }

    pub fn profile(&self) -> impl Info {
        // SAFETY: the handle is alive, and the size is the value's.
        facet(|name, size, value, written| unsafe {
            call!(clGetEventProfilingInfo(self.raw(), name, size, value, written))
        })
    }

    pub fn on_status<F: FnOnce(cl_int) + Send + 'static>(&self, status: cl_int, callback: F) -> Result<()> {
        unsafe extern "C" fn run<F: FnOnce(cl_int)>(_: cl_event, status: cl_int, callback: *mut c_void) {
            // SAFETY: this is the box made below, and a platform runs a callback once.
            let callback = unsafe { Box::from_raw(callback.cast::<F>()) };
            callback(status);
        }
        let callback = Box::into_raw(Box::new(callback));
        // SAFETY: the handle is alive, and the data is what `run` expects.
        unsafe { call!(clSetEventCallback(self.raw(), status, Some(run::<F>), callback.cast())) }
    }
}
