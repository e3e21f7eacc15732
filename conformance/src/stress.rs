//! Many threads make random valid and invalid calls on shared objects.
//!
//! It relies on some of what the specification leaves open: a handle of the wrong type is refused, and so is a launch
//! whose buffer has been released.

mod actions;
mod extensions;
mod mistakes;
mod world;

use std::env;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use self::world::World;
use crate::client::Device;

/// Each has objects of its own, and ends with all of them released.
const ROUNDS: u64 = 4;
const LONGEST_STANDSTILL: Duration = Duration::from_secs(120);
/// The driver may keep some of its threads, and a table at its largest size.
const MOST_HEAP_GROWTH: usize = 32 << 10;
/// Otherwise the free blocks that each thread keeps would count as being in use.
const EXACT_HEAP: (&str, &str) = ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");

/// Options of the stress test.
#[derive(clap::Args)]
pub struct Stress {
    /// How many calls to make, not counting those that prepare and check them
    #[arg(long, default_value_t = 1_000_000)]
    calls: u64,
    #[arg(long, default_value_t = 32)]
    threads: u64,
    /// It fixes each thread's calls, but not how they interleave
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Only glibc tells.
fn heap_in_use() -> Option<usize> {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            // SAFETY: `mallinfo2` has no preconditions.
            let heap = unsafe { libc::mallinfo2() };
            Some(heap.uordblks + heap.hblkhd)
        }
        _ => None,
    }
}

impl Stress {
    /// Whether the test passed.
    pub fn run(&self, device: &Device) -> Result<bool> {
        let (name, value) = EXACT_HEAP;
        if env::var(name).as_deref() != Ok(value) {
            let status = Command::new(env::current_exe()?).args(env::args_os().skip(1)).env(name, value).status()?;
            ensure!(status.code().is_some(), "the test ended with {status}");
            return Ok(status.success());
        }
        let (mut seeds, mut heap) = (Rng::with_seed(self.seed), Vec::new());
        for round in 0..ROUNDS {
            self.round(device, &mut seeds).with_context(|| format!("round {round}"))?;
            heap.extend(heap_in_use());
        }
        let [first, .., last] = heap[..] else {
            println!("{} calls: no hang or wrong result; the heap is not measured on this system", self.calls);
            return Ok(true);
        };
        let growth = last.saturating_sub(first);
        ensure!(growth <= MOST_HEAP_GROWTH, "the heap grows from round to round: {heap:?}");
        println!("{} calls: no hang, wrong result or leak; the heap grew by {growth} bytes", self.calls);
        Ok(true)
    }

    fn round(&self, device: &Device, seeds: &mut Rng) -> Result<()> {
        let (world, progress) = (World::new(device)?, AtomicU64::new(0));
        let work = |mut random: Rng| {
            (0..self.calls.div_ceil(ROUNDS * self.threads)).try_for_each(|_| {
                progress.fetch_add(1, Relaxed);
                if random.u8(..4) == 0 {
                    mistakes::make(&world, &mut random)
                } else {
                    actions::take(&world, &mut random)
                }
            })
        };
        std::thread::scope(|scope| {
            let seeded = (0..self.threads).map(|_| seeds.fork());
            let threads: Vec<_> = seeded.map(|random| scope.spawn(move || work(random))).collect();
            watch("the calls", || threads.iter().all(|thread| thread.is_finished()), &progress);
            threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
        })?;
        let callbacks = world.release();
        watch("the last commands and destructors", || callbacks.load(Relaxed) == 0, &callbacks);
        Ok(())
    }
}

/// Waits, and ends the process if `progress` stands still, since a thread that hangs cannot be stopped.
fn watch(what: &str, is_done: impl Fn() -> bool, progress: &AtomicU64) {
    let mut last = (progress.load(Relaxed), Instant::now());
    while !is_done() {
        std::thread::sleep(Duration::from_millis(10));
        if last.0 != progress.load(Relaxed) {
            last = (progress.load(Relaxed), Instant::now());
        } else if last.1.elapsed() > LONGEST_STANDSTILL {
            eprintln!("{what} have stood still for {LONGEST_STANDSTILL:?}, at {}", last.0);
            std::process::exit(1);
        }
    }
}
