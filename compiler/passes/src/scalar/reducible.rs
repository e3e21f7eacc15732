//! Gives each cycle one way in, so that `goto` and `switch` into a loop need no care elsewhere.
//!
//! Every edge to one of a cycle's entries goes through a new block instead, with the entry's number. No code is copied.
//!
//! Needs: nothing. The result is reducible, but not canonical.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Block, Builder, Cursor, Edge, Function, Op, Type};
use rustc_hash::FxHashSet;

use crate::rewrite::ssa;

pub(crate) fn make_reducible(function: Function) -> Function {
    let mut out = Cursor::new(function);
    // Each round takes the outermost cycles that are left.
    loop {
        let cfg = Cfg::new(&out.function);
        let (mut taken, mut registers) = (EntitySet::<Block>::new(), 0);
        for &first in &cfg.order {
            let is_side_door = |&from: &Block| cfg.is_back_edge(from, first) && !cfg.dominates(first, from);
            if !taken.contains(first) && cfg.predecessors(first).iter().any(is_side_door) {
                let cycle = largest_cycle(&out.function, &cfg, first);
                let is_entry = |block: &Block| !cfg.predecessors(*block).iter().all(|from| cycle.contains(from));
                let mut entries: Vec<_> = cycle.iter().copied().filter(is_entry).collect();
                entries.sort_by_key(|&entry| cfg.position(entry));
                add_dispatcher(&mut out, &cfg, &entries, &mut registers);
                taken.extend(cycle);
            }
        }
        if taken.is_empty() {
            return out.function;
        }
        ssa::construct(&mut out.function);
        ssa::repair(&mut out.function);
    }
}

/// Of `first` and later blocks.
fn largest_cycle(function: &Function, cfg: &Cfg, first: Block) -> FxHashSet<Block> {
    let reach = |next: &dyn Fn(Block) -> Vec<Block>, is_allowed: &dyn Fn(Block) -> bool| {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![first]);
        while let Some(block) = pending.pop() {
            if is_allowed(block) && reached.insert(block) {
                pending.extend(next(block));
            }
        }
        reached
    };
    let before = reach(&|block| cfg.predecessors(block).to_vec(), &|block| cfg.position(block) >= cfg.position(first));
    reach(&|block| function.successors(block).collect(), &|block| before.contains(&block))
}

/// Sends every edge to one of `entries` through one new block, with the target's number and arguments in registers.
fn add_dispatcher(out: &mut Cursor, cfg: &Cfg, entries: &[Block], registers: &mut u32) {
    let dispatcher = out.add_block();
    let target = out.add_param(dispatcher, Type::I32);
    let mut cases = Vec::new();
    for (number, &entry) in entries.iter().enumerate() {
        for &from in cfg.predecessors(entry) {
            let detour = out.add_block();
            let edges = out.function[from].terminator.edges_mut();
            let edge = edges.iter_mut().find(|edge| edge.to == entry).expect("a predecessor has an edge");
            let Edge { args, .. } = std::mem::replace(edge, detour.into());
            out.switch_to(detour);
            for (register, arg) in (*registers..).zip(args) {
                out.append(Op::Set(register), &[arg], Type::VOID);
            }
            let number = out.int(Type::I32, number as i64);
            out.jump(dispatcher, &[number]);
        }
        let landing = out.add_block();
        out.switch_to(landing);
        let params = (*registers..).zip(out.function[entry].params.clone());
        let args: Vec<_> = params.map(|(register, param)| out.append(Op::Get(register), &[], out.ty(param))).collect();
        out.jump(entry, &args);
        *registers += args.len() as u32;
        cases.push((number as u64, landing));
    }
    out.switch_to(dispatcher);
    out.switch(target, &cases[1..], cases[0].1);
}
