//! Tells programs apart by their content, so that a program that is built twice has each fault once.

use std::hash::{DefaultHasher, Hash, Hasher};

use oxcl_ir::Module;

pub(super) fn fingerprint(module: &Module) -> u64 {
    let mut state = DefaultHasher::new();
    (&module.files, &module.lines).hash(&mut state);
    for (symbol, (_, function)) in &module.functions {
        symbol.hash(&mut state);
        function.values.values().for_each(|inst| (&inst.op, &inst.args, inst.ty, inst.location).hash(&mut state));
        function.slots.values().for_each(|slot| (slot.bytes, slot.align).hash(&mut state));
        for block in function.blocks.values() {
            block.terminator.values().for_each(|value| value.hash(&mut state));
            block.terminator.edges().iter().for_each(|edge| edge.to.hash(&mut state));
        }
    }
    for (symbol, (_, variable)) in &module.variables {
        (symbol, variable.bytes, variable.align, &variable.initial).hash(&mut state);
    }
    state.finish()
}
