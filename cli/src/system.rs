//! What the command does differently on each system.

#[cfg_attr(unix, path = "system/unix/loader.rs")]
#[cfg_attr(windows, path = "system/windows/loader.rs")]
pub mod loader;
#[cfg_attr(unix, path = "system/unix/registry.rs")]
#[cfg_attr(windows, path = "system/windows/registry.rs")]
pub mod registry;
pub mod shared_file;
#[cfg(unix)]
#[path = "system/unix/stand_in.rs"]
mod stand_in;
#[cfg_attr(unix, path = "system/unix/supervise.rs")]
#[cfg_attr(windows, path = "system/windows/supervise.rs")]
pub mod supervise;
#[cfg(target_os = "linux")]
#[path = "system/unix/tracing.rs"]
pub mod tracing;

/// Only Linux's threads are sampled.
#[cfg(not(target_os = "linux"))]
pub mod tracing {
    pub fn has_mapped(_: u32, _: u32, _: &std::path::Path) -> bool {
        true
    }

    pub fn address_of(_: u32, _: u32) -> std::io::Result<u64> {
        Err(std::io::Error::other("that works only on Linux"))
    }
}

/// How a process has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited,
    /// By a fault of its own.
    Crashed,
    /// From outside.
    Killed,
}
