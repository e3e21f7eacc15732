//! The worker threads. They start when first needed, and again in the child of a `fork()`.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use oxcl_frontend::fork::PerProcess;
use oxcl_frontend::timer;
use oxcl_os::process::at_exit;
use oxcl_os::thread::Crew;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The last workers usually end soon after the caller, sooner than it could sleep and be woken.
const SPIN: Duration = Duration::from_micros(100);
const LINGER: Duration = Duration::from_micros(150);

static LINGERING: PerProcess<AtomicUsize> = PerProcess::new();

/// Whether a worker would join a job at once.
pub fn is_awake() -> bool {
    LINGERING.get().load(Ordering::Relaxed) > 0
}

fn workers() -> MutexGuard<'static, Option<(ThreadPool, Crew)>> {
    static WORKERS: PerProcess<Mutex<Option<(ThreadPool, Crew)>>> = PerProcess::new();
    WORKERS.get().lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many workers there are, once they have started. The thread of a launch makes up the compute units. A single
/// core still gets one, so that no call of the client waits for better code.
pub fn size() -> usize {
    crate::device().description().compute_units.max(2) - 1
}

/// A number of the calling thread's own that stays the same: from 1 for workers, and 0 for all other threads.
pub fn seat() -> usize {
    rayon::current_thread_index().map_or(0, |index| index + 1)
}

/// The stack that the calling thread is sure to have left.
pub fn spare_stack() -> usize {
    if seat() > 0 { oxcl_os::thread::STACK_SIZE / 8 * 7 } else { 0 }
}

/// Gives `work` to a worker. False if there are none.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> bool {
    with_workers(|pool| pool.spawn(work)).is_some()
}

/// Lets a worker do one other thing that is waiting for workers, and says whether there was any.
pub fn help() -> bool {
    rayon::yield_now() == Some(rayon::Yield::Executed)
}

fn with_workers(work: impl FnOnce(&ThreadPool)) -> Option<()> {
    let mut workers = workers();
    *workers = workers.take().or_else(start_workers);
    workers.as_ref().map(|(pool, _)| work(pool))
}

/// `None` if the process cannot start threads.
fn start_workers() -> Option<(ThreadPool, Crew)> {
    // A worker would make it, at a time when `fork()` does not wait.
    crossbeam_epoch::default_collector();
    let mut crew = Crew::default();
    let builder = ThreadPoolBuilder::new().num_threads(size());
    let pool = builder.spawn_handler(|worker| crew.spawn("oxcl-worker", || worker.run())).build().ok()?;
    at_exit(dismiss_workers);
    Some((pool, crew))
}

extern "C" fn dismiss_workers() {
    // The exit would wait for a running command, and the next would start new workers.
    if oxcl_frontend::has_pending_commands() {
        return;
    }
    let Some((pool, crew)) = workers().take() else { return };
    drop(pool);
    crew.dismiss();
    // Until it is swept, the list of ended threads under rayon's queues has tagged links, which look like leaks.
    crossbeam_epoch::default_collector().register().pin().flush();
}

/// Work that threads may join until its caller closes it.
struct Job {
    work: *const (dyn Fn() + Sync),
    /// `CLOSED`, and the count of workers inside `work`.
    state: AtomicUsize,
    has_called: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    emptied: Condvar,
}

const CLOSED: usize = 1 << (usize::BITS - 1);

// SAFETY: `work` is `Sync`, and is only called while `with_job` keeps it alive.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    fn is_open(&self) -> bool {
        self.state.load(Ordering::Relaxed) & CLOSED == 0
    }

    /// Wakes workers, so that there are this many threads with the caller's. Only the first call counts.
    fn call_workers(self: &Arc<Self>, threads: usize) {
        if !self.is_open() || self.has_called.swap(true, Ordering::Relaxed) {
            return;
        }
        with_workers(|pool| recruits(self, (threads - 1).min(size())).for_each(|recruit| pool.spawn(recruit)));
    }

    fn join(&self) {
        let enter = |state| (state & CLOSED == 0).then_some(state + 1);
        if self.state.fetch_update(Ordering::Acquire, Ordering::Relaxed, enter).is_err() {
            return;
        }
        // SAFETY: `with_job` does not return while this thread is counted.
        self.contain(unsafe { &*self.work });
        if self.state.fetch_sub(1, Ordering::Release) == CLOSED + 1 {
            drop(self.panic.lock());
            self.emptied.notify_one();
        }
    }

    fn contain(&self, work: &dyn Fn()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }

    /// Waits for the workers that have joined, and returns any panic.
    fn close(&self) -> Option<Box<dyn Any + Send>> {
        self.state.fetch_or(CLOSED, Ordering::Relaxed);
        let is_busy = || self.state.load(Ordering::Acquire) != CLOSED;
        let started = Instant::now();
        while is_busy() && started.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        let panic = self.panic.lock().unwrap_or_else(PoisonError::into_inner);
        self.emptied.wait_while(panic, |_| is_busy()).unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// Calls `work` on this thread, and on up to `threads - 1` workers if they arrive before that call returns; so
/// `work` must take its tasks from a shared supply. Returns when every call has.
pub fn run(threads: usize, work: &(dyn Fn() + Sync)) {
    if threads <= 1 {
        return work();
    }
    with_job(work, &|job| {
        job.call_workers(threads);
        work();
    });
}

/// As [`run`], for work that should end before a worker could wake. This thread calls `begin`, which says whether it
/// has left some of the work. Workers are woken only then, or if it takes long.
pub fn run_alone_at_first(threads: usize, begin: &dyn Fn() -> bool, work: &(dyn Fn() + Sync)) {
    with_job(work, &|job| {
        let late = job.clone();
        timer::soon(move || late.call_workers(threads));
        if begin() {
            job.call_workers(threads);
            work();
        }
    });
}

/// Lets workers join in `work` while this thread does its `own_part`, and then waits for them.
fn with_job(work: &(dyn Fn() + Sync), own_part: &dyn Fn(&Arc<Job>)) {
    let job = Arc::new(Job {
        // SAFETY: only the lifetime changes, and no worker calls `work` after `close` below.
        work: unsafe { std::mem::transmute::<&(dyn Fn() + Sync), *const (dyn Fn() + Sync)>(work) },
        state: AtomicUsize::new(0),
        has_called: AtomicBool::new(false),
        panic: Mutex::new(None),
        emptied: Condvar::new(),
    });
    job.contain(&|| own_part(&job));
    if let Some(payload) = job.close() {
        panic::resume_unwind(payload);
    }
}

/// Each thread wakes at most two others, so that none spends long in the kernel before it starts work.
fn recruits(job: &Arc<Job>, workers: usize) -> impl Iterator<Item = impl FnOnce() + Send + 'static> {
    [workers.div_ceil(2), workers / 2].into_iter().filter(|&team| team > 0).map(|team| {
        let job = job.clone();
        move || lead(&job, team)
    })
}

fn lead(job: &Arc<Job>, team: usize) {
    if job.is_open() {
        // On a worker, this spawns into the worker's own pool.
        recruits(job, team - 1).for_each(rayon::spawn);
        job.join();
    }
    linger();
}

/// Keeps a worker awake for the launch that is likely to follow, which could not wait as long as waking takes.
fn linger() {
    thread_local!(static IS_LINGERING: Cell<bool> = const { Cell::new(false) });
    // The jobs that it finds run within this call.
    if IS_LINGERING.replace(true) {
        return;
    }
    let (mut since, lingering) = (Instant::now(), LINGERING.get());
    lingering.fetch_add(1, Ordering::Relaxed);
    while since.elapsed() < LINGER {
        if help() { since = Instant::now() } else { std::thread::yield_now() }
    }
    lingering.fetch_sub(1, Ordering::Relaxed);
    IS_LINGERING.set(false);
}
