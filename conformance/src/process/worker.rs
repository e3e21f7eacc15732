//! A process that serves request after request, and ends at the first that fails.
//!
//! Requests go to its standard input. It is free to print, and ends the output of each request with a mark.

use std::io::{ErrorKind, PipeReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::Context;

use super::{Finished, MOST_OUTPUT_BYTES, await_end, spawn};

const SERVED: &[u8] = b"\0served\0";
/// For what a killed process has left in its pipe, which a child of its own may hold open.
const LAST_OUTPUT_PATIENCE: Duration = Duration::from_secs(5);

/// An error has the output of a process that has closed it.
type Answer = Result<(), Vec<u8>>;

pub struct Worker {
    child: Child,
    requests: Option<Sender<Vec<u8>>>,
    answers: Receiver<Answer>,
}

/// Pipes have no timeouts, so a thread of its own does this.
fn exchange(request: &[u8], input: &mut ChildStdin, output: &mut PipeReader) -> Answer {
    // A process that has ended still has output to read.
    let _ = input.write_all(&(request.len() as u64).to_le_bytes()).and_then(|()| input.write_all(request));
    let (mut printed, mut chunk) = (Vec::new(), [0; 1 << 14]);
    while let Ok(bytes @ 1..) = output.read(&mut chunk) {
        let unsearched = printed.len().saturating_sub(SERVED.len());
        printed.extend(&chunk[..bytes]);
        if printed[unsearched..].windows(SERVED.len()).any(|window| window == SERVED) {
            return Ok(());
        }
        printed.drain(..printed.len().saturating_sub(MOST_OUTPUT_BYTES as usize));
    }
    Err(printed)
}

impl Worker {
    /// The command must call [`serve`]. It is consumed, since it holds the other end of a pipe open.
    pub fn start(mut command: Command) -> anyhow::Result<Self> {
        let (mut output, printer) = std::io::pipe()?;
        let mut child = spawn(command.stdin(Stdio::piped()).stdout(printer.try_clone()?).stderr(printer))?;
        let mut input = child.stdin.take().context("the worker has no input")?;
        let ((requests, waiting), (answer, answers)) = (channel::<Vec<u8>>(), channel());
        std::thread::spawn(move || {
            let _ = waiting.iter().try_for_each(|request| answer.send(exchange(&request, &mut input, &mut output)));
            drop(input);
            let _ = std::io::copy(&mut output, &mut std::io::sink());
        });
        Ok(Self { child, requests: Some(requests), answers })
    }

    /// Gives nothing if the request was served, and else how the process ended, with what it printed meanwhile.
    pub fn ask(&mut self, request: &[u8], timeout: Duration) -> anyhow::Result<Option<Finished>> {
        let started = Instant::now();
        self.requests.iter().try_for_each(|requests| requests.send(request.to_vec()))?;
        let answer = self.answers.recv_timeout(timeout);
        if answer == Ok(Ok(())) {
            return Ok(None);
        }
        let end = await_end(&mut self.child, timeout.saturating_sub(started.elapsed()))?;
        let answer = answer.or_else(|_| self.answers.recv_timeout(LAST_OUTPUT_PATIENCE));
        let output = String::from_utf8_lossy(&answer.ok().and_then(Result::err).unwrap_or_default()).into();
        Ok(Some(Finished { end, output, time: started.elapsed() }))
    }
}

impl Drop for Worker {
    /// Lets it exit in its own way, which may write a profile.
    fn drop(&mut self) {
        self.requests = None;
        let _ = await_end(&mut self.child, Duration::from_secs(60));
    }
}

/// The worker's side. It returns when there are no more requests, or with the first error.
pub fn serve(mut work: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let (mut input, mut length, mut request) = (std::io::stdin().lock(), [0; 8], Vec::new());
    loop {
        match input.read_exact(&mut length) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            other => other?,
        }
        request.resize(u64::from_le_bytes(length) as usize, 0);
        input.read_exact(&mut request)?;
        work(&request)?;
        std::io::stderr().write_all(SERVED)?;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::process::End;

    /// Serves one request of one byte, and runs `then` at the second.
    fn second_answer(then: &str, timeout: Duration) -> Finished {
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!(r"r=$(head -c 9); printf 'first\0served\0'; r=$(head -c 9); echo second; {then}"));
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
