//! `--device`, and `oxcl devices`.

use std::ffi::OsString;
use std::io::Write;

use anyhow::{Error, Result};
use oxcl_backend_profile::Profile;

#[derive(clap::Args)]
pub struct Choice {
    /// Behave as this device: a name from `oxcl devices`, or a file that `clinfo --json` printed
    #[arg(long, value_name = "NAME|FILE", env = "OXCL_DEVICE")]
    device: Option<OsString>,
}

impl Choice {
    fn given(&self) -> Option<&OsString> {
        self.device.as_ref().filter(|choice| !choice.is_empty())
    }

    pub fn open(&self) -> Result<Option<Profile>> {
        self.given().map(|choice| Profile::open(choice, oxcl_backend_cpu::device()).map_err(Error::msg)).transpose()
    }

    /// For `OXCL_DEVICE`, once it is known to be good.
    pub fn variable(&self) -> Result<Option<OsString>> {
        self.open()?;
        Ok(self.given().map(|choice| oxcl_backend_profile::absolute(choice)).transpose()?)
    }
}

pub fn list() -> Result<()> {
    let mut output = std::io::stdout().lock();
    for [name, device, source] in oxcl_backend_profile::built_in() {
        writeln!(output, "{name:16}{device}\n{:16}from {source}", "")?;
    }
    Ok(())
}
