//! Climbs from the first plan to better ones, by one change at a time. No choice is proposed twice.

use std::time::Duration;

use oxcl_codegen::Generator;
use oxcl_passes::{Gang, LoopForm, Path, Plan, Rows, Waiting};

use super::agenda::{Agenda, Move};
use super::{Prospects, Target};

const MOST_LOOP_LANES: u8 = 32;
/// The share of a launch's time for leftovers, below which they are not worth mending.
const FEW_LEFT: f32 = 0.03;

/// All that sets one piece of tuned code apart from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Choice {
    pub plan: Plan,
    pub generator: Generator,
    /// Whether it is made for the arguments that have never changed.
    pub is_specialised: bool,
    /// Rows are cut to this length, so that the next row finds what they read still in the cache.
    pub strip: Option<u32>,
    /// Whether what its gangs leave over gets masked code of its own, in place of the general code.
    pub masks_rest: bool,
}

impl Choice {
    /// Whether the same machine code runs the gangs of both.
    pub fn shares_code_with(&self, other: &Self) -> bool {
        (self.plan, self.generator, self.is_specialised) == (other.plan, other.generator, other.is_specialised)
    }
}

/// The shares of time that go to the work-items which the best code leaves to other code.
#[derive(Clone, Copy, Default)]
pub(super) struct Leftovers {
    pub bailed_out: f32,
    /// With those that bailed out.
    pub all: f32,
}

pub(super) struct Search {
    pub prospects: Prospects,
    /// The best so far, from which changes are made.
    pub base: Choice,
    pub leftovers: Leftovers,
    /// Whether there are arguments to specialise on.
    pub has_constants: bool,
    /// The dimension of the general code's lanes, if it has any.
    pub general_dimension: Option<u8>,
    agenda: Agenda,
    tried: Vec<Choice>,
}

impl Search {
    pub fn new(prospects: Prospects, is_specialised: bool) -> Self {
        let ((plan, _), generator) = (prospects.first(), prospects.planner.target.generator);
        let base = Choice { plan, generator, is_specialised, strip: None, masks_rest: false };
        let may_halve = generator == Generator::Avx512 && !prospects.planner.must_vectorise;
        Self {
            agenda: Agenda::new(&prospects, plan, may_halve),
            prospects,
            base,
            leftovers: Leftovers::default(),
            has_constants: false,
            general_dimension: None,
            tried: vec![base],
        }
    }

    pub fn stop(&mut self) {
        self.agenda = Agenda::empty();
    }

    pub fn next(&mut self) -> Option<(Move, Choice)> {
        while let Some(change) = self.agenda.take_next() {
            if let Some(choice) = self.changed(change).filter(|choice| !self.tried.contains(choice)) {
                self.tried.push(choice);
                return Some((change, choice));
            }
        }
        None
    }

    /// Takes back a proposal that was never tried.
    pub fn put_back(&mut self, change: Move, choice: Choice) {
        self.tried.retain(|tried| *tried != choice);
        self.agenda.put_next(change);
    }

    /// A move that is yet to be tried and would mend the leftovers, and the share of time that it may save.
    pub fn remedy(&self) -> Option<(Move, f32)> {
        let remedies =
            [(Move::MaskRest, 0.7 * self.leftovers.all), (Move::StopSpeculating, 0.5 * self.leftovers.bailed_out)];
        remedies
            .into_iter()
            .find(|&(change, _)| self.changed(change).is_some_and(|choice| !self.tried.contains(&choice)))
    }

    pub fn put_next(&mut self, change: Move) {
        self.agenda.put_next(change);
    }

    pub fn adopt(&mut self, made_by: Move, winner: Choice) {
        self.agenda.after_win(made_by, winner.plan);
        (self.base, self.leftovers) = (winner, Leftovers::default());
    }

    /// `ratio` is the loser's time over the winner's.
    pub fn reject(&mut self, made_by: Move, loser: Choice, ratio: f32) {
        // It may have run out of registers.
        if made_by == Move::Pack && ratio < 1.5 && self.base.plan.lanes() == 1 {
            self.agenda.put_next(Move::PackFewer(loser.plan.lanes() / 2));
        }
    }

    /// Goes on with a body that is made for other arguments. Gives false if it is too unlike the last.
    pub fn carry_over(&mut self, prospects: &Prospects, is_specialised: bool) -> bool {
        let is_alike = prospects.allows_plans_of(&self.prospects);
        if is_alike {
            self.prospects = *prospects;
            let renew = |choice: &mut Choice| choice.is_specialised &= is_specialised;
            self.tried.iter_mut().chain([&mut self.base]).for_each(renew);
            self.base.is_specialised = is_specialised;
        }
        is_alike
    }

    /// What it takes to make a choice's code, once the base has its own.
    pub fn price(&self, choice: Choice) -> Duration {
        let (prospects, base) = (&self.prospects, self.base);
        let rest = prospects.planner.masked(choice.plan.dimension());
        let has_rest = base.masks_rest && base.plan.dimension() == choice.plan.dimension();
        let parts = [
            (choice.is_specialised != base.is_specialised, Target::body_time(prospects.instructions as f32)),
            (!choice.shares_code_with(&base), prospects.compile_time(choice.plan)),
            (choice.masks_rest && !has_rest, prospects.compile_time(rest)),
        ];
        parts.into_iter().filter_map(|(is_needed, time)| is_needed.then_some(time)).sum()
    }

    fn changed(&self, change: Move) -> Option<Choice> {
        let (base, planner) = (self.base, &self.prospects.planner);
        let gang = base.plan.gang();
        Some(match change {
            Move::Specialise => {
                (self.has_constants && !gang.is_some_and(|gang| gang.packed)).then_some(())?;
                Choice { is_specialised: true, ..base }
            }
            Move::MaskRest => {
                let is_slow = self.general_dimension != Some(gang?.dimension);
                (is_slow && self.leftovers.all > FEW_LEFT && !base.masks_rest && !planner.by_groups).then_some(())?;
                Choice { masks_rest: !base.plan.takes_any_row(), ..base }
            }
            Move::Strips => {
                (!planner.by_groups && planner.rows[1..] != [1, 1] && self.prospects.waiting == Waiting::Never)
                    .then_some(())?;
                Choice { strip: Some(u32::from(base.plan.lanes()).max(16)), ..base }
            }
            Move::HalfWidth => {
                let fewest = Target::of(Generator::Avx2).costs.lanes.max(planner.fewest_lanes);
                let halve = |gang: Gang| Gang { lanes: (gang.lanes / 2).max(gang.lanes.min(fewest)), ..gang };
                let plan = gang.map_or(base.plan, |gang| base.plan.with(halve(gang)));
                Choice { plan, generator: Generator::Avx2, ..base }
            }
            _ => {
                let plan = self.changed_plan(change)?;
                Choice { plan, strip: None, masks_rest: base.masks_rest && !plan.takes_any_row(), ..base }
            }
        })
        .filter(|choice| *choice != base)
    }

    fn changed_plan(&self, change: Move) -> Option<Plan> {
        let (plan, prospects) = (self.base.plan, &self.prospects);
        let (planner, guess) = (&prospects.planner, prospects.guess.ok());
        let packed = |gang, lanes| planner.packed(prospects.longest_vector, gang, lanes);
        let with_loops = |loops, prefetch| Plan { path: Path::Scalar { loops, prefetch }, ..plan };
        Some(match (change, plan.path) {
            (Move::OtherPath, _) if planner.must_vectorise => return None,
            (Move::OtherPath, Path::Scalar { .. }) => guess?.plan,
            (Move::OtherPath, Path::Gang(_)) => prospects.scalar.0,
            (Move::Turn, _) => guess?.turned?,
            (Move::Pack, Path::Gang(gang)) if gang.packed => guess.filter(|_| prospects.speedup() >= Some(1.0))?.plan,
            (Move::Pack, _) => packed(guess?.plan.gang()?, None)?.into(),
            (Move::PackFewer(lanes), _) => packed(guess?.plan.gang()?, Some(lanes))?.into(),
            (Move::Wider, Path::Scalar { loops: LoopForm::Lanes(lanes @ ..MOST_LOOP_LANES), prefetch }) => {
                with_loops(LoopForm::Lanes(2 * lanes), prefetch)
            }
            // Loops may be too short for any lanes.
            (Move::Narrower, Path::Scalar { loops: LoopForm::Lanes(_), prefetch }) => {
                with_loops(LoopForm::Plain, prefetch)
            }
            (Move::Wider | Move::Narrower, Path::Gang(gang)) => {
                let lanes = if change == Move::Wider { gang.lanes * 2 } else { gang.lanes / 2 };
                // Past that, accesses that are contiguous would be scattered.
                let is_estimated = !gang.packed && gang.dimension == guess?.plan.dimension();
                (change == Move::Narrower || !is_estimated || u64::from(lanes) <= guess?.most_lanes).then_some(())?;
                plan.with(if gang.packed { packed(gang, Some(lanes))? } else { planner.with_lanes(gang, lanes) })
            }
            (Move::StopSpeculating, Path::Gang(gang @ Gang { rows: Rows::Speculative, .. })) => {
                (self.leftovers.bailed_out > FEW_LEFT).then(|| plan.with(Gang { rows: Rows::Whole, ..gang }))?
            }
            (Move::Unroll, Path::Scalar { loops: LoopForm::Lanes(_), .. }) => return None,
            (Move::Unroll, _) if prospects.can_unroll => Plan { unroll: !plan.unroll, ..plan },
            (Move::Peel, Path::Gang(gang)) if planner.has_loops && self.can_peel(gang) => {
                plan.with(Gang { peel: true, ..gang })
            }
            // Cranelift has no such instruction.
            (Move::Prefetch, Path::Scalar { loops, .. })
                if prospects.can_prefetch && self.base.generator != Generator::Cranelift =>
            {
                with_loops(loops, true)
            }
            _ => return None,
        })
    }

    /// The estimate is for the first guess. Speculation may have hidden from it that a loop has masks.
    fn can_peel(&self, gang: Gang) -> bool {
        let is_like = |first: Gang| first.rows == gang.rows;
        self.prospects.guess.is_ok_and(|guess| guess.can_peel || !guess.plan.gang().is_some_and(is_like))
    }
}
