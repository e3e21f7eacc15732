//! The backend that runs kernels on the host's cores.

mod device;
mod host;
mod memory;
mod pixel;
mod pool;
mod program;
mod launch;

pub use device::device;
