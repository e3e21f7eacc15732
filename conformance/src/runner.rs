//! Running a list of tests, each in its own process, and judging the run against the expected results.

pub mod cts;
mod expected;
pub mod piglit;
mod report;

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use self::expected::Expected;
use crate::process::{self, End, Finished};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
}

/// Reads the result of a process that exited by itself, given its exit status and output.
type Judge = Box<dyn FnOnce(i32, &str) -> Status + Send>;

pub struct Test {
    pub suite: String,
    /// How much of the suite is run, for the summary.
    pub mode: String,
    pub name: String,
    /// What the test demands, for a failure that cannot say so itself, such as a crash.
    pub rule: Option<String>,
    pub command: Command,
    pub judge: Judge,
}

struct Outcome {
    suite: String,
    mode: String,
    name: String,
    rule: Option<String>,
    status: Status,
    started: Instant,
    finished: Finished,
}

fn full_name(suite: &str, name: &str) -> String {
    format!("{suite}/{name}")
}

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose SUITE/NAME starts with one of these
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    only: Vec<String>,
    /// Seconds after which a test is stopped and fails
    #[arg(long, default_value_t = 1200)]
    timeout: u64,
    /// A list of the tests that are expected to fail, with reasons
    #[arg(long, value_name = "FILE")]
    expected: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the tests' names instead of running them
    #[arg(long)]
    list: bool,
}

impl Options {
    /// Whether any test of this suite could be wanted.
    pub fn wants_suite(&self, suite: &str) -> bool {
        let prefix = full_name(suite, "");
        self.only.is_empty() || self.only.iter().any(|only| only.starts_with(&prefix) || prefix.starts_with(only))
    }

    /// Prints progress to standard error and the summary to standard output. Says whether all went as expected.
    pub fn run(&self, mut tests: Vec<Test>, jobs: usize) -> anyhow::Result<bool> {
        let expected = self.expected.as_deref().map_or(Ok(Expected::default()), Expected::read)?;
        let is_wanted = |name: String| self.only.is_empty() || self.only.iter().any(|only| name.starts_with(only));
        tests.retain(|test| is_wanted(full_name(&test.suite, &test.name)));
        ensure!(!tests.is_empty(), "there is no such test");
        if self.list {
            tests.iter().for_each(|test| println!("{}", full_name(&test.suite, &test.name)));
            return Ok(true);
        }
        // Opened first, so that a bad path does not cost a whole run.
        let create =
            |path: &PathBuf| std::fs::File::create(path).with_context(|| format!("cannot write {}", path.display()));
        let junit = self.junit.as_ref().map(create).transpose()?;
        let (total, done) = (tests.len(), AtomicUsize::new(1));
        let outcomes = process::parallel(tests.into_iter(), jobs, |test| {
            let outcome = test.run(Duration::from_secs(self.timeout))?;
            let (position, seconds) = (done.fetch_add(1, Ordering::Relaxed), outcome.finished.time.as_secs_f64());
            eprintln!("[{position}/{total}] {} {} ({seconds:.1} s)", outcome.status, outcome.full_name());
            Ok(outcome)
        })?;
        junit.map_or(Ok(()), |file| report::junit(&outcomes, &expected, std::io::BufWriter::new(file)))?;
        let surprises: Vec<String> = outcomes.iter().filter_map(|outcome| expected.surprise(outcome)).collect();
        surprises.iter().for_each(|surprise| println!("{surprise}\n"));
        println!("{}\nUnexpected results: {}", report::table(&outcomes), surprises.len());
        Ok(surprises.is_empty())
    }
}

impl Test {
    fn run(mut self, timeout: Duration) -> anyhow::Result<Outcome> {
        let started = Instant::now();
        let finished = process::run(&mut self.command, timeout)?;
        let status = match finished.end {
            End::Exit(code) => (self.judge)(code, &finished.output),
            End::Signal(_) | End::TimedOut => Status::Fail,
        };
        Ok(Outcome { suite: self.suite, mode: self.mode, name: self.name, rule: self.rule, status, started, finished })
    }
}

impl Outcome {
    fn full_name(&self) -> String {
        full_name(&self.suite, &self.name)
    }

    /// Of the output. Those of a failure end with its rule.
    fn last_lines(&self, count: usize) -> String {
        let mut lines: Vec<_> = self.finished.output.lines().collect();
        lines.extend(self.rule.as_deref().filter(|rule| self.status == Status::Fail && !lines.contains(rule)));
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}
