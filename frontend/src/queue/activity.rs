//! What a queue is doing, in one word, so that an idle queue runs a command without taking a lock.

use std::sync::atomic::{AtomicUsize, Ordering};

/// A command is running on its caller's thread, outside the graph.
const DIRECT: usize = 1;
/// The rest of the word counts the queue's commands in the graph.
const DEFERRED: usize = 2;

#[derive(Default)]
pub struct Activity(AtomicUsize);

impl Activity {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.0.load(Ordering::Acquire) == 0
    }

    /// Succeeds only if the queue is idle.
    #[inline]
    pub fn begin_direct(&self) -> bool {
        self.0.compare_exchange(0, DIRECT, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    /// Says whether commands arrived meanwhile.
    #[inline]
    pub fn end_direct(&self) -> bool {
        self.0.fetch_sub(DIRECT, Ordering::AcqRel) != DIRECT
    }

    /// Says whether the command has to wait for a direct one.
    pub fn add_deferred(&self) -> bool {
        self.0.fetch_add(DEFERRED, Ordering::AcqRel) & DIRECT != 0
    }

    /// Says whether that was the last.
    pub fn remove_deferred(&self) -> bool {
        self.0.fetch_sub(DEFERRED, Ordering::AcqRel) == DEFERRED
    }
}
