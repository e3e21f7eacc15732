//! What a thread keeps while it runs a launch's work-groups, and what it does at each access and barrier.

use std::ptr;

use oxcl_frontend::backend::Argument;
use oxcl_ir::{AtomicOp, SUB_GROUP_SIZE, Scope};
use oxcl_passes::check::{Action, Home, Site};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::memory::{Zeroed, is_mapped};
use super::order::{Grid, Order};
use super::report::{Fault, Reports, Spot, Tallies};
use super::spans::{Objects, Span, Stamps};
use super::{MODE, Mode, Subject, races};

/// `CLK_LOCAL_MEM_FENCE`. The other flags are for global memory and images.
const LOCAL_FENCE: u64 = 1;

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

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub site: u32,
    pub item: usize,
    pub origin: u64,
    pub address: u64,
    pub bytes: u64,
    pub frame: u64,
}

/// # Safety
/// The bytes must be readable.
#[inline(always)]
pub(super) unsafe fn bytes_at<'a>(address: u64, count: u64) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(address as *const u8, count as usize) }
}

/// The work-items that have reached the end of the kernel, or a barrier that is not complete.
#[derive(Default)]
struct Arrivals {
    count: usize,
    /// The first one, and its barrier.
    first: (usize, Option<u32>),
    has_diverged: bool,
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
    bad_read_count: u64,
    arrivals: Arrivals,
    is_strict: bool,
    _local_shadows: Vec<Zeroed>,
}

impl<'a> Worker<'a> {
    fn new(run: &'a Run<'a>) -> Self {
        let (mut spans, mut shadows) = ([&run.objects.spans[..], &[Span::default()]].concat(), Vec::new());
        for (span, object) in spans.iter_mut().zip(&run.subject.checked.objects).filter(|(span, _)| span.is_local) {
            // Both are relative to a start of zero until the object is placed.
            if let Some((mirror, (stamps, block))) =
                Zeroed::new(span.size, false).zip(Stamps::new(0, span.size, object.usage, |_| false))
            {
                (span.mirror_distance, span.stamps) = (mirror.address(), stamps);
                shadows.extend([mirror, block]);
            }
        }
        let (sites, order, is_strict) = (&run.subject.checked.sites, Order::new(&run.grid), *MODE == Mode::Strict);
        let (tallies, bad_reads, bad_read_count, arrivals) = Default::default();
        Self {
            run,
            sites,
            spans,
            order,
            tallies,
            bad_reads,
            bad_read_count,
            arrivals,
            is_strict,
            _local_shadows: shadows,
        }
    }

    pub fn begin(&mut self, group: [u64; 3]) {
        self.order.begin(group);
        self.bad_reads.clear();
        self.arrivals = Arrivals::default();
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
        clear_marks(span, self.run.subject.checked.objects[object].usage.granule);
    }

    /// The span in which an access may be carried out. `kind` is 1 for a write.
    #[inline(always)]
    fn admit(&mut self, access: Access, kind: usize) -> Option<usize> {
        let index = !access.origin as usize;
        match self.spans.get(index) {
            Some(span) if span.has_within(span.limits[kind], access.address, access.bytes) => Some(index),
            _ => self.admit_slowly(access, kind),
        }
    }

    #[inline(never)]
    fn admit_slowly(&mut self, access: Access, kind: usize) -> Option<usize> {
        let (Access { origin, address, bytes, .. }, checked) = (access, self.run.subject.checked);
        for (span, object) in self.spans.iter_mut().zip(&checked.objects) {
            if let Home::Private(Some(offset)) = object.home {
                (span.start, span.zero) = (access.frame + offset, access.frame + offset);
                span.mirror_distance = checked.frame.mirror_distance;
            }
        }
        let allows =
            |span: &Span| span.has_within(if span.is_private { span.size } else { span.limits[kind] }, address, bytes);
        let named = Some(!origin as usize).filter(|&index| index < checked.objects.len());
        let found = match named.filter(|&index| !self.spans[index].is_unbounded) {
            None if named.is_none()
                && let Some(index) = self.span_around(origin, allows) =>
            {
                Some(index)
            }
            None => self.span_around(address, allows),
            known => known,
        };
        let fault = match found.map(|index| (&self.spans[index], self.spot(index, address))) {
            Some((span, _)) if allows(span) => return found,
            Some((span, spot)) if span.has_within(span.size, address, bytes) => Fault::Forbidden(spot, kind),
            // The client's memory may follow an object at once.
            Some((span, spot)) if named == found || address - span.start != span.size || origin != address => {
                Fault::Outside(spot)
            }
            _ if is_mapped(address, bytes) => return Some(checked.objects.len()),
            _ => Fault::Nowhere(address),
        };
        self.report(access.site, access.item, fault);
        None
    }

    /// Objects may overlap or touch, so one that `suits` is preferred.
    pub fn span_around(&mut self, pointer: u64, suits: impl Fn(&Span) -> bool) -> Option<usize> {
        let mut around =
            (0..self.spans.len()).filter(|&index| self.spans[index].start != 0 && self.spans[index].is_around(pointer));
        around.clone().find(|&index| suits(&self.spans[index])).or(around.next()).or_else(|| {
            self.spans.push(self.run.objects.find(pointer)?);
            Some(self.spans.len() - 1)
        })
    }

    pub fn spot(&self, span: usize, address: u64) -> Spot {
        Spot { span, offset: address.wrapping_sub(self.spans[span].zero) as i64 }
    }

    #[inline(always)]
    fn report_race(&mut self, access: Access, span: usize, race: Option<races::Race>) {
        if let Some((stamp, address)) = race {
            self.report(access.site, access.item, Fault::Race(self.spot(span, address), stamp));
        }
    }

    /// Says whether more such reads can tell nothing new before a barrier.
    #[inline(always)]
    fn stamp_read(&mut self, access: Access, index: usize) -> bool {
        if self.spans[index].stamps.reads == 0 || self.order.is_blind {
            return false;
        }
        // SAFETY: the access has been admitted, and a span with stamps for reads has both kinds.
        let (race, is_settled) = unsafe { races::read(&self.order, self.sites, &self.spans[index], access) };
        self.report_race(access, index, race);
        is_settled
    }

    /// A refused read gives zeros.
    ///
    /// # Safety
    /// The frame must have room for the value and its mirror.
    #[inline(always)]
    pub unsafe fn read(&mut self, access: Access) {
        let (bytes, value) = (access.bytes as usize, access.frame as *mut u8);
        // SAFETY: as the caller promises; and an admitted access lies in its span, and so in that span's mirror.
        unsafe {
            ptr::write_bytes(value.add(bytes), !0, bytes);
            let Some(index) = self.admit(access, 0) else { return ptr::write_bytes(value, 0, bytes) };
            ptr::copy(access.address as *const u8, value, bytes);
            let is_settled = self.stamp_read(access, index);
            let span = &mut self.spans[index];
            if self.sites[access.site as usize].action == (Action::Read { is_volatile: true }) {
                self.order.acquire(access.item, span.is_local);
            }
            let mirror = access.address.wrapping_add(span.mirror_distance);
            if span.mirror_distance != 0 && bytes_at(mirror, access.bytes) != &INITIALISED[..bytes] {
                ptr::copy(mirror as *const u8, value.add(bytes), bytes);
                self.note_bad_read(access, index);
            } else if is_settled && span.marks != 0 {
                races::granules(span, access).for_each(|granule| *((span.marks + granule) as *mut u8) = !0);
                span.has_marks_set = true;
            }
        }
    }

    #[inline(never)]
    fn note_bad_read(&mut self, access: Access, span: usize) {
        self.bad_read_count += 1;
        self.bad_reads.insert((access.site, access.item), (self.bad_read_count, self.spot(span, access.address)));
    }

    /// # Safety
    /// The frame must hold the value and its mirror.
    #[inline(always)]
    pub unsafe fn write(&mut self, access: Access) {
        let Some(index) = self.admit(access, 1) else { return };
        let (bytes, known) = (access.bytes as usize, access.frame + access.bytes);
        // SAFETY: as the caller promises; and an admitted access lies in its span, and so in that span's mirror.
        unsafe {
            if bytes_at(known, access.bytes) != &INITIALISED[..bytes] {
                self.write_uninitialised(access, index);
            }
            let span = &self.spans[index];
            if span.mirror_distance != 0 {
                ptr::copy(known as *const u8, access.address.wrapping_add(span.mirror_distance) as *mut u8, bytes);
            }
            if span.stamps.writes == 0 || self.order.is_blind {
                return ptr::copy(access.frame as *const u8, access.address as *mut u8, bytes);
            }
            let race = races::write(&self.order, span, access, access.frame, self.is_strict);
            self.report_race(access, index, race);
        }
    }

    /// What has been reported counts as initialised, so that one fault does not breed others.
    ///
    /// # Safety
    /// As for `write`.
    #[inline(never)]
    unsafe fn write_uninitialised(&mut self, access: Access, index: usize) {
        let (span, known) = (&self.spans[index], access.frame + access.bytes);
        span.mirror.iter().for_each(|mirror| mirror.spoil(access.address));
        if let Action::Write { required } = self.sites[access.site as usize].action
            && !(span.is_local || span.is_private)
            // SAFETY: as the caller promises.
            && unsafe { bytes_at(known, required.into()) } != &INITIALISED[..required as usize]
        {
            self.report(access.site, access.item, Fault::Stored(self.spot(index, access.address)));
            // SAFETY: as the caller promises.
            unsafe { ptr::write_bytes(known as *mut u8, !0, access.bytes as usize) };
        }
    }

    /// Gives the address for the operation: the frame's, if it is refused.
    ///
    /// # Safety
    /// The frame must have room for the value.
    pub unsafe fn atomic(&mut self, access: Access, op: AtomicOp, is_result_used: bool) -> u64 {
        let Some(index) = self.admit(access, usize::from(op != AtomicOp::Load)) else {
            // SAFETY: as the caller promises.
            unsafe { ptr::write_bytes(access.frame as *mut u8, 0, access.bytes as usize) };
            return access.frame;
        };
        self.stamp_read(access, index);
        let Span { mirror_distance, is_local, .. } = self.spans[index];
        let mirror = access.address.wrapping_add(mirror_distance);
        // SAFETY: an admitted access lies in its span's mirror.
        if mirror_distance != 0 && unsafe { bytes_at(mirror, access.bytes) } != &INITIALISED[..access.bytes as usize] {
            if is_result_used || !matches!(op, AtomicOp::Store | AtomicOp::Exchange) {
                self.report(access.site, access.item, Fault::Updated(self.spot(index, access.address)));
            }
            // SAFETY: as above.
            unsafe { ptr::write_bytes(mirror as *mut u8, !0, access.bytes as usize) };
        }
        if op != AtomicOp::Load {
            self.order.release(access.item, is_local);
        }
        if is_result_used {
            self.order.acquire(access.item, is_local);
        }
        access.address
    }

    pub fn barrier(&mut self, site: u32, item: usize, flags: u64, lanes: u64) {
        let (fenced, action) =
            ([flags & !LOCAL_FENCE != 0, flags & LOCAL_FENCE != 0], self.sites[site as usize].action);
        if action == Action::Barrier(Scope::WorkGroup) {
            if self.arrive(item, Some(site)) {
                self.order.meet(None, fenced);
                self.spans.iter_mut().for_each(|span| clear_marks(span, span.stamps.granule));
            }
            return;
        }
        let (size, missing) = (usize::from(SUB_GROUP_SIZE), lanes.trailing_ones() as usize);
        let absent = item - item % size + missing;
        if action != Action::Exchange && missing < size && absent < self.order.items {
            self.report(site, item, Fault::Divergent(absent, None));
        }
        self.order.meet(Some(item), fenced);
    }

    /// At a barrier, or at the kernel's end. Says whether that makes the whole group.
    #[inline(always)]
    pub fn arrive(&mut self, item: usize, barrier: Option<u32>) -> bool {
        if self.arrivals.count == 0 {
            self.arrivals.first = (item, barrier);
        } else if self.arrivals.first.1 != barrier {
            self.diverge(item, barrier);
        }
        self.arrivals.count += 1;
        let is_whole = self.arrivals.count == self.order.items;
        if is_whole {
            self.arrivals.count = 0;
        }
        is_whole
    }

    /// The rest of the group's barriers and races would only follow from this.
    #[cold]
    fn diverge(&mut self, item: usize, barrier: Option<u32>) {
        self.order.is_blind = true;
        match (self.arrivals.first, barrier) {
            _ if std::mem::replace(&mut self.arrivals.has_diverged, true) => {}
            ((first, Some(site)), _) => self.report(site, first, Fault::Divergent(item, barrier)),
            ((first, None), Some(site)) => self.report(site, item, Fault::Divergent(first, None)),
            _ => {}
        }
    }
}

/// The mirror of the widest value.
const INITIALISED: [u8; 128] = [!0; 128];

fn clear_marks(span: &mut Span, granule: u8) {
    if std::mem::take(&mut span.has_marks_set) {
        // SAFETY: the object's gate has a mark for each granule.
        unsafe { ptr::write_bytes(span.marks as *mut u8, 0, (span.size >> granule) as usize) };
    }
}
