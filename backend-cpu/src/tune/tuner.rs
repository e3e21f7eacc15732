//! Decides when better code is worth making, and which of two pieces is faster.
//!
//! ```text
//! Saving ──advance──▶ Working ──compiled──▶ Trial ──ran──▶ Saving, or Done
//!    ▲                   │
//!    └─────estimated─────┘
//! ```
//!
//! A kernel is taken to be launched as often again as it has been, after the rest of the launch at hand. A job is due
//! once the share of that time which it may save covers its price, and that of all the code that has lost its trial. So
//! what is never won back stays below that share. All times are those of one thread.

use std::time::Duration;

use oxcl_passes::Plan;

use super::agenda::Move;
use super::comparison::WINNING;
use super::search::{Choice, Leftovers, Search};
use super::{Comparison, Prospects};
use crate::strategy::Tuning;

/// The share of a kernel's time that is saved by a first plan that looks no better than the general code, and by a
/// second trial.
const LEAST_FIRST_GAIN: f32 = 0.25;
const RETRIAL_GAIN: f32 = 0.025;
/// From this estimated speed-up on, lanes need no trial against the scalar path.
const SURE_SPEEDUP: f32 = 2.0;
/// A trial that gets too few pairs in this many launches ends.
const LONGEST_TRIAL: u32 = 64;
/// A challenger's time over the incumbent's, below which it gets a second trial.
const NARROW_LOSS: f32 = 1.1;
/// Work-items that take this many times as long as at a trial do other work.
const OTHER_WORK: f32 = 4.0;

/// The code that runs until there is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Baseline {
    /// None has been compiled, or only in haste.
    Missing,
    General(Plan),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    /// Make a body for the launch at hand, and find its [`Prospects`].
    Estimate,
    Compile(Choice),
}

#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub order: Order,
    made_by: Move,
    pub price: Duration,
    /// The share of the kernel's time that it may save.
    pub gain: f32,
    /// Whether its code is taken without a trial.
    is_sure: bool,
}

struct Trial<C> {
    made_by: Move,
    choice: Choice,
    challenger: C,
    /// What its code took to make; nothing at a second trial.
    cost: Option<Duration>,
    comparison: Comparison,
    launches: u32,
}

enum Stage<C> {
    Saving(Job),
    Working(Job),
    Trial(Trial<C>),
    Done,
}

/// What a launch, or a part of one, has shown.
#[derive(Default)]
pub(crate) struct Outcome {
    pub time: Duration,
    pub items: u64,
    pub ends_launch: bool,
    pub bailed_out: u64,
    /// The work-items that gangs have left to other code, with those that bailed out.
    pub left_over: u64,
    /// The part of the time that those took.
    pub rest_time: Duration,
    pub comparison: Comparison,
}

pub(crate) struct Verdict {
    pub made_by: Move,
    pub choice: Choice,
    /// The challenger's time over the incumbent's.
    pub ratio: f32,
}

/// `C` is machine code.
pub(crate) struct Tuner<C> {
    tuning: Tuning,
    /// `None` until the first estimate.
    search: Option<Search>,
    /// `None` while that is the baseline.
    best: Option<(Choice, C)>,
    stage: Stage<C>,
    /// Narrow losses to the best code, to be tried again at the end: a kernel's first launches often wait for memory,
    /// which hides what its code does.
    retrials: Vec<Trial<C>>,
    /// The loser of the last trial between the two paths, and the pace at the time. Which is faster depends on the
    /// data, as in a search whose first launches find nothing to do.
    runner_up: Option<(Trial<C>, f32)>,
    estimate_price: Duration,
    /// Nanoseconds for a work-item, and whether the best code has been timed to find that.
    pace: (f32, bool),
    /// The time and the work-items of the launches that have ended, and of the one at hand.
    past: [(Duration, u64); 2],
    wasted: Duration,
}

impl<C> Trial<C> {
    fn new(made_by: Move, choice: Choice, challenger: C, cost: Option<Duration>) -> Self {
        Self { made_by, choice, challenger, cost, comparison: Comparison::default(), launches: 0 }
    }
}

impl<C> Tuner<C> {
    /// `pace` is a guess.
    pub fn new(tuning: Tuning, estimate_price: Duration, pace: f32) -> Self {
        let mut tuner = Self { tuning, estimate_price, ..Self::idle(pace) };
        tuner.stage = tuner.estimate_next();
        tuner
    }

    /// For a kernel that keeps its baseline.
    pub fn idle(pace: f32) -> Self {
        let (search, best, retrials, runner_up, estimate_price, past, wasted) = Default::default();
        Self {
            tuning: Tuning::Off,
            search,
            best,
            stage: Stage::Done,
            retrials,
            runner_up,
            estimate_price,
            pace: (pace, false),
            past,
            wasted,
        }
    }

    fn estimate_next(&self) -> Stage<C> {
        let (order, price) = (Order::Estimate, self.estimate_price);
        Stage::Saving(Job { order, made_by: Move::FirstPlan, price, gain: LEAST_FIRST_GAIN, is_sure: false })
    }

    pub fn best(&self) -> Option<&(Choice, C)> {
        self.best.as_ref()
    }

    pub fn challenger(&self) -> Option<&C> {
        if let Stage::Trial(trial) = &self.stage { Some(&trial.challenger) } else { None }
    }

    pub fn job_in_hand(&self) -> Option<Job> {
        if let Stage::Working(job) = self.stage { Some(job) } else { None }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done) && self.retrials.is_empty()
    }

    /// Whether the first plan is yet to be made for the present arguments.
    pub fn awaits_first_plan(&self) -> bool {
        matches!(self.stage, Stage::Saving(job) | Stage::Working(job) if job.made_by == Move::FirstPlan)
    }

    /// Nanoseconds for a work-item.
    pub fn pace(&self) -> f32 {
        self.pace.0
    }

    /// Whether timing some work-items could make a job due.
    pub fn wants_timing(&self) -> bool {
        !self.pace.1 && matches!(self.stage, Stage::Saving(_) | Stage::Working(_))
    }

    /// Gives the next order, due or not.
    pub fn insist(&mut self) -> Option<Order> {
        let Stage::Saving(job) = self.stage else {
            self.retrials.clear();
            return None;
        };
        self.stage = Stage::Working(job);
        Some(job.order)
    }

    /// Gives the next order, if that is due with this many work-items of a launch still to run.
    pub fn advance(&mut self, ahead: u64) -> Option<Order> {
        let ((pace, is_timed), (past_time, past_items)) = (self.pace, self.past[0]);
        // Earlier launches may have run on slower code.
        let again = past_time.as_secs_f32().min(pace * 1e-9 * past_items as f32);
        let future = again + pace * 1e-9 * ahead as f32;
        match self.stage {
            // A change is priced by the time that the code before it takes.
            Stage::Saving(job) if !is_timed && job.made_by != Move::FirstPlan => {}
            Stage::Saving(job) if future * job.gain >= job.price.saturating_add(self.wasted).as_secs_f32() => {
                return self.insist();
            }
            Stage::Done if future * RETRIAL_GAIN >= self.wasted.as_secs_f32() => {
                self.stage = self.retrials.pop().map_or(Stage::Done, Stage::Trial);
            }
            _ => {}
        }
        None
    }

    /// Answers [`Order::Estimate`]. `knows_more` says whether the body takes more for granted than the baseline's.
    pub fn estimated(
        &mut self,
        prospects: Prospects,
        is_specialised: bool,
        knows_more: bool,
        has_constants: bool,
        baseline: Baseline,
    ) {
        let kept = self.search.take().and_then(|mut it| it.carry_over(&prospects, is_specialised).then_some(it));
        let search = self.search.insert(kept.unwrap_or_else(|| Search::new(prospects, is_specialised)));
        search.has_constants = has_constants;
        if self.tuning == Tuning::Off {
            search.stop();
        }
        let (choice, speedup) = (search.base, prospects.speedup().unwrap_or(1.0));
        let gain = match (baseline, choice.plan.gang()) {
            (Baseline::General(plan), _) if plan == choice.plan && !knows_more => return self.move_on(),
            (Baseline::General(plan), Some(gang)) if !plan.takes_any_row() && plan.dimension() == gang.dimension => {
                LEAST_FIRST_GAIN / 2.0
            }
            (Baseline::General(plan), _) if plan.lanes() > 1 => LEAST_FIRST_GAIN,
            (Baseline::General(plan), None) => {
                let from_lanes = if plan == Plan::SCALAR { prospects.gain_from_loop_lanes() } else { 0.0 };
                Move::Specialise.usual_gain(&prospects).max(from_lanes)
            }
            (_, Some(_)) => LEAST_FIRST_GAIN.max(1.0 - prospects.scalar.1 / prospects.plain_cost / speedup),
            (Baseline::Missing, None) => LEAST_FIRST_GAIN,
        };
        let price = prospects.compile_time(choice.plan);
        let order = Order::Compile(choice);
        let is_sure = match baseline {
            Baseline::General(plan) if plan.lanes() == 1 && choice.plan.lanes() > 1 => speedup >= SURE_SPEEDUP,
            Baseline::General(plan) => plan.gang().map(|it| it.dimension) == choice.plan.gang().map(|it| it.dimension),
            Baseline::Missing => true,
        };
        let is_sure = is_sure && self.tuning != Tuning::All;
        self.stage = Stage::Saving(Job { order, made_by: Move::FirstPlan, price, gain, is_sure });
    }

    /// The general code may be made at any time.
    pub fn note_general(&mut self, plan: Option<Plan>) {
        if let Some(search) = &mut self.search {
            search.general_dimension = plan.and_then(Plan::gang).map(|gang| gang.dimension);
        }
    }

    /// Answers [`Order::Compile`], or any order that has failed.
    pub fn compiled(&mut self, code: Option<C>, cost: Duration) {
        match (self.job_in_hand(), code) {
            (Some(Job { order: Order::Compile(choice), made_by, is_sure, .. }), Some(challenger)) => {
                self.stage = Stage::Trial(Trial::new(made_by, choice, challenger, Some(cost)));
                if is_sure {
                    self.concede(false);
                }
            }
            (Some(Job { made_by: Move::FirstPlan, .. }), _) => self.stage = Stage::Done,
            _ => {
                self.wasted += cost;
                self.move_on();
            }
        }
    }

    /// Lets the challenger win untimed; with `only_first`, only if it is the first plan.
    pub fn concede(&mut self, only_first: bool) {
        if let Some(trial) = self.end_trial_if(|trial| !only_first || trial.made_by == Move::FirstPlan) {
            self.adopt(trial);
        }
    }

    /// `is_of_trial` says whether the present challenger took part.
    pub fn ran(&mut self, outcome: Outcome, is_of_trial: bool) -> Option<Verdict> {
        self.pace = ((outcome.time.as_nanos() as u64).max(1) as f32 / outcome.items as f32, true);
        let add = |sum: (Duration, u64), (time, items)| (sum.0.saturating_add(time), sum.1.saturating_add(items));
        let [ended, at_hand] = [self.past[0], add(self.past[1], (outcome.time, outcome.items))];
        self.past = if outcome.ends_launch { [add(ended, at_hand), Default::default()] } else { [ended, at_hand] };
        let Stage::Trial(trial) = &mut self.stage else {
            self.note_leftovers(&outcome);
            self.note_other_work();
            return None;
        };
        if !is_of_trial || self.tuning == Tuning::All {
            return None;
        }
        trial.launches += 1;
        trial.comparison.join(outcome.comparison);
        let mut trial = self.end_trial_if(|trial| trial.comparison.is_decided() || trial.launches >= LONGEST_TRIAL)?;
        let verdict = Verdict { made_by: trial.made_by, choice: trial.choice, ratio: trial.comparison.median() };
        // Later changes start from the first plan, so it needs no lead.
        if verdict.ratio < if trial.made_by == Move::FirstPlan { 1.0 / WINNING } else { WINNING } {
            self.adopt(trial);
            return Some(verdict);
        }
        self.search.as_mut()?.reject(verdict.made_by, verdict.choice, verdict.ratio);
        self.wasted += trial.cost.unwrap_or_default();
        let again = Trial::new(trial.made_by, trial.choice, trial.challenger, None);
        if trial.cost.is_some() && verdict.ratio < NARROW_LOSS {
            self.retrials.push(again);
        } else if trial.made_by == Move::OtherPath {
            self.runner_up = Some((again, self.pace.0));
        }
        self.move_on();
        Some(verdict)
    }

    /// Drops the code that was made for arguments which have changed, and keeps what has been learnt. Says whether a
    /// job in hand is no longer wanted.
    pub fn arguments_changed(&mut self, has_constants: bool) -> bool {
        // Other arguments may mean other work.
        self.pace.1 = false;
        self.search.iter_mut().for_each(|search| search.has_constants = has_constants);
        self.retrials.retain(|trial| !trial.choice.is_specialised);
        self.runner_up.take_if(|(trial, _)| trial.choice.is_specialised);
        self.best.take_if(|(choice, _)| choice.is_specialised);
        let open = match &self.stage {
            Stage::Saving(job) | Stage::Working(job) => match job.order {
                Order::Compile(choice) => Some((job.made_by, choice)),
                Order::Estimate => {
                    let anew = self.estimate_next();
                    return matches!(std::mem::replace(&mut self.stage, anew), Stage::Working(_));
                }
            },
            Stage::Trial(trial) => Some((trial.made_by, trial.choice)),
            Stage::Done => None,
        };
        let Some(search) = &mut self.search else { return false };
        if !search.base.is_specialised && !open.is_some_and(|(_, choice)| choice.is_specialised) {
            return false;
        }
        if let Some((change, choice)) = open.filter(|&(change, _)| change != Move::FirstPlan) {
            search.put_back(change, choice);
        }
        let was_working = matches!(self.stage, Stage::Working(_));
        if search.base.is_specialised {
            self.stage = self.estimate_next();
        } else {
            self.move_on();
        }
        was_working
    }

    fn note_other_work(&mut self) {
        let is_free = matches!(self.stage, Stage::Saving(_) | Stage::Done) && !self.awaits_first_plan();
        let Some((trial, _)) = self.runner_up.take_if(|(_, pace)| is_free && self.pace.0 > OTHER_WORK * *pace) else {
            return;
        };
        if let (Stage::Saving(Job { order: Order::Compile(choice), made_by, .. }), Some(search)) =
            (std::mem::replace(&mut self.stage, Stage::Trial(trial)), &mut self.search)
        {
            search.put_back(made_by, choice);
        }
    }

    fn note_leftovers(&mut self, outcome: &Outcome) {
        let Some(search) = self.search.as_mut().filter(|_| outcome.left_over > 0 && self.tuning != Tuning::Off) else {
            return;
        };
        let all = outcome.rest_time.div_duration_f32(outcome.time).min(1.0);
        search.leftovers = Leftovers { bailed_out: all * outcome.bailed_out as f32 / outcome.left_over as f32, all };
        let Some((remedy, gain)) = search.remedy() else { return };
        match self.stage {
            Stage::Saving(job @ Job { order: Order::Compile(choice), .. })
                if job.made_by != Move::FirstPlan && job.gain < gain =>
            {
                search.put_back(job.made_by, choice);
            }
            Stage::Done => {}
            _ => return,
        }
        search.put_next(remedy);
        self.propose(Some(gain));
    }

    fn end_trial_if(&mut self, has_ended: impl FnOnce(&mut Trial<C>) -> bool) -> Option<Trial<C>> {
        let Stage::Trial(trial) = &mut self.stage else { return None };
        match has_ended(trial).then(|| std::mem::replace(&mut self.stage, Stage::Done)) {
            Some(Stage::Trial(trial)) => Some(trial),
            _ => None,
        }
    }

    fn adopt(&mut self, winner: Trial<C>) {
        self.retrials.clear();
        self.search.iter_mut().for_each(|search| search.adopt(winner.made_by, winner.choice));
        let former = self.best.replace((winner.choice, winner.challenger));
        if winner.made_by == Move::OtherPath {
            self.runner_up =
                former.map(|(choice, code)| (Trial::new(Move::OtherPath, choice, code, None), self.pace.0));
        }
        self.pace.1 = false;
        self.move_on();
    }

    fn move_on(&mut self) {
        self.propose(None);
    }

    fn propose(&mut self, gain: Option<f32>) {
        let next = self.search.as_mut().and_then(|search| {
            // Untimed, every change gets its turn.
            if self.tuning == Tuning::All {
                search.leftovers = Leftovers { bailed_out: 0.1, all: 0.1 };
            }
            let (made_by, choice) = search.next()?;
            // Its effect is on a few chunks, which a trial would miss.
            let is_sure = made_by == Move::MaskRest && self.tuning != Tuning::All;
            let gain = gain.unwrap_or_else(|| made_by.usual_gain(&search.prospects));
            Some(Job { order: Order::Compile(choice), made_by, price: search.price(choice), gain, is_sure })
        });
        self.stage = next.map_or(Stage::Done, Stage::Saving);
    }
}
