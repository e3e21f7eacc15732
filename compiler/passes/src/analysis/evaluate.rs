//! Works out integers of a function on the host, from what a launch gives it.

use oxcl_ir::{Function, Op, Query, Value, eval};
use smallvec::SmallVec;

use crate::abi::Geometry;

/// The instructions that are looked at for one value.
const LARGEST_FORMULA: u32 = 64;

/// What a launch gives its work-items.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub geometry: &'a Geometry,
    /// As in [`crate::abi`].
    pub arguments: &'a [u64],
}

impl Inputs<'_> {
    /// Of a kernel's parameter or a size, which are the same for all work-items of whole groups.
    pub(crate) fn shared(&self, function: &Function, value: Value) -> Option<u64> {
        let Geometry { global_size, global_offset, local_size, groups, .. } = self.geometry;
        let (sizes, dimension) = match function[value].op {
            Op::Query(Query::LocalSize | Query::EnqueuedLocalSize, dimension) => (local_size, dimension),
            Op::Query(Query::GlobalSize, dimension) => (global_size, dimension),
            Op::Query(Query::NumGroups, dimension) => (groups, dimension),
            Op::Query(Query::GlobalOffset, dimension) => (global_offset, dimension),
            _ => return self.arguments.get(function.params().iter().position(|&param| param == value)?).copied(),
        };
        Some(sizes[usize::from(dimension)])
    }
}

/// `leaf` gives parameters and queries. Floats are left alone, since their results depend on the thread's mode.
pub(crate) fn evaluate(function: &Function, value: Value, leaf: &impl Fn(Value) -> Option<u64>) -> Option<u64> {
    within(function, value, leaf, &mut LARGEST_FORMULA.clone())
}

fn within(function: &Function, value: Value, leaf: &impl Fn(Value) -> Option<u64>, visits: &mut u32) -> Option<u64> {
    let inst = &function[value];
    *visits = visits.checked_sub(1).filter(|_| !inst.ty.is_vector() && !inst.ty.scalar.is_float())?;
    match inst.op {
        Op::Const(bits) => Some(bits),
        Op::Param(_) | Op::Query(..) => Some(leaf(value)? & inst.ty.scalar.ones()),
        _ if inst.op.is_lanewise() => {
            let args: SmallVec<[_; 3]> =
                inst.args.iter().map(|&arg| within(function, arg, leaf, visits)).collect::<Option<_>>()?;
            eval::lane(&inst.op, function.ty(*inst.args.last()?).scalar, inst.ty.scalar, &args)
        }
        _ => None,
    }
}
