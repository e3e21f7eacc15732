//! Sums as base + index * scale + displacement.
//!
//! Needs no fact about the terms: the CPU's sum wraps at 64 bits as the IR's does, and nothing is moved across an
//! extension.

use oxcl_ir::{BinaryOp, Op, Value};

use super::machine::{Address, Base, Size};
use super::select::Selector;

impl Selector<'_> {
    /// Only sums of this block are taken apart, as one from further away would keep two registers busy for one.
    pub fn address(&mut self, value: Value, mut displacement: i32) -> Address {
        let value = self.without_constants(value, 1, &mut displacement);
        let Some(terms) = self.nearby(value, BinaryOp::PtrAdd).or_else(|| self.nearby(value, BinaryOp::Add)) else {
            return Address { displacement, ..self.base(value).into() };
        };
        let [mut base, mut index] =
            <[Value; 2]>::from(terms).map(|term| self.without_constants(term, 1, &mut displacement));
        if self.scaled(base).is_some() && self.scaled(index).is_none() {
            (base, index) = (index, base);
        }
        let (index, scale) = self.scaled(index).unwrap_or((index, 1));
        let index = self.without_constants(index, scale, &mut displacement);
        Address { base: self.base(base), index: Some((self.register(index), Size::Qword)), scale, displacement }
    }

    /// An address that leaves the index free.
    pub fn base_address(&mut self, value: Value) -> Address {
        let mut displacement = 0;
        let base = self.without_constants(value, 1, &mut displacement);
        Address { displacement, ..self.base(base).into() }
    }

    fn base(&mut self, value: Value) -> Base {
        match self.function[value].op {
            Op::SlotAddress(_) => Base::Scratch,
            _ => Base::Register(self.register(value)),
        }
    }

    fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let (index, count) = self.nearby(value, BinaryOp::Shl)?;
        self.function.as_const(count).filter(|&count| count <= 3).map(|count| (index, 1 << count))
    }

    /// Moves the constants that are added to `value` into the displacement.
    fn without_constants(&self, mut value: Value, scale: u8, displacement: &mut i32) -> Value {
        // A long chain of sums is not followed to its start from every link.
        for _ in 0..4 {
            let inst = &self.function[value];
            let factor = match inst.op {
                Op::Binary(BinaryOp::Add | BinaryOp::PtrAdd) => i64::from(scale),
                Op::Binary(BinaryOp::Sub) => -i64::from(scale),
                _ => break,
            };
            let bytes = self.function.as_signed(inst.args[1]).and_then(|constant| constant.checked_mul(factor));
            let sum = bytes
                .and_then(|bytes| bytes.checked_add((*displacement).into()))
                .filter(|sum| sum.unsigned_abs() < 1 << 30);
            let Some(sum) = sum else { break };
            (value, *displacement) = (inst.args[0], sum as i32);
        }
        value
    }
}
