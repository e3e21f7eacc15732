//! The C entry points that the ICD loader calls. Each turns raw arguments into safe types and calls the front end.

#![allow(non_snake_case, reason = "entry points have the specification's names")]

mod abi;
mod call;
mod command_buffer;
mod context;
mod dispatch;
mod enqueue;
mod event;
mod kernel;
mod mem;
mod platform;
mod program;
mod queue;
mod reserve;
mod sampler;
mod service;
mod svm;
mod unsupported;
mod usm;

oxcl_os::library_hooks!(oxcl_frontend::fork::install_handlers, oxcl_frontend::check::on_unload);
