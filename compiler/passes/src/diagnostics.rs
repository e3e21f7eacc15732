//! Switches for finding faults in the passes. They hold for one thread while it compiles.

use std::cell::Cell;

/// The passes that a kernel can do without, in the order in which the pipeline first runs them.
#[derive(Clone, Copy, Debug, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    Identities,
    Promote,
    IfConversion,
    Unroll,
    SeparateConstants,
    Forward,
    Hoist,
    Bounds,
    LoopLanes,
    Slp,
    PartialUnroll,
    Vectorise,
    Speculate,
    JoinFields,
    Peel,
    Divide,
    Reassociate,
    Fission,
    Prefetch,
    Rotate,
    Sink,
}

#[derive(Clone, Copy)]
pub struct Diagnostics {
    /// Whether generated code asserts what the analyses claim; see the module `self_check`.
    pub self_check: bool,
    /// Only this many of the [passes](Pass) run. The least limit that changes a result names the pass that does.
    pub pass_limit: usize,
}

thread_local! {
    static CURRENT: Cell<Diagnostics> = const { Cell::new(Diagnostics::OFF) };
}

impl Diagnostics {
    pub const OFF: Self = Self { self_check: false, pass_limit: usize::MAX };

    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(self);
        let result = work();
        CURRENT.set(outer);
        result
    }

    pub fn passes(self) -> impl Iterator<Item = Pass> {
        <Pass as strum::VariantArray>::VARIANTS.iter().copied().take(self.pass_limit)
    }
}

impl Pass {
    pub(crate) fn is_on(self) -> bool {
        (self as usize) < CURRENT.get().pass_limit
    }
}

pub(crate) fn is_self_checking() -> bool {
    CURRENT.get().self_check
}
