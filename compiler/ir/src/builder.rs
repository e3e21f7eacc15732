//! Appending instructions to a function.

use crate::{
    Access, BinaryOp, Block, Cast, Condition, Edge, Function, Location, Op, Scalar, SlotData, Terminator, Type,
    UnaryOp, Value, eval,
};

/// A position at the end of a block. The helpers all end in [`Builder::emit`], which may simplify as it goes.
pub trait Builder {
    fn function(&self) -> &Function;
    fn function_mut(&mut self) -> &mut Function;
    fn current_block(&self) -> Block;
    fn switch_to(&mut self, block: Block);

    /// The source position that new instructions get.
    fn location(&self) -> Location {
        Location::default()
    }

    /// Appends exactly this instruction.
    fn append(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let (block, location) = (self.current_block(), self.location());
        let value = self.function_mut().create(op, args, ty, location);
        self.function_mut()[block].insts.push(value);
        value
    }

    /// Gives a value equal to this instruction's.
    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.append(op, args, ty)
    }

    fn terminate(&mut self, terminator: Terminator) {
        let block = self.current_block();
        self.function_mut()[block].terminator = terminator;
    }

    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    fn add_block(&mut self) -> Block {
        self.function_mut().add_block()
    }

    fn add_param(&mut self, block: Block, ty: Type) -> Value {
        self.function_mut().add_param(block, ty)
    }

    /// Adds a private variable and gives its address.
    fn add_slot(&mut self, bytes: u64, align: u32) -> Value {
        let slot = self.function_mut().slots.push(SlotData { bytes, align });
        self.emit(Op::SlotAddress(slot), &[], Type::PTR)
    }

    fn int(&mut self, ty: Type, number: i64) -> Value {
        self.function_mut().constant(ty, number as u64)
    }

    fn float(&mut self, ty: Type, number: f64) -> Value {
        self.function_mut().constant(ty, eval::float_bits(ty.scalar, number))
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.emit(Op::Unary(op), &[a], self.ty(a))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), &[a, b], self.ty(a))
    }

    fn binary_imm(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// Flips every bit of an integer or `bool`.
    fn not(&mut self, a: Value) -> Value {
        self.binary_imm(BinaryOp::Xor, a, -1)
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(condition), &[a, b], self.ty(a).with_scalar(Scalar::Bool))
    }

    fn compare_imm(&mut self, condition: Condition, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(condition, a, b)
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, &[condition, then, otherwise], self.ty(then))
    }

    fn cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Value {
        self.emit(Op::Cast(cast), &[a], self.ty(a).with_scalar(to))
    }

    /// Converts an integer or `bool` to an integer of any size.
    fn resize(&mut self, a: Value, to: Scalar, signed: bool) -> Value {
        match self.ty(a).scalar.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.cast(Cast::Narrow, a, to),
            std::cmp::Ordering::Less => self.cast(if signed { Cast::Sext } else { Cast::Zext }, a, to),
        }
    }

    fn bitcast(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.emit(Op::Bitcast, &[a], to) }
    }

    /// Repeats a scalar; a value that has `lanes` already stays as it is.
    fn splat(&mut self, a: Value, lanes: u16) -> Value {
        let ty = self.ty(a);
        if ty.lanes == lanes { a } else { self.emit(Op::Splat, &[a], ty.with_lanes(lanes)) }
    }

    /// Joins scalars; one alone stays a scalar.
    fn build(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.emit(Op::Build, lanes, self.ty(lanes[0]).with_lanes(lanes.len() as u16)),
        }
    }

    /// One lane; a scalar stands for all of its lanes.
    fn extract(&mut self, a: Value, lane: u16) -> Value {
        let ty = self.ty(a);
        if ty.is_vector() { self.emit(Op::Extract(lane), &[a], ty.element()) } else { a }
    }

    /// Picks two or more lanes from the concatenation of `vectors`.
    fn shuffle(&mut self, vectors: &[Value], lanes: impl IntoIterator<Item = u16>) -> Value
    where
        Self: Sized,
    {
        let lanes: std::sync::Arc<[u16]> = lanes.into_iter().collect();
        let ty = self.ty(vectors[0]).with_lanes(lanes.len() as u16);
        self.emit(Op::Shuffle(lanes), vectors, ty)
    }

    fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 { address } else { self.binary_imm(BinaryOp::PtrAdd, address, bytes) }
    }

    fn load(&mut self, access: Access, address: Value, ty: Type) -> Value {
        self.emit(Op::Load(access), &[address], ty)
    }

    fn store(&mut self, access: Access, address: Value, value: Value) {
        self.emit(Op::Store(access), &[address, value], Type::VOID);
    }

    fn jump(&mut self, to: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(to, args)));
    }

    fn branch(&mut self, condition: Value, then: Edge, otherwise: Edge) {
        self.terminate(Terminator::Branch(condition, [then, otherwise]));
    }

    /// Ends the block with a binary search of `cases`, which are sorted by their unsigned bits.
    fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        match *cases {
            [] => self.jump(default, &[]),
            [(bits, to), ref rest @ ..] if rest.len() < 4 => {
                let matches = self.compare_imm(Condition::Eq, value, bits as i64);
                let next = self.add_block();
                self.branch(matches, to.into(), next.into());
                self.switch_to(next);
                self.switch(value, rest, default);
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let is_low = self.compare_imm(Condition::ULt, value, high[0].0 as i64);
                let blocks = [self.add_block(), self.add_block()];
                self.branch(is_low, blocks[0].into(), blocks[1].into());
                for (block, half) in blocks.into_iter().zip([low, high]) {
                    self.switch_to(block);
                    self.switch(value, half, default);
                }
            }
        }
    }
}

/// The plain builder: it appends what it is given.
pub struct Cursor {
    pub function: Function,
    pub block: Block,
    pub location: Location,
}

impl Cursor {
    /// Starts in the entry block.
    pub fn new(function: Function) -> Self {
        Self { function, block: Function::ENTRY, location: Location::default() }
    }
}

impl Builder for Cursor {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn current_block(&self) -> Block {
        self.block
    }

    fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    fn location(&self) -> Location {
        self.location
    }
}
