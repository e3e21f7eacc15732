//! The sequences that every source language lowers to in the same way.

use crate::{Access, BinaryOp, Builder, Condition, Cursor, Op, Scalar, Space, Terminator, Type, UnaryOp, Value};

/// An aggregate with more scalars and vectors than this is copied and cleared as bytes.
pub const MOST_LEAVES: usize = 32;

pub type Address = (Value, Access);

/// The offsets and stored types of an object's scalars and vectors. Moved one by one, they can live in registers.
pub type Leaves = [(u64, Type)];

impl Type {
    /// In memory a `bool` is a byte.
    pub fn stored(self) -> Self {
        if self.scalar == Scalar::Bool { self.with_scalar(Scalar::I8) } else { self }
    }
}

impl Cursor {
    /// Loads a value of any type.
    pub fn read(&mut self, (address, access): Address, ty: Type) -> Value {
        let value = self.load(access, address, ty.stored());
        if ty.scalar == Scalar::Bool { self.compare_imm(Condition::Ne, value, 0) } else { value }
    }

    /// Stores a value of any type.
    pub fn write(&mut self, (address, access): Address, value: Value) {
        let value = self.resize(value, self.ty(value).stored().scalar, false);
        self.store(access, address, value);
    }

    pub fn copy_object(&mut self, to: Address, from: Address, bytes: u64, leaves: Option<&Leaves>) {
        let Some(leaves) = leaves else {
            self.emit(Op::Copy { bytes, to: to.1, from: from.1 }, &[to.0, from.0], Type::VOID);
            return;
        };
        for &(offset, ty) in leaves {
            let [from, to] = [from, to].map(|(base, access)| (self.offset(base, offset as i64), access));
            let value = self.read(from, ty);
            self.write(to, value);
        }
    }

    pub fn clear_object(&mut self, (base, access): Address, bytes: u64, leaves: Option<&Leaves>) {
        let Some(leaves) = leaves else {
            self.emit(Op::Zero { bytes, to: access }, &[base], Type::VOID);
            return;
        };
        for &(offset, ty) in leaves {
            let (address, zero) = (self.offset(base, offset as i64), self.int(ty, 0));
            self.store(access, address, zero);
        }
    }

    /// The address of an array's element.
    pub fn index(&mut self, base: Value, index: Value, signed: bool, stride: u64) -> Value {
        let known =
            if signed { self.function.as_signed(index) } else { self.function.as_const(index).map(|it| it as i64) };
        if let Some(index) = known {
            return self.offset(base, index.wrapping_mul(stride as i64));
        }
        let index = self.resize(index, Scalar::I64, signed);
        let bytes = self.binary_imm(BinaryOp::Mul, index, stride as i64);
        self.binary(BinaryOp::PtrAdd, base, bytes)
    }

    pub fn lanes(&mut self, vector: Value) -> Vec<Value> {
        (0..self.ty(vector).lanes).map(|lane| self.extract(vector, lane)).collect()
    }

    /// An index out of range gives the first lane.
    pub fn pick_lane(&mut self, vector: Value, index: Value) -> Value {
        let first = self.extract(vector, 0);
        (1..self.ty(vector).lanes).fold(first, |picked, number| {
            let (is_chosen, lane) =
                (self.compare_imm(Condition::Eq, index, number.into()), self.extract(vector, number));
            self.select(is_chosen, lane, picked)
        })
    }

    /// Combines the lanes, from the first to the last.
    pub fn fold_lanes(&mut self, op: BinaryOp, vector: Value) -> Value {
        let first = self.extract(vector, 0);
        (1..self.ty(vector).lanes).fold(first, |result, number| {
            let lane = self.extract(vector, number);
            self.binary(op, result, lane)
        })
    }

    /// Of integers or floats.
    pub fn dot(&mut self, a: Value, b: Value) -> Value {
        let is_float = self.ty(a).scalar.is_float();
        let (multiply, add) = if is_float { (BinaryOp::FMul, BinaryOp::FAdd) } else { (BinaryOp::Mul, BinaryOp::Add) };
        let product = |out: &mut Self, lane| {
            let (a, b) = (out.extract(a, lane), out.extract(b, lane));
            out.binary(multiply, a, b)
        };
        let first = product(self, 0);
        (1..self.ty(a).lanes).fold(first, |sum, lane| {
            let term = product(self, lane);
            self.contracted(add, term, sum)
        })
    }

    /// Of an integer or a float.
    pub fn negate(&mut self, a: Value) -> Value {
        if self.ty(a).scalar.is_float() {
            return self.unary(UnaryOp::FNeg, a);
        }
        let zero = self.int(self.ty(a), 0);
        self.binary(BinaryOp::Sub, zero, a)
    }

    /// Like `binary`, but a float sum or difference may be fused with a product among its operands.
    pub fn contracted(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let factors = |value: Value| match (&self.function[value].op, &self.function[value].args[..]) {
            (Op::Binary(BinaryOp::FMul), &[x, y]) => Some([x, y]),
            _ => None,
        };
        let operands = match (op, factors(a), factors(b)) {
            (BinaryOp::FAdd, Some([x, y]), _) => [x, y, b],
            (BinaryOp::FAdd, _, Some([x, y])) => [x, y, a],
            (BinaryOp::FSub, Some([x, y]), _) => [x, y, self.negate(b)],
            (BinaryOp::FSub, _, Some([x, y])) => [self.negate(x), y, a],
            _ => return self.binary(op, a, b),
        };
        self.emit(Op::MulAdd, &operands, self.ty(a))
    }

    pub fn return_zero(&mut self) {
        let result = self.function.result;
        let zero = (result != Type::VOID).then(|| self.int(result, 0));
        self.terminate(Terminator::Return(zero));
    }

    /// Packs each argument as its kind, element size and lane count, a byte each, and then its elements.
    /// An argument comes with whether it is a pointer.
    pub fn printf(&mut self, format: Value, arguments: &[(Value, bool)]) -> Value {
        const HEADER_BYTES: u32 = 3;
        let bytes: i64 = arguments.iter().map(|&(value, _)| i64::from(HEADER_BYTES + self.ty(value).bytes())).sum();
        let buffer = self.add_slot(bytes.max(1) as u64, 1);
        let mut offset = 0;
        for &(value, is_pointer) in arguments {
            let ty = self.ty(value);
            let kind = if is_pointer { 2 } else { ty.scalar.is_float().into() };
            let header = [kind, ty.scalar.bytes().into(), ty.lanes.into()].map(|byte| self.int(Type::I8, byte));
            for item in header.into_iter().chain([value]) {
                let address = self.offset(buffer, offset);
                self.store(Space::Private.into(), address, item);
                offset += i64::from(self.ty(item).bytes());
            }
        }
        let bytes = self.int(Type::I64, bytes);
        self.emit(Op::Printf, &[format, buffer, bytes], Type::I32)
    }
}
