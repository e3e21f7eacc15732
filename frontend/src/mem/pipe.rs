//! Pipes. The backend lays one out, and only kernels reach its memory.

use std::sync::Arc;

use opencl_sys::*;

use super::{Mem, MemRequest, Shape, Storage, flags};
use crate::area::Area;
use crate::backend::Direction;
use crate::context::Context;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::{ensure, properties};

const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

impl Mem {
    pub fn pipe(context: &Context, flags: u64, packet_size: u32, packets: u32, list: &[u64]) -> Result<Arc<Self>> {
        context.check_supports("__opencl_c_pipes")?;
        flags::check(flags, FLAGS)?;
        properties::parse(list, [], CL_INVALID_VALUE)?;
        let limit = context.description.max_pipe_packet_size;
        ensure!((1..=limit).contains(&packet_size), CL_INVALID_PIPE_SIZE, "the packet size is not in 1..={limit}");
        ensure!(packets > 0, CL_INVALID_PIPE_SIZE, "pipe_max_packets is 0");
        let header = context.backend.pipe_header(packet_size, packets);
        let size = header.len() + packet_size as usize * packets as usize;
        let memory = context.allocate(size, 0)?;
        let from = Area::packed(header.as_ptr().expose_provenance(), [header.len(), 1, 1]);
        // SAFETY: the new memory is larger than the header.
        unsafe { context.copy(Direction::ToDevice, from, from.at(memory.address())) }?;
        let flags = if flags == 0 { FLAGS } else { flags };
        let request = MemRequest { context, properties: list, flags, host_address: 0 };
        Ok(request.create(Storage::Own(memory), size, Shape::Pipe { packet_size, packets }))
    }

    pub(crate) fn is_pipe(&self) -> bool {
        matches!(self.shape, Shape::Pipe { .. })
    }

    pub fn pipe_info(&self, name: cl_pipe_info) -> Result<Info> {
        let Shape::Pipe { packet_size, packets } = self.shape else {
            return Err(crate::error!(CL_INVALID_MEM_OBJECT, "the object is not a pipe"));
        };
        match name {
            CL_PIPE_PACKET_SIZE => answer(packet_size),
            CL_PIPE_MAX_PACKETS => answer(packets),
            CL_PIPE_PROPERTIES => answer(&self.properties),
            _ => Err(unknown_query(name)),
        }
    }
}
