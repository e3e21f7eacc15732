//! What a kernel uses, found from its call graph.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Function, Op, Query, Scope, Space, Symbol};
use rustc_hash::FxHashMap;

use crate::Program;

#[derive(Debug, Default)]
pub struct Needs {
    has_barriers: bool,
    /// Whether it can tell how work-items are grouped.
    pub sees_groups: bool,
    /// Then it runs in lanes on every path, with its local ids counted linearly.
    pub has_sub_groups: bool,
    pub has_loops: bool,
    /// For the variables that it declares.
    pub local_bytes: u64,
    pub(crate) local_offsets: FxHashMap<Symbol, u64>,
    /// Before optimisation, which puts most of it in registers.
    pub private_bytes: u64,
    /// Once everything is inlined, before optimisation.
    pub instructions: u64,
    pub blocks: u64,
}

impl Needs {
    pub fn of(program: &Program, kernel: &Symbol) -> Self {
        let mut needs = Self::default();
        let mut totals = FxHashMap::<&str, [u64; 2]>::default();
        // A function comes up twice: to be scanned, and to be summed once its callees have been.
        let mut pending = vec![(kernel, false)];
        while let Some((symbol, is_scanned)) = pending.pop() {
            let Some(function) = program.function(symbol) else { continue };
            let callees = function.insts().filter_map(|inst| match &inst.op {
                Op::Call(callee) | Op::CallLanes(callee) => Some(callee),
                _ => None,
            });
            if is_scanned {
                let own = [function.inst_count() as u64, function.blocks.len() as u64];
                let add = |[a, b]: [u64; 2], [c, d]: [u64; 2]| [a.saturating_add(c), b.saturating_add(d)];
                let total = callees.filter_map(|callee| totals.get(&**callee).copied()).fold(own, add);
                totals.insert(symbol, total);
            } else if !totals.contains_key(&**symbol) {
                totals.insert(symbol, [0; 2]);
                needs.scan(program, function);
                pending.push((symbol, true));
                pending.extend(callees.map(|callee| (callee, false)));
            }
        }
        [needs.instructions, needs.blocks] = totals.get(&**kernel).copied().unwrap_or_default();
        needs
    }

    /// Whether the work-items of a group depend on one another, apart from through local arguments.
    pub fn shares_within_groups(&self) -> bool {
        self.has_barriers || self.has_sub_groups || self.local_bytes > 0
    }

    fn scan(&mut self, program: &Program, function: &Function) {
        if !self.has_loops && function.blocks.len() > 1 {
            let cfg = Cfg::new(function);
            self.has_loops =
                cfg.order.iter().any(|&from| function.successors(from).any(|to| cfg.is_back_edge(from, to)));
        }
        self.private_bytes =
            function.slots.values().fold(self.private_bytes, |sum, slot| sum.saturating_add(slot.bytes));
        for inst in function.insts() {
            match &inst.op {
                Op::Barrier(Scope::WorkGroup) => self.has_barriers = true,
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
                    self.local_offsets.insert(symbol.clone(), offset);
                    self.local_bytes = offset.saturating_add(variable.bytes);
                }
                _ => {}
            }
        }
    }
}
