//! The folder in which the driver [leaves records](oxcl_records), and what they say of a program that has died.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use oxcl_records::board::Board;

use crate::profile::readable;
use crate::system::{Ending, supervise};

pub struct Records {
    pub folder: PathBuf,
    pub board: Board,
}

impl Records {
    pub fn start(command: &mut Command, parent: &Path) -> std::io::Result<Self> {
        let folder = std::path::absolute(parent.join("records"))?;
        std::fs::create_dir(&folder)?;
        let board = Board::create(&folder.join(oxcl_records::BOARD))?;
        command.env("OXCL_RECORDS", &folder);
        Ok(Self { folder, board })
    }

    /// A process that has died has left its threads on the board. Only for the program itself is the cause known.
    pub fn explain(&self, program: u32, status: ExitStatus, is_checked: bool) {
        let has_died = |process: u32| match supervise::ending(status) {
            Ending::Killed => false,
            ending if process == program => ending == Ending::Crashed,
            _ => !status.success() && !supervise::exists(process),
        };
        let dead = self.board.activities().filter(|activity| has_died(activity.process));
        let dead = BTreeSet::from_iter(dead.map(|activity| (activity.process, activity.kernel)));
        for (process, kernel) in &dead {
            let who = if *process == program { "the program died".into() } else { format!("process {process} ended") };
            eprintln!("oxcl: {who} while it was running the kernel '{}'", readable(kernel));
        }
        if !dead.is_empty() && !is_checked {
            eprintln!("oxcl: `oxcl run --check` finds the line of a bad memory access");
        }
    }
}
