//! The order of the passes that improve one function.

use oxcl_ir::Function;

use crate::loops::{lcssa, unroll};
use crate::rewrite::rebuild::{rebuild, unroll_loops};
use crate::scalar::constant_params::prune;
use crate::scalar::if_conversion::convert_ifs;
use crate::scalar::promote::promote;
use crate::scalar::reducible::make_reducible;

/// Later rounds find little, and the work must stay linear.
const MOST_ROUNDS: usize = 8;

/// Takes a function as a source language lowers it. The result is canonical; calls stay calls.
pub fn optimise(function: &Function) -> Function {
    let mut function = make_reducible(function.clone());
    promote(&mut function);
    prune(&mut function);
    compact(&settle(rebuild(&function)))
}

/// Repeats the cheap passes on a canonical function until they find nothing more.
pub(crate) fn settle(mut function: Function) -> Function {
    for _ in 0..MOST_ROUNDS {
        let changed = prune(&mut function) | promote(&mut function);
        if !(changed || convert_ifs(&mut function)) {
            break;
        }
        if changed {
            prune(&mut function);
        }
        function = rebuild(&function);
    }
    prune(&mut function);
    checked(function)
}

/// Like [`settle`], and unrolls loops with constant trip counts.
pub(crate) fn settle_and_unroll(function: Function) -> Function {
    let mut function = settle(function);
    for _ in 0..MOST_ROUNDS {
        if function.inst_count() > unroll::LARGEST_FUNCTION || !lcssa::form_lcssa(&mut function) {
            break;
        }
        let (copy, unrolled) = unroll_loops(&function);
        function = settle(copy);
        if !unrolled {
            break;
        }
    }
    function
}

/// Makes any reducible function canonical and drops what it does not use.
pub(crate) fn tidy(mut function: Function) -> Function {
    prune(&mut function);
    function = rebuild(&function);
    prune(&mut function);
    checked(function)
}

/// Drops the values that no block lists, which matters for functions that are stored.
fn compact(function: &Function) -> Function {
    rebuild(function)
}

pub(crate) fn checked(function: Function) -> Function {
    if cfg!(debug_assertions)
        && let Err(fault) = oxcl_ir::verify(&function)
    {
        panic!("a pass broke the IR: {fault}\n{function}");
    }
    function
}
