//! The `oxcl` command.

mod build;
mod check;
mod coverage;
mod device;
mod driver;
mod info;
mod install;
mod profile;
mod records;
mod run;
mod system;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// An OpenCL platform for CPUs.
#[derive(Parser)]
#[command(name = "oxcl", version)]
enum Command {
    /// Run a program with OxCL as its only OpenCL platform
    Run(run::Arguments),
    /// Compile a program without running it
    Build(build::Arguments),
    /// Describe the device
    Info(device::Choice),
    /// List the devices that --device knows by name
    Devices,
    /// Copy the driver and register it with the ICD loader
    Install(install::Arguments),
    /// Remove what `install` added
    Uninstall(install::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Build(arguments) => build::build(&arguments),
        Command::Devices => device::list().map(|()| ExitCode::SUCCESS),
        Command::Info(choice) => info::print(&choice).map(|()| ExitCode::SUCCESS),
        Command::Install(arguments) => install::install(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Uninstall(arguments) => install::uninstall(&arguments).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` may stop early.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("oxcl: {error:#}");
        }
        ExitCode::FAILURE
    })
}
