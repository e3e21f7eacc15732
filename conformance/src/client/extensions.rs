//! Pipes, on-device queues, unified shared memory and command buffers. A device needs OpenCL 2.0 for the first two.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::api::{Table, status};
use super::object::pointer;
use super::{Context, Device, Event, Info, Kernel, Memory, Object, Queue, Range, Result};

type Raw = *mut c_void;

fn table(object: &impl Object) -> &Table {
    // SAFETY: an object begins with its table.
    unsafe { &**object.raw().cast::<*const Table>() }
}

/// # Safety
/// `F` must be the function's type.
unsafe fn function<F>(device: &Device, name: &CStr) -> Result<F> {
    let (platform, find) =
        (device.info::<usize>(CL_DEVICE_PLATFORM)?, table(device).clGetExtensionFunctionAddressForPlatform);
    // SAFETY: the handle is alive, and the caller vouches for the type.
    unsafe {
        let address = find.unwrap()(platform as Raw, name.as_ptr());
        status("clGetExtensionFunctionAddressForPlatform", if address.is_null() { CL_INVALID_OPERATION } else { 0 })?;
        Ok(std::mem::transmute_copy(&address))
    }
}

/// Calls a function of an extension. Each argument comes with its type.
macro_rules! extension {
    ($device:expr, $name:literal($($argument:expr => $type:ty),*) -> $result:ty) => {
        function::<extern "C" fn($($type),*) -> $result>($device, $name)?($($argument),*)
    };
}

impl Context {
    pub fn pipe(&self, packet_bytes: u32, packets: u32) -> Result<Memory> {
        let mut code = 0;
        // SAFETY: the handle is alive.
        let pipe =
            unsafe { table(self).clCreatePipe.unwrap()(self.raw(), 0, packet_bytes, packets, null(), &mut code) };
        status("clCreatePipe", code).map(|()| Memory(pipe as usize))
    }

    /// The default on-device queue, which is made if there is none.
    pub fn default_queue(&self, device: &Device) -> Result<Queue> {
        let bits = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let (properties, mut code) = ([CL_QUEUE_PROPERTIES.into(), bits, 0], 0);
        let create = table(self).clCreateCommandQueueWithProperties.unwrap();
        // SAFETY: the handles are alive, and the properties end in zero.
        let queue = unsafe { create(self.raw(), device.raw(), properties.as_ptr(), &mut code) };
        status("clCreateCommandQueueWithProperties", code).map(|()| Queue(queue as usize))
    }

    pub fn shared_memory<'a>(&'a self, device: &'a Device, bytes: usize) -> Result<SharedMemory<'a>> {
        let mut code = 0;
        // SAFETY: these are the function's types.
        let start = unsafe {
            extension!(device, c"clSharedMemAllocINTEL"(
                self.raw() => Raw, device.raw() => Raw, 0 => usize, bytes => usize, 0 => u32, &mut code => &mut i32
            ) -> Raw)
        };
        status("clSharedMemAllocINTEL", code).map(|()| SharedMemory { context: self, device, start })
    }
}

/// Dropping it waits for the commands that may use it.
pub struct SharedMemory<'a> {
    context: &'a Context,
    device: &'a Device,
    pub start: Raw,
}

impl SharedMemory<'_> {
    pub fn pass(&self, kernel: &Kernel, index: u32, offset: usize) -> Result<()> {
        let pointer = self.start.wrapping_byte_add(offset);
        // SAFETY: these are the function's types.
        let code = unsafe {
            extension!(self.device, c"clSetKernelArgMemPointerINTEL"(
            kernel.raw() => Raw, index => u32, pointer => Raw
        ) -> i32)
        };
        status("clSetKernelArgMemPointerINTEL", code)
    }

    pub fn fill(&self, queue: &Queue, pattern: i32, bytes: usize) -> Result<Event> {
        // SAFETY: these are the function's types, and the driver checks the size.
        enqueued("clEnqueueMemFillINTEL", |event| unsafe {
            Ok(extension!(self.device, c"clEnqueueMemFillINTEL"(
                queue.raw() => Raw, self.start => Raw, &pattern => &i32, 4 => usize, bytes => usize, 0 => u32,
                0 => usize, event => &mut Raw
            ) -> i32))
        })
    }

    /// Asks `clGetMemAllocInfoINTEL` about the byte at this offset.
    pub fn info(&self, offset: usize, name: u32) -> Result<usize> {
        let (pointer, mut value) = (self.start.wrapping_byte_add(offset), 0);
        // SAFETY: these are the function's types, and the size is the value's.
        let code = unsafe {
            extension!(self.device, c"clGetMemAllocInfoINTEL"(
                self.context.raw() => Raw, pointer => Raw, name => u32, 8 => usize, &mut value => &mut usize,
                0 => usize
            ) -> i32)
        };
        status("clGetMemAllocInfoINTEL", code).map(|()| value)
    }

    fn free(&self) -> Result<i32> {
        // SAFETY: these are the function's types.
        Ok(unsafe {
            extension!(self.device, c"clMemBlockingFreeINTEL"(
            self.context.raw() => Raw, self.start => Raw
        ) -> i32)
        })
    }
}

impl Drop for SharedMemory<'_> {
    fn drop(&mut self) {
        assert_eq!(self.free().ok(), Some(CL_SUCCESS));
    }
}

pub struct CommandBuffer<'a> {
    device: &'a Device,
    handle: usize,
}

impl<'a> CommandBuffer<'a> {
    /// A finalized one, with each launch as its kernel's arguments are now. The launches follow one another.
    pub fn of_launches(device: &'a Device, queue: &Queue, launches: &[(&Kernel, &Range)]) -> Result<Self> {
        let mut code = 0;
        // SAFETY: these are the functions' types, and each list is as long as its count says.
        unsafe {
            let handle = extension!(device, c"clCreateCommandBufferKHR"(
                1 => u32, &queue.raw() => &Raw, 0 => usize, &mut code => &mut i32
            ) -> usize);
            let buffer = status("clCreateCommandBufferKHR", code).map(|()| Self { device, handle })?;
            for (kernel, Range { offset, global, local }) in launches {
                let [offset, sizes, local] = [offset, global, local].map(|sizes| pointer(sizes));
                let code = extension!(device, c"clCommandNDRangeKernelKHR"(
                    handle => usize, 0 => usize, 0 => usize, kernel.raw() => Raw, global.len() as u32 => u32,
                    offset => *const usize, sizes => *const usize, local => *const usize, 0 => u32, 0 => usize,
                    0 => usize, 0 => usize
                ) -> i32);
                status("clCommandNDRangeKernelKHR", code)?;
            }
            status(
                "clFinalizeCommandBufferKHR",
                extension!(device, c"clFinalizeCommandBufferKHR"(
                handle => usize
            ) -> i32),
            )?;
            Ok(buffer)
        }
    }

    pub fn enqueue(&self, after: &[&Event]) -> Result<Event> {
        let after = super::object::handles(after);
        // SAFETY: these are the function's types, and the count is the list's length.
        enqueued("clEnqueueCommandBufferKHR", |event| unsafe {
            Ok(extension!(self.device, c"clEnqueueCommandBufferKHR"(
                0 => u32, 0 => usize, self.handle => usize, after.len() as u32 => u32, pointer(&after) => *const Raw,
                event => &mut Raw
            ) -> i32))
        })
    }

    fn release(&self) -> Result<i32> {
        // SAFETY: these are the function's types.
        Ok(unsafe { extension!(self.device, c"clReleaseCommandBufferKHR"(self.handle => usize) -> i32) })
    }
}

impl Drop for CommandBuffer<'_> {
    fn drop(&mut self) {
        assert_eq!(self.release().ok(), Some(CL_SUCCESS));
    }
}

fn enqueued(name: &'static str, call: impl FnOnce(&mut Raw) -> Result<i32>) -> Result<Event> {
    let mut event = null_mut();
    status(name, call(&mut event)?).map(|()| Event(event as usize))
}
