//! The backend that runs kernels on the host's cores.

mod device;
mod host;
mod image_descriptor;
mod memory;
mod pixel;
mod pool;
mod printf;
mod program;
mod launch;

pub use device::device;
