//! Cuts a launch into chunks, and has threads run them.
//!
//! How long a launch will take is a guess. So one that may take any time is cut as finely as a long one, and its
//! threads take several chunks at once only while those turn out to be short.

use std::ops;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::trace;
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_passes::abi::Geometry;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::arguments::Arguments;
use super::call::{Caller, with_room_for};
use super::chunks::Chunks;
use super::range::{Part, Range};
use super::scratch::Scratch;
use super::shares::Shares;
use crate::inspect::records;
use crate::jit::{Contender, Source, Variant};
use crate::pool;
use crate::services::Sink;
use crate::tune::{Outcome, Samples};

/// A launch that ends sooner is over before a worker has woken.
pub(super) const WORTH_SHARING: Duration = Duration::from_micros(40);
/// The same for one that is awake already.
pub(super) const WORTH_SHARING_AWAKE: Duration = Duration::from_micros(10);
const SHORTEST_CHUNK: Duration = Duration::from_micros(8);
const CHUNKS_PER_THREAD: u64 = 32;
const BATCH_GROWTH: u64 = 8;
/// It bounds the list of gangs that bail out.
const MOST_GANGS_PER_CHUNK: u64 = 1 << 15;

pub(super) struct Job<'a> {
    pub source: Source<'a>,
    pub variant: &'a Variant,
    pub range: &'a Range,
    pub part: Part,
    pub sink: &'a Sink<'a>,
    pub arguments: &'a Arguments<'a>,
    /// With two, they take neighbouring chunks and are timed.
    pub contenders: &'a [Contender],
    pub threads: usize,
    pub expected: Duration,
    /// Whether workers are called at once.
    pub is_shared: bool,
    /// Whether it ends soon even if it takes longer than expected.
    pub is_bounded: bool,
}

impl Job<'_> {
    /// # Safety
    /// The arguments must be valid for the kernel, and the contenders made for this kind of launch.
    pub unsafe fn run(&self) -> Result<Outcome, LaunchError> {
        let sink = &raw const *self.sink as u64;
        let geometry = Geometry { local_size: self.part.local_size, sink, ..self.range.geometry };
        let mut launch = SmallVec::<[u64; 32]>::from_slice(&geometry.words());
        launch.extend_from_slice(&self.arguments.words);
        Running::new(self, &launch).run()
    }
}

/// A job's shared state. Only [`Job::run`] makes one, under its caller's promise.
struct Running<'a> {
    job: &'a Job<'a>,
    launch: &'a [u64],
    chunks: Chunks,
    /// The most chunks that a thread takes at once.
    longest_batch: u64,
    private_bytes: u64,
    list_bytes: u64,
    shares: Shares,
    /// In work-items.
    bailed_out: AtomicU64,
    left_over: AtomicU64,
    rest_nanos: AtomicU64,
    samples: Mutex<Samples>,
    failure: OnceLock<LaunchError>,
}

impl<'a> Running<'a> {
    fn new(job: &'a Job, launch: &'a [u64]) -> Self {
        let Part { tile, local_size, .. } = job.part;
        let routines = || job.contenders.iter().map(|contender| &contender.routine);
        let mut granules = [1; 3];
        for plan in routines().map(|routine| routine.plan).filter(|_| !job.range.by_groups) {
            let granule = &mut granules[usize::from(plan.dimension())];
            *granule = (*granule).max(plan.lanes().into());
        }
        let fewest_lanes =
            routines().filter(|routine| routine.may_bail_out).map(|routine| u64::from(routine.plan.lanes())).min();
        // Short chunks make a trial cheap to lose, but strips gain from tall ones.
        let wants_short_chunks =
            job.contenders.len() > 1 && job.contenders.iter().all(|contender| contender.strip.is_none());
        let per_thread = if wants_short_chunks { 2 * CHUNKS_PER_THREAD } else { CHUNKS_PER_THREAD };
        let (most, is_trial) = (per_thread * job.threads as u64, job.contenders.len() > 1);
        let fitting = match job.expected {
            long if job.is_shared => {
                (long.div_duration_f32(SHORTEST_CHUNK) as u64).clamp(if is_trial { 4 } else { 2 }, most)
            }
            _ if is_trial || !job.is_bounded => 4,
            _ => 1,
        };
        let fitting = fitting.max(fewest_lanes.map_or(1, |lanes| tile.volume() / lanes / MOST_GANGS_PER_CHUNK));
        let wanted = match job.threads as u64 {
            threads if threads == 1 || job.is_bounded => fitting,
            // A trial times single chunks.
            threads if is_trial => fitting.max(threads),
            _ => fitting.max(most),
        };
        // Work-items that wait for earlier ones need the boxes in the order of their ids.
        let granules = if job.range.waits { [granules[0], 1, 1] } else { granules };
        let chunks = Chunks::new(tile, granules, wanted);
        let longest_batch = if wanted == fitting || is_trial { 1 } else { chunks.count.div_ceil(fitting) };
        let most_gangs = fewest_lanes.map_or(0, |lanes| chunks.size.iter().product::<u64>() / lanes * longest_batch);
        let private_bytes = routines().map(|routine| routine.private_bytes(local_size)).max().unwrap_or(0);
        // Work-groups that may wait start in order, and a short launch is mostly one thread's.
        let is_shared = job.is_shared && !job.range.waits;
        let shares = Shares::new(chunks.count, if is_shared { job.threads } else { 1 });
        let (bailed_out, left_over, rest_nanos, samples, failure) = Default::default();
        Self {
            job,
            launch,
            chunks,
            longest_batch,
            private_bytes,
            list_bytes: most_gangs * size_of::<[u64; 3]>() as u64,
            shares,
            bailed_out,
            left_over,
            rest_nanos,
            samples,
            failure,
        }
    }

    fn run(self) -> Result<Outcome, LaunchError> {
        let (threads, work) = (self.job.threads.min(self.chunks.count as usize), || self.take_chunks(None));
        if threads == 1 {
            work();
        } else if self.job.is_shared {
            trace::span("shared", &self.job.source.kernel.name, || pool::run(threads, &work));
        } else {
            let begin = || {
                self.take_chunks(Some(Instant::now() + WORTH_SHARING));
                !self.shares.are_taken()
            };
            pool::run_alone_at_first(threads, &begin, &|| trace::span("shared", &self.job.source.kernel.name, work));
        }
        let outcome = Outcome {
            items: self.job.part.items(),
            bailed_out: self.bailed_out.into_inner(),
            left_over: self.left_over.into_inner(),
            rest_time: Duration::from_nanos(self.rest_nanos.into_inner()),
            comparison: self.samples.into_inner().comparison,
            ..Outcome::default()
        };
        self.failure.into_inner().map_or(Ok(outcome), Err)
    }

    fn take_chunks(&self, deadline: Option<Instant>) {
        let work = || {
            let _mode = KernelFloatMode::flushing(self.job.source.program.options().flush_denormals);
            let (_entry, mut counters) =
                (records::enter(&self.job.source.kernel.name), self.job.source.program.counters());
            let scratch = Scratch::new(self.job.arguments.local_bytes, self.private_bytes, self.list_bytes)?;
            let scratch = scratch.counting(counters.as_mut());
            let is_timed = self.longest_batch > 1 || deadline.is_some();
            let (mut length, mut started) = (1, is_timed.then(Instant::now));
            let mut claimant = self.shares.claimant(pool::seat());
            while let Some(batch) = claimant.claim(length, |first, most| self.chunks.in_box(first, most)) {
                self.run_batch(batch, &scratch)?;
                if let Some(started) = &mut started {
                    let now = Instant::now();
                    if deadline.is_some_and(|deadline| now > deadline) {
                        break;
                    }
                    let is_short = now - std::mem::replace(started, now) < SHORTEST_CHUNK;
                    length =
                        if is_short { (length * BATCH_GROWTH).min(self.longest_batch) } else { length.div_ceil(2) };
                }
            }
            Ok(())
        };
        let frame_bytes = self.job.contenders.iter().map(|contender| contender.routine.frame_bytes()).max();
        if let Err(error) = with_room_for(frame_bytes.unwrap_or(0), work) {
            self.shares.close();
            self.failure.get_or_init(|| error);
        }
    }

    fn run_batch(&self, batch: ops::Range<u64>, scratch: &Scratch) -> Result<(), LaunchError> {
        let (job, number, tile) = (self.job, batch.start, self.chunks.tile(batch));
        let winner = if job.contenders.len() > 1 { self.samples.lock().comparison.clear_winner() } else { Some(0) };
        let contender = &job.contenders[winner.unwrap_or_else(|| Samples::contender(number))];
        let started = winner.is_none().then(|| (Instant::now(), job.variant.general.has_routine()));
        let caller = Caller { job, contender, launch: self.launch, scratch };
        let along = usize::from(contender.routine.plan.dimension());
        let (mut start, width) = (tile.start[along], contender.strip.map_or(u64::MAX, u64::from));
        while start < tile.end[along] {
            let strip = tile.with(along, start, start.saturating_add(width).min(tile.end[along]));
            // SAFETY: `Job::run`'s caller vouches for the launch, and the scratch memory was sized for any batch.
            let left = unsafe { caller.run(strip) }?;
            if left.all > 0 {
                self.bailed_out.fetch_add(left.bailed_out, Relaxed);
                self.left_over.fetch_add(left.all, Relaxed);
                self.rest_nanos.fetch_add(left.time.as_nanos() as u64, Relaxed);
            }
            start = strip.end[along];
        }
        // A chunk that waited for the compiler says nothing of its code.
        if let Some((started, _)) = started.filter(|&(_, had_routine)| had_routine == job.variant.general.has_routine())
        {
            self.samples.lock().add(number, started.elapsed().as_nanos() as f32 / tile.volume() as f32);
        }
        Ok(())
    }
}
