//! Cuts a launch into chunks, and hands them to threads through a counter.
//!
//! How long a launch will take is a guess. So one that may take any time is cut as finely as a long one, and its
//! threads take several chunks at once only while those turn out to be short.

use std::ops;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use oxcl_frontend::backend::LaunchError;
use oxcl_passes::abi::Geometry;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::arguments::Arguments;
use super::comparison::{Comparison, Samples};
use super::float_mode::KernelFloatMode;
use super::range::{Part, Range, Tile};
use super::routine::{Source, on_large_stack};
use super::scratch::Scratch;
use super::tuning::Contender;
use crate::pool;
use crate::printf::Sink;

/// A launch that ends sooner is over before a worker has woken.
pub(super) const WORTH_SHARING: Duration = Duration::from_micros(40);
const SHORTEST_CHUNK: Duration = Duration::from_micros(8);
const CHUNKS_PER_THREAD: u64 = 16;
const BATCH_GROWTH: u64 = 8;
/// It bounds the list of gangs that bail out.
const MOST_GANGS_PER_CHUNK: u64 = 1 << 15;
const FRAME_ON_ANY_STACK: u32 = 64 << 10;

pub(super) struct Job<'a> {
    pub source: Source<'a>,
    pub range: &'a Range,
    pub part: Part,
    pub sink: &'a Sink,
    pub arguments: &'a Arguments<'a>,
    /// With two, they take neighbouring chunks and are timed.
    pub contenders: &'a [Contender],
    pub threads: usize,
    pub expected: Duration,
    /// Whether it ends soon even if it takes longer than expected.
    pub is_bounded: bool,
}

pub(super) struct Outcome {
    /// In work-items.
    pub bailed_out: u64,
    pub comparison: Comparison,
}

pub(super) fn with_room_for(
    frame_bytes: u32,
    work: impl FnOnce() -> Result<(), LaunchError> + Send,
) -> Result<(), LaunchError> {
    if frame_bytes <= FRAME_ON_ANY_STACK { work() } else { on_large_stack(frame_bytes as usize, work) }
}

impl Job<'_> {
    /// # Safety
    /// The arguments must be valid for the kernel, and the contenders made for this kind of launch.
    pub unsafe fn run(&self) -> Result<Outcome, LaunchError> {
        let printf_sink = &raw const *self.sink as u64;
        let geometry = Geometry { local_size: self.part.local_size, printf_sink, ..self.range.geometry };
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
    next: AtomicU64,
    bailed_out: AtomicU64,
    samples: Mutex<Samples>,
    failure: OnceLock<LaunchError>,
}

impl<'a> Running<'a> {
    fn new(job: &'a Job, launch: &'a [u64]) -> Self {
        let Part { tile, local_size, .. } = job.part;
        let routines = || job.contenders.iter().map(|contender| &contender.routine);
        let mut granules = [1; 3];
        for plan in routines().map(|routine| routine.plan).filter(|_| !job.range.by_groups) {
            granules[usize::from(plan.dimension)] = granules[usize::from(plan.dimension)].max(plan.lanes.into());
        }
        let fewest_lanes =
            routines().filter(|routine| routine.may_bail_out).map(|routine| u64::from(routine.plan.lanes)).min();
        // Short chunks make a trial cheap to lose, but strips gain from tall ones.
        let wants_short_chunks =
            job.contenders.len() > 1 && job.contenders.iter().all(|contender| contender.strip.is_none());
        let per_thread = if wants_short_chunks { 4 * CHUNKS_PER_THREAD } else { CHUNKS_PER_THREAD };
        let (most, is_trial) = (per_thread * job.threads as u64, job.contenders.len() > 1);
        let fitting = match job.expected {
            long if long >= WORTH_SHARING => ((long.as_nanos() / SHORTEST_CHUNK.as_nanos()) as u64).min(most),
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
        let chunks = Chunks::new(tile, granules, wanted);
        let longest_batch = if wanted == fitting || is_trial { 1 } else { chunks.count.div_ceil(fitting) };
        let most_gangs = fewest_lanes.map_or(0, |lanes| chunks.size.iter().product::<u64>() / lanes * longest_batch);
        let private_bytes = routines().map(|routine| routine.private_bytes(local_size)).max().unwrap_or(0);
        let (next, bailed_out, samples, failure) = Default::default();
        Self {
            job,
            launch,
            chunks,
            longest_batch,
            private_bytes,
            list_bytes: most_gangs * size_of::<[u64; 3]>() as u64,
            next,
            bailed_out,
            samples,
            failure,
        }
    }

    fn run(self) -> Result<Outcome, LaunchError> {
        let (threads, work) = (self.job.threads.min(self.chunks.count as usize), || self.take_chunks(None));
        if self.job.expected >= WORTH_SHARING || self.chunks.count == 1 {
            pool::run(threads, &work);
        } else {
            let begin = || {
                self.take_chunks(Some(Instant::now() + WORTH_SHARING));
                self.next.load(Relaxed) < self.chunks.count
            };
            pool::run_alone_at_first(threads, &begin, &work);
        }
        self.failure.into_inner().map_or(
            Ok(Outcome { bailed_out: self.bailed_out.into_inner(), comparison: self.samples.into_inner().comparison }),
            Err,
        )
    }

    fn take_chunks(&self, deadline: Option<Instant>) {
        let work = || {
            let _mode = KernelFloatMode::flushing(self.job.source.program.options.flush_denormals);
            let scratch = Scratch::new(self.job.arguments.local_bytes, self.private_bytes, self.list_bytes)?;
            let is_timed = self.longest_batch > 1 || deadline.is_some();
            let (mut length, mut started) = (1, is_timed.then(Instant::now));
            while let Some(batch) = self.claim(length) {
                self.run_batch(batch.clone(), &scratch)?;
                if batch.end == self.chunks.count {
                    break;
                }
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
            self.next.fetch_max(self.chunks.count, Relaxed);
            self.failure.get_or_init(|| error);
        }
    }

    /// Takes the next chunks, up to this many.
    fn claim(&self, length: u64) -> Option<ops::Range<u64>> {
        // Among many threads, an addition is far cheaper than an exchange that may fail.
        if length == 1 {
            let first = self.next.fetch_add(1, Relaxed);
            return (first < self.chunks.count).then(|| first..first + 1);
        }
        let end = |first: u64| first + self.chunks.in_box(first, length);
        let first = self.next.fetch_update(Relaxed, Relaxed, |first| (first < self.chunks.count).then(|| end(first)));
        first.ok().map(|first| first..end(first))
    }

    fn run_batch(&self, batch: ops::Range<u64>, scratch: &Scratch) -> Result<(), LaunchError> {
        let (contenders, number, tile) = (self.job.contenders, batch.start, self.chunks.tile(batch));
        let is_comparing = contenders.len() > 1 && !self.samples.lock().comparison.is_hopeless();
        let Contender { routine, strip, .. } = &contenders[if is_comparing { Samples::contender(number) } else { 0 }];
        let has_general = || routine.general.as_ref().is_some_and(|general| general.is_compiled());
        let started = is_comparing.then(|| (Instant::now(), has_general()));
        let along = usize::from(routine.plan.dimension);
        let (mut start, width) = (tile.start[along], strip.map_or(u64::MAX, u64::from));
        while start < tile.end[along] {
            let strip = tile.with(along, start, start.saturating_add(width).min(tile.end[along]));
            // SAFETY: `Job::run`'s caller vouches for the launch, and the scratch memory was sized for any batch.
            let bailed_out = unsafe { routine.run(self.job.source, self.launch, scratch, strip) }?;
            if bailed_out > 0 {
                self.bailed_out.fetch_add(bailed_out * u64::from(routine.plan.lanes), Relaxed);
            }
            start = strip.end[along];
        }
        // A chunk that waited for the compiler says nothing of its code.
        if let Some((started, _)) = started.filter(|&(_, had_general)| had_general == has_general()) {
            self.samples.lock().add(number, started.elapsed().as_nanos() as f32 / tile.volume() as f32);
        }
        Ok(())
    }
}

/// A grid of equal boxes, cut across the last dimensions first so that each is contiguous in memory.
struct Chunks {
    whole: Tile,
    size: [u64; 3],
    counts: [u64; 3],
    count: u64,
}

impl Chunks {
    fn new(whole: Tile, granules: [u64; 3], mut wanted: u64) -> Self {
        let (mut size, mut counts) = ([0, 1, 2].map(|d| whole.extent(d)), [1; 3]);
        for d in (0..3).rev() {
            if wanted > 1 {
                size[d] = size[d].div_ceil(wanted).next_multiple_of(granules[d]);
                counts[d] = whole.extent(d).div_ceil(size[d]);
                wanted /= counts[d];
            }
        }
        Self { whole, size, counts, count: counts.iter().product() }
    }

    /// How many chunks from this one on form a box, up to `most`: a part of a row, whole rows, or whole slices.
    fn in_box(&self, mut number: u64, most: u64) -> u64 {
        let mut unit = 1;
        for count in self.counts.into_iter().filter(|&count| count > 1) {
            let units = (most / unit).min(count - number % count);
            if units < count {
                return units * unit;
            }
            (number, unit) = (number / count, unit * count);
        }
        unit
    }

    /// Of chunks that form a box.
    fn tile(&self, batch: ops::Range<u64>) -> Tile {
        let (mut number, mut length) = (batch.start, batch.end - batch.start);
        (0..3).filter(|&d| self.counts[d] > 1).fold(self.whole, |tile, d| {
            let start = tile.start[d] + number % self.counts[d] * self.size[d];
            let extent = self.size[d].saturating_mul(length).min(tile.end[d] - start);
            (number, length) = (number / self.counts[d], length.div_ceil(self.counts[d]));
            tile.with(d, start, start + extent)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_any_length_cover_a_box_once() {
        for (extents, granules) in [([100, 1, 1], [8, 1, 1]), ([37, 5, 1], [16, 1, 1]), ([9, 7, 3], [1, 4, 1])] {
            let whole = Tile { start: extents.map(|extent| u64::MAX - extent), end: [u64::MAX; 3] };
            for (wanted, length) in (1..70).flat_map(|wanted| [1, 3, 8, 25, 100].map(|length| (wanted, length))) {
                let (chunks, mut first, mut ids) = (Chunks::new(whole, granules, wanted), 0, Vec::new());
                while first < chunks.count {
                    let after = first + chunks.in_box(first, length);
                    let Tile { start, end } = chunks.tile(first..after);
                    for (y, z) in (start[1]..end[1]).flat_map(|y| (start[2]..end[2]).map(move |z| (y, z))) {
                        ids.extend((start[0]..end[0]).map(|x| [x, y, z]));
                    }
                    first = after;
                }
                assert!(ids.iter().all(|id| (0..3).all(|d| id[d] >= whole.start[d])));
                assert_eq!(ids.len() as u64, whole.volume());
                assert_eq!(ids.iter().collect::<std::collections::BTreeSet<_>>().len(), ids.len());
            }
        }
    }
}
