//! Gives each cycle one way in, so that `goto` and `switch` into a loop need no care elsewhere.
//!
//! Every edge to one of a cycle's entries goes through a new block instead, with the entry's number. No code is copied.
//!
//! Needs: nothing. The result is reducible, but not canonical.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Block, Builder, Cursor, Edge, Function, Op, Type};

use crate::rewrite::ssa;

pub(crate) fn make_reducible(mut function: Function) -> Function {
    loop {
        let cfg = Cfg::new(&function);
        let has_side_door = |&to: &Block| {
            cfg.predecessors(to).iter().any(|&from| cfg.is_back_edge(from, to) && !cfg.dominates(to, from))
        };
        let Some(first) = cfg.order.iter().copied().find(has_side_door) else { return function };
        let entries = entries_of_cycle(&function, &cfg, first);
        function = add_dispatcher(function, &cfg, &entries);
        ssa::construct(&mut function);
        ssa::repair(&mut function);
    }
}

/// The blocks through which the largest cycle of `first` and later blocks is entered.
fn entries_of_cycle(function: &Function, cfg: &Cfg, first: Block) -> Vec<Block> {
    let reach = |next: &dyn Fn(Block) -> Vec<Block>| {
        let (mut reached, mut pending) = (EntitySet::<Block>::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if cfg.position(block) >= cfg.position(first) && reached.insert(block) {
                pending.extend(next(block));
            }
        }
        reached
    };
    let after = reach(&|block| function.successors(block).collect());
    let before = reach(&|block| cfg.predecessors(block).to_vec());
    let inside = |block: Block| after.contains(block) && before.contains(block);
    let is_entry = |&block: &Block| inside(block) && !cfg.predecessors(block).iter().all(|&from| inside(from));
    cfg.order.iter().copied().filter(is_entry).collect()
}

/// Sends every edge to one of `entries` through one new block, with the target's number and arguments in registers.
fn add_dispatcher(function: Function, cfg: &Cfg, entries: &[Block]) -> Function {
    let mut out = Cursor::new(function);
    let dispatcher = out.add_block();
    let target = out.add_param(dispatcher, Type::I32);
    let mut cases = Vec::new();
    let mut first_register = 0;
    for (number, &entry) in entries.iter().enumerate() {
        for &from in cfg.predecessors(entry) {
            let detour = out.add_block();
            let edges = out.function[from].terminator.edges_mut();
            let edge = edges.iter_mut().find(|edge| edge.to == entry).expect("a predecessor has an edge");
            let Edge { args, .. } = std::mem::replace(edge, detour.into());
            out.switch_to(detour);
            for (register, arg) in (first_register..).zip(args) {
                out.append(Op::Set(register), &[arg], Type::VOID);
            }
            let number = out.int(Type::I32, number as i64);
            out.jump(dispatcher, &[number]);
        }
        let landing = out.add_block();
        out.switch_to(landing);
        let params = (first_register..).zip(out.function[entry].params.clone());
        let args: Vec<_> = params.map(|(register, param)| out.append(Op::Get(register), &[], out.ty(param))).collect();
        out.jump(entry, &args);
        first_register += args.len() as u32;
        cases.push((number as u64, landing));
    }
    out.switch_to(dispatcher);
    out.switch(target, &cases[1..], cases[0].1);
    out.function
}
