//! Bitwise operations on vectors.
//!
//! With AVX-512, a tree of them with three leaves is one `vpternlog`, and an `And` with a mask register is a zeroing
//! move.

use oxcl_ir::{Args, BinaryOp, Op, Value};
use regalloc2::VReg;

use super::machine::Arg;
use super::select::{Selector, by_lane, size_of};
use super::{evex, opcodes};

/// The truth tables of the three operands of `vpternlog`.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

impl Selector<'_> {
    pub fn logic(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        let ty = self.function.ty(a);
        let size = size_of(ty);
        if op == BinaryOp::And
            && let Some((mask, kept)) = [(a, b), (b, a)].into_iter().find(|&(mask, _)| self.facts[mask].in_mask)
        {
            let args = [self.anywhere(kept, size, size.bytes()), Arg::Zeroing(self.mask_register(mask))];
            return self.compute(size.among(evex::LOAD[ty.scalar.bytes().ilog2() as usize]), size, &args);
        }
        if self.evex
            && let Some((table, [tied, second, third])) =
                [3, 2].into_iter().find_map(|depth| self.as_ternary(value, depth))
        {
            let (tied, [second, third]) = (self.register(tied), self.pair(second, third, false));
            return self.update(size.among(by_lane(evex::TERNLOG, ty)), size, tied, &[second, third, Arg::byte(table)]);
        }
        match (op, self.and_not(a, b)) {
            (BinaryOp::And, Some((inverted, plain))) => self.packed(opcodes::PANDN, inverted, plain, false),
            (BinaryOp::And, None) => self.packed(opcodes::PAND, a, b, true),
            (BinaryOp::Or, _) => self.packed(opcodes::POR, a, b, true),
            _ => self.packed(opcodes::PXOR, a, b, true),
        }
    }

    /// The value as a function of three others, if `depth` levels of operations have just so many.
    fn as_ternary(&self, value: Value, depth: u32) -> Option<(u8, [Value; 3])> {
        let mut operands = Args::new();
        self.truth_table(value, depth, &mut operands)?;
        operands.sort_by_key(|&operand| std::cmp::Reverse(self.suits_overwriting(operand)));
        Some((self.truth_table(value, depth, &mut operands)?, operands[..].try_into().ok()?))
    }

    fn truth_table(&self, value: Value, depth: u32, operands: &mut Args) -> Option<u8> {
        let (inst, facts) = (&self.function[value], self.facts[value]);
        let Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) = inst.op else {
            return self.leaf(value, operands);
        };
        if depth == 0 || facts.block != self.block || facts.in_mask {
            return self.leaf(value, operands);
        }
        let mut operand =
            |arg: Value| self.truth_table(arg, if self.facts[arg].uses == 1 { depth - 1 } else { 0 }, operands);
        let (a, b) = (operand(inst.args[0])?, operand(inst.args[1])?);
        Some(match op {
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            _ => a ^ b,
        })
    }

    fn leaf(&self, value: Value, operands: &mut Args) -> Option<u8> {
        if self.function.as_signed(value) == Some(-1) {
            return Some(0xff);
        }
        let index = operands.iter().position(|&operand| operand == value).unwrap_or_else(|| {
            operands.push(value);
            operands.len() - 1
        });
        OPERAND_TABLES.get(index).copied()
    }
}
