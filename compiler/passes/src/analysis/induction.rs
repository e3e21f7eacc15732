//! Follows values from one trip of a loop to the next.
//!
//! A stride is a guess that ignores an index's overflow, so it may steer a choice, but never give an address to access.
//!
//! Needs: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::uses::Homes;
use oxcl_ir::{BinaryOp, Cast, Function, Op, Value};

const DEEPEST_ADDRESS: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Trips<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub loops: &'a Loops,
    pub homes: &'a Homes,
    pub around: Loop,
}

impl Trips<'_> {
    pub fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.around, home))
    }

    /// What an address gains in each trip, unless its index wraps.
    pub fn stride(&self, address: Value) -> Option<i64> {
        self.stride_within(address, DEEPEST_ADDRESS, 0)
    }

    /// Whether each trip has a new address. An index of under 32 bits may come round within an ordinary object.
    pub fn moves_on(&self, address: Value) -> bool {
        self.stride_within(address, DEEPEST_ADDRESS, 32).is_some_and(|stride| stride != 0)
    }

    fn stride_within(&self, value: Value, depth: u32, fewest_bits: u32) -> Option<i64> {
        use BinaryOp::*;
        let (function, inst) = (self.function, &self.function[value]);
        let stride = |index: usize| self.stride_within(inst.args[index], depth.checked_sub(1)?, fewest_bits);
        let unwrapped = match inst.op {
            _ if self.is_invariant(value) => Some(0),
            _ if inst.ty.scalar.bits() < fewest_bits => None,
            Op::Param(header) if header == self.loops.all[self.around].header => {
                let position = function[header].params.iter().position(|&param| param == value)?;
                let back = function[*self.cfg.predecessors(header).last()?].terminator.edges().first()?;
                let next = &function[back.args[position]];
                let is_counter = matches!(next.op, Op::Binary(Add | PtrAdd)) && next.args[0] == value;
                is_counter.then(|| function.as_signed(next.args[1]))?
            }
            Op::Binary(Add | PtrAdd) => stride(0)?.checked_add(stride(1)?),
            Op::Binary(Mul) => stride(0)?.checked_mul(function.as_signed(inst.args[1])?),
            Op::Binary(Shl) => stride(0)?.checked_shl(function.as_const(inst.args[1])? as u32),
            Op::Cast(Cast::Sext | Cast::Zext) => stride(0),
            _ => None,
        };
        // A 32-bit index that gains 2^32 stays where it is.
        unwrapped.map(|stride| inst.ty.scalar.signed(stride as u64))
    }
}
