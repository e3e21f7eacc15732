//! Which built-ins the checker looks into.

use oxcl_ir::{Op, Space, Symbol, Type};
use rustc_hash::FxHashMap;

use oxcl_passes::Program;

/// These two stay calls, for the checker to replace.
pub(crate) const TEXEL_MARKER: &str = "expect_in_image";
pub(crate) const SUBSCRIPT_MARKER: &str = "__oxcl_expect_in_array";
/// Their first argument is the fence flags.
pub(crate) const BARRIERS: [&str; 3] = ["barrier", "work_group_barrier", "sub_group_barrier"];
pub(crate) const ASYNC_COPIES: [&str; 2] = ["async_work_group_copy", "async_work_group_strided_copy"];
pub(crate) const WAIT: &str = "wait_group_events";
/// A lane of their result does not depend on that lane of every argument, or not on it alone.
const PICKERS: [&str; 6] = ["select", "bitselect", "shuffle", "shuffle2", "pick_lanes", "cross"];

/// A built-in's name in OpenCL C.
pub(crate) fn name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("cl.")?.split('.').next()
}

#[derive(Clone, Copy, Default)]
struct Effects {
    /// On memory that may be the caller's.
    accesses: bool,
    synchronises: bool,
}

#[derive(Default)]
pub(crate) struct Library(FxHashMap<Symbol, Effects>);

impl Library {
    /// Any other built-in is taken for arithmetic: its branches and tables are not the user's concern.
    pub fn is_transparent(&mut self, program: &Program, symbol: &Symbol) -> bool {
        let takes_pointer = program.function(symbol).is_some_and(|it| it.param_types().contains(&Type::PTR));
        let effects = self.effects(program, symbol);
        effects.synchronises
            || effects.accesses && takes_pointer
            || name(symbol).is_some_and(|name| PICKERS.contains(&name))
    }

    /// Whether it works with the group, or with an image, whose descriptor is known only by the kernel's parameter.
    pub fn needs_kernel(&mut self, program: &Program, symbol: &Symbol) -> bool {
        name(symbol).is_some_and(|name| name.contains("image") || ASYNC_COPIES.contains(&name))
            || self.effects(program, symbol).synchronises
    }

    fn effects(&mut self, program: &Program, symbol: &Symbol) -> Effects {
        if let Some(&known) = self.0.get(symbol) {
            return known;
        }
        let mut effects = Effects::default();
        for inst in program.function(symbol).into_iter().flat_map(|function| function.insts()) {
            match &inst.op {
                Op::Load(access) if access.space == Space::Constant => {}
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Copy { .. } | Op::Zero { .. } => {
                    effects.accesses = true;
                }
                Op::Barrier(_) | Op::SubGroup(_) => effects.synchronises = true,
                Op::VariableAddress(variable) => {
                    effects.synchronises |= program.variable(variable).is_some_and(|it| it.space == Space::Local);
                }
                Op::Call(callee) | Op::CallLanes(callee) => {
                    let inner = self.effects(program, callee);
                    effects.accesses |= inner.accesses;
                    effects.synchronises |= inner.synchronises;
                }
                _ => {}
            }
        }
        self.0.insert(symbol.clone(), effects);
        effects
    }
}
