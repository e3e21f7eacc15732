//! Tries inputs in this process, which any fault ends.

use std::io::{self, Write};
use std::ops::Range;

use anyhow::{Result, ensure};

use crate::corpus::Corpus;
use crate::input::Format;

/// Standard output gets one of these for each input that was survived.
pub const ACCEPTED: u8 = b'+';
const REFUSED: u8 = b'.';

/// The smallest that a client's thread may have.
const STACK_BYTES: usize = 256 << 10;
const ADDRESS_SPACE_BYTES: u64 = 3 << 30;
/// Of the processor's time, so that a busy machine changes nothing.
const SECONDS_FOR_AN_INPUT: libc::time_t = 10;

pub fn run(corpus: &Corpus, format: Format, seeds: Range<u64>) -> Result<()> {
    let cap = libc::rlimit { rlim_cur: ADDRESS_SPACE_BYTES, rlim_max: ADDRESS_SPACE_BYTES };
    // SAFETY: `cap` is valid for reading.
    ensure!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &cap) } == 0, io::Error::last_os_error());
    // The driver would catch the panic.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(101);
    }));
    let work = || {
        let mut output = io::stdout().lock();
        for seed in seeds {
            restart_timer();
            output.write_all(&[if format.generate(corpus, seed).is_accepted() { ACCEPTED } else { REFUSED }])?;
            output.flush()?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().expect("a panic ends the process")
    })
}

/// When it runs out, `SIGPROF` ends the process.
fn restart_timer() {
    let seconds = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    let timer = libc::itimerval { it_interval: seconds(0), it_value: seconds(SECONDS_FOR_AN_INPUT) };
    // SAFETY: `timer` is valid for reading, and the old value is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}
