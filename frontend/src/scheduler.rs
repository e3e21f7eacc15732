//! Decides which thread runs each command in the graph.
//!
//! A client that waits runs what it is waiting for, and nothing else, since an unrelated kernel may not end until
//! that client goes on. Background threads take whatever is left, so commands progress without another call.
//!
//! Waking one costs more than a short launch does. So a launch that is likely to be short, but not certain to, is
//! held back for a moment, in which its client usually comes to wait for it.
//!
//! The locks are the standard library's: they keep no list of waiters that `fork()` could leave stale.

pub mod late;

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use opencl_sys::*;
use oxcl_os::process::at_exit;
use oxcl_os::thread::Crew;
use smallvec::smallvec;

use crate::area::Access;
use crate::backend::{Kernel, Length};
use crate::error::contain_panic;
use crate::event::{Callback, Event};
use crate::graph::{Fate, Graph, NodeId, Placement, Started, Work};
use crate::notice::Notice;
use crate::queue::Queue;
use crate::{fork, timer};

/// Each may start a launch on all cores, so more would only compete.
const MAX_BACKGROUND_THREADS: usize = 8;

/// How long `fork()` waits for running commands, which may hold locks that the child will need.
const FORK_PATIENCE: Duration = Duration::from_secs(1);

/// How long `exit()` waits for the next of the launches that may print.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// What the scheduler needs to know of a command that its client does not wait for.
pub struct Profile {
    pub length: Length,
    /// The kernel of a launch that may print.
    pub printer: Option<Arc<dyn Kernel>>,
    pub accesses: Vec<Access>,
}

impl Profile {
    #[inline]
    pub fn of(length: Length) -> Self {
        Self { length, printer: None, accesses: Vec::new() }
    }
}

#[derive(Default)]
struct State {
    graph: Graph,
    /// For a background thread to deliver, since their own was too deep in callbacks.
    overdue: VecDeque<Notice>,
    threads: Threads,
    /// The commands in the graph that may print.
    printers: BTreeMap<NodeId, Arc<dyn Kernel>>,
    /// Whether `await_output` is yet to be called at exit.
    has_exit_handler: bool,
    /// When the commands that are held start, if nobody has waited for them.
    deadline: Option<Instant>,
}

#[derive(Default)]
struct Threads {
    crew: Crew,
    /// Counts the dismissals. A thread ends once its own crew's has come.
    dismissals: usize,
    /// Of the present crew, as is `idle`.
    background: usize,
    idle: usize,
    /// A background thread is on its way to the ready commands.
    summoned: bool,
    /// Threads asleep in `wait`. Any of them may be a background thread inside a callback.
    waiting: usize,
    running: usize,
    /// No thread is summoned until the timer calls `hasten`, or something else shows that one is needed.
    holds_back: bool,
    watches_deadline: bool,
    forking: bool,
    exiting: bool,
}

type Guard = MutexGuard<'static, State>;

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
static COMMAND_READY: Condvar = Condvar::new();
static COMMAND_ENDED: Condvar = Condvar::new();
/// Commands may be ready with no thread on its way: they are held back, or `fork()` has left no thread.
static IS_UNATTENDED: AtomicBool = AtomicBool::new(false);

fn lock() -> Guard {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds a command. The caller runs it if it is brief and ready.
pub fn submit(queue: &Queue, event: &Event, work: Work, waits: &[&Event], placement: Placement, profile: Profile) {
    let mut state = lock();
    let id = state.graph.add(queue, event, work, waits, placement);
    if placement.late_seed.is_some() {
        state.hold(id);
    }
    let matters_at_exit = profile.printer.is_some() || placement.late_seed.is_some();
    if matters_at_exit && !std::mem::replace(&mut state.has_exit_handler, true) {
        at_exit(await_output);
    }
    state.printers.extend(profile.printer.map(|kernel| (id, kernel)));
    match profile.length {
        Length::LikelyBrief if !state.threads.holds_back && state.graph.is_ready(id) => {
            IS_UNATTENDED.store(true, Relaxed);
            state.threads.holds_back = timer::soon(hasten);
        }
        Length::Long => state.threads.holds_back = false,
        Length::Brief | Length::LikelyBrief => {}
    }
    run_as_client(state, None, (profile.length == Length::Brief).then_some(id));
}

/// Sees that ready commands start, for a client that looks for their results without waiting.
pub fn hasten() {
    if IS_UNATTENDED.load(Relaxed) {
        let mut state = lock();
        IS_UNATTENDED.store(false, Relaxed);
        state.threads.holds_back = false;
        state.graph.release_held();
        run_as_client(state, None, None);
    }
}

/// Adds a command and waits for it, without waking another thread for work that this one is about to do.
pub fn submit_and_wait(queue: &Queue, event: &Event, work: Work, waits: &[&Event], placement: Placement) {
    let mut state = lock();
    state.graph.add(queue, event, work, waits, placement);
    fork::outside(|| wait_locked(state, event));
}

pub fn wait(event: &Event) {
    if !event.has_ended() {
        fork::outside(|| wait_locked(lock(), event));
    }
}

fn wait_locked(mut state: Guard, event: &Event) {
    let Some((id, _)) = state.graph.node(event) else { return };
    let mut path = smallvec![id];
    loop {
        state = run(state, None, |state| state.graph.ready_ancestor(&mut path));
        let Some((_, node)) = state.graph.node(event) else { return };
        node.awaited = true;
        state.threads.waiting += 1;
        state.threads.holds_back = false;
        state.graph.release_held();
        state.summon();
        state = COMMAND_ENDED.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.threads.waiting -= 1;
    }
}

pub fn open_gate(queue: &Queue) {
    let mut state = lock();
    state.graph.open_gate(queue);
    run_as_client(state, None, None);
}

/// Returns false if the event had already ended.
pub fn end_user_event(event: &Event, status: cl_int) -> bool {
    let mut state = lock();
    let Some((id, _)) = state.graph.node(event) else { return false };
    let notice = state.end(id, status);
    run_as_client(state, Some(notice), None);
    true
}

pub fn add_callback(event: &Event, wanted: cl_int, callback: Callback) {
    let mut state = lock();
    if event.status() > wanted
        && let Some((_, node)) = state.graph.node(event)
    {
        node.callbacks.push((wanted, callback));
    } else {
        run_as_client(state, Some(Notice { event: event.share(), callbacks: vec![(wanted, callback)] }), None);
    }
}

pub fn is_exiting() -> bool {
    lock().threads.exiting
}

pub fn has_pending_commands() -> bool {
    !lock().graph.is_empty()
}

/// Runs the client's `own` command, if there is one and it is ready.
fn run_as_client(state: Guard, ended: Option<Notice>, own: Option<NodeId>) {
    fork::outside(|| drop(run(state, ended, |state| own.filter(|&id| state.graph.is_ready(id)))));
}

/// Runs the commands that `choose` picks, and leaves a background thread on its way to any others that are ready.
fn run(mut state: Guard, mut ended: Option<Notice>, mut choose: impl FnMut(&mut State) -> Option<NodeId>) -> Guard {
    loop {
        if let Some(notice) = ended.take_if(|notice| notice.is_too_deep()) {
            state.overdue.push_back(notice);
            ended = if state.summon() { None } else { state.overdue.pop_back() };
        }
        // A callback may wait for the next command, so none is claimed until the callbacks have returned.
        let may_start = !state.threads.forking && ended.as_ref().is_none_or(|notice| notice.callbacks.is_empty());
        let mut started = may_start.then(|| choose(&mut state)).flatten().map(|id| state.start(id));
        if !state.summon() && may_start && started.is_none() {
            started = state.graph.oldest_ready().map(|id| state.start(id));
        }
        if started.is_none() && ended.is_none() {
            return state;
        }
        drop(state);
        if let Some(notice) = ended.take() {
            notice.deliver();
        }
        let outcome = started.map(execute);
        state = lock();
        if let Some((id, status)) = outcome {
            state.threads.running = state.threads.running.saturating_sub(1);
            ended = Some(state.end(id, status));
        }
    }
}

/// What the command owns is let go here, before anyone can see that it has ended.
fn execute(Started { id, notice, work, fate }: Started) -> (NodeId, cl_int) {
    match fate {
        Fate::Runs => {}
        Fate::Cancelled => return (id, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        Fate::Fails(code) => return (id, code),
    }
    let event = notice.event.clone();
    notice.deliver();
    let Err(error) = contain_panic(work) else { return (id, CL_COMPLETE) };
    if let Some(queue) = event.queue() {
        queue.announce(&error);
    }
    (id, error.code)
}

impl State {
    fn start(&mut self, id: NodeId) -> Started {
        self.threads.running += 1;
        self.graph.start(id)
    }

    fn end(&mut self, id: NodeId, status: cl_int) -> Notice {
        let (notice, awaited) = self.graph.end(id, status);
        self.printers.remove(&id);
        if awaited || self.threads.forking || self.threads.exiting {
            COMMAND_ENDED.notify_all();
        }
        notice
    }

    /// Sees that a background thread will come for the ready commands. False if there is none and none can start.
    fn summon(&mut self) -> bool {
        let threads = &mut self.threads;
        let is_needed = (self.graph.oldest_ready().is_some() && !threads.holds_back) || !self.overdue.is_empty();
        if !is_needed || threads.summoned || threads.forking {
            return true;
        }
        if threads.idle > 0 {
            threads.summoned = true;
            COMMAND_READY.notify_one();
        } else if threads.background < MAX_BACKGROUND_THREADS + threads.waiting
            && let dismissals = threads.dismissals
            && threads.crew.spawn("oxcl-queue", move || serve(dismissals)).is_ok()
        {
            if threads.background == 0 {
                at_exit(dismiss_threads);
            }
            threads.summoned = true;
            threads.background += 1;
        }
        threads.background > 0
    }
}

fn serve(dismissals: usize) {
    let is_employed = |state: &State| state.threads.dismissals == dismissals;
    let mut state = lock();
    while is_employed(&state) {
        state.threads.summoned = false;
        let overdue = state.overdue.pop_front();
        state = run(state, overdue, |state| state.graph.oldest_ready());
        if !is_employed(&state) || !state.overdue.is_empty() {
            continue;
        }
        if state.threads.idle >= MAX_BACKGROUND_THREADS {
            state.threads.background -= 1;
            return;
        }
        state.threads.idle += 1;
        state = COMMAND_READY.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.threads.idle -= usize::from(is_employed(&state));
    }
}

/// Many programs end without waiting for a launch whose only result is its output.
extern "C" fn await_output() {
    let mut state = lock();
    (state.has_exit_handler, state.threads.exiting) = (false, true);
    // A child of `fork()` that has not taken up its parent's commands must not repeat their output.
    let has_held = state.threads.watches_deadline && state.graph.release_held();
    if std::mem::take(&mut state.threads.holds_back) || has_held && !state.printers.is_empty() {
        state.summon();
    }
    let will_print = |State { printers, threads, graph, .. }: &mut State| {
        !printers.is_empty() && (threads.running > 0 || (threads.background > 0 && graph.oldest_ready().is_some()))
    };
    // Other threads may go on enqueuing, and their launches must not keep the process alive.
    let last = state.printers.last_key_value().map_or(0, |(&id, _)| id);
    let oldest = |state: &State| state.printers.range(..=last).next().map(|(&id, _)| id);
    let mut is_stuck = false;
    while !is_stuck && will_print(&mut state) {
        let before = oldest(&state);
        let is_unchanged = |state: &mut State| will_print(state) && oldest(state) == before;
        let waited = COMMAND_ENDED.wait_timeout_while(state, EXIT_PATIENCE, is_unchanged);
        let (guard, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        (state, is_stuck) = (guard, wait.timed_out());
    }
    state.threads.exiting = false;
    if is_stuck {
        let abandoned = std::mem::take(&mut state.printers);
        drop(state);
        abandoned.values().for_each(|kernel| kernel.abandon());
    }
}

/// Leak checkers count what a living thread owns as lost. A later exit handler of the client's starts new ones.
extern "C" fn dismiss_threads() {
    let mut state = lock();
    if !state.graph.is_empty() || !state.overdue.is_empty() {
        return;
    }
    let threads = &mut state.threads;
    (threads.background, threads.idle, threads.summoned) = (0, 0, false);
    threads.dismissals += 1;
    let crew = std::mem::take(&mut threads.crew);
    drop(state);
    COMMAND_READY.notify_all();
    crew.dismiss();
}

/// The scheduler during a `fork()`, when no command starts or ends.
pub struct Paused(Guard);

// SAFETY: on Linux the lock is a futex, which any thread may release.
unsafe impl Send for Paused {}

pub fn pause() -> Paused {
    let mut state = lock();
    state.threads.forking = true;
    let waited = COMMAND_ENDED.wait_timeout_while(state, FORK_PATIENCE, |state| state.threads.running > 0);
    Paused(waited.unwrap_or_else(PoisonError::into_inner).0)
}

/// For a child whose `fork()` did not find the scheduler paused. `None` if another thread was using it.
pub fn try_pause() -> Option<Paused> {
    STATE.try_lock().ok().map(Paused)
}

impl Paused {
    pub fn is_running_commands(&self) -> bool {
        self.0.threads.running > 0
    }

    pub fn has_commands(&self) -> bool {
        !self.0.graph.is_empty()
    }

    pub fn resume(mut self) {
        self.0.threads.forking = false;
        self.0.summon();
        COMMAND_ENDED.notify_all();
    }

    /// In a process that has none of the other threads. Most children never call in, so no thread starts until one
    /// does.
    pub fn resume_alone(mut self) {
        IS_UNATTENDED.store(true, Relaxed);
        std::mem::forget(std::mem::take(&mut self.0.threads));
        self.0.graph.abandon_running();
    }
}
