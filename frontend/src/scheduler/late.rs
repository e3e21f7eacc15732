//! Holds the commands of a discrete device back until the client waits for them, as the specification allows.
//!
//! A client may also watch for their effects in ways that the driver cannot see. So that it never hangs, they start
//! after a while in any case.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{IS_UNATTENDED, State, hasten, lock};
use crate::graph::NodeId;
use crate::timer;

const WITHOUT_FLUSH: Duration = Duration::from_secs(2);
const AFTER_FLUSH: Duration = Duration::from_millis(100);

impl State {
    pub(super) fn hold(&mut self, id: NodeId) {
        if !self.threads.watches_deadline {
            self.threads.watches_deadline = timer::soon(watch_deadline);
        }
        if self.threads.watches_deadline {
            if self.graph.hold_from(id) {
                self.deadline = Some(Instant::now() + WITHOUT_FLUSH);
            }
            IS_UNATTENDED.store(true, Relaxed);
        }
    }
}

pub fn flush() {
    let mut state = lock();
    state.deadline = state.deadline.map(|deadline| deadline.min(Instant::now() + AFTER_FLUSH));
}

fn watch_deadline() {
    let mut state = lock();
    let is_holding = state.graph.is_holding();
    let is_early = state.deadline.is_some_and(|deadline| Instant::now() < deadline);
    state.threads.watches_deadline = is_holding && is_early && timer::soon(watch_deadline);
    if is_holding && !state.threads.watches_deadline {
        drop(state);
        hasten();
    }
}
