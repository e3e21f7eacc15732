//! `SPV_INTEL_subgroups`, as the built-in functions of `cl_intel_subgroups`.

use oxcl_ir::{self as ir, Builder, Scalar, Value};
use spirv::Op;

use crate::Result;
use crate::reader::Instruction;
use crate::translator::{Operation, Translator};

/// The built-ins are named for the type of their data.
fn block_function(verb: &str, data: ir::Type) -> Result<String> {
    let suffix = match data.scalar {
        Scalar::I8 => "uc",
        Scalar::I16 => "us",
        Scalar::I32 => "ui",
        Scalar::I64 => "ul",
        _ => return Err("a block's data must be integers".into()),
    };
    let lanes = if data.is_vector() { data.lanes.to_string() } else { String::new() };
    Ok(format!("intel_sub_group_block_{verb}_{suffix}{lanes}"))
}

impl Translator<'_> {
    pub fn intel_sub_group(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        let name = match it.op {
            Op::SubgroupShuffleINTEL => "intel_sub_group_shuffle".into(),
            Op::SubgroupShuffleDownINTEL => "intel_sub_group_shuffle_down".into(),
            Op::SubgroupShuffleUpINTEL => "intel_sub_group_shuffle_up".into(),
            Op::SubgroupShuffleXorINTEL => "intel_sub_group_shuffle_xor".into(),
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => block_function("read", it.to)?,
            _ => return Ok(None),
        };
        self.builtin_on(&name, it.operands.words, false).map(|result| Some(self.conform(result, it.to.scalar)))
    }

    pub fn write_block(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let data = self.value(*inst.words.last().ok_or("an operand is missing")?)?;
        self.builtin_on(&block_function("write", self.ir.ty(data))?, inst.words, false).map(drop)
    }
}
