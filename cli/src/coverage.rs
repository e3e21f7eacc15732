//! `oxcl run --coverage`: sums the counters of all processes into one report.

mod originals;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use oxcl_records::coverage::{Map, Report, save_text};

use crate::records::Records;
use originals::Originals;

pub struct Coverage {
    report: PathBuf,
    folder: PathBuf,
}

impl Coverage {
    pub fn start(records: &Records, report: &Path) -> Result<Self> {
        let coverage = Self { report: report.into(), folder: records.folder.join(oxcl_records::COVERAGE) };
        coverage.write("")?;
        fs::create_dir(&coverage.folder)?;
        Ok(coverage)
    }

    pub fn finish(self) -> Result<()> {
        let (mut report, mut originals) = (Report::default(), None);
        for entry in fs::read_dir(&self.folder)? {
            let Some((map, counters)) = Map::read(&fs::read(entry?.path())?) else { continue };
            let find = |text: &str, lines| {
                let originals = originals.get_or_insert_with(|| Originals::under(Path::new("."), &self.report));
                originals.find(text, lines).map_or_else(|| Ok((save_text(&self.report, text)?, 0)), Ok)
            };
            report.add(&map, &counters, find).context("cannot save a kernel's source beside the report")?;
        }
        self.write(&report.to_string())
    }

    fn write(&self, content: &str) -> Result<()> {
        fs::write(&self.report, content).with_context(|| format!("cannot write {}", self.report.display()))
    }
}
