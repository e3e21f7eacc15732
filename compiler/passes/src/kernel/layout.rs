//! Places variables in scratch memory.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp, Builder, Function, Slot, SlotData, Value};

use super::abi::SCRATCH_ALIGNMENT;

/// How many bytes [`aligned_scratch`] may skip.
pub(super) fn slack(align: u64) -> u64 {
    align.saturating_sub(SCRATCH_ALIGNMENT as u64)
}

/// The first address in local or private memory with this alignment.
pub(super) fn aligned_scratch(out: &mut impl Builder, start: Value, align: u64) -> Value {
    if slack(align) == 0 {
        return start;
    }
    let negated = out.binary_imm(BinaryOp::Mul, start, -1);
    let skipped = out.binary_imm(BinaryOp::And, negated, align as i64 - 1);
    out.binary(BinaryOp::PtrAdd, start, skipped)
}

/// The private memory of one gang.
#[derive(Default)]
pub(super) struct Layout {
    bytes: u64,
    pub align: u64,
}

impl Layout {
    pub fn place(&mut self, bytes: u64, align: u64) -> i64 {
        // Past this the launch is refused, so the offsets no longer matter.
        const HOPELESS: u64 = 1 << 48;
        let offset = self.bytes.next_multiple_of(align);
        (self.bytes, self.align) = (offset.saturating_add(bytes).min(HOPELESS), self.align.max(align));
        offset as i64
    }

    /// Takes the function's variables, and gives their offsets.
    pub fn place_slots(&mut self, function: &mut Function) -> SecondaryMap<Slot, i64> {
        let slots = std::mem::take(&mut function.slots).into_iter();
        slots.map(|(slot, data)| (slot, self.place(data.bytes, data.align.into()))).collect()
    }

    pub fn as_slot(&self) -> SlotData {
        SlotData { bytes: self.size(), align: self.align.max(1) as u32 }
    }

    pub fn size(&self) -> u64 {
        self.bytes.next_multiple_of(self.align.max(1))
    }
}
