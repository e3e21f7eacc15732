//! The backend that runs kernels on the host's cores.

mod device;
mod host;
mod image_descriptor;
mod memory;
mod pixel;
mod pool;
mod printf;
mod program;
pub mod launch;

pub use device::device;
pub use program::describe;
