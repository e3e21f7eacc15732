//! Finds the values that a loop carries and whose trips may run in any order: counters, which can be computed for any
//! trip, and integer reductions by one associative and commutative operation.

use oxcl_ir::{BinaryOp, BinaryOp::*, Block, Builder, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use crate::rewrite::simplify::Simplifier;
use oxcl_ir::uses::Incoming;

#[derive(Clone, Copy)]
pub(super) enum Stride {
    Constant(i64),
    /// An index into the values from before the loop.
    Outside(usize),
}

/// How a parameter of a loop's header changes in a trip.
#[derive(Clone, Copy)]
pub(super) enum Carried {
    /// By this operation, with an operand that the loop does not change.
    Counter(BinaryOp, Stride),
    /// By this operation alone, and nothing else in the loop reads it. Floats would round differently.
    Reduction(BinaryOp),
}

impl Stride {
    pub fn value(self, out: &mut Simplifier, ty: Type, outside: &[Value]) -> Value {
        match self {
            Self::Constant(number) => out.int(ty, number),
            Self::Outside(index) => outside[index],
        }
    }
}

pub(super) struct Trip<'a> {
    pub function: &'a Function,
    pub blocks: &'a [Block],
    pub incoming: &'a Incoming,
    /// The values from before the loop that it uses, sorted.
    pub outside: &'a [Value],
}

impl Trip<'_> {
    /// `next` is the parameter's value in the next trip.
    pub fn carried(&self, param: Value, next: Value) -> Option<Carried> {
        let inst = &self.function[next];
        match (&inst.op, &inst.args[..]) {
            _ if !inst.ty.scalar.is_int() => None,
            (&Op::Binary(op @ (Add | PtrAdd)), &[a, stride])
                if a == param
                    && let Some(stride) = self.stride(stride) =>
            {
                Some(Carried::Counter(op, stride))
            }
            (&Op::Binary(Add), &[stride, b])
                if b == param
                    && let Some(stride) = self.stride(stride) =>
            {
                Some(Carried::Counter(Add, stride))
            }
            _ => self.reduction(param, next).map(Carried::Reduction),
        }
    }

    fn stride(&self, value: Value) -> Option<Stride> {
        self.function.as_signed(value).map(Stride::Constant).or(self
            .outside
            .binary_search(&value)
            .ok()
            .map(Stride::Outside))
    }

    fn reduction(&self, param: Value, next: Value) -> Option<BinaryOp> {
        let (function, header) = (self.function, self.blocks[0]);
        let (mut partial, mut operation) = (FxHashSet::from_iter([param]), None);
        let mut joins = Vec::new();
        for &block in self.blocks {
            for &join in function[block].params.iter().filter(|_| block != header) {
                if self.incoming[join].iter().any(|arg| partial.contains(arg)) {
                    partial.insert(join);
                    joins.push(join);
                }
            }
            for &value in &function[block].insts {
                let inst = &function[value];
                let reads = |at: usize| partial.contains(&inst.args[at]);
                let op = match inst.op {
                    _ if !(0..inst.args.len()).any(reads) => continue,
                    Op::Select if !reads(0) && reads(1) && reads(2) => None,
                    Op::Binary(Sub) if !reads(1) => Some(Add),
                    Op::Binary(op @ (Add | And | Or | Xor | SMin | SMax | UMin | UMax)) if reads(0) != reads(1) => {
                        Some(op)
                    }
                    _ => return None,
                };
                op.is_none_or(|op| *operation.get_or_insert(op) == op).then_some(())?;
                partial.insert(value);
            }
        }
        let is_closed = |join: &Value| self.incoming[*join].iter().all(|arg| partial.contains(arg));
        // A partial reduction may reach no other parameter: of this header, or of an inner loop's on its way back.
        let stays_apart = |&block: &Block| match &function[block].terminator {
            Terminator::Jump(edge) if self.blocks.contains(&edge.to) => {
                let mut pairs = function[edge.to].params.iter().zip(&edge.args);
                pairs.all(|(param, arg)| partial.contains(param) || !partial.contains(arg))
            }
            _ => true,
        };
        let is_reduction =
            partial.contains(&next) && joins.iter().all(is_closed) && self.blocks.iter().all(stays_apart);
        operation.filter(|_| is_reduction)
    }
}
