//! The backend that runs kernels on the host's cores.

mod check;
mod device;
mod family;
mod image_descriptor;
mod inspect;
mod jit;
mod memory;
mod pixel;
mod pool;
mod printf;
mod program;
mod run;
mod services;
mod strategy;
mod tune;

pub use device::device;
pub use jit::Emit;
pub use program::describe;
