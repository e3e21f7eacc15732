//! What the builder knows of an integer: what follows from its operands, and what a pass has vouched for.

use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::{Cast, Value};

use super::Simplifier;

impl Simplifier {
    pub fn known_bits(&self, value: Value) -> KnownBits {
        if self.function[value].op.is_const() {
            return KnownBits::of(&self.function, value, |_| KnownBits::default());
        }
        let known_bits = self.known_bits[value];
        KnownBits { max: known_bits.max.min(self.function.ty(value).scalar.ones()), ..known_bits }
    }

    pub fn assume_at_most(&mut self, value: Value, max: u64) {
        self.known_bits[value].max = self.known_bits[value].max.min(max);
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
        self.known_bits[value].is_single_bit = true;
    }

    /// Whether the sign bit is known to be clear.
    pub fn is_unsigned(&self, value: Value) -> bool {
        self.known_bits(value).max < self.function.ty(value).scalar.sign_bit()
    }
}
