//! Moves work out of loops: arithmetic, loads, and variables that a loop keeps in memory.
//!
//! Arithmetic cannot trap, so it moves if its operands are invariant. An access at an invariant address moves only if it
//! runs before the loop can end, so that the address is valid, and if nothing else in the loop may
//! [overlap](crate::analysis::aliases) it but accesses to exactly the same place.
//!
//! In `for (j = 0; j < n; j++) sum[id] += data[j]`, the test comes first, so the loop is rotated. Then `sum[id]` is loaded
//! before the loop, kept in a register, and stored at each exit. A barrier, an atomic or a call would keep it in memory.
//!
//! Needs and keeps: a canonical function, in which a bail-out is a branch. It does not keep LCSSA.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{BinaryOp, Block, Builder, Claim, Cursor, Function, Location, Op, Space, Type, Value};

use crate::analysis::aliases::{Aliases, PlainAccess};
use crate::diagnostics::is_self_checking;
use crate::loops::rotate::rotate;
use crate::rewrite::ssa;
use crate::self_check;
use crate::vectorise::is_own;
use oxcl_ir::uses::{Homes, homes};

/// Each candidate is checked against every access of its loop, so that a loop with more is left alone.
const MOST_ACCESSES: usize = 600;
/// More values than this from local memory would be spilled, which only copies them from one cached place to another.
const MOST_LOCAL_LOADS: usize = 12;
const LARGEST_ROTATED_HEADER: usize = 12;

pub(crate) fn hoist(mut function: Function, distinct_params: bool) -> Function {
    let blocked = hoist_once(&mut function, distinct_params);
    if blocked.is_empty() {
        return function;
    }
    // With the first test made before the loop, the body is known to run.
    function = rotate(function, &blocked);
    hoist_once(&mut function, distinct_params);
    function
}

/// Returns the preheader and header of each loop whose opening test is all that keeps an access in it.
fn hoist_once(function: &mut Function, distinct_params: bool) -> Vec<(Block, Block)> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    if loops.all.is_empty() {
        return Vec::new();
    }
    let (homes, aliases) = (homes(function, &cfg), Aliases::new(function, &cfg, distinct_params));
    let mut hoister = Hoister { function, cfg: &cfg, loops: &loops, homes, aliases, registers: 0 };
    let blocked = loops.all.keys().filter_map(|around| hoister.empty(around)).collect();
    if hoister.registers > 0 {
        ssa::construct(function);
    }
    blocked
}

struct Hoister<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: Homes,
    aliases: Aliases,
    registers: u32,
}

impl Hoister<'_> {
    fn empty(&mut self, around: Loop) -> Option<(Block, Block)> {
        let (loops, cfg) = (self.loops, self.cfg);
        let (header, blocks) = (loops.all[around].header, loops.blocks(around));
        let &[preheader, latch] = cfg.predecessors(header) else { return None };
        let leaving = |&from: &Block| {
            self.function.successors(from).filter(|&to| !loops.contains(around, to)).map(move |to| (from, to))
        };
        let exits: Vec<_> = blocks.iter().flat_map(leaving).collect();
        let insts = blocks.iter().flat_map(|&block| &self.function[block].insts);
        let accesses: Vec<_> = insts.copied().filter(|&value| !self.function[value].op.is_pure()).collect();
        let is_local_load = |access: &PlainAccess| access.stored.is_none() && access.space == Space::Local;
        let local_loads =
            accesses.iter().filter_map(|&value| PlainAccess::of(self.function, value)).filter(is_local_load);
        let is_outside =
            |access: &PlainAccess| self.homes[access.base].is_none_or(|home| !loops.contains(around, home));
        let is_crowded = local_loads.filter(is_outside).count() > MOST_LOCAL_LOADS;
        let (mut wants_rotation, mut moved) = (false, Vec::new());
        for &block in blocks.iter().filter(|&&block| loops.of(block) == Some(around)) {
            if self.function[block].cold {
                continue;
            }
            let runs_each_trip = cfg.dominates(block, latch);
            let mut skipping = exits.iter().filter(|&&(from, _)| !cfg.dominates(block, from));
            let (always_runs, runs_after_test) =
                (skipping.clone().next().is_none(), skipping.all(|&(from, _)| from == header));
            let mut insts = std::mem::take(&mut self.function[block].insts);
            insts.retain(|&value| {
                let is_invariant = |&arg: &Value| self.homes[arg].is_none_or(|home| !loops.contains(around, home));
                let inst = &self.function[value];
                let mut moves = inst.op.is_pure() && inst.args.iter().all(is_invariant);
                if runs_each_trip
                    && runs_after_test
                    && accesses.len() <= MOST_ACCESSES
                    && let Some(access) =
                        PlainAccess::of(self.function, value).filter(|access| is_invariant(&access.address))
                    && !(is_crowded && is_local_load(&access))
                    && let Some(twins) = self.twins(&access, &accesses)
                {
                    wants_rotation |= !always_runs;
                    if is_self_checking() && always_runs && (access.stored.is_some() || twins.is_empty()) {
                        moved.push(access);
                    }
                    match access.stored {
                        None => moves = always_runs && twins.is_empty(),
                        Some(_) if always_runs => self.keep_in_register(&access, &twins, preheader, &exits),
                        Some(_) => {}
                    }
                }
                if moves {
                    self.function[preheader].insts.push(value);
                    self.homes[value] = Some(preheader);
                }
                !moves
            });
            self.function[block].insts = insts;
        }
        moved.iter().for_each(|access| self.assert_apart(access, blocks));
        let is_small = self.function[header].insts.len() <= LARGEST_ROTATED_HEADER;
        (wants_rotation && is_small && loops.all[around].is_innermost).then_some((preheader, header))
    }

    /// Asserts before each access that is still in the loop that it does not overlap one that has left.
    fn assert_apart(&mut self, moved: &PlainAccess, blocks: &[Block]) {
        // Such a load may cover a neighbouring variable, with lanes that are off.
        let may_overshoot = |it: &PlainAccess| it.stored.is_none() && it.ty.is_vector() && is_own(it.space.into());
        let mut out = Cursor::new(std::mem::replace(self.function, Function::new(&[], Type::VOID)));
        for &block in blocks.iter().filter(|_| !may_overshoot(moved)) {
            out.switch_to(block);
            for value in std::mem::take(&mut out.function[block].insts) {
                if let Some(other) = PlainAccess::of(&out.function, value)
                    && (other.space == moved.space && other.stored.or(moved.stored).is_some() && !may_overshoot(&other))
                {
                    out.location = out.function[value].location;
                    let last_byte = out.offset(other.address, i64::from(other.ty.bytes()) - 1);
                    let distance = out.binary(BinaryOp::Sub, last_byte, moved.address);
                    let least = out.int(Type::I64, i64::from(moved.ty.bytes() + other.ty.bytes()) - 1);
                    self_check::assert(&mut out, Claim::NoAlias, [least, distance], None);
                }
                out.function[block].insts.push(value);
            }
            out.function[block].insts.iter().for_each(|&value| self.homes[value] = Some(block));
        }
        *self.function = out.function;
    }

    /// The accesses that conflict with this one, if all of them are to exactly the same place.
    fn twins(&self, access: &PlainAccess, accesses: &[Value]) -> Option<Vec<Value>> {
        let is_twin = |other| {
            PlainAccess::of(self.function, other).is_some_and(|o| (o.address, o.ty) == (access.address, access.ty))
        };
        let conflicting = accesses.iter().filter(|&&other| self.aliases.conflict(self.function, access, other));
        conflicting.map(|&other| is_twin(other).then_some(other)).collect()
    }

    fn keep_in_register(&mut self, access: &PlainAccess, twins: &[Value], preheader: Block, exits: &[(Block, Block)]) {
        let (function, register, nowhere) = (&mut *self.function, self.registers, Location::default());
        self.registers += 1;
        let initial = function.create(Op::Load(access.space.into()), &[access.address], access.ty, nowhere);
        let set = function.create(Op::Set(register), &[initial], Type::VOID, nowhere);
        function[preheader].insts.extend([initial, set]);
        for &twin in twins {
            function[twin].args.remove(0);
            function[twin].op = if function[twin].args.is_empty() { Op::Get(register) } else { Op::Set(register) };
        }
        for &(_, exit) in exits {
            let last = function.create(Op::Get(register), &[], access.ty, nowhere);
            let store = function.create(Op::Store(access.space.into()), &[access.address, last], Type::VOID, nowhere);
            function[exit].insts.splice(0..0, [last, store]);
        }
    }
}
