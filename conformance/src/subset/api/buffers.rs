//! Buffers and the commands on them.

use std::sync::mpsc;

use anyhow::Result;
use opencl_sys::*;

use super::events::PATIENCE;
use crate::client::{Context, Info, Object, Rect, Session};
use crate::subset::Check;

pub fn checks() -> Vec<Check> {
    checks![buffer_creation, transfers, transfer_errors, rectangles, maps, host_access, sub_buffers, destructor_order]
}

fn counting(length: usize) -> Vec<u8> {
    (0..length).map(|index| index as u8).collect()
}

fn buffer_creation(Session { context, device, .. }: &Session) -> Result<()> {
    same!(context.buffer(CL_MEM_READ_ONLY, 12)?.info::<u64>(CL_MEM_FLAGS)?, CL_MEM_READ_ONLY);
    refuses!(context.buffer(0, 0), CL_INVALID_BUFFER_SIZE);
    refuses!(context.buffer(0, device.info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? + 1), CL_INVALID_BUFFER_SIZE);
    refuses!(context.buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), CL_INVALID_VALUE);
    refuses!(context.buffer(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4), CL_INVALID_VALUE);
    refuses!(context.buffer(CL_MEM_USE_HOST_PTR, 4), CL_INVALID_HOST_PTR);
    refuses!(context.buffer_from(CL_MEM_USE_HOST_PTR, &[0]), CL_INVALID_VALUE);
    Ok(())
}

fn transfers(session @ Session { queue, .. }: &Session) -> Result<()> {
    let mut model = counting(256);
    let buffer = session.buffer(&model)?;
    queue.write(&buffer, 3, &[9u8; 5])?;
    model[3..8].fill(9);
    queue.copy((&buffer, 1), (&buffer, 101), 50)?;
    model.copy_within(1..51, 101);
    queue.fill(&buffer, &[1, 2, 3, 4], 200..240, &[])?;
    model[200..240].copy_from_slice(&[1, 2, 3, 4].repeat(10));
    same!(session.read::<u8>(&buffer)?, model);
    Ok(())
}

fn transfer_errors(session @ Session { queue, .. }: &Session) -> Result<()> {
    let buffer = session.buffer(&counting(64))?;
    refuses!(queue.read::<u8>(&buffer, 60, 5), CL_INVALID_VALUE);
    refuses!(queue.write(&buffer, usize::MAX, &[0u8; 2]), CL_INVALID_VALUE);
    refuses!(queue.copy((&buffer, 0), (&buffer, 8), 9), CL_MEM_COPY_OVERLAP);
    refuses!(queue.fill(&buffer, &[0; 3], 0..6, &[]), CL_INVALID_VALUE);
    refuses!(queue.fill(&buffer, &[0; 4], 2..6, &[]), CL_INVALID_VALUE);
    let foreign = Context::new(&[&session.device])?.buffer(0, 4)?;
    refuses!(queue.read::<u8>(&foreign, 0, 4), CL_INVALID_CONTEXT);
    Ok(())
}

fn rectangles(session @ Session { queue, .. }: &Session) -> Result<()> {
    let (buffer, rect) = (session.buffer(&counting(120))?, Rect { origin: [1, 2, 1], size: [2, 2, 2] });
    same!(queue.read_rect(&buffer, rect, [10, 40])?, [61, 62, 71, 72, 101, 102, 111, 112]);
    refuses!(queue.read_rect(&buffer, rect, [10, 50]), CL_INVALID_VALUE);
    refuses!(queue.read_rect(&buffer, rect, [1, 40]), CL_INVALID_VALUE);
    Ok(())
}

fn maps(session @ Session { queue, context, .. }: &Session) -> Result<()> {
    let host = counting(100).leak();
    let address = host.as_ptr() as usize;
    let over_host = context.buffer_over(host)?;
    same!(queue.map(&over_host, CL_MAP_READ, 7..9, |bytes| bytes.as_ptr() as usize)?, address + 7);
    for buffer in [over_host, session.buffer(&counting(100))?] {
        queue.map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 10..13, <[u8]>::reverse)?;
        same!(queue.read::<u8>(&buffer, 9, 5)?, [9, 12, 11, 10, 13]);
        same!(buffer.info::<u32>(CL_MEM_MAP_COUNT)?, 0);
        refuses!(queue.map(&buffer, CL_MAP_READ, 90..101, |_| ()), CL_INVALID_VALUE);
    }
    Ok(())
}

fn host_access(Session { queue, context, .. }: &Session) -> Result<()> {
    let (readable, writable) = (context.buffer(CL_MEM_HOST_READ_ONLY, 4)?, context.buffer(CL_MEM_HOST_WRITE_ONLY, 4)?);
    refuses!(queue.write(&readable, 0, &[0]), CL_INVALID_OPERATION);
    refuses!(queue.read::<i32>(&writable, 0, 1), CL_INVALID_OPERATION);
    refuses!(queue.map(&readable, CL_MAP_WRITE, 0..4, |_| ()), CL_INVALID_OPERATION);
    queue.write(&writable, 0, &[5])?;
    queue.copy((&writable, 0), (&readable, 0), 4)?;
    same!(queue.read::<i32>(&readable, 0, 1)?, [5]);
    Ok(())
}

fn sub_buffers(session @ Session { queue, context, .. }: &Session) -> Result<()> {
    let align = session.device.info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8;
    let parent = context.buffer_from(CL_MEM_READ_ONLY, &vec![0u8; 2 * align])?;
    let part = parent.sub_buffer(0, align, 8)?;
    same!(part.info::<usize>(CL_MEM_OFFSET)?, align);
    same!(part.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT)?, parent.raw() as usize);
    refuses!(parent.sub_buffer(0, 1, 8), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    refuses!(parent.sub_buffer(0, align, align + 1), CL_INVALID_VALUE);
    refuses!(parent.sub_buffer(CL_MEM_WRITE_ONLY, 0, 8), CL_INVALID_VALUE);
    refuses!(part.sub_buffer(0, 0, 4), CL_INVALID_MEM_OBJECT);
    queue.write(&parent, align, &[3, 4])?;
    drop(parent);
    same!(session.read::<i32>(&part)?, [3, 4]);
    Ok(())
}

fn destructor_order(session: &Session) -> Result<()> {
    let (buffer, (sender, calls)) = (session.buffer(&[0])?, mpsc::channel());
    for number in 0..3 {
        let sender = sender.clone();
        buffer.on_destruction(move || sender.send(number).unwrap_or_default())?;
    }
    same!(calls.try_recv().ok(), None);
    drop(buffer);
    same!([(); 3].map(|()| calls.recv_timeout(PATIENCE)), [Ok(2), Ok(1), Ok(0)]);
    Ok(())
}
