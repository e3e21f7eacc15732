//! Chooses the functions of a large kernel that stay calls, so that its checked form is about as large as its source.
//!
//! Inlining makes checks cheaper and keeps each pointer's object known, so any other kernel is inlined whole.

use oxcl_ir::{Function, Op, Space, Symbol};
use oxcl_passes::{Error, LARGEST_KERNEL, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::library::Library;

/// In instructions before optimisation, as are the next two.
const LARGEST_INLINED_KERNEL: u64 = 100_000;
const LARGEST_INLINED_FUNCTION: u64 = 200;
const CALL_INSTRUCTIONS: u64 = 20;

/// Of a function, with all that it calls.
#[derive(Clone, Copy)]
struct Summary {
    inlined_size: u64,
    shared_size: u64,
    /// Whether only the kernel's own body can check what it does.
    needs_kernel: bool,
    is_shared: bool,
}

fn callee(op: &Op) -> Option<&Symbol> {
    if let Op::Call(symbol) | Op::CallLanes(symbol) = op { Some(symbol) } else { None }
}

/// The program's own functions that the kernel reaches, each after its callees.
fn callees_first<'a>(program: &Program<'a>, kernel: &'a Symbol) -> Vec<(&'a Symbol, &'a Function)> {
    let (mut order, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(kernel, false)]);
    while let Some((symbol, is_ready)) = pending.pop() {
        let Some((_, function)) = program.module.functions.get(symbol) else { continue };
        if is_ready {
            order.push((symbol, function));
        } else if seen.insert(symbol) {
            pending.push((symbol, true));
            pending.extend(function.insts().filter_map(|inst| Some((callee(&inst.op)?, false))));
        }
    }
    order
}

pub(crate) fn shared_functions<'a>(program: &Program<'a>, kernel: &'a Symbol) -> Result<Vec<Symbol>, Error> {
    let (order, mut library) = (callees_first(program, kernel), Library::default());
    let (mut calls, mut summaries) = (FxHashMap::<&Symbol, u64>::default(), FxHashMap::<&Symbol, Summary>::default());
    for symbol in order.iter().flat_map(|(_, function)| function.insts()).filter_map(|inst| callee(&inst.op)) {
        *calls.entry(symbol).or_default() += 1;
    }
    for &(symbol, function) in &order {
        let (mut sizes, mut needs_kernel) = ([function.inst_count() as u64; 2], false);
        for inst in function.insts() {
            let (added, is_bound) = match (&inst.op, callee(&inst.op)) {
                (_, Some(callee)) if let Some(it) = summaries.get(callee) => {
                    ([it.inlined_size, if it.is_shared { CALL_INSTRUCTIONS } else { it.shared_size }], it.needs_kernel)
                }
                (_, Some(callee)) => ([CALL_INSTRUCTIONS; 2], library.needs_kernel(program, callee)),
                (Op::VariableAddress(name), _) => {
                    ([0; 2], program.variable(name).is_some_and(|variable| variable.space == Space::Local))
                }
                (op, _) => ([0; 2], matches!(op, Op::Barrier(_) | Op::SubGroup(_) | Op::ImageFormat)),
            };
            (sizes, needs_kernel) = ([0, 1].map(|at| sizes[at].saturating_add(added[at])), needs_kernel || is_bound);
        }
        let [inlined_size, shared_size] = sizes;
        let is_repeated = calls.get(symbol).is_some_and(|&count| count > 1);
        let is_shared = is_repeated && !needs_kernel && shared_size > LARGEST_INLINED_FUNCTION;
        summaries.insert(symbol, Summary { inlined_size, shared_size, needs_kernel, is_shared });
    }
    match summaries.get(kernel) {
        Some(whole) if whole.shared_size > LARGEST_KERNEL as u64 => Err(Error::TooLarge),
        Some(whole) if whole.inlined_size > LARGEST_INLINED_KERNEL => {
            Ok(order.iter().map(|&(symbol, _)| symbol).filter(|symbol| summaries[symbol].is_shared).cloned().collect())
        }
        _ => Ok(Vec::new()),
    }
}
