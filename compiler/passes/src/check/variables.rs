//! Turns private variables into values, and keeps the faults that the optimiser would lose in doing so.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Builder, Cursor, Function, Op, Slot, Space, Type};

use crate::promote::{find_accesses, promote};
use crate::prune::prune;

/// Pseudo-calls, which no language can name. One gives an uninitialised value; the other holds a slot in memory.
const UNINITIALISED: &str = "\0uninitialised";
const PIN: &str = "\0pin";

pub(super) fn is_uninitialised(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *UNINITIALISED)
}

pub(super) fn is_pin(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *PIN)
}

/// Each round frees the variables whose addresses were in the last round's.
pub(super) fn promote_all(function: &mut Function) {
    const MOST_ROUNDS: usize = 16;
    let mut prepared = EntitySet::new();
    prune(function);
    for _ in 0..MOST_ROUNDS {
        prepare(function, &mut prepared);
        if !promote(function) {
            break;
        }
        prune(function);
    }
}

/// Starts the life of each variable that is about to become values by making it uninitialised, or holds it back if
/// it has an access out of bounds.
fn prepare(function: &mut Function, prepared: &mut EntitySet<Slot>) {
    let cfg = Cfg::new(function);
    let (_, mut accesses) = find_accesses(function, &cfg);
    let mut out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
    for &block in &cfg.order {
        out.switch_to(block);
        for address in std::mem::take(&mut out.function[block].insts) {
            out.function[block].insts.push(address);
            let Op::SlotAddress(slot) = out.function[address].op else { continue };
            let Some(mut parts) = accesses[slot].take().filter(|_| prepared.insert(slot)) else { continue };
            let bytes = out.function.slots[slot].bytes as i64;
            if parts.iter().any(|&(offset, ty)| offset < 0 || offset + i64::from(ty.bytes()) > bytes) {
                out.append(Op::Call(PIN.into()), &[address], Type::VOID);
                continue;
            }
            parts.sort_by_key(|&(offset, ty)| (offset, std::cmp::Reverse(ty.bytes())));
            parts.dedup_by_key(|&mut (offset, _)| offset);
            for (offset, ty) in parts {
                let (part, value) = (out.offset(address, offset), out.append(Op::Call(UNINITIALISED.into()), &[], ty));
                out.store(Space::Private.into(), part, value);
            }
        }
    }
    *function = out.function;
}
