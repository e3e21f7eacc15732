//! Runs a launch: in parts and rounds, each with the code that its [variant](super::variant) has by then.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use oxcl_frontend::backend::{Kernel, Launch, LaunchError, Length};
use oxcl_passes::{Needs, Specialisation, Waiting};
use parking_lot::Mutex;

use super::LinkedProgram;
use super::arguments::{Arguments, with_sizes};
use super::execute::{Job, Outcome, WORTH_SHARING};
use super::float_mode::KernelFloatMode;
use super::limits::Limits;
use super::range::{Range, choose_local_size};
use super::routine::Source;
use super::tuning::Contenders;
use super::variant::{Variant, find_or_add};
use crate::printf::Sink;

/// How many times the work of straight code a loop is taken to be, before it has been timed.
const LOOP_FACTOR: u64 = 128;

const ROUND: Duration = Duration::from_millis(20);
const MOST_ROUNDS: u128 = 32;

/// All that is known of one kernel.
pub(super) struct Variants {
    needs: Needs,
    limits: OnceLock<Limits>,
    variants: Mutex<Vec<Variant>>,
    /// The bits of an `f32`: the last launch's nanoseconds for a work-item on one thread. Zero before the first.
    pace: AtomicU32,
    /// How many work-items end before a worker could wake, at that pace. An enqueue then needs no floating point.
    most_brief_items: AtomicU64,
    /// Whether any of its code has had a loop that may wait for another work-item.
    waits: AtomicBool,
}

pub struct CpuKernel {
    program: Arc<LinkedProgram>,
    index: usize,
}

impl CpuKernel {
    pub(super) fn new(program: Arc<LinkedProgram>, index: usize) -> Self {
        Self { program, index }
    }

    #[inline]
    fn shared(&self) -> &Variants {
        let function = &self.program.module.kernels[self.index].function;
        self.program.kernels[self.index].get_or_init(|| Variants {
            needs: Needs::of(&self.program.for_passes(), function),
            limits: OnceLock::new(),
            variants: Mutex::default(),
            pace: AtomicU32::new(0),
            most_brief_items: AtomicU64::new(0),
            waits: AtomicBool::new(false),
        })
    }

    pub(super) fn source(&self) -> Source<'_> {
        Source { program: &self.program, kernel: &self.program.module.kernels[self.index], needs: &self.shared().needs }
    }

    fn limits(&self) -> &Limits {
        self.shared().limits.get_or_init(|| Limits::of(self.source()))
    }

    /// Only the code for a launch can tell whether its work-items wait for one another, which changes their order.
    fn range(&self, launch: &Launch, arguments: &Arguments) -> Result<Range, LaunchError> {
        let (Variants { needs, waits, .. }, largest_group) = (self.shared(), self.limits().largest_group);
        let range_if = |waits| Range::new(&launch.range, needs, arguments, launch.threads, largest_group, waits);
        let range = range_if(waits.load(Relaxed));
        if needs.may_wait() && !range.waits {
            let (contenders, _) = self.contenders(&mut range.specialisation(arguments), &range, arguments)?;
            if contenders.iter().any(|contender| contender.routine.body.waiting() != Waiting::Never) {
                waits.store(true, Relaxed);
                return Ok(range_if(true));
            }
        }
        Ok(range)
    }

    /// Settles `known`, and gives the code for it and whether that may still change.
    fn contenders(
        &self,
        known: &mut Specialisation,
        range: &Range,
        arguments: &Arguments,
    ) -> Result<(Contenders, bool), LaunchError> {
        let source = self.source();
        let mut variants = self.shared().variants.lock();
        let variant = find_or_add(&mut variants, known);
        // A few work-items with loops and a large buffer are likely to walk all of it.
        let elements = if source.needs.has_loops { arguments.largest_object as u64 / 16 } else { 0 };
        variant.contenders(source, range, arguments, self.work(range.items()).max(elements))
    }

    /// In runs of straight code, before anything has been timed.
    fn work(&self, items: u64) -> u64 {
        items.saturating_mul(if self.shared().needs.has_loops { LOOP_FACTOR } else { 1 })
    }

    /// On one thread.
    fn expected_time(&self, items: u64) -> Duration {
        Duration::from_nanos(match f32::from_bits(self.shared().pace.load(Relaxed)) {
            0.0 => self.work(items).saturating_mul(self.shared().needs.instructions) / 16,
            pace => (pace * items as f32) as u64,
        })
    }

    fn record(&self, job: &Job, known: &Specialisation, outcome: Outcome, time: Duration) {
        // Counting each thread in full keeps a launch that sharing has made short from being run alone next.
        let helpers = if job.expected >= WORTH_SHARING && time >= WORTH_SHARING / 2 { job.threads } else { 1 };
        let pace = (time.as_nanos() as u64).max(1) as f32 * helpers as f32 / job.part.items() as f32;
        self.shared().pace.store(pace.to_bits(), Relaxed);
        self.shared().most_brief_items.store((WORTH_SHARING.as_nanos() as f32 / pace) as u64, Relaxed);
        if let Some(variant) = self.shared().variants.lock().iter_mut().rfind(|variant| variant.known == *known) {
            variant.record(job, outcome, time);
        }
    }
}

impl Kernel for CpuKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        // The arithmetic of timing must neither trap nor leave flags on the client's thread.
        let _mode = KernelFloatMode::enter();
        let (source, threads, sink) = (self.source(), launch.threads, Sink::default());
        let given = with_sizes(&source.kernel.params, launch.arguments)?;
        let arguments = &Arguments::new(source, &given);
        let (range, most_short_items) = (&self.range(launch, arguments)?, self.limits().most_short_items);
        let mut known = range.specialisation(arguments);
        let result = range.parts().try_for_each(|whole| {
            let mut rest = Some(whole);
            while let Some(mut part) = rest.take() {
                let (contenders, is_searching) = self.contenders(&mut known, range, arguments)?;
                // A long launch runs in rounds, so that it gains from its own trials.
                if is_searching
                    && !range.waits
                    && let rounds @ 2.. =
                        self.expected_time(part.items()).as_nanos() / (ROUND.as_nanos() * threads as u128)
                {
                    rest = part.split_off(rounds.min(MOST_ROUNDS) as u64, threads as u64);
                }
                // Work-groups that wait for one another need every thread from the start, and short chunks.
                let expected = self.expected_time(part.items()).max(if range.waits { ROUND } else { Duration::ZERO });
                let (contenders, sink, is_bounded) = (&contenders[..], &sink, part.items() <= most_short_items);
                let job = Job { source, range, part, arguments, contenders, sink, threads, expected, is_bounded };
                let started = Instant::now();
                // SAFETY: the caller vouches for the arguments, and the contenders were chosen for this launch.
                let outcome = unsafe { job.run() }?;
                self.record(&job, &known, outcome, started.elapsed());
            }
            Ok(())
        });
        sink.flush();
        result
    }

    fn admit(&self, launch: &Launch) -> Result<Length, LaunchError> {
        let limits = self.limits();
        if let Some(refusal) = &limits.refusal {
            return Err(refusal.clone());
        }
        let params = &self.program.module.kernels[self.index].params;
        if params.len() > launch.arguments.len() {
            with_sizes(params, launch.arguments)?;
        }
        Ok(match launch.range.global.iter().fold(1_u64, |items, &size| items.saturating_mul(size as u64)) {
            items if items > self.shared().most_brief_items.load(Relaxed) => Length::Long,
            items if items > limits.most_short_items => Length::LikelyBrief,
            _ => Length::Brief,
        })
    }

    fn has_output(&self) -> bool {
        self.shared().needs.has_printf
    }

    fn abandon(&self) {
        crate::printf::leave_stream();
    }

    fn max_work_group_size(&self) -> usize {
        self.limits().largest_group
    }

    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3] {
        let (global, largest) = (launch.range.global.map(|size| size as u64), self.limits().largest_group);
        choose_local_size(global, launch.threads as u64, largest as u64).map(|size| size as usize)
    }

    fn sub_group_size(&self, local: [usize; 3]) -> Option<usize> {
        Some(local.iter().product::<usize>().min(oxcl_ir::SUB_GROUP_SIZE.into()))
    }

    fn local_memory_size(&self) -> u64 {
        self.shared().needs.local_bytes
    }

    fn private_memory_size(&self) -> u64 {
        self.shared().needs.private_bytes
    }
}
