//! Removes the block parameters that only ever receive one value, and then dead code.
//!
//! If each edge passes either `x` or the parameter itself, the first arrival passed `x`. So `x` dominates the block, and
//! can stand for the parameter. One removal may show another, so the search repeats.
//!
//! Needs: nothing. Keeps: the graph. It does not keep LCSSA.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::uses::incoming;
use oxcl_ir::{Function, Value, dead_code};

/// Returns whether a parameter turned out to have one value, which may let more fold.
pub fn prune(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let found = replace_settled_params(function, &cfg);
    dead_code::eliminate(function, &cfg);
    found
}

fn replace_settled_params(function: &mut Function, cfg: &Cfg) -> bool {
    let incoming = incoming(function, cfg);
    let mut replaced = SecondaryMap::<Value, Option<Value>>::new();
    let resolve = |replaced: &SecondaryMap<Value, Option<Value>>, value| {
        std::iter::successors(Some(value), |&value| replaced[value]).last().unwrap_or(value)
    };
    let (mut changed, mut found) = (true, false);
    while std::mem::take(&mut changed) {
        for &param in cfg.order[1..].iter().flat_map(|&block| &function[block].params) {
            let mut others = incoming[param].iter().map(|&arg| resolve(&replaced, arg)).filter(|&arg| arg != param);
            if replaced[param].is_none()
                && let Some(only) = others.next()
                && others.all(|arg| arg == only)
            {
                replaced[param] = Some(only);
                (changed, found) = (true, true);
            }
        }
    }
    if found {
        for &block in &cfg.order {
            for &value in &function.blocks[block].insts {
                function.values[value].args.iter_mut().for_each(|arg| *arg = resolve(&replaced, *arg));
            }
            function[block].terminator.map_values(|value| resolve(&replaced, value));
        }
    }
    found
}
