//! Finding the platforms, and keeping a worker process alive for each.

use std::io::BufReader;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::worker::Channel;

/// Where a worker finds its platform.
#[derive(Clone)]
struct Address {
    /// A folder of `.icd` files; without one, the loader's own choice.
    vendors: Option<PathBuf>,
    index: usize,
    timeout: Duration,
}

struct Worker {
    process: Child,
    channel: Channel,
    _cache: TempDir,
}

impl Worker {
    /// Gives the platform's name too, or nothing if there is no platform at the address.
    fn spawn(address: &Address) -> Result<Option<(String, Self)>> {
        let (cache, (ours, theirs)) = (tempfile::tempdir()?, UnixStream::pair()?);
        ours.set_read_timeout(Some(address.timeout))?;
        let process = Command::new(std::env::current_exe()?)
            .arg(format!("--worker={}", address.index))
            .envs(address.vendors.iter().map(|folder| ("OCL_ICD_VENDORS", folder)))
            .envs(["XDG_CACHE_HOME", "POCL_CACHE_DIR"].map(|name| (name, cache.path())))
            .stdin(OwnedFd::from(theirs))
            .stdout(std::io::stderr())
            .spawn()?;
        let mut worker = Self { process, channel: Channel(BufReader::new(ours)), _cache: cache };
        let Some(name) = worker.receive()?? else { return Ok(None) };
        worker.receive::<()>()??;
        Ok(Some((name, worker)))
    }

    /// The outer error means that the worker is lost.
    fn receive<T: DeserializeOwned>(&mut self) -> Result<Result<T>> {
        match self.channel.receive::<Result<T, String>>() {
            Ok(reply) => Ok(reply.map_err(|error| anyhow!(error))),
            Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(is_timeout) => bail!("timed out"),
            Err(_) => bail!("crashed ({})", self.process.wait()?),
        }
    }
}

fn is_timeout(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::WouldBlock
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if the process is gone already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub struct Platform {
    pub name: String,
    address: Address,
    worker: Option<Worker>,
}

impl Platform {
    /// Starts every platform that the loader finds, in `vendors` if that is given.
    pub fn all_in(vendors: Option<&Path>, timeout: Duration) -> Result<Vec<Self>> {
        let mut platforms = Vec::new();
        loop {
            let address = Address { vendors: vendors.map(Into::into), index: platforms.len(), timeout };
            let Some((name, worker)) = Worker::spawn(&address).context("a platform failed to start")? else {
                return Ok(platforms);
            };
            platforms.push(Self { name, address, worker: Some(worker) });
        }
    }

    /// Sends a message and awaits the reply. The message after a crash or a timeout goes to a new worker.
    pub fn ask<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> Result<T> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::spawn(&self.address)?.context("the platform has gone")?.1,
        };
        worker.channel.send(message).context("crashed between two requests")?;
        let reply = worker.receive()?;
        self.worker = Some(worker);
        reply
    }
}
