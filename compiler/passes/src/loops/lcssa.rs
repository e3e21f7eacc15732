//! Loop-closed SSA: each value that outlives its loop passes through a parameter of the exit.
//!
//! A pass that copies a loop then has only those parameters to update. The vectoriser needs it too, since a value that is
//! uniform in a loop differs after it if lanes left at different times.
//!
//! Needs: a canonical function. Keeps: its graph, though exits now have arguments. Any rebuild undoes it.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::uses::homes;
use oxcl_ir::{Block, Function, Location, Op, Type, Value, dead_code};

use crate::rewrite::ssa::{construct, through_registers};

/// Returns whether there are loops.
pub(crate) fn form_lcssa(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    if loops.all.is_empty() {
        return false;
    }
    let homes = homes(function, &cfg);
    let leaves = |home, user| loops.of(home).is_some_and(|around| !loops.contains(around, user));
    let mut outliving = SecondaryMap::<_, Vec<(u32, Value, Block)>>::new();
    for (value, number) in through_registers(function, &cfg, &homes, leaves) {
        let home = homes[value].expect("only defined values are rerouted");
        loops.enclosing(home).for_each(|around| outliving[around].push((number, value, home)));
    }
    for &from in &cfg.order {
        for side in 0..function[from].terminator.edges().len() {
            let exit = function[from].terminator.edges()[side].to;
            let Some(left) = loops.enclosing(from).take_while(|&around| !loops.contains(around, exit)).last() else {
                continue;
            };
            let mut sets = Vec::new();
            for &(number, value, _) in outliving[left].iter().filter(|&&(.., home)| cfg.dominates(home, from)) {
                let get = function.create(Op::Get(number), &[], function.ty(value), Location::default());
                function[from].insts.push(get);
                function[from].terminator.edges_mut()[side].args.push(get);
                let param = function.add_param(exit, function.ty(value));
                sets.push(function.create(Op::Set(number), &[param], Type::VOID, Location::default()));
            }
            function[exit].insts.splice(0..0, sets);
        }
    }
    construct(function);
    dead_code::eliminate(function, &cfg);
    true
}
