//! The form that passes take and leave.
//!
//! In a *canonical* function every cycle is a loop with one way in and one way back, a branch's edges have no
//! arguments and lead to blocks of their own, and one block returns. Any [rebuild](super::rebuild) gives that form.

use oxcl_ir::Function;

use super::rebuild::rebuild;
use crate::diagnostics::is_self_checking;
use crate::loops::lcssa::form_lcssa;
use crate::scalar::constant_params::prune;

/// Makes any reducible function canonical and drops what it does not use.
pub(crate) fn tidy(mut function: Function) -> Function {
    prune(&mut function);
    function = rebuild(&function);
    prune(&mut function);
    verified(function)
}

/// Canonical, and in [LCSSA](crate::loops::lcssa).
pub(crate) fn in_lcssa(function: Function) -> Function {
    closed(tidy(function))
}

/// The same, for a function that is canonical already.
pub(crate) fn closed(mut function: Function) -> Function {
    form_lcssa(&mut function);
    function
}

pub(crate) fn verified(function: Function) -> Function {
    if (cfg!(debug_assertions) || is_self_checking())
        && let Err(fault) = oxcl_ir::verify(&function)
    {
        panic!("a pass broke the IR: {fault}\n{function}");
    }
    function
}
