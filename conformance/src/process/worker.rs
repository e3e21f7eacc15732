//! A process that serves request after request, and ends at the first that fails.
//!
//! Requests and answers go through a socket in place of its standard input, so that it is free to print.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use super::{Finished, finish, start};

pub struct Worker {
    child: Child,
    socket: UnixStream,
    log: File,
}

impl Worker {
    /// The command must call [`serve`]. It is consumed, since it holds the other end of the socket open.
    pub fn start(mut command: Command) -> anyhow::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        let (child, log) = start(command.stdin(OwnedFd::from(other_end)))?;
        Ok(Self { child, socket, log })
    }

    /// Gives nothing if the request was served, and else how the process ended, with what it printed meanwhile.
    pub fn ask(&mut self, request: &[u8], timeout: Duration) -> anyhow::Result<Option<Finished>> {
        let started = Instant::now();
        self.socket.set_read_timeout(Some(timeout))?;
        self.socket.set_write_timeout(Some(timeout))?;
        let sent =
            self.socket.write_all(&(request.len() as u64).to_le_bytes()).and_then(|()| self.socket.write_all(request));
        if sent.and_then(|()| self.socket.read_exact(&mut [0])).is_err() {
            return finish(&mut self.child, &mut self.log, started, timeout).map(Some);
        }
        if self.log.stream_position()? > 0 {
            self.log.set_len(0)?;
            self.log.rewind()?;
        }
        Ok(None)
    }
}

impl Drop for Worker {
    /// Lets it exit in its own way, which may write a profile.
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        let _ = finish(&mut self.child, &mut self.log, Instant::now(), Duration::from_secs(60));
    }
}

/// The worker's side. It returns when there are no more requests, or with the first error.
pub fn serve(mut work: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let (mut length, mut request) = ([0; 8], Vec::new());
    loop {
        match socket.read_exact(&mut length) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            other => other?,
        }
        request.resize(u64::from_le_bytes(length) as usize, 0);
        socket.read_exact(&mut request)?;
        work(&request)?;
        socket.write_all(&[0])?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::End;

    /// Serves one request of one byte, and runs `then` at the second.
    fn second_answer(then: &str, timeout: Duration) -> Finished {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("r=$(head -c 9); echo first; printf 0 >&0; r=$(head -c 9); echo second; {then}"));
        let mut worker = Worker::start(command).unwrap();
        assert!(worker.ask(b"a", Duration::from_secs(60)).unwrap().is_none());
        worker.ask(b"b", timeout).unwrap().unwrap()
    }

    #[test]
    fn a_crash_comes_with_the_output_of_its_own_request() {
        let Finished { end, output, .. } = second_answer("kill -KILL $$", Duration::from_secs(60));
        assert_eq!((end, &output[..]), (End::Signal(libc::SIGKILL), "second\n"));
    }

    #[test]
    fn a_worker_that_does_not_answer_is_stopped() {
        assert_eq!(second_answer("exec sleep 600", Duration::from_millis(100)).end, End::TimedOut);
    }
}
