//! Moves a loop's test from its top to its bottom, with a copy before the loop. The header runs as often as before,
//! the first time in its copy. A header where work-items meet stays, since some may enter the loop anew while others go
//! round it, and a copy would be another meeting place.
//!
//! Needs and keeps: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Function};
use rustc_hash::FxHashSet;

use crate::rewrite::canonical::tidy;
use crate::rewrite::clone::clone_blocks;
use crate::rewrite::ssa;
use crate::vectorise::structure::is_meeting_place;

/// With more than the test and its operands, a copy is not worth one jump a trip.
const LARGEST_PLAIN_TEST: usize = 3;

/// Takes the preheader and header of each loop.
pub(crate) fn rotate(mut function: Function, loops: &[(Block, Block)]) -> Function {
    let loops: Vec<_> = loops.iter().copied().filter(|&(_, header)| !is_meeting_place(&function, header)).collect();
    if loops.is_empty() {
        return function;
    }
    let headers: FxHashSet<_> = loops.iter().map(|&(_, header)| header).collect();
    ssa::detach(&mut function, |block| headers.contains(&block));
    for (preheader, header) in loops {
        function[preheader].terminator.edges_mut()[0].to = clone_blocks(&mut function, &[header]).0[0];
    }
    ssa::construct(&mut function);
    tidy(function)
}

/// Leaves the innermost loops with one branch a trip.
pub(crate) fn rotate_innermost(function: Function) -> Function {
    let cfg = Cfg::new(&function);
    let loops = Loops::new(&cfg);
    let tests_at_top = loops.all.iter().filter_map(|(around, data)| {
        let &[preheader, latch] = cfg.predecessors(data.header) else { return None };
        let exits = function.successors(data.header).any(|to| !loops.contains(around, to));
        let has_body = loops.blocks(around).len() > 2 || !function[latch].insts.is_empty();
        let is_small = function[data.header].insts.len() <= LARGEST_PLAIN_TEST;
        (data.is_innermost && exits && has_body && is_small).then_some((preheader, data.header))
    });
    let chosen: Vec<_> = tests_at_top.collect();
    rotate(function, &chosen)
}
