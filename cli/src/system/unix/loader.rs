//! Makes the driver the only platform of a program and its children.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::registry;
use super::stand_in::{self, StandIn};

/// It has effect for as long as it lives.
pub struct Redirection {
    /// A temporary one, which has room for other things too.
    pub folder: Option<TempDir>,
    _stand_in: Option<StandIn>,
}

pub fn redirect(command: &mut Command, driver: &Path, avoids_loader: bool) -> Result<Redirection> {
    command.env("OXCL_DRIVER", driver);
    let create = |parent: PathBuf| -> io::Result<TempDir> {
        let folder = TempDir::with_prefix_in("oxcl-", parent)?;
        std::fs::write(folder.path().join("oxcl.icd"), registry::icd_file(driver))?;
        Ok(folder)
    };
    // A read-only container still has the second.
    let folder = create(std::env::temp_dir()).or_else(|_| create("/dev/shm".into())).ok();
    match &folder {
        Some(folder) => command.env("OCL_ICD_VENDORS", folder.path()).env_remove("OCL_ICD_FILENAMES"),
        // Nothing is writable. Old ocl-icd reads the first and Khronos's loader the second; new ocl-icd reads
        // both, and lists the platform twice.
        None => command.env("OCL_ICD_VENDORS", driver).env("OCL_ICD_FILENAMES", driver),
    };
    let needs_stand_in = avoids_loader || !stand_in::loader_is_installed();
    Ok(Redirection { folder, _stand_in: needs_stand_in.then(|| StandIn::preload(command, driver)).transpose()? })
}
