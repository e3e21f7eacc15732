//! The list of expected failures: one `SUITE/NAME # reason` a line. Lines that start with `#` are comments.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;

use super::{Outcome, Status};

#[derive(Default)]
pub struct Expected {
    reasons: HashMap<String, String>,
}

impl Expected {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let entries =
            text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let entry = |(line, number): (&str, usize)| {
            let parts = line.split_once(" # ").map(|(name, reason)| (name.trim().into(), reason.trim().into()));
            parts.with_context(|| format!("{}:{number}: a failure needs a reason, after ` # `", path.display()))
        };
        Ok(Self { reasons: entries.map(entry).collect::<Result<_, _>>()? })
    }

    pub(super) fn reason(&self, outcome: &Outcome) -> Option<&str> {
        self.reasons.get(&outcome.full_name()).map(String::as_str)
    }

    /// Describes a failure that is not listed, or a listed one that did not happen.
    pub(super) fn surprise(&self, outcome: &Outcome) -> Option<String> {
        let name = outcome.full_name();
        match (outcome.status, self.reason(outcome)) {
            (Status::Fail, None) => {
                Some(format!("FAILED {name}: {}\n{}", outcome.finished.end, outcome.last_lines(15)))
            }
            (Status::Pass | Status::Skip, Some(reason)) => Some(format!("NO LONGER FAILS {name}, listed as: {reason}")),
            _ => None,
        }
    }
}
