//! Removes the pieces, and the parameters, that nothing needs.

use cranelift_entity::{EntityRef, SecondaryMap};
use oxcl_ir::{Args, Function, Value};

pub fn prune(function: &mut Function) {
    let needed = find_needed(function);
    let is_needed = |value: &Value| needed[value.index()];
    for block in function.blocks.keys() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(is_needed));
        }
        function[block].terminator = terminator;
        function[block].insts.retain(is_needed);
    }
    for block in function.blocks.values_mut().skip(1) {
        block.params.retain(is_needed);
    }
}

fn find_needed(function: &Function) -> Vec<bool> {
    let mut incoming = SecondaryMap::<Value, Args>::new();
    let mut pending = Vec::new();
    for block in function.blocks.values() {
        pending.extend(block.insts.iter().filter(|&&value| function[value].op.has_effect()));
        pending.extend(block.terminator.operand());
        for edge in block.terminator.edges() {
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                incoming[param].push(arg);
            }
        }
    }
    let mut needed = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value.index()], true) {
            pending.extend(function[value].args.iter().chain(&incoming[value]));
        }
    }
    needed
}
