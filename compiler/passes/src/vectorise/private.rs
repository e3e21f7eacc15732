//! Gives each lane its own copy of the private variables that stay in memory.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp::*, Builder, Function, Op, Query, Scalar, Slot, SlotData, Type, Value};

use crate::rebuild::rewrite;
use crate::simplify::Facts;

/// An array of one element size is interleaved, so that lanes with the same index are contiguous. Other variables
/// follow one another whole.
pub(super) fn give_lanes_copies(function: Function, lanes: u16) -> Function {
    if function.slots.is_empty() {
        return function;
    }
    let (owners, units) = find_units(&function);
    let mut copies = SecondaryMap::<Slot, Option<Slot>>::new();
    rewrite(&function, &mut |out, inst, args| match inst.op {
        Op::SlotAddress(slot) => {
            let SlotData { bytes, align } = function.slots[slot];
            let bytes = bytes.next_multiple_of(align.into());
            let all = SlotData { bytes: bytes * u64::from(lanes), align: align.max(64) };
            let copy = *copies[slot].get_or_insert_with(|| out.function_mut().slots.push(all));
            let start = out.emit(Op::SlotAddress(copy), &[], Type::PTR);
            let lane = out.emit(Op::Query(Query::Lane, 0), &[], Type::I32);
            let lane = out.resize(lane, Scalar::I64, false);
            let offset = out.binary_imm(Mul, lane, units[slot].map_or(bytes, u64::from) as i64);
            Some(out.binary(PtrAdd, start, offset))
        }
        Op::Binary(PtrAdd) => {
            units[owners[inst.args[0]]?]?;
            let offset = out.binary_imm(Mul, args[1], lanes.into());
            Some(out.binary(PtrAdd, args[0], offset))
        }
        _ => None,
    })
}

/// The variable of each address, and the element size of each variable that can be interleaved.
fn find_units(function: &Function) -> (SecondaryMap<Value, Option<Slot>>, SecondaryMap<Slot, Option<u32>>) {
    const ESCAPES: u32 = u32::MAX;
    let order = Cfg::new(function).order;
    let facts = Facts::of_all(function, &order);
    let mut owners = SecondaryMap::<Value, Option<Slot>>::new();
    // Access sizes are powers of two, so their union has one bit only if they agree.
    let mut sizes = SecondaryMap::<Slot, u32>::new();
    let mut offset_zeros = SecondaryMap::<Slot, u32>::with_default(64);
    for &block in &order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let mut escaping = inst.args.get(1..).unwrap_or_default();
            match (&inst.op, inst.args.first().and_then(|&address| owners[address])) {
                (Op::SlotAddress(slot), _) => owners[value] = Some(*slot),
                (Op::Binary(PtrAdd), Some(slot)) => {
                    owners[value] = Some(slot);
                    offset_zeros[slot] = offset_zeros[slot].min(facts[inst.args[1]].zeros);
                }
                (Op::Load(_), Some(slot)) => sizes[slot] |= inst.ty.bytes(),
                (Op::Store(_), Some(slot)) => sizes[slot] |= function.ty(inst.args[1]).bytes(),
                _ => escaping = &inst.args,
            }
            escaping.iter().filter_map(|&arg| owners[arg]).for_each(|slot| sizes[slot] = ESCAPES);
        }
        function[block].terminator.values().filter_map(|arg| owners[arg]).for_each(|slot| sizes[slot] = ESCAPES);
    }
    let mut units = SecondaryMap::new();
    for slot in function.slots.keys() {
        units[slot] = Some(sizes[slot]).filter(|size| size.is_power_of_two() && size.ilog2() <= offset_zeros[slot]);
    }
    (owners, units)
}
