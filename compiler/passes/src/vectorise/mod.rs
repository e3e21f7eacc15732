//! The vectoriser across work-items: one step of its result does the work of several.

mod assumptions;
mod each_lane;
mod fields;
mod memory;
mod private;
mod scalarise;
mod shapes;
mod structure;
mod sub_groups;
mod survey;
mod values;
mod widen;

use oxcl_ir::{Function, Inst, Op, Query};

pub(crate) use each_lane::atomic_arithmetic;
pub(crate) use shapes::{Setting, Shape, Shapes};
pub(crate) use survey::weighted_cost;
pub use survey::{Obstacle, Survey};

use crate::addresses::separate_constants;
use crate::hoist::hoist;
use crate::optimise::{checked, tidy};
use crate::{Memory, ssa};

/// Which work-items a step runs.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// The id that counts up along the lanes. In the result it is the first lane's.
    pub id: (Query, u8),
    /// A power of two from 2 to 64.
    pub count: u16,
    /// Whether the step may give up.
    pub speculate: bool,
}

/// Prepares a canonical function for [`survey`] and [`vectorise`].
pub(crate) fn split_vectors(function: &Function, memory: Memory) -> Function {
    let mut split = tidy(separate_constants(&scalarise::scalarise(function), memory.small_objects));
    ssa::close_loops(&mut split);
    split
}

fn shapes_along(function: &Function, lanes: Lanes, memory: Memory) -> Shapes<'_> {
    let source = |inst: &Inst| match inst.op {
        Op::Query(query, dimension) if query == Query::Lane || (query, dimension) == lanes.id => Some(Shape::UNIT),
        _ => None,
    };
    let speculate_on = lanes.speculate.then_some(lanes.count);
    Shapes::new(function, &Setting { source: &source, small_objects: memory.small_objects, speculate_on })
}

pub(crate) fn survey(function: &Function, lanes: Lanes, memory: Memory) -> Survey {
    Survey::new(function, &shapes_along(function, lanes, memory))
}

/// The result is canonical.
pub(crate) fn vectorise(function: &Function, lanes: Lanes, memory: Memory) -> Function {
    let mut function = tidy(private::give_lanes_copies(function.clone(), lanes.count));
    ssa::close_loops(&mut function);
    let mut shapes = shapes_along(&function, lanes, memory);
    let mut joined;
    let mut function = &function;
    if let Some(with_fields) = fields::join_fields(function, &shapes, memory.distinct_buffers) {
        joined = tidy(with_fields);
        ssa::close_loops(&mut joined);
        function = &joined;
        shapes = shapes_along(function, lanes, memory);
    }
    let wide = checked(widen::widen(function, &shapes, lanes.count, memory.small_objects));
    hoist(tidy(wide), memory.distinct_buffers)
}
