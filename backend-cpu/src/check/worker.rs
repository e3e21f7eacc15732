//! What a thread keeps while it runs a launch's work-groups.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use oxcl_check::Site;
use oxcl_frontend::backend::Argument;
use oxcl_frontend::check::{Mode, mode};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Subject;
use super::async_copies::AsyncCopies;
use super::barriers::Arrivals;
use super::memory::Zeroed;
use super::order::{Grid, Order};
use super::report::{Reports, Spot, Tallies};
use super::spans::{Objects, Span, Stamps};

/// What the threads of a launch share.
pub(super) struct Run<'a> {
    pub subject: Subject<'a>,
    pub grid: Grid,
    pub objects: Objects,
    pub reports: Reports,
}

/// A launch's workers, each with the address of the local memory that it serves.
pub(super) struct Crew<'a> {
    run: &'a Run<'a>,
    workers: Mutex<FxHashMap<u64, Box<Worker<'a>>>>,
}

impl<'a> Crew<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self { run, workers: Mutex::default() }
    }

    pub fn as_argument(&self) -> Argument {
        Argument::buffer(ptr::from_ref(self).expose_provenance(), 0)
    }

    /// One thread at a time has a piece of local memory, and so the worker.
    pub fn worker(&self, local: u64) -> *mut Worker<'a> {
        &raw mut **self.workers.lock().entry(local).or_insert_with(|| Box::new(Worker::new(self.run)))
    }

    pub fn tallies(self) -> impl Iterator<Item = Tallies> {
        self.workers.into_inner().into_values().map(|worker| worker.tallies)
    }
}

/// Workers are written at every barrier, so each has cache lines of its own.
#[repr(align(128))]
pub(super) struct Worker<'a> {
    pub run: &'a Run<'a>,
    pub sites: &'a [Site],
    /// The pass's objects, then one for memory that is no object, then those found since.
    pub spans: Vec<Span>,
    pub order: Order<'a>,
    pub tallies: Tallies,
    /// By site and work-item, the last read of uninitialised bytes in this group, and its number among such reads.
    pub bad_reads: FxHashMap<(u32, usize), (u64, Spot)>,
    pub bad_read_count: u64,
    pub arrivals: Arrivals,
    pub copies: AsyncCopies,
    /// The last call of each subroutine.
    pub entered: FxHashMap<u32, u32>,
    pub is_strict: bool,
    _local_shadows: Vec<Zeroed>,
}

impl<'a> Worker<'a> {
    fn new(run: &'a Run<'a>) -> Self {
        let (mut spans, mut shadows) = ([&run.objects.spans[..], &[Span::default()]].concat(), Vec::new());
        for (span, object) in spans.iter_mut().zip(&run.subject.checked.objects).filter(|(span, _)| span.is_local) {
            span.stamps.granule = object.usage.granule;
            // Both are relative to a start of zero until the object is placed.
            if let Some((mirror, (stamps, block))) =
                Zeroed::new(span.size, false).zip(Stamps::new(0, span.size, object.usage, |_| false))
            {
                (span.mirror_distance, span.stamps) = (mirror.address(), stamps);
                shadows.extend([mirror, block]);
            } else {
                run.objects.lacks_memory.store(true, Relaxed);
            }
        }
        let (sites, order, is_strict) = (&run.subject.checked.sites, Order::new(&run.grid), mode() == Mode::Strict);
        let (tallies, bad_reads, bad_read_count, arrivals, copies, entered) = Default::default();
        Self {
            run,
            sites,
            spans,
            order,
            tallies,
            bad_reads,
            bad_read_count,
            arrivals,
            copies,
            entered,
            is_strict,
            _local_shadows: shadows,
        }
    }

    pub fn begin(&mut self, group: [u64; 3]) {
        self.order.begin(group);
        self.bad_reads.clear();
        self.arrivals = Arrivals::default();
        self.forget_copies();
    }

    pub fn place(&mut self, object: usize, address: u64, marks: u64) {
        let span = &mut self.spans[object];
        if span.mirror_distance != 0 {
            let mirror = span.start.wrapping_add(span.mirror_distance);
            // SAFETY: the mirror is this worker's, and has the object's size.
            unsafe { ptr::write_bytes(mirror as *mut u8, 0, span.size as usize) };
            span.mirror_distance = mirror.wrapping_sub(address);
        }
        (span.start, span.zero, span.stamps.base, span.marks) = (address, address, address, marks);
        span.has_marks_set = marks != 0;
        span.clear_marks();
    }
}
