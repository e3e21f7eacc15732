//! Finds the fastest code for a kernel that keeps running.
//!
//! All plans give the same results, so a challenger can be [compared](super::comparison) with the best one in real launches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_ir::SUB_GROUP_SIZE;
use oxcl_passes::{Body, Constant, Constants, Plan, Specialisation, Waiting};
use smallvec::SmallVec;

use super::agenda::{Agenda, Move};
use super::arguments::Arguments;
use super::comparison::Comparison;
use super::execute::Outcome;
use super::plan::{FirstPlan, Planner};
use super::routine::{General, Routine, Source};
use super::settings::{SETTINGS, Tuning};

/// A challenger is compiled once the kernel has run this many times as long as all compiling for it will have taken.
const RUN_PER_COMPILE: u32 = 3;
/// A trial that gets too few pairs in this many launches is dropped.
const LONGEST_TRIAL: u32 = 64;
/// A challenger's time over the incumbent's, below which it wins, and below which it gets a second trial.
const WINNING: f32 = 0.97;
const NARROW_LOSS: f32 = 1.25;
const MOST_LOOP_LANES: u8 = 32;
/// After this many, code is made for any arguments.
const MOST_RESTARTS: u32 = 1;
/// The instructions of the largest kernel whose first code is made for its arguments.
const LARGEST_SPECIALISED_AT_ONCE: u64 = 3000;

pub(super) type Contenders = SmallVec<[Contender; 2]>;

#[derive(Clone)]
pub(super) struct Contender {
    pub routine: Arc<Routine>,
    /// Rows are cut to this length, so that the next row finds what they read still in the cache.
    pub strip: Option<u32>,
    /// The arguments that the code was made for.
    constants: Constants,
}

struct Trial {
    made_by: Move,
    challenger: Contender,
    comparison: Comparison,
    launches: u32,
    is_retrial: bool,
}

impl Trial {
    fn new(made_by: Move, challenger: Contender) -> Self {
        Self { made_by, challenger, comparison: Comparison::default(), launches: 0, is_retrial: false }
    }
}

pub(super) struct Tuner {
    known: Specialisation,
    planner: Planner,
    generator: Generator,
    /// The first vectorised plan, if the kernel has one.
    vectorised: Option<Plan>,
    turned: Option<Plan>,
    began_scalar: bool,
    /// Whether the first vectorised plan is estimated to beat the scalar path.
    is_worth_splitting: bool,
    /// The plans that have been compiled for the best code's arguments.
    tried: Vec<Plan>,
    best: Contender,
    /// What challengers are made from, until one of them has beaten the quick code.
    unproven: Option<Contender>,
    trial: Option<Trial>,
    agenda: Agenda,
    /// Narrow losses to the best code, to be tried again at the end: a kernel's first launches often wait for memory,
    /// which hides what its code does.
    retrials: Vec<Trial>,
    /// The arguments that every launch has had.
    steady: Constants,
    /// How often arguments have changed under code that was made for them.
    restarts: u32,
    /// The best code often bails out, so the next move should not wait its turn.
    is_urgent: bool,
    /// Whether enough gangs have bailed out to matter.
    has_bailed_out: bool,
    running: Duration,
    compiling: Duration,
    /// How long the last challenger took to compile, as the next is likely to.
    last_challenge: Duration,
}

/// What a tuner starts from.
pub(super) struct Start {
    pub known: Specialisation,
    pub planner: Planner,
    pub generator: Generator,
    /// Scalar code for any arguments that has run already.
    pub quick: Option<Contender>,
    /// Whether the first plan has to beat that code in a trial. Neither inlining nor lanes are sure to help a large kernel.
    pub must_win: bool,
    pub steady: Constants,
}

impl Tuner {
    pub fn new(source: Source, start: Start) -> Result<Self, LaunchError> {
        source.compiling(|| Self::start(source, start))
    }

    fn start(source: Source, start: Start) -> Result<Self, LaunchError> {
        let Start { known, planner, generator, quick, must_win, steady } = start;
        let incumbent = quick.clone().filter(|_| must_win);
        let started = Instant::now();
        // Known trip counts gain much, and a wrong guess on a small kernel costs little.
        let specialises =
            source.needs.has_loops && source.needs.instructions <= LARGEST_SPECIALISED_AT_ONCE && !steady.is_empty();
        let constants = if specialises { steady.clone() } else { Constants::new() };
        let quick = quick.map(|quick| quick.routine).filter(|quick| !specialises && !quick.has_calls());
        let body =
            quick.as_ref().map_or_else(|| specialised(source, &known, &constants), |quick| Ok(quick.body.clone()))?;
        let planner = planner.for_body(&body);
        let FirstPlan { plan, guess, why_scalar } = planner.first(&body, source);
        if let (Some(reason), true) = (why_scalar, log::enabled(Level::Info)) {
            log::write(format_args!("{} is not vectorised: {reason}", source.kernel.name));
        }
        let routine = match quick.filter(|quick| quick.plan == plan && quick.is_at_best(generator)) {
            Some(quick) => quick,
            None => compile(source, generator, body, plan, planner.for_remainders(plan).map(General::new))?,
        };
        let first_code = Contender { routine, strip: None, constants };
        let incumbent = incumbent.filter(|incumbent| !Arc::ptr_eq(&incumbent.routine, &first_code.routine));
        let unproven = incumbent.is_some().then(|| first_code.clone());
        Ok(Self {
            known,
            planner,
            generator,
            vectorised: guess.map(|guess| guess.plan),
            turned: guess.and_then(|guess| guess.turned),
            began_scalar: why_scalar.is_some(),
            is_worth_splitting: guess.is_some_and(|guess| guess.speedup >= 1.0),
            tried: vec![plan],
            best: incumbent.unwrap_or(first_code),
            trial: unproven.clone().map(|challenger| Trial::new(Move::FirstPlan, challenger)),
            unproven,
            agenda: Agenda::new(guess, plan, generator),
            retrials: Vec::new(),
            steady,
            restarts: 0,
            is_urgent: false,
            has_bailed_out: SETTINGS.tuning == Tuning::All,
            running: Duration::ZERO,
            compiling: started.elapsed(),
            last_challenge: Duration::ZERO,
        })
    }

    /// The best code, if it serves launches with other rows and arguments too.
    pub fn scalar_code(&self) -> Option<&Contender> {
        (self.best.routine.plan.lanes == 1 && self.best.constants.is_empty()).then_some(&self.best)
    }

    /// Whether later launches may get other code.
    pub fn is_searching(&self) -> bool {
        self.trial.is_some() || !self.agenda.is_empty() || !self.retrials.is_empty()
    }

    /// The code for a launch with these arguments.
    pub fn contenders(&mut self, source: Source, arguments: &Arguments) -> Result<Contenders, LaunchError> {
        if !arguments.have(&source.kernel.params, &self.steady) {
            self.forget_changed(source, arguments)?;
        }
        let is_blind = SETTINGS.tuning == Tuning::All && !self.running.is_zero();
        if let Some(trial) = self.trial.take_if(|_| is_blind) {
            self.adopt(trial.made_by, trial.challenger);
        }
        while self.trial.is_none()
            && (std::mem::take(&mut self.is_urgent)
                || is_blind
                || self.running > RUN_PER_COMPILE * (self.compiling + self.last_challenge))
            && let Some(made_by) = self.agenda.take_next()
        {
            let started = Instant::now();
            // The best so far still runs, so a challenger that cannot be made fails only a self-check.
            let challenger = source.compiling(|| self.challenger(source, made_by));
            let challenger = if SETTINGS.diagnostics.self_check { challenger? } else { challenger.unwrap_or(None) };
            self.trial = challenger.map(|challenger| Trial::new(made_by, challenger));
            self.tried.extend(self.trial.as_ref().map(|trial| trial.challenger.routine.plan));
            self.compiling += started.elapsed();
            if self.trial.is_some() {
                self.last_challenge = started.elapsed();
            }
        }
        if self.trial.is_none() && self.agenda.is_empty() && self.running > 2 * RUN_PER_COMPILE * self.compiling {
            self.trial = self.retrials.pop();
        }
        if let Some(trial) = self.trial.take_if(|_| is_blind && !SETTINGS.always_compares) {
            self.adopt(trial.made_by, trial.challenger);
        }
        Ok([&self.best].into_iter().chain(self.trial.as_ref().map(|trial| &trial.challenger)).cloned().collect())
    }

    fn forget_changed(&mut self, source: Source, arguments: &Arguments) -> Result<(), LaunchError> {
        let hold = |constants: &[Constant]| arguments.have(&source.kernel.params, constants);
        let mut steady: Constants = self.steady.iter().copied().filter(|&constant| hold(&[constant])).collect();
        self.trial.take_if(|trial| !hold(&trial.challenger.constants));
        self.retrials.retain(|trial| hold(&trial.challenger.constants));
        if hold(&self.base().constants) {
            self.steady = steady;
            return Ok(());
        }
        if self.restarts >= MOST_RESTARTS {
            steady.clear();
        }
        let Self { planner, generator, .. } = *self;
        let start = Start { known: self.known.clone(), planner, generator, quick: None, must_win: false, steady };
        *self = Self { restarts: self.restarts + 1, ..Self::new(source, start)? };
        Ok(())
    }

    fn base(&self) -> &Contender {
        self.unproven.as_ref().unwrap_or(&self.best)
    }

    fn challenger(&self, source: Source, made_by: Move) -> Result<Option<Contender>, LaunchError> {
        let Contender { routine, mut constants, .. } = self.base().clone();
        let (mut body, current) = (routine.body.clone(), routine.plan);
        let is_vectorised = current.lanes > 1;
        let plan = match made_by {
            Move::Specialise if self.steady != constants && !current.packed => {
                constants = self.steady.clone();
                body = specialised(source, &self.known, &constants)?;
                current
            }
            Move::OtherPath if !source.must_vectorise() => {
                let scalar = || self.planner.scalar(&body, source.needs.has_loops);
                self.vectorised.filter(|_| self.began_scalar).unwrap_or_else(scalar)
            }
            Move::Turn => self.turned.unwrap_or(current),
            Move::Wider if (2..MOST_LOOP_LANES).contains(&current.loop_lanes) => {
                Plan { loop_lanes: 2 * current.loop_lanes, ..current }
            }
            // Loops may be too short for any lanes.
            Move::Narrower if current.loop_lanes > 1 => Plan { loop_lanes: 1, ..current },
            Move::Pack if current.packed => self.vectorised.filter(|_| self.is_worth_splitting).unwrap_or(current),
            Move::Pack => self
                .vectorised
                .and_then(|plan| self.planner.packed(&body, Plan { unroll: false, ..plan }, None))
                .unwrap_or(current),
            Move::PackFewer(lanes) => self
                .vectorised
                .and_then(|plan| self.planner.packed(&body, Plan { unroll: false, ..plan }, Some(lanes)))
                .unwrap_or(current),
            Move::Wider if current.packed => {
                self.planner.packed(&body, current, Some(current.lanes * 2)).unwrap_or(current)
            }
            Move::Narrower if current.packed => {
                self.planner.packed(&body, current, Some(current.lanes / 2)).unwrap_or(current)
            }
            Move::Wider if is_vectorised => self.planner.with_lanes(current, current.lanes * 2),
            Move::Narrower if is_vectorised => self.planner.with_lanes(current, current.lanes / 2),
            Move::StopSpeculating if routine.may_bail_out && self.has_bailed_out => {
                Plan { speculate: false, ..current }
            }
            Move::Unroll if current.loop_lanes == 1 && body.can_unroll() => Plan { unroll: !current.unroll, ..current },
            Move::Peel if is_vectorised && source.needs.has_loops && body.estimate(current).can_peel => {
                Plan { peel: true, ..current }
            }
            // Cranelift has no such instruction.
            Move::Prefetch if !is_vectorised && self.generator != Generator::Cranelift && body.can_prefetch() => {
                Plan { prefetch: true, ..current }
            }
            Move::Strips if !self.known.by_groups && self.known.dimensions > 1 && body.waiting() == Waiting::Never => {
                let strip = Some(u32::from(current.lanes).max(16));
                return Ok(Some(Contender { routine, strip, constants }));
            }
            Move::HalfWidth => {
                let plan = Plan { lanes: (current.lanes / 2).max(current.lanes.min(SUB_GROUP_SIZE)), ..current };
                let routine = compile(source, Generator::Avx2, body, plan, routine.general.clone())?;
                return Ok(Some(Contender { routine, strip: self.base().strip, constants }));
            }
            _ => return Ok(None),
        };
        if self.tried.contains(&plan) && made_by != Move::Specialise {
            return Ok(None);
        }
        let is_alike = Arc::ptr_eq(&body, &routine.body) && plan.dimension == current.dimension;
        let shared = routine.general.clone().filter(|_| is_alike);
        let general = shared.or_else(|| self.planner.for_remainders(plan).map(General::new));
        let routine = compile(source, self.generator, body, plan, general)?;
        Ok(Some(Contender { routine, strip: None, constants }))
    }

    /// `ran` are the launch's contenders, which another thread's launch may have outdated.
    pub fn record(&mut self, kernel: &str, ran: &[Contender], outcome: Outcome, items: u64, time: Duration) {
        self.running += time;
        self.has_bailed_out |= outcome.bailed_out > items / 64;
        self.is_urgent |= outcome.bailed_out > items / 4 && self.agenda.bring_forward(Move::StopSpeculating);
        let is_current =
            |trial: &&mut Trial| ran.get(1).is_some_and(|ran| Arc::ptr_eq(&ran.routine, &trial.challenger.routine));
        let Some(trial) = self.trial.as_mut().filter(is_current).filter(|_| !SETTINGS.always_compares) else { return };
        trial.launches += 1;
        trial.comparison.join(outcome.comparison);
        let Some(mut trial) =
            self.trial.take_if(|trial| trial.comparison.is_decided() || trial.launches >= LONGEST_TRIAL)
        else {
            return;
        };
        let median = trial.comparison.median();
        if log::enabled(Level::Info) {
            log::write(format_args!(
                "{kernel}: trial of {:?} ({}) took {median:.2} of the time",
                trial.made_by, trial.challenger.routine
            ));
        }
        if median < WINNING {
            return self.adopt(trial.made_by, trial.challenger);
        }
        if trial.made_by == Move::Pack && median < 1.5 && self.best.routine.plan.lanes == 1 {
            // It may have run out of registers.
            self.agenda.put_next(Move::PackFewer(trial.challenger.routine.plan.lanes / 2));
        }
        if median < NARROW_LOSS && !trial.is_retrial {
            self.retrials.push(Trial { is_retrial: true, ..Trial::new(trial.made_by, trial.challenger) });
        }
    }

    fn adopt(&mut self, made_by: Move, winner: Contender) {
        if made_by == Move::Specialise {
            self.tried = vec![winner.routine.plan];
        }
        self.retrials.clear();
        self.agenda.after_win(made_by, winner.routine.plan);
        (self.best, self.unproven) = (winner, None);
    }
}

fn specialised(source: Source, known: &Specialisation, constants: &[Constant]) -> Result<Arc<Body>, LaunchError> {
    let arguments = known.arguments.iter().chain(constants).copied().collect();
    source.body(Specialisation { arguments, ..known.clone() }).map(Arc::new)
}

fn compile(
    source: Source,
    generator: Generator,
    body: Arc<Body>,
    plan: Plan,
    general: Option<Arc<General>>,
) -> Result<Arc<Routine>, LaunchError> {
    let general = general.filter(|_| plan.lanes > 1 && !plan.masked);
    Routine::compile(source, body, plan, general, generator, Effort::Full).map(Arc::new)
}

impl From<Routine> for Contender {
    fn from(routine: Routine) -> Self {
        Self { routine: Arc::new(routine), strip: None, constants: Constants::new() }
    }
}
