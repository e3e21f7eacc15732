//! What is known of an integer's range and low bits.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp, Block, Cast, Function, Op, Query, Scalar, UnaryOp, Value};

use super::Simplifier;

/// Launches whose ids may be larger use `i64` queries. Sums of a few ids then still fit an `i32`.
pub const LARGEST_NARROW_ID: u64 = (1 << 30) - 1;
const LARGEST_LOCAL_ID: u64 = (1 << 16) - 1;

/// Holds for every lane.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Facts {
    /// The largest value, read as unsigned.
    pub max: u64,
    /// How many low bits are zero.
    pub zeros: u32,
    /// Whether it is a power of two, or zero.
    pub is_single_bit: bool,
}

impl Default for Facts {
    fn default() -> Self {
        Self { max: u64::MAX, zeros: 0, is_single_bit: false }
    }
}

impl Facts {
    pub fn of(function: &Function, value: Value, known: impl Fn(Value) -> Self) -> Self {
        let inst = &function[value];
        let ty = inst.ty.scalar;
        let operand = |index: usize| known(inst.args[index]);
        let at_most = |max| Self { max, ..Self::default() };
        let facts = match inst.op {
            Op::Const(bits) => Self { max: bits, zeros: bits.trailing_zeros(), is_single_bit: bits.count_ones() <= 1 },
            Op::ConstLanes(ref lanes) => at_most(lanes.iter().copied().max().unwrap_or(0)),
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
        Self { max: facts.max.min(ty.ones()), ..facts }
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
        let is_positive = |facts: Self| facts.max < ty.sign_bit();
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

impl Simplifier {
    pub fn facts(&self, value: Value) -> Facts {
        if self.function[value].op.is_const() {
            return Facts::of(&self.function, value, |_| Facts::default());
        }
        let facts = self.facts[value];
        Facts { max: facts.max.min(self.function.ty(value).scalar.ones()), ..facts }
    }

    pub fn assume_at_most(&mut self, value: Value, max: u64) {
        self.facts[value].max = self.facts[value].max.min(max);
    }

    /// For the blocks that the current one dominates.
    pub fn assume_room(&mut self, value: Value, extension: Cast, room: u64) {
        self.room.insert(value, (extension, room, self.block));
    }

    pub(super) fn has_room(&self, value: Value, extension: Cast, needed: u64) -> bool {
        self.room.get(&value).is_some_and(|&(kind, room, block)| {
            kind == extension && needed <= room && self.dominators.dominates(block, self.block)
        })
    }

    pub fn assume_single_bit(&mut self, value: Value) {
        self.facts[value].is_single_bit = true;
    }

    /// Whether the sign bit is known to be clear.
    pub fn is_unsigned(&self, value: Value) -> bool {
        self.facts(value).max < self.function.ty(value).scalar.sign_bit()
    }
}
