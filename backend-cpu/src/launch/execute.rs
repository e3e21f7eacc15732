//! Cuts a launch into chunks, and hands them to threads through a counter.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use oxcl_frontend::backend::LaunchError;
use oxcl_passes::abi::Geometry;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::arguments::Arguments;
use super::float_mode::KernelFloatMode;
use super::race::{Laps, Race};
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
/// It bounds the list of steps that give up.
const MOST_STEPS_PER_CHUNK: u64 = 1 << 15;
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
}

pub(super) struct Outcome {
    /// In work-items.
    pub given_up: u64,
    pub race: Race,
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
    private_bytes: u64,
    list_bytes: u64,
    next: AtomicU64,
    given_up: AtomicU64,
    laps: Mutex<Laps>,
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
            routines().filter(|routine| routine.may_give_up).map(|routine| u64::from(routine.plan.lanes)).min();
        // Short chunks make a race cheap to lose, but strips gain from tall ones.
        let is_sprint = job.contenders.len() > 1 && job.contenders.iter().all(|contender| contender.strip.is_none());
        let per_thread = if is_sprint { 4 * CHUNKS_PER_THREAD } else { CHUNKS_PER_THREAD };
        let wanted = match job.expected {
            long if long >= WORTH_SHARING => {
                ((long.as_nanos() / SHORTEST_CHUNK.as_nanos()) as u64).min(per_thread * job.threads as u64)
            }
            // A loop may take longer than last time, which the first chunk will show.
            _ if job.source.needs.has_loops || job.contenders.len() > 1 => 4,
            _ => 1,
        };
        let chunks = Chunks::new(
            tile,
            granules,
            wanted.max(fewest_lanes.map_or(1, |lanes| tile.volume() / lanes / MOST_STEPS_PER_CHUNK)),
        );
        let most_steps = fewest_lanes.map_or(0, |lanes| chunks.size.iter().product::<u64>() / lanes);
        let private_bytes = routines().map(|routine| routine.private_bytes(local_size)).max().unwrap_or(0);
        let (next, given_up, laps, failure) = Default::default();
        Self {
            job,
            launch,
            chunks,
            private_bytes,
            list_bytes: most_steps * size_of::<[u64; 3]>() as u64,
            next,
            given_up,
            laps,
            failure,
        }
    }

    fn run(self) -> Result<Outcome, LaunchError> {
        if self.job.expected < WORTH_SHARING {
            self.take_chunks((self.chunks.count > 1).then(|| Instant::now() + WORTH_SHARING));
        }
        let left = self.chunks.count.saturating_sub(self.next.load(Relaxed));
        if left > 0 {
            pool::run(self.job.threads.min(left as usize), &|| self.take_chunks(None));
        }
        self.failure
            .into_inner()
            .map_or(Ok(Outcome { given_up: self.given_up.into_inner(), race: self.laps.into_inner().race }), Err)
    }

    fn take_chunks(&self, deadline: Option<Instant>) {
        let work = || {
            let _mode = KernelFloatMode::flushing(self.job.source.program.options.flush_denormals);
            let scratch = Scratch::new(self.job.arguments.local_bytes, self.private_bytes, self.list_bytes)?;
            loop {
                let number = self.next.fetch_add(1, Relaxed);
                if number < self.chunks.count {
                    self.run_chunk(number, &scratch)?;
                }
                if number + 1 >= self.chunks.count || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Ok(());
                }
            }
        };
        let frame_bytes = self.job.contenders.iter().map(|contender| contender.routine.frame_bytes()).max();
        if let Err(error) = with_room_for(frame_bytes.unwrap_or(0), work) {
            self.next.fetch_max(self.chunks.count, Relaxed);
            self.failure.get_or_init(|| error);
        }
    }

    fn run_chunk(&self, number: u64, scratch: &Scratch) -> Result<(), LaunchError> {
        let (contenders, tile) = (self.job.contenders, self.chunks.tile(number));
        let is_racing = contenders.len() > 1 && !self.laps.lock().race.is_hopeless();
        let Contender { routine, strip, .. } = &contenders[if is_racing { Laps::runner(number) } else { 0 }];
        let has_general = || routine.general.as_ref().is_some_and(|general| general.is_compiled());
        let started = is_racing.then(|| (Instant::now(), has_general()));
        let along = usize::from(routine.plan.dimension);
        let (mut start, width) = (tile.start[along], strip.map_or(u64::MAX, u64::from));
        while start < tile.end[along] {
            let strip = tile.with(along, start, start.saturating_add(width).min(tile.end[along]));
            // SAFETY: `Job::run`'s caller vouches for the launch, and the scratch memory was sized for any chunk.
            let given_up = unsafe { routine.run(self.job.source, self.launch, scratch, strip) }?;
            if given_up > 0 {
                self.given_up.fetch_add(given_up * u64::from(routine.plan.lanes), Relaxed);
            }
            start = strip.end[along];
        }
        // A chunk that waited for the compiler says nothing of its code.
        if let Some((started, _)) = started.filter(|&(_, had_general)| had_general == has_general()) {
            self.laps.lock().add(number, started.elapsed().as_nanos() as f32 / tile.volume() as f32);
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

    fn tile(&self, mut number: u64) -> Tile {
        (0..3).filter(|&d| self.counts[d] > 1).fold(self.whole, |tile, d| {
            let start = tile.start[d] + number % self.counts[d] * self.size[d];
            number /= self.counts[d];
            tile.with(d, start, (start + self.size[d]).min(tile.end[d]))
        })
    }
}
