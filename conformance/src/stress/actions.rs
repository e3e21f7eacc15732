//! The valid calls.

use anyhow::{Result, ensure};
use fastrand::Rng;
use opencl_sys::*;

use super::world::{BYTES, SIDE, SOURCE, World, new_image, new_kernel};
use crate::client::{Error, Event, Info, Local, Queue, Range, Rect};

pub fn take(world: &World, random: &mut Rng) -> Result<()> {
    let outcome = match random.u8(..17) {
        0..=5 => enqueue(world, random).map(|event| world.events.put(random, event)),
        6..=8 => create(world, random),
        9..=11 => query_or_set(world, random),
        12..=14 => wait(world, random),
        15 => super::extensions::take(world, random),
        _ => gate(world, random),
    };
    // Another thread may have failed an event that the call waits for, or released a kernel's buffer.
    let excuses = [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_KERNEL_ARGS];
    outcome.or_else(|error| {
        if error.downcast_ref().is_some_and(|it: &Error| excuses.contains(&it.code)) { Ok(()) } else { Err(error) }
    })
}

fn any_rect(random: &mut Rng) -> Rect {
    let [x, y] = [(); 2].map(|()| random.usize(..SIDE));
    Rect { origin: [x, y, 0], size: [random.usize(1..=SIDE - x), random.usize(1..=SIDE - y), 1] }
}

fn enqueue(world: &World, random: &mut Rng) -> Result<Event> {
    let events: Vec<_> = (0..random.usize(..3)).map(|_| world.events.any(random)).collect();
    enqueue_after(world, random, &events.iter().collect::<Vec<_>>())
}

/// Never blocks.
fn enqueue_after(world: &World, random: &mut Rng, after: &[&Event]) -> Result<Event> {
    let (queue, buffer) = (world.queues.any(random), world.buffers.any(random));
    Ok(match random.u8(..9) {
        0 => queue.marker(after)?,
        1 => queue.barrier(after)?,
        2 => queue.fill(&buffer, &[1, 2, 3, 4], 0..buffer.info(CL_MEM_SIZE)?, after)?,
        3 => queue.copy((&buffer, 0), (&world.buffers.any(random), BYTES / 2), random.usize(1..=128))?,
        4 => queue.fill_image(&world.images.any(random), [1, 2, 3, 4], any_rect(random))?,
        _ => {
            let groups = if random.u8(..64) == 0 { 1024 } else { random.usize(1..8) };
            let local = [&[][..], &[8], &[64]][random.usize(..3)];
            queue.launch(&world.kernels.any(random), &Range::groups(&[64 * groups], local), after)?
        }
    })
}

/// Other threads come to wait for the commands behind a user event, so its own thread must not block meanwhile.
fn gate(world: &World, random: &mut Rng) -> Result<()> {
    let gate = world.context.user_event()?;
    world.events.put(random, gate.clone());
    let behind = (0..random.usize(..4))
        .try_for_each(|_| enqueue_after(world, random, &[&gate]).map(|event| world.events.put(random, event)));
    gate.set_status(if random.u8(..8) == 0 { -1 } else { CL_COMPLETE })?;
    behind
}

fn create(world: &World, random: &mut Rng) -> Result<()> {
    let World { context, device, .. } = world;
    match random.u8(..64) {
        0 => {
            let program = match random.bool() {
                true => context.program(SOURCE)?,
                false => context.program_from_binary(device, &world.programs.any(random).binary()?)?,
            };
            program.build("")?;
            world.programs.put(random, program);
        }
        1..8 => {
            let queue = context.queue(device, random.u64(..4))?;
            world.queues.put(random, queue);
        }
        8..12 => world.images.put(random, new_image(context)?),
        12..16 => drop(context.sampler(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?),
        16..48 => {
            let kernel = new_kernel(&world.programs.any(random), &world.buffers.any(random))?;
            world.kernels.put(random, kernel);
        }
        _ => {
            let whole = context.buffer(CL_MEM_READ_WRITE, if random.u8(..32) == 0 { 3 << 20 } else { 2 * BYTES })?;
            whole.on_destruction(world.callback())?;
            let buffer = if random.bool() { whole.sub_buffer(0, BYTES, BYTES)? } else { whole };
            world.buffers.put(random, buffer);
        }
    }
    Ok(())
}

fn query_or_set(world: &World, random: &mut Rng) -> Result<()> {
    let (kernel, event) = (world.kernels.any(random), world.events.any(random));
    match random.u8(..8) {
        0 => ensure!(kernel.info_text(CL_KERNEL_FUNCTION_NAME)? == "scramble"),
        1 => ensure!(world.buffers.any(random).info::<u32>(CL_MEM_REFERENCE_COUNT)? > 0),
        2 => ensure!(event.status()? <= CL_QUEUED),
        3 => kernel.set_arg(1, &random.i32(..))?,
        4 => kernel.set_arg(2, &Local(random.usize(1..4096)))?,
        5 => kernel.set_arg(0, &world.buffers.any(random))?,
        _ => {
            let (callback, queue) = (world.callback(), world.queues.any(random));
            event.on_status(random.i32(CL_COMPLETE..=CL_SUBMITTED), move |_| {
                queue.marker(&[]).expect("a callback may enqueue");
                callback();
            })?;
        }
    }
    Ok(())
}

fn wait(world: &World, random: &mut Rng) -> Result<()> {
    let (queue, buffer) = (world.queues.any(random), world.buffers.any(random));
    match random.u8(..8) {
        0 => queue.finish()?,
        1 => world.events.any(random).wait()?,
        2 => drop(queue.read::<u8>(&buffer, 0, random.usize(1..=BYTES))?),
        3 => drop(queue.write(&buffer, random.usize(..BYTES / 2), &[7u8; BYTES / 2])?),
        4 => queue.map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 0..BYTES, |_| ())?,
        5 => drop(queue.read_image(&world.images.any(random), any_rect(random))?),
        _ => compute(world, random, &queue)?,
    }
    Ok(())
}

/// A buffer that no other thread has must come out right, through queues and code that they all use.
fn compute(world: &World, random: &mut Rng, queue: &Queue) -> Result<()> {
    let (items, step) = (random.usize(1..200), random.i32(0..1000));
    let (buffer, kernel) = (world.context.buffer(0, 4 * items)?, world.programs.any(random).kernel("add")?);
    kernel.set_arg(0, &buffer)?;
    kernel.set_arg(1, &step)?;
    let mut last = queue.fill(&buffer, &5_i32.to_ne_bytes(), 0..4 * items, &[])?;
    for _ in 0..2 {
        last = world.queues.any(random).launch(&kernel, &Range::items(items), &[&last])?;
    }
    ensure!(last.wait().is_ok(), "a command failed for no reason");
    ensure!(queue.read::<i32>(&buffer, 0, items)? == vec![5 + 2 * step; items], "a result is wrong");
    Ok(())
}
