//! `oxcl install` and `oxcl uninstall`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use oxcl_os::library::DRIVER;

use crate::driver;
use crate::system::registry;

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep everything under this folder, instead of in the system's
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl Arguments {
    /// The prefix, if there is one, and the driver.
    fn paths(&self) -> Result<(Option<PathBuf>, PathBuf)> {
        let prefix = self.prefix.as_ref().map(std::path::absolute).transpose()?;
        let folder =
            prefix.as_ref().map_or_else(registry::system_folder, |prefix| Ok(prefix.join(driver::INSTALLED)))?;
        Ok((prefix, std::path::absolute(folder.join(DRIVER))?))
    }
}

/// By renaming, so that a running program keeps the old driver intact.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        fs::create_dir_all(path.with_file_name(""))?;
        let unfinished = path.with_extension("new");
        fs::write(&unfinished, content)?;
        fs::rename(&unfinished, path).inspect_err(|_| _ = fs::remove_file(&unfinished))
    };
    replace().with_context(|| format!("cannot write {}", path.display()))?;
    println!("Installed {}", path.display());
    Ok(())
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Ok(()) => println!("Removed {}", path.display()),
        Err(error) if error.kind() == ErrorKind::NotFound => println!("There is no {}", path.display()),
        Err(error) => return Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
    Ok(())
}

pub fn install(arguments: &Arguments) -> Result<()> {
    let ((prefix, library), source) = (arguments.paths()?, driver::locate()?);
    let code = fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
    #[cfg(unix)]
    // SAFETY: it has no preconditions. Every user must be able to read the files, and the folders above them.
    let _ = unsafe { libc::umask(0o022) };
    write(&library, &code)?;
    registry::add(prefix.as_deref(), &library)
}

pub fn uninstall(arguments: &Arguments) -> Result<()> {
    let (prefix, library) = arguments.paths()?;
    registry::remove(prefix.as_deref(), &library)?;
    remove(&library)?;
    // The folder stays if something else has been put in it.
    let _ = fs::remove_dir(library.with_file_name(""));
    Ok(())
}
