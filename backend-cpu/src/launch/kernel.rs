//! Chooses the code for each launch: quick scalar code at first, and tuned code once there is work to repay it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::{Kernel, Launch, LaunchError};
use oxcl_passes::{Body, Needs, Plan, Specialisation};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::LinkedProgram;
use super::arguments::Arguments;
use super::execute::{Job, WORTH_SHARING};
use super::range::{Range, choose_local_size};
use super::routine::{Routine, Source};
use super::tuning::{Contender, Tuner};

/// After this many, a new local size gets code that serves all sizes.
const MOST_LOCAL_SIZES: usize = 12;
/// After this many, the oldest is dropped.
const MOST_VARIANTS: usize = 48;
/// Running and compiling both take time by the instruction, so the work-items alone say whether vectorising pays.
const ITEMS_WORTH_VECTORISING: u64 = 16 << 10;
/// How many times the work of straight code a loop is taken to be, before it has been timed.
const LOOP_FACTOR: u64 = 128;

/// The code for one kind of launch.
struct Variant {
    known: Specialisation,
    body: Arc<Body>,
    quick: Option<Contender>,
    /// What is left of the time that `quick` may run before better code is made.
    allowance: Duration,
    /// By the lengths of rows.
    tuners: Vec<([u16; 3], Tuner)>,
}

/// All that is known of one kernel.
pub(super) struct Variants {
    needs: Needs,
    variants: Mutex<Vec<Variant>>,
    /// The bits of an `f32`: the last launch's nanoseconds for a work-item on one thread. Zero before the first.
    pace: AtomicU32,
}

pub struct CpuKernel {
    program: Arc<LinkedProgram>,
    index: usize,
}

impl CpuKernel {
    pub(super) fn new(program: Arc<LinkedProgram>, index: usize) -> Self {
        Self { program, index }
    }

    fn shared(&self) -> &Variants {
        self.program.kernels[self.index].get_or_init(|| Variants {
            needs: Needs::of(&self.program.for_passes(), &self.program.module.kernels[self.index].function),
            variants: Mutex::default(),
            pace: AtomicU32::new(0),
        })
    }

    pub(super) fn source(&self) -> Source<'_> {
        Source { program: &self.program, kernel: &self.program.module.kernels[self.index], needs: &self.shared().needs }
    }

    /// On one thread.
    fn measured_time(&self, items: u64) -> Option<Duration> {
        let pace = f32::from_bits(self.shared().pace.load(Relaxed));
        (pace > 0.0).then(|| Duration::from_nanos((pace * items as f32) as u64))
    }

    fn contenders(
        &self,
        known: &mut Specialisation,
        range: &Range,
        arguments: &Arguments,
        work: u64,
    ) -> Result<SmallVec<[Contender; 2]>, LaunchError> {
        let source = self.source();
        let mut variants = self.shared().variants.lock();
        let find =
            |variants: &[Variant], known: &Specialisation| variants.iter().rposition(|variant| variant.known == *known);
        let mut found = find(&variants, known);
        if found.is_none()
            && variants.iter().filter(|variant| variant.known.local_size != known.local_size).count()
                >= MOST_LOCAL_SIZES
        {
            known.local_size = None;
            found = find(&variants, known);
        }
        let variant = match found {
            Some(index) => &mut variants[index],
            None => {
                let body = Arc::new(source.compiling(|| source.body(known.clone()))?);
                if variants.len() == MOST_VARIANTS {
                    variants.remove(0);
                }
                variants.push_mut(Variant {
                    known: known.clone(),
                    body,
                    quick: None,
                    allowance: Duration::MAX,
                    tuners: Vec::new(),
                })
            }
        };
        let rows = range.row_class();
        if let Some((_, tuner)) = variant.tuners.iter_mut().find(|(tuned, _)| *tuned == rows) {
            return Ok(tuner.contenders(source, arguments));
        }
        let is_worthwhile = source.must_vectorise() || work >= ITEMS_WORTH_VECTORISING || variant.allowance.is_zero();
        if let Some(generator) = source.generator().filter(|_| is_worthwhile) {
            let tuner =
                source.compiling(|| Tuner::new(source, known, variant.body.clone(), rows, generator, arguments))?;
            return Ok(variant.tuners.push_mut((rows, tuner)).1.contenders(source, arguments));
        }
        if variant.quick.is_none() {
            let (started, body) = (Instant::now(), variant.body.clone());
            let compile = || Routine::compile(source, body, Plan::SCALAR, None, Generator::Cranelift, Effort::Quick);
            variant.quick = Some(source.compiling(compile)?.into());
            variant.allowance = 2 * started.elapsed();
        }
        Ok(variant.quick.iter().cloned().collect())
    }
}

impl Kernel for CpuKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        let (source, threads) = (self.source(), launch.threads);
        let arguments = Arguments::new(&source.kernel.params, launch.arguments, source.needs.local_bytes);
        let range = Range::new(&launch.range, source.needs, &arguments, threads);
        let (items, mut known) = (range.items(), range.specialisation(&arguments));
        let work = items.saturating_mul(if source.needs.has_loops { LOOP_FACTOR } else { 1 });
        let contenders = self.contenders(&mut known, &range, &arguments, work)?;
        let guess = || Duration::from_nanos(work.saturating_mul(source.needs.instructions) / 16);
        let expected = self.measured_time(items).unwrap_or_else(guess);
        let started = Instant::now();
        // SAFETY: the caller vouches for the arguments, and the contenders were chosen for this launch.
        let outcome = unsafe {
            Job { source, range: &range, arguments: &arguments, contenders: &contenders, threads, expected }.run()
        }?;
        let time = started.elapsed();
        // Counting each thread in full keeps a launch that sharing has made short from being run alone next.
        let helpers = if expected >= WORTH_SHARING && time >= WORTH_SHARING / 2 { threads } else { 1 };
        let pace = time.as_nanos().max(1) as f32 * helpers as f32 / items as f32;
        self.shared().pace.store(pace.to_bits(), Relaxed);
        if let Some(variant) = self.shared().variants.lock().iter_mut().rfind(|variant| variant.known == known) {
            match variant.tuners.iter_mut().find(|(tuned, _)| *tuned == range.row_class()) {
                Some((_, tuner)) => tuner.record(&source.kernel.name, &contenders, outcome, items, time),
                None => variant.allowance = variant.allowance.saturating_sub(time),
            }
        }
        Ok(())
    }

    fn is_brief(&self, launch: &Launch) -> bool {
        let items = launch.range.global.iter().fold(1_u64, |items, &size| items.saturating_mul(size as u64));
        self.measured_time(items).is_some_and(|time| time < WORTH_SHARING)
    }

    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3] {
        choose_local_size(launch.range.global.map(|size| size as u64), launch.threads as u64).map(|size| size as usize)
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
