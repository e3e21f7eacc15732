//! The code for one kind of launch. It carries out the [`Tuner`]'s orders, and tells it what launches have shown.

use std::sync::Arc;
use std::time::{Duration, Instant};

use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_passes::abi::Geometry;
use oxcl_passes::{Body, Calls, Constant, Constants, Inputs, Specialisation};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::background::{Priority, Task};
use super::general::{General, Occasion};
use super::orders::{Made, Workpiece};
use super::{Routine, Source};
use crate::strategy::{STRATEGY, Tuning};
use crate::tune::{Baseline, Order, Outcome, Target, Tuner};

/// The usual time to make a first plan, over that of the estimate which leads to it.
const FIRST_PLAN_PER_ESTIMATE: u32 = 4;
/// The share of time that a first plan is taken to save before it has been estimated, if the general code has no lanes.
const GAIN_OVER_SCALAR: f32 = 0.75;

/// What a launch asks of its code.
pub(crate) struct Demand<'a> {
    pub inputs: Inputs<'a>,
    /// The bits that a part of an argument has.
    pub argument: &'a dyn Fn(&Constant) -> u64,
    /// All the parts that code may be made for.
    pub constants: &'a dyn Fn() -> Constants,
    /// Whether it has enough chunks to compare two pieces of code.
    pub can_compare: bool,
}

/// The code for the ends of rows, and for the gangs that bail out.
#[derive(Clone)]
pub(crate) enum Rest {
    General,
    Own(Arc<Routine>),
}

#[derive(Clone)]
pub(crate) struct Contender {
    pub routine: Arc<Routine>,
    pub rest: Rest,
    pub strip: Option<u32>,
}

/// With two, the second is on trial.
pub(crate) type Contenders = SmallVec<[Contender; 2]>;

/// How a launch stands.
pub(crate) struct Lineup {
    /// None if general code is yet to be made.
    pub contenders: Contenders,
    /// Nanoseconds for a work-item on one thread.
    pub pace: f32,
    /// Whether the pace is an estimate, and a better one could change the code.
    pub wants_probe: bool,
    pub coming: Option<Coming>,
}

/// Code that is being made.
pub(crate) struct Coming {
    pub remaining: Duration,
    /// The share of time that it may save.
    pub gain: f32,
    task: Task,
}

pub(crate) struct Variant {
    pub(super) known: Specialisation,
    /// The class of its rows' lengths.
    pub rows: [u16; 3],
    pub general: Arc<General>,
    state: Mutex<State>,
}

struct State {
    tuner: Tuner<Contender>,
    /// The arguments that every launch has had.
    steady: Constants,
    /// For any arguments, and for the steady ones.
    bodies: [Option<Arc<Body>>; 2],
    /// The task for the tuner's job in hand, and when that job was ordered.
    task: Option<(Task, Instant)>,
    /// Counts the jobs that have been called off. A result is wanted only if that has not changed.
    cancellations: u32,
    /// Of a self-check, for the next launch to report.
    failure: Option<LaunchError>,
    /// For an untimed tuner: whether anything has run since its last move.
    has_run: bool,
}

/// What a job needs of the launch that has ordered it.
struct Commission {
    geometry: Geometry,
    arguments: Vec<u64>,
    /// The work-items that it has left, if the job may go on to the next.
    ahead: Option<u64>,
    cancellations: u32,
}

impl Variant {
    pub(super) fn new(
        source: Source,
        known: Specialisation,
        rows: [u16; 3],
        general: Arc<General>,
        demand: &Demand,
    ) -> Result<Arc<Self>, LaunchError> {
        let body = general.body(source)?;
        let inlined =
            if body.callees().next().is_some() { source.needs.own_instructions(source.tuned_calls()) } else { 0 };
        let pace = Target::running_time(1000.0 * body.scalar_cost(Some(demand.inputs))).as_secs_f32() * 1e6;
        let items: f32 = demand.inputs.geometry.global_size.iter().map(|&size| size as f32).product();
        general.meet_launch(source, rows, known.local_size, Duration::from_nanos((pace * items) as u64));
        let lanes = general.ready(rows, known.local_size).map_or(1, |(routine, _)| routine.plan.lanes());
        let pace = if lanes > 1 { pace * (1.0 - GAIN_OVER_SCALAR) } else { pace };
        let estimate_price = Target::body_time((body.instructions() as u64).max(inlined) as f32);
        let tuner = match source.generator().filter(|_| source.tuned_calls() != Calls::All) {
            Some(_) => Tuner::new(STRATEGY.tuning, estimate_price, pace),
            None => Tuner::idle(pace),
        };
        let (steady, (bodies, task, cancellations, failure, has_run)) = ((demand.constants)(), Default::default());
        let state = Mutex::new(State { tuner, steady, bodies, task, cancellations, failure, has_run });
        Ok(Arc::new(Self { known, rows, general, state }))
    }

    #[inline]
    pub(super) fn is_for(&self, known: &Specialisation, rows: [u16; 3]) -> bool {
        self.rows == rows && self.known == *known
    }

    fn baseline(&self) -> Baseline {
        match self.general.ready(self.rows, self.known.local_size) {
            Some((routine, true)) => Baseline::General(routine.plan),
            _ => Baseline::Missing,
        }
    }

    /// The code for the next of these work-items. It may order better code, but never waits for it unless a setting says so.
    pub fn lineup(self: &Arc<Self>, source: Source, demand: &Demand, items: u64) -> Result<Lineup, LaunchError> {
        let mut state = self.state.lock();
        state.note_arguments(demand);
        if !state.tuner.is_done() {
            state = self.tune(source, demand, items, state)?;
        }
        let ready = || self.general.ready(self.rows, self.known.local_size);
        let general = || Some(Contender { routine: ready()?.0.clone(), rest: Rest::General, strip: None });
        let incumbent = state.tuner.best().map(|(_, best)| best.clone()).or_else(general);
        let coming = state.task.as_ref().zip(state.tuner.job_in_hand()).map(|((task, ordered), job)| {
            let (price, gain) = match (job.order, self.baseline()) {
                (Order::Compile(_), _) => (job.price, job.gain),
                (_, Baseline::General(plan)) if plan.lanes() > 1 => (job.price * FIRST_PLAN_PER_ESTIMATE, job.gain),
                _ => (job.price * FIRST_PLAN_PER_ESTIMATE, GAIN_OVER_SCALAR),
            };
            // What has overrun its estimate may go on for as long again.
            let elapsed = ordered.elapsed();
            Coming { remaining: price.saturating_sub(elapsed).max(elapsed / 2), gain, task: task.clone() }
        });
        Ok(Lineup {
            contenders: incumbent.into_iter().chain(state.tuner.challenger().cloned()).collect(),
            pace: state.tuner.pace(),
            wants_probe: state.tuner.wants_timing(),
            coming,
        })
    }

    fn tune<'a>(
        self: &'a Arc<Self>,
        source: Source,
        demand: &Demand,
        items: u64,
        mut state: MutexGuard<'a, State>,
    ) -> Result<MutexGuard<'a, State>, LaunchError> {
        let is_untimed = STRATEGY.tuning == Tuning::All;
        let must_move = is_untimed && std::mem::take(&mut state.has_run);
        if must_move {
            state.tuner.concede(false);
        }
        loop {
            let is_faster = state.tuner.best().is_none() && self.baseline() == Baseline::Missing;
            let is_settled = STRATEGY.is_forced || STRATEGY.tuning == Tuning::Off;
            if is_faster || !is_untimed && (is_settled || !demand.can_compare) {
                state.tuner.concede(true);
            }
            let is_forced = STRATEGY.is_forced && !is_untimed && state.tuner.awaits_first_plan();
            let must_wait = is_forced || must_move && state.tuner.challenger().is_none() && !state.tuner.is_done();
            let order = match (must_wait, is_untimed) {
                (true, _) => state.tuner.insist(),
                (false, true) => break,
                (false, false) => state.tuner.advance(items),
            };
            if order.is_some() {
                let Inputs { geometry, arguments } = demand.inputs;
                // A test must see each plan in its turn, so its task makes no more than one.
                let commission = Commission {
                    geometry: *geometry,
                    arguments: arguments.to_vec(),
                    ahead: (!must_wait).then_some(items),
                    cancellations: state.cancellations,
                };
                let variant = Arc::downgrade(self);
                let work = move |source: Source| _ = variant.upgrade().map(|variant| variant.work(source, &commission));
                state.task = Some((source.in_background(Priority::Wanted, work), Instant::now()));
            }
            let Some((task, _)) = state.task.clone().filter(|(task, _)| must_wait || task.is_stranded()) else { break };
            MutexGuard::unlocked(&mut state, || source.stalling(|| task.finish()));
            // Another thread's launch may have had other arguments.
            state.note_arguments(demand);
        }
        if must_move && !STRATEGY.always_compares {
            state.tuner.concede(false);
        }
        state.failure.take().map_or(Ok(state), Err)
    }

    pub fn wait_for(&self, source: Source, coming: &Coming) {
        source.stalling(|| coming.task.finish());
    }

    /// For these work-items, which would take this long on it.
    pub fn make_general(&self, source: Source, demand: &Demand, items: u64, time: Duration) -> Result<(), LaunchError> {
        let occasion = Occasion {
            rows: self.rows,
            local_size: self.known.local_size,
            inputs: demand.inputs,
            items,
            expected: time,
        };
        source.stalling(|| self.general.make_for(source, occasion))
    }

    /// `ran` are the launch's contenders, which another thread may have outdated.
    pub fn record(&self, source: Source, ran: &[Contender], outcome: Outcome) {
        let mut state = self.state.lock();
        state.has_run |= outcome.ends_launch;
        let is_same = |(a, b): (&Contender, &Contender)| Arc::ptr_eq(&a.routine, &b.routine) && a.strip == b.strip;
        let is_of_trial = ran.get(1).zip(state.tuner.challenger()).is_some_and(is_same);
        if !state.tuner.is_done() || outcome.left_over > 0 {
            state.tuner.note_general(self.general.plan());
        }
        if let Some(verdict) = state.tuner.ran(outcome, is_of_trial).filter(|_| log::enabled(Level::Info)) {
            let (name, change, plan, ratio) =
                (&source.kernel.name, verdict.made_by, verdict.choice.plan, verdict.ratio);
            log::write(format_args!("{name}: trial of {change:?} ({plan}) took {ratio:.2} of the time"));
        }
    }

    /// Does the job in hand, and any that are due after it.
    fn work(&self, source: Source, commission: &Commission) {
        let mut state = self.state.lock();
        while let Some(job) = state.tuner.job_in_hand().filter(|_| state.cancellations == commission.cancellations) {
            let mut workpiece =
                Workpiece { variant: self, source, steady: state.steady.clone(), bodies: state.bodies.clone() };
            let (started, best) = (Instant::now(), state.tuner.best().cloned());
            let work = || match job.order {
                Order::Estimate => {
                    workpiece.estimate(Inputs { geometry: &commission.geometry, arguments: &commission.arguments })
                }
                Order::Compile(choice) => workpiece.compile(choice, best).map(Made::Code),
            };
            let made = MutexGuard::unlocked(&mut state, || without_panic(|| source.compiling(work)));
            if state.cancellations != commission.cancellations {
                return;
            }
            let (baseline, has_constants) = (self.baseline(), !state.steady.is_empty());
            let is_current = workpiece.steady == state.steady;
            let [any, steady] = workpiece.bodies;
            state.bodies = [any, steady.filter(|_| is_current)];
            match made {
                Ok(Made::Prospects { prospects, is_specialised, knows_more }) => {
                    state.tuner.estimated(*prospects, is_specialised, knows_more, has_constants, baseline);
                }
                Ok(Made::Code(code)) => state.tuner.compiled(Some(code), started.elapsed()),
                // The best so far still runs, so code that cannot be made fails only a self-check.
                Err(error) => {
                    state.failure = STRATEGY.diagnostics.self_check.then_some(error);
                    state.tuner.compiled(None, started.elapsed());
                }
            }
            let goes_on = commission.ahead.and_then(|ahead| state.tuner.advance(ahead)).is_some();
            state.task = state.task.take().filter(|_| goes_on).map(|(task, _)| (task, Instant::now()));
        }
    }
}

impl State {
    #[inline]
    fn note_arguments(&mut self, demand: &Demand) {
        let holds = |constant: &Constant| (demand.argument)(constant) == constant.bits;
        if self.steady.iter().all(holds) {
            return;
        }
        self.steady.retain(|constant| holds(constant));
        self.bodies[1] = None;
        if self.tuner.arguments_changed(!self.steady.is_empty()) {
            (self.task, self.cancellations) = (None, self.cancellations + 1);
        }
    }
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, LaunchError>) -> Result<T, LaunchError> {
    let failure = || LaunchError("internal error in the optimiser".into());
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| Err(failure()))
}
