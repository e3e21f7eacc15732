//! `--device`, and `oxcl devices`.

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use oxcl_records::service::{Device, Request};

use crate::driver;

#[derive(clap::Args)]
pub struct Choice {
    /// Behave as this device: a name from `oxcl devices`, or a file that `clinfo --json` printed
    #[arg(long, value_name = "NAME|FILE", env = "OXCL_DEVICE")]
    device: Option<OsString>,
}

impl Choice {
    pub fn given(&self) -> Option<OsString> {
        self.device.clone().filter(|choice| !choice.is_empty())
    }

    pub fn open(&self) -> Result<Option<Device>> {
        self.given().map(|choice| driver::ask(&Request::OpenDevice(choice))).transpose()
    }
}

pub fn list() -> Result<()> {
    let mut output = std::io::stdout().lock();
    for [name, device, source] in driver::ask::<Vec<[String; 3]>>(&Request::ListDevices)? {
        writeln!(output, "{name:16}{device}\n{:16}from {source}", "")?;
    }
    Ok(())
}
