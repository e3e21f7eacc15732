//! Branches on several tests at once.
//!
//! `branch a & b` becomes a branch on `a` and one on `b`, and likewise for `|`. The tests are pure, so skipping one
//! changes nothing.

use oxcl_ir::{BinaryOp, Builder, Edge, Op, Value};
use smallvec::SmallVec;

use super::Output;

const MOST_TESTS: usize = 6;

impl Output {
    /// Comparing with a constant again is cheaper than keeping the outcome, and takes no more registers.
    fn tested_here(&mut self, test: Value) -> Value {
        let inst = self.function()[test].clone();
        let is_cheap = matches!(inst.op, Op::Compare(condition) if !condition.is_float())
            && inst.args.iter().any(|&arg| self.function()[arg].op.is_const());
        if is_cheap { self.emit(inst.op, &inst.args, inst.ty) } else { test }
    }

    /// A branch for each comparison is cheaper than combining their results, where a CPU can predict each. That is
    /// taken to hold for indices, and not for what was just loaded.
    pub fn branch_stepwise(&mut self, condition: Value, [then, otherwise]: [Edge; 2]) {
        let function = self.function();
        let Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) = function[condition].op else {
            let test = self.tested_here(condition);
            return self.branch(test, then, otherwise);
        };
        let mut tests = SmallVec::<[Value; MOST_TESTS]>::from_slice(&[condition]);
        while tests.len() < MOST_TESTS
            && let Some(at) = tests.iter().position(|&test| function[test].op == Op::Binary(op) && self.is_local(test))
        {
            let operands = &function[tests.remove(at)].args;
            tests.insert_from_slice(at, operands);
        }
        let is_index = |&value: &Value| {
            !self.is_local(value)
                || matches!(function[value].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl))
        };
        let is_predictable = |&test: &Value| match function[test].op {
            _ if !self.is_local(test) => true,
            Op::Compare(condition) => !condition.is_float() && function[test].args.iter().all(is_index),
            _ => false,
        };
        if !tests.iter().all(is_predictable) {
            return self.branch(condition, then, otherwise);
        }
        let repeats: SmallVec<[_; MOST_TESTS]> =
            tests.iter().map(|&test| self.is_local(test).then(|| function[test].clone())).collect();
        for (index, (&test, repeat)) in tests.iter().zip(repeats).enumerate() {
            // A comparison sets the flags only for a branch in its own block.
            let test = repeat.map_or(test, |inst| self.emit(inst.op, &inst.args, inst.ty));
            if index + 1 == tests.len() {
                return self.branch(test, then, otherwise);
            }
            let next = self.add_inner_block(false);
            match op {
                BinaryOp::And => self.branch(test, next.into(), otherwise.clone()),
                _ => self.branch(test, then.clone(), next.into()),
            }
            self.switch_to(next);
        }
    }
}
