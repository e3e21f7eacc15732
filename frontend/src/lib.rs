//! The OpenCL object model, its validation and the backend traits.

pub mod backend;
pub mod check;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod error;
pub mod event;
pub mod fork;
pub mod info;
pub mod kernel;
pub mod log;
pub mod mem;
pub mod object;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod timer;

mod area;
mod graph;
mod notice;
mod properties;
mod scheduler;
pub mod trace;

pub use scheduler::has_pending_commands;
