//! The changes that the tuner will try, with the likeliest gains first.

use oxcl_codegen::Generator;
use oxcl_passes::Plan;

use super::plan::Guess;
use super::settings::{SETTINGS, Tuning};

/// Estimated speed-ups from vectorising.
const CLOSE_CALL: f32 = 2.0;
const CLEAR_CASE: f32 = 5.0;

/// A change to the best contender so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    /// From the quick code.
    FirstPlan,
    Specialise,
    /// Between the vectorised and the scalar path.
    OtherPath,
    /// To lanes along another dimension.
    Turn,
    /// To or from the source's own vectors.
    Pack,
    /// With fewer lanes than usual, where registers are short or compiling is expensive.
    PackFewer(u16),
    Wider,
    Narrower,
    StopSpeculating,
    Unroll,
    Peel,
    Prefetch,
    Strips,
    /// From AVX-512 to AVX2, since some CPUs slow down for wide vectors, or are slow to scatter.
    HalfWidth,
}

/// The next is last.
pub(super) struct Agenda(Vec<Move>);

impl Agenda {
    /// For a kernel that starts on `plan`.
    pub fn new(guess: Option<Guess>, plan: Plan, generator: Generator) -> Self {
        let is_wide = plan.lanes == 1 && guess.is_some_and(|guess| guess.is_wide_already);
        // Where the estimates are close, the other path may gain most; where they are far apart, it only costs.
        let is_settled = is_wide || (plan.packed && plan.lanes > 2);
        let speedup = guess.filter(|_| !is_settled).map_or(f32::INFINITY, |guess| guess.speedup);
        let moves = [
            (Move::Specialise, true),
            (Move::Prefetch, true),
            (if is_wide { Move::PackFewer(2) } else { Move::Pack }, true),
            (Move::OtherPath, speedup < CLOSE_CALL),
            (Move::Turn, !is_wide),
            (Move::Peel, true),
            (Move::Wider, true),
            (Move::Narrower, true),
            (Move::StopSpeculating, true),
            (Move::OtherPath, (CLOSE_CALL..CLEAR_CASE).contains(&speedup)),
            (Move::Unroll, true),
            (Move::Strips, true),
            (Move::HalfWidth, generator == Generator::Avx512 && !SETTINGS.is_forced),
        ];
        let wanted = moves.into_iter().filter(|&(_, is_wanted)| is_wanted && SETTINGS.tuning != Tuning::Off);
        Self(wanted.map(|(change, _)| change).rev().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take_next(&mut self) -> Option<Move> {
        self.0.pop()
    }

    pub fn put_next(&mut self, change: Move) {
        self.0.push(change);
    }

    /// Whether the move was still to come.
    pub fn bring_forward(&mut self, change: Move) -> bool {
        self.0.iter().position(|&later| later == change).map(|at| self.0[at..].rotate_left(1)).is_some()
    }

    /// Adds what a winning move suggests.
    pub fn after_win(&mut self, made_by: Move, winner: Plan) {
        let moves = &mut self.0;
        match made_by {
            Move::Wider => {
                moves.retain(|&later| later != Move::Narrower);
                moves.push(Move::Wider);
            }
            Move::Narrower => moves.push(Move::Narrower),
            // A few work-items at a time hide the latency of each one's vectors.
            Move::OtherPath if winner.lanes == 1 => moves.extend([Move::PackFewer(4), Move::Prefetch]),
            Move::StopSpeculating if !moves.contains(&Move::Peel) => moves.push(Move::Peel),
            Move::Pack | Move::PackFewer(_) => moves.push(Move::Wider),
            // Known trip counts have changed the loops, and with them the best width.
            Move::Specialise | Move::Unroll if !moves.contains(&Move::Wider) => moves.push(Move::Wider),
            _ => {}
        }
    }
}
