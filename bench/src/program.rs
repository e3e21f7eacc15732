//! A whole program's serial share: running it on OxCL with a trace, and reporting on that.

mod intervals;
mod profile;
#[cfg(test)]
mod tests;
mod trace;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use opencl_sys::{CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_TYPE_ALL, CL_PLATFORM_NAME};
use oxcl_conformance::client::{Info, Target};

use crate::report::Table;
use profile::Profile;

const PROJECTED_CORES: [u32; 2] = [16, 64];

/// Runs the command once, and gives the text to print.
pub fn measure(driver: &Path, command: &[OsString], markdown: bool) -> Result<String> {
    let (program, arguments) = command.split_first().context("--program needs a command")?;
    let name = Path::new(program).file_name().unwrap_or(program).to_string_lossy();
    let (target, scratch) = (Target { driver: Some(driver.into()), ..Target::default() }, tempfile::tempdir()?);
    let (loader_variable, trace_file) = (target.register(scratch.path())?, scratch.path().join("trace"));
    let threads = threads_per_launch(&target).with_context(|| format!("cannot use {}", driver.display()))?;
    ensure!(threads > 1, "the device has one compute unit, so no launch would be shared; set OXCL_THREADS=2");

    std::fs::write(&trace_file, "")?;
    let status = Command::new(program)
        .args(arguments)
        .envs(loader_variable)
        .env_remove("OCL_ICD_FILENAMES")
        .env("OXCL_TRACE", &trace_file)
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(status.success(), "{name} failed ({status})");

    let profile = Profile::of(&String::from_utf8_lossy(&std::fs::read(trace_file)?));
    ensure!(profile.launches > 0, "{name} launched no kernel on OxCL");
    Ok(report(&name, &profile, threads, markdown))
}

fn threads_per_launch(target: &Target) -> Result<u32> {
    let platform = target.connect()?;
    let name = platform.info_text(CL_PLATFORM_NAME)?;
    ensure!(name == "OxCL", "--program needs OxCL's trace, and this platform is {name}");
    Ok(platform.first_device(CL_DEVICE_TYPE_ALL)?.info(CL_DEVICE_MAX_COMPUTE_UNITS)?)
}

fn report(name: &str, profile: &Profile, threads: u32, markdown: bool) -> String {
    let time = |time: Duration| format!("{time:.2?}");
    let share = |part: Duration| format!("{:.1}%", 100.0 * part.div_duration_f64(profile.kernel_time));
    let measured = [
        ("program", name.into()),
        ("launches", profile.launches.to_string()),
        ("threads", threads.to_string()),
        ("kernel time", time(profile.kernel_time)),
        ("stalled", share(profile.stalled)),
        ("serial", share(profile.serial())),
    ];
    let projected =
        PROJECTED_CORES.map(|cores| (format!("projected, {cores} cores"), time(profile.projected(threads, cores))));
    let (headings, cells): (_, Vec<_>) =
        measured.into_iter().map(|(heading, cell)| (heading.into(), cell)).chain(projected).unzip();
    let table = Table::with_headings(headings, name.len(), markdown);
    format!("{}\n{}", table.head(), table.line(cells.into_iter()))
}
