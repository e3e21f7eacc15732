//! `oxcl install` and `oxcl uninstall`.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::driver;

const REGISTRATION: &str = "etc/OpenCL/vendors/oxcl.icd";

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep everything under this folder, instead of in /usr/local and /etc
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl Arguments {
    /// The driver, and the file that tells loaders of it.
    fn paths(&self) -> Result<[PathBuf; 2]> {
        Ok(match self.prefix.as_ref().map(std::path::absolute).transpose()? {
            Some(prefix) => [prefix.join(driver::INSTALLED), prefix.join(REGISTRATION)],
            None => [Path::new("/usr/local").join(driver::INSTALLED), Path::new("/").join(REGISTRATION)],
        })
    }
}

/// The content of an `.icd` file.
pub fn registration(driver: &Path) -> Vec<u8> {
    [driver.as_os_str().as_bytes(), b"\n"].concat()
}

/// By renaming, so that a running program keeps the old driver intact.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    let unfinished = path.with_extension("new");
    fs::write(&unfinished, content)?;
    fs::rename(unfinished, path)
}

pub fn install(arguments: &Arguments) -> Result<()> {
    let [library, registration] = arguments.paths()?;
    let source = driver::locate()?;
    let code = fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
    let line = self::registration(&library);
    // SAFETY: it has no preconditions. Every user must be able to read the files, and the folders above them.
    unsafe { libc::umask(0o022) };
    for (path, content) in [(&library, code), (&registration, line)] {
        replace(path, &content).with_context(|| format!("cannot write {}", path.display()))?;
        println!("Installed {}", path.display());
    }
    if arguments.prefix.is_some() {
        println!("A loader finds it with OCL_ICD_VENDORS={}", registration.with_file_name("").display());
    }
    Ok(())
}

pub fn uninstall(arguments: &Arguments) -> Result<()> {
    let [library, registration] = arguments.paths()?;
    // The Debian package has a registration of the same name.
    let registered =
        fs::read(&registration).and_then(|line| fs::canonicalize(OsStr::from_bytes(line.trim_ascii_end())));
    let is_foreign = registered.is_ok_and(|registered| Some(registered) != library.canonicalize().ok());
    if is_foreign {
        println!("Kept {}, which registers another copy", registration.display());
    }
    for path in (!is_foreign).then_some(&registration).into_iter().chain([&library]) {
        match fs::remove_file(path) {
            Ok(()) => println!("Removed {}", path.display()),
            Err(error) if error.kind() == ErrorKind::NotFound => println!("There is no {}", path.display()),
            Err(error) => return Err(error).with_context(|| format!("cannot remove {}", path.display())),
        }
    }
    // The folder stays if something else has been put in it.
    let _ = fs::remove_dir(library.with_file_name(""));
    Ok(())
}
