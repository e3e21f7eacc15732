//! What lets debuggers, profilers and `oxcl run` look inside kernels; see `docs/debugging.md`.

mod counters;
pub mod coverage;
#[cfg(target_os = "linux")]
mod gdb;
mod publish;
pub mod records;
pub mod sources;

pub(crate) use publish::Published;
