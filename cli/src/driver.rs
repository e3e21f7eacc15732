//! Where the driver is, and calling it.

use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use libloading::Library;
use oxcl_os::library::DRIVER;
use oxcl_records::service::{self, Request};
use serde::de::DeserializeOwned;

/// The driver's folder under an installation's prefix.
pub const INSTALLED: &str = "lib/oxcl";

/// The driver beside this command, as in a build folder, or else the one under the same prefix.
pub fn locate() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find this command's own path")?;
    let candidates = [command.with_file_name(DRIVER), command.with_file_name("..").join(INSTALLED).join(DRIVER)];
    let found = candidates.iter().find_map(|candidate| dunce::canonicalize(candidate).ok());
    found.with_context(|| format!("the driver is neither {} nor {}", candidates[0].display(), candidates[1].display()))
}

pub fn load() -> Result<Library> {
    // SAFETY: as it is loaded, the driver only registers handlers.
    unsafe { Library::new(locate()?) }.context("cannot load the driver")
}

pub fn ask<T: DeserializeOwned>(request: &Request) -> Result<T> {
    let library = load()?;
    // SAFETY: that is the symbol's type, and the library outlives the call.
    unsafe {
        let serve = library.get(service::SYMBOL.as_bytes()).context("the driver is older than this command")?;
        service::ask(*serve, request).map_err(Error::msg)
    }
}
