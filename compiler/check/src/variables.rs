//! Turns private variables into values, and keeps the faults that the optimiser would lose in doing so.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Builder, Cursor, Function, Inst, Op, Slot, Space, Type, Value};

use crate::flatten::Notes;
use oxcl_passes::prune;
use oxcl_passes::{find_accesses, promote};

/// Pseudo-calls, which no language can name. They give an uninitialised value, hold a slot in memory, and make the
/// slot with a constant's number uninitialised again.
const UNINITIALISED: &str = "\0uninitialised";
const PIN: &str = "\0pin";
const RENEW: &str = "\0renew";

pub(crate) fn is_uninitialised(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *UNINITIALISED)
}

pub(crate) fn is_pin(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *PIN)
}

/// The slot that an instruction makes uninitialised again.
pub(crate) fn renewed(function: &Function, inst: &Inst) -> Option<Slot> {
    matches!(&inst.op, Op::Call(symbol) if **symbol == *RENEW)
        .then(|| function.as_const(inst.args[0]))?
        .map(|number| Slot::from_u32(number as u32))
}

/// Declares the variable at this address here, which `may_recur` within one call of its function.
pub(crate) fn declare(out: &mut Cursor, address: Value, may_recur: bool) {
    out.function[address].location = out.location;
    if may_recur && let Op::SlotAddress(slot) = out.function[address].op {
        let number = out.int(Type::I32, slot.as_u32().into());
        out.append(Op::Call(RENEW.into()), &[number], Type::VOID);
    }
}

/// Each round frees the variables whose addresses were in the last round's.
pub(crate) fn promote_all(function: &mut Function, notes: &Notes) {
    const MOST_ROUNDS: usize = 16;
    let mut prepared = EntitySet::new();
    prune(function);
    for _ in 0..MOST_ROUNDS {
        prepare(function, notes, &mut prepared);
        if !promote(function) {
            break;
        }
        prune(function);
    }
}

/// Starts the life of each variable that is about to become values by making it uninitialised, or holds it back if
/// it has an access that is out of bounds or misaligned.
fn prepare(function: &mut Function, notes: &Notes, prepared: &mut EntitySet<Slot>) {
    let cfg = Cfg::new(function);
    let ((places, mut accesses), mut misaligned) = (find_accesses(function, &cfg), EntitySet::new());
    for &value in cfg.order.iter().flat_map(|&block| &function[block].insts) {
        if let (Op::Load(_) | Op::Store(_), Some(align)) = (&function[value].op, notes[value].align)
            && let Some((slot, offset)) = places[function[value].args[0]]
            && !(offset as u32 | function.slots[slot].align).is_multiple_of(align)
        {
            misaligned.insert(slot);
        }
    }
    let mut out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
    let mut addresses = SecondaryMap::<Slot, Option<Value>>::new();
    for &block in &cfg.order {
        out.switch_to(block);
        for value in std::mem::take(&mut out.function[block].insts) {
            out.function[block].insts.push(value);
            let slot = match out.function[value].op {
                Op::SlotAddress(slot)
                    if let Some(parts) = accesses[slot].as_mut().filter(|_| prepared.insert(slot)) =>
                {
                    let bytes = out.function.slots[slot].bytes as i64;
                    let is_outside = |&(offset, ty): &(i64, Type)| offset < 0 || offset + i64::from(ty.bytes()) > bytes;
                    if misaligned.contains(slot) || parts.iter().any(is_outside) {
                        out.append(Op::Call(PIN.into()), &[value], Type::VOID);
                        continue;
                    }
                    parts.sort_by_key(|&(offset, ty)| (offset, std::cmp::Reverse(ty.bytes())));
                    parts.dedup_by_key(|&mut (offset, _)| offset);
                    addresses[slot] = Some(value);
                    Some(slot)
                }
                _ => renewed(&out.function, &out.function[value]),
            };
            let Some((address, parts)) = slot.and_then(|slot| addresses[slot].zip(accesses[slot].as_ref())) else {
                continue;
            };
            out.location = out.function[address].location;
            for &(offset, ty) in parts {
                let (part, value) = (out.offset(address, offset), out.append(Op::Call(UNINITIALISED.into()), &[], ty));
                out.store(Space::Private.into(), part, value);
            }
        }
    }
    *function = out.function;
}
