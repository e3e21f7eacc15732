//! The invalid calls, and the error that each must get.

use anyhow::{Result, ensure};
use fastrand::Rng;
use opencl_sys::*;

use super::world::{BYTES, SIDE, World};
use crate::client::{Event, Info, Kernel, Memory, Queue, Range, Rect};

pub fn make(world: &World, random: &mut Rng) -> Result<()> {
    let World { context, device, foreign: (foreign_buffer, foreign_event), .. } = world;
    let (queue, buffer, image) = (world.queues.any(random), world.buffers.any(random), world.images.any(random));
    let (program, kernel, event) = (world.programs.any(random), world.kernels.any(random), world.events.any(random));
    // SAFETY: the platforms that this test is for check a handle's type, and the objects outlive their disguises.
    let (not_a_queue, not_a_buffer, not_a_kernel, not_an_event) = unsafe {
        (Queue::mistaken(&event), Memory::mistaken(&kernel), Kernel::mistaken(&program), Event::mistaken(&queue))
    };
    let (items, huge) = (Range::items(64), random.usize(usize::MAX - 4096..));
    let outside = Rect { origin: [random.usize(1..), 0, 0], size: [SIDE, 1, 1] };
    let mistake = random.u8(..26);
    let (error, expected) = match mistake {
        0 => (not_a_queue.finish().err(), CL_INVALID_COMMAND_QUEUE),
        1 => (queue.read::<u8>(&not_a_buffer, 0, 1).err(), CL_INVALID_MEM_OBJECT),
        2 => (queue.launch(&not_a_kernel, &items, &[]).err(), CL_INVALID_KERNEL),
        3 => (queue.marker(&[&event, &not_an_event]).err(), CL_INVALID_EVENT_WAIT_LIST),
        4 => (kernel.set_arg(0, &*not_a_buffer).err(), CL_INVALID_MEM_OBJECT),
        5 => (queue.barrier(&[&event, foreign_event]).err(), CL_INVALID_CONTEXT),
        6 => (queue.copy((&buffer, 0), (foreign_buffer, 0), 4).err(), CL_INVALID_CONTEXT),
        7 => (queue.read::<u8>(&buffer, huge, BYTES).err(), CL_INVALID_VALUE),
        8 => (queue.copy((&buffer, 0), (&buffer, 4), 8).err(), CL_MEM_COPY_OVERLAP),
        9 => (queue.fill(&buffer, &[1, 2, 3], 0..6, &[&event]).err(), CL_INVALID_VALUE),
        10 => (queue.map(&buffer, 1 << 9, 0..BYTES, |_| ()).err(), CL_INVALID_VALUE),
        11 => (queue.fill_image(&image, [0; 4], outside).err(), CL_INVALID_VALUE),
        12 => (queue.read::<u8>(&image, 0, 1).err(), CL_INVALID_MEM_OBJECT),
        13 => (kernel.set_arg(random.u32(3..), &1).err(), CL_INVALID_ARG_INDEX),
        14 => (kernel.set_arg(1, &&[0u8; 3][..]).err(), CL_INVALID_ARG_SIZE),
        15 => (queue.launch(&program.kernel("add")?, &items, &[&event]).err(), CL_INVALID_KERNEL_ARGS),
        16 => (program.kernel("missing").err(), CL_INVALID_KERNEL_NAME),
        17 => (program.kernel("add").and_then(|_attached| program.compile("", &[])).err(), CL_INVALID_OPERATION),
        18 => (context.program("kernel void k( {")?.build("").err(), CL_BUILD_PROGRAM_FAILURE),
        19 => (context.program("")?.build("-unknown").err(), CL_INVALID_BUILD_OPTIONS),
        20 => {
            let mut binary = program.binary()?;
            let at = random.usize(..binary.len());
            binary[at] ^= random.u8(1..);
            (context.program_from_binary(device, &binary).err(), CL_INVALID_BINARY)
        }
        21 => (context.buffer(CL_MEM_READ_WRITE, huge).err(), CL_INVALID_BUFFER_SIZE),
        22 => (context.queue(device, 1 << 20).err(), CL_INVALID_VALUE),
        23 => (context.user_event()?.set_status(CL_RUNNING).err(), CL_INVALID_VALUE),
        24 => (event.on_status(CL_QUEUED, |_| ()).err(), CL_INVALID_VALUE),
        _ => (buffer.info::<u8>(CL_MEM_SIZE).err(), CL_INVALID_VALUE),
    };
    ensure!(error.as_ref().is_some_and(|error| error.code == expected), "mistake {mistake}: {error:?}, not {expected}");
    Ok(())
}
