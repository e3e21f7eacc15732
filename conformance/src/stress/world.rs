//! The objects that all threads use, replace and release.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use fastrand::Rng;
use opencl_sys::*;

use crate::client::{Context, Device, Event, ImageShape, Info, Kernel, Memory, Program, Queue};

/// `scramble` keeps within any of the shared buffers, whatever its range.
pub const SOURCE: &str = "
kernel void scramble(global uint *words, uint step, local uint *spare) {
    atomic_add(words + (get_global_id(0) & 255), step);
}
kernel void add(global int *numbers, int step) { numbers[get_global_id(0)] += step; }
#ifdef __opencl_c_device_enqueue
kernel void add_later(global int *numbers, int step) {
    size_t i = get_global_id(0);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ numbers[i] += step; });
}
kernel void send(write_only pipe int to, int step) { write_pipe(to, &step); }
kernel void receive(global int *numbers, read_only pipe int from) {
    int step;
    if (read_pipe(from, &step) == 0) numbers[get_global_id(0)] += step;
}
#endif";

/// Every shared buffer has this much at least.
pub const BYTES: usize = 1024;
pub const SIDE: usize = 16;

/// A few objects of one type.
pub struct Pool<T>([Mutex<T>; 6]);

impl<T: Clone> Pool<T> {
    fn of(object: T) -> Self {
        Self(std::array::from_fn(|_| Mutex::new(object.clone())))
    }

    fn place(&self, random: &mut Rng) -> std::sync::MutexGuard<'_, T> {
        self.0[random.usize(..self.0.len())].lock().expect("no thread has panicked")
    }

    /// Retains one.
    pub fn any(&self, random: &mut Rng) -> T {
        self.place(random).clone()
    }

    /// Releases one, which other threads and commands may be using.
    pub fn put(&self, random: &mut Rng, object: T) {
        let old = std::mem::replace(&mut *self.place(random), object);
        drop(old);
    }
}

pub struct World<'a> {
    pub device: &'a Device,
    pub context: Context,
    pub queues: Pool<Queue>,
    pub buffers: Pool<Memory>,
    pub images: Pool<Memory>,
    /// Built.
    pub programs: Pool<Program>,
    /// Each is `scramble`, with its arguments set.
    pub kernels: Pool<Kernel>,
    pub events: Pool<Event>,
    /// It has the kernels that need OpenCL C 3.0, if the device has pipes and on-device queues.
    pub enqueuing: Option<Program>,
    /// Of another context.
    pub foreign: (Memory, Event),
    /// How many callbacks have yet to be called.
    callbacks: Arc<AtomicU64>,
}

pub fn new_image(context: &Context) -> crate::client::Result<Memory> {
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    context.image(format, ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, region: [SIDE, SIDE, 1] }, None)
}

pub fn new_kernel(program: &Program, buffer: &Memory) -> crate::client::Result<Kernel> {
    let kernel = program.kernel("scramble")?;
    kernel.set_arg(0, buffer)?;
    kernel.set_arg(1, &1)?;
    kernel.set_arg(2, &crate::client::Local(16)).map(|()| kernel)
}

impl<'a> World<'a> {
    pub fn new(device: &'a Device) -> Result<Self> {
        let (context, other) = (Context::new(&[device])?, Context::new(&[device])?);
        let (queue, buffer) = (context.queue(device, 0)?, context.buffer(CL_MEM_READ_WRITE, BYTES)?);
        let program = context.program(SOURCE)?;
        program.build("")?;
        let can_enqueue = device.info::<u64>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES).is_ok_and(|bits| bits != 0);
        let has_both = can_enqueue && device.info::<u32>(CL_DEVICE_PIPE_SUPPORT)? != 0;
        let enqueuing = has_both.then(|| context.program(SOURCE)).transpose()?;
        enqueuing.iter().try_for_each(|program| program.build("-cl-std=CL3.0"))?;
        let world = Self {
            enqueuing,
            device,
            events: Pool::of(queue.marker(&[])?),
            queues: Pool::of(queue),
            kernels: Pool::of(new_kernel(&program, &buffer)?),
            buffers: Pool::of(buffer),
            images: Pool::of(new_image(&context)?),
            programs: Pool::of(program),
            foreign: (other.buffer(CL_MEM_READ_WRITE, BYTES)?, other.user_event()?),
            context,
            callbacks: Arc::default(),
        };
        // An object that leaked would keep its context alive.
        world.context.on_destruction(world.callback())?;
        other.on_destruction(world.callback())?;
        Ok(world)
    }

    /// It has to be called before the round can end.
    pub fn callback(&self) -> impl FnOnce() + Send + 'static {
        let callbacks = self.callbacks.clone();
        callbacks.fetch_add(1, Relaxed);
        move || _ = callbacks.fetch_sub(1, Relaxed)
    }

    /// Leaves the commands that are still queued to end by themselves, and gives the count of callbacks to come.
    pub fn release(self) -> Arc<AtomicU64> {
        self.callbacks
    }
}
