//! The common shape of every access: items of consecutive fields, somewhere in memory.
//!
//! A plain load is the case of one field and a step of its size. Indices are widened before they are scaled, so no
//! offset wraps at 32 bits.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::{Access, Builder, Condition, Scalar, Type, Value};

use super::{Output, Pieces, container};

#[derive(Clone)]
pub enum Step {
    Constant(i64),
    Scalar(Value),
    /// Each item has its own index, of 32 or 64 bits.
    Indices {
        pieces: Pieces,
        signed: bool,
        scale: u8,
    },
}

#[derive(Clone)]
pub struct Items {
    pub access: Access,
    pub base: Value,
    pub step: Step,
    pub count: u16,
    pub fields: u16,
    /// The type of a field in memory; never `f16`.
    pub element: Scalar,
    /// An `i64` with a bit for each item that is on. The others are diverted to the scratch slot, with no branch.
    pub on: Option<Value>,
}

impl Items {
    pub fn bytes(&self) -> i64 {
        self.field_offset(self.fields)
    }

    pub fn field_offset(&self, field: u16) -> i64 {
        i64::from(field) * i64::from(self.element.bytes())
    }

    /// The distance between items, if all are on and it is known and far from overflowing.
    pub fn stride(&self) -> Option<i64> {
        match self.step {
            Step::Constant(step) if self.on.is_none() && i32::try_from(step).is_ok() => Some(step),
            _ => None,
        }
    }

    pub fn is_contiguous(&self) -> bool {
        self.fields == 1 && self.stride() == Some(self.bytes())
    }

    /// The same items with their narrow fields taken together in words, where they fill some.
    pub fn as_words(&self) -> Option<Self> {
        let element = if self.bytes() == 2 { Scalar::I16 } else { Scalar::I32 };
        let size = i64::from(element.bytes());
        (element.bits() > self.element.bits() && self.bytes() % size == 0).then(|| Self {
            element,
            fields: (self.bytes() / size) as u16,
            ..self.clone()
        })
    }
}

impl Output {
    /// The type of the pieces of one field.
    pub fn field_type(&self, items: &Items) -> Type {
        self.piece_type(container(items.element), items.count)
    }

    /// Whether each field fills whole registers.
    pub fn fills_registers(&self, items: &Items) -> bool {
        let ty = self.field_type(items);
        ty.bytes() >= 16 && items.count.is_multiple_of(ty.lanes)
    }

    /// The address of a field. An item past the last stands for the last.
    pub fn address(&mut self, items: &Items, item: u16, field: u16) -> Value {
        let item = item.min(items.count - 1);
        let mut address = match &items.step {
            Step::Constant(step) => self.offset(items.base, step.wrapping_mul(item.into())),
            // Four items share a base, from which the addressing modes reach them.
            Step::Scalar(step) => {
                let [four, rest] = [4, item % 4].map(|factor| self.multiple(*step, factor));
                let group = (0..item / 4).fold(items.base, |address, _| self.binary(PtrAdd, address, four));
                self.binary(PtrAdd, group, rest)
            }
            Step::Indices { pieces, signed, scale } => {
                let index = self.index(pieces, item, *signed);
                let offset = self.multiple(index, (*scale).into());
                self.binary(PtrAdd, items.base, offset)
            }
        };
        if let Some(on) = items.on {
            // A test takes no more than 31 bits as an immediate.
            let word = self.binary_imm(LShr, on, (item / 16 * 16).into());
            let bit = self.binary_imm(And, word, 1 << (item % 16));
            let (is_on, scratch) = (self.compare_imm(Condition::Ne, bit, 0), self.scratch(items.bytes() as u64));
            address = self.select(is_on, address, scratch);
        }
        self.offset(address, items.field_offset(field))
    }

    fn multiple(&mut self, value: Value, factor: u16) -> Value {
        self.binary_imm(Mul, value, factor.into())
    }

    /// One index as an `i64`. Those of 32 bits leave their register in pairs.
    fn index(&mut self, pieces: &[Value], item: u16, signed: bool) -> Value {
        let (piece, lane) = self.locate(pieces, item);
        if self.ty(piece).scalar == Scalar::I64 {
            return self.lane_of(piece, lane);
        }
        let pairs = self.retype(piece, Scalar::I64);
        let pair = self.lane_of(pairs, lane / 2);
        if lane % 2 == 1 {
            return self.binary_imm(if signed { AShr } else { LShr }, pair, 32);
        }
        let low = self.resize(pair, Scalar::I32, signed);
        self.resize(low, Scalar::I64, signed)
    }
}
