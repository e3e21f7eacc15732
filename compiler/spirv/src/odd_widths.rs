//! Integers whose width is not that of an IR type. Each is held zero-extended in the next wider type.

use oxcl_ir::{self as ir, Address, BinaryOp, Builder, Scalar, Value};
use spirv::{Decoration, Op, OpenclStd100Op};

use crate::translator::{Operation, Translator};
use crate::{Id, Result};

impl Translator<'_> {
    /// Clears the bits that the type has to spare.
    pub fn truncate(&mut self, value: Value, ty: Id) -> Result<Value> {
        Ok(match self.ty(ty)?.spare_bits() {
            0 => value,
            spare => self.ir.binary_imm(BinaryOp::And, value, (self.ir.ty(value).scalar.ones() >> spare) as i64),
        })
    }

    /// Turns what an instruction gave at the wider type into its result at the odd width.
    pub fn fit_result(&mut self, it: &Operation<'_>, value: Value) -> Result<Value> {
        use OpenclStd100Op::*;
        let spare = self.ty(it.ty)?.spare_bits();
        if spare == 0 {
            return Ok(value);
        }
        let (width, greatest) = (i64::from(it.to.scalar.bits() - spare), (it.to.scalar.ones() >> spare) as i64);
        let saturates = self.annotations.has(it.id, Decoration::SaturatedConversion);
        let extended = if it.op == Op::ExtInst { OpenclStd100Op::from_u32(it.operands.word(1)?) } else { None };
        let out = &mut self.ir;
        let value = match (it.op, extended, saturates) {
            (Op::BitReverse, ..) => out.binary_imm(BinaryOp::LShr, value, spare.into()),
            (_, Some(clz), _) => out.binary_imm(BinaryOp::Sub, value, spare.into()),
            (_, Some(ctz), _) => out.binary_imm(BinaryOp::UMin, value, width),
            (Op::SatConvertSToU, ..)
            | (_, Some(u_add_sat | u_mad_sat), _)
            | (Op::ConvertFToU | Op::UConvert, _, true) => out.binary_imm(BinaryOp::UMin, value, greatest),
            (Op::SatConvertUToS, ..)
            | (_, Some(s_add_sat | s_sub_sat | s_mad_sat), _)
            | (Op::ConvertFToS | Op::SConvert, _, true) => {
                let lowered = out.binary_imm(BinaryOp::SMin, value, greatest >> 1);
                out.binary_imm(BinaryOp::SMax, lowered, !(greatest >> 1))
            }
            (_, Some(op @ (rotate | s_mul_hi | u_mul_hi | s_mad_hi | u_mad_hi | s_upsample | u_upsample)), _)
                if !self.settings.is_lenient() =>
            {
                return Err(format!("{op:?} of {width} bits is not supported"));
            }
            _ => value,
        };
        self.truncate(value, it.ty)
    }

    /// The bytes that a scalar of this type takes in memory, if they are fewer than its IR type has.
    pub fn partial_bytes(&self, ty: Id) -> Result<Option<u32>> {
        let (held, unused) = self.ty(ty).map(|ty| (ty.ir(), ty.spare_bits() / 8))?;
        Ok((unused > 0 && !held.is_vector()).then(|| held.bytes() - unused))
    }

    pub fn read_partially(&mut self, (base, access): Address, ty: ir::Type, bytes: u32) -> Value {
        let (zero, out) = (self.ir.int(ty, 0), &mut self.ir);
        pieces(bytes).fold(zero, |value, (offset, scalar)| {
            let address = out.offset(base, offset);
            let piece = out.load(access, address, scalar.into());
            let piece = out.resize(piece, ty.scalar, false);
            let piece = out.binary_imm(BinaryOp::Shl, piece, 8 * offset);
            out.binary(BinaryOp::Or, value, piece)
        })
    }

    /// Leaves the next bytes alone, since they may be another object's.
    pub fn write_partially(&mut self, (base, access): Address, value: Value, bytes: u32) {
        for (offset, scalar) in pieces(bytes) {
            let piece = self.ir.binary_imm(BinaryOp::LShr, value, 8 * offset);
            let (address, piece) = (self.ir.offset(base, offset), self.ir.resize(piece, scalar, false));
            self.ir.store(access, address, piece);
        }
    }
}

/// The offsets and types of the integers that make up up to eight bytes, the widest first.
fn pieces(bytes: u32) -> impl Iterator<Item = (i64, Scalar)> {
    let present =
        [Scalar::I64, Scalar::I32, Scalar::I16, Scalar::I8].into_iter().filter(move |it| bytes & it.bytes() != 0);
    present.map(move |scalar| ((bytes & !(2 * scalar.bytes() - 1)).into(), scalar))
}
