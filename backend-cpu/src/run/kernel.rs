//! Runs a launch: in parts and rounds, each with the code that its [`Variant`] has by then.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use oxcl_frontend::backend::{Kernel, Launch, LaunchError, Length};
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_passes::{Constant, Inputs, Waiting};

use super::arguments::{Arguments, with_sizes};
use super::execute::{Job, WORTH_SHARING, WORTH_SHARING_AWAKE};
use super::range::{Part, Range, choose_local_size};
use super::stepwise;
use crate::family::{self, Family};
use crate::inspect::records;
use crate::jit::{Contenders, Demand, Lineup, LinkedProgram, Source, Variant};
use crate::pool;
use crate::services::Sink;
use crate::strategy::STRATEGY;
use crate::tune::Outcome;

/// Of a trial, and the least while code is being made. Each round ends with a wait for the last thread.
const TRIAL_ROUND: Duration = Duration::from_millis(6);
const SHORTEST_ROUND: Duration = Duration::from_micros(500);
/// A launch whose pace is only estimated is timed on one of this many shares first.
const PROBE_SHARES: u64 = 32;
/// With fewer pieces for each thread, the slower code of a trial would hold up the launch.
const PIECES_TO_COMPARE: u64 = 4;
const FEWEST_TO_TRIM: u64 = 4096;

pub struct CpuKernel {
    program: Arc<LinkedProgram>,
    index: usize,
}

impl CpuKernel {
    pub fn new(program: Arc<LinkedProgram>, index: usize) -> Arc<Self> {
        Arc::new(Self { program, index })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        self.program.source(self.index)
    }
}

/// A launch under way.
struct Run<'a> {
    source: Source<'a>,
    range: &'a Range,
    arguments: &'a Arguments<'a>,
    demand: &'a Demand<'a>,
    variant: Arc<Variant>,
    threads: usize,
    sink: Sink<'a>,
}

/// Work-items that run on the same code.
struct Round {
    part: Part,
    rest: Option<Part>,
    contenders: Contenders,
    /// On one thread.
    expected: Duration,
}

impl Run<'_> {
    /// Takes as much of the part as can run before its code may change, and waits for code only where that is faster.
    fn next_round(&self, whole: Part) -> Result<Round, LaunchError> {
        let (source, threads) = (self.source, self.threads as u32);
        loop {
            let Lineup { contenders, pace, wants_probe, coming } =
                self.variant.lineup(source, self.demand, whole.items())?;
            let time_of = |part: Part| Duration::from_nanos((pace * part.items() as f32) as u64);
            let length = match &coming {
                Some(coming) => Some(coming.remaining.max(SHORTEST_ROUND)),
                None => (contenders.len() > 1).then_some(TRIAL_ROUND),
            };
            let shares = length.map_or(0, |length| time_of(whole).div_duration_f32(length * threads) as u64);
            let (mut part, shares) = (
                whole,
                shares.max(if wants_probe && (source.needs.has_loops || time_of(whole) > SHORTEST_ROUND) {
                    PROBE_SHARES
                } else {
                    0
                }),
            );
            let fewest = u64::from(threads) * if contenders.len() > 1 { PIECES_TO_COMPARE } else { 1 };
            let lanes = contenders.first().map_or(0, |first| first.routine.plan.dimension()).into();
            let rest = if shares > 1 && !self.range.waits { part.split_off(shares, fewest, lanes) } else { None };
            let (expected, has_code) = (time_of(part), !contenders.is_empty());
            let lasts = expected / threads.min(part.pieces().clamp(1, threads.into()) as u32);
            match coming {
                // General code would take about as long to make as that which is coming.
                Some(coming) if !has_code || lasts.mul_f32(coming.gain) > coming.remaining => {
                    self.variant.wait_for(source, &coming);
                }
                _ if has_code => return Ok(Round { part, rest, contenders, expected }),
                _ => self.variant.make_general(source, self.demand, whole.items(), time_of(whole))?,
            }
        }
    }

    /// Without the work-items that would return at once, if it has enough for that to matter.
    fn active(&self, part: Part) -> Result<Option<Part>, LaunchError> {
        if part.items() < FEWEST_TO_TRIM && !STRATEGY.is_forced {
            return Ok(Some(part));
        }
        let mut ranges = self.variant.general.body(self.source)?.active_ids(self.demand.inputs);
        Ok(ranges.try_fold(part, |part, (dimension, ids)| part.within(dimension, ids)))
    }

    /// Gives false, with nothing run, if the code turns out to have work-items that wait for one another and the range
    /// does not provide for that.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self) -> Result<bool, LaunchError> {
        let Self { source, range, arguments, threads, .. } = *self;
        let mut has_begun = false;
        for whole in range.parts() {
            let mut left = self.active(whole)?;
            while let Some(whole) = left {
                let Round { part, rest, contenders, expected } = self.next_round(whole)?;
                let waits = || contenders.iter().any(|it| it.routine.body.waiting() != Waiting::Never);
                if !std::mem::replace(&mut has_begun, true) && !range.waits && waits() {
                    return Ok(false);
                }
                if records::is_profiled() {
                    contenders[0].routine.note_use(source, self.variant.rows, self.demand.inputs);
                }
                // Work-groups that wait for one another need every thread from the start, and short chunks.
                let expected = if range.waits { Duration::MAX } else { expected };
                let is_shared = expected >= WORTH_SHARING || expected >= WORTH_SHARING_AWAKE && pool::is_awake();
                let is_bounded = part.items() <= source.limits().most_short_items;
                let (variant, contenders, sink) = (&*self.variant, &contenders[..], &self.sink);
                let job = Job {
                    source,
                    variant,
                    range,
                    part,
                    arguments,
                    contenders,
                    sink,
                    threads,
                    expected,
                    is_shared,
                    is_bounded,
                };
                let started = Instant::now();
                // SAFETY: the caller vouches for the arguments, and the contenders were chosen for this launch.
                let outcome = unsafe { job.run() }?;
                self.record(&job, Outcome { ends_launch: rest.is_none(), ..outcome }, started.elapsed());
                left = rest;
            }
        }
        Ok(true)
    }

    fn record(&self, job: &Job, outcome: Outcome, elapsed: Duration) {
        // Counting each thread in full keeps a launch that sharing has made short from being run alone next.
        let was_shared = elapsed >= if job.is_shared { WORTH_SHARING_AWAKE / 2 } else { 8 * WORTH_SHARING };
        let time = elapsed * if was_shared { job.part.tile.volume().min(job.threads as u64) as u32 } else { 1 };
        let brief_items = WORTH_SHARING.div_duration_f32(time) * outcome.items as f32;
        self.source.code.most_brief_items.store(brief_items as u64, Relaxed);
        self.variant.record(self.source, job.contenders, Outcome { time, ..outcome });
    }
}

/// Runs one kernel, without those that belong to it.
///
/// # Safety
/// As for [`Kernel::launch`].
pub(crate) unsafe fn run_alone(source: Source, launch: &Launch, family: Option<&Family>) -> Result<(), LaunchError> {
    // The arithmetic of timing must neither trap nor leave flags on the client's thread.
    let (_mode, threads) = (KernelFloatMode::enter(), launch.threads);
    let (params, largest_group) = (&source.kernel.params, source.limits().largest_group);
    let given = with_sizes(params, launch.arguments)?;
    let mut arguments = Arguments::new(source, &given);
    family.into_iter().for_each(|family| family.keep(std::mem::take(&mut arguments.images)));
    let arguments = &arguments;
    if source.is_stepwise() {
        // A debugger can see the work-groups of any kernel.
        let mut needs = source.needs.clone();
        needs.sees_groups = true;
        let (range, sink) =
            (Range::new(&launch.range, &needs, arguments, threads, largest_group, false), Sink::new(family));
        // SAFETY: as the caller promises.
        let outcome = unsafe { stepwise::run(source, &range, arguments, &sink, threads) };
        sink.output.flush();
        return outcome.and_then(|()| sink.outcome(&source.kernel.name));
    }
    // Only the code for a launch can tell whether its work-items wait for one another, which changes their order.
    loop {
        let waits = source.code.waits.load(Relaxed);
        let range = &Range::new(&launch.range, source.needs, arguments, threads, largest_group, waits);
        let demand = &Demand {
            inputs: Inputs { geometry: &range.geometry, arguments: &arguments.words },
            argument: &|&Constant { param, word, .. }| arguments.bits(params, param, word),
            constants: &|| arguments.constants(params),
            can_compare: range.pieces() >= PIECES_TO_COMPARE * threads as u64,
        };
        let variant = source.variant(&range.specialisation(arguments), range.row_class(), demand)?;
        let run = Run { source, range, arguments, demand, variant, threads, sink: Sink::new(family) };
        // SAFETY: as the caller promises.
        let has_run = unsafe { run.run() };
        run.sink.output.flush();
        if has_run? {
            return run.sink.outcome(&source.kernel.name);
        }
        source.code.waits.store(true, Relaxed);
    }
}

impl Kernel for CpuKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        let source = self.source();
        if !source.has_family() {
            // SAFETY: as the caller promises.
            return unsafe { run_alone(source, launch, None) };
        }
        // SAFETY: the caller's promise covers what its kernel enqueues.
        family::launch(&self.program, self.index, launch, &|index, launch, family| unsafe {
            run_alone(self.program.source(index), launch, family)
        })
    }

    fn admit(&self, launch: &Launch) -> Result<Length, LaunchError> {
        let limits = self.source().limits();
        if let Some(refusal) = &limits.refusal {
            return Err(refusal.clone());
        }
        let params = &self.source().kernel.params;
        if params.len() > launch.arguments.len() {
            with_sizes(params, launch.arguments)?;
        }
        Ok(match launch.range.global.iter().fold(1_u64, |items, &size| items.saturating_mul(size as u64)) {
            _ if self.source().has_family() => Length::Long,
            items if items > self.source().code.most_brief_items.load(Relaxed) => Length::Long,
            items if items > limits.most_short_items => Length::LikelyBrief,
            _ => Length::Brief,
        })
    }

    fn has_output(&self) -> bool {
        let source = self.source();
        source.needs.has_printf || source.has_family()
    }

    fn abandon(&self) {
        oxcl_os::stdout::leave_stream();
    }

    fn max_work_group_size(&self) -> usize {
        self.source().limits().largest_group
    }

    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3] {
        let (global, largest) = (launch.range.global.map(|size| size as u64), self.source().limits().largest_group);
        choose_local_size(global, launch.threads as u64, largest as u64).map(|size| size as usize)
    }

    fn sub_group_size(&self, local: [usize; 3]) -> Option<usize> {
        let Source { kernel, needs, .. } = self.source();
        let most = if kernel.required_sub_group_size.is_some() { usize::MAX } else { local.iter().product() };
        Some(most.min(needs.sub_group_size.into()))
    }

    fn local_memory_size(&self) -> u64 {
        self.source().needs.local_bytes
    }

    fn private_memory_size(&self) -> u64 {
        self.source().needs.private_bytes
    }
}
