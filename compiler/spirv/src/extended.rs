//! The extended instructions of `OpenCL.std`, which are built-in functions under nearly their own names.

use oxcl_ir::{self as ir, Builder, Value};
use spirv::{Op, OpenclStd100Op};

use crate::Result;
use crate::arithmetic::rounding_suffix;
use crate::reader::Instruction;
use crate::translator::{Operation, Translator};

impl Translator<'_> {
    pub fn import_instructions(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let name = inst.skip(1).string();
        self.import_debug_set(inst.word(0)?, &name);
        if name.starts_with("NonSemantic.") || ["OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"].contains(&&*name) {
            self.ignored_sets.insert(inst.word(0)?);
        } else if name != "OpenCL.std" {
            return Err(format!("the instruction set '{name}' is not supported"));
        }
        Ok(())
    }

    pub fn extended(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use OpenclStd100Op::*;
        if it.op != Op::ExtInst {
            return Ok(None);
        }
        let number = it.operands.word(1)?;
        let op = OpenclStd100Op::from_u32(number).ok_or_else(|| format!("OpenCL.std has no instruction {number}"))?;
        let operands = it.operands.skip(2);
        let (name, mut ids) = (format!("{op:?}"), operands.words);
        let name = match op {
            printf => return self.printf(operands).map(Some),
            // The CPU prefetches for itself.
            prefetch => return Ok(Some(self.ir.int(ir::Type::VOID, 0))),
            fclamp => "clamp".into(),
            fmax_common => "max".into(),
            fmin_common => "min".into(),
            vloadn | vload_halfn | vloada_halfn => {
                let lanes = operands.word(2)?;
                ids = &ids[..2];
                // LLVM's translator spells `vloada_half` with one lane.
                if lanes == 1 { "vload_half".into() } else { format!("{}{lanes}", name.trim_end_matches('n')) }
            }
            vstoren | vstore_half_r | vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => {
                let rounding = if name.ends_with("_r") { rounding_suffix(operands.word(3)?)? } else { "" };
                ids = &ids[..ids.len().min(3)];
                match self.value(operands.word(0)?).map(|data| self.ir.ty(data).lanes)? {
                    1 => format!("vstore_half{rounding}"),
                    lanes => format!("{}{lanes}{rounding}", name.trim_end_matches("_r").trim_end_matches('n')),
                }
            }
            _ => name,
        };
        // A count must not take in the copies of the sign above an odd width.
        let signed = !name.starts_with("u_") && !matches!(op, clz | ctz | popcount);
        self.builtin_on(name.trim_start_matches("u_").trim_start_matches("s_"), ids, signed).map(Some)
    }

    fn printf(&mut self, operands: Instruction<'_>) -> Result<Value> {
        let format = self.address(operands.word(0)?, None)?.0.0;
        let mut arguments = Vec::new();
        for &id in operands.skip(1).words {
            let argument = self.typed(id)?;
            arguments.push((argument.value, self.pointee(argument.ty).is_ok()));
        }
        Ok(self.ir.printf(format, &arguments))
    }
}
