//! What a debugger or a profiler needs to know of machine code.

use cranelift_codegen::isa::unwind::systemv;
use gimli::write::{Address, CallFrameInstruction, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, X86_64};
use oxcl_ir::Location;

#[derive(Default)]
pub struct Outline {
    /// Of the instructions, without the constants after them.
    pub code_bytes: u32,
    /// Where the code for each location starts, in order. Code without one counts as part of that before it.
    pub locations: Vec<(u32, Location)>,
    /// Where the first slot lies, from the stack pointer before the call.
    pub slot_offset: i64,
    pub(crate) unwinding: Option<Unwinding>,
}

pub(crate) enum Unwinding {
    Cranelift(CommonInformationEntry, systemv::UnwindInfo),
    /// Each holds from its offset on.
    X86(Vec<(u32, CallFrameInstruction)>),
}

impl Outline {
    pub(crate) fn locate(&mut self, offset: u32, location: Location) {
        if location.line != 0 {
            self.locations.pop_if(|(start, _)| *start == offset);
            self.locations
                .extend(self.locations.last().is_none_or(|it| it.1 != location).then_some((offset, location)));
        }
    }

    /// How to find the caller, for code at this address.
    pub fn frame_table(&self, address: u64) -> FrameTable {
        let (mut table, address) = (FrameTable::default(), Address::Constant(address));
        let (common, own) = match &self.unwinding {
            None => return table,
            Some(Unwinding::Cranelift(common, info)) => (common.clone(), info.to_fde(address)),
            Some(Unwinding::X86(rules)) => {
                let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
                let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
                common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
                common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
                let mut own = FrameDescriptionEntry::new(address, self.code_bytes);
                rules.iter().for_each(|(offset, rule)| own.add_instruction(*offset, rule.clone()));
                (common, own)
            }
        };
        let common = table.add_cie(common);
        table.add_fde(common, own);
        table
    }
}
