//! Gives the values of an inner loop that carries many vectors live ranges of their own.
//!
//! The register allocator weighs a value by its uses over its whole life. One that an outer loop also carries then
//! looks no better than those which merely pass the inner loop, and may be spilled where it is used most.
//!
//! Needs each loop's blocks together, and critical edges split. It only adds copies, before the loop and in its one
//! exit, and keeps SSA form.

use std::ops::Range;

use regalloc2::VReg;
use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Arg, InnerLoop, Instruction, Kind, MASK, MachineBlock, Program, Size, VECTOR};

/// With fewer, the copies around a loop cost as often as they gain.
const FEWEST_VECTORS: usize = 8;

pub fn isolate_loops(program: &mut Program) {
    let mut blocks = std::mem::take(&mut program.blocks);
    let crowded: Vec<_> =
        program.inner_loops.iter().filter_map(|inner| Some((inner.clone(), only_exit(&blocks, inner)?))).collect();
    let mut last_readers = FxHashMap::default();
    for (index, block) in blocks.iter_mut().enumerate().filter(|_| !crowded.is_empty()) {
        block.for_each_use(|_, register| _ = last_readers.insert(*register, index));
    }
    // For each value that outlives its loop: where that ends, and the copy.
    let (mut outliving, mut exits) = (FxHashMap::<VReg, (usize, VReg)>::default(), Vec::new());
    for (inner, exit) in crowded {
        let (own, end) = (defined_in(&blocks, inner.blocks.clone()), inner.blocks.end);
        copy_inputs(program, &mut blocks, &inner, &own);
        let mut results: Vec<_> = own.into_iter().filter(|value| last_readers.get(value) >= Some(&end)).collect();
        results.sort_unstable();
        let mut copies = Vec::new();
        outliving.extend(results.into_iter().map(|value| (value, (end, copy(program, value, &mut copies)))));
        exits.push((exit, copies));
    }
    for (index, block) in blocks.iter_mut().enumerate().filter(|_| !outliving.is_empty()) {
        block.for_each_use(|_, register| {
            *register = outliving.get(register).filter(|&&(end, _)| index >= end).map_or(*register, |&(_, copy)| copy);
        });
    }
    for (exit, copies) in exits {
        blocks[exit].instructions.splice(0..0, copies);
    }
    program.blocks = blocks;
}

/// Of a loop that is worth isolating.
fn only_exit(blocks: &[MachineBlock], InnerLoop { blocks: inside, .. }: &InnerLoop) -> Option<usize> {
    let vectors = blocks[inside.start].params.iter().filter(|param| param.class() == VECTOR).count();
    let successors = blocks[inside.clone()].iter().flat_map(|block| &block.successors);
    let mut exits = successors.map(|to| to.index()).filter(|to| !inside.contains(to));
    exits.next().filter(|_| vectors >= FEWEST_VECTORS && exits.next().is_none())
}

fn defined_in(blocks: &[MachineBlock], inside: Range<usize>) -> FxHashSet<VReg> {
    let results = blocks[inside.clone()].iter().flat_map(|block| &block.instructions).flat_map(|it| &it.args);
    blocks[inside]
        .iter()
        .flat_map(|block| block.params.iter().copied())
        .chain(results.filter_map(Arg::definition))
        .collect()
}

fn copy_inputs(program: &mut Program, blocks: &mut [MachineBlock], inner: &InnerLoop, own: &FxHashSet<VReg>) {
    let (mut made, mut copies) = (Vec::new(), FxHashMap::default());
    for block in blocks[inner.blocks.clone()].iter_mut().filter(|block| !block.cold) {
        block.for_each_use(|_, register| {
            if !own.contains(register) {
                *register = *copies.entry(*register).or_insert_with(|| copy(program, *register, &mut made));
            }
        });
    }
    let MachineBlock { passed, instructions, .. } = &mut blocks[inner.before];
    passed.iter_mut().for_each(|value| *value = copy(program, *value, &mut made));
    instructions.splice(instructions.len() - 1..instructions.len() - 1, made);
}

/// Masks are seldom short of registers, and stay as they are. No copy changes the flags.
fn copy(program: &mut Program, value: VReg, into: &mut Vec<Instruction>) -> VReg {
    if value.class() == MASK {
        return value;
    }
    let copy = program.add_register(value.class());
    into.push(Instruction::new(Kind::Copy, &[Arg::Def(copy, Size::default()), Arg::Any(value, Size::default())]));
    copy
}
