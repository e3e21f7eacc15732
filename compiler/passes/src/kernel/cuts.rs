//! Decides where regions start: after each barrier, and at some joins.
//!
//! Code after a barrier that may be skipped belongs to two regions, and so on for each further one. A cut at a join
//! bounds those copies. Only some gangs may reach such a cut, so they go on from it before any gang passes a barrier.
//! A kernel whose work-items wait for one another gets none, since one might stop there with a lock.
//!
//! Needs: a canonical function. Keeps: SSA and LCSSA; the barriers are gone.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Function, Op, Scope};

use crate::Waiting;
use crate::rewrite::split::{split_at, split_block};

/// Of a block, in regions.
const MOST_COPIES: usize = 3;

fn is_barrier(op: &Op) -> bool {
    *op == Op::Barrier(Scope::WorkGroup)
}

/// Gives the blocks that start a region, those that must run first before the others.
pub(super) fn cut_into_regions(function: &mut Function, waiting: Waiting) -> Vec<Block> {
    let (joins, resumptions) = (crowded_joins(function, waiting), split_at(function, is_barrier));
    joins.into_iter().map(|join| split_block(function, join, 0)).chain(resumptions).collect()
}

fn crowded_joins(function: &Function, waiting: Waiting) -> Vec<Block> {
    let cfg = Cfg::new(function);
    let (loops, mut crowded) = (Loops::new(&cfg), Vec::new());
    let has_barrier = |block: Block| function[block].insts.iter().any(|&value| is_barrier(&function[value].op));
    let mut loops_with_barriers = EntitySet::new();
    loops_with_barriers.extend(cfg.order.iter().filter(|&&it| has_barrier(it)).flat_map(|&it| loops.enclosing(it)));
    // The regions that reach each block's end, by the blocks in which they start.
    let mut regions = SecondaryMap::<Block, Vec<Block>>::new();
    for &block in &cfg.order {
        let mut reaching = Vec::new();
        for &from in cfg.predecessors(block) {
            reaching.extend(&regions[from]);
            // A loop's header stands for the regions that reach it on the way back.
            let left = loops.of(from).filter(|&it| !loops.contains(it, block) && loops_with_barriers.contains(it));
            reaching.extend(left.filter(|_| !has_barrier(from)).map(|left| loops.all[left].header));
        }
        reaching.sort_unstable();
        reaching.dedup();
        reaching.truncate(MOST_COPIES + 1);
        let is_crowded = reaching.len() > MOST_COPIES && waiting != Waiting::Anywhere;
        crowded.extend(is_crowded.then_some(block));
        regions[block] =
            if is_crowded || block == Function::ENTRY || has_barrier(block) { vec![block] } else { reaching };
    }
    crowded
}
