//! The rows that can be run, and picking among them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::host::Cost;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    Case(PathBuf),
    Host(Cost),
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

impl Job {
    /// A case's name is also its kernel's.
    pub fn name(&self) -> String {
        match self {
            Self::Case(path) => stem(path),
            Self::Host(cost) => cost.to_string(),
        }
    }

    fn batch(&self) -> String {
        match self {
            Self::Case(path) => path.parent().map(stem).unwrap_or_default(),
            Self::Host(_) => "host".into(),
        }
    }
}

fn is_case(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "cl")
}

fn cases_under(folder: &Path) -> Result<Vec<Job>> {
    let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        if path.is_dir() {
            cases.extend(cases_under(&path)?);
        } else if is_case(&path) {
            cases.push(Job::Case(path));
        }
    }
    Ok(cases)
}

/// Each pick is a batch, a row or a `.cl` file. None picks every case under `folder`.
pub fn select(folder: &Path, picks: &[String]) -> Result<Vec<Job>> {
    let mut known = cases_under(folder)?;
    if picks.is_empty() {
        return Ok(known);
    }
    known.extend(Cost::all().map(Job::Host));
    let mut jobs = Vec::new();
    for pick in picks {
        let before = jobs.len();
        jobs.extend(known.iter().filter(|job| [job.name(), job.batch()].contains(pick)).cloned());
        jobs.extend(is_case(pick.as_ref()).then(|| Job::Case(pick.into())));
        ensure!(jobs.len() > before, "no batch or case is called {pick}");
    }
    Ok(jobs)
}
