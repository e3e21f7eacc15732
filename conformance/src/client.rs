//! A small safe client for any OpenCL platform. Cloning an object retains it, and dropping it releases it.

#[macro_use]
mod api;
mod context;
mod event;
mod extensions;
mod memory;
mod object;
mod program;
mod queue;
mod svm;

pub use api::{Error, FUNCTION_SLOTS, Result, Target};
pub use context::Session;
pub use extensions::{CommandBuffer, SharedMemory};
pub use memory::ImageShape;
pub use object::{Context, Device, Event, Info, Kernel, Memory, Object, Platform, Program, Queue, Sampler};
pub use program::{Arg, Local};
pub use queue::{Range, Rect};
pub use svm::Svm;
