//! Tells Khronos's ICD loader of an installed driver, in the registry.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use windows_registry::LOCAL_MACHINE;

/// The name of each value is a driver's path, and zero turns it on.
const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

/// Where the driver goes without a prefix.
pub fn system_folder() -> Result<PathBuf> {
    Ok(Path::new(&std::env::var_os("ProgramFiles").context("the variable ProgramFiles is not set")?).join("OxCL"))
}

pub fn add(prefix: Option<&Path>, driver: &Path) -> Result<()> {
    if prefix.is_some() {
        println!("A loader finds it with OCL_ICD_FILENAMES={}", driver.display());
        return Ok(());
    }
    let added = LOCAL_MACHINE.create(VENDORS).and_then(|vendors| vendors.set_u32(driver.to_string_lossy(), 0));
    added.with_context(|| format!(r"cannot write to HKLM\{VENDORS}"))?;
    println!(r"Registered it in HKLM\{VENDORS}");
    Ok(())
}

pub fn remove(prefix: Option<&Path>, driver: &Path) -> Result<()> {
    let name = driver.to_string_lossy();
    if prefix.is_none() && LOCAL_MACHINE.open(VENDORS).and_then(|vendors| vendors.get_u32(&name)).is_ok() {
        let removed = LOCAL_MACHINE.create(VENDORS).and_then(|vendors| vendors.remove_value(&name));
        removed.with_context(|| format!(r"cannot write to HKLM\{VENDORS}"))?;
        println!(r"Removed it from HKLM\{VENDORS}");
    }
    Ok(())
}
