//! Makes all lanes meet at a barrier, where they might come to it in different trips of a loop.
//!
//! In the source, all work-items reach a barrier in the same trip. But another optimiser may give
//! `for (;;) { do a(); while (b()); barrier(); }` a single loop, whose trips some lanes make without the barrier; and a
//! `goto` into a loop has a like effect. Widened as it is, each lane would pass the barrier when it came to it.
//!
//! So all barriers become one, at the head of a new outermost loop, after which a switch resumes where the work-item
//! stopped. Every other cycle is then an inner loop, which lanes leave together.
//!
//! Needs and keeps: LCSSA.

use oxcl_ir::{Builder, Cursor, Function, Op, Scope, Type};

use super::shapes::Shapes;
use crate::kernel::cut_at_barriers;
use crate::rewrite::canonical::in_lcssa;
use crate::rewrite::ssa;
use crate::scalar::reducible::make_reducible;

/// `None` if the lanes meet anyway.
pub(super) fn at_barriers<'a>(function: &'a Function, analyse: impl FnOnce() -> Shapes<'a>) -> Option<Function> {
    let barrier = Op::Barrier(Scope::WorkGroup);
    function.insts().any(|inst| inst.op == barrier).then_some(())?;
    analyse().structure.places.values().any(|place| place.may_split_at_barrier).then_some(())?;
    let mut out = Cursor::new(function.clone());
    // The start counts as a stop, so that the new loop has one way in.
    let first = out.function.create(barrier.clone(), &[], Type::VOID, Default::default());
    out.function[Function::ENTRY].insts.insert(0, first);
    let (stops, meeting) = (cut_at_barriers(&mut out.function), out.add_block());
    let mut cases = Vec::new();
    for (number, &(stop, resumption)) in (0..).zip(&stops) {
        out.switch_to(stop);
        let which = out.int(Type::I32, number as i64);
        out.jump(meeting, &[which]);
        cases.push((number, resumption));
    }
    out.switch_to(meeting);
    let which = out.add_param(meeting, Type::I32);
    out.append(barrier, &[], Type::VOID);
    out.switch(which, &cases[1..], cases[0].1);
    ssa::repair(&mut out.function);
    Some(in_lcssa(make_reducible(out.function)))
}
