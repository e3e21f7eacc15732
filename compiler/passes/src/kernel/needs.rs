//! What a kernel uses, found from its call graph before any optimisation, so it may use less in the end.
//!
//! Each function of a program is summed up once, with all that it calls. Kernels that share a call graph share the work.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Block, Function, Kernel, Op, Query, Scope, Space, Symbol, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::slack;
use crate::scalar::inline::LARGEST_KERNEL;
use crate::{Calls, Error, Program};

/// What a call adds to its caller, if it is not inlined or goes to the library, whose code mostly folds away.
const CALL_INSTRUCTIONS: u64 = 20;
const LARGEST_VECTOR_BYTES: u64 = 128;
/// A gang's call gathers its arguments, which only a function this many times the shortest subroutine repays.
const LONG_LEAF: u64 = 3;
/// Such a function must be fit to vectorise.
const MOST_LEAF_BLOCKS: u64 = 2000;
const LARGEST_LEAF_ARRAYS: u64 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub has_barriers: bool,
    /// Whether it can tell how work-items are grouped.
    pub sees_groups: bool,
    /// Then it runs in lanes on every path, with its local ids counted linearly.
    pub has_sub_groups: bool,
    /// Whether it asks how many dimensions the launch has.
    pub counts_dimensions: bool,
    pub has_loops: bool,
    /// Whether a cycle may stand for several loops of the source, or be entered in its middle.
    pub(crate) has_merged_loops: bool,
    /// Whether it has an atomic, a fence or a volatile load.
    synchronises: bool,
    pub has_printf: bool,
    /// Whether it uses any [`Service`](oxcl_ir::Service).
    pub enqueues: bool,
    pub(crate) has_traps: bool,
    has_local_variables: bool,
    is_subroutine: bool,
    is_long_leaf: bool,
    /// Whether it calls any subroutine.
    pub has_subroutines: bool,
    /// The most bytes that one instruction copies or clears.
    pub largest_copy: u64,
    /// This and the next three are found only for a kernel.
    pub sub_group_size: u16,
    /// For the variables that it declares.
    pub local_bytes: u64,
    pub(crate) local_align: u64,
    pub(crate) local_offsets: FxHashMap<Symbol, u64>,
    /// Along its deepest chain of calls. Optimisation puts most of it in registers.
    pub private_bytes: u64,
    /// Of the private variables that no register holds, counted once for each call that is inlined.
    pub array_bytes: u64,
    /// Once everything is inlined.
    pub instructions: u64,
    pub blocks: u64,
    /// Without the library's: for each choice of [`Calls`].
    own_instructions: [u64; 3],
}

impl Needs {
    /// `sub_group_size` is for a kernel that requires none.
    pub fn of(program: &Program, kernel: &Kernel, sub_group_size: u16) -> Self {
        let (sub_group_size, kernel) = (kernel.required_sub_group_size.unwrap_or(sub_group_size), &kernel.function);
        let (mut library, mut seen) = (FxHashMap::<&Symbol, Self>::default(), FxHashSet::default());
        // A function comes up twice: to list its callees, and to be summed once they have been.
        let mut pending = vec![(kernel, false)];
        while let Some((symbol, is_ready)) = pending.pop() {
            let Some(function) = program.function(symbol).filter(|_| program.needs(symbol).is_none()) else { continue };
            if is_ready {
                let known = callees(function).filter_map(|callee| program.needs(callee).or(library.get(callee)));
                let needs = Self::of_function(program, symbol, function, known);
                library.extend(program.keep_needs(symbol, needs).map(|needs| (symbol, needs)));
            } else if seen.insert(symbol) {
                pending.push((symbol, true));
                pending.extend(callees(function).map(|callee| (callee, false)));
            }
        }
        let mut needs = Self { sub_group_size, ..program.needs(kernel).cloned().unwrap_or_default() };
        needs.place_local_variables(program, kernel);
        needs
    }

    /// The kernel's size before optimisation, with built-ins counted as calls.
    pub fn own_instructions(&self, calls: Calls) -> u64 {
        self.own_instructions[calls as usize]
    }

    pub(crate) fn is_called(&self, calls: Calls) -> bool {
        [false, self.is_long_leaf, self.is_subroutine][calls as usize]
    }

    pub fn check_size(&self, calls: Calls) -> Result<(), Error> {
        if self.own_instructions(calls) > LARGEST_KERNEL as u64 { Err(Error::TooLarge) } else { Ok(()) }
    }

    /// The fewest that may run together.
    pub fn fewest_lanes(&self) -> u16 {
        if self.has_sub_groups { self.sub_group_size } else { 1 }
    }

    /// Whether the work-items of a group depend on one another, apart from through local arguments.
    pub fn shares_within_groups(&self) -> bool {
        self.has_barriers || self.has_sub_groups || self.has_local_variables
    }

    /// A cautious answer, for before there is a [`Body`](super::Body) to [ask](super::Body::waiting).
    pub fn may_wait(&self) -> bool {
        self.has_loops && self.synchronises
    }

    fn of_function<'a>(
        program: &Program,
        symbol: &Symbol,
        function: &Function,
        callees: impl Iterator<Item = &'a Self>,
    ) -> Self {
        let is_own = program.module.functions.contains_key(symbol);
        let (mut needs, mut deepest) = (Self::without_callees(program, function, is_own), 0);
        for callee in callees {
            needs.add_call(callee);
            deepest = deepest.max(callee.private_bytes);
        }
        needs.private_bytes = needs.private_bytes.saturating_add(deepest);
        if is_own {
            let (size, largest_inlined) = (needs.own_instructions(Calls::All), program.largest_inlined());
            // Only inlined code can end its work-item.
            needs.is_subroutine = !needs.shares_within_groups() && !needs.has_traps && size > largest_inlined;
            needs.is_long_leaf = needs.is_subroutine
                && !needs.has_subroutines
                && size > LONG_LEAF * largest_inlined
                && needs.blocks <= MOST_LEAF_BLOCKS
                && needs.array_bytes <= LARGEST_LEAF_ARRAYS;
        } else {
            needs.own_instructions = needs.own_instructions.map(|own| own.min(CALL_INSTRUCTIONS));
        }
        needs
    }

    fn without_callees(program: &Program, function: &Function, is_own: bool) -> Self {
        let (instructions, blocks) = (function.inst_count() as u64, function.blocks.len() as u64);
        let slots = || function.slots.values().map(|slot| slot.bytes);
        let mut needs = Self {
            private_bytes: slots().fold(0, u64::saturating_add),
            array_bytes: slots().filter(|&bytes| bytes > LARGEST_VECTOR_BYTES).fold(0, u64::saturating_add),
            has_local_variables: local_variables(program, function).next().is_some(),
            instructions,
            blocks,
            own_instructions: [instructions; 3],
            ..Self::default()
        };
        if blocks > 1 {
            let cfg = Cfg::new(function);
            let ways_back =
                |&to: &Block| cfg.predecessors(to).iter().filter(|&&from| cfg.is_back_edge(from, to)).count();
            let most_ways_back = cfg.order.iter().map(ways_back).max().unwrap_or(0);
            needs.has_loops = most_ways_back > 0;
            // A loop that is as the source wrote it, without `goto`, has one way in and one way back.
            let is_unusual = function.may_have_merged_loops || most_ways_back > 1 || !cfg.is_reducible();
            needs.has_merged_loops = is_own && needs.has_loops && is_unusual;
        }
        for inst in function.insts() {
            use Query::*;
            if let Op::Load(from) | Op::Copy { from, .. } = inst.op {
                needs.synchronises |= from.volatile && from.space != Space::Private;
            }
            match inst.op {
                Op::Atomic(..) | Op::Fence => needs.synchronises = true,
                Op::Barrier(Scope::WorkGroup) => needs.has_barriers = true,
                Op::Barrier(Scope::SubGroup) | Op::SubGroup(_) => needs.has_sub_groups = true,
                Op::Query(WorkDim, _) => needs.counts_dimensions = true,
                Op::Trap => needs.has_traps = true,
                Op::Serve => needs.enqueues = true,
                Op::Printf => needs.has_printf = true,
                Op::Copy { bytes, .. } | Op::Zero { bytes, .. } => needs.largest_copy = needs.largest_copy.max(bytes),
                Op::Query(LocalId | LinearLocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups, _) => {
                    needs.sees_groups = true;
                }
                _ => {}
            }
        }
        needs
    }

    fn add_call(&mut self, callee: &Self) {
        self.has_barriers |= callee.has_barriers;
        self.sees_groups |= callee.sees_groups;
        self.has_sub_groups |= callee.has_sub_groups;
        self.counts_dimensions |= callee.counts_dimensions;
        self.has_loops |= callee.has_loops;
        self.has_merged_loops |= callee.has_merged_loops;
        self.synchronises |= callee.synchronises;
        self.has_traps |= callee.has_traps;
        self.enqueues |= callee.enqueues;
        self.has_printf |= callee.has_printf;
        self.has_local_variables |= callee.has_local_variables;
        self.has_subroutines |= callee.has_subroutines || callee.is_subroutine;
        self.largest_copy = self.largest_copy.max(callee.largest_copy);
        self.array_bytes = self.array_bytes.saturating_add(callee.array_bytes);
        self.instructions = self.instructions.saturating_add(callee.instructions);
        self.blocks = self.blocks.saturating_add(callee.blocks);
        self.own_instructions = [Calls::None, Calls::Leaves, Calls::All].map(|calls| {
            let added = if callee.is_called(calls) { CALL_INSTRUCTIONS } else { callee.own_instructions(calls) };
            self.own_instructions(calls).saturating_add(added)
        });
    }

    fn place_local_variables(&mut self, program: &Program, kernel: &Symbol) {
        let (mut pending, mut seen) = (vec![kernel], FxHashSet::default());
        while let Some(symbol) = pending.pop() {
            let has_any = self.has_local_variables && program.needs(symbol).is_none_or(|it| it.has_local_variables);
            let Some(function) = program.function(symbol).filter(|_| has_any && seen.insert(symbol)) else { continue };
            pending.extend(callees(function));
            for (name, variable) in local_variables(program, function) {
                if !self.local_offsets.contains_key(name) {
                    // An array starts a cache line, so that its vectors do not straddle two.
                    let align = u64::from(variable.align).max(if variable.bytes >= 64 { 64 } else { 1 });
                    let offset = self.local_bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                    self.local_offsets.insert(name.clone(), offset);
                    (self.local_bytes, self.local_align) =
                        (offset.saturating_add(variable.bytes), self.local_align.max(align));
                }
            }
        }
        self.local_bytes = self.local_bytes.saturating_add(slack(self.local_align));
    }
}

pub(super) fn callees(function: &Function) -> impl Iterator<Item = &Symbol> {
    function.insts().filter_map(|inst| match &inst.op {
        Op::Call(callee) | Op::CallLanes(callee) => Some(callee),
        _ => None,
    })
}

fn local_variables<'a>(
    program: &'a Program,
    function: &'a Function,
) -> impl Iterator<Item = (&'a Symbol, &'a Variable)> {
    function.insts().filter_map(|inst| match &inst.op {
        Op::VariableAddress(name) => program.variable(name).filter(|it| it.space == Space::Local).map(|it| (name, it)),
        _ => None,
    })
}
