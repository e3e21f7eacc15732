//! Which code to make next for a kernel, and whether that is worth its cost.
//!
//! Nothing here compiles, runs or reads a clock. [`Prospects`] holds what the passes estimate of a kernel, the
//! [`search`] turns that into one plan after another, and the [`Tuner`] says when each is due and which has won.

mod agenda;
mod comparison;
mod planner;
mod prospects;
mod search;
mod target;
#[cfg(test)]
mod tests;
mod tuner;

pub(crate) use comparison::{Comparison, Samples};
pub(crate) use planner::Planner;
pub(crate) use prospects::Prospects;
pub(crate) use search::Choice;
pub(crate) use target::Target;
pub(crate) use tuner::{Baseline, Order, Outcome, Tuner};
