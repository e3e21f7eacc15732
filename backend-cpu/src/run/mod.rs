//! One launch: its range, its arguments, and the threads' turns at its chunks.

mod arguments;
mod call;
mod chunks;
mod execute;
mod kernel;
mod range;
mod scratch;
mod shares;
mod stepwise;

pub(crate) use kernel::{CpuKernel, run_alone};
