//! `oxcl run --check`: learns of the faults that any process under the program reports.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use crate::stand_in::{anonymous_file, shared_path};

/// The list that the driver adds each fault's first line to.
pub struct Faults(File);

impl Faults {
    pub fn collect(command: &mut Command) -> Result<Self> {
        let list = anonymous_file().context("cannot create a file in memory")?;
        // A list that nobody can open would pass every program.
        File::open(shared_path(&list)).context("--check needs /proc")?;
        if std::env::var_os("OXCL_CHECK").is_none_or(|mode| mode != "strict") {
            command.env("OXCL_CHECK", "1");
        }
        command.env("OXCL_CHECK_LIST", shared_path(&list));
        Ok(Self(list))
    }

    /// Lists them once more, since a test runner may have swallowed the reports, and makes a success a failure.
    pub fn judge(mut self, status: ExitStatus) -> Result<ExitStatus> {
        let mut list = String::new();
        self.0.read_to_string(&mut list).context("cannot read the list of faults")?;
        let faults: std::collections::BTreeSet<_> = list.lines().collect();
        if faults.is_empty() {
            return Ok(status);
        }
        eprintln!("oxcl: the check found {} {}:", faults.len(), if faults.len() == 1 { "fault" } else { "faults" });
        faults.iter().for_each(|fault| eprintln!("  {fault}"));
        Ok(if status.success() { ExitStatus::from_raw(libc::W_EXITCODE(1, 0)) } else { status })
    }
}
