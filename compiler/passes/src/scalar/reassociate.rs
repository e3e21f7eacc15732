//! Regroups integer sums and bitwise chains so that the operands that are known first are combined first. That
//! shortens the wait for the last operand, and brings together the ones that a loop does not change.
//!
//! These operations wrap, so any grouping gives the same bits. Only partial results that nothing else uses change.
//!
//! Needs: a reducible function. Keeps: the graph.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{BinaryOp::*, Block, Function, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use oxcl_ir::uses::{Homes, homes};

/// All operands of a chain may be alive at once.
const MOST_OPERANDS: usize = 6;
/// The time of a value that its loop does not change.
const ALWAYS: i32 = i32::MIN / 2;
/// The time of a reduction, which should wait for one operation a trip.
const LAST: i32 = i32::MAX / 2;

pub(crate) fn reassociate(mut whole: Function) -> Function {
    let function = &mut whole;
    let cfg = Cfg::new(function);
    let (loops, homes) = (Loops::new(&cfg), homes(function, &cfg));
    let (mut uses, mut users) = (SecondaryMap::<Value, u32>::new(), SecondaryMap::new());
    for &block in &cfg.order {
        for &value in &function[block].insts {
            function[value].args.iter().for_each(|&arg| (uses[arg], users[arg]) = (uses[arg] + 1, Some(value)));
        }
        function[block].terminator.values().for_each(|value| (uses[value], users[value]) = (uses[value] + 1, None));
    }
    let (times, places) = Default::default();
    let mut chains = Chains { function, loops: &loops, homes, uses, users, times, places, block: Function::ENTRY };
    cfg.order.iter().for_each(|&block| chains.regroup_block(block));
    whole
}

struct Chains<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
    homes: Homes,
    uses: SecondaryMap<Value, u32>,
    /// Of a value with one use.
    users: SecondaryMap<Value, Option<Value>>,
    /// When each value of the block is known, in operations.
    times: SecondaryMap<Value, i32>,
    /// The block is sorted by these: an index in its first order, and the steps after that instruction.
    places: SecondaryMap<Value, (u32, u32)>,
    block: Block,
}

impl Chains<'_> {
    fn regroup_block(&mut self, block: Block) {
        self.block = block;
        let mut insts = std::mem::take(&mut self.function[block].insts);
        for (&value, index) in insts.iter().zip(0..) {
            let inst = &self.function[value];
            let latency = if matches!(inst.op, Op::Load(_) | Op::Gather(..) | Op::Binary(Mul)) { 4 } else { 1 };
            self.times[value] = inst.args.iter().map(|&arg| self.time(arg)).fold(0, i32::max) + latency;
            self.places[value] = (index, 0);
            // Sums of 64 bits are mostly addresses, whose form suits an instruction already.
            let is_chain = matches!(inst.op, Op::Binary(Add | And | Or | Xor)) && inst.ty != Type::I64;
            if is_chain && inst.ty.scalar.is_int() && !self.is_link(value) {
                self.regroup(value);
            }
        }
        insts.sort_by_key(|&value| self.places[value]);
        self.function[block].insts = insts;
    }

    fn is_here(&self, value: Value) -> bool {
        self.homes[value] == Some(self.block) && !matches!(self.function[value].op, Op::Param(_))
    }

    fn time(&self, value: Value) -> i32 {
        let is_invariant = |home| self.loops.of(self.block).is_some_and(|around| !self.loops.contains(around, home));
        match self.homes[value] {
            _ if self.is_here(value) => self.times[value],
            home if home.is_none_or(is_invariant) => ALWAYS,
            _ => 0,
        }
    }

    /// Whether all that uses the value is the same operation, in this block.
    fn is_link(&self, value: Value) -> bool {
        let continues = |user| self.is_here(user) && self.function[user].op == self.function[value].op;
        self.uses[value] == 1 && self.is_here(value) && self.users[value].is_some_and(continues)
    }

    fn regroup(&mut self, root: Value) {
        let (mut links, mut operands): (SmallVec<[Value; 8]>, _) = (smallvec![root], self.function[root].args.clone());
        while operands.len() < MOST_OPERANDS
            && let Some(at) = operands.iter().position(|&operand| self.is_link(operand))
        {
            links.push(operands.swap_remove(at));
            operands.extend_from_slice(&self.function[links[links.len() - 1]].args);
        }
        if links.len() == 1 {
            return;
        }
        let is_reduction = |value: Value| {
            let is_header = |block| self.loops.headed_by(block).is_some();
            self.uses[value] <= 2 && matches!(self.function[value].op, Op::Param(block) if is_header(block))
        };
        let timed = |&value: &Value| (if is_reduction(value) { LAST } else { self.time(value) }, value);
        let mut waiting: SmallVec<[_; 8]> = operands.iter().map(timed).collect();
        let first_place = links.iter().map(|&link| self.places[link]).min().unwrap_or_default();
        for &link in links.iter().rev() {
            // Constants go together, and to the right.
            waiting.sort_by_key(|&(time, value)| std::cmp::Reverse((time, !self.function[value].op.is_const())));
            let pair: SmallVec<[_; 2]> = waiting.drain(waiting.len() - 2..).collect();
            let here = pair.iter().filter(|(_, value)| self.is_here(*value));
            let (index, steps) = here.map(|&(_, value)| self.places[value]).fold(first_place, Ord::max);
            self.places[link] = (index, steps + 1).max(if link == root { self.places[root] } else { (0, 0) });
            self.function[link].args = pair.iter().map(|&(_, value)| value).collect();
            self.times[link] = pair.iter().map(|&(_, value)| self.time(value)).fold(ALWAYS, i32::max) + 1;
            waiting.push((pair[0].0 + 1, link));
        }
    }
}
