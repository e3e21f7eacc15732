//! Drives a tuner on a simulated machine, where a choice stands for its own code.

use std::time::Duration;

use oxcl_codegen::Generator;
use oxcl_passes::{Gang, Needs, Plan, Rows, Specialisation, Waiting};

use super::prospects::Guess;
use super::*;
use crate::strategy::Tuning;

const ITEMS: u64 = 100_000;
const COMPILE: Duration = Duration::from_millis(2);

/// For a small kernel with loops, which is estimated to gain this much from lanes.
fn prospects(generator: Generator, speedup: f32) -> Prospects {
    let mut needs = Needs::default();
    needs.has_loops = true;
    let known = Specialisation { dimensions: 2, ..Specialisation::default() };
    let planner = Planner::new(&known, &needs, [256, 256, 1], Target::of(generator), false);
    let plan = Gang::new(planner.register, 0, Rows::Speculative).into();
    let (turned, packed, cost) = (None, None, 100.0 / speedup);
    Prospects {
        planner,
        instructions: 200,
        plain_cost: 100.0,
        scalar: (Plan::SCALAR, 100.0),
        guess: Ok(Guess { plan, turned, packed, cost, size: 300.0, can_peel: true, most_lanes: 64 }),
        longest_vector: None,
        can_unroll: true,
        can_prefetch: false,
        waiting: Waiting::Never,
    }
}

struct Machine {
    tuner: Tuner<Choice>,
    prospects: Prospects,
    has_constants: bool,
    /// The share of time that gangs leave to the general code, unless they have their own for that.
    left_over: f32,
    compiled: Vec<Choice>,
    running: Duration,
}

impl Machine {
    fn new(generator: Generator, speedup: f32) -> Self {
        let (tuner, prospects) = (Tuner::new(Tuning::Timed, COMPILE / 2, 1.0), prospects(generator, speedup));
        Self { tuner, prospects, has_constants: true, left_over: 0.0, compiled: Vec::new(), running: Duration::ZERO }
    }

    fn plan(&self) -> Plan {
        self.tuner.best().map_or(Plan::SCALAR, |(choice, _)| choice.plan)
    }

    /// `pace` gives a plan's nanoseconds for a work-item.
    fn launch(&mut self, times: usize, pace: impl Fn(Plan) -> f32) {
        for _ in 0..times {
            while let Some(order) = self.tuner.advance(ITEMS) {
                let (constants, baseline) = (self.has_constants, Baseline::General(Plan::SCALAR));
                match order {
                    Order::Estimate => self.tuner.estimated(self.prospects, constants, true, constants, baseline),
                    Order::Compile(choice) => self.tuner.compiled(Some(*self.compiled.push_mut(choice)), COMPILE),
                }
            }
            let (mut samples, incumbent) = (Samples::default(), pace(self.plan()));
            if let Some(challenger) = self.tuner.challenger() {
                (0..16).for_each(|chunk| {
                    samples.add(chunk, [incumbent, pace(challenger.plan)][Samples::contender(chunk)])
                });
            }
            let time = Duration::from_nanos((incumbent * ITEMS as f32) as u64);
            let left = if self.tuner.best().is_some_and(|(best, _)| !best.masks_rest) { self.left_over } else { 0.0 };
            let (left_over, rest_time) = ((left * ITEMS as f32) as u64, time.mul_f32(left));
            let comparison = samples.comparison;
            let outcome =
                Outcome { time, items: ITEMS, ends_launch: true, bailed_out: 0, left_over, rest_time, comparison };
            self.tuner.ran(outcome, true);
            self.running += time;
        }
    }
}

/// It is fastest with 32 lanes.
fn by_lanes(plan: Plan) -> f32 {
    40.0 / f32::from(plan.lanes()).sqrt() + f32::from(plan.lanes()) / 10.0
}

#[test]
fn a_kernel_that_hardly_runs_gets_no_more_code() {
    let mut machine = Machine::new(Generator::Avx2, 6.0);
    machine.launch(20, |_| 1.0);
    assert_eq!(machine.compiled, []);
}

#[test]
fn the_search_finds_the_best_width_and_ends_on_every_target() {
    for generator in [Generator::Cranelift, Generator::Avx2, Generator::Avx512] {
        let mut machine = Machine::new(generator, 6.0);
        machine.launch(8000, by_lanes);
        assert_eq!(machine.plan().lanes(), 32, "{generator:?}");
        assert!(machine.tuner.is_done());
        let compiled = &machine.compiled;
        assert!((0..compiled.len()).all(|at| !compiled[..at].contains(&compiled[at])), "{compiled:#?}");
        assert_eq!(compiled.iter().any(|choice| choice.generator != generator), generator == Generator::Avx512);
    }
}

#[test]
fn code_that_loses_takes_a_small_share_of_the_time() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let (mut machine, pace) = (Machine::new(Generator::Avx2, 1.0 + 7.0 * random.f32()), 1.0 + 30.0 * random.f32());
        for _ in 0..300 {
            machine.launch(1, |_| pace);
            // The first plan is kept, and the last challenger was priced before it was made.
            let lost = COMPILE * machine.compiled.len().saturating_sub(2) as u32;
            assert!(lost <= machine.running.mul_f32(0.2), "{lost:?} of {:?}", machine.running);
        }
    }
}

#[test]
fn a_change_of_arguments_costs_one_compile_and_no_trial() {
    let mut machine = Machine::new(Generator::Avx2, 6.0);
    machine.launch(2000, by_lanes);
    let (learnt, count) = (machine.plan(), machine.compiled.len());
    machine.has_constants = false;
    machine.tuner.arguments_changed(false);
    assert!(machine.tuner.best().is_none());
    machine.launch(1, by_lanes);
    assert_eq!(machine.plan(), learnt);
    machine.launch(500, by_lanes);
    assert!(machine.compiled[count..].iter().map(|it| (it.plan, it.is_specialised)).eq([(learnt, false)]));
}

#[test]
fn a_plan_is_not_kept_for_a_body_that_cannot_have_it() {
    let mut machine = Machine::new(Generator::Avx2, 6.0);
    machine.launch(2000, by_lanes);
    machine.prospects.guess = Err(super::prospects::WhyScalar::Obstacle(oxcl_passes::Obstacle::SpinLoop));
    machine.tuner.arguments_changed(true);
    machine.launch(2000, by_lanes);
    assert_eq!(machine.plan().lanes(), 1);
}

#[test]
fn the_other_path_is_tried_again_when_the_work_changes() {
    let mut machine = Machine::new(Generator::Avx2, 0.9);
    machine.launch(1000, |plan| if plan.lanes() > 1 { 2.0 } else { 6.0 });
    assert!(machine.plan().lanes() > 1);
    machine.launch(3, |plan| if plan.lanes() > 1 { 90.0 } else { 30.0 });
    assert_eq!(machine.plan().lanes(), 1);
}

#[test]
fn slow_leftovers_get_code_of_their_own_before_any_other_change() {
    let mut machine = Machine::new(Generator::Avx2, 6.0);
    machine.left_over = 0.5;
    machine.launch(20, by_lanes);
    assert!(machine.compiled[1].masks_rest && machine.compiled[1].shares_code_with(&machine.compiled[0]));
}

#[test]
fn a_launch_with_other_arguments_is_timed_before_it_runs_whole() {
    let mut machine = Machine::new(Generator::Avx2, 6.0);
    machine.launch(2000, by_lanes);
    assert!(!machine.tuner.wants_timing());
    machine.tuner.arguments_changed(true);
    assert!(machine.tuner.wants_timing());
}
