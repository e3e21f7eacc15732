//! Trying cases in other processes, each of which serves one setting of the driver until a case fails.

use std::sync::Mutex;
use std::time::Duration;

use super::case::Case;
use crate::process::{End, Launcher, Worker};

/// The driver's variables.
#[derive(Clone, Default, PartialEq)]
pub struct Setting(Vec<(&'static str, String)>);

impl Setting {
    /// The value `default` leaves the variable alone.
    pub fn with(&self, name: &'static str, value: impl ToString) -> Self {
        let added = Some((name, value.to_string())).filter(|(_, value)| value != "default");
        Self(self.0.iter().cloned().chain(added).collect())
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words: Vec<_> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if words.is_empty() { f.write_str("default") } else { f.write_str(&words.join(" ")) }
    }
}

pub struct Failure {
    pub end: End,
    pub output: String,
}

impl Failure {
    /// What shrinking must preserve: the ending, and the words before the message's first colon.
    pub fn kind(&self) -> (End, Option<&str>) {
        (self.end, self.output.split([':', '(']).next())
    }
}

pub struct Workers<'a> {
    pub launcher: &'a Launcher,
    pub timeout: Duration,
    idle: Mutex<Vec<(Setting, Worker)>>,
}

impl<'a> Workers<'a> {
    pub fn new(launcher: &'a Launcher, timeout: Duration) -> Self {
        Self { launcher, timeout, idle: Mutex::default() }
    }

    pub fn attempt(&self, case: &Case, setting: &Setting) -> anyhow::Result<Option<Failure>> {
        let idle = || self.idle.lock().expect("nothing panics under the lock");
        let found = idle().extract_if(.., |(served, _)| served == setting).next();
        let mut worker = found.map_or_else(|| self.start(setting), |(_, worker)| Ok(worker))?;
        let finished = worker.ask(&postcard::to_stdvec(case)?, self.timeout)?;
        idle().extend(finished.is_none().then(|| (setting.clone(), worker)));
        Ok(finished.map(|finished| Failure { end: finished.end, output: finished.output }))
    }

    fn start(&self, setting: &Setting) -> anyhow::Result<Worker> {
        let mut command = self.launcher.this_program();
        command.arg("serve-kernels").envs(setting.0.clone());
        Worker::start(command)
    }
}
