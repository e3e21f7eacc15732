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
mod svm;
mod unsupported;
mod usm;

/// The dynamic loader calls it, before any thread can call in.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = oxcl_frontend::fork::install_handlers;

/// The library is never unloaded, so this runs when the process exits.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = oxcl_frontend::check::on_unload;
