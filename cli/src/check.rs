//! `oxcl run --check`: learns what any process under the program finds, and gives the verdict.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Error, Result};
use oxcl_findings::{Level, Record, ReportFile, Suppressions};
use oxcl_settings::{CheckMode, SETTINGS};

use crate::system::shared_file::SharedFile;
use crate::system::supervise;

const FAILURE: u8 = 1;

#[derive(clap::Args)]
#[group(id = "gate")]
pub struct Arguments {
    /// Check kernels and the host's use of OpenCL, and fail if either has a fault
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    check: Option<Mode>,
    /// Also write the findings as SARIF (.sarif, .json) or JUnit XML (.xml); implies --check
    #[arg(long, value_name = "FILE", env = "OXCL_REPORT")]
    report: Option<PathBuf>,
    /// Known findings, which do not fail the run; implies --check
    #[arg(long, value_name = "FILE")]
    suppressions: Option<PathBuf>,
    /// Add this run's faults to a file for --suppressions, and do not fail for them; implies --check
    #[arg(long, value_name = "FILE")]
    write_suppressions: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    On,
    /// Leaks, failed calls and races between writes of one value are faults too
    Strict,
}

pub struct Gate<'a> {
    /// The driver adds a line for each finding.
    records: SharedFile,
    report: Option<ReportFile>,
    arguments: &'a Arguments,
}

impl Arguments {
    /// `None` if no check is wanted.
    pub fn open_gate(&self, command: &mut Command) -> Result<Option<Gate<'_>>> {
        if self.check.is_none() && [&self.report, &self.suppressions, &self.write_suppressions] == [&None; 3] {
            return Ok(None);
        }
        let records = SharedFile::new().context("cannot create a file for the findings")?;
        // A list that nobody can open would pass every program.
        File::open(&records.path).context("--check needs /proc")?;
        let is_strict = self.check == Some(Mode::Strict) || SETTINGS.check == CheckMode::Strict;
        command.env("OXCL_CHECK", if is_strict { "strict" } else { "1" });
        command.env("OXCL_CHECK_RECORDS", &records.path).env_remove("OXCL_REPORT");
        if self.write_suppressions.is_none() {
            command.env("OXCL_CHECK_EXIT", FAILURE.to_string());
        }
        if let Some(path) = self.suppressions.clone().or(SETTINGS.suppressions.clone()) {
            Suppressions::read(&path).map_err(Error::msg)?;
            command.env("OXCL_SUPPRESSIONS", std::path::absolute(path)?);
        }
        let report = self.report.as_deref().map(ReportFile::new).transpose().map_err(Error::msg)?;
        // A run may take long, so a path that cannot be written is found now. No old report outlives a run either.
        report.iter().try_for_each(ReportFile::clear).map_err(Error::msg)?;
        Ok(Some(Gate { records, report, arguments: self }))
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Gate<'_> {
    /// Each finding once for each test or program, however many processes have made it.
    fn read(&mut self) -> Result<Vec<Record>> {
        let mut text = String::new();
        self.records.file.read_to_string(&mut text).context("cannot read the findings")?;
        let records: Result<Vec<_>, _> = text.lines().map(Record::from_line).collect();
        let (mut records, mut seen) = (records.context("a process has left a damaged finding")?, HashSet::new());
        records.retain(|record| seen.insert((record.finding.to_string(), record.origin())));
        Ok(records)
    }

    /// Shows the findings once more, since a test runner may have swallowed them, and makes a success a failure.
    pub fn judge(mut self, status: ExitStatus) -> Result<ExitStatus> {
        let records = self.read()?;
        let of = |level| records.iter().filter(move |record| record.level == level);
        let mut notices = HashSet::new();
        for headline in of(Level::Notice).map(|record| &record.finding.headline).filter(|&it| notices.insert(it)) {
            eprintln!("oxcl: note: {headline}");
        }
        if let suppressed @ 1.. = of(Level::Suppressed).count() {
            eprintln!("oxcl: {} suppressed", counted(suppressed, "finding"));
        }
        let faults = of(Level::Fault).count();
        if faults > 0 {
            eprintln!("oxcl: the check found {}:", counted(faults, "fault"));
            of(Level::Fault).for_each(|record| eprintln!("\n{}\n  in {}", record.finding, record.origin()));
        }
        self.report.iter().try_for_each(|report| report.write(&records)).map_err(Error::msg)?;
        if let Some(path) = &self.arguments.write_suppressions {
            Suppressions::append(path, of(Level::Fault).map(|record| &record.finding)).map_err(Error::msg)?;
            return Ok(status);
        }
        Ok(if faults > 0 && status.success() { supervise::exited_with(FAILURE) } else { status })
    }
}
