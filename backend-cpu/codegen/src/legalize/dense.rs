//! A second form for vectors of 8- and 16-bit integers, with their lanes side by side as in memory.
//!
//! A value has it if it comes from plain loads by operations that the target has for such lanes. A store takes that
//! form where there is one, and whichever form nothing uses is pruned.

use oxcl_ir::BinaryOp::{self, *};
use oxcl_ir::{Builder, Cast, Condition, Inst, Op, Scalar, Type, Value};
use smallvec::smallvec;

use super::{Legalizer, Output, Pieces};

impl Legalizer<'_> {
    /// The type of a dense value's pieces, if it can have any.
    fn dense_type(&self, ty: Type) -> Option<Type> {
        let fits = self.out.target.narrow_lanes && ty.lanes.is_power_of_two() && ty.bytes() >= 16;
        (fits && matches!(ty.scalar, Scalar::I8 | Scalar::I16))
            .then(|| ty.with_lanes(ty.lanes.min((self.out.target.vector_bytes / ty.scalar.bytes()) as u16)))
    }

    /// Makes the instruction's dense form, if it has one. A mask's lanes are as wide as those that it compares.
    pub(super) fn densely(&mut self, value: Value) -> Option<Pieces> {
        let Inst { op, args, ty, .. } = &self.source[value];
        if let (Op::Load(access), &[address]) = (op, &args[..]) {
            let (piece, base) = (self.dense_type(*ty).filter(|_| !access.volatile)?, self.scalar(address));
            let load = |index: u16| {
                let address = self.out.offset(base, i64::from(index) * i64::from(piece.bytes()));
                self.out.load(*access, address, piece)
            };
            return Some((0..ty.lanes / piece.lanes).map(load).collect());
        }
        let piece = self.out.ty(*args.iter().find_map(|&arg| self.dense[arg].first())?);
        let count = usize::from(ty.lanes / piece.lanes);
        (op.is_lanewise() && (ty.scalar == Scalar::Bool || ty.scalar == piece.scalar)).then_some(())?;
        let operands: Vec<_> = args.iter().map(|&arg| self.dense_operand(arg, piece, count)).collect::<Option<_>>()?;
        let each = |index: usize| self.out.on_dense_lanes(op, &operands.iter().map(|it| it[index]).collect::<Pieces>());
        (0..count).map(each).collect()
    }

    fn dense_operand(&mut self, value: Value, piece: Type, count: usize) -> Option<Pieces> {
        let inst = &self.source[value];
        let repeated = match inst.op {
            _ if let Some(&first) = self.dense[value].first() => {
                return (self.out.ty(first) == piece).then(|| self.dense[value].clone());
            }
            Op::Const(bits) if inst.ty.scalar == Scalar::Bool => self.out.int(piece, -(bits as i64)),
            Op::Const(bits) => self.out.int(piece, bits as i64),
            Op::Splat if inst.ty.scalar == piece.scalar => {
                let word = self.scalar(inst.args[0]);
                let lane = self.out.pack(word, piece.scalar);
                self.out.splat(lane, piece.lanes)
            }
            _ => return None,
        };
        Some(smallvec![repeated; count])
    }

    /// Whether the store was made.
    pub(super) fn store_densely(&mut self, Inst { op, args, .. }: &Inst) -> bool {
        let (&Op::Store(access), &[address, stored]) = (op, &args[..]) else { return false };
        let pieces = self.dense[stored].clone();
        for (&piece, index) in pieces.iter().zip(0..) {
            let base = self.scalar(address);
            let address = self.out.offset(base, index * i64::from(self.out.ty(piece).bytes()));
            self.out.store(access, address, piece);
        }
        !pieces.is_empty()
    }
}

impl Output {
    fn on_dense_lanes(&mut self, op: &Op, args: &[Value]) -> Option<Value> {
        let ty = self.ty(args[0]);
        Some(match (op, args) {
            (&Op::Binary(op @ (Add | Sub | SMin | SMax | UMin | UMax)), &[a, b]) => self.binary(op, a, b),
            // Not through the builder's identities, which would make shifts of some.
            (Op::Binary(Mul), _) if ty.scalar == Scalar::I16 => self.append(op.clone(), args, ty),
            (&Op::Binary(op @ (And | Or | Xor)), &[a, b]) => self.on_words(op, a, b),
            (&Op::Binary(op @ (Shl | LShr | AShr)), &[a, count]) => {
                let count = self.function().as_const(count)? % u64::from(ty.scalar.bits());
                self.shift_dense(op, a, count as u32)
            }
            (&Op::Compare(condition), &[a, b]) => self.compare_dense(condition, a, b),
            (Op::Select, &[mask, then, otherwise]) => {
                let differences = self.on_words(Xor, then, otherwise);
                let chosen = self.on_words(And, differences, mask);
                self.on_words(Xor, otherwise, chosen)
            }
            // Only a mask is extended to the type that it has.
            (Op::Cast(Cast::Sext), &[mask]) => mask,
            (Op::Cast(Cast::Zext), &[mask]) => {
                let one = self.int(ty, 1);
                self.on_words(And, mask, one)
            }
            _ => return None,
        })
    }

    fn on_words(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let [x, y] = [a, b].map(|lanes| self.retype(lanes, Scalar::I32));
        let words = self.binary(op, x, y);
        self.bitcast(words, self.ty(a))
    }

    /// Shifts whole words, and clears what has come in from each lane's neighbour.
    fn shift_dense(&mut self, op: BinaryOp, a: Value, count: u32) -> Value {
        let (ty, words) = (self.ty(a), self.retype(a, Scalar::I32));
        let moved = self.binary_imm(if op == Shl { Shl } else { LShr }, words, count.into());
        let kept = self.int(ty, if op == Shl { ty.scalar.ones() << count } else { ty.scalar.ones() >> count } as i64);
        let shifted = self.on_words(And, kept, moved);
        if op != AShr {
            return shifted;
        }
        let sign = self.int(ty, (ty.scalar.sign_bit() >> count) as i64);
        let flipped = self.on_words(Xor, shifted, sign);
        self.binary(Sub, flipped, sign)
    }

    /// By arithmetic, since AVX-512 would put a comparison in a mask register.
    fn compare_dense(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let (low, high) = if matches!(condition, Condition::SLe | Condition::ULe) { (b, a) } else { (a, b) };
        let nearest = match condition {
            Condition::SLt | Condition::SLe => self.binary(SMax, low, high),
            Condition::ULt | Condition::ULe => self.binary(UMax, low, high),
            _ => high,
        };
        let difference = self.on_words(Xor, low, nearest);
        let differs = self.binary_imm(UMin, difference, 1);
        if matches!(condition, Condition::Eq | Condition::SLe | Condition::ULe) {
            return self.binary_imm(Add, differs, -1);
        }
        let zero = self.int(self.ty(a), 0);
        self.binary(Sub, zero, differs)
    }
}
