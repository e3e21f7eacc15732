//! Takes a uniform test out of a loop's divergent exit, where it would be broadcast on every trip: `while (a & b)`
//! becomes `while (a && b)`.
//!
//! Needs: LCSSA. The result needs rebuilding.

use oxcl_ir::{BinaryOp, Function, Op, Terminator};

use super::shapes::Shapes;

/// Gives the function with such tests apart, if it has any. It needs rebuilding.
pub(super) fn separate_uniform_tests(function: &Function, shapes: &Shapes) -> Option<Function> {
    let (loops, mut changed) = (&shapes.structure.loops, None);
    for &block in &loops.order {
        let (Terminator::Branch(both, [stays, leaves]), Some(around)) = (&function[block].terminator, loops.of(block))
        else {
            continue;
        };
        let inst = &function[*both];
        if inst.op == Op::Binary(BinaryOp::And)
            && !shapes.is_uniform(*both)
            && !loops.contains(around, leaves.to)
            && let Some(uniform) = inst.args.iter().position(|&test| shapes.is_uniform(test))
        {
            let function = changed.get_or_insert_with(|| function.clone());
            let second = function.add_block();
            function[second].terminator = Terminator::Branch(inst.args[1 - uniform], [stays.clone(), leaves.clone()]);
            function[block].terminator = Terminator::Branch(inst.args[uniform], [second.into(), leaves.clone()]);
        }
    }
    changed
}
