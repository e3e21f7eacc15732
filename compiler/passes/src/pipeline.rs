//! The order of all passes.
//!
//! | Stage | Runs once for each | Gives |
//! |---|---|---|
//! | [`optimise`] | function | the function, with its calls |
//! | inlining, [`settle_and_unroll`], [`after_inlining`] | kind of launch | one work-item |
//! | [`gang`] | plan | the work-items that run together |
//! | the loops over work-items, [`finish`] | plan | what a code generator takes |
//!
//! Each stage leaves its function [canonical](crate::rewrite::canonical).

use std::borrow::Cow;

use oxcl_ir::Function;

use crate::diagnostics::Pass;
use crate::kernel::lower_rest;
use crate::loops::{
    fission, hoist::hoist, lcssa::form_lcssa, prefetch::prefetch, rotate, slp, unfuse::unfuse_sparse_sums, unroll,
};
use crate::rewrite::canonical::{closed, in_lcssa, tidy, verified};
use crate::rewrite::rebuild::{rebuild, treat_loops, unroll_loops};
use crate::scalar::forward::forward_stores;
use crate::scalar::{addresses::separate_constants, constant_params::prune, if_conversion::convert_ifs};
use crate::scalar::{promote::promote, reassociate::reassociate, reducible::make_reducible, sink::sink};
use crate::{Body, Host, LoopForm, Memory, Needs, Path, Plan, Rows, self_check, vectorise};

/// Later rounds find little, and the work must stay linear.
const MOST_ROUNDS: usize = 8;

impl Pass {
    fn run(self, function: Function, pass: impl FnOnce(Function) -> Function) -> Function {
        if self.is_on() { verified(pass(function)) } else { function }
    }
}

/// Takes a function as a source language lowers it. The last rebuild drops the values that no block lists.
pub fn optimise(function: &Function) -> Function {
    let mut function = make_reducible(function.clone());
    _ = Pass::Promote.is_on() && promote(&mut function);
    prune(&mut function);
    function = settle(rebuild(&function));
    unfuse_sparse_sums(&mut function);
    rebuild(&function)
}

/// Repeats the cheap passes until they find nothing more.
pub(crate) fn settle(mut function: Function) -> Function {
    for _ in 0..MOST_ROUNDS {
        if prune(&mut function) | (Pass::Promote.is_on() && promote(&mut function)) {
            prune(&mut function);
        } else if !(Pass::IfConversion.is_on() && convert_ifs(&mut function)) {
            break;
        }
        function = rebuild(&function);
    }
    prune(&mut function);
    verified(function)
}

pub(crate) fn settle_and_unroll(function: Function) -> Function {
    let (mut function, mut goes_on) = (settle(function), Pass::Unroll.is_on());
    for _ in 0..MOST_ROUNDS {
        if !goes_on || function.inst_count() > unroll::LARGEST_FUNCTION || !form_lcssa(&mut function) {
            break;
        }
        (function, goes_on) = unroll_loops(&function);
        function = settle(function);
    }
    function
}

pub(crate) fn with_separate_constants(function: Function, memory: Memory) -> Function {
    Pass::SeparateConstants.run(function, |function| separate_constants(&function, memory.small_objects))
}

pub(crate) fn hoisted(function: Function, memory: Memory) -> Function {
    Pass::Hoist.run(function, |function| hoist(function, memory.distinct_buffers))
}

pub(crate) fn after_inlining(function: Function, memory: Memory) -> Function {
    let mut function = with_separate_constants(function, memory);
    if Pass::Forward.is_on() && forward_stores(&mut function, memory.distinct_buffers) | prune(&mut function) {
        function = rebuild(&function);
    }
    prune(&mut function);
    hoisted(verified(function), memory)
}

pub(crate) fn gang(body: &Body, plan: Plan) -> Function {
    let (whole, memory) = (|| body.function.clone(), body.known.memory);
    let mut source = match plan.path {
        Path::Scalar { loops, .. } => Cow::Owned(match loops {
            LoopForm::Plain => whole(),
            LoopForm::Lanes(lanes) => {
                Pass::LoopLanes.run(whole(), |it| settle(vectorise::widen_loops(&closed(it), lanes, memory)))
            }
            LoopForm::Slp => Pass::Slp.run(whole(), |it| slp::pack_reductions(&it)),
        }),
        Path::Gang(gang) if gang.packed => Cow::Owned(closed(whole())),
        Path::Gang(_) => Cow::Borrowed(body.without_vectors()),
    };
    if plan.unroll && Pass::PartialUnroll.is_on() {
        let unrolled = treat_loops(&source, &unroll::worth_repeating(&source));
        source = Cow::Owned(in_lcssa(with_separate_constants(unrolled, memory)));
    }
    if let Some(gang) = plan.gang().filter(|gang| gang.rows == Rows::Masked) {
        source = Cow::Owned(in_lcssa(body.within_row(&source, gang)));
    }
    self_check::assert_known_bits(match plan.gang() {
        None => source.into_owned(),
        Some(gang) => hoisted(vectorise::vectorise(&source, body.lanes(gang), memory), memory),
    })
}

/// Variables are addresses by now, so no two objects are known to be apart.
pub(crate) fn finish(function: &Function, needs: &Needs, plan: Plan, host: &Host) -> Function {
    let mut function = lower_rest(function, needs, plan.lanes(), host);
    function = Pass::Reassociate.run(function, reassociate);
    function = hoisted(tidy(function), Memory::default());
    function = Pass::Fission.run(function, |it| fission::split_crowded_loops(it, host.registers));
    let prefetches = matches!(plan.path, Path::Scalar { prefetch: true, .. });
    function = Pass::Prefetch.run(function, |it| if prefetches { prefetch(&it) } else { it });
    function = Pass::Rotate.run(function, rotate::rotate_innermost);
    function = Pass::Sink.run(function, sink);
    verified(self_check::lower_assertions(function))
}
