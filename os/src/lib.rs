//! What the driver needs from the operating system and the processor beyond the standard library.
//!
//! Each module has one interface, with a branch for each system. `docs/platforms.md` says where they behave differently.

pub mod clock;
pub mod code;
#[cfg(windows)]
mod crt;
pub mod float_mode;
pub mod library;
pub mod machine;
pub mod memory;
pub mod pages;
pub mod process;
pub mod sanitizer;
pub mod stdout;
pub mod thread;
