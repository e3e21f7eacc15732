//! The backend that runs kernels on the host's cores.

mod check;
mod device;
mod host;
mod image_descriptor;
pub mod launch;
mod memory;
mod pixel;
mod pool;
mod printf;
mod program;

pub use device::device;
pub use program::describe;
