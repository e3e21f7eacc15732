//! `oxcl run`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::Result;
use tempfile::TempDir;

use crate::profile::Recording;
use crate::stand_in::{self, StandIn};
use crate::{check, device, driver, install, supervise};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: device::Choice,
    /// With --device or --check, the seed for the order of unordered commands; 0 runs the last one first
    #[arg(long, value_name = "N", env = "OXCL_SEED")]
    seed: Option<u64>,
    #[command(flatten)]
    check: check::Arguments,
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
    // Dying of a signal runs no destructor, so what the program needed is removed first.
    run_program(arguments).map(supervise::imitate)
}

fn run_program(arguments: &Arguments) -> Result<ExitStatus> {
    let driver = driver::locate()?;
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    command.envs(arguments.device.variable()?.map(|choice| ("OXCL_DEVICE", choice)));
    command.envs(arguments.seed.map(|seed| ("OXCL_SEED", seed.to_string())));
    let _vendors = register(&mut command, &driver);
    let needs_stand_in = arguments.no_loader || !stand_in::loader_is_installed();
    let _stand_in = needs_stand_in.then(|| StandIn::preload(&mut command, &driver)).transpose()?;
    let recording = arguments.profile.as_deref().map(|path| Recording::start(&mut command, path)).transpose()?;
    let gate = arguments.check.open_gate(&mut command)?;
    let status = match supervise::run(&mut command) {
        Ok(status) => status,
        Err(error) => return Ok(report_not_started(&command, &error)),
    };
    recording.map(Recording::finish).transpose()?;
    gate.map_or(Ok(status), |gate| gate.judge(status))
}

/// Makes the driver the only one that a loader finds, while the result lives.
fn register(command: &mut Command, driver: &Path) -> Option<TempDir> {
    command.env("OXCL_DRIVER", driver);
    let create = |parent: PathBuf| -> io::Result<TempDir> {
        let folder = TempDir::with_prefix_in("oxcl-", parent)?;
        std::fs::write(folder.path().join("oxcl.icd"), install::registration(driver))?;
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
    folder
}

/// The exit codes are the shell's.
fn report_not_started(command: &Command, error: &io::Error) -> ExitStatus {
    eprintln!("oxcl: cannot run {}: {error}", command.get_program().display());
    ExitStatus::from_raw(libc::W_EXITCODE(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }, 0))
}
