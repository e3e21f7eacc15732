//! The `cl` profile of piglit, as Debian packages it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::ensure;

use super::{Status, Test};
use crate::process::{self, End, Launcher};

#[derive(clap::Args)]
pub struct Piglit {
    /// The piglit command
    #[arg(long, value_name = "FILE", default_value = "/usr/bin/piglit")]
    piglit: PathBuf,
}

impl Piglit {
    /// piglit's programs choose a platform by its name.
    pub fn tests(&self, launcher: &Launcher, platform_name: &str) -> anyhow::Result<Vec<Test>> {
        let piglit = std::path::absolute(&self.piglit)?;
        let mut list = launcher.command(&piglit);
        let listing =
            process::run(list.args(["print-cmd", "--format", "{name}\t{command}", "cl"]), Duration::from_secs(120))?;
        ensure!(listing.end == End::Exit(0), "piglit cannot list its tests: {}", listing.output);
        let test = |line: &str| {
            let (name, words) = line.split_once('\t')?;
            let mut words = words.split(' ');
            // A program's path is relative to the command's folder.
            let program = piglit.with_file_name(words.next()?);
            let mut command = launcher.command(&program);
            command.args(words).env("PIGLIT_CL_PLATFORM", platform_name).env("PIGLIT_SOURCE_DIR", root(&program)?);
            let (suite, name) = name.split_once('@')?;
            Some(Test {
                rule: None,
                suite: suite.into(),
                mode: "full".into(),
                name: name.into(),
                command,
                judge: Box::new(status),
            })
        };
        let mut tests: Vec<Test> = listing.output.lines().filter_map(test).collect();
        tests.sort_by(|a, b| (&a.suite, &a.name).cmp(&(&b.suite, &b.name)));
        Ok(tests)
    }
}

fn root(program: &Path) -> Option<&Path> {
    program.parent()?.parent()
}

fn status(code: i32, output: &str) -> Status {
    #[derive(serde::Deserialize)]
    struct Report {
        result: String,
    }
    let report =
        output.lines().rev().find_map(|line| serde_json::from_str::<Report>(line.strip_prefix("PIGLIT:")?).ok());
    match (code, report.as_ref().map(|report| report.result.as_str())) {
        (0, Some("pass" | "warn")) => Status::Pass,
        (0, Some("skip")) => Status::Skip,
        _ => Status::Fail,
    }
}
