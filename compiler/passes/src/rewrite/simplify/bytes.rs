//! Recognises a little-endian number that is read one byte at a time, as portable hashes and parsers do.

use oxcl_ir::numbering::Key;
use oxcl_ir::{BinaryOp::*, Builder, Cast, Op, Scalar, Space, Value};
use smallvec::SmallVec;

use super::Simplifier;

impl Simplifier {
    /// One load for the union of `a` and `b`, if their parts are loads of all its bytes in order.
    pub(super) fn joined_bytes(&mut self, a: Value, b: Value) -> Option<Value> {
        let ty = Some(self.ty(a)).filter(|ty| !ty.is_vector() && ty.bytes() >= 4)?;
        let (mut pending, mut bytes) = (SmallVec::<[Value; 8]>::from_slice(&[a, b]), SmallVec::<[_; 8]>::new());
        while let Some(part) = pending.pop() {
            (pending.len() + bytes.len() < ty.bytes() as usize).then_some(())?;
            if matches!(self.function[part].op, Op::Binary(Or | Xor | Add)) {
                pending.extend_from_slice(&self.function[part].args);
                continue;
            }
            let (byte, shift) = self.split_constant(part, Shl).unwrap_or((part, 0));
            (self.extension(byte) == Some((Cast::Zext, Scalar::I8))).then_some(())?;
            bytes.push((shift, self.function[byte].args[0]));
        }
        bytes.sort_unstable();
        let first = &self.function[bytes[0].1];
        let (&Op::Load(access), &[start]) = (&first.op, &first.args[..]) else { return None };
        let place = |address: Value| self.split_constant(address, PtrAdd).unwrap_or((address, 0));
        let is_in_place = |(&(shift, byte), index): (&(u64, Value), u64)| {
            let inst = &self.function[byte];
            // Memory must still hold what was read.
            let key = Key::new(&inst.op, &inst.args, inst.ty, self.version(access.space));
            shift == 8 * index
                && self.known.find(&self.function, key, (&inst.op, &inst.args, inst.ty), |_| true) == Some(byte)
                && inst.op == Op::Load(access)
                && place(inst.args[0]) == (place(start).0, place(start).1.wrapping_add(index))
        };
        let is_whole = bytes.len() == ty.bytes() as usize && bytes.iter().zip(0..).all(is_in_place);
        // A private array is best left to accesses of one size.
        (is_whole && access.space != Space::Private).then(|| self.load(access, start, ty))
    }
}
