//! The values that live across barriers, and how each gets to the other side.
//!
//! A value is *shared* if [`Shapes`] finds that it depends on no local id, and all gangs reach the same barriers. A load
//! from one address counts as the same for all, since a store by another work-item between the same barriers would be a
//! race. That fails once a work-item has acquired something: under a lock, each reads `*next` after another wrote it.
//!
//! Needs: the function cut into regions, in LCSSA.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::{Block, Function, Inst, Op, Query, Space, Value};
use rustc_hash::FxHashMap;

use crate::analysis::cost;
use crate::vectorise::{Setting, Shape, Shapes};
use oxcl_ir::uses::{Homes, homes, used_values};

/// Computing a value again may cost this much before storing it is better.
const RECOMPUTE_BUDGET: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passage {
    /// It is the same for the whole work-group, and kept once.
    Shared,
    /// It is computed again from ids and shared values.
    Recomputed,
    /// Each gang keeps it in its private memory.
    Stored,
}

#[derive(Default)]
pub(super) struct Crossings {
    /// For each block that follows a barrier, the values that it needs from before.
    pub live: SecondaryMap<Block, Vec<Value>>,
    /// Of those values, and of what they are recomputed from.
    pub passages: FxHashMap<Value, Passage>,
    /// The instruction of each recomputed value.
    pub formulas: FxHashMap<Value, Inst>,
    pub homes: Homes,
    /// Whether all gangs are known to reach the same barriers.
    pub in_lockstep: bool,
}

/// `resumptions` are the blocks that follow the barriers.
fn shapes_across_gangs<'a>(function: &'a Function, resumptions: &[Block]) -> Shapes<'a> {
    let ordered = loads_after_acquiring(function, resumptions);
    let source = |value: Value| match function[value].op {
        Op::Query(Query::LocalId, _) | Op::SlotAddress(_) => Some(Shape::Varying),
        _ => ordered.contains(value).then_some(Shape::Varying),
    };
    Shapes::new(function, &Setting::of_sources(&source))
}

/// The loads that may see another gang's stores since the last barrier, and so differ even if their address does not.
fn loads_after_acquiring(function: &Function, resumptions: &[Block]) -> EntitySet<Value> {
    let (is_used, mut loads) = (used_values(function), EntitySet::new());
    // Each block is scanned once as if nothing had been acquired, and once more if something may have been.
    let mut is_settled = EntitySet::new();
    is_settled.extend(resumptions.iter().copied());
    let mut pending: Vec<_> = function.blocks.keys().map(|block| (block, false)).collect();
    while let Some((block, mut has_acquired)) = pending.pop() {
        for &value in &function[block].insts {
            match function[value].op {
                Op::Atomic(..) => has_acquired |= is_used.contains(value),
                Op::Call(_) | Op::Fence => has_acquired = true,
                Op::Load(access) | Op::Gather(access, _) => {
                    has_acquired |= access.volatile && access.space != Space::Private;
                    loads.extend((has_acquired && access.space != Space::Constant).then_some(value));
                }
                _ => {}
            }
        }
        let next = function.successors(block).filter(|&next| has_acquired && is_settled.insert(next));
        pending.extend(next.map(|next| (next, true)));
    }
    loads
}

impl Crossings {
    /// The entry block runs once for all gangs. It must be in LCSSA.
    pub fn new(function: &Function, resumptions: &[Block]) -> Self {
        let shapes = shapes_across_gangs(function, resumptions);
        let in_lockstep = resumptions.iter().all(|&block| !shapes.structure.places[block].is_partial);
        let mut crossings = Self { homes: homes(function, &shapes.structure.cfg), in_lockstep, ..Self::default() };
        crossings.find_live(function, &shapes, resumptions);
        for &block in resumptions {
            let mut index = 0;
            while let Some(&value) = crossings.live[block].get(index) {
                crossings.classify(function, &shapes, value, block);
                index += 1;
            }
        }
        crossings
    }

    pub fn is_everywhere(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| home == Function::ENTRY)
    }

    fn find_live(&mut self, function: &Function, shapes: &Shapes, resumptions: &[Block]) {
        let cfg = &shapes.structure.cfg;
        let mut users = SecondaryMap::<Value, Vec<Block>>::new();
        for &block in &cfg.order {
            let args = function[block].insts.iter().flat_map(|&value| function[value].args.iter().copied());
            for arg in args.chain(function[block].terminator.values()) {
                if !self.is_everywhere(arg) && self.homes[arg] != Some(block) {
                    users[arg].push(block);
                }
            }
        }
        let mut resumes = SecondaryMap::<Block, bool>::new();
        resumptions.iter().for_each(|&block| resumes[block] = true);
        let mut last_live = SecondaryMap::<Block, Option<Value>>::new();
        for (value, pending) in users.iter_mut() {
            while let Some(block) = pending.pop() {
                if self.homes[value] != Some(block) && last_live[block].replace(value) != Some(value) {
                    pending.extend(cfg.predecessors(block));
                    self.live[block].extend(resumes[block].then_some(value));
                }
            }
        }
    }

    fn is_shared(&self, function: &Function, shapes: &Shapes, value: Value) -> bool {
        self.in_lockstep
            && shapes.is_uniform(value)
            && !matches!(function[value].op, Op::Query(..) | Op::VariableAddress(_))
    }

    /// What is left of `budget` after computing the value again.
    fn recompute(&self, function: &Function, shapes: &Shapes, value: Value, budget: u32) -> Option<u32> {
        if self.is_everywhere(value) || self.is_shared(function, shapes, value) {
            return Some(budget);
        }
        let inst = &function[value];
        let budget = budget.checked_sub(cost::of(inst).max(1)).filter(|_| inst.op.is_pure())?;
        inst.args.iter().try_fold(budget, |budget, &arg| self.recompute(function, shapes, arg, budget))
    }

    /// The operands of a recomputed value become live too.
    fn classify(&mut self, function: &Function, shapes: &Shapes, value: Value, at: Block) {
        let passage = match self.recompute(function, shapes, value, RECOMPUTE_BUDGET) {
            _ if self.is_shared(function, shapes, value) => Passage::Shared,
            Some(_) => Passage::Recomputed,
            None => Passage::Stored,
        };
        self.passages.insert(value, passage);
        self.formulas.extend((passage == Passage::Recomputed).then(|| (value, function[value].clone())));
        for &arg in function[value].args.iter().filter(|_| passage == Passage::Recomputed) {
            if !self.is_everywhere(arg) && !self.live[at].contains(&arg) {
                self.live[at].push(arg);
            }
        }
    }
}
