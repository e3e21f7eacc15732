//! Code for any arguments, local size and length of rows. Launches start on it, and it runs what their gangs leave over.

use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_passes::{Body, Inputs, Plan, Specialisation};
use parking_lot::Mutex;

use super::{Routine, Source};
use crate::strategy::STRATEGY;
use crate::tune::{Prospects, Target};

/// Past this many instructions the wide generator compiles sooner than Cranelift, and its code is faster too.
const LARGEST_QUICK: usize = 2000;
/// What code is planned for before any launch: rows of the whole range, and of a work-group.
const TYPICAL_ROWS: [u16; 3] = [256, 256, 1];
const TYPICAL_GROUP_ROWS: [u16; 3] = [16, 1, 1];
const SHORT_ROW: u16 = 32;

/// Of the last new kind of launch. A program that is written for CPUs gives all its kernels few work-items.
static LAST_ROW: AtomicU16 = AtomicU16::new(0);

/// Made once, by whoever needs it first. A failure is not kept, since memory may be short only for now.
struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Lazy<T> {
    fn new() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }

    fn get_or(&self, make: impl FnOnce() -> Result<T, LaunchError>) -> Result<&T, LaunchError> {
        let _turn = self.value.get().is_none().then(|| self.making.lock());
        self.value.get().map_or_else(|| make().map(|value| self.value.get_or_init(|| value)), Ok)
    }
}

/// The launch that needs the code.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    pub rows: [u16; 3],
    pub local_size: Option<[u32; 3]>,
    pub inputs: Inputs<'a>,
    pub items: u64,
    /// On the scalar path.
    pub expected: Duration,
}

pub(crate) struct General {
    known: Specialisation,
    /// Whether the body drops the dimensions that the kernel never asks about.
    is_guessed: bool,
    /// Whether a launch has come, and will see to what it needs.
    is_launched: AtomicBool,
    body: Lazy<Arc<Body>>,
    /// For any launch.
    routine: Lazy<Arc<Routine>>,
    /// Gangs without masks, for the launches whose rows they fit.
    wide: Lazy<Option<Arc<Routine>>>,
    /// Stands in for `routine` in launches that end sooner than that would be made.
    quick: Lazy<Arc<Routine>>,
}

impl General {
    pub fn new(source: Source, known: &Specialisation, is_guessed: bool) -> Arc<Self> {
        let local_size = known.local_size.filter(|&size| Some(size) == source.kernel.required_group_size);
        let known = Specialisation { local_size, calls: source.general_calls(), ..known.clone() };
        let (is_launched, body, routine, wide, quick) =
            (false.into(), Lazy::new(), Lazy::new(), Lazy::new(), Lazy::new());
        Arc::new(Self { known, is_guessed, is_launched, body, routine, wide, quick })
    }

    /// The answer may change to no once it has a body.
    pub fn serves(&self, source: Source, launch: &Specialisation) -> bool {
        let dimensions = self.body.value.get().map_or(self.known.dimensions, |body| body.known().dimensions);
        let fits = if source.needs.counts_dimensions { u8::eq } else { u8::le };
        fits(&launch.dimensions, &dimensions) && self.known.holds_for(launch)
    }

    pub fn has_body(&self) -> bool {
        self.body.value.get().is_some()
    }

    pub fn body(&self, source: Source) -> Result<&Arc<Body>, LaunchError> {
        let make =
            || source.body(self.known.clone()).map(|it| if self.is_guessed { it.in_fewest_dimensions() } else { it });
        self.body.get_or(|| source.compiling(make).map(Arc::new))
    }

    pub fn has_routine(&self) -> bool {
        self.routine.value.get().is_some()
    }

    /// The plan of the code for any launch.
    pub fn plan(&self) -> Option<Plan> {
        self.routine.value.get().map(|routine| routine.plan)
    }

    /// The best code that it has for a launch with such rows and work-groups, and whether that was made with care.
    #[inline]
    pub fn ready(&self, rows: [u16; 3], local_size: Option<[u32; 3]>) -> Option<(&Arc<Routine>, bool)> {
        let fits = |wide: &&Arc<Routine>| self.fits(wide.plan.lanes(), wide.plan.dimension(), rows, local_size);
        let careful = self.wide.value.get().and_then(Option::as_ref).filter(fits).or(self.routine.value.get());
        careful.map(|routine| (routine, true)).or(self.quick.value.get().map(|quick| (quick, false)))
    }

    /// Work-groups that run one by one have no code for the ends of their rows.
    fn fits(&self, lanes: u16, dimension: u8, rows: [u16; 3], local_size: Option<[u32; 3]>) -> bool {
        let divides = local_size.map(|size| size[usize::from(dimension)].is_multiple_of(lanes.into()));
        match self.known.by_groups {
            true => divides == Some(true),
            false => divides != Some(false) && rows[usize::from(dimension)] >= 4 * lanes,
        }
    }

    /// Says that a launch has come. If that is long and gangs for it are likely to be on their way, waits for them.
    pub fn meet_launch(&self, source: Source, rows: [u16; 3], local_size: Option<[u32; 3]>, expected: Duration) {
        self.is_launched.store(true, Relaxed);
        LAST_ROW.store(if self.known.by_groups { 0 } else { rows[0] }, Relaxed);
        let Some(generator) = source.generator() else { return };
        let is_likely = self.fits(Target::of(generator).costs.lanes, 0, rows, local_size);
        if self.wide.making.is_locked() && is_likely && expected > self.price(generator) / 4 {
            source.stalling(|| drop(self.wide.making.lock()));
        }
    }

    /// Makes what a usual launch will start on. Says whether that is likely to leave work-items to other code.
    pub fn compile_ahead(&self, source: Source, generator: Generator) -> Result<bool, LaunchError> {
        if self.is_launched.load(Relaxed) {
            return Ok(false);
        }
        let mut plan_for_any = None;
        let compile = |plan| source.routine(self.body(source)?, plan, generator);
        let wide = self.wide.get_or(|| {
            let body = self.body(source)?;
            source.compiling(|| {
                let prospects = self.prospects(source, body, generator, None);
                plan_for_any = Some(prospects.general(None));
                prospects.wide(None).map(compile).transpose()
            })
        })?;
        if let (None, Some(plan)) = (wide, plan_for_any) {
            self.routine.get_or(|| source.compiling(|| compile(plan)))?;
        }
        Ok(wide.as_ref().is_some_and(|wide| wide.may_bail_out && wide.body.has_bounds()))
    }

    fn prospects(&self, source: Source, body: &Body, generator: Generator, occasion: Option<Occasion>) -> Prospects {
        let typical = match (self.known.by_groups, self.known.local_size) {
            (false, _) if let few @ 1..SHORT_ROW = LAST_ROW.load(Relaxed) => [few, few, 1],
            (false, _) => TYPICAL_ROWS,
            (true, None) => TYPICAL_GROUP_ROWS,
            (true, Some(size)) => size.map(|length| 1 << length.clamp(1, 256).ilog2()),
        };
        let planner = source.planner(body.known(), occasion.map_or(typical, |it| it.rows), generator);
        Prospects::of(body, planner.with_whole_rows(), occasion.map(|it| it.inputs))
    }

    /// About what it takes to make its code, with a body at hand.
    fn price(&self, generator: Generator) -> Duration {
        Target::of(generator).compile_time(self.body.value.get().map_or(0, |body| body.instructions()) as f32)
    }

    /// Makes code that [`Self::ready`] will give for this launch: that which makes compiling and running end soonest.
    pub(super) fn make_for(&self, source: Source, occasion: Occasion) -> Result<(), LaunchError> {
        let (body, needs) = (self.body(source)?, source.needs);
        let Some(generator) = source.generator().filter(|_| !STRATEGY.is_forced && !needs.has_sub_groups) else {
            return self.routine(source, Some(occasion)).map(drop);
        };
        let price = self.price(generator);
        if occasion.expected < price && !needs.has_loops && body.instructions() <= LARGEST_QUICK {
            let compile = || Routine::compile(source, body.clone(), Plan::SCALAR, Generator::Cranelift, Effort::Quick);
            return self.quick.get_or(|| source.compiling(compile)).map(drop);
        }
        source.compiling(|| {
            // For the shortest launches, even the estimates would take too long.
            let prospects =
                (occasion.expected > price / 4).then(|| self.prospects(source, body, generator, Some(occasion)));
            let items = Some(occasion.items as f32);
            let fits = |plan: &Plan| self.fits(plan.lanes(), plan.dimension(), occasion.rows, occasion.local_size);
            if let Some(plan) = prospects.and_then(|prospects| prospects.wide(items)).filter(fits) {
                self.wide.get_or(|| source.routine(body, plan, generator).map(Some))?;
            }
            if !matches!(self.ready(occasion.rows, occasion.local_size), Some((_, true))) {
                let plan = prospects.map_or(Plan::SCALAR, |prospects| prospects.general(items));
                self.routine.get_or(|| source.routine(body, plan, generator))?;
            }
            Ok(())
        })
    }

    pub(super) fn routine(&self, source: Source, occasion: Option<Occasion>) -> Result<&Arc<Routine>, LaunchError> {
        let body = self.body(source)?;
        let compile = || {
            let Some(generator) = source.generator() else {
                let generator = STRATEGY.wide.filter(|_| source.program.options.is_checked);
                let generator = generator.unwrap_or(Generator::Cranelift);
                return Routine::compile(source, body.clone(), Plan::SCALAR, generator, Effort::Quick);
            };
            source.routine(body, self.prospects(source, body, generator, occasion).general(None), generator)
        };
        self.routine.get_or(|| source.compiling(compile))
    }

    /// For the work-items that a launch's gangs have left over.
    pub fn for_rest(&self, source: Source) -> Result<&Arc<Routine>, LaunchError> {
        self.routine.value.get().map_or_else(|| source.stalling(|| self.routine(source, None)), Ok)
    }
}
