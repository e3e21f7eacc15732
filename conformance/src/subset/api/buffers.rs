//! Buffers and the commands on them.

use std::sync::mpsc;

use anyhow::Result;
use opencl_sys::*;

use super::events::PATIENCE;
use crate::client::{Context, Info, Memory, Object, Rect, Session};
use crate::subset::Check;
use crate::support::alignment;

const SMALL: usize = 120;
const RECT: Rect = Rect { origin: [1, 2, 1], size: [2, 2, 2] };

pub fn checks() -> Vec<Check> {
    checks![
        buffer_creation: BUFFERS "a buffer keeps the flags that it was made with",
        transfers: TRANSFERS "writes, copies and fills change just the bytes that they name",
        rectangles: TRANSFERS "a rectangle's bytes are found from its origin and the pitches",
        maps: MAPS "a map shows the buffer's bytes, in the host's own memory if the buffer uses that",
        host_access: BUFFERS "limits on the host's access do not apply to copies",
        sub_buffers: BUFFERS "a sub-buffer is a region of its parent, and keeps that alive",
        destructor_order: RELEASING_MEMORY "destructor callbacks run at deletion, the last registered first",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        empty_buffer: BUFFERS "a size of zero" => CL_INVALID_BUFFER_SIZE, session.context.buffer(0, 0);
        huge_buffer: BUFFERS "a size over CL_DEVICE_MAX_MEM_ALLOC_SIZE" => CL_INVALID_BUFFER_SIZE,
            session.context.buffer(0, session.device.info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? + 1);
        two_kernel_accesses: BUFFERS "a pair of exclusive flags" => CL_INVALID_VALUE,
            session.context.buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4);
        two_host_accesses: BUFFERS "a pair of exclusive flags" => CL_INVALID_VALUE,
            session.context.buffer(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4);
        using_and_copying: BUFFERS "a pair of exclusive flags" => CL_INVALID_VALUE,
            session.context.buffer_from(CL_MEM_USE_HOST_PTR, &[0]);
        null_host_pointer: BUFFERS "CL_MEM_USE_HOST_PTR without a pointer" => CL_INVALID_HOST_PTR,
            session.context.buffer(CL_MEM_USE_HOST_PTR, 4);
        misaligned_sub_buffer: BUFFERS "an origin that is aligned for no device" => CL_MISALIGNED_SUB_BUFFER_OFFSET,
            small(session)?.sub_buffer(0, 1, 8);
        long_sub_buffer: BUFFERS "a region out of bounds" => CL_INVALID_VALUE, {
            let align = alignment(session)?;
            session.context.buffer(0, 2 * align)?.sub_buffer(0, align, align + 1)
        };
        writable_sub_buffer: BUFFERS "an access that the parent forbids" => CL_INVALID_VALUE,
            session.context.buffer(CL_MEM_READ_ONLY, 8)?.sub_buffer(CL_MEM_WRITE_ONLY, 0, 8);
        nested_sub_buffer: BUFFERS "a sub-buffer as the parent" => CL_INVALID_MEM_OBJECT,
            small(session)?.sub_buffer(0, 0, 8)?.sub_buffer(0, 0, 4);
        long_read: TRANSFERS "a region out of bounds" => CL_INVALID_VALUE,
            session.queue.read::<u8>(&small(session)?, SMALL - 4, 5);
        wrapping_write: TRANSFERS "a region out of bounds" => CL_INVALID_VALUE,
            session.queue.write(&small(session)?, usize::MAX, &[0u8; 2]);
        overlapping_copy: TRANSFERS "a copy between regions that overlap" => CL_MEM_COPY_OVERLAP, {
            let buffer = small(session)?;
            session.queue.copy((&buffer, 0), (&buffer, 8), 9)
        };
        foreign_buffer: TRANSFERS "a buffer of another context" => CL_INVALID_CONTEXT,
            session.queue.read::<u8>(&Context::new(&[&session.device])?.buffer(0, 4)?, 0, 4);
        long_rectangle: TRANSFERS "a rectangle out of bounds" => CL_INVALID_VALUE,
            session.queue.read_rect(&small(session)?, RECT, [10, 50]);
        short_row_pitch: TRANSFERS "a row pitch under the rectangle's width" => CL_INVALID_VALUE,
            session.queue.read_rect(&small(session)?, RECT, [1, 40]);
        forbidden_write: TRANSFERS "a write despite CL_MEM_HOST_READ_ONLY" => CL_INVALID_OPERATION,
            session.queue.write(&session.context.buffer(CL_MEM_HOST_READ_ONLY, 4)?, 0, &[0]);
        forbidden_read: TRANSFERS "a read despite CL_MEM_HOST_WRITE_ONLY" => CL_INVALID_OPERATION,
            session.queue.read::<i32>(&session.context.buffer(CL_MEM_HOST_WRITE_ONLY, 4)?, 0, 1);
        odd_pattern: FILLS "a pattern whose size is no power of two" => CL_INVALID_VALUE,
            session.queue.fill(&small(session)?, &[0; 3], 0..6, &[]);
        misaligned_fill: FILLS "an offset that is no multiple of the pattern's size" => CL_INVALID_VALUE,
            session.queue.fill(&small(session)?, &[0; 4], 2..6, &[]);
        long_map: MAPS "a region out of bounds" => CL_INVALID_VALUE,
            session.queue.map(&small(session)?, CL_MAP_READ, 90..SMALL + 1, |_| ());
        long_map_of_host_memory: MAPS "a region out of bounds" => CL_INVALID_VALUE,
            session.queue.map(&session.context.buffer_over(counting(100).leak())?, CL_MAP_READ, 90..101, |_| ());
        forbidden_map: MAPS "a map for writing despite CL_MEM_HOST_READ_ONLY" => CL_INVALID_OPERATION,
            session.queue.map(&session.context.buffer(CL_MEM_HOST_READ_ONLY, 4)?, CL_MAP_WRITE, 0..4, |_| ());
    ]
}

fn counting(length: usize) -> Vec<u8> {
    (0..length).map(|index| index as u8).collect()
}

/// A buffer of [`SMALL`] bytes that count up.
fn small(session: &Session) -> Result<Memory> {
    Ok(session.buffer(&counting(SMALL))?)
}

fn buffer_creation(Session { context, .. }: &Session) -> Result<()> {
    same!(context.buffer(CL_MEM_READ_ONLY, 12)?.info::<u64>(CL_MEM_FLAGS)?, CL_MEM_READ_ONLY);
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

fn rectangles(session @ Session { queue, .. }: &Session) -> Result<()> {
    same!(queue.read_rect(&small(session)?, RECT, [10, 40])?, [61, 62, 71, 72, 101, 102, 111, 112]);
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
    }
    Ok(())
}

fn host_access(Session { queue, context, .. }: &Session) -> Result<()> {
    let (readable, writable) = (context.buffer(CL_MEM_HOST_READ_ONLY, 4)?, context.buffer(CL_MEM_HOST_WRITE_ONLY, 4)?);
    queue.write(&writable, 0, &[5])?;
    queue.copy((&writable, 0), (&readable, 0), 4)?;
    same!(queue.read::<i32>(&readable, 0, 1)?, [5]);
    Ok(())
}

fn sub_buffers(session @ Session { queue, context, .. }: &Session) -> Result<()> {
    let align = alignment(session)?;
    let parent = context.buffer_from(CL_MEM_READ_ONLY, &vec![0u8; 2 * align])?;
    let part = parent.sub_buffer(0, align, 8)?;
    same!(part.info::<usize>(CL_MEM_OFFSET)?, align);
    same!(part.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT)?, parent.raw() as usize);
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
