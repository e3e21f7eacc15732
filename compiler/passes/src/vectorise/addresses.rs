//! Finds where the lanes of an access lie: side by side, a stride apart, or at indices from a base.
//!
//! Each form must give the true address in every lane that is on. Two of them compute in 32 bits, and are right only
//! because objects are small:
//!
//! - An inexact [`Shape::Linear`] address is right modulo 2³². Without a mask its first lane is a valid address, which
//!   settles the rest. With a mask that lane may be off and have wrapped, so the offset from an
//!   [anchor](crate::analysis::anchors) is cut to 32 bits instead.
//! - Indices have 32 bits if they had in the source, or if they are the whole offset from an anchor.
//!
//! Take `table[(long)key - first]`, where `key = first + id` wraps to 0 in the lanes past the table's end. Those lanes
//! are 2³² elements too low, and off. The offset in 32 bits is `4 * id` in every lane.
//!
//! Any other address gets 64-bit indices.

use oxcl_ir::known_bits::signed_bits;
use oxcl_ir::{BinaryOp::*, Builder, Cast, Op, Scalar, Spread, Type, Value};

use super::shapes::Shape;
use super::widen::{Mask, Widener};
use crate::analysis::aliases::Root;
use crate::analysis::anchors::{Sum, is_small_constant};

/// So that a lane that is off lies near those that are on.
const LARGEST_INEXACT_STRIDE: u64 = 1 << 20;

/// Where the lanes' elements are.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Contiguous(Value),
    /// Lane 0 has the highest address; this is the lowest.
    Reversed(Value),
    Spread([Value; 2], Spread),
}

/// A pointer as an anchor, a small constant, and the rest of its offset.
struct Anchored {
    anchor: Value,
    constant: Value,
    rest: Value,
}

impl Widener<'_> {
    pub fn layout(&mut self, address: Value, ty: Type, mask: Mask) -> Layout {
        let (bytes, fields) = (i64::from(ty.bytes()), ty.lanes as u8);
        let layout = match self.as_strided(address, mask) {
            Some([first, stride]) => match self.out.function().as_signed(stride).filter(|_| fields == 1) {
                Some(stride) if stride == bytes => Layout::Contiguous(first),
                Some(stride) if stride == -bytes => {
                    Layout::Reversed(self.out.offset(first, stride * i64::from(self.lanes - 1)))
                }
                _ => Layout::Spread([first, stride], Spread { scale: 1, fields }),
            },
            None => {
                let (base, indices, scale) = self.as_indexed(address);
                Layout::Spread([base, indices], Spread { scale, fields })
            }
        };
        self.check_layout(address, layout, ty, mask);
        layout
    }

    /// The first lane's place, and the stride.
    fn as_strided(&mut self, address: Value, mask: Mask) -> Option<[Value; 2]> {
        match self.shapes.of(address) {
            Shape::Uniform | Shape::Linear { exact: true, .. } => {
                Some([self.first_lane(address), self.stride(address)])
            }
            Shape::Linear { .. } if mask.is_none() => {
                let stride = self.stride(address);
                Some([self.first_lane(address), self.in_32_bits(stride)])
            }
            Shape::Linear { stride: Some(stride), .. } if stride.unsigned_abs() <= LARGEST_INEXACT_STRIDE => {
                let Anchored { anchor, constant, rest } = self.anchored(address)?;
                let rest = self.in_32_bits(rest);
                let first = self.out.binary(PtrAdd, anchor, rest);
                Some([self.out.binary(PtrAdd, first, constant), self.stride(address)])
            }
            _ => None,
        }
    }

    fn in_32_bits(&mut self, offset: Value) -> Value {
        let word = self.out.cast(Cast::Narrow, offset, Scalar::I32);
        self.out.cast(Cast::Sext, word, Scalar::I64)
    }

    /// Of the first lane of a pointer that is uniform or linear.
    fn anchored(&mut self, pointer: Value) -> Option<Anchored> {
        let (source, sum) = (self.source, Sum::of(self.source, pointer));
        let anchor = match self.aliases.root(sum.start) {
            _ if self.anchors.contains(sum.start) && self.shapes.is_uniform(sum.start) => self.first_lane(sum.start),
            Root::Slot(slot) => self.out.emit(Op::SlotAddress(slot), &[], Type::PTR),
            Root::Named(root) if !matches!(source[root].op, Op::Param(_)) => {
                self.out.emit(source[root].op.clone(), &[], Type::PTR)
            }
            Root::Named(param) if self.anchors.contains(param) => self.first_lane(param),
            _ => return None,
        };
        let start = self.first_lane(sum.start);
        let (mut constant, mut rest) = (self.out.int(Type::I64, 0), self.out.binary(Sub, start, anchor));
        for term in sum.terms {
            let part = if is_small_constant(source, term) { &mut constant } else { &mut rest };
            let term = self.first_lane(term);
            *part = self.out.binary(Add, *part, term);
        }
        Some(Anchored { anchor, constant, rest })
    }

    /// The address as a uniform base, a vector of indices and their scale.
    pub fn as_indexed(&mut self, address: Value) -> (Value, Value, u8) {
        self.with_32_bit_indices(address).unwrap_or_else(|| (self.out.int(Type::PTR, 0), self.vector(address), 1))
    }

    fn with_32_bit_indices(&mut self, address: Value) -> Option<(Value, Value, u8)> {
        let (source, Sum { start, terms }) = (self.source, Sum::of(self.source, address));
        (self.shapes.small_objects && self.shapes.is_uniform(start)).then_some(())?;
        let (uniform, varying): (Vec<Value>, Vec<Value>) =
            terms.iter().partition(|&&term| self.shapes.is_uniform(term));
        let unscaled =
            |&term: &Value| match (&source[term].op, source[term].args.get(1).and_then(|&it| source.as_signed(it))) {
                (Op::Binary(Shl), Some(count)) => (source[term].args[0], 1 << (count & 63)),
                (Op::Binary(Mul), Some(factor)) => (source[term].args[0], factor),
                _ => (term, 1),
            };
        let scaled: Vec<(Value, i64)> = varying.iter().map(unscaled).collect();
        let scale = 1 << scaled.iter().fold(8, |bits, (_, factor)| bits | factor).trailing_zeros();
        let mut base = self.first_lane(start);
        let is_word =
            |bits| matches!(scaled[..], [(index, factor)] if factor == scale && signed_bits(source, index) <= bits);
        let is_unsigned_word = is_word(33) && source[scaled[0].0].op == Op::Cast(Cast::Zext);
        // What the indices take over from the base.
        let shift = match self.anchored(start).filter(|_| !is_word(32)) {
            Some(Anchored { anchor, constant, rest }) => {
                let mut rest = self.out.binary(Add, rest, constant);
                for &term in uniform.iter().filter(|&&term| !is_small_constant(source, term)) {
                    let term = self.first_lane(term);
                    rest = self.out.binary(Add, rest, term);
                }
                let odd_bytes = self.out.binary_imm(And, rest, scale - 1);
                base = self.out.binary(PtrAdd, anchor, odd_bytes);
                let units = self.out.binary_imm(AShr, rest, scale.ilog2().into());
                Some(self.out.cast(Cast::Narrow, units, Scalar::I32))
            }
            None if is_word(32) || is_unsigned_word => None,
            None => return None,
        };
        for term in uniform.into_iter().filter(|&term| shift.is_none() || is_small_constant(source, term)) {
            let term = self.first_lane(term);
            base = self.out.binary(PtrAdd, base, term);
        }
        let mut first = shift.unwrap_or_else(|| self.out.int(Type::I32, 0));
        if shift.is_none() && !is_word(32) {
            // Half of the range moves from the unsigned index to the base.
            (first, base) = (self.out.int(Type::I32, i32::MIN.into()), self.out.offset(base, scale << 31));
        }
        let mut indices = self.out.int(Type::new(Scalar::I32, self.lanes), 0);
        for &(index, factor) in &scaled {
            let index = self.vector(index);
            let index = self.out.resize(index, Scalar::I32, true);
            let index = self.out.binary_imm(Mul, index, factor / scale);
            indices = self.out.binary(Add, indices, index);
        }
        let first = self.out.splat(first, self.lanes);
        Some((base, self.out.binary(Add, indices, first), scale as u8))
    }
}
