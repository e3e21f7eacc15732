//! The vectoriser across work-items: its result does the work of a gang of them, one in each lane.
//!
//! Running the lanes' instructions in step is one of the orders that OpenCL allows, as long as no work-item
//! [waits] for another. [`shapes`] finds how values differ among the lanes, [`structure`] where lanes part and meet, and
//! [`widen`] emits the code.
//!
//! Needs: LCSSA. The result is canonical.

mod addresses;
mod alignment;
mod assumptions;
mod converge;
mod each_lane;
mod estimate;
mod exits;
mod fields;
mod guards;
mod loop_lanes;
mod memory;
mod obstacles;
mod packed;
mod patterns;
mod peel;
mod private;
mod reductions;
mod scalarise;
mod self_check;
mod shapes;
pub(crate) mod structure;
mod sub_groups;
mod values;
mod waits;
mod widen;

use cranelift_entity::EntitySet;
use oxcl_ir::{Function, Op, Query, Slot, Value};

pub(crate) use each_lane::atomic_arithmetic;
pub use estimate::Estimate;
pub(crate) use loop_lanes::{WideLoop, wide_loops, widen_loops};
pub(crate) use memory::is_own;
pub use obstacles::Obstacle;
pub(crate) use shapes::{Setting, Shape, Shapes};
pub use waits::Waiting;
pub(crate) use waits::waiting;

use crate::diagnostics::Pass;
use crate::pipeline::with_separate_constants;
use crate::rewrite::canonical::{closed, in_lcssa, tidy, verified};
use crate::{Memory, Model};

/// Which work-items a gang runs.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// The id that counts up along the lanes. In the result it is the first lane's.
    pub id: (Query, u8),
    /// A power of two from 2 to 64.
    pub count: u16,
    /// No more than `count`, if the function has sub-group operations.
    pub sub_group_size: u16,
    /// Whether the function still has its own vectors.
    pub is_packed: bool,
    /// Whether the first lane's id is a multiple of `count`.
    pub is_aligned: bool,
    /// A number that the work-group's origin is a multiple of, in the id's dimension.
    pub origin_factor: u32,
    /// Whether the gang may bail out.
    pub speculate: bool,
    /// Whether loops start in a copy without masks.
    pub peel: bool,
    /// Whether lanes may come to one barrier in different trips of a loop.
    pub has_merged_loops: bool,
    /// Whether the subroutines that it calls have forms for a gang.
    pub calls_together: bool,
    /// As [`Anchors`](crate::analysis::anchors::Anchors) takes them.
    pub anchored_params: Option<u64>,
}

impl Lanes {
    /// For a function that asks for nothing but its lane's number.
    pub fn numbered(count: u16) -> Self {
        Self {
            id: (Query::Lane, 0),
            count,
            sub_group_size: count,
            is_packed: false,
            is_aligned: false,
            origin_factor: 1,
            speculate: false,
            peel: false,
            has_merged_loops: false,
            calls_together: false,
            anchored_params: Some(0),
        }
    }
}

/// Prepares a canonical function for [`estimate()`] and [`vectorise`].
pub(crate) fn split_vectors(function: &Function, memory: Memory) -> Function {
    if let Some(split) = scalarise::scalarise(function) {
        return in_lcssa(with_separate_constants(split, memory));
    }
    closed(function.clone())
}

/// `is_copied` says which private variables are yet to get a copy for each lane.
pub(crate) fn shapes_along<'a>(
    function: &'a Function,
    lanes: Lanes,
    memory: Memory,
    is_copied: &dyn Fn(Slot) -> bool,
) -> Shapes<'a> {
    let source = |value: Value| match function[value].op {
        Op::Query(query, dimension) if query == Query::Lane || (query, dimension) == lanes.id => Some(Shape::UNIT),
        Op::SlotAddress(slot) if is_copied(slot) => Some(Shape::Varying),
        _ => None,
    };
    let zeros = |value: Value| match function[value].op {
        Op::Query(query, dimension) if lanes.is_aligned && (query, dimension) == lanes.id => Some(lanes.count.ilog2()),
        Op::Query(Query::GroupOrigin, dimension) if dimension == lanes.id.1 => {
            Some(lanes.origin_factor.trailing_zeros())
        }
        _ => None,
    };
    let Lanes { count, speculate, .. } = lanes;
    Shapes::new(
        function,
        &Setting { source: &source, zeros: &zeros, lanes: count, speculate, small_objects: memory.small_objects },
    )
}

pub(crate) fn estimate(function: &Function, lanes: Lanes, memory: Memory, model: Model) -> Estimate {
    Estimate::new(function, &shapes_along(function, lanes, memory, &|_| true), lanes.has_merged_loops, model)
}

/// The result is canonical.
pub(crate) fn vectorise(function: &Function, lanes: Lanes, memory: Memory) -> Function {
    let mut wide = widened(function, lanes, memory);
    if lanes.speculate && assumptions::bails_out_after_effect(&wide) {
        wide = widened(function, Lanes { speculate: false, ..lanes }, memory);
    }
    wide
}

fn widened(function: &Function, lanes: Lanes, memory: Memory) -> Function {
    let analyse_all = || shapes_along(function, lanes, memory, &|_| true);
    let converged = lanes.has_merged_loops.then(|| converge::at_barriers(function, analyse_all)).flatten();
    let function = converged.as_ref().unwrap_or(function);
    let usual = lanes.speculate.then(|| assumptions::without_rare_branches(function)).flatten().map(in_lcssa);
    let function = usual.as_ref().unwrap_or(function);
    type Stage = fn(&Function, &Shapes, Memory) -> Option<Function>;
    let analyse = |copied: &EntitySet<Slot>| shapes_along(function, lanes, memory, &|slot| copied.contains(slot));
    let with_copies = private::give_lanes_copies(function, lanes.count, analyse).map(in_lcssa);
    let stages: [Stage; 2] = [
        |function, shapes, _| exits::separate_uniform_tests(function, shapes).map(in_lcssa),
        |function, shapes, memory| fields::join_fields(function, shapes, memory.distinct_buffers),
    ];
    let (mut latest, mut stages) =
        (with_copies, stages.into_iter().take(if lanes.is_packed || !Pass::JoinFields.is_on() { 1 } else { 2 }));
    // The shapes are found again only after a stage that has changed something.
    let wide = loop {
        let function = latest.as_ref().unwrap_or(function);
        let shapes = shapes_along(function, lanes, memory, &|_| false);
        match stages.find_map(|stage| stage(function, &shapes, memory)) {
            Some(changed) => latest = Some(changed),
            None => break verified(widen::widen(function, &shapes, lanes)),
        }
    };
    tidy(wide)
}
