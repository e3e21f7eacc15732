//! The changes that the search will try, with the likeliest gains first.

use oxcl_passes::Plan;

use super::Prospects;
use super::prospects::LONG_KERNEL;

/// Estimated speed-ups from vectorising.
const CLOSE_CALL: f32 = 1.5;
const CLEAR_CASE: f32 = 5.0;

/// A change to the best choice so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    /// From the general code.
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
    /// To vector code for the ends of rows, and for the gangs that bail out.
    MaskRest,
    Unroll,
    Peel,
    Prefetch,
    Strips,
    /// From AVX-512 to AVX2, since some CPUs slow down for wide vectors, or are slow to scatter.
    HalfWidth,
}

impl Move {
    /// The share of a kernel's time that it saves, on average over wins and losses.
    pub(super) fn usual_gain(self, prospects: &Prospects) -> f32 {
        match self {
            Self::OtherPath if prospects.speedup() < Some(CLOSE_CALL) => 0.15,
            Self::Specialise if !prospects.planner.has_loops || prospects.instructions > LONG_KERNEL => 0.035,
            Self::OtherPath | Self::Narrower | Self::Unroll | Self::Strips | Self::HalfWidth => 0.035,
            _ => 0.07,
        }
    }
}

/// The next is last.
pub(super) struct Agenda(Vec<Move>);

impl Agenda {
    pub fn empty() -> Self {
        Self(Vec::new())
    }

    /// For a kernel that starts on `plan`.
    pub fn new(prospects: &Prospects, plan: Plan, may_halve: bool) -> Self {
        let is_wide = plan.lanes() == 1 && prospects.guess.is_ok() && prospects.is_wide_already();
        // Where the estimates are close, the other path may gain most; where they are far apart, it only costs.
        let is_settled = is_wide || plan.gang().is_some_and(|gang| gang.packed && gang.lanes > 2);
        let speedup = prospects.speedup().filter(|_| !is_settled).unwrap_or(f32::INFINITY);
        let moves = [
            (Move::Specialise, prospects.planner.has_loops),
            (Move::Prefetch, true),
            (if is_wide { Move::PackFewer(2) } else { Move::Pack }, true),
            (Move::OtherPath, speedup < CLOSE_CALL),
            (Move::Wider, true),
            (Move::Turn, !is_wide),
            (Move::Peel, true),
            (Move::StopSpeculating, true),
            (Move::MaskRest, true),
            (Move::Specialise, !prospects.planner.has_loops),
            (Move::Narrower, true),
            (Move::Unroll, true),
            (Move::Strips, true),
            (Move::OtherPath, (CLOSE_CALL..CLEAR_CASE).contains(&speedup)),
            (Move::HalfWidth, may_halve),
        ];
        Self(moves.into_iter().filter(|&(_, is_wanted)| is_wanted).map(|(change, _)| change).rev().collect())
    }

    pub fn take_next(&mut self) -> Option<Move> {
        self.0.pop()
    }

    pub fn put_next(&mut self, change: Move) {
        self.0.retain(|&later| later != change);
        self.0.push(change);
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
            Move::OtherPath if winner.lanes() == 1 => moves.extend([Move::PackFewer(4), Move::Prefetch]),
            Move::StopSpeculating if !moves.contains(&Move::Peel) => moves.push(Move::Peel),
            Move::Pack | Move::PackFewer(_) => moves.push(Move::Wider),
            // The loops or the accesses have changed, and with them the best width.
            Move::Specialise | Move::Unroll | Move::Peel | Move::Turn if !moves.contains(&Move::Wider) => {
                moves.push(Move::Wider)
            }
            _ => {}
        }
    }
}
