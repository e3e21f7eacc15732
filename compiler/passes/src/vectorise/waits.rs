//! Finds loops that may wait for another work-item. Lanes leave a loop together, so a lane that waits for one in its
//! own gang would wait for ever.
//!
//! A work-item learns of another's progress by a *poll*: an atomic whose result it uses, a volatile load, or any load
//! in a loop with a fence. A loop may wait if it has a poll and polls decide when it ends. That is the question that
//! [`Shapes`] answers for ids, so it is asked again with the polls as the only varying values:
//!
//! ```c
//! for (j = 0; j < n;) if (ready[j]) j++;   // `ready` is volatile; it decides `j`, and so the exit
//! ```
//!
//! Two kinds of loop end by themselves all the same. One counts to a bound, and its polls walk through memory. The
//! other goes round only to retry a compare-and-exchange at one address with the value that it saw, which lets some
//! lane through on every trip.
//!
//! Needs: a canonical function without calls.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::uses::{Incoming, homes, incoming, used_values};
use oxcl_ir::{AtomicOp, BinaryOp, Block, Condition, Function, Op, Scope, Space, Terminator, Value};
use rustc_hash::FxHashSet;

use super::shapes::{Setting, Shape, Shapes};
use crate::Memory;
use crate::analysis::aliases::{Aliases, Root};
use crate::analysis::induction::Trips;
use crate::analysis::trip_counts::Counted;
use crate::loops::lcssa::form_lcssa;

/// Where a kernel's work-items may wait for others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    Never,
    /// Only in loops with a barrier on each trip, so not for their own group.
    AsGroups,
    Anywhere,
}

pub(crate) fn waiting(function: &Function, memory: Memory) -> Waiting {
    let mut closed = function.clone();
    form_lcssa(&mut closed);
    let (function, cfg) = (&closed, Cfg::new(&closed));
    let (loops, homes) = (Loops::new(&cfg), homes(function, &cfg));
    let polls = find_polls(function, &loops);
    let shapes = dependence_on(function, &cfg, &polls, memory);
    let incoming = incoming(function, &cfg);
    let of_loop = |around: Loop| {
        let (header, blocks) = (loops.all[around].header, loops.blocks(around));
        let insts = blocks.iter().flat_map(|&block| &function[block].insts);
        let own_polls: Vec<_> = insts.filter(|&&value| polls.contains(value)).collect();
        if own_polls.is_empty() || !shapes.structure.places[header].loop_loses_lanes {
            return Waiting::Never;
        }
        let trips = Trips { function, cfg: &cfg, loops: &loops, homes: &homes, around };
        let moves_on = |poll: &&Value| trips.moves_on(function[**poll].args[0]);
        let is_latch_behind = |block| cfg.predecessors(header).last().is_some_and(|&latch| cfg.dominates(block, latch));
        let on_each_trip = || blocks.iter().copied().filter(|&block| is_latch_behind(block));
        let only_retries = |block: Block| match &function[block].terminator {
            Terminator::Branch(condition, edges) => (edges.iter().position(|edge| !loops.contains(around, edge.to)))
                .is_some_and(|leaves| implies_retry(trips, &incoming, *condition, leaves == 1)),
            _ => false,
        };
        let is_barrier = |&value: &Value| function[value].op == Op::Barrier(Scope::WorkGroup);
        if on_each_trip().any(only_retries)
            || (own_polls.iter().all(moves_on) && Counted::of(function, &cfg, &loops, around).is_some())
        {
            Waiting::Never
        } else if on_each_trip().any(|block| function[block].insts.iter().any(is_barrier)) {
            Waiting::AsGroups
        } else {
            Waiting::Anywhere
        }
    };
    loops.all.keys().map(of_loop).max().unwrap_or(Waiting::Never)
}

fn find_polls(function: &Function, loops: &Loops) -> EntitySet<Value> {
    let (is_used, mut polls) = (used_values(function), EntitySet::new());
    let has_fence = |&block: &_| function.blocks[block].insts.iter().any(|&value| function[value].op == Op::Fence);
    let fenced: FxHashSet<_> =
        loops.order.iter().copied().filter(has_fence).flat_map(|block| loops.enclosing(block)).collect();
    for &block in &loops.order {
        let is_fenced = loops.enclosing(block).any(|around| fenced.contains(&around));
        polls.extend(function[block].insts.iter().copied().filter(|&value| match function[value].op {
            Op::Load(access) => {
                (access.volatile || is_fenced) && !matches!(access.space, Space::Private | Space::Constant)
            }
            Op::Atomic(..) => is_used.contains(value),
            _ => false,
        }));
    }
    polls
}

/// Also follows a poll's result through memory, by the object that it is stored in.
fn dependence_on<'a>(function: &'a Function, cfg: &Cfg, polls: &EntitySet<Value>, memory: Memory) -> Shapes<'a> {
    let aliases = Aliases::new(function, cfg, memory.distinct_buffers);
    let object = |value: Value| match aliases.root(function[value].args[0]) {
        Root::Named(_) if !memory.distinct_buffers => Root::Unknown,
        root => root,
    };
    let mut dependent = FxHashSet::default();
    loop {
        let may_depend = |root| dependent.iter().any(|&other| other == root || [other, root].contains(&Root::Unknown));
        let source = |value: Value| match function[value].op {
            _ if polls.contains(value) => Some(Shape::Varying),
            Op::Load(access) if access.space != Space::Constant && may_depend(object(value)) => Some(Shape::Varying),
            _ => None,
        };
        let (shapes, known) = (Shapes::new(function, &Setting::of_sources(&source)), dependent.len());
        for &block in &cfg.order {
            let is_partial = shapes.structure.places[block].is_partial;
            let stores = function[block]
                .insts
                .iter()
                .filter(|&&value| matches!(function[value].op, Op::Store(_) | Op::Atomic(..)));
            let depends =
                |store: &&Value| is_partial || !function[**store].args.iter().all(|&arg| shapes.is_uniform(arg));
            dependent.extend(stores.filter(depends).map(|&store| object(store)));
        }
        if dependent.len() == known {
            return shapes;
        }
    }
}

/// Whether `condition` has this outcome only if a compare-and-exchange has failed, which next expects what it saw.
fn implies_retry(trips: Trips, incoming: &Incoming, condition: Value, outcome: bool) -> bool {
    let (function, header) = (trips.function, trips.loops.all[trips.around].header);
    let bits = |mut value: Value| {
        while function[value].op == Op::Bitcast {
            value = function[value].args[0];
        }
        value
    };
    let is_failure = |test: Value| {
        let says_unequal = match function[test].op {
            Op::Compare(Condition::Ne | Condition::FNe) => outcome,
            Op::Compare(Condition::Eq | Condition::FEq) => !outcome,
            _ => false,
        };
        let retries = |[seen, expected]: [Value; 2]| {
            let is_seen = |&next: &Value| match (&function[bits(next)].op, &function[bits(next)].args[..]) {
                (Op::Select, &[choice, x, y]) => choice == test && bits(if outcome { x } else { y }) == seen,
                _ => bits(next) == seen,
            };
            matches!(function[seen].op, Op::Atomic(AtomicOp::CompareExchange, _))
                && trips.stride(function[seen].args[0]) == Some(0)
                && bits(function[seen].args[1]) == expected
                && function[expected].op == Op::Param(header)
                && incoming[expected].last().is_some_and(is_seen)
        };
        says_unequal && [[0, 1], [1, 0]].into_iter().any(|order| retries(order.map(|at| bits(function[test].args[at]))))
    };
    let needs_both = function[condition].op == Op::Binary(if outcome { BinaryOp::And } else { BinaryOp::Or });
    is_failure(condition) || (needs_both && function[condition].args.iter().any(|&test| is_failure(test)))
}
