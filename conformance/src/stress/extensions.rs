//! The calls of extensions and optional features. A buffer that no other thread has must come out right.

use anyhow::{Result, ensure};
use fastrand::Rng;
use opencl_sys::*;

use super::world::World;
use crate::client::{Arg, CommandBuffer, Kernel, Program, Range};

fn kernel(program: &Program, name: &str, arguments: [&dyn Arg; 2]) -> Result<Kernel> {
    let kernel = program.kernel(name)?;
    (0..).zip(arguments).try_for_each(|(index, argument)| kernel.set_arg(index, argument))?;
    Ok(kernel)
}

pub fn take(world: &World, random: &mut Rng) -> Result<()> {
    let World { context, device, .. } = world;
    let (items, step, program) = (random.usize(1..100), random.i32(1..1000), world.programs.any(random));
    let (queue, range) = (world.queues.any(random), Range::items(items));
    let buffer = context.buffer_from(CL_MEM_READ_WRITE, &vec![5; items])?;
    let (_default_queue, last) = match (random.u8(..4), &world.enqueuing) {
        (0, _) if device.has_extension("cl_khr_command_buffer")? => {
            let [forwards, backwards] = [2 * step, -step].map(|step| kernel(&program, "add", [&buffer, &step]));
            let commands = CommandBuffer::of_launches(device, &queue, &[(&forwards?, &range), (&backwards?, &range)])?;
            // The command buffer and its kernels are released before it has run.
            (None, commands.enqueue(&[])?)
        }
        (1, _) if device.has_extension("cl_intel_unified_shared_memory")? => {
            let (memory, add) = (context.shared_memory(device, 4 * items)?, kernel(&program, "add", [&buffer, &step])?);
            memory.pass(&add, 0, 0)?;
            queue.launch(&add, &range, &[&memory.fill(&queue, 5, 4 * items)?])?.wait()?;
            // SAFETY: the memory has this many numbers, and its commands have ended.
            let found = unsafe { std::slice::from_raw_parts(memory.start.cast::<i32>(), items) };
            ensure!(found == vec![5 + step; items], "a result in shared memory is wrong");
            // Freeing it must wait for this.
            queue.launch(&add, &range, &[])?;
            return Ok(());
        }
        (2, Some(program)) => {
            let default_queue = context.default_queue(device)?;
            (Some(default_queue), queue.launch(&kernel(program, "add_later", [&buffer, &step])?, &range, &[])?)
        }
        (3, Some(program)) => {
            let pipe = context.pipe(4, items as u32)?;
            let sent = queue.launch(&kernel(program, "send", [&pipe, &step])?, &range, &[])?;
            (None, world.queues.any(random).launch(&kernel(program, "receive", [&buffer, &pipe])?, &range, &[&sent])?)
        }
        _ => return Ok(()),
    };
    ensure!(last.wait().is_ok(), "a command failed for no reason");
    ensure!(queue.read::<i32>(&buffer, 0, items)? == vec![5 + step; items], "a result is wrong");
    Ok(())
}
