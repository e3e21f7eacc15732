//! Where the driver is.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The driver's place under an installation's prefix.
pub const INSTALLED: &str = "lib/oxcl/liboxcl.so";

/// The driver beside this command, as in a build folder, or else the one under the same prefix.
pub fn locate() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find this command's own path")?;
    let candidates = [command.with_file_name("liboxcl.so"), command.with_file_name("..").join(INSTALLED)];
    let found = candidates.iter().find_map(|candidate| candidate.canonicalize().ok());
    found.with_context(|| format!("the driver is neither {} nor {}", candidates[0].display(), candidates[1].display()))
}
