//! `oxcl run`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use oxcl_settings::SETTINGS;

use crate::coverage::Coverage;
use crate::profile::Recording;
use crate::records::Records;
use crate::system::{loader, supervise};
use crate::{check, device, driver};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: device::Choice,
    /// With --device or --check, the seed for the order of unordered commands; 0 runs the last one first
    #[arg(long, value_name = "N", env = "OXCL_SEED")]
    seed: Option<u64>,
    #[command(flatten)]
    check: check::Arguments,
    /// Write a Chrome trace of builds and commands, and print each kernel's time, path and hottest lines
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Write the line and branch counts of kernels, in lcov's format
    #[arg(long, value_name = "FILE", env = "OXCL_COVERAGE")]
    coverage: Option<PathBuf>,
    /// Stand in for the ICD loader even if one is installed
    #[arg(long)]
    no_loader: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    // Dying of a signal runs no destructor, so what the program needed is removed first.
    run_program(arguments).map(supervise::imitate)
}

fn run_program(arguments: &Arguments) -> Result<ExitStatus> {
    let driver = driver::locate()?;
    SETTINGS.problems.iter().for_each(|problem| eprintln!("oxcl: warning: {problem}"));
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    command.envs(arguments.device.open()?.map(|device| ("OXCL_DEVICE", device.variable)));
    command.envs(arguments.seed.map(|seed| ("OXCL_SEED", seed.to_string())));
    let redirection = loader::redirect(&mut command, &driver, arguments.no_loader)?;
    let records = redirection.folder.as_ref().and_then(|folder| Records::start(&mut command, folder.path()).ok());
    let needed_records =
        || records.as_ref().context("--profile and --coverage need a temporary folder that can be written");
    let mut recording =
        arguments.profile.as_deref().map(|path| Recording::start(&mut command, needed_records()?, path)).transpose()?;
    let coverage = arguments.coverage.as_deref().map(|path| Coverage::start(needed_records()?, path)).transpose()?;
    if coverage.is_some() || recording.is_some() || SETTINGS.debug || SETTINGS.symbols.is_some() {
        // These show the source, and a program from PyOpenCL's cache has only preprocessed text.
        command.env("PYOPENCL_NO_CACHE", "1");
    }
    let gate = arguments.check.open_gate(&mut command)?;
    let (program, status) = match supervise::run(&mut command, recording.as_mut().map(Recording::watcher)) {
        Ok(ended) => ended,
        Err(error) => return Ok(report_not_started(&command, &error)),
    };
    recording.map(Recording::finish).transpose()?;
    coverage.map(Coverage::finish).transpose()?;
    records.iter().for_each(|records| records.explain(program, status, gate.is_some()));
    gate.map_or(Ok(status), |gate| gate.judge(status))
}

/// The exit codes are the shell's.
fn report_not_started(command: &Command, error: &io::Error) -> ExitStatus {
    eprintln!("oxcl: cannot run {}: {error}", command.get_program().display());
    supervise::exited_with(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
