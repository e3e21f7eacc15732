//! The low zero bits of each value's first lane. They show when all lanes lie in one aligned block, so that
//! `id / 32` is uniform and `id % 32` is linear without any test.
//!
//! With 8 lanes, the first `id` has 3 zeros, and so has `id + 16 * n`. Its lanes then differ in the low 3 bits alone,
//! and `>> 4` drops those. `id + 3 * n` has none, so its lanes may straddle a block.
//!
//! The zeros of a loop's counter are the fewest of any trip. A vector's hold for each of its elements.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp::*, Block, Condition, Function, Inst, Op, Value};

use super::shapes::{Shape, Shapes};
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::uses::Incoming;

pub(crate) struct Alignment {
    zeros: SecondaryMap<Value, u32>,
}

impl Alignment {
    /// `source` has the zeros of the instructions that do not get them from operands.
    pub fn new(
        function: &Function,
        order: &[Block],
        incoming: &Incoming,
        source: &dyn Fn(Value) -> Option<u32>,
    ) -> Self {
        // Only what the blocks compute starts from the best case, and falls until nothing changes.
        let mut zeros = SecondaryMap::with_default(0);
        let computed = order.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].insts));
        computed.skip(function.params().len()).for_each(|&value| zeros[value] = 64);
        let of = |zeros: &SecondaryMap<Value, u32>, value: Value| match function[value].op.is_const() {
            true => KnownBits::within(function, value, 0).zeros,
            false => zeros[value],
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order {
                for &param in &function[block].params {
                    let fewest = incoming[param].iter().map(|&arg| of(&zeros, arg)).fold(zeros[param], u32::min);
                    changed |= std::mem::replace(&mut zeros[param], fewest) != fewest;
                }
                for &value in &function[block].insts {
                    let derived = || {
                        KnownBits::of(function, value, |arg| KnownBits {
                            zeros: of(&zeros, arg),
                            ..KnownBits::default()
                        })
                        .zeros
                    };
                    let found = source(value).unwrap_or_else(derived);
                    changed |= std::mem::replace(&mut zeros[value], found) != found;
                }
            }
        }
        Self { zeros }
    }

    /// Of a value that is not constant.
    pub fn zeros(&self, value: Value) -> u32 {
        self.zeros[value]
    }

    /// The instruction's shape if alignment decides it, with the most lanes for which that would hold.
    pub fn shape(&self, shapes: &Shapes, inst: &Inst) -> Option<(Shape, u64)> {
        let (Op::Binary(_) | Op::Compare(_), &[a, b]) = (&inst.op, &inst.args[..]) else { return None };
        let (linear, other) = if shapes.is_uniform(b) { (a, b) } else { (b, a) };
        let stride = shapes
            .of(linear)
            .exact_stride()
            .filter(|stride| (1..=1 << 16).contains(stride) && shapes.is_uniform(other))?;
        let constant = shapes.function.as_const(other);
        let other_zeros = constant.map_or(self.zeros[other], u64::trailing_zeros);
        // The low bits within which the lanes may differ.
        let (shape, free_bits) = match inst.op {
            Op::Binary(And) if constant.is_some_and(|bits| bits % 2 == 1) => {
                (shapes.of(linear), constant?.trailing_ones())
            }
            Op::Binary(And) => (Shape::Uniform, other_zeros),
            Op::Binary(Or | Xor) => (shapes.of(linear), other_zeros),
            Op::Binary(LShr | AShr) if linear == a => (Shape::Uniform, constant? as u32),
            Op::Binary(UDiv) if linear == a => (Shape::Uniform, other_zeros),
            Op::Binary(URem) if linear == a && constant.is_some() => (shapes.of(linear), other_zeros),
            Op::Compare(Condition::SLt | Condition::ULt) if linear == a => (Shape::Uniform, other_zeros),
            Op::Compare(Condition::SLe | Condition::ULe) if linear == b => (Shape::Uniform, other_zeros),
            _ => return None,
        };
        let stride_bits = (stride as u64).next_power_of_two().ilog2();
        let spanned_bits = stride_bits + shapes.lanes.ilog2();
        (spanned_bits <= self.zeros[linear].min(free_bits).min(31))
            .then(|| (shape, 1 << (free_bits.min(31) - stride_bits)))
    }
}
