//! Makes `fork()` happen between calls, so that the child finds no lock held and no value half made.
//!
//! A thread counts as inside the driver during a call, but for the times when it may be held up without end: in the
//! scheduler, which sees to its own state, and in the client's callbacks.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::scheduler;

/// Builds and transfers end sooner. A launch that was thought to be brief may not.
const PATIENCE: Duration = Duration::from_secs(30);

/// Threads that share a cache line would slow one another's calls.
#[repr(align(128))]
struct Counter(AtomicUsize);

static INSIDE: [Counter; 32] = [const { Counter(AtomicUsize::new(0)) }; _];
static IS_CLOSED: AtomicBool = AtomicBool::new(false);
/// Held from before a `fork()` until after it.
static GATE: Mutex<()> = Mutex::new(());
static DELAYS: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicU32 = AtomicU32::new(0);

struct Fork {
    gate: MutexGuard<'static, ()>,
    scheduler: scheduler::Paused,
    was_inside: bool,
}

// They have no destructors, so they outlive the thread's other locals.
thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    static FORK: Cell<Option<ManuallyDrop<Fork>>> = const { Cell::new(None) };
}

/// Moves this thread in or out, and says where it was.
#[inline]
fn set_inside(is_inside: bool) -> bool {
    IS_INSIDE.with(|flag| {
        if flag.replace(is_inside) == is_inside {
            return is_inside;
        }
        let place = std::ptr::from_ref(flag).addr().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let Counter(counter) = &INSIDE[place % INSIDE.len()];
        if is_inside {
            counter.fetch_add(1, SeqCst);
            if IS_CLOSED.load(SeqCst) {
                wait_for_fork(counter);
            }
        } else {
            counter.fetch_sub(1, Release);
        }
        !is_inside
    })
}

#[cold]
fn wait_for_fork(counter: &AtomicUsize) {
    counter.fetch_sub(1, Release);
    let _open = GATE.lock();
    counter.fetch_add(1, SeqCst);
}

/// Puts the thread back where it was when dropped.
pub struct Visit(bool);

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        set_inside(self.0);
    }
}

/// The caller must hold no lock.
#[inline]
pub fn enter() -> Visit {
    Visit(set_inside(true))
}

/// `body` must hold no lock when it ends.
#[inline]
pub(crate) fn outside<T>(body: impl FnOnce() -> T) -> T {
    let _visit = Visit(set_inside(false));
    body()
}

/// Keeps `fork()` from giving up on a running command, while that holds a lock for long.
pub struct Delay(());

impl Delay {
    pub fn begin() -> Self {
        DELAYS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        DELAYS.fetch_sub(1, Release);
    }
}

/// How many forks lie between the process that loaded the driver and this one.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// To be called once, before any thread can be inside.
pub extern "C" fn install_handlers() {
    // SAFETY: the handlers are safe functions, and the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(after_in_parent), Some(after_in_child)) };
}

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
}

extern "C" fn before() {
    let was_inside = set_inside(false);
    let gate = GATE.lock().unwrap_or_else(PoisonError::into_inner);
    IS_CLOSED.store(true, SeqCst);
    wait_until(|| INSIDE.iter().all(|Counter(counter)| counter.load(SeqCst) == 0));
    let scheduler = scheduler::pause();
    wait_until(|| DELAYS.load(SeqCst) == 0);
    // The client's own handlers may call in, and must not stop at the gate.
    IS_INSIDE.set(true);
    FORK.set(Some(ManuallyDrop::new(Fork { gate, scheduler, was_inside })));
}

extern "C" fn after_in_parent() {
    after(scheduler::Paused::resume);
}

extern "C" fn after_in_child() {
    GENERATION.fetch_add(1, Relaxed);
    INSIDE.iter().map(|Counter(counter)| counter).chain([&DELAYS]).for_each(|counter| counter.store(0, Relaxed));
    after(scheduler::Paused::resume_alone);
}

fn after(resume: fn(scheduler::Paused)) {
    let Some(Fork { gate, scheduler, was_inside }) = FORK.take().map(ManuallyDrop::into_inner) else { return };
    resume(scheduler);
    IS_CLOSED.store(false, SeqCst);
    drop(gate);
    IS_INSIDE.set(false);
    set_inside(was_inside);
}
