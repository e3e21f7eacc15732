//! Makes the driver the only platform of a program and its children.
//!
//! Khronos's loader always lists the registered drivers, and ignores its variables in an elevated process, as most CI jobs
//! are. So a copy of the driver, which exports the whole API, always takes the loader's place.

use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use oxcl_os::library::LOADER;
use tempfile::TempDir;
use windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW;
use windows_sys::Win32::UI::Shell::IsUserAnAdmin;

/// It has effect for as long as it lives.
pub struct Redirection {
    /// A temporary one, which has room for other things too.
    pub folder: Option<TempDir>,
}

pub fn redirect(command: &mut Command, driver: &Path, _avoids_loader: bool) -> Result<Redirection> {
    let folder = TempDir::with_prefix("oxcl-").context("cannot create a temporary folder")?;
    std::fs::copy(driver, folder.path().join(LOADER)).context("cannot copy the driver to the temporary folder")?;
    let wide = Vec::from_iter(folder.path().as_os_str().encode_wide().chain([0]));
    // SAFETY: the name ends in a zero. Children inherit the setting, which comes before the system's folder.
    ensure!(unsafe { SetDllDirectoryW(wide.as_ptr()) } != 0, io::Error::last_os_error());
    // For a program that resets it.
    let others = std::env::var_os("PATH").unwrap_or_default();
    command
        .env("PATH", std::env::join_paths([folder.path().into()].into_iter().chain(std::env::split_paths(&others)))?);
    // For one that has a loader in its own folder. Where that ignores the second, the first would hide every copy.
    // SAFETY: the call has no precondition.
    if unsafe { IsUserAnAdmin() } == 0 {
        command.env("OXCL_DRIVER", driver).env("OCL_ICD_FILENAMES", driver);
    }
    Ok(Redirection { folder: Some(folder) })
}
