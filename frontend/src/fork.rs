//! Makes `fork()` happen between calls, so that the child finds no lock held and no value half made.
//!
//! A thread counts as inside the driver during a call, but for the times when it may be held up without end: in the
//! scheduler, which sees to its own state, and in the client's callbacks. A forking thread closes a gate, waits until
//! nobody is inside, and pauses the scheduler.
//!
//! Fork handlers that the client registered before ours run while the gate is closed. If one calls in, the gate opens
//! for that call. If one waits for a thread that stands at the gate, as for a lock, the gate opens after a while.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{process, ptr, thread};

use oxcl_os::clock;
use oxcl_os::thread::Crew;

use crate::scheduler::{self, Paused};

/// For calls to return. Builds and transfers end sooner.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long the gate stays closed once nobody is inside. `fork()` itself takes far less.
const LONGEST_CLOSURE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_micros(100);

/// Threads that share a cache line would slow one another's calls.
#[repr(align(128))]
struct Counter(AtomicUsize);

static INSIDE: [Counter; 32] = [const { Counter(AtomicUsize::new(0)) }; _];
static IS_CLOSED: AtomicBool = AtomicBool::new(false);
/// When the gate must open, or zero. The thread that clears it takes `PAUSED`.
static DEADLINE: AtomicU64 = AtomicU64::new(0);
static PAUSED: Mutex<Option<Paused>> = Mutex::new(None);
static DELAYS: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Inside,
    /// Between our fork handlers.
    Forking,
}

#[derive(Clone, Copy)]
struct Closure {
    process: u32,
    deadline: u64,
}

// They have no destructors, so they outlive the thread's other locals.
thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::Outside) };
    static PLACE_BEFORE_FORK: Cell<Place> = const { Cell::new(Place::Outside) };
    /// The last that this thread made.
    static CLOSURE: Cell<Closure> = const { Cell::new(Closure { process: 0, deadline: 0 }) };
}

/// Moves this thread, and says where it should go back to.
#[inline]
fn go(to: Place) -> Place {
    PLACE.with(|place| {
        let mut from = place.replace(to);
        if from == to {
            return from;
        }
        let hash = ptr::from_ref(place).addr().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let Counter(counter) = &INSIDE[hash % INSIDE.len()];
        match from {
            Place::Outside => {}
            Place::Inside => _ = counter.fetch_sub(1, Release),
            Place::Forking => from = leave_fork(),
        }
        match to {
            Place::Outside => {}
            Place::Inside => {
                counter.fetch_add(1, SeqCst);
                if IS_CLOSED.load(SeqCst) {
                    step_back(counter);
                }
            }
            Place::Forking => close_gate(),
        }
        from
    })
}

/// Leaves again until the gate is open.
#[cold]
fn step_back(counter: &AtomicUsize) {
    while IS_CLOSED.load(SeqCst) {
        counter.fetch_sub(1, Release);
        wait_at_gate();
        counter.fetch_add(1, SeqCst);
    }
}

/// Puts the thread back where it was when dropped.
pub struct Visit(Place);

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        go(self.0);
    }
}

/// The caller must hold no lock.
#[inline]
pub fn enter() -> Visit {
    Visit(go(Place::Inside))
}

/// `body` must hold no lock when it ends.
#[inline]
pub(crate) fn outside<T>(body: impl FnOnce() -> T) -> T {
    let _visit = Visit(go(Place::Outside));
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

/// A value that the child of a `fork()` makes anew, since its parent's may be locked or may name threads.
/// None is ever freed.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>, PhantomData<T>);

impl<T: Default + Sync> PerProcess<T> {
    #[expect(clippy::new_without_default, reason = "it is only for statics")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    pub fn get(&'static self) -> &'static T {
        let generation = GENERATION.load(Relaxed);
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: what has been published is never freed.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|(made_in, _)| *made_in == generation) {
                return value;
            }
            let fresh = Box::into_raw(Box::new((generation, T::default())));
            if self.0.compare_exchange(current, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: it was never shared.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

/// Whether no thread is in a call or runs a command, so that none holds a lock.
pub(crate) fn is_quiet() -> bool {
    INSIDE.iter().all(|Counter(counter)| counter.load(SeqCst) == 0)
        && scheduler::try_pause().is_some_and(|scheduler| !scheduler.is_running_commands())
}

/// To be called once, before any thread can be inside.
pub extern "C" fn install_handlers() {
    oxcl_os::process::at_fork(before, after, after_in_child);
}

extern "C" fn before() {
    PLACE_BEFORE_FORK.set(go(Place::Forking));
}

extern "C" fn after() {
    go(PLACE_BEFORE_FORK.get());
}

extern "C" fn after_in_child() {
    // In a namespace of its own, a child can have its parent's id.
    CLOSURE.set(Closure { process: 0, ..CLOSURE.get() });
    after();
}

fn paused() -> MutexGuard<'static, Option<Paused>> {
    PAUSED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() && started.elapsed() < PATIENCE {
        thread::sleep(POLL);
    }
}

#[cold]
fn close_gate() {
    while IS_CLOSED.swap(true, SeqCst) {
        wait_at_gate();
    }
    wait_until(|| INSIDE.iter().all(|Counter(counter)| counter.load(SeqCst) == 0));
    let scheduler = scheduler::pause();
    wait_until(|| DELAYS.load(SeqCst) == 0);
    if scheduler.has_commands() {
        // Threads that wait for a command cannot watch the deadline. Without this one, they may wait for longer.
        let _ = Crew::default().spawn("oxcl-fork", wait_at_gate);
    }
    *paused() = Some(scheduler);
    let deadline = clock::now() + LONGEST_CLOSURE.as_nanos() as u64;
    CLOSURE.set(Closure { process: process::id(), deadline });
    DEADLINE.store(deadline, Release);
}

#[cold]
fn wait_at_gate() {
    while IS_CLOSED.load(SeqCst) {
        match DEADLINE.load(Relaxed) {
            deadline @ 1.. if clock::now() > deadline => open_gate(deadline),
            _ => thread::sleep(POLL),
        }
    }
}

/// Ends the closure with this deadline, unless another thread has.
fn open_gate(deadline: u64) {
    if DEADLINE.compare_exchange(deadline, 0, Acquire, Relaxed).is_ok() {
        let scheduler = paused().take();
        scheduler.into_iter().for_each(Paused::resume);
        IS_CLOSED.store(false, SeqCst);
    }
}

/// Says where a call from a client's handler should leave the thread. In the parent, the fork may be yet to come.
#[cold]
fn leave_fork() -> Place {
    let Closure { process, deadline } = CLOSURE.get();
    if process == process::id() {
        open_gate(deadline);
        return Place::Forking;
    }
    GENERATION.fetch_add(1, Relaxed);
    INSIDE.iter().map(|Counter(counter)| counter).chain([&DELAYS]).for_each(|counter| counter.store(0, Relaxed));
    let scheduler = if DEADLINE.swap(0, Acquire) == 0 { scheduler::try_pause() } else { paused().take() };
    scheduler.into_iter().for_each(Paused::resume_alone);
    IS_CLOSED.store(false, SeqCst);
    Place::Outside
}
