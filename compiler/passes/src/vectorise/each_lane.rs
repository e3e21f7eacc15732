//! Atomics and most calls, which run once for each lane that is on, in the lanes' order. Arithmetic atomics on one address
//! are combined first, which gives what that order would.
//!
//! Needs: a lane that is on.

use oxcl_ir::{
    Access, Args, AtomicOp, BinaryOp, BinaryOp::*, Builder, Condition, Inst, Op, Scalar, Space, Type, UnaryOp, Value,
    eval,
};

use super::widen::{Mask, Widener};
use crate::rewrite::simplify::Simplifier;

const PRIVATE: Access = Access { space: Space::Private, volatile: false };

/// What an atomic does to the value in memory, if that is one operation.
pub(crate) fn atomic_arithmetic(op: AtomicOp) -> Option<BinaryOp> {
    Some(match op {
        AtomicOp::Add => Add,
        AtomicOp::Sub => Sub,
        AtomicOp::And => And,
        AtomicOp::Or => Or,
        AtomicOp::Xor => Xor,
        AtomicOp::SMin => SMin,
        AtomicOp::SMax => SMax,
        AtomicOp::UMin => UMin,
        AtomicOp::UMax => UMax,
        _ => return None,
    })
}

/// The operand that leaves the other as it is.
pub(super) fn identity(op: BinaryOp, ty: Scalar) -> u64 {
    match op {
        Mul => 1,
        FMul => eval::float_bits(ty, 1.0),
        FMin => eval::float_bits(ty, f64::INFINITY),
        FMax => eval::float_bits(ty, f64::NEG_INFINITY),
        And | UMin => ty.ones(),
        SMin => ty.sign_bit() - 1,
        SMax => ty.sign_bit(),
        _ => 0,
    }
}

/// An operand as the loop over lanes reads it.
enum Operand {
    Uniform(Value),
    Array(Value, Type),
}

impl Operand {
    fn at(&self, out: &mut Simplifier, lane: Value) -> Value {
        match *self {
            Self::Uniform(value) => value,
            Self::Array(array, ty) => {
                let address = element(out, array, lane, ty.bytes());
                out.load(PRIVATE, address, ty)
            }
        }
    }
}

pub(super) fn element(out: &mut Simplifier, array: Value, index: Value, bytes: u32) -> Value {
    let index = out.resize(index, Scalar::I64, true);
    let offset = out.binary_imm(Mul, index, bytes.into());
    out.binary(PtrAdd, array, offset)
}

impl Widener<'_> {
    /// Gives no result if none is used.
    pub fn each_lane(&mut self, value: Value, mask: Mask) -> Option<Value> {
        let inst = &self.source[value];
        let is_atomic = matches!(inst.op, Op::Atomic(..));
        if let Op::Atomic(op, _) = inst.op
            && let Some(arithmetic) = atomic_arithmetic(op)
            && self.shapes.is_uniform(inst.args[0])
        {
            return Some(self.one_atomic_for_all(value, arithmetic, mask));
        }
        let indexed = (is_atomic && !self.shapes.is_uniform(inst.args[0])).then(|| self.as_indexed(inst.args[0]));
        if let Some((base, indices, scale)) = indexed {
            self.check_indices(inst.args[0], base, indices, scale.into(), mask);
        }
        let mut operands: Vec<_> = indexed.iter().map(|&(_, indices, _)| self.in_array(indices)).collect();
        for &arg in &inst.args[operands.len()..] {
            let whole = if self.shapes.is_uniform(arg) { self.first_lane(arg) } else { self.vector(arg) };
            operands.push(self.in_array(whole));
        }
        let wide = self.wide_type(inst.ty);
        let results = self.is_used.contains(value).then(|| self.out.add_slot(wide.bytes().into(), 64));
        self.over_lanes(mask, |out, lane| {
            let mut args: Args = operands.iter().map(|operand| operand.at(out, lane)).collect();
            if let Some((base, _, scale)) = indexed {
                args[0] = element(out, base, args[0], scale.into());
            }
            let result = out.emit(inst.op.clone(), &args, inst.ty);
            if let Some(results) = results {
                let address = element(out, results, lane, inst.ty.bytes());
                out.store(PRIVATE, address, result);
            }
        });
        results.map(|results| self.out.load(PRIVATE, results, wide))
    }

    /// A [subroutine](crate::Subroutine) for a gang takes an array of the lanes' frames, and the bits of those that are on.
    pub fn call_together(&mut self, inst: &Inst, mask: Mask) {
        let (frames, on) = (self.vector(inst.args[0]), self.bits_of(mask));
        let array = self.out.add_slot(self.out.ty(frames).bytes().into(), 64);
        self.out.store(PRIVATE, array, frames);
        self.out.emit(inst.op.clone(), &[array, on], Type::VOID);
    }

    /// One [`Op::Count`] for all the lanes that are on and whose `bool` holds.
    pub fn count_lanes(&mut self, inst: &Inst, mask: Mask) {
        let (holds, mut counted) = (inst.args[0], self.bits_of(mask));
        let amount = if self.shapes.is_uniform(holds) {
            let holds = self.first_lane(holds);
            let one = self.out.resize(holds, Scalar::I64, false);
            counted = self.out.unary(UnaryOp::Popcount, counted);
            self.out.binary(Mul, one, counted)
        } else {
            let lanes = self.vector(holds);
            let bits = self.bits_of(Some(lanes));
            counted = self.out.binary(And, bits, counted);
            self.out.unary(UnaryOp::Popcount, counted)
        };
        self.out.emit(inst.op.clone(), &[amount], Type::VOID);
    }

    fn bits_of(&mut self, mask: Mask) -> Value {
        match mask {
            Some(mask) => self.out.emit(Op::MaskBits, &[mask], Type::I64),
            None => self.out.int(Type::I64, (u64::MAX >> (64 - self.lanes)) as i64),
        }
    }

    /// What stays in a place that the lanes store to in turn.
    pub fn last_lane_on(&mut self, lanes: Value, mask: Mask) -> Value {
        let Some(mask) = mask else { return self.out.extract(lanes, self.lanes - 1) };
        let (array, out) = (self.in_array(lanes), &mut self.out);
        let on = out.emit(Op::MaskBits, &[mask], Type::I64);
        let after = out.unary(UnaryOp::Clz, on);
        let last = out.binary_imm(Xor, after, 63);
        array.at(out, last)
    }

    fn in_array(&mut self, value: Value) -> Operand {
        let ty = self.out.ty(value);
        if !ty.is_vector() {
            return Operand::Uniform(value);
        }
        let array = self.out.add_slot(ty.bytes().into(), 64);
        self.out.store(PRIVATE, array, value);
        Operand::Array(array, ty.element())
    }

    fn over_lanes(&mut self, mask: Mask, body: impl FnOnce(&mut Simplifier, Value)) {
        let (all, out) = (self.bits_of(mask), &mut self.out);
        let header = out.add_block();
        let left = out.add_param(header, Type::I64);
        out.jump(header, &[all]);
        out.enter_loop(header);
        let lane = out.unary(UnaryOp::Ctz, left);
        body(out, lane);
        let lower = out.binary_imm(Sub, left, 1);
        let rest = out.binary(And, left, lower);
        let goes_on = out.compare_imm(Condition::Ne, rest, 0);
        let [again, done] = out.fork(goes_on);
        out.switch_to(again);
        out.jump(header, &[rest]);
        out.switch_to(done);
    }

    /// Combines the lanes' operands by a prefix scan, so that memory is locked once.
    fn one_atomic_for_all(&mut self, value: Value, arithmetic: BinaryOp, mask: Mask) -> Value {
        let (inst, lanes) = (&self.source[value], self.lanes);
        let combine = if arithmetic == Sub { Add } else { arithmetic };
        let (address, operands) = (self.first_lane(inst.args[0]), self.vector(inst.args[1]));
        let out = &mut self.out;
        let neutral = out.int(inst.ty.with_lanes(lanes), identity(combine, inst.ty.scalar) as i64);
        let shifted = |out: &mut Simplifier, vector, by| out.shuffle(&[neutral, vector], lanes - by..2 * lanes - by);
        let mut running = mask.map_or(operands, |mask| out.select(mask, operands, neutral));
        let mut total = running;
        for distance in (0..lanes.ilog2()).map(|log| 1 << log) {
            let earlier = shifted(out, running, distance);
            running = out.binary(combine, running, earlier);
            // The total has a cheaper way of its own, for when the old values are not used.
            let half = lanes / (2 * distance);
            let [low, high] = [0, half]
                .map(|from| if half > 1 { out.shuffle(&[total], from..from + half) } else { out.extract(total, from) });
            total = out.binary(combine, low, high);
        }
        let old = out.emit(inst.op.clone(), &[address, total], inst.ty);
        let (old, before) = (out.splat(old, lanes), shifted(out, running, 1));
        out.binary(arithmetic, old, before)
    }
}
