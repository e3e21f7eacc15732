//! The file that `--report` names.

use std::path::{Path, PathBuf};

use crate::{Record, junit, sarif};

pub struct ReportFile {
    path: PathBuf,
    render: fn(&[Record]) -> Vec<u8>,
}

impl ReportFile {
    /// The extension chooses the format. The path stays right if the process changes its folder.
    pub fn new(path: &Path) -> Result<Self, String> {
        let render = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("sarif" | "json") => sarif::render,
            Some("xml") => junit::render,
            _ => return Err(format!("{} must end in .sarif or .json for SARIF, or .xml for JUnit", path.display())),
        };
        Ok(Self { path: std::path::absolute(path).map_err(|error| error.to_string())?, render })
    }

    /// Leaves a file that says nothing, and so cannot be taken for the report of a clean run.
    pub fn clear(&self) -> Result<(), String> {
        self.save(&[])
    }

    pub fn write(&self, records: &[Record]) -> Result<(), String> {
        self.save(&(self.render)(records))
    }

    fn save(&self, content: &[u8]) -> Result<(), String> {
        let written = std::fs::write(&self.path, content);
        written.map_err(|error| format!("cannot write {}: {error}", self.path.display()))
    }
}
