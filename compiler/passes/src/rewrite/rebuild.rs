//! Copies a function through the [`Simplifier`], which is how passes fold, inline and unroll.
//!
//! Blocks are copied after all their forward predecessors. One that a single edge reaches joins its predecessor, and one
//! that none reaches is dropped.
//!
//! Needs: a reducible function. The copy is [canonical](super::canonical).

mod loops;

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Args, Block, Builder, Claim, Edge, Function, Inst, Op, Slot, Terminator, Value};
use smallvec::SmallVec;

pub(crate) use loops::{Treatment, Treatments, copy_trip, treat_loops};

use crate::diagnostics::is_self_checking;
use crate::rewrite::simplify::Simplifier;
use crate::self_check;

/// May replace an instruction, whose operands have been copied, by other code.
pub(crate) type Rewrite<'a> = dyn FnMut(&mut Simplifier, &Inst, &[Value]) -> Option<Value> + 'a;

/// A block of the copy that is ready to jump with these arguments.
type Arrival = (Block, Args);

pub(crate) fn rebuild(source: &Function) -> Function {
    rewrite(source, &mut |_, _, _| None)
}

pub(crate) fn rewrite(source: &Function, rewrite: &mut Rewrite) -> Function {
    let mut out = Simplifier::like(source);
    let params = out.params();
    let result = copy_body(&mut out, source, &params, rewrite);
    finish(out, result)
}

/// Also unrolls the loops that repay it, and says whether there were any. It must be in LCSSA.
pub(crate) fn unroll_loops(source: &Function) -> (Function, bool) {
    let mut out = Simplifier::like(source);
    let params = out.params();
    let mut keep = |_: &mut Simplifier, _: &Inst, _: &[Value]| None;
    let mut copy = Copier { unroll: true, ..Copier::new(&mut out, source, &mut keep) };
    let result = copy.body(&params);
    let unrolled = copy.unrolled;
    (finish(out, result), unrolled)
}

pub(crate) fn finish(mut out: Simplifier, result: Option<Value>) -> Function {
    if out.is_reachable() {
        out.terminate(Terminator::Return(result));
    }
    out.finish()
}

/// Emits the body of `source`, and leaves `out` where it returns: an unreachable block if it never does.
pub(crate) fn copy_body(
    out: &mut Simplifier,
    source: &Function,
    args: &[Value],
    rewrite: &mut Rewrite,
) -> Option<Value> {
    Copier::new(out, source, rewrite).body(args)
}

struct Copier<'a, 'r> {
    out: &'a mut Simplifier,
    source: &'a Function,
    rewrite: &'a mut Rewrite<'r>,
    values: SecondaryMap<Value, Option<Value>>,
    slots: SecondaryMap<Slot, Option<Slot>>,
    arrivals: SecondaryMap<Block, SmallVec<[Arrival; 1]>>,
    returns: SmallVec<[Arrival; 1]>,
    unroll: bool,
    unrolled: bool,
    copied_blocks: usize,
    treatments: Option<&'a Treatments>,
    /// A branch that is known to take this edge.
    forced: Option<(Block, usize)>,
}

impl<'a, 'r> Copier<'a, 'r> {
    fn new(out: &'a mut Simplifier, source: &'a Function, rewrite: &'a mut Rewrite<'r>) -> Self {
        let values = SecondaryMap::with_capacity(source.values.len());
        let (slots, arrivals, returns) = Default::default();
        Self {
            out,
            source,
            rewrite,
            values,
            slots,
            arrivals,
            returns,
            unroll: false,
            unrolled: false,
            copied_blocks: 0,
            treatments: None,
            forced: None,
        }
    }

    fn body(&mut self, args: &[Value]) -> Option<Value> {
        self.block(Function::ENTRY, args);
        if self.source.blocks.len() > 1 {
            let cfg = Cfg::new(self.source);
            let loops = Loops::new(&cfg);
            self.blocks(&cfg, &loops, &loops.order[1..]);
        }
        let returns = std::mem::take(&mut self.returns);
        let results = self.join(&returns);
        if results.is_none() {
            let nowhere = self.out.add_block();
            self.out.switch_to(nowhere);
        }
        results?.first().copied()
    }

    fn blocks(&mut self, cfg: &Cfg, loops: &Loops, mut rest: &[Block]) {
        while let Some(&block) = rest.first() {
            let headed = loops.headed_by(block);
            rest = &rest[headed.map_or(1, |headed| loops.blocks(headed).len())..];
            match (self.arrive(block), headed) {
                (None, _) => {}
                (Some(args), None) => self.block(block, &args),
                (Some(args), Some(headed)) => self.whole_loop(cfg, loops, headed, args),
            }
        }
    }

    fn arrive(&mut self, block: Block) -> Option<Args> {
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        self.join(&arrivals)
    }

    /// Moves to a block that all the arrivals reach, and gives their merged arguments.
    fn join(&mut self, arrivals: &[Arrival]) -> Option<Args> {
        let ((first, first_args), others) = arrivals.split_first()?;
        if others.is_empty() {
            self.out.switch_to(*first);
            return Some(first_args.clone());
        }
        let join = self.out.add_block();
        self.out.function_mut()[join].cold = arrivals.iter().all(|&(from, _)| self.out.function()[from].cold);
        let differing: SmallVec<[usize; 8]> =
            (0..first_args.len()).filter(|&i| others.iter().any(|(_, args)| args[i] != first_args[i])).collect();
        let mut merged = first_args.clone();
        for &i in &differing {
            merged[i] = self.out.add_param(join, self.out.ty(first_args[i]));
            let max = arrivals.iter().map(|(_, args)| self.out.known_bits(args[i]).max).max();
            self.out.assume_at_most(merged[i], max.unwrap_or(u64::MAX));
        }
        for (from, args) in arrivals {
            self.out.switch_to(*from);
            self.out.jump(join, &differing.iter().map(|&i| args[i]).collect::<Args>());
        }
        self.out.switch_to(join);
        Some(merged)
    }

    fn block(&mut self, block: Block, args: &[Value]) {
        let data = &self.source[block];
        self.copied_blocks += 1;
        let outer_location = self.out.location;
        for (&param, &arg) in data.params.iter().zip(args) {
            self.values[param] = Some(arg);
        }
        for &value in &data.insts {
            let inst = &self.source[value];
            self.out.location = if inst.location.line == 0 { outer_location } else { inst.location };
            self.values[value] = Some(self.inst(inst));
            if !self.out.is_reachable() {
                return;
            }
        }
        self.out.location = outer_location;
        match &data.terminator {
            Terminator::Jump(edge) => self.leave(self.out.current_block(), edge),
            Terminator::Branch(condition, edges) => {
                let condition = self.value(*condition);
                let forced = self.forced.filter(|&(test, _)| test == block).map(|(_, side)| side == 0);
                if let Some(outcome) = forced.filter(|_| is_self_checking()) {
                    self_check::assert_outcome(self.out, Claim::TripCount, condition, outcome);
                }
                match forced.or_else(|| self.out.decided(condition)) {
                    Some(holds) => self.leave(self.out.current_block(), &edges[usize::from(!holds)]),
                    None => {
                        for (side, edge) in self.out.fork(condition).into_iter().zip(edges) {
                            self.out.function_mut()[side].cold |= self.source[edge.to].cold && !data.cold;
                            self.leave(side, edge);
                        }
                    }
                }
            }
            Terminator::Return(result) => {
                let results = result.iter().map(|&result| self.value(result)).collect();
                self.returns.push((self.out.current_block(), results));
            }
            // Returning is as good as anything, and keeps every path defined.
            Terminator::Unreachable => {
                let result = self.source.result;
                let results = (result != oxcl_ir::Type::VOID).then(|| self.out.int(result, 0));
                self.returns.push((self.out.current_block(), results.into_iter().collect()));
            }
        }
    }

    fn inst(&mut self, inst: &Inst) -> Value {
        let mut args = Args::from_slice(&inst.args);
        args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        if let Some(replacement) = (self.rewrite)(self.out, inst, &args) {
            return replacement;
        }
        let op = match inst.op {
            Op::SlotAddress(slot) => {
                let slots = &mut self.out.function_mut().slots;
                Op::SlotAddress(*self.slots[slot].get_or_insert_with(|| slots.push(self.source.slots[slot])))
            }
            ref other => other.clone(),
        };
        self.out.emit(op, &args, inst.ty)
    }

    fn leave(&mut self, from: Block, edge: &Edge) {
        let args = edge.args.iter().map(|&arg| self.value(arg)).collect();
        self.arrivals[edge.to].push((from, args));
    }

    fn value(&mut self, value: Value) -> Value {
        *self.values[value].get_or_insert_with(|| {
            let constant = &self.source[value];
            assert!(constant.op.is_const(), "{value} is used before its definition");
            self.out.function_mut().intern(constant.ty, constant.op.clone())
        })
    }
}
