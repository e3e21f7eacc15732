//! Dead-code elimination, for the optimiser and the code generators.
//!
//! A value is live if it has an effect, decides a branch or is returned, or if a live value uses it. Liveness spreads
//! from those roots, so a cycle of values that only feed one another is dead too.
//!
//! Needs: nothing. Keeps: the graph, so every loop still runs; the entry's parameters; LCSSA.

use cranelift_entity::EntitySet;

use crate::cfg::Cfg;
use crate::uses::incoming;
use crate::{BlockData, Function, Op, Value};

/// Also empties the blocks that the entry does not reach.
pub fn eliminate(function: &mut Function, cfg: &Cfg) {
    let incoming = incoming(function, cfg);
    let mut live = EntitySet::<Value>::with_capacity(function.values.len());
    let mut pending = function.params().to_vec();
    for &block in &cfg.order {
        pending.extend(function[block].insts.iter().filter(|&&value| function[value].op.has_effect()));
        pending.extend(function[block].terminator.operand());
    }
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            let inst = &function[value];
            for &used in if matches!(inst.op, Op::Param(_)) { &incoming[value] } else { &inst.args[..] } {
                if !live.contains(used) {
                    pending.push(used);
                }
            }
        }
    }
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        }
        function[block].terminator = terminator;
    }
    for (block, data) in function.blocks.iter_mut() {
        if !cfg.is_reachable(block) {
            *data = BlockData::default();
        }
        data.params.retain(|&param| live.contains(param));
        data.insts.retain(|&value| live.contains(value));
    }
}
