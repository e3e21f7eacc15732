//! Runs the compiler on the pool's workers, so that it never competes with a launch for a core.
//!
//! Whoever needs a task's result does the work itself unless that has begun, so nobody waits behind the queue.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use crossbeam_queue::SegQueue;
use oxcl_frontend::fork::{self, PerProcess};
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_os::process::at_exit;
use parking_lot::Mutex;

use crate::pool;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    /// For a kernel that is running.
    Wanted,
    /// For one that may be launched. Running launches come first.
    Ahead,
}

/// It is locked while it runs.
type Work = Mutex<Option<Box<dyn FnOnce() + Send>>>;

#[derive(Default)]
struct Queues {
    /// By priority.
    waiting: [SegQueue<Weak<Work>>; 2],
    servers: AtomicUsize,
    has_exit_handler: AtomicBool,
}

static QUEUES: PerProcess<Queues> = PerProcess::new();

/// Dropping it cancels work that has not begun.
#[derive(Clone)]
pub(crate) struct Task {
    work: Arc<Work>,
    queues: &'static Queues,
    is_served: bool,
}

impl Task {
    pub fn spawn(priority: Priority, work: impl FnOnce() + Send + 'static) -> Self {
        let (work, queues) = (Arc::new(Work::new(Some(Box::new(work)))), QUEUES.get());
        queues.waiting[priority as usize].push(Arc::downgrade(&work));
        Self { work, queues, is_served: queues.summon() }
    }

    /// Whether no worker will ever come for it: none could start, or they stayed in the parent of a `fork()`.
    pub fn is_stranded(&self) -> bool {
        !self.is_served || !std::ptr::eq(self.queues, QUEUES.get())
    }

    /// Returns once the work is done.
    pub fn finish(&self) {
        self.work.lock().take().into_iter().for_each(|work| work());
    }
}

impl Queues {
    /// False if there are no workers.
    fn summon(&'static self) -> bool {
        if self.servers.fetch_update(SeqCst, SeqCst, |count| (count < pool::size()).then_some(count + 1)).is_err() {
            return true;
        }
        let has_workers = pool::spawn(|| self.serve());
        if !has_workers {
            self.servers.fetch_sub(1, SeqCst);
            clear();
        } else if !self.has_exit_handler.swap(true, SeqCst) {
            // It runs before the pool's own, which waits for the workers.
            at_exit(clear);
        }
        has_workers
    }

    fn serve(&'static self) {
        // A worker has the mode of the thread that started it, in which the arithmetic of estimates may trap.
        let (_mode, [wanted, ahead]) = (KernelFloatMode::enter(), &self.waiting);
        loop {
            while wanted.is_empty() && pool::help() {}
            let Some(next) = wanted.pop().or_else(|| ahead.pop()) else { break };
            // A child must find the work done or not begun.
            let _inside = fork::enter();
            if let Some(work) = next.upgrade()
                && let Some(mut turn) = work.try_lock()
            {
                // The launch that needs the result meets the same panic, and reports it.
                turn.take().into_iter().for_each(|work| _ = catch_unwind(AssertUnwindSafe(work)));
            }
        }
        self.servers.fetch_sub(1, SeqCst);
        // Work may have come while this server was still counted.
        if self.waiting.iter().any(|queue| !queue.is_empty()) {
            self.summon();
        }
    }
}

extern "C" fn clear() {
    QUEUES.get().waiting.iter().for_each(|queue| while queue.pop().is_some() {});
}
