//! The builder of the legal function. It folds and shares what the expansions would otherwise repeat.
//!
//! Only pure instructions are shared, and only within a block. Each rule holds for every lane of a piece, and may take
//! it that a mask's lanes are 0 or -1.

use oxcl_ir::numbering::{Key, Numbering};
use oxcl_ir::{
    BinaryOp, Block, Builder, Cast, Condition, Function, Location, Op, Scalar, Slot, SlotData, Type, Value, eval,
};
use smallvec::SmallVec;

use super::Target;

pub struct Output {
    pub target: Target,
    pub location: Location,
    function: Function,
    block: Block,
    /// The pure instructions of the current block.
    known: Numbering<()>,
    scratch: Option<Slot>,
}

impl Builder for Output {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn current_block(&self) -> Block {
        self.block
    }

    fn location(&self) -> Location {
        self.location
    }

    fn switch_to(&mut self, block: Block) {
        self.block = block;
        // Clearing would take time in proportion to the capacity, which one long block leaves to many short ones.
        self.known = Numbering::with_capacity(48);
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        if !op.is_pure() {
            return self.append(op, args, ty);
        }
        if let Some(simpler) = self.fold(&op, args, ty).or_else(|| self.simplify(&op, args, ty)) {
            return simpler;
        }
        let key = Key::new(&op, args, ty, 0);
        if let Some(known) = self.known.find(&self.function, key, (&op, args, ty), |()| true) {
            return known;
        }
        let value = self.append(op, args, ty);
        self.known.insert(&self.function, key, value, ());
        value
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let result = if ty.is_vector() { ty.with_scalar(ty.scalar.as_int()) } else { Type::BOOL };
        let is_basic = condition.is_float() || matches!(condition, Condition::Eq | Condition::SLt);
        if ty.is_vector() && !is_basic && !self.target.complete {
            return self.derive_comparison(condition, a, b);
        }
        self.emit(Op::Compare(condition), &[a, b], result)
    }
}

impl Output {
    pub fn new(target: Target, values: usize) -> Self {
        let mut function = Function::new(&[], Type::VOID);
        function.values.reserve(values);
        let (location, known) = (Location::default(), Numbering::with_capacity(0));
        Self { target, location, function, block: Function::ENTRY, known, scratch: None }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    /// The type of the pieces of a value with these lanes.
    pub fn piece_type(&self, holder: Scalar, lanes: u16) -> Type {
        let most = self.target.vector_bytes / holder.bytes().max(4);
        Type::new(holder, lanes.min(most as u16).next_power_of_two())
    }

    /// The address of this many bytes of the frame, which keep nothing from one source instruction to the next.
    pub fn scratch(&mut self, bytes: u64) -> Value {
        let slots = &mut self.function.slots;
        let slot = *self.scratch.get_or_insert_with(|| slots.push(SlotData { bytes, align: 16 }));
        slots[slot].bytes = slots[slot].bytes.max(bytes);
        self.emit(Op::SlotAddress(slot), &[], Type::PTR)
    }

    /// A block that runs at most as often as the current one.
    pub fn add_inner_block(&mut self, cold: bool) -> Block {
        let block = self.add_block();
        self.function[block].cold = cold || self.function[self.block].cold;
        block
    }

    /// Whether an instruction of the current block makes the value.
    pub fn is_local(&self, value: Value) -> bool {
        let is_made = !matches!(self.function[value].op, Op::Param(_) | Op::Const(_) | Op::ConstLanes(_));
        is_made && self.function[self.block].insts.first().is_some_and(|&first| first <= value)
    }

    /// The same bits in lanes of another type of the same size.
    pub fn retype(&mut self, value: Value, scalar: Scalar) -> Value {
        let ty = self.ty(value);
        self.bitcast(value, Type::new(scalar, (ty.bytes() / scalar.bytes()) as u16))
    }

    /// The operands of `value`, if it is this operation.
    pub fn operands_of(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op == Op::Binary(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// The value whose complement this is.
    pub fn complemented(&self, value: Value) -> Option<Value> {
        self.operands_of(value, BinaryOp::Xor).filter(|&(_, ones)| self.is(ones, -1)).map(|(plain, _)| plain)
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.operands_of(value, BinaryOp::Sub).filter(|&(zero, _)| self.is(zero, 0)).map(|(_, plain)| plain)
    }

    fn is(&self, value: Value, number: i64) -> bool {
        self.function.as_signed(value) == Some(number)
    }

    fn fold(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        if args.is_empty() || !args.iter().all(|&arg| self.function[arg].op.is_const()) {
            return None;
        }
        let (function, from) = (&self.function, self.ty(args[0]));
        let lane = |arg: Value, lane: usize| function.const_lane(arg, lane).unwrap_or_default();
        let lanes = (0..usize::from(ty.lanes)).map(|index| match op {
            Op::Splat => Some(lane(args[0], 0)),
            Op::Extract(index) => Some(lane(args[0], usize::from(*index))),
            Op::Bitcast => {
                let (from_bytes, to_bytes) = (from.scalar.bytes() as usize, ty.scalar.bytes() as usize);
                let byte = |at: usize| lane(args[0], at / from_bytes) >> (at % from_bytes * 8) & 0xff;
                Some((0..to_bytes).map(|at| byte(index * to_bytes + at) << (at * 8)).sum())
            }
            Op::Select => Some(lane(args[if lane(args[0], index) == 0 { 2 } else { 1 }], index)),
            Op::Cast(Cast::FloatToFloat) if from.scalar.is_int() || ty.scalar.is_int() => None,
            _ if op.is_lanewise() => {
                let operands: SmallVec<[u64; 3]> = args.iter().map(|&arg| lane(arg, index)).collect();
                let bits = eval::lane(op, from.scalar, ty.scalar, &operands)?;
                Some(if matches!(op, Op::Compare(_)) { bits.wrapping_neg() } else { bits })
            }
            _ => None,
        });
        let lanes: SmallVec<[u64; 8]> = lanes.collect::<Option<_>>()?;
        Some(self.function.constant_lanes(ty, &lanes))
    }

    fn simplify(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, args) {
            (Op::Binary(op), &[a, b]) if !op.is_float() => self.simplify_binary(*op, a, b),
            // A sum is no slower than a product, and needs no constant.
            (Op::Binary(BinaryOp::FMul), &[a, b])
                if self.function.as_const(b) == Some(eval::float_bits(ty.scalar, 2.0)) =>
            {
                Some(self.binary(BinaryOp::FAdd, a, a))
            }
            (Op::Compare(Condition::Eq), &[a, b]) => {
                self.negated(a).zip(self.negated(b)).map(|(a, b)| self.compare(Condition::Eq, a, b))
            }
            (Op::Select, &[condition, then, otherwise]) => self.simplify_select(condition, then, otherwise),
            (Op::Bitcast, &[a]) if self.function[a].op == Op::Bitcast => {
                Some(self.bitcast(self.function[a].args[0], ty))
            }
            (Op::Cast(Cast::Narrow), &[a]) => self.unextended(a).filter(|&inner| self.ty(inner) == ty),
            _ => None,
        }
    }

    /// The value that this one extends.
    pub fn unextended(&self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        matches!(inst.op, Op::Cast(Cast::Zext | Cast::Sext)).then(|| inst.args[0])
    }

    fn simplify_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;

        match op {
            _ if op.is_commutative() && self.function[a].op.is_const() => Some(self.binary(op, b, a)),
            Add | PtrAdd | Sub | Or | Xor | Shl | LShr | AShr | Rotl if self.is(b, 0) => Some(a),
            And | Mul if self.is(b, 0) => Some(b),
            And if self.is(b, -1) => Some(a),
            And | Or if a == b => Some(a),
            Xor if self.is(b, -1) => self.complemented(a),
            Add => match (self.negated(a), self.negated(b)) {
                (_, Some(b)) => Some(self.binary(Sub, a, b)),
                (Some(a), _) => Some(self.binary(Sub, b, a)),
                _ => None,
            },
            Mul => {
                let factor = self.function.as_const(b).filter(|factor| factor.is_power_of_two())?;
                Some(self.binary_imm(Shl, a, factor.ilog2().into()))
            }
            _ => None,
        }
    }

    fn simplify_select(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        if let Some(bits) = self.function.as_const(condition) {
            return Some(if bits == 0 { otherwise } else { then });
        }
        if let Some(plain) = self.complemented(condition) {
            return Some(self.select(plain, otherwise, then));
        }
        let ty = self.ty(then);
        if then == otherwise || !ty.is_vector() {
            return (then == otherwise).then_some(then);
        }
        // A lane that is on is -1, so counting needs no blend.
        let step = self.operands_of(then, BinaryOp::Add).filter(|&(counter, _)| counter == otherwise);
        let step = step.map(|(_, step)| step).or((ty.scalar.is_int() && self.is(otherwise, 0)).then_some(then));
        match step.and_then(|step| self.function.as_signed(step)) {
            Some(1) => return Some(self.binary(BinaryOp::Sub, otherwise, condition)),
            Some(-1) => return Some(self.binary(BinaryOp::Add, otherwise, condition)),
            _ => {}
        }
        let (op, mask, kept) = if self.is(otherwise, 0) {
            (BinaryOp::And, condition, then)
        } else if self.is(then, 0) {
            (BinaryOp::And, self.not(condition), otherwise)
        } else if self.is(then, -1) {
            (BinaryOp::Or, condition, otherwise)
        } else {
            return None;
        };
        let kept = self.retype(kept, ty.scalar.as_int());
        let bits = self.binary(op, mask, kept);
        Some(self.bitcast(bits, ty))
    }
}
