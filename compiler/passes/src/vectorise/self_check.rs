//! The vectoriser's [assertions](crate::self_check): each shortcut is compared with computing every lane.

use oxcl_ir::{BinaryOp::*, Block, Builder, Claim, Condition, Op, Scalar, Spread, Type, Value};

use super::addresses::Layout;
use super::shapes::Shape;
use super::values::Wide;
use super::widen::{Mask, Widener};
use crate::diagnostics::is_self_checking;
use crate::self_check::{assert, assert_low_zeros, assert_outcome};

impl Widener<'_> {
    /// For a value that has just been widened.
    pub fn check_value(&mut self, value: Value, mask: Mask) {
        let (inst, shape) = (&self.source[value], self.shapes.of(value));
        if !is_self_checking() || self.values[value].is_none() || inst.ty.is_vector() {
            return;
        }
        if inst.ty.scalar.is_int() && (shape != Shape::Varying || mask.is_none()) {
            let first = self.first_lane(value);
            assert_low_zeros(&mut self.out, first, self.shapes.alignment.zeros(value));
        }
        if shape == Shape::Varying || inst.args.iter().all(|&arg| self.shapes.is_uniform(arg)) {
            return;
        }
        let mut lanes = [self.on_vectors(inst), self.vector(value)];
        if let Shape::Linear { exact: false, .. } = shape {
            let (first, stride) = (self.first_lane(value), self.stride(value));
            lanes[1] = self.lanes_of(Wide::Linear { first, stride, lanes: None });
            lanes = lanes.map(|lanes| self.out.resize(lanes, Scalar::I32, false));
        }
        // A quotient by zero is unspecified.
        let divisor = (inst.op == Op::Binary(UDiv)).then(|| self.vector(inst.args[1]));
        let is_specified = divisor.map(|divisor| self.out.compare_imm(Condition::Ne, divisor, 0));
        assert(&mut self.out, Claim::Shape, lanes, is_specified);
    }

    pub fn check_mask(&mut self, block: Block, mask: Mask) {
        if let Some(mask) = mask.filter(|_| is_self_checking()) {
            let op = if self.shapes.structure.places[block].is_partial { Op::Any } else { Op::All };
            let holds = self.out.emit(op, &[mask], Type::BOOL);
            assert_outcome(&mut self.out, Claim::Mask, holds, true);
        }
    }

    pub fn check_layout(&mut self, address: Value, layout: Layout, ty: Type, mask: Mask) {
        if !is_self_checking() {
            return;
        }
        let (bytes, lanes) = (i64::from(ty.bytes()), self.lanes);
        let (first, stride) = match layout {
            Layout::Contiguous(first) => (first, self.out.int(Type::I64, bytes)),
            Layout::Reversed(lowest) => {
                (self.out.offset(lowest, bytes * i64::from(lanes - 1)), self.out.int(Type::I64, -bytes))
            }
            Layout::Spread([base, indices], Spread { scale, .. }) if self.out.ty(indices).is_vector() => {
                return self.check_indices(address, base, indices, scale.into(), mask);
            }
            Layout::Spread([first, stride], _) => (first, stride),
        };
        let places = [self.lanes_of(Wide::Linear { first, stride, lanes: None }), self.vector(address)];
        assert(&mut self.out, Claim::Address, places, mask);
    }

    pub fn check_indices(&mut self, address: Value, base: Value, indices: Value, scale: u32, mask: Mask) {
        if is_self_checking() {
            let (base, indices) = (self.out.splat(base, self.lanes), self.out.resize(indices, Scalar::I64, true));
            let offsets = self.out.binary_imm(Mul, indices, scale.into());
            let places = [self.out.binary(Add, base, offsets), self.vector(address)];
            assert(&mut self.out, Claim::Address, places, mask);
        }
    }
}
