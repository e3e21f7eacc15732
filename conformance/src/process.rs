//! Running tests in processes of their own, several at a time.

mod worker;

use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Context;
use tempfile::TempDir;
use wait_timeout::ChildExt;

pub use self::worker::{Worker, serve};
use crate::client::Target;

/// Only the end of a longer output is kept.
const MOST_OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exit(i32),
    Signal(i32),
    TimedOut,
}

impl std::fmt::Display for End {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            // On Windows, a crash ends a process with the code of its exception.
            Self::Exit(code @ ..0) => write!(f, "exit status {code:#x}"),
            Self::Exit(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "crashed with signal {signal}"),
            Self::TimedOut => write!(f, "timed out"),
        }
    }
}

pub struct Finished {
    pub end: End,
    /// Standard output and standard error, as they were written.
    pub output: String,
    pub time: Duration,
}

pub fn run(command: &mut Command, timeout: Duration) -> anyhow::Result<Finished> {
    let started = Instant::now();
    let mut log = tempfile::tempfile()?;
    let mut child = spawn(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?))?;
    let end = await_end(&mut child, timeout)?;
    let mut output = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(MOST_OUTPUT_BYTES)))?;
    log.read_to_end(&mut output)?;
    Ok(Finished { end, output: String::from_utf8_lossy(&output).into(), time: started.elapsed() })
}

fn spawn(command: &mut Command) -> anyhow::Result<Child> {
    command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn await_end(child: &mut Child, timeout: Duration) -> anyhow::Result<End> {
    let Some(status) = child.wait_timeout(timeout)? else {
        return Ok(child.kill().and_then(|()| child.wait()).map(|_| End::TimedOut)?);
    };
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ok(End::Signal(signal));
    }
    Ok(End::Exit(status.code().unwrap_or(1)))
}

/// Maps `items` on several threads, keeping their order. A thread stops at its first error.
pub fn parallel<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> anyhow::Result<R> + Sync,
) -> anyhow::Result<Vec<R>> {
    let queue = Mutex::new(items.enumerate());
    let worker = || {
        let next = || queue.lock().expect("taking an item cannot panic").next();
        std::iter::from_fn(next).map(|(index, item)| Ok((index, work(item)?))).collect::<anyhow::Result<Vec<_>>>()
    };
    let results: anyhow::Result<Vec<_>> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let mut results: Vec<_> = results?.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Makes commands whose processes see the target platform.
pub struct Launcher {
    pub target: Target,
    this_program: PathBuf,
    vendors: Option<(&'static str, OsString)>,
    _vendors_folder: TempDir,
}

impl Launcher {
    pub fn new(mut target: Target) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        target.driver = target.driver.map(std::path::absolute).transpose()?;
        let vendors = target.register(folder.path())?;
        Ok(Self { target, this_program: std::env::current_exe()?, vendors, _vendors_folder: folder })
    }

    /// The variable that makes a loader use the target's driver, if it names one.
    pub fn environment(&self) -> Option<(&'static str, OsString)> {
        self.vendors.clone()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment());
        command
    }

    pub fn this_program(&self) -> Command {
        let mut command = self.command(self.target.emulator.as_ref().unwrap_or(&self.this_program));
        command.args(self.target.emulator.as_ref().map(|_| &self.this_program)).args(self.target.arguments());
        command
    }
}
