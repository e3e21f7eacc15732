//! The atomic operations that a target lacks.
//!
//! Each is a loop around a compare-and-exchange. One that would change nothing ends after its load, which is enough as
//! no other thread can tell that it has happened.

use oxcl_ir::{AtomicOp, BinaryOp, Builder, Condition, Edge, Op, Space, Type, Value};

use super::Output;

impl Output {
    pub fn atomic(&mut self, op: AtomicOp, space: Space, args: &[Value], ty: Type) -> Value {
        let combine = match op {
            AtomicOp::And => Some(BinaryOp::And),
            AtomicOp::Or => Some(BinaryOp::Or),
            AtomicOp::Xor => Some(BinaryOp::Xor),
            AtomicOp::SMin => Some(BinaryOp::SMin),
            AtomicOp::SMax => Some(BinaryOp::SMax),
            AtomicOp::UMin => Some(BinaryOp::UMin),
            AtomicOp::UMax => Some(BinaryOp::UMax),
            _ => None,
        };
        let Some(combine) = combine.filter(|_| !self.target.atomic_logic) else {
            return self.append(Op::Atomic(op, space), args, ty);
        };
        let [attempt, exchange, done] = [(); 3].map(|()| self.add_inner_block(false));
        let first = self.append(Op::Atomic(AtomicOp::Load, space), &args[..1], ty);
        self.jump(attempt, &[first]);
        self.switch_to(attempt);
        let old = self.add_param(attempt, ty);
        let new = self.operate(&Op::Binary(combine), ty.scalar, &[old, args[1]]);
        // Most minima and maxima change nothing, and then the cache line can stay shared.
        let changes = self.compare(Condition::Ne, old, new);
        self.branch(changes, exchange.into(), done.into());
        self.switch_to(exchange);
        let found = self.append(Op::Atomic(AtomicOp::CompareExchange, space), &[args[0], old, new], ty);
        let failed = self.compare(Condition::Ne, found, old);
        self.branch(failed, Edge::new(attempt, &[found]), done.into());
        self.switch_to(done);
        old
    }
}
