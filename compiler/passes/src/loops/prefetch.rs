//! Asks early for what `table[indices[i]]` will read, since a CPU cannot guess it from the addresses so far.
//!
//! A later index is loaded beside the present one, but never from past the end of its page, so that cannot fault. Whatever
//! it holds only goes into a hint.
//!
//! Needs and keeps: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Args, BinaryOp::*, Builder, Cursor, Function, Op, SMALLEST_PAGE, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::aliases::PlainAccess;
use crate::analysis::induction::Trips;
use oxcl_ir::uses::homes;

/// How far ahead the indices are read.
const LEAD_BYTES: u64 = 96;
const CACHE_LINE: i64 = 64;
const LONGEST_FORMULA: u32 = 24;

/// The address of a scalar access to a buffer.
fn buffer_address(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    let space = match inst.op {
        Op::Load(access) => access.space,
        Op::Atomic(_, space) => space,
        _ => return None,
    };
    (space == Space::Global).then(|| inst.args[0])
}

fn is_index(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    matches!(inst.op, Op::Load(access) if access.space == Space::Global && !access.volatile)
        && matches!(inst.ty, Type::I32 | Type::I64)
}

/// Adds the loaded indices that `value` is made of. Fails if it has any other part that is not `known`.
fn find_indices(
    function: &Function,
    value: Value,
    known: &dyn Fn(Value) -> bool,
    found: &mut Vec<Value>,
    budget: &mut u32,
) -> Option<()> {
    let inst = &function[value];
    *budget = budget.checked_sub(1)?;
    if known(value) {
        Some(())
    } else if is_index(function, value) {
        found.extend((!found.contains(&value)).then_some(value));
        Some(())
    } else {
        inst.op.is_lanewise().then_some(())?;
        inst.args.iter().try_for_each(|&arg| find_indices(function, arg, known, found, budget))
    }
}

/// The one loaded index that an access's address depends on.
fn index_of(function: &Function, access: Value, known: &dyn Fn(Value) -> bool) -> Option<Value> {
    let mut found = Vec::new();
    find_indices(function, buffer_address(function, access)?, known, &mut found, &mut { LONGEST_FORMULA })?;
    found.pop().filter(|_| found.is_empty())
}

/// Whether a work-item's code has an access that [`prefetch`] might serve.
pub(crate) fn has_indirect_access(function: &Function) -> bool {
    let is_given = |value: Value| function[value].args.is_empty();
    function.blocks.values().flat_map(|block| &block.insts).any(|&value| index_of(function, value, &is_given).is_some())
}

pub(crate) fn prefetch(function: &Function) -> Function {
    let cfg = Cfg::new(function);
    let (loops, homes) = (Loops::new(&cfg), homes(function, &cfg));
    let mut out = Cursor::new(function.clone());
    let (mut later_indices, mut lines) = (FxHashMap::default(), FxHashSet::default());
    for (&block, around) in cfg.order.iter().filter_map(|block| Some((block, loops.of(*block)?))) {
        let trips = Trips { function, cfg: &cfg, loops: &loops, homes: &homes, around };
        let is_invariant = |value| trips.is_invariant(value);
        for &access in &function[block].insts {
            if let Some(index) = index_of(function, access, &is_invariant)
                && let Some(stride @ 1..=64) = trips.stride(function[index].args[0])
                && let Some(home) = homes[index]
                && PlainAccess::of(function, access).is_none_or(|it| lines.insert((it.base, it.offset / CACHE_LINE)))
            {
                // Beside the index's load, since the access itself may be skipped in this trip.
                out.switch_to(home);
                let lead = LEAD_BYTES.next_multiple_of(stride as u64) as i64;
                let ahead = *later_indices.entry(index).or_insert_with(|| load_ahead(&mut out, index, lead));
                let address = recompute(&mut out, function[access].args[0], (index, ahead), &is_invariant);
                out.append(Op::Prefetch, &[address], Type::VOID);
            }
        }
    }
    out.function
}

/// The array may end sooner, but its page does not.
fn load_ahead(out: &mut Cursor, index: Value, bytes: i64) -> Value {
    let load = out.function[index].clone();
    let (wanted, page_end) = (out.offset(load.args[0], bytes), out.binary_imm(Or, load.args[0], SMALLEST_PAGE - 1));
    let last = out.offset(page_end, 1 - i64::from(load.ty.bytes()));
    let address = out.binary(UMin, wanted, last);
    out.append(load.op, &[address], load.ty)
}

fn recompute(
    out: &mut Cursor,
    value: Value,
    (old, new): (Value, Value),
    is_invariant: &dyn Fn(Value) -> bool,
) -> Value {
    if value == old || is_invariant(value) {
        return if value == old { new } else { value };
    }
    let inst = out.function[value].clone();
    let args: Args = inst.args.iter().map(|&arg| recompute(out, arg, (old, new), is_invariant)).collect();
    out.append(inst.op, &args, inst.ty)
}
