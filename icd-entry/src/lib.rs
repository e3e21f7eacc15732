//! The C entry points that the ICD loader calls. Each turns raw arguments into safe types and calls the front end.

#![allow(non_snake_case, reason = "entry points have the specification's names")]

mod abi;
mod call;
mod context;
mod dispatch;
mod enqueue;
mod event;
mod kernel;
mod mem;
mod platform;
mod program;
mod queue;
mod sampler;
mod svm;
mod unsupported;
