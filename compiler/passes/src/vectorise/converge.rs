//! Makes all lanes meet at a barrier, where they might come to it in different trips of a loop.
//!
//! In the source, all work-items reach a barrier in the same trip. But another optimiser may give
//! `for (;;) { do a(); while (b()); barrier(); }` a single loop, whose trips some lanes make without the barrier; and a
//! `goto` into a loop has a like effect. Widened as it is, each lane would pass the barrier when it came to it. The same
//! goes for the functions that a whole sub-group must call.
//!
//! So the loops around such places give way to one nest, whose inner loops lanes leave together. Each place, and each
//! old way back, notes where the work-item stopped and goes round the loop of its kind:
//!
//! ```text
//! for (;;) { barrier; for (;;) { sub-group barrier; for (;;) resume where the work-item stopped; } }
//! ```
//!
//! Lanes then no longer wait for one another where an old loop or branch ended, which a shuffle or a ballot would see. So
//! these are stops of the innermost loop too, and in each sub-group only the lanes at the earliest of its stops go on.
//!
//! Needs and keeps: LCSSA.

use oxcl_ir::{
    BinaryOp, Block, Builder, Condition, Cursor, Edge, Function, LARGEST_SUB_GROUP, Op, Scope, SubGroupOp, Type, Value,
};
use rustc_hash::FxHashSet;

use super::shapes::Shapes;
use super::structure::{Structure, is_meeting_place};
use crate::rewrite::canonical::in_lcssa;
use crate::rewrite::split::{split_at, split_block};
use crate::rewrite::ssa;

/// Each may keep every value alive, so that the code grows with the square of their number.
const MOST_CHEAP_STOPS: usize = 4;

/// Whether [`at_barriers`] would make code that is not worth having.
pub(super) fn is_expensive(shapes: &Shapes) -> bool {
    shapes.structure.places.values().any(|place| place.may_miss_lanes)
        && shapes.function.insts().filter_map(|inst| scope_of(&inst.op)).count() > MOST_CHEAP_STOPS
}

fn scope_of(op: &Op) -> Option<Scope> {
    match *op {
        Op::Barrier(scope) => Some(scope),
        Op::Converge => Some(Scope::SubGroup),
        _ => None,
    }
}

/// Empties the block, so that later splits leave it alone. Gives it, and the block with its code.
fn own_stop(out: &mut Cursor, block: Block) -> (Block, Block) {
    (block, split_block(&mut out.function, block, 0))
}

/// Whether the block has a sub-group operation that takes the lanes as they come.
fn sees_lanes(function: &Function, block: Block) -> bool {
    let ops = function[block].insts.iter().map(|&value| &function[value].op);
    block != Function::ENTRY && ops.take_while(|op| scope_of(op).is_none()).any(|op| matches!(op, Op::SubGroup(_)))
}

/// In the order of the code, in which a loop's way back comes after its body and before its exits.
fn innermost_stops(
    out: &mut Cursor,
    function: &Function,
    Structure { cfg, loops, .. }: &Structure,
) -> Vec<(Block, Block)> {
    let has_stop = |&block: &Block| sees_lanes(function, block) || is_meeting_place(function, block);
    let with_stops = loops.all.iter().filter(|&(around, _)| loops.blocks(around).iter().any(has_stop));
    let latches: FxHashSet<_> = with_stops.filter_map(|(_, data)| cfg.predecessors(data.header).last()).collect();
    let mut stops = Vec::new();
    for &block in &loops.order {
        let end = latches.contains(&block).then(|| split_block(&mut out.function, block, function[block].insts.len()));
        stops.extend(sees_lanes(function, block).then_some(block).into_iter().chain(end).map(|at| own_stop(out, at)));
    }
    stops
}

/// Sends round again the lanes whose stop is not the earliest in their sub-group.
fn hold_back_later_lanes(out: &mut Cursor, header: Block, which: Value) {
    let least = Op::SubGroup(SubGroupOp::Reduce(BinaryOp::UMin, LARGEST_SUB_GROUP));
    let earliest = out.emit(least, &[which], Type::I32);
    let (is_due, resume, hold) = (out.compare(Condition::Eq, which, earliest), out.add_block(), out.add_block());
    out.branch(is_due, Edge::from(resume), Edge::from(hold));
    out.switch_to(hold);
    out.jump(header, &[which]);
    out.switch_to(resume);
}

/// `None` if the lanes meet anyway.
pub(super) fn at_barriers<'a>(function: &'a Function, analyse: impl FnOnce() -> Shapes<'a>) -> Option<Function> {
    function.insts().find_map(|inst| scope_of(&inst.op))?;
    let structure = analyse().structure;
    structure.places.values().any(|place| place.may_miss_lanes).then_some(())?;
    let mut out = Cursor::new(function.clone());
    let innermost_stops = innermost_stops(&mut out, function, &structure);
    // The start counts as a stop, so that the nest has one way in.
    let mut stops = vec![(Function::ENTRY, split_block(&mut out.function, Function::ENTRY, 0))];
    let mut levels = Vec::new();
    for scope in [Scope::WorkGroup, Scope::SubGroup] {
        let found = split_at(&mut out.function, |op| scope_of(op) == Some(scope));
        levels.push((Some(scope), found.into_iter().map(|resumption| own_stop(&mut out, resumption)).collect()));
    }
    levels.push((None, innermost_stops));
    let (mut cases, mut outer) = (Vec::new(), None);
    for (scope, own) in levels.into_iter().filter(|(_, own): &(_, Vec<_>)| !own.is_empty()) {
        let header = out.add_block();
        if let Some((block, which)) = outer.replace((header, out.add_param(header, Type::I32))) {
            out.switch_to(block);
            out.jump(header, &[which]);
        }
        out.switch_to(header);
        scope.inspect(|&scope| _ = out.append(Op::Barrier(scope), &[], Type::VOID));
        for (stop, resumption) in stops.drain(..).chain(own) {
            let which = out.int(Type::I32, cases.len() as i64);
            cases.push((cases.len() as u64, resumption));
            out.switch_to(stop);
            out.jump(header, &[which]);
        }
    }
    let (innermost, which) = outer?;
    out.switch_to(innermost);
    if structure.loops.order.iter().any(|&block| sees_lanes(function, block)) {
        hold_back_later_lanes(&mut out, innermost, which);
    }
    out.switch(which, &cases[1..], cases[0].1);
    ssa::repair(&mut out.function);
    Some(in_lcssa(out.function))
}
