//! What is known of an integer's range and low bits, for the optimiser and the code generators.
//!
//! Each instruction's facts follow from its operands' alone, never from a branch. So they hold wherever the value is
//! computed, also in a lane that is off or after the instruction has moved. Nothing is known of a block's parameter.
//!
//! For `(x & 255) << 2`, the mask gives `max = 255`, and the shift `max = 1020` and `zeros = 2`.

use cranelift_entity::SecondaryMap;

use crate::{BinaryOp, Block, Cast, Function, Op, Query, Scalar, UnaryOp, Value};

/// How many levels of operands [`unsigned_bits`] looks at.
const DEPTH: u32 = 5;

/// Launches whose ids may be larger use `i64` queries. Sums of a few ids then still fit an `i32`.
pub const LARGEST_NARROW_ID: u64 = (1 << 30) - 1;
const LARGEST_LOCAL_ID: u64 = (1 << 16) - 1;

/// Holds for every lane.
#[derive(Clone, Copy, PartialEq)]
pub struct KnownBits {
    /// The largest value, read as unsigned.
    pub max: u64,
    /// How many low bits are zero.
    pub zeros: u32,
    /// Whether it is a power of two, or zero.
    pub is_single_bit: bool,
}

impl Default for KnownBits {
    fn default() -> Self {
        Self { max: u64::MAX, zeros: 0, is_single_bit: false }
    }
}

impl KnownBits {
    /// From what is `known` of the operands.
    pub fn of(function: &Function, value: Value, known: impl Fn(Value) -> Self) -> Self {
        let inst = &function[value];
        let ty = inst.ty.scalar;
        let operand = |index: usize| known(inst.args[index]);
        let at_most = |max| Self { max, ..Self::default() };
        let bits = match inst.op {
            Op::Const(bits) => Self { max: bits, zeros: bits.trailing_zeros(), is_single_bit: bits.count_ones() <= 1 },
            Op::ConstLanes(ref lanes) => Self {
                zeros: lanes.iter().fold(0, |all, lane| all | lane).trailing_zeros(),
                ..at_most(lanes.iter().copied().max().unwrap_or(0))
            },
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => at_most(ty.bits().into()),
            Op::Binary(op) if ty.is_int() => {
                Self::binary(op, ty, operand(0), operand(1), function.as_const(inst.args[1]))
            }
            Op::Select => operand(1).either(operand(2)),
            Op::Cast(Cast::Zext | Cast::Narrow) | Op::Splat | Op::Extract(_) => operand(0),
            Op::Cast(Cast::Sext) => Self { zeros: operand(0).zeros, ..Self::default() },
            Op::Query(Query::LocalId | Query::Lane, _) => at_most(LARGEST_LOCAL_ID),
            Op::Query(..) if ty == Scalar::I32 => at_most(LARGEST_NARROW_ID),
            _ => Self::default(),
        };
        Self { max: bits.max.min(ty.ones()), ..bits }
    }

    /// Looks at no more than `depth` levels of operands.
    pub fn within(function: &Function, value: Value, depth: u32) -> Self {
        let unknown = |operand| Self { max: function.ty(operand).scalar.ones(), ..Self::default() };
        Self::of(function, value, |operand| match depth.checked_sub(1) {
            Some(depth) => Self::within(function, operand, depth),
            None => unknown(operand),
        })
    }

    /// Of every value in `blocks`, which come after their dominators.
    pub fn of_all(function: &Function, blocks: &[Block]) -> SecondaryMap<Value, Self> {
        let mut all = SecondaryMap::<Value, Self>::with_capacity(function.values.len());
        let constants = function.values.keys().filter(|&value| function[value].op.is_const());
        for value in constants.chain(blocks.iter().flat_map(|&block| function[block].insts.iter().copied())) {
            all[value] = Self::of(function, value, |operand| all[operand]);
        }
        all
    }

    fn either(self, other: Self) -> Self {
        let is_single_bit = self.is_single_bit && other.is_single_bit;
        Self { max: self.max.max(other.max), zeros: self.zeros.min(other.zeros), is_single_bit }
    }

    /// A `max` past the type's range stands for no knowledge.
    fn binary(op: BinaryOp, ty: Scalar, a: Self, b: Self, constant: Option<u64>) -> Self {
        use BinaryOp::*;
        let count = constant.map(|bits| (bits % u64::from(ty.bits())) as u32);
        let is_positive = |operand: Self| operand.max < ty.sign_bit();
        let common_zeros = a.zeros.min(b.zeros);
        let (max, zeros) = match (op, count) {
            (Add, _) => (a.max.saturating_add(b.max), common_zeros),
            (Sub, _) => (u64::MAX, common_zeros),
            (Mul, _) => (a.max.saturating_mul(b.max), (a.zeros + b.zeros).min(64)),
            (Shl, Some(count)) => (a.max.saturating_mul(1 << count), (a.zeros + count).min(64)),
            (LShr, _) => (a.max >> count.unwrap_or(0), 0),
            (UDiv, _) => (a.max / constant.unwrap_or(1).max(1), 0),
            (URem, _) => (a.max.min(b.max.saturating_sub(1)), 0),
            (And, _) => (a.max.min(b.max), a.zeros.max(b.zeros)),
            (Or | Xor, _) => (u64::MAX.checked_shr((a.max | b.max).leading_zeros()).unwrap_or(0), common_zeros),
            (UMin, _) => (a.max.min(b.max), common_zeros),
            (UMax, _) => (a.max.max(b.max), common_zeros),
            (SMin, _) if is_positive(a) && is_positive(b) => (a.max.min(b.max), common_zeros),
            (SMax, _) if is_positive(a) || is_positive(b) => (a.max.max(b.max).min(ty.sign_bit() - 1), common_zeros),
            _ => (u64::MAX, 0),
        };
        Self { max, zeros, is_single_bit: a.is_single_bit && matches!(op, Shl | LShr) }
    }
}

/// Every lane, read as unsigned, is below two to this power.
pub fn unsigned_bits(function: &Function, value: Value) -> u32 {
    u64::BITS - KnownBits::within(function, value, DEPTH).max.leading_zeros()
}

/// Every lane is the sign extension of this many bits.
pub fn signed_bits(function: &Function, value: Value) -> u32 {
    let inst = &function[value];
    let width = inst.ty.scalar.bits();
    let of_number = |bits: u64| {
        let number = inst.ty.scalar.signed(bits);
        65 - (number ^ number >> 63).leading_zeros()
    };
    match &inst.op {
        Op::Const(bits) => of_number(*bits),
        Op::ConstLanes(lanes) => lanes.iter().map(|&bits| of_number(bits)).fold(1, u32::max),
        Op::Cast(Cast::Sext) => function.ty(inst.args[0]).scalar.bits(),
        Op::Splat => signed_bits(function, inst.args[0]),
        Op::Binary(BinaryOp::AShr) => width - function.as_const(inst.args[1]).map_or(0, |count| count as u32 % width),
        _ => width.min(unsigned_bits(function, value) + 1),
    }
}
