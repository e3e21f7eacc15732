//! What a kernel uses, found from its call graph before any optimisation. Each answer may say that it uses more than
//! it does, never less.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Block, Function, Op, Query, Scope, Space, Symbol};
use rustc_hash::FxHashMap;

use crate::Program;
use crate::scalar::inline::LARGEST_KERNEL;

/// What a call adds to its caller, if it is not inlined or goes to the library, whose code mostly folds away.
const CALL_INSTRUCTIONS: u64 = 20;
const LARGEST_VECTOR_BYTES: u64 = 128;

/// Of a function with what it calls, before optimisation.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    instructions: u64,
    blocks: u64,
    array_bytes: u64,
    /// Without the library's: with all calls inlined, and with those to subroutines kept.
    own_instructions: [u64; 2],
    /// Whether it works only as a part of its kernel.
    is_tied: bool,
    is_subroutine: bool,
}

impl Totals {
    fn with_call(self, callee: Self) -> Self {
        let [inlined, kept] = callee.own_instructions;
        let added = [inlined, if callee.is_subroutine { CALL_INSTRUCTIONS } else { kept }];
        Self {
            instructions: self.instructions.saturating_add(callee.instructions),
            blocks: self.blocks.saturating_add(callee.blocks),
            array_bytes: self.array_bytes.saturating_add(callee.array_bytes),
            own_instructions: [0, 1].map(|at| self.own_instructions[at].saturating_add(added[at])),
            is_tied: self.is_tied || callee.is_tied,
            ..self
        }
    }
}

#[derive(Debug, Default)]
pub struct Needs {
    pub has_barriers: bool,
    /// Whether it can tell how work-items are grouped.
    pub sees_groups: bool,
    /// Then it runs in lanes on every path, with its local ids counted linearly.
    pub has_sub_groups: bool,
    pub has_loops: bool,
    /// Whether a cycle may stand for several loops of the source, or be entered in its middle.
    pub(crate) has_merged_loops: bool,
    /// Whether it has an atomic, a fence or a volatile load.
    synchronises: bool,
    pub has_printf: bool,
    /// The most bytes that one instruction copies or clears.
    pub largest_copy: u64,
    /// For the variables that it declares.
    pub local_bytes: u64,
    pub(crate) local_align: u64,
    pub(crate) local_offsets: FxHashMap<Symbol, u64>,
    /// Before optimisation, which puts most of it in registers.
    pub private_bytes: u64,
    /// Of the private variables that no register holds, counted once for each call that is inlined.
    pub array_bytes: u64,
    /// Once everything is inlined, before optimisation.
    pub instructions: u64,
    pub blocks: u64,
    own_instructions: [u64; 2],
    totals: FxHashMap<Symbol, Totals>,
}

impl Needs {
    /// A function of the program becomes a subroutine if it has more than `largest_inlined` instructions.
    pub fn of(program: &Program, kernel: &Symbol, largest_inlined: u64) -> Self {
        let mut needs = Self::default();
        let mut totals = FxHashMap::<Symbol, Totals>::default();
        // A function comes up twice: to be scanned, and to be summed once its callees have been.
        let mut pending = vec![(kernel, false)];
        while let Some((symbol, is_scanned)) = pending.pop() {
            let Some(function) = program.function(symbol) else { continue };
            let callees = function.insts().filter_map(|inst| match &inst.op {
                Op::Call(callee) | Op::CallLanes(callee) => Some(callee),
                _ => None,
            });
            if is_scanned {
                let mut total =
                    callees.filter_map(|callee| totals.get(callee).copied()).fold(totals[symbol], Totals::with_call);
                match program.module.functions.contains_key(symbol) {
                    true => total.is_subroutine = !total.is_tied && total.own_instructions[1] > largest_inlined,
                    false => total.own_instructions = total.own_instructions.map(|own| own.min(CALL_INSTRUCTIONS)),
                }
                totals.insert(symbol.clone(), total);
            } else if !totals.contains_key(symbol) {
                totals.insert(symbol.clone(), needs.scan(program, function));
                needs.has_merged_loops |= program.module.functions.contains_key(symbol) && may_merge_loops(function);
                pending.push((symbol, true));
                pending.extend(callees.map(|callee| (callee, false)));
            }
        }
        let Totals { instructions, blocks, array_bytes, own_instructions, .. } =
            totals.remove(kernel).unwrap_or_default();
        needs.local_bytes = needs.local_bytes.saturating_add(super::layout::slack(needs.local_align));
        Self { instructions, blocks, array_bytes, own_instructions, totals, ..needs }
    }

    /// The kernel's size before optimisation, with built-ins counted as calls.
    pub fn own_instructions(&self, keeps_calls: bool) -> u64 {
        self.own_instructions[usize::from(keeps_calls)]
    }

    pub fn check_size(&self, keeps_calls: bool) -> Result<(), crate::Error> {
        if self.own_instructions(keeps_calls) > LARGEST_KERNEL as u64 { Err(crate::Error::TooLarge) } else { Ok(()) }
    }

    pub fn has_subroutines(&self) -> bool {
        self.totals.values().any(|totals| totals.is_subroutine)
    }

    pub(crate) fn is_subroutine(&self, symbol: &Symbol) -> bool {
        self.totals.get(symbol).is_some_and(|totals| totals.is_subroutine)
    }

    /// Whether the work-items of a group depend on one another, apart from through local arguments.
    pub fn shares_within_groups(&self) -> bool {
        self.has_barriers || self.has_sub_groups || self.local_bytes > 0
    }

    /// A cautious answer, for before there is a [`Body`](super::Body) to [ask](super::Body::waiting).
    pub fn may_wait(&self) -> bool {
        self.has_loops && self.synchronises
    }

    /// Gives the function's totals without its callees'.
    fn scan(&mut self, program: &Program, function: &Function) -> Totals {
        if !self.has_loops && function.blocks.len() > 1 {
            let cfg = Cfg::new(function);
            self.has_loops =
                cfg.order.iter().any(|&from| function.successors(from).any(|to| cfg.is_back_edge(from, to)));
        }
        self.private_bytes =
            function.slots.values().fold(self.private_bytes, |sum, slot| sum.saturating_add(slot.bytes));
        let mut is_tied = false;
        for inst in function.insts() {
            is_tied |= match &inst.op {
                Op::VariableAddress(symbol) => program.variable(symbol).is_some_and(|it| it.space == Space::Local),
                op => matches!(op, Op::Barrier(_) | Op::SubGroup(_)),
            };
            match &inst.op {
                Op::Atomic(..) | Op::Fence => self.synchronises = true,
                Op::Load(access) => self.synchronises |= access.volatile && access.space != Space::Private,
                Op::Barrier(Scope::WorkGroup) => self.has_barriers = true,
                Op::Printf => self.has_printf = true,
                Op::Copy { bytes, .. } | Op::Zero { bytes, .. } => self.largest_copy = self.largest_copy.max(*bytes),
                Op::Barrier(Scope::SubGroup) | Op::SubGroup(_) => self.has_sub_groups = true,
                Op::Query(
                    Query::LocalId
                    | Query::LinearLocalId
                    | Query::GroupId
                    | Query::LocalSize
                    | Query::EnqueuedLocalSize
                    | Query::NumGroups,
                    _,
                ) => {
                    self.sees_groups = true;
                }
                Op::VariableAddress(symbol) if !self.local_offsets.contains_key(symbol) => {
                    let Some(variable) = program.variable(symbol).filter(|variable| variable.space == Space::Local)
                    else {
                        continue;
                    };
                    // An array starts a cache line, so that its vectors do not straddle two.
                    let align = u64::from(variable.align).max(if variable.bytes >= 64 { 64 } else { 1 });
                    let offset = self.local_bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                    self.local_align = self.local_align.max(align);
                    self.local_offsets.insert(symbol.clone(), offset);
                    self.local_bytes = offset.saturating_add(variable.bytes);
                }
                _ => {}
            }
        }
        let (instructions, blocks) = (function.inst_count() as u64, function.blocks.len() as u64);
        let arrays = function.slots.values().map(|slot| slot.bytes).filter(|&bytes| bytes > LARGEST_VECTOR_BYTES);
        let array_bytes = arrays.fold(0, u64::saturating_add);
        Totals { instructions, blocks, array_bytes, own_instructions: [instructions; 2], is_tied, is_subroutine: false }
    }
}

/// A loop that is as the source wrote it, without `goto`, has one way in and one way back.
fn may_merge_loops(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    let ways_back =
        |block: Block| cfg.predecessors(block).iter().filter(|&&from| cfg.is_back_edge(from, block)).count();
    function.may_have_merged_loops || !cfg.is_reducible() || cfg.order.iter().any(|&block| ways_back(block) > 1)
}
