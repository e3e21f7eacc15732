//! Gives each lane its own copy of the private variables that stay in memory.
//!
//! Interleaving scales every offset by the lane count. No code can tell, since it is done only where the address goes to
//! loads and stores of one size, at multiples of that size.
//!
//! Needs: LCSSA. The result is canonical.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp::*, Block, Builder, Function, Op, Query, Scalar, Slot, SlotData, Type, Value};

use super::shapes::Shapes;
use crate::rewrite::rebuild::rewrite;
use oxcl_ir::known_bits::KnownBits;

/// How a variable is used.
#[derive(Clone, Default)]
struct Uses {
    /// Its address is used for more than loads and stores.
    escapes: bool,
    /// The union of its accesses' sizes, which are powers of two.
    sizes: u32,
    /// The union of the lowest bits that its offsets may have.
    offsets: u64,
    loads: Vec<Block>,
    stores: Vec<(Block, Value)>,
}

impl Uses {
    /// The element size, if the variable is an array of one.
    fn unit(&self) -> Option<u32> {
        let is_aligned = self.offsets.trailing_zeros() >= self.sizes.trailing_zeros();
        (!self.escapes && self.sizes.is_power_of_two() && is_aligned).then_some(self.sizes)
    }

    /// Whether every lane that reads the variable has written the same to it.
    fn is_alike(&self, function: &Function, shapes: &Shapes) -> bool {
        let structure = &shapes.structure;
        self.stores.iter().all(|&(block, store)| {
            let precedes_loads = || {
                structure.loops.of(block).is_none()
                    && self.loads.iter().all(|&load| structure.cfg.dominates(block, load))
            };
            function[store].args.iter().all(|&arg| shapes.is_uniform(arg))
                && (!structure.places[block].is_partial || precedes_loads())
        })
    }
}

/// An array of one element size is interleaved, so that lanes with the same index are contiguous. A variable that all
/// lanes fill alike, such as a table or a struct argument, stays single. Others follow one another whole.
///
/// `analyse` takes the variables that have copies.
pub(super) fn give_lanes_copies<'a>(
    function: &'a Function,
    lanes: u16,
    analyse: impl Fn(&EntitySet<Slot>) -> Shapes<'a>,
) -> Option<Function> {
    if function.slots.is_empty() {
        return None;
    }
    let (owners, uses) = find_uses(function);
    let mut copied = EntitySet::new();
    copied.extend(function.slots.keys().filter(|&slot| uses[slot].escapes));
    loop {
        let shapes = analyse(&copied);
        let unlike: Vec<_> = function
            .slots
            .keys()
            .filter(|&slot| !copied.contains(slot) && !uses[slot].is_alike(function, &shapes))
            .collect();
        if unlike.is_empty() {
            break;
        }
        copied.extend(unlike);
    }
    let mut copies = SecondaryMap::<Slot, Option<Slot>>::new();
    Some(rewrite(function, &mut |out, inst, args| match inst.op {
        Op::SlotAddress(slot) if copied.contains(slot) => {
            let SlotData { bytes, align } = function.slots[slot];
            let bytes = bytes.next_multiple_of(align.into());
            let all = SlotData { bytes: bytes * u64::from(lanes), align: align.max(64) };
            let copy = *copies[slot].get_or_insert_with(|| out.function_mut().slots.push(all));
            let start = out.emit(Op::SlotAddress(copy), &[], Type::PTR);
            let lane = out.emit(Op::Query(Query::Lane, 0), &[], Type::I32);
            let lane = out.resize(lane, Scalar::I64, false);
            let offset = out.binary_imm(Mul, lane, uses[slot].unit().map_or(bytes, u64::from) as i64);
            Some(out.binary(PtrAdd, start, offset))
        }
        Op::Binary(PtrAdd) => {
            owners[inst.args[0]].filter(|&slot| copied.contains(slot)).and_then(|slot| uses[slot].unit())?;
            let offset = out.binary_imm(Mul, args[1], lanes.into());
            Some(out.binary(PtrAdd, args[0], offset))
        }
        _ => None,
    }))
}

/// Also gives the variable of each address.
fn find_uses(function: &Function) -> (SecondaryMap<Value, Option<Slot>>, SecondaryMap<Slot, Uses>) {
    let order = Cfg::new(function).order;
    let known_bits = KnownBits::of_all(function, &order);
    let (mut owners, mut uses) = (SecondaryMap::<Value, Option<Slot>>::new(), SecondaryMap::<Slot, Uses>::new());
    for &block in &order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let mut escaping = inst.args.get(1..).unwrap_or_default();
            match (&inst.op, inst.args.first().and_then(|&address| owners[address])) {
                (Op::SlotAddress(slot), _) => owners[value] = Some(*slot),
                (Op::Binary(PtrAdd), Some(slot)) => {
                    owners[value] = Some(slot);
                    uses[slot].offsets |= 1_u64.checked_shl(known_bits[inst.args[1]].zeros).unwrap_or(0);
                }
                (Op::Load(_), Some(slot)) => {
                    uses[slot].sizes |= inst.ty.bytes();
                    uses[slot].loads.push(block);
                }
                (Op::Store(_), Some(slot)) => {
                    uses[slot].sizes |= function.ty(inst.args[1]).bytes();
                    uses[slot].stores.push((block, value));
                }
                _ => escaping = &inst.args,
            }
            escaping.iter().filter_map(|&arg| owners[arg]).for_each(|slot| uses[slot].escapes = true);
        }
        function[block].terminator.values().filter_map(|arg| owners[arg]).for_each(|slot| uses[slot].escapes = true);
    }
    (owners, uses)
}
