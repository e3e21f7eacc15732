//! What the machine, and the limits placed on this process, allow.

#[cfg_attr(unix, path = "machine/unix.rs")]
#[cfg_attr(windows, path = "machine/windows.rs")]
mod system;

pub use system::{cache_size, megahertz, memory, processor_name};

/// Bytes in the widest vector register.
pub fn vector_size() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return if is_x86_feature_detected!("avx512f") { 64 } else { 32 };
    }
    16
}
