//! The process that holds one platform, and the messages that drive it.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use oxcl_conformance::client::{Info, Range, Session, Target};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::host::Host;
use crate::job::Job;
use crate::kernel::Built;

/// Runs a job once, and keeps it for the steps that follow. The reply is its build and first launch, if it is a case.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub job: Job,
    /// Where a case's results go.
    pub results: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub enum Step {
    /// Repeats the job for this long. The reply is the best time.
    Round(Duration),
    /// Checks the results once more.
    Repeat,
    End,
}

/// Lines of JSON over a socket, which leaves standard output to the drivers.
pub struct Channel(pub BufReader<UnixStream>);

impl Channel {
    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        Ok(self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        ensure!(self.0.read_line(&mut line)? > 0, "the other process has ended");
        Ok(serde_json::from_str(&line)?)
    }

    fn reply(&mut self, reply: Result<impl Serialize>) -> Result<()> {
        self.send(&reply.map_err(|error| format!("{error:#}")))
    }
}

/// Serves the socket that is standard input. The first reply is the platform's name, if there is such a platform.
pub fn serve(platform: usize) -> Result<()> {
    let mut channel = Channel(BufReader::new(std::io::stdin().as_fd().try_clone_to_owned()?.into()));
    let Ok(platform) = (Target { platform, ..Target::default() }).connect() else {
        return channel.reply(Ok(None::<String>));
    };
    channel.reply(platform.info_text(opencl_sys::CL_PLATFORM_NAME).map(Some).map_err(Into::into))?;
    let session = Session::new(platform);
    let session = session.map_err(anyhow::Error::from).and_then(|session| warm_up(&session).map(|()| session));
    // The parent waits for this, so that no start-up runs beside another platform's timing.
    channel.reply(Ok(()))?;
    loop {
        let start = channel.receive()?;
        let session = session.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"));
        if let Err(error) = session.and_then(|session| run(session, &start, &mut channel)) {
            channel.reply(Err::<(), _>(error))?;
        }
    }
}

/// Keeps a compiler's start-up out of the first case's time.
fn warm_up(session: &Session) -> Result<()> {
    let program = session.build("kernel void warm_up(global int* number) { *number = 1; }", "")?;
    Ok(session.run(&program, "warm_up", &[&session.buffer(&[0])?], &Range::items(1))?)
}

enum Running<'a> {
    Case(Built<'a>),
    Host(Host<'a>),
}

impl Running<'_> {
    fn best_time(&mut self, budget: Duration) -> Result<Duration> {
        let (start, mut best) = (Instant::now(), Duration::MAX);
        while best == Duration::MAX || start.elapsed() < budget {
            best = best.min(match self {
                Self::Case(built) => built.time_launch()?,
                Self::Host(host) => host.time()?,
            });
        }
        Ok(best)
    }
}

/// An error ends the job.
fn run(session: &Session, start: &Start, channel: &mut Channel) -> Result<()> {
    let case;
    let (first_run, mut running) = match &start.job {
        Job::Case(path) => {
            case = Case::load(path)?;
            let built = Built::new(session, &case, &start.job.name())?;
            std::fs::write(&start.results, &built.results)?;
            (Some(built.first_run), Running::Case(built))
        }
        Job::Host(cost) => (None, Running::Host(Host::new(session, *cost)?)),
    };
    channel.reply(Ok(first_run))?;
    loop {
        match (channel.receive()?, &mut running) {
            (Step::Round(budget), running) => channel.reply(Ok(running.best_time(budget)?))?,
            (Step::Repeat, Running::Case(built)) => channel.reply(Ok(built.repeat()?))?,
            (Step::Repeat, Running::Host(host)) => channel.reply(Ok(host.check()?))?,
            (Step::End, _) => break,
        }
    }
    drop(running);
    channel.reply(Ok(()))
}
