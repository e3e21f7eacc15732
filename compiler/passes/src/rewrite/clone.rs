//! Copies blocks within a function.
//!
//! Needs: other blocks to get the blocks' values through [registers](super::ssa::detach).

use oxcl_ir::{Block, Function, Op, Value};
use rustc_hash::FxHashMap;

/// Copies `blocks`, in which each definition comes before its uses. Edges among them lead to the copies.
/// Also gives the copy of each value.
pub(crate) fn clone_blocks(function: &mut Function, blocks: &[Block]) -> (Vec<Block>, FxHashMap<Value, Value>) {
    let copies: Vec<_> = blocks.iter().map(|_| function.add_block()).collect();
    let targets: FxHashMap<_, _> = blocks.iter().copied().zip(copies.iter().copied()).collect();
    let mut values = FxHashMap::default();
    for (&block, &copy) in blocks.iter().zip(&copies) {
        let mut data = function[block].clone();
        for value in data.params.iter_mut().chain(&mut data.insts) {
            let mut inst = function[*value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = values.get(arg).copied().unwrap_or(*arg));
            if let Op::Param(owner) = &mut inst.op {
                *owner = copy;
            }
            let new = function.values.push(inst);
            values.insert(std::mem::replace(value, new), new);
        }
        data.terminator.map_values(|value| values.get(&value).copied().unwrap_or(value));
        for edge in data.terminator.edges_mut() {
            edge.to = targets.get(&edge.to).copied().unwrap_or(edge.to);
        }
        function[copy] = data;
    }
    (copies, values)
}
