//! Devices, contexts, and the session that most programs need.

use std::ptr::{null, null_mut};

use anyhow::Context as _;
use bytemuck::Pod;
use opencl_sys::*;

use super::api::{Table, status};
use super::object::{handles, pointer, run_boxed};
use super::{Arg, Context, Device, Info, Memory, Object, Platform, Program, Queue, Range, Result};

impl Platform {
    pub fn first_device(&self, kind: cl_device_type) -> Result<Device> {
        let mut device = null_mut();
        // SAFETY: there is room for one device.
        unsafe { call!(clGetDeviceIDs(self.raw(), kind, 1, &mut device, null_mut())) }?;
        Ok(Device(device as usize))
    }
}

impl Device {
    pub fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.info_text(CL_DEVICE_EXTENSIONS)?.split(' ').any(|listed| listed == name))
    }

    pub fn partition_equally(&self, units: u32) -> Result<Vec<Device>> {
        let properties = [CL_DEVICE_PARTITION_EQUALLY as cl_device_partition_property, units as _, 0];
        let mut count = self.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?;
        let mut parts = vec![null_mut(); count as usize];
        // SAFETY: the properties end in zero, and the count is the list's length.
        unsafe { call!(clCreateSubDevices(self.raw(), properties.as_ptr(), count, parts.as_mut_ptr(), &mut count)) }?;
        Ok(parts[..count as usize].iter().map(|&part| Device(part as usize)).collect())
    }
}

impl Context {
    pub fn new(devices: &[&Device]) -> Result<Self> {
        let devices = handles(devices);
        // SAFETY: the count is the list's length.
        unsafe { create!(Self, clCreateContext(null(), devices.len() as u32, pointer(&devices), None, null_mut())) }
    }

    /// A context is destroyed after every object in it. The platform must be of OpenCL 3.0 or later.
    pub fn on_destruction<F: FnOnce() + Send + 'static>(&self, callback: F) -> Result<()> {
        // SAFETY: an object begins with its table, which has this entry, and the data is what the function expects.
        let code = unsafe {
            let set = (**self.raw().cast::<*const Table>()).clSetContextDestructorCallback.unwrap();
            set(self.raw(), Some(run_boxed::<F>), Box::into_raw(Box::new(callback)).cast())
        };
        status("clSetContextDestructorCallback", code)
    }

    pub fn queue(&self, device: &Device, properties: cl_command_queue_properties) -> Result<Queue> {
        // SAFETY: the handles are alive.
        unsafe { create!(Queue, clCreateCommandQueue(self.raw(), device.raw(), properties)) }
    }
}

/// One device with a context and an in-order queue.
pub struct Session {
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
    pub platform: Platform,
}

impl Session {
    pub fn new(platform: Platform) -> Result<Self> {
        let device = platform.first_device(CL_DEVICE_TYPE_ALL)?;
        let context = Context::new(&[&device])?;
        Ok(Self { queue: context.queue(&device, 0)?, context, device, platform })
    }

    /// Builds a program; the error holds the log.
    pub fn build(&self, source: &str, options: &str) -> anyhow::Result<Program> {
        self.built(self.context.program(source)?, options)
    }

    /// The same for a program of any origin.
    pub fn built(&self, program: Program, options: &str) -> anyhow::Result<Program> {
        let built = program.build(options);
        let log = program.build_info(&self.device).info_text(CL_PROGRAM_BUILD_LOG)?;
        built.context(log).map(|()| program)
    }

    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Memory> {
        self.context.buffer_from(CL_MEM_READ_WRITE, contents)
    }

    pub fn read<T: Pod>(&self, buffer: &Memory) -> Result<Vec<T>> {
        self.queue.read(buffer, 0, buffer.info::<usize>(CL_MEM_SIZE)? / size_of::<T>())
    }

    /// Runs a kernel to its end.
    pub fn run(&self, program: &Program, kernel: &str, args: &[&dyn Arg], range: &Range) -> Result<()> {
        let kernel = program.kernel(kernel)?;
        (0..).zip(args).try_for_each(|(index, arg)| kernel.set_arg(index, *arg))?;
        self.queue.launch(&kernel, range, &[])?.wait()
    }
}
