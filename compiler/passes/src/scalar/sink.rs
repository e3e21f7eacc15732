//! Moves vectors that are made from scalars, such as ids and their masks, behind the branches that may not need them.
//! A pure instruction can go to any block that dominates its uses.
//!
//! Needs and keeps: a canonical function.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Function, Terminator, Value};
use smallvec::SmallVec;

use oxcl_ir::uses::homes;

pub(crate) fn sink(mut function: Function) -> Function {
    let cfg = Cfg::new(&function);
    let (loops, homes) = (Loops::new(&cfg), homes(&function, &cfg));
    let mut users = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    let mut ends = SecondaryMap::<Value, SmallVec<[Block; 1]>>::new();
    // Moving any other vector could keep its operands in registers for longer.
    let mut movable = EntitySet::new();
    for &block in &cfg.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let is_free = |&arg: &Value| {
                let is_invariant = homes[arg].is_none_or(|home| loops.depth(home) < loops.depth(block));
                !function.ty(arg).is_vector() || movable.contains(arg) || is_invariant
            };
            if inst.ty.is_vector() && inst.op.is_pure() && inst.args.iter().all(is_free) {
                movable.insert(value);
            }
            inst.args.iter().filter(|&&arg| movable.contains(arg)).for_each(|&arg| users[arg].push(value));
        }
        function[block].terminator.values().for_each(|value| ends[value].push(block));
    }
    let mut places = homes;
    for &block in &cfg.order {
        let Terminator::Branch(_, edges) = &function[block].terminator else { continue };
        for side in
            edges.each_ref().map(|edge| edge.to).into_iter().filter(|&side| loops.depth(side) <= loops.depth(block))
        {
            for &value in function[block].insts.iter().rev().filter(|&&value| movable.contains(value)) {
                let mut uses = users[value].iter().filter_map(|&user| places[user]).chain(ends[value].iter().copied());
                if uses.all(|place| cfg.dominates(side, place)) {
                    places[value] = Some(side);
                }
            }
            let moved: Vec<_> =
                function[block].insts.extract_if(.., |&mut value| places[value] == Some(side)).collect();
            function[side].insts.splice(0..0, moved);
        }
    }
    function
}
