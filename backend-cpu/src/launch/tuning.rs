//! Finds the fastest code for a kernel that keeps running.
//!
//! All plans give the same results, so a challenger can take every other chunk of a real launch. Neighbouring chunks
//! do like work at the same time, which makes the comparison fair whatever the input and the machine's load.

use std::sync::Arc;
use std::time::{Duration, Instant};

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_ir::KernelParam;
use oxcl_passes::{Body, Constants, Plan, Specialisation};
use smallvec::SmallVec;

use super::arguments::Arguments;
use super::plan::{Guess, Planner};
use super::routine::{Routine, Source};

/// A challenger is compiled once the kernel has run this many times as long as all compiling for it took.
const RUN_PER_COMPILE: u32 = 2;
/// Estimated speed-ups from vectorising.
const CLOSE_CALL: f32 = 2.0;
const CLEAR_CASE: f32 = 5.0;
const PAIRS_TO_WIN: usize = 40;
const PAIRS_TO_LOSE: usize = 8;
/// A trial that gets too few pairs in this many launches is dropped.
const LONGEST_TRIAL: u32 = 64;
/// How often arguments may change under specialised code before it is given up.
const MOST_RESPECIALISATIONS: u32 = 3;

#[derive(Clone)]
pub(super) struct Contender {
    pub routine: Arc<Routine>,
    /// Rows are cut to this length, so that the next row finds what they read still in the cache.
    pub strip: Option<u32>,
    /// The arguments that the code was made for.
    constants: Constants,
}

/// What a launch showed.
#[derive(Default)]
pub(super) struct Outcome {
    /// In work-items.
    pub given_up: u64,
    /// For neighbouring chunks, the second contender's time over the first's.
    ratios: Vec<f32>,
}

impl Outcome {
    /// Which of two contenders runs a chunk. Each goes first in every other pair.
    pub fn runner(chunk: u64) -> usize {
        (chunk.div_ceil(2) % 2) as usize
    }

    pub fn compare(&mut self, mut times: Vec<(u64, f32)>) {
        times.sort_unstable_by_key(|&(chunk, _)| chunk);
        for &[(chunk, a), (_, b)] in times.as_chunks().0 {
            self.ratios.push(if Self::runner(chunk) == 0 { b / a } else { a / b });
        }
    }
}

/// A change to the best contender so far.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Specialise,
    /// Between the vectorised and the scalar path.
    OtherPath,
    Wider,
    Narrower,
    StopSpeculating,
    Unroll,
    Strips,
}

struct Trial {
    made_by: Move,
    challenger: Contender,
    ratios: Vec<f32>,
    launches: u32,
}

pub(super) struct Tuner {
    known: Specialisation,
    planner: Planner,
    generator: Generator,
    /// The last vectorised plan, if the kernel has one.
    vectorised: Option<Plan>,
    best: Contender,
    /// The best that takes any arguments.
    generic: Contender,
    trial: Option<Trial>,
    /// The next is last.
    moves: Vec<Move>,
    /// The integer arguments that every launch has had.
    steady: Constants,
    respecialisations: u32,
    running: Duration,
    compiling: Duration,
}

impl Tuner {
    /// Call it within [`Source::compiling`].
    pub fn new(
        source: Source,
        known: &Specialisation,
        body: Arc<Body>,
        rows: [u16; 3],
        generator: Generator,
        arguments: &Arguments,
    ) -> Result<Self, LaunchError> {
        let (started, planner) = (Instant::now(), Planner::new(known, source.needs, rows, generator));
        let guess = planner.guess(&body, source.needs.has_loops, source.must_vectorise());
        let first = guess.and_then(Guess::first);
        if let (Err(reason), true) = (first, log::enabled(Level::Info)) {
            log::write(format_args!("{} is not vectorised: {reason}", source.kernel.name));
        }
        if let (Ok(guess), true) = (guess, log::enabled(Level::Info)) {
            log::write(format_args!(
                "{}: vectorising is estimated to gain {:.1} times",
                source.kernel.name, guess.speedup
            ));
        }
        let plan = first.unwrap_or(Plan::SCALAR);
        let routine = compile(source, known, &planner, generator, body, plan)?;
        let best = Contender { routine, strip: None, constants: Constants::new() };
        let mut moves =
            vec![Move::Strips, Move::Unroll, Move::StopSpeculating, Move::Narrower, Move::Wider, Move::Specialise];
        // Where the estimates are close, the other path may gain most; where they are far apart, it only costs.
        match guess.map(|guess| guess.speedup) {
            Ok(..CLOSE_CALL) => moves.push(Move::OtherPath),
            Ok(..CLEAR_CASE) => moves.insert(2, Move::OtherPath),
            _ => {}
        }
        Ok(Self {
            known: known.clone(),
            planner,
            generator,
            vectorised: guess.ok().map(|guess| guess.plan),
            generic: best.clone(),
            best,
            trial: None,
            moves,
            steady: arguments.constants(&source.kernel.params),
            respecialisations: 0,
            running: Duration::ZERO,
            compiling: started.elapsed(),
        })
    }

    /// The code for a launch with these arguments.
    pub fn contenders(&mut self, source: Source, arguments: &Arguments) -> SmallVec<[Contender; 2]> {
        if !arguments.have(&source.kernel.params, &self.steady) {
            self.forget_changed(&source.kernel.params, arguments);
        }
        while self.trial.is_none()
            && self.running > RUN_PER_COMPILE * self.compiling
            && let Some(made_by) = self.moves.pop()
        {
            let started = Instant::now();
            // The best so far still runs, so a challenger that cannot be made is no failure.
            let challenger = source.compiling(|| self.challenger(source, made_by)).unwrap_or(None);
            self.trial = challenger.map(|challenger| Trial { made_by, challenger, ratios: Vec::new(), launches: 0 });
            self.compiling += started.elapsed();
        }
        [&self.best].into_iter().chain(self.trial.as_ref().map(|trial| &trial.challenger)).cloned().collect()
    }

    fn forget_changed(&mut self, params: &[KernelParam], arguments: &Arguments) {
        self.steady.retain(|&mut constant| arguments.have(params, &[constant]));
        let in_use = self.trial.as_ref().map_or(&self.best, |trial| &trial.challenger);
        if !arguments.have(params, &in_use.constants) {
            (self.best, self.trial) = (self.generic.clone(), None);
            self.respecialisations += 1;
            if self.respecialisations <= MOST_RESPECIALISATIONS {
                self.moves.extend([Move::Narrower, Move::Wider, Move::Specialise]);
            }
        }
    }

    fn challenger(&self, source: Source, made_by: Move) -> Result<Option<Contender>, LaunchError> {
        let Contender { routine, mut constants, .. } = self.best.clone();
        let (mut body, current) = (routine.body.clone(), routine.plan);
        let is_vectorised = current.lanes > 1;
        let plan = match made_by {
            Move::Specialise if !self.steady.is_empty() => {
                constants = self.steady.clone();
                let arguments = self.known.arguments.iter().chain(&constants).copied().collect();
                body = Arc::new(source.body(Specialisation { arguments, ..self.known.clone() })?);
                current
            }
            Move::OtherPath if !source.must_vectorise() => {
                self.vectorised.filter(|_| !is_vectorised).unwrap_or(Plan::SCALAR)
            }
            Move::Wider if is_vectorised => self.planner.with_lanes(current, current.lanes * 2),
            Move::Narrower if is_vectorised => self.planner.with_lanes(current, current.lanes / 2),
            Move::StopSpeculating if routine.may_give_up => Plan { speculate: false, ..current },
            Move::Unroll if body.can_unroll() => Plan { unroll: !current.unroll, ..current },
            Move::Strips if !self.known.by_groups && self.known.dimensions > 1 => {
                let strip = Some(u32::from(current.lanes).max(16));
                return Ok(Some(Contender { routine, strip, constants }));
            }
            _ => return Ok(None),
        };
        if plan == current && made_by != Move::Specialise {
            return Ok(None);
        }
        let routine = compile(source, &self.known, &self.planner, self.generator, body, plan)?;
        Ok(Some(Contender { routine, strip: None, constants }))
    }

    /// `ran` are the launch's contenders, which another thread's launch may have outdated.
    pub fn record(&mut self, kernel: &str, ran: &[Contender], outcome: Outcome, items: u64, time: Duration) {
        self.running += time;
        if outcome.given_up > items / 4
            && let Some(at) = self.moves.iter().position(|&later| later == Move::StopSpeculating)
        {
            self.moves[at..].rotate_left(1);
        }
        let is_current =
            |trial: &&mut Trial| ran.get(1).is_some_and(|ran| Arc::ptr_eq(&ran.routine, &trial.challenger.routine));
        let Some(trial) = self.trial.as_mut().filter(is_current) else { return };
        trial.launches += 1;
        trial.ratios.extend(outcome.ratios);
        trial.ratios.sort_unstable_by(f32::total_cmp);
        let (pairs, median) = (trial.ratios.len(), trial.ratios.get(trial.ratios.len() / 2).copied().unwrap_or(1.0));
        let is_clear = pairs >= PAIRS_TO_LOSE && !(0.8..1.2).contains(&median);
        let Some(trial) =
            self.trial.take_if(|trial| is_clear || pairs >= PAIRS_TO_WIN || trial.launches >= LONGEST_TRIAL)
        else {
            return;
        };
        if log::enabled(Level::Info) {
            log::write(format_args!(
                "{kernel}: trial of {:?} ({}) took {median:.2} of the time",
                trial.made_by, trial.challenger.routine
            ));
        }
        if median < 0.97 {
            self.adopt(trial.made_by, trial.challenger);
        }
    }

    fn adopt(&mut self, made_by: Move, winner: Contender) {
        match made_by {
            Move::Wider => {
                self.moves.retain(|&later| later != Move::Narrower);
                self.moves.push(Move::Wider);
            }
            Move::Narrower => self.moves.push(Move::Narrower),
            // Known trip counts have changed the loops, and with them the best width.
            Move::Specialise | Move::Unroll if !self.moves.contains(&Move::Wider) => self.moves.push(Move::Wider),
            _ => {}
        }
        if winner.constants.is_empty() {
            self.generic = winner.clone();
        }
        self.best = winner;
    }
}

fn compile(
    source: Source,
    known: &Specialisation,
    planner: &Planner,
    generator: Generator,
    body: Arc<Body>,
    plan: Plan,
) -> Result<Arc<Routine>, LaunchError> {
    let general = (!known.by_groups && plan.lanes > 1 && !plan.masked).then(|| planner.general(plan.dimension));
    Routine::compile(source, body, plan, general, generator, Effort::Full).map(Arc::new)
}

impl From<Routine> for Contender {
    fn from(routine: Routine) -> Self {
        Self { routine: Arc::new(routine), strip: None, constants: Constants::new() }
    }
}
