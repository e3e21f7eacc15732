//! Removes unused instructions and needless block parameters.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BlockData, Function, Op, Value};
use smallvec::SmallVec;

pub(crate) type Incoming = SecondaryMap<Value, SmallVec<[Value; 2]>>;

/// The arguments that each parameter receives.
pub(crate) fn incoming(function: &Function, cfg: &Cfg) -> Incoming {
    let mut incoming = Incoming::new();
    for edge in cfg.order.iter().flat_map(|&block| function[block].terminator.edges()) {
        for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
            incoming[param].push(arg);
        }
    }
    incoming
}

pub(crate) fn used_values(function: &Function) -> EntitySet<Value> {
    let mut used = EntitySet::new();
    used.extend(function.insts().flat_map(|inst| inst.args.iter().copied()));
    used.extend(function.blocks.values().flat_map(|block| block.terminator.values()));
    used
}

/// Returns whether a parameter turned out to have one value, which may let more fold.
pub(crate) fn prune(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let found = replace_settled_params(function, &cfg);
    sweep(function, &cfg);
    found
}

pub(crate) fn remove_dead_code(function: &mut Function) {
    sweep(function, &Cfg::new(function));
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

fn sweep(function: &mut Function, cfg: &Cfg) {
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
            pending.extend_from_slice(if matches!(inst.op, Op::Param(_)) { &incoming[value] } else { &inst.args });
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
