//! Does things a moment later, on a thread of its own.
//!
//! It backs up a guess that other threads will not be needed. Asking costs no system call while requests keep coming,
//! and the thread sleeps when they stop.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use oxcl_os::process::at_exit;
use oxcl_os::thread::Crew;

use crate::error::contain_panic;
use crate::fork::PerProcess;

/// An action waits for one to two of these.
const TICK: Duration = Duration::from_micros(200);

#[derive(Default)]
struct Timer {
    state: Mutex<State>,
    wanted: Condvar,
}

#[derive(Default)]
struct State {
    actions: Vec<Box<dyn FnOnce() + Send>>,
    thread: Option<Crew>,
    is_asleep: bool,
    /// A thread ends once this has changed, and nothing is left to do.
    dismissals: usize,
}

static TIMER: PerProcess<Timer> = PerProcess::new();

fn lock() -> MutexGuard<'static, State> {
    TIMER.get().state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// False if it will not be done, since no thread can start.
pub fn soon(action: impl FnOnce() + Send + 'static) -> bool {
    let mut state = lock();
    if state.thread.is_none() {
        let (mut crew, dismissals) = (Crew::default(), state.dismissals);
        if crew.spawn("oxcl-timer", move || serve(dismissals)).is_err() {
            return false;
        }
        state.thread = Some(crew);
        at_exit(dismiss);
    }
    state.actions.push(Box::new(action));
    if std::mem::take(&mut state.is_asleep) {
        drop(state);
        TIMER.get().wanted.notify_all();
    }
    true
}

fn serve(dismissals: usize) {
    loop {
        let mut state = lock();
        while state.actions.is_empty() {
            if state.dismissals != dismissals {
                return;
            }
            state.is_asleep = true;
            state = TIMER.get().wanted.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        let due = std::mem::take(&mut state.actions);
        drop(state);
        std::thread::sleep(TICK);
        for action in due {
            // The others must still be done.
            let _ = contain_panic(|| {
                action();
                Ok(())
            });
        }
    }
}

extern "C" fn dismiss() {
    let mut state = lock();
    let Some(thread) = state.thread.take() else { return };
    state.dismissals += 1;
    drop(state);
    TIMER.get().wanted.notify_all();
    thread.dismiss();
}
