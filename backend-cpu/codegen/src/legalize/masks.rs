//! The lane width of masks, and their reduction to scalars.
//!
//! Any choice of width is right, as a mask is resized where a use needs the other. A reduction leaves out the lanes
//! past the mask's last.

use cranelift_entity::{EntityRef, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{BinaryOp, Builder, Condition, Function, Op, Scalar, Type, Value};
use smallvec::SmallVec;

use super::{Output, Pieces};

/// Masks that are combined with each other or meet in a parameter form a web with one width: that of most of the
/// comparisons that feed it and the operations that it governs, where those in loops count for more.
pub struct MaskWidths {
    /// A forest with one tree a web; empty in a function without 64-bit lanes.
    parents: Vec<Value>,
    /// At a root, by how much 64 bits lead.
    votes: SecondaryMap<Value, i64>,
}

impl MaskWidths {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut widths = Self { parents: Vec::new(), votes: SecondaryMap::new() };
        if !function.values.values().any(|inst| inst.ty.is_vector() && inst.ty.scalar.bits() == 64) {
            return widths;
        }
        widths.parents = function.values.keys().collect();
        let is_mask = |value: Value| {
            let inst = &function[value];
            inst.ty.scalar == Scalar::Bool && inst.ty.is_vector() && !inst.op.is_const()
        };
        let loops = Loops::new(cfg);
        for &block in &cfg.order {
            let weight = 1 << (3 * loops.depth(block).min(8));
            let vote = |governed: Value| if function.ty(governed).scalar.bits() == 64 { weight } else { -weight };
            for &value in &function[block].insts {
                let inst = &function[value];
                if is_mask(value) && matches!(inst.op, Op::Compare(_)) {
                    widths.vote(value, vote(inst.args[0]));
                }
                for &mask in inst.args.iter().filter(|&&arg| is_mask(arg)) {
                    match inst.op {
                        _ if is_mask(value) => widths.join(value, mask),
                        Op::Store(_) | Op::Scatter(..) => widths.vote(mask, vote(inst.args[inst.args.len() - 2])),
                        _ if inst.ty.is_vector() => widths.vote(mask, vote(value)),
                        _ => {}
                    }
                }
            }
            for edge in function[block].terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function[edge.to].params).filter(|(arg, _)| is_mask(**arg))
                {
                    widths.join(param, arg);
                }
            }
        }
        for value in function.values.keys() {
            widths.parents[value.index()] = widths.root(value);
        }
        widths
    }

    pub fn of(&self, mask: Value) -> Scalar {
        if self.parents.get(mask.index()).is_some_and(|&root| self.votes[root] > 0) { Scalar::I64 } else { Scalar::I32 }
    }

    fn root(&mut self, mut value: Value) -> Value {
        while self.parents[value.index()] != value {
            let grandparent = self.parents[self.parents[value.index()].index()];
            self.parents[value.index()] = grandparent;
            value = grandparent;
        }
        value
    }

    fn vote(&mut self, mask: Value, weight: i64) {
        let root = self.root(mask);
        self.votes[root] += weight;
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[a.index()] = b;
            self.votes[b] += self.votes[a];
        }
    }
}

impl Output {
    /// `MaskBits`, `Any` or `All` of a mask of `lanes` lanes.
    pub fn reduce_mask(&mut self, op: &Op, mask: &[Value], lanes: u16) -> Value {
        let ty = self.ty(mask[0]);
        if *op == Op::MaskBits {
            return self.mask_bits(mask, lanes);
        }
        if !ty.is_vector() {
            return mask[0];
        }
        let (combine, dual) = if *op == Op::Any { (BinaryOp::Or, Op::All) } else { (BinaryOp::And, Op::Any) };
        if let Some(plain) = mask.iter().map(|&piece| self.complemented(piece)).collect::<Option<Pieces>>() {
            let opposite = self.reduce_mask(&dual, &plain, lanes);
            return self.not(opposite);
        }
        // Repeating lanes changes neither answer, and fills the last register.
        let per_piece = ty.lanes.max((16 / ty.scalar.bytes()) as u16);
        let filled: SmallVec<[_; 64]> =
            (0..lanes.next_multiple_of(per_piece)).map(|lane| self.locate(mask, lane.min(lanes - 1))).collect();
        let mut pieces = self.collect_lanes(filled, per_piece);
        while pieces.len() > 1 {
            pieces = pieces.chunks(2).map(|pair| self.binary(combine, pair[0], pair[pair.len() - 1])).collect();
        }
        self.emit(op.clone(), &pieces, Type::BOOL)
    }

    fn mask_bits(&mut self, mask: &[Value], lanes: u16) -> Value {
        let ty = self.ty(mask[0]);
        if !ty.is_vector() {
            return self.resize(mask[0], Scalar::I64, false);
        }
        let per_piece = ty.lanes.max((16 / ty.scalar.bytes()) as u16);
        let mut all = self.int(Type::I64, 0);
        for (index, piece) in self.regroup(mask, lanes, per_piece).into_iter().enumerate() {
            let bits = self.emit(Op::MaskBits, &[piece], Type::I64);
            let placed = self.binary_imm(BinaryOp::Shl, bits, index as i64 * i64::from(per_piece));
            all = self.binary(BinaryOp::Or, all, placed);
        }
        if lanes.is_multiple_of(per_piece) { all } else { self.binary_imm(BinaryOp::And, all, low_bits(lanes)) }
    }

    /// Makes a comparison of integer vectors from `Eq` and `SLt`.
    pub fn derive_comparison(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let scalar = self.ty(a).scalar;
        let is_small = |value| oxcl_ir::known_bits::unsigned_bits(self.function(), value) < scalar.bits();
        let is_const = |value| self.function().as_signed(value);
        let largest = (scalar.ones() >> 1) as i64;
        let opposite = match condition {
            Condition::Ne => self.compare(Condition::Eq, a, b),
            Condition::SLe => match (is_const(a), is_const(b)) {
                (_, Some(limit)) if limit < largest => return self.compare_imm(Condition::SLt, a, limit + 1),
                (Some(limit), _) if limit >= -largest => {
                    let below = self.int(self.ty(b), limit - 1);
                    return self.compare(Condition::SLt, below, b);
                }
                _ => self.compare(Condition::SLt, b, a),
            },
            _ if scalar == Scalar::I64 || is_small(a) && is_small(b) => {
                let bias = if is_small(a) && is_small(b) { 0 } else { scalar.sign_bit() as i64 };
                let [a, b] = [a, b].map(|value| self.binary_imm(BinaryOp::Xor, value, bias));
                return self.compare(if condition == Condition::ULt { Condition::SLt } else { Condition::SLe }, a, b);
            }
            Condition::ULe => {
                let least = self.binary(BinaryOp::UMin, a, b);
                return self.compare(Condition::Eq, least, a);
            }
            _ => match self.function().as_const(b) {
                Some(limit @ 1..) => return self.compare_imm(Condition::ULe, a, limit as i64 - 1),
                _ => self.compare(Condition::ULe, b, a),
            },
        };
        self.not(opposite)
    }
}

/// A number with the lowest `count` bits set, 1 to 64.
pub fn low_bits(count: u16) -> i64 {
    (u64::MAX >> (64 - count)) as i64
}
