//! Splits blocks in two.

use oxcl_ir::{Block, Function, Op, Terminator};

/// Moves the instructions from `at` on to a new block, to which the old one jumps.
pub(crate) fn split_block(function: &mut Function, block: Block, at: usize) -> Block {
    let rest = function.add_block();
    function[rest].insts = function[block].insts.split_off(at);
    function[rest].terminator = std::mem::replace(&mut function[block].terminator, Terminator::Jump(rest.into()));
    rest
}

/// Replaces each chosen instruction by a jump, and gives the blocks that follow them.
pub(crate) fn split_at(function: &mut Function, is_chosen: impl Fn(&Op) -> bool) -> Vec<Block> {
    let mut rests = Vec::new();
    for block in function.blocks.keys() {
        // From the end, so that each instruction moves once.
        while let Some(at) = function[block].insts.iter().rposition(|&value| is_chosen(&function[value].op)) {
            rests.push(split_block(function, block, at + 1));
            function[block].insts.pop();
        }
    }
    rests
}
