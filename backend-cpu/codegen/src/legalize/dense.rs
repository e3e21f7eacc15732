//! A second form for vectors of 8- and 16-bit integers, with their lanes side by side as in memory.
//!
//! A value has it if it comes from plain loads by operations that the target has for such lanes, and so does a
//! [promoted](super::promoted) one. A store takes that form where there is one, and whichever form nothing uses is pruned.
//!
//! Both forms of a load are made at the same place and hold the same numbers, so a user may take either. Volatile
//! loads, which could not be pruned, have only one.

use oxcl_ir::BinaryOp::{self, *};
use oxcl_ir::{Access, Builder, Cast, Condition, Inst, Op, Scalar, Type, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};

use super::promoted::{Interval, in_shorts};
use super::{Legalizer, Output, Pieces};

/// After this many operations, spreading a value over 32-bit lanes is cheaper than computing it in them.
const WORTH_SPREADING: u8 = 2;

#[derive(Clone, Default)]
pub(super) struct Dense {
    /// Empty for a value without this form. A mask's lanes are as wide as those that it compares.
    pieces: Pieces,
    /// The operations since the loads.
    work: u8,
    /// Of a promoted value.
    interval: Option<Interval>,
}

impl Legalizer<'_> {
    /// The type of a dense value's pieces, if it can have any.
    fn dense_type(&self, ty: Type) -> Option<Type> {
        let (target, lane) = (self.out.target, if ty.scalar == Scalar::I32 { Scalar::I16 } else { ty.scalar });
        let fewest_bytes = if lane == ty.scalar { 4 } else { 2 * target.vector_bytes };
        let fits = target.narrow_lanes && ty.is_vector() && ty.lanes.is_power_of_two() && ty.bytes() >= fewest_bytes;
        (fits && matches!(lane, Scalar::I8 | Scalar::I16))
            .then(|| Type::new(lane, ty.lanes.min((target.vector_bytes / lane.bytes()) as u16)))
    }

    /// Makes the instruction's dense form, if it has one.
    pub(super) fn densely(&mut self, value: Value) -> Option<Dense> {
        let inst @ Inst { op, args, ty, .. } = &self.source[value];
        if let (Op::Load(access), &[address]) = (op, &args[..]) {
            return Some(Dense { pieces: self.load_densely(*access, address, *ty)?, ..Dense::default() });
        }
        let piece = self.out.ty(*args.iter().find_map(|&arg| self.dense[arg].pieces.first())?);
        let work = args.iter().fold(0, |sum: u8, &arg| sum.saturating_add(self.dense[arg].work));
        let (pieces, own_work, interval) = match *op {
            Op::Shuffle(ref picks) => (self.shuffle_densely(args, picks, *ty)?, WORTH_SPREADING, None),
            Op::Cast(cast @ (Cast::Zext | Cast::Sext | Cast::Narrow)) if self.source.ty(args[0]).scalar.bits() > 1 => {
                let interval = (ty.scalar == Scalar::I32).then(|| Interval::of_extension(cast, piece.scalar));
                let to = self.dense_type(*ty)?;
                (self.out.resize_dense(&self.dense[args[0]].pieces, ty.lanes, to, cast), 0, interval)
            }
            _ if op.is_lanewise() && piece.bytes() >= 8 => {
                let (pieces, interval) = self.lanewise_densely(inst, piece)?;
                (pieces, 1, interval)
            }
            _ => return None,
        };
        Some(Dense { pieces, work: work.saturating_add(own_work), interval })
    }

    fn load_densely(&mut self, access: Access, address: Value, ty: Type) -> Option<Pieces> {
        let piece = self.dense_type(ty).filter(|piece| !access.volatile && piece.scalar == ty.scalar)?;
        let base = self.scalar(address);
        let load = |index: u16| {
            let address = self.out.offset(base, i64::from(index) * i64::from(piece.bytes()));
            // As a word, it can be loaded straight into its place in a longer vector.
            let loaded = self.out.load(access, address, if piece.bytes() == 4 { Type::I32 } else { piece });
            self.out.bitcast(loaded, piece)
        };
        Some((0..ty.lanes / piece.lanes).map(load).collect())
    }

    /// One that moves whole words.
    fn shuffle_densely(&mut self, args: &[Value], picks: &[u16], ty: Type) -> Option<Pieces> {
        let piece = self.dense_type(ty).filter(|piece| piece.scalar == ty.scalar && piece.bytes() >= 8)?;
        let per_word = (4 / ty.scalar.bytes()) as u16;
        let is_word = |run: &[u16]| run[0].is_multiple_of(per_word) && run.is_sorted_by(|a, b| a + 1 == *b);
        let is_dense = |&arg: &Value| !self.dense[arg].pieces.is_empty();
        (picks.chunks(per_word.into()).all(is_word) && args.iter().all(is_dense)).then_some(())?;
        let all: Pieces = args.iter().flat_map(|&arg| self.dense[arg].pieces.iter().copied()).collect();
        Some(self.out.collect_words(&all, picks.iter().step_by(per_word.into()).map(|pick| pick / per_word), piece))
    }

    fn lanewise_densely(&mut self, inst: &Inst, piece: Type) -> Option<(Pieces, Option<Interval>)> {
        let Inst { op, args, ty, .. } = inst;
        let lane = self.source.ty(args[args.len() - 1]).scalar;
        let (op, interval) = if lane == Scalar::I32 {
            let interval_of =
                |&arg: &Value| self.dense[arg].interval.or(self.source.as_signed(arg).map(Interval::from));
            let numbers = args[usize::from(*op == Op::Select)..].iter().map(interval_of);
            let is_short = piece.scalar == Scalar::I16 && self.dense_type(ty.with_scalar(lane)).is_some();
            in_shorts(op, &numbers.collect::<Option<SmallVec<[_; 2]>>>().filter(|_| is_short)?)?
        } else {
            (ty.scalar == Scalar::Bool || ty.scalar == piece.scalar).then(|| (op.clone(), None))?
        };
        let count = usize::from(ty.lanes / piece.lanes);
        let operands: Vec<_> = args.iter().map(|&arg| self.dense_operand(arg, piece, count)).collect::<Option<_>>()?;
        let each =
            |index: usize| self.out.on_dense_lanes(&op, &operands.iter().map(|it| it[index]).collect::<Pieces>());
        Some(((0..count).map(each).collect::<Option<_>>()?, interval))
    }

    fn dense_operand(&mut self, value: Value, piece: Type, count: usize) -> Option<Pieces> {
        let (inst, pieces) = (&self.source[value], &self.dense[value].pieces);
        let repeated = match inst.op {
            _ if let Some(&first) = pieces.first() => return (self.out.ty(first) == piece).then(|| pieces.clone()),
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

    /// The value's usual form, if that is best made of its dense one.
    pub(super) fn spread(&mut self, value: Value) -> Option<Pieces> {
        let (Dense { pieces, work, interval }, ty) = (&self.dense[value], self.source.ty(value));
        (*work >= WORTH_SPREADING && ty.scalar != Scalar::Bool).then_some(())?;
        let extension = if interval.is_some_and(Interval::has_negatives) { Cast::Sext } else { Cast::Zext };
        Some(self.out.resize_dense(pieces, ty.lanes, self.out.piece_type(Scalar::I32, ty.lanes), extension))
    }

    /// Whether the store was made.
    pub(super) fn store_densely(&mut self, Inst { op, args, .. }: &Inst) -> bool {
        let (&Op::Store(access), &[address, stored]) = (op, &args[..]) else { return false };
        let Dense { pieces, interval: None, .. } = self.dense[stored].clone() else { return false };
        for (&piece, index) in pieces.iter().zip(0..) {
            let base = self.scalar(address);
            let address = self.out.offset(base, index * i64::from(self.out.ty(piece).bytes()));
            self.out.store(access, address, piece);
        }
        !pieces.is_empty()
    }
}

impl Output {
    /// Pieces of type `to`, of these 32-bit words of `pieces`.
    fn collect_words(&mut self, pieces: &[Value], picks: impl Iterator<Item = u16>, to: Type) -> Pieces {
        let mut words = Vec::new();
        for &piece in pieces {
            let piece = self.retype(piece, Scalar::I32);
            words.extend((0..self.ty(piece).lanes).map(|word| (piece, word)));
        }
        let collected = self.collect_lanes(picks.map(|pick| words[usize::from(pick)]), (to.bytes() / 4) as u16);
        collected.into_iter().map(|piece| self.bitcast(piece, to)).collect()
    }

    fn resize_dense(&mut self, pieces: &[Value], lanes: u16, to: Type, extension: Cast) -> Pieces {
        let lane = std::cmp::min_by_key(self.ty(pieces[0]).scalar, to.scalar, |lane| lane.bits());
        let mut parts: Pieces = (pieces.iter())
            .map(|&piece| if self.ty(piece).scalar == lane { piece } else { self.pack(piece, lane) })
            .collect();
        if self.ty(parts[0]).lanes != to.lanes {
            parts = self.collect_words(&parts, 0..lanes * lane.bytes() as u16 / 4, to.with_scalar(lane));
        }
        parts.into_iter().map(|part| self.resize(part, to.scalar, extension == Cast::Sext)).collect()
    }

    fn on_dense_lanes(&mut self, op: &Op, args: &[Value]) -> Option<Value> {
        let ty = self.ty(args[0]);
        Some(match (op, args) {
            (&Op::Binary(op @ (Add | Sub | SMin | SMax | UMin | UMax)), &[a, b]) => self.binary(op, a, b),
            (Op::Binary(Mul), &[a, b]) if ty.scalar == Scalar::I16 => self.binary(Mul, a, b),
            (&Op::Binary(op @ (And | Or | Xor)), &[a, b]) => self.on_words(op, a, b),
            (&Op::Binary(op @ (Shl | LShr | AShr)), &[a, count]) => {
                let count = self.function().as_const(count)? % u64::from(ty.scalar.bits());
                match ty.scalar {
                    Scalar::I8 => self.shift_bytes(op, a, count as u32),
                    _ => self.binary_imm(op, a, count as i64),
                }
            }
            (Op::Unary(UnaryOp::Abs), &[a]) => {
                let zero = self.int(ty, 0);
                let negated = self.binary(Sub, zero, a);
                self.binary(SMax, a, negated)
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
    fn shift_bytes(&mut self, op: BinaryOp, a: Value, count: u32) -> Value {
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
