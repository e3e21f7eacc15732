//! The instructions of pipes, as the built-in functions of OpenCL C.

use oxcl_ir::{Scope, Value};
use spirv::Op;

use crate::Result;
use crate::reader::Instruction;
use crate::translator::{Operation, Translator};

/// The function, and how many of the operands it takes. Those after them only repeat the packets' size and alignment.
fn function(op: Op) -> Option<(&'static str, usize)> {
    use Op::*;
    Some(match op {
        ReadPipe => ("__read_pipe", 3),
        WritePipe => ("__write_pipe", 3),
        ReservedReadPipe => ("__read_pipe", 5),
        ReservedWritePipe => ("__write_pipe", 5),
        ReserveReadPipePackets | GroupReserveReadPipePackets => ("reserve_read_pipe", 2),
        ReserveWritePipePackets | GroupReserveWritePipePackets => ("reserve_write_pipe", 2),
        CommitReadPipe | GroupCommitReadPipe => ("commit_read_pipe", 2),
        CommitWritePipe | GroupCommitWritePipe => ("commit_write_pipe", 2),
        IsValidReserveId => ("is_valid_reserve_id", 1),
        GetNumPipePackets => ("get_pipe_num_packets", 1),
        GetMaxPipePackets => ("get_pipe_max_packets", 1),
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn pipe(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        Ok(self.call_on_pipe(it.op, it.operands)?.map(|result| self.conform(result, it.to.scalar)))
    }

    pub fn call_on_pipe(&mut self, op: Op, operands: Instruction<'_>) -> Result<Option<Value>> {
        let Some((name, count)) = function(op) else { return Ok(None) };
        let (prefix, operands) = match (Op::GroupReserveReadPipePackets as u32..).contains(&(op as u32)) {
            true if self.scope(operands.word(0)?)? == Scope::WorkGroup => ("work_group_", operands.skip(1)),
            true => ("sub_group_", operands.skip(1)),
            false => ("", operands),
        };
        operands.word(count - 1)?;
        self.builtin_on(&format!("{prefix}{name}"), &operands.words[..count], false).map(Some)
    }
}
