//! Times OpenCL platforms side by side, and checks that their results agree.

mod case;
mod host;
mod job;
mod kernel;
mod measure;
mod platform;
mod program;
mod record;
mod report;
#[cfg(test)]
mod tests;
mod worker;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use oxcl_conformance::client::Target;

use platform::Platform;
use report::Table;

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels");

/// Times every installed OpenCL platform side by side, and checks that their results agree
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Batches, cases or .cl files to run [default: every batch but `host`]
    #[arg(value_delimiter = ',')]
    picks: Vec<String>,
    /// Also run this driver library
    #[arg(long, value_name = "FILE")]
    driver: Vec<PathBuf>,
    /// Also run the platforms of this folder of .icd files
    #[arg(long, value_name = "FOLDER")]
    vendors: Vec<PathBuf>,
    /// Leave out the installed platforms
    #[arg(long)]
    named_only: bool,
    /// The folder of batches
    #[arg(long, value_name = "FOLDER", default_value = KERNELS)]
    kernels: PathBuf,
    /// How many turns each platform gets at a case; 0 launches once and only compares results
    #[arg(long, default_value_t = 3)]
    rounds: u32,
    /// How long a turn lasts
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 100)]
    round_time: u64,
    /// How long a platform may take over a build or a turn
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Print the table as Markdown
    #[arg(long)]
    markdown: bool,
    /// Report the serial share of this program's kernels on one OxCL --driver; takes the rest of the command line
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["picks", "vendors", "kernels", "rounds", "round_time", "timeout"])]
    program: Vec<OsString>,
    #[arg(long, hide = true)]
    worker: Option<usize>,
}

/// OxCL comes first, if it is among them. The drivers' `.icd` files go into `scratch`.
fn platforms(options: &Options, scratch: &Path) -> Result<Vec<Platform>> {
    let mut folders = Vec::new();
    for (index, driver) in options.driver.iter().enumerate() {
        let folder = scratch.join(index.to_string());
        std::fs::create_dir(&folder)?;
        Target { driver: Some(driver.clone()), ..Target::default() }.register(&folder)?;
        folders.push((driver, folder));
    }
    folders.extend(options.vendors.iter().map(|folder| (folder, folder.clone())));

    let (mut platforms, timeout) = (Vec::new(), Duration::from_secs(options.timeout));
    for (named, folder) in folders {
        let found = Platform::all_in(Some(&folder), timeout)?;
        ensure!(!found.is_empty(), "the OpenCL loader finds no platform in {}", named.display());
        platforms.extend(found);
    }
    if !options.named_only {
        platforms.extend(Platform::all_in(None, timeout)?);
    }
    ensure!(!platforms.is_empty(), "no OpenCL platform was found; name one with --driver or --vendors");
    platforms.sort_by_key(|platform| platform.name != "OxCL");
    Ok(platforms)
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if let Some(platform) = options.worker {
        return worker::serve(platform).map(|()| ExitCode::SUCCESS);
    }
    if !options.program.is_empty() {
        let [driver] = &options.driver[..] else { bail!("--program needs exactly one --driver before it") };
        writeln!(std::io::stdout(), "{}", program::measure(driver, &options.program, options.markdown)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let jobs = job::select(&options.kernels, &options.picks)?;
    let scratch = tempfile::tempdir()?;
    let mut platforms = platforms(&options, scratch.path())?;

    let names: Vec<_> = platforms.iter().map(|platform| platform.name.as_str()).collect();
    let table = Table::new(&names, jobs.iter().map(|job| job.name().len()).max().unwrap_or(0), options.markdown);
    let (mut out, mut rows) = (std::io::stdout(), Vec::new());
    writeln!(out, "{}", table.head())?;
    for job in &jobs {
        let row = measure::measure(job, &mut platforms, options.rounds, Duration::from_millis(options.round_time))?;
        writeln!(out, "{}", table.row(&row))?;
        for (platform, cell) in platforms.iter().zip(&row.cells) {
            if let Err(error) = cell {
                eprintln!("{} on {}: {error:#}", row.name, platform.name);
            }
        }
        rows.push(row);
    }
    writeln!(out, "\n{}", report::summary(&rows))?;
    Ok(if rows.iter().any(report::Row::failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
