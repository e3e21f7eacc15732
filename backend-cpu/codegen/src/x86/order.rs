//! The order of blocks for selection and register allocation.
//!
//! Each block comes after those that dominate it, and a loop's blocks lie together. Afterwards only jumps pass
//! arguments, as regalloc2 demands.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Function, Terminator};
use rustc_hash::FxHashSet;

use super::machine::InnerLoop;

/// Gives a block of its own to each branch edge that may need moves, and spreads coldness forwards.
pub fn arrange(function: &mut Function) -> (Loops, Vec<InnerLoop>) {
    let mut entries = vec![0u32; function.blocks.len()];
    for to in function.blocks.keys().flat_map(|block| function.successors(block)) {
        entries[to.as_u32() as usize] += 1;
    }
    for block in function.blocks.keys() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        if let Terminator::Branch(_, edges) = &mut terminator {
            for edge in edges.iter_mut().filter(|edge| entries[edge.to.as_u32() as usize] > 1 || !edge.args.is_empty())
            {
                let between = function.add_block();
                function[between].cold = function[edge.to].cold;
                function[between].terminator = Terminator::Jump(std::mem::replace(edge, between.into()));
            }
        }
        function[block].terminator = terminator;
    }
    let cfg = Cfg::new(function);
    function[Function::ENTRY].cold = false;
    for &block in &cfg.order[1..] {
        let is_cold = |&from: &Block| function[from].cold || cfg.is_back_edge(from, block);
        function[block].cold |= cfg.predecessors(block).iter().all(is_cold);
    }
    let loops = Loops::new(&cfg);
    let hot = || loops.all.iter().filter(|(_, data)| !function[data.header].cold);
    let outer: FxHashSet<_> = hot().filter_map(|(_, data)| data.parent).collect();
    let inner_loops = hot().filter(|(inner, _)| !outer.contains(inner)).filter_map(|(inner, data)| {
        let (before, first) = (loops.position(cfg.immediate_dominator(data.header)?), loops.position(data.header));
        Some(InnerLoop { before, blocks: first..first + loops.blocks(inner).len() })
    });
    let inner_loops = inner_loops.collect();
    (loops, inner_loops)
}
