//! Tells ICD loaders of an installed driver, with an `.icd` file.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{driver, install};

/// Where the driver goes without a prefix.
pub fn system_folder() -> Result<PathBuf> {
    Ok(Path::new("/usr/local").join(driver::INSTALLED))
}

pub fn icd_file(driver: &Path) -> Vec<u8> {
    [driver.as_os_str().as_bytes(), b"\n"].concat()
}

fn registration(prefix: Option<&Path>) -> PathBuf {
    prefix.unwrap_or(Path::new("/")).join("etc/OpenCL/vendors/oxcl.icd")
}

pub fn add(prefix: Option<&Path>, driver: &Path) -> Result<()> {
    let registration = registration(prefix);
    install::write(&registration, &icd_file(driver))?;
    if prefix.is_some() {
        println!("A loader finds it with OCL_ICD_VENDORS={}", registration.with_file_name("").display());
    }
    Ok(())
}

pub fn remove(prefix: Option<&Path>, driver: &Path) -> Result<()> {
    let registration = registration(prefix);
    // The Debian package has a registration of the same name.
    let registered =
        fs::read(&registration).and_then(|line| fs::canonicalize(OsStr::from_bytes(line.trim_ascii_end())));
    if registered.is_ok_and(|registered| Some(registered) != driver.canonicalize().ok()) {
        println!("Kept {}, which registers another copy", registration.display());
        return Ok(());
    }
    install::remove(&registration)
}
