//! `oxcl run`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::profile::Recording;
use crate::stand_in::{self, StandIn};
use crate::{driver, supervise};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write a Chrome trace of builds and commands, and print the time that each kernel took
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Stand in for libOpenCL.so.1 even if a loader is installed
    #[arg(long)]
    no_loader: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let driver = driver::locate()?;
    let mut command = Command::new(&arguments.command[0]);
    // ocl-icd takes a library for the first. Khronos's loader then finds no folder there, and takes the second.
    command.args(&arguments.command[1..]).env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver);

    let needs_stand_in = arguments.no_loader || !stand_in::loader_is_installed();
    let stand_in = needs_stand_in.then(|| StandIn::preload(&mut command, &driver)).transpose()?;
    let recording = arguments.profile.as_deref().map(|path| Recording::start(&mut command, path)).transpose()?;
    if stand_in.is_none() && recording.is_none() {
        let error = command.exec();
        return Ok(report_not_started(&command, &error));
    }
    let status = match supervise::run(&mut command) {
        Ok(status) => status,
        Err(error) => return Ok(report_not_started(&command, &error)),
    };
    recording.map(Recording::finish).transpose()?;
    Ok(supervise::imitate(status))
}

/// The exit codes are the shell's.
fn report_not_started(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("oxcl: cannot run {}: {error}", command.get_program().display());
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
